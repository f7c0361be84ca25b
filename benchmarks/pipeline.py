"""The whole job: its speed and its memory."""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import one_task_per_board
import pyarrow as pa
import pyarrow.parquet as pq
import workloads
from common import (
    MILLION,
    SICHUAN,
    WORK,
    as_lists,
    baseline,
    grids,
    level_file,
    quietly,
    require,
    seconds,
    show,
    solve_command,
    times,
    watched,
)

PARTS = WORK / "out" / "results.parquet"


def job() -> None:
    """ten million `level` boards, from starting the command to its report"""
    path, count, boards = level_file(10), 10 * MILLION, grids("level", MILLION)
    answers, rescan_ns = baseline("rescan", workloads.as_lines(boards))
    expected, took = pa.chunked_array([pa.array(answers)] * 10), {}
    for engine in ("celery", "threads"):
        took[engine] = seconds(partial(quietly, solve_command(path, engine)), passes=3)
        require(pq.read_table(PARTS, columns=["answer"])["answer"].equals(expected), engine)
    naive_answers, naive = one_task_per_board.run(as_lists(boards[:3000]).to_pylist())
    require(naive_answers == answers[:3000], "one task per board")
    rescan, threads, celery = rescan_ns * count / 1e9, took["threads"], took["celery"]
    pairs = {
        "threads, rescan.cpp": (rescan, threads),
        "celery, rescan.cpp": (rescan, celery),
        "celery, a task per board": (naive * count, celery),
    }
    rows = ([name, f"{a:,.1f}", f"{b:.1f}", times(a / b)] for name, (a, b) in pairs.items())
    show(["engine, against", "its s", "sichuan s", "ratio"], *rows)
    stages = json.loads((WORK / "out" / "summary.json").read_text())["stage_seconds"]
    print("ns a board:", ", ".join(f"{n} {s * 1e9 / count:.0f}" for n, s in stages.items()))


def _growth(dataset: dict[int, Path]) -> None:
    rows, stats = [], [*SICHUAN, "stats", WORK / "out", "--by", "waves"]
    for millions, path in dataset.items():
        for name, command in (("solve", solve_command(path, "celery")), ("stats", stats)):
            took, peaks = watched(command)
            sizes = (peaks[role] or "" for role in ("main", "worker", "redis"))
            rows.append([f"{name}, {millions} million", f"{took:.1f}", *sizes])
    show(["", "seconds", "main MB", "worker MB", "Redis MB"], *rows)


def memory() -> None:
    """peak memory through Celery"""
    _growth({1: level_file(1), 10: level_file(10)})


def scale() -> None:
    """time and peak memory through Celery, up to a hundred million boards"""
    (folder := WORK / "level-100m").mkdir(exist_ok=True)
    for index in range(10):
        with suppress(FileExistsError):
            os.link(level_file(10), folder / f"{index}.parquet")
    _growth({1: level_file(1), 10: level_file(10), 100: folder})
