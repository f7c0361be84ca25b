"""Inputs that could fall off the fast path."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import MILLION, WORK, as_lists, grids, seconds, show, times

import sichuan

FILES = 10_000


def awkward_inputs() -> None:
    """job time per decoded byte, against a clean file, in threads and without start-up"""
    level, large = grids("level", MILLION), grids("max", 5_000)
    unpaired = np.where(level == ord("A"), np.uint8(ord("B")), level)
    stray = level.copy()
    stray[np.arange(MILLION), np.arange(MILLION) % 10, np.arange(MILLION) % 7] = ord("?")
    pieces = [as_lists(level[:500_000]), as_lists(grids("small", 200_000)), as_lists(large)]
    mixed = pa.concat_arrays(pieces).take(np.random.default_rng(0).permutation(705_000))
    numbers = np.select(
        [level == ord("."), level == ord("*")], [0, -1], level.astype(np.int16) - 64
    )
    rows_of_numbers = pa.FixedSizeListArray.from_arrays(
        numbers[:200_000].astype(np.int32).ravel(), 10
    )
    variants = {
        "mixed sizes": mixed,
        "dense walls, level": as_lists(np.where(level == ord("."), np.uint8(ord("*")), level)),
        "dense walls, max": as_lists(
            np.tile(np.where(large == ord("."), np.uint8(ord("*")), large), (3, 1, 1))
        ),
        "all unpaired": as_lists(unpaired),
        "all bad characters": as_lists(stray),
        "lower case": as_lists(np.where(level >= ord("A"), level + 32, level).astype(np.uint8)),
        "joined strings": pc.binary_join(as_lists(level), "/"),
        "number grids": pa.FixedSizeListArray.from_arrays(rows_of_numbers, 10).cast(
            pa.list_(pa.list_(pa.int32()))
        ),
    }
    clean = _per_byte(as_lists(level))
    costs = {name: _per_byte(boards) for name, boards in variants.items()}
    costs["one huge row group"] = _per_byte(
        pa.chunked_array([as_lists(level)] * 4), row_group_size=4 * MILLION
    )
    show(["input", "cost"], *([name, times(cost / clean)] for name, cost in costs.items()))

    shutil.rmtree(folder := WORK / "tiny", ignore_errors=True)
    folder.mkdir()
    boards = pa.table({"board": as_lists(level[: 10 * FILES])})
    for index in range(FILES):
        pq.write_table(boards.slice(10 * index, 10), folder / f"{index:05}.parquet")
    each = _job_seconds(folder, passes=1) / FILES
    print(f"{FILES:,} files of 10 boards: {each * 1e3:.1f} ms a file")


def _job_seconds(source: Path, passes: int = 2) -> float:
    return seconds(
        partial(sichuan.solve_files, source, WORK / "out", engine="threads", overwrite=True), passes
    )


def _per_byte(boards: pa.Array, row_group_size: int = 1 << 17) -> float:
    pq.write_table(
        pa.table({"board": boards}), WORK / "input.parquet", row_group_size=row_group_size
    )
    return _job_seconds(WORK / "input.parquet") / boards.nbytes
