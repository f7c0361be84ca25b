"""A dataset in pieces for the workers."""
