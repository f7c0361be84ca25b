"""Dealing new boards."""
