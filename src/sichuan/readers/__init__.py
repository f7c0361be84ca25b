"""Files to boards. `dataset.py` is the way in."""
