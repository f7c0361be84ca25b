"""Picking rows of an output, and writing them to a file of their own."""
