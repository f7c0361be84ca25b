"""People's files to Arrow records.

A format is one function from a file to `Record`s and `Diagnostic`s, and `dispatch.py` lists them.
`source.py` then settles the roles and cells of those records, in one way for all.
"""
