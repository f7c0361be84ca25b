"""Replaying recorded games on the checker."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.core.boards.inputs import as_kinds
from sichuan.core.boards.shapes import bytes_of, measure_shapes, offsets_of
from sichuan.core.proofs import checker, plain
from sichuan.schemas.board import EMPTY
from sichuan.schemas.columns import by_form
from sichuan.schemas.jobs.chunks import BOARD, GAME, ICE, Batch
from sichuan.schemas.proofs import FROZEN
from sichuan.schemas.results import CLEARED, ILLEGAL, UNFINISHED

Places = NDArray[np.intp]


def replay_columns(batch: Batch, is_valid: NDArray[np.bool_]) -> dict[str, pa.Array]:
    """For as many boards as `is_valid` speaks of. One that is not, or has no game, gets nulls."""
    games = batch.table[GAME][: len(is_valid)]
    is_played = is_valid & games.is_valid().to_numpy(zero_copy_only=False)
    moves = games.values.to_numpy().reshape(-1, 4)
    ends = offsets_of(games) // 4
    made = np.zeros(len(games), np.int32)
    is_cleared = np.zeros(len(games), np.bool_)
    for places, grids in _grids_alike(batch, np.flatnonzero(is_played)):
        spans = np.column_stack([ends[places], ends[places + 1]])
        made[places] = checker.replay(grids, batch.rules_of(places[0]), moves, spans)
        is_cleared[places] = grids.max(axis=(1, 2)) <= EMPTY
    outcomes = pc.if_else(
        made < np.diff(ends), ILLEGAL, pc.if_else(is_cleared, CLEARED, UNFINISHED)
    )
    return {
        "replay": pc.if_else(is_played, outcomes, None),
        "replayed": pa.array(made, mask=~is_played),
    }


def _grids_alike(batch: Batch, wanted: Places) -> Iterator[tuple[Places, plain.Numbers]]:
    """Some valid boards as the checker takes them, in groups of one size and the same rules."""
    for within, form in by_form(batch.table[BOARD].take(wanted)):
        cells, shapes, _ = measure_shapes(form)
        places = wanted[within]
        rules = batch.rules.indices[places] if batch.rules else 0
        keys = np.int64(rules) << 16 | shapes["height"].astype(np.int64) << 8 | shapes["width"]
        order = np.argsort(keys, kind="stable")
        for alike in filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)):
            _, height, width = shapes[alike[0]].tolist()
            windows = np.lib.stride_tricks.sliding_window_view(cells, height * width)
            stored = windows[shapes["start"][alike]].ravel()
            groups = batch.rules_of(places[alike[0]]).group
            kinds = as_kinds(stored, batch.case_sensitive, groups, rocks=True)
            yield places[alike], _as_grids(kinds.reshape(-1, height, width), batch, places[alike])


def _as_grids(kinds: plain.Numbers, batch: Batch, places: Places) -> plain.Numbers:
    grids = kinds.astype(np.int16)
    for index in np.flatnonzero(kinds.max(axis=(1, 2)) >= FROZEN):
        grids[index] = checker.ranked(kinds[index])
    if ICE in batch.table.schema.names:
        ice = pc.binary_join(batch.table[ICE].take(places), b"")
        is_iced = np.diff(offsets_of(ice)) > 0
        is_frozen = np.zeros(grids.shape, np.bool_)
        marks = bytes_of(ice)[: offsets_of(ice)[-1]]
        is_frozen[is_iced] = marks.reshape(-1, *grids.shape[1:]) == ord("1")
        grids[is_frozen & (grids > EMPTY)] += FROZEN
    return grids
