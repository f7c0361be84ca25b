"""Levels as people type them."""
