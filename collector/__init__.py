"""Results to Parquet, and their statistics."""
