"""CSV and xlsx: rows of cells."""
