- id: sichuan-validate
  name: sichuan validate
  description: Check the level pack that sichuan.toml names.
  entry: sichuan validate
  language: python
  # The whole pack is checked, since duplicates are found between levels. That happens on every
  # commit, since an adapter may read any file, and a deleted level is no changed file.
  pass_filenames: false
  always_run: true
