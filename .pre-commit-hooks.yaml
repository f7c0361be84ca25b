- id: sichuan-validate
  name: sichuan validate
  description: Check the level pack that sichuan.toml names.
  entry: sichuan validate
  language: python
  # Duplicates are found between levels, so the whole pack is checked, not only what changed.
  pass_filenames: false
  files: \.(txt|lvl|csv|tsv|json|jsonc|jsonl|ndjson|xlsx|parquet|arrow|gz|toml)$
