"""The solvers, one a file. `batch.py` is the way in."""
