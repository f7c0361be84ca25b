"""The Parquet files that hold the rows of an output."""
