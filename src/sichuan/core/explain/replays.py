"""Replaying recorded games on the checker."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.inputs import as_kinds
from sichuan.core.boards.shapes import measure_shapes, offsets_of
from sichuan.core.proofs import checker
from sichuan.schemas.chunks import BOARD, GAME, ICE, Batch
from sichuan.schemas.columns import by_form


def replay_columns(batch: Batch, is_valid: NDArray[np.bool_]) -> dict[str, pa.Array]:
    """For as many boards as `is_valid` speaks of. One that is not, or has no game, gets nulls."""
    count = len(is_valid)
    given = batch.columns
    games = given[GAME][:count]
    ends, numbers = offsets_of(games), games.values.to_numpy()
    outcomes: list[str | None] = [None] * count
    made: list[int | None] = [None] * count
    played = np.flatnonzero(is_valid & games.is_valid().to_numpy(zero_copy_only=False))
    for index, cells in _cells_of(given[BOARD], played):
        rules = batch.rules_of(index)
        kinds = as_kinds(cells.ravel(), batch.case_sensitive, rules.group, rocks=True)
        ice = b"".join(given[ICE][index].as_py()) if ICE in given else b""
        frozen = np.flatnonzero(np.frombuffer(ice, np.uint8) == ord("1"))
        grid = checker.ranked(kinds.reshape(cells.shape), frozen)
        moves = numbers[ends[index] : ends[index + 1]].reshape(-1, 4)
        outcomes[index], made[index] = checker.replay(grid, rules, moves)
    return {"replay": pa.array(outcomes, pa.string()), "replayed": pa.array(made, pa.int32())}


def _cells_of(boards: pa.Array, wanted: NDArray[np.intp]) -> Iterator[tuple[int, NDArray[Any]]]:
    """The bytes or the numbers of some valid boards, each as a grid."""
    for places, form in by_form(boards.take(wanted)):
        cells, shapes, _ = measure_shapes(form)
        for index, shape in zip(wanted[places].tolist(), shapes.tolist(), strict=True):
            start, height, width = shape
            yield index, cells[start : start + height * width].reshape(height, width)
