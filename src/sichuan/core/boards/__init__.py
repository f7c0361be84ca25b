"""Boards as kernels see them: shapes, checks, positions, routes and moves."""
