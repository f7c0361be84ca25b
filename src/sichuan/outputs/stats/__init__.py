"""Counts over result rows, and the summary that is made of them."""
