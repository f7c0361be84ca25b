"""The whole job: its speed and its memory."""

import itertools
import json
import os
import shutil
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


def picking() -> None:
    """ten million distinct boards: the cost of --hash, and picking 500 of them"""
    if not (path := WORK / "distinct-10m.parquet").exists():
        tables = (as_lists(workloads.make("level", MILLION, seed)) for seed in range(10))
        pq.write_table(pa.table({"board": pa.chunked_array(tables)}), path)
    plain, hashed = (
        seconds(partial(quietly, solve_command(path, "threads", *flags)), passes=3)
        for flags in ([], ["--hash"])
    )
    print(f"solve {plain:.1f} s, with --hash {hashed:.1f} s: {times(hashed / plain)}")
    quietly(solve_command(path, "threads", "--hash", "--keep", "board"))
    export = [*SICHUAN, "export", WORK / "out", "-o", picked := WORK / "picked.parquet"]
    rows = []
    for flags, count in (
        (["--distinct", "--where", "waves between 4 and 6", "--sample", "500"], 500),
        (["--distinct", "--sample", "500"], 500),
        (["--sort-by", "waves"], 10 * MILLION),
    ):
        took, peaks = watched([*export, *flags])
        require(pq.read_metadata(picked).num_rows == count, "export")
        rows.append([" ".join(flags), f"{took:.1f}", peaks["main"]])
    show(["export", "seconds", "MB"], *rows)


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


def sync() -> None:
    """one small file added to an output of 2,000, or changed in it, against solving it alone"""
    shutil.rmtree(folder := WORK / "nights", ignore_errors=True)
    (folder / "in").mkdir(parents=True)
    boards, rows = pa.table({"board": as_lists(grids("level", MILLION))}), []
    unused = itertools.count(0, 400)

    def write(index: int) -> Path:
        pq.write_table(boards.slice(next(unused), 400), path := folder / f"in/{index:04}.parquet")
        return path

    def timed(index: int, flag: str, engine: str) -> list[float]:
        commands = solve_command(write(index), engine), [*night, flag, "--engine", engine]
        return [seconds(partial(quietly, command)) for command in commands]

    for index in range(2000):
        write(index)
    night = [*SICHUAN, "solve", folder / "in", "-o", folder / "out", "-q"]
    quietly(night)
    for flag, engine, indexes in (
        ("--append", "threads", (2000, 2001, 2002)),
        ("--append", "celery", (2003, 2004, 2005)),
        ("--sync", "threads", (100, 700, 1300)),
        ("--sync", "celery", (400, 1000, 1600)),
    ):
        rounds = [timed(index, flag, engine) for index in indexes]
        alone, ours = map(min, zip(*rounds, strict=True))
        rows.append([flag, engine, f"{alone:.2f}", f"{ours:.2f}", times(ours / alone)])
    quietly([*SICHUAN, "verify", folder / "in", "--results", folder / "out", "--sample", "1000"])
    show(["flag", "engine", "alone s", "in the output s", "ratio"], *rows)


def deals() -> None:
    """a deals file, against `generate` and then `solve`, through Celery"""
    path, stored, rows = WORK / "level.deals.toml", WORK / "generated.parquet", []
    generate = [*SICHUAN, "generate", stored, "--count", str(10 * MILLION), "-q", "--overwrite"]
    apart = watched(generate)[0] + watched(solve_command(stored, "celery"))[0]
    expected = pq.read_table(PARTS, columns=["answer"])
    for millions in (10, 30):
        path.write_text(f"solvable = 1\ncount = {millions * MILLION}")
        took, peaks = watched(solve_command(path, "celery"))
        require(millions > 10 or pq.read_table(PARTS, columns=["answer"]).equals(expected), "deals")
        sizes = (peaks[role] for role in ("main", "worker", "redis"))
        rows.append(
            [f"{millions} million", f"{took:.1f}", times(apart * millions / 10 / took), *sizes]
        )
    print(f"generate and solve, 10 million: {apart:.1f} s")
    show(["deals", "seconds", "as fast", "main MB", "worker MB", "Redis MB"], *rows)
