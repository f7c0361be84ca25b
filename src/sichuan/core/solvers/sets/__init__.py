"""The search of sets of positions, for one shift along a board's long side.

docs/algorithm.md explains it. `rows` has the geometry, `diagram` the sets, `moves` what a move does
to a set, and `search` the closure and the play that it leads to.
"""
