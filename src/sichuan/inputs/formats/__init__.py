"""The formats. Each has a reader: one function from a file to its levels, as columns or records.

`dispatch.py` lists the readers. They find the levels, and leave roles and cells to `boards/`.
"""
