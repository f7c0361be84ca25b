"""From a tally to the figures that people read."""

import json
import math
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from sichuan.results.tally import DIFFICULTY, PLAY_SCALE, SIZE_BASE, SWEPT, Tally, bucket_bounds
from sichuan.schemas.columns import FORMAT, PLAY_FIGURES
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.results import STATUSES
from sichuan.schemas.summary import Summary, solvability

_PERCENTILES = (50, 90, 99)


def summarise(
    tally: Tally,
    rules: dict[str, Any] | None,
    engine: str | None,
    seconds: float | None,
    finished: bool = True,
) -> Summary:
    counts, shared = tally.counts, group_figures(tally)
    workers = dict(sorted(counts["workers"].items()))
    return Summary(
        format=FORMAT,
        engine=engine,
        rules=rules,
        finished=finished,
        **shared,
        first_errors=tally.first_errors,
        workers=workers,
        seconds=seconds,
        boards_per_second=shared["boards"] / seconds if seconds else None,
        stage_seconds={stage: counts["seconds"][stage] for stage in ("read", "solve", "write")},
        worker_share={name: boards / shared["boards"] for name, boards in workers.items()},
        by_size=_breakdown(counts["size"], "size", size_name),
        by_pairs=_breakdown(counts["pairs"], "pairs", int),
        by_walls=_breakdown(counts["walls"], "walls", int),
        impossible_progress={
            "cleared": _distribution(counts["cleared"]),
            "by_tenth": [counts["tenths"][tenth] for tenth in range(10)],
        },
        timing_histogram=[[*bucket_bounds(b), n] for b, n in sorted(counts["solve_ns"].items())],
        slowest=tally.slowest,
        hardest=tally.hardest,
        examples=tally.examples,
        releases=dict(sorted(counts["releases"].items())),
        sweeps={
            key: _sweep(histogram, key)
            for name, histogram in counts.items()
            if (key := name.removeprefix(SWEPT)) != name
        },
    )


def group_figures(tally: Tally) -> dict[str, Any]:
    """The figures that a group of rows shares with a whole job."""
    counts = tally.counts
    difficulty = {name: _distribution(counts[name]) for name in DIFFICULTY}
    if counts["nodes"]:
        difficulty["nodes"] = _distribution(_middles(counts["nodes"]))
    if counts["win_rate"]:
        difficulty["win_percent"] = _distribution(counts["win_rate"])
    if counts["effort"]:
        difficulty["effort"] = _distribution(_middles(counts["effort"]))
    timed, plays = counts["solve_ns"].total(), PLAY_SCALE * counts["sums"]["played"]
    percentiles = _percentiles(_middles(counts["solve_ns"]))
    return {
        **_verdicts([counts["status"][code] for code in range(len(STATUSES))]),
        "errors": dict(sorted(counts["errors"].items(), key=lambda item: (-item[1], item[0]))),
        "solve_ns": {
            "mean": counts["sums"]["solve_ns"] / timed if timed else None,
            **{name: ns and min(ns, tally.longest_ns) for name, ns in percentiles.items()},
            "max": tally.longest_ns if timed else None,
        },
        "difficulty": difficulty,
        "play": {name: counts["sums"][name] / plays for name in PLAY_FIGURES if plays},
    }


def size_name(size: int) -> str:
    return "{}x{}".format(*divmod(size, SIZE_BASE))


def _verdicts(by_status: list[int]) -> dict[str, Any]:
    solved, impossible, _, unknown = by_status
    counts = dict(zip(STATUSES, by_status, strict=True))
    return {"boards": sum(by_status), **counts, **solvability(solved, impossible, unknown)}


def _breakdown(
    counts: Counter[int], name: str, spell: Callable[[int], Any]
) -> list[dict[str, Any]]:
    step = len(STATUSES)
    return [
        {name: spell(value), **_verdicts([counts[value * step + code] for code in range(step)])}
        for value in sorted({key // step for key in counts})
    ]


def _sweep(counts: Counter[str], key: str) -> list[dict[str, Any]]:
    spellings = {text.partition(" ")[2] for text in counts}
    groups = (
        {key: json.loads(text), **_verdicts([counts[f"{s} {text}"] for s in range(len(STATUSES))])}
        for text in spellings
    )
    return sorted(groups, key=lambda group: natural_order(group[key]))


def _middles(buckets: Counter[int]) -> Counter[int]:
    return Counter({sum(bucket_bounds(bucket)) // 2: count for bucket, count in buckets.items()})


def _percentiles(counts: Counter[int]) -> dict[str, int | None]:
    """By nearest rank: the least value that at least that share of the rows do not exceed."""
    values = sorted(counts)
    ranks = list(zip(values, accumulate(counts[value] for value in values), strict=True))
    needed = {f"p{p}": math.ceil(counts.total() * p / 100) for p in _PERCENTILES}
    return {name: next((v for v, rank in ranks if rank >= n), None) for name, n in needed.items()}


def _distribution(counts: Counter[int]) -> dict[str, Any] | None:
    if not counts:
        return None
    return {
        "mean": sum(value * count for value, count in counts.items()) / counts.total(),
        **_percentiles(counts),
        "max": max(counts),
        "histogram": [list(item) for item in sorted(counts.items())],
    }
