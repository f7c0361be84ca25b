"""Where an output is kept: disk or bucket, and its log and lease."""
