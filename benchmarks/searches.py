"""The searches under the classic rules, on one core, on deals that nothing was tuned on."""

import itertools
import json
import os
import time
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import HERE, WORK, baseline, quietly, require, seconds, show, solve_command, times

import sichuan
from sichuan.core.boards.grids import as_numbers
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.board import TILE_SYMBOLS
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules

_SEED = 2027


def shuffles(count: int, height: int = 8, width: int = 18, kinds: int = 36, walls: int = 0) -> Any:
    tiles = np.arange(height * width - walls) // 2 % kinds + 1
    cells = np.tile(np.concatenate([tiles, [-1] * walls]).astype(np.int32), (count, 1))
    return np.random.default_rng(_SEED).permuted(cells, axis=1).reshape(count, height, width)


def _solved(grids: Any, **rules: Any) -> tuple[list[str], float]:
    """Each board's status, and the mean milliseconds of CPU time."""
    options = SolveOptions(Rules.named("classic", **rules))
    solve_boards(as_numbers(shuffles(1, 2, 2, 1)), options)
    started, results = time.process_time(), solve_boards(as_numbers(grids), options)
    return results["status"].to_pylist(), (time.process_time() - started) * 1e3 / len(grids)


def _counts(statuses: list[str]) -> list[str]:
    return [f"{n:,}" for n in (len(statuses), *map(statuses.count, ("impossible", "unknown")))]


def search() -> None:
    """5,000 shuffled 8 x 18 boards, against search.cpp"""
    grids, rows = shuffles(5000), []
    boards = ("/".join("".join(TILE_SYMBOLS[k - 1] for k in row) for row in grid) for grid in grids)
    lines = "\n".join(boards).encode()
    ours = {gravity: _solved(grids, gravity=gravity) for gravity in ("none", "down")}
    for gravity, (statuses, took) in ours.items():
        baseline("search", b"AA")  # which compiles it
        started = os.times().children_user
        verdicts, _ = baseline("search", lines, *["gravity"] * (gravity == "down"))
        theirs = (os.times().children_user - started) * 1e3 / len(grids)
        both = zip(statuses, verdicts, strict=True)
        require(all(a == b or "unknown" in (a, b) for a, b in both), gravity)
        figures = f"{theirs:.1f}", f"{took:.2f}", times(theirs / took)
        rows.append([gravity, *_counts(statuses), *figures])
    show(["gravity", "deals", "impossible", "unknown", "baseline ms", "sichuan ms", "ratio"], *rows)


def shifts() -> None:
    """Shuffled 8 x 18 boards under other shifts, against `down`"""
    counts = {"down": 2000, "out-y": 2000, "down,left,up,right": 2000, "in-x": 30, "left+up": 30}
    found = {
        gravity: _solved(shuffles(count), gravity=gravity) for gravity, count in counts.items()
    }
    rows = [
        [g, *_counts(s), f"{ms:,.2f}", times(ms / found["down"][1])] for g, (s, ms) in found.items()
    ]
    show(["gravity", "deals", "impossible", "unknown", "ms", "against down"], *rows)


def onet() -> None:
    """Shuffled 9 x 16 boards of 36 kinds, under the shifts of the best-known game"""
    rows = []
    for gravity, count in {"left": 100, "in-x": 200}.items():
        statuses, took = _solved(shuffles(count, 9, 16), gravity=gravity)
        rows.append([gravity, *_counts(statuses), f"{took:,.1f}"])
    show(["gravity", "deals", "impossible", "unknown", "ms"], *rows)


def large() -> None:
    """Larger boards of 36 kinds without gravity, and those that random play clears"""
    rows = []
    for (height, width), walls in itertools.product([(12, 24), (16, 30)], [0, 20]):
        statuses, took = _solved(shuffles(5000, height, width, walls=walls))
        rows.append([f"{height} x {width}, {walls} walls", *_counts(statuses), f"{took:.2f}"])
    lines = (HERE.parent / "tests" / "cases" / "easy-but-unknown.jsonl").read_text().splitlines()
    easy = [sichuan.solve(json.loads(line)["board"], rules="classic") for line in lines]
    took = np.mean([result.solve_ns for result in easy]) / 1e6
    rows.append(["easy-but-unknown.jsonl", *_counts([r.status for r in easy]), f"{took:.2f}"])
    statuses, took = _solved(shuffles(5, 100, 100, 150), budget=1)
    rows.append(["100 x 100, 150 kinds, --budget 1", *_counts(statuses), f"{took:.2f}"])
    show(["boards", "deals", "impossible", "unknown", "ms"], *rows)


def mixed_rules() -> None:
    """A job of 100,000 boards of 4 x 4, with one rule and with a different one on each board"""
    boards, names = as_numbers(shuffles(100_000, 4, 4, 4)), ["down", "up", "left", "right"]
    names += ["in-x", "out-x", "in-y", "out-y", "none", "left+up"]
    cycles, took = [",".join(cycle) for cycle in itertools.product(names, repeat=5)], []
    for gravity in ([cycles[12_345]] * len(cycles), cycles):
        pq.write_table(
            pa.table({"board": boards, "gravity": gravity}), path := WORK / "rules.parquet"
        )
        command = solve_command(path, "threads", "--rules", "classic", "--field", "gravity=gravity")
        took.append(seconds(partial(quietly, command), 2))
    show(["one s", "each s", "ratio"], [*map("{:.1f}".format, took), times(took[1] / took[0])])
