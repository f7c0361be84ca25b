"""Columns as Arrow holds them: their forms, their boards, their legends and their types."""
