"""Running the kernels for wider rules on a batch, and the columns that they add."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.position import new_position
from sichuan.core.boards.shapes import Shapes
from sichuan.core.native.memory import frozen, scratch, workspace
from sichuan.core.solvers.move_search import FRAME, MAX_DEPTH, TRANSPOSITIONS
from sichuan.core.solvers.nogoods import PAIRING
from sichuan.core.solvers.verdicts import Verdicts, column, validity
from sichuan.core.solvers.wider_rules import (
    Searches,
    play_out,
    solve_with_gravity,
    solve_without_gravity,
)
from sichuan.schemas.board import LETTERS
from sichuan.schemas.columns import MOVES
from sichuan.schemas.results import SOLVED, UNKNOWN
from sichuan.schemas.rules import SolveOptions


def solve_wide(
    found: Shapes, numbered: bool, legend: NDArray[np.int32], settings: SolveOptions, out: Verdicts
) -> tuple[Searches, NDArray[np.int64]]:
    count, position = len(found.shapes), new_position(settings.rules)
    cells = found.cells if numbered else frozen(legend.take(found.cells))
    boards = cells, found.shapes, found.faults
    moves = scratch(4 * (len(cells) // 2), np.int32).reshape(4, len(cells) // 2)
    searches = Searches(np.zeros(count, np.int64), np.zeros(count + 1, np.int32), moves)
    if settings.rules.gravity == "none":
        letters = LETTERS if numbered else 2 * LETTERS
        solve_without_gravity(*boards, letters, position, workspace(PAIRING), out, searches)
    else:
        solve_with_gravity(
            *boards, position, workspace(TRANSPOSITIONS), scratch(MAX_DEPTH, FRAME), out, searches
        )
    wins = np.isin(out.status, (SOLVED, UNKNOWN)).astype(np.int64)
    if settings.playouts:
        play_out(
            cells,
            found.shapes,
            np.zeros_like(found.faults),
            position,
            settings.playouts,
            settings.seed,
            wins,
        )
    return searches, wins


def moves_column(searches: Searches, solved: NDArray[np.bool_]) -> pa.Array:
    cells = [column(part[: searches.move_ends[-1]], None) for part in searches.moves]
    moves = pa.StructArray.from_arrays(cells, fields=list(MOVES.value_type))
    lists = pa.ListArray.from_arrays(column(searches.move_ends, None), moves, MOVES)
    # Parquet cannot store a null list that covers values, which a mask alone might leave.
    return lists.take(column(np.arange(len(solved)), validity(solved)))
