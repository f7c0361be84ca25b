"""The kernels against the C++ baselines, on one core."""

import json
from functools import partial

import pyarrow as pa
import workloads
from common import HERE, against, as_lists, baseline, grids, require, seconds, show

from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.columns import JOINED, ROWS
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules


def core() -> None:
    """Arrow array in, every result column out, against rescan.cpp"""
    rows = []
    for name, count, target in (("level", 200_000, 7), ("max", 5_000, 6), ("small", 200_000, 3)):
        boards, lines = (
            as_lists(grids(name, count)).view(ROWS),
            workloads.as_lines(grids(name, count)),
        )
        solve = partial(solve_boards, boards, SolveOptions())
        require(solve()["answer"].to_pylist() == baseline("rescan", lines)[0], name)
        # In turns, so that a noisy neighbour slows both. Each side is the best of 15 passes.
        rounds = [(baseline("rescan", lines)[1], seconds(solve, 5) * 1e9 / count) for _ in range(3)]
        theirs, ours = map(min, zip(*rounds, strict=True))
        rows.append([name, f"{theirs:,.0f}", f"{ours:,.0f}", *against(theirs / ours, target)])
    show(["workload", "baseline ns", "sichuan ns", "ratio", "target", ""], *rows)


def search() -> None:
    """1,000 shuffled 8 x 18 boards under the classic rules, against search.cpp"""
    cases = (HERE.parent / "tests" / "cases" / "classic-8x18.jsonl").read_text().splitlines()
    texts = [json.loads(case)["board"] for case in cases]
    boards, rows = pa.array(texts, JOINED), []
    for gravity, flags, target in (("none", [], 20), ("down", ["gravity"], 10)):
        solve = partial(solve_boards, boards, SolveOptions(Rules.named("classic", gravity=gravity)))
        verdicts, theirs = baseline("search", "\n".join(texts).encode(), *flags)
        results = solve()
        statuses = results["status"].to_pylist()
        require(
            all(a == b or "unknown" in (a, b) for a, b in zip(statuses, verdicts, strict=True)),
            gravity,
        )
        ours = seconds(solve) * 1e9 / len(texts)
        work = [statuses.count("unknown"), f"{results['nodes'].to_numpy().mean():,.0f}"]
        rows.append(
            [
                gravity,
                *work,
                f"{theirs / 1e6:.1f}",
                f"{ours / 1e6:.2f}",
                *against(theirs / ours, target),
            ]
        )
    show(
        ["gravity", "unknown", "mean nodes", "baseline ms", "sichuan ms", "ratio", "target", ""],
        *rows,
    )
