"""Finding input files, and opening them."""
