"""Edits that make a level solvable, and writing them to a pack."""
