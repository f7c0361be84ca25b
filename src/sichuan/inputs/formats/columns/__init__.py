"""Formats that are Arrow already."""
