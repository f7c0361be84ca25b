"""Formats that nest their values: JSON, XML, Tiled maps, and the literals of scripts."""
