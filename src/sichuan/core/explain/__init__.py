"""Why a board is solvable, or is not."""
