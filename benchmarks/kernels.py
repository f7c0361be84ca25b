"""The kernels against the C++ baselines, on one core."""

import time
from functools import partial

import pyarrow as pa
import workloads
from common import as_lists, baseline, grids, require, seconds, show, times

import sichuan
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.columns import ROWS
from sichuan.schemas.options import SolveOptions


def core() -> None:
    """Arrow array in, every result column out, against rescan.cpp"""
    rows = []
    for name, count in (("level", 200_000), ("max", 5_000), ("small", 200_000)):
        boards = as_lists(grids(name, count)).view(ROWS)
        lines = workloads.as_lines(grids(name, count))
        solve = partial(solve_boards, boards, SolveOptions())
        require(solve()["answer"].to_pylist() == baseline("rescan", lines)[0], name)
        # In turns, so that a noisy neighbour slows both. Each side is the best of 15 passes.
        rounds = [(baseline("rescan", lines)[1], seconds(solve, 5) * 1e9 / count) for _ in range(3)]
        theirs, ours = map(min, zip(*rounds, strict=True))
        rows.append([name, f"{theirs:,.0f}", f"{ours:,.0f}", times(theirs / ours)])
    show(["workload", "baseline ns", "sichuan ns", "ratio"], *rows)


def in_memory() -> None:
    """CPU time of `solve_table`, against that of the core alone"""
    rows = []
    for name, count in (("level", 1_000_000), ("max", 20_000)):
        table = pa.table({"board": as_lists(grids(name, count))})
        alone = partial(solve_boards, table["board"].chunk(0).view(ROWS), SolveOptions())
        whole = partial(sichuan.solve_table, table)
        require(whole()["answer"].to_pylist() == alone()["answer"].to_pylist(), name)
        core, ours = (seconds(work, 9, time.process_time) * 1e9 / count for work in (alone, whole))
        rows.append([name, f"{core:,.0f}", f"{ours:,.0f}", times(ours / core)])
    show(["workload", "core ns", "solve_table ns", "ratio"], *rows)
