- id: sichuan-validate
  name: sichuan validate
  description: Check the level pack that sichuan.toml names.
  entry: sichuan validate
  language: python
  # Duplicates are found between levels, so the whole pack is checked, not only what changed.
  pass_filenames: false
  files: |
    (?xi)\.(txt|lvl|csv|tsv|jsonc?|jsonl|ndjson|xls[xm]|parquet|parq|pq|arrows?|feather|ipc
    |tm[xj]|xml|ya?ml|asset|[cm]?js|m?ts|gz|toml)$
