"""The evidence for a verdict of `impossible`. docs/algorithm.md says why it can be trusted."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.schemas.board import Cell

FROZEN = 256  # added to the kind of a tile under ice


class Lemma(NamedTuple):
    """No solution uses all these `pairs`, since none of the `stuck` tiles could leave first."""

    pairs: tuple[tuple[Cell, Cell], ...]
    stuck: tuple[Cell, ...]


# Per kind, and per position that play can reach, the opening first. It serves to find the knot.
# The checker takes it only as a sign that the board is worth playing out.
TilesLeft = NDArray[np.integer]


class Level(NamedTuple):
    """The nodes of one row. Each has the edges from its `first_edge` to that of the next."""

    first_edge: NDArray[np.int64]
    gone: NDArray[np.int64]  # per edge: the removed tiles, with bit 1 for the row's first cell
    child: NDArray[np.int64]  # per edge: a node of the next level, or 0 below the last


class Diagram(NamedTuple):
    """The positions after one move or more. Under a vertical shift, its rows are the columns."""

    levels: list[Level]


Proof = list[Lemma] | TilesLeft | Diagram
