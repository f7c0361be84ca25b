"""A job, its chunks, its stores, and what is told of it while it runs and afterwards."""
