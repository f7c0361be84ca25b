"""From a tally to the figures that people read."""

import json
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from sichuan.outputs.stats.tally import (
    DIFFICULTY_COLUMNS,
    PLAY_SCALE,
    SIZE_BASE,
    SWEPT,
    Tally,
    bucket_bounds,
)
from sichuan.schemas.columns import FORMAT, PLAY_FIGURES
from sichuan.schemas.jobs.summary import Summary, solvability
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.results import STATUSES

_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99}


def summarise(
    tally: Tally,
    rules: dict[str, Any] | None,
    engine: str | None,
    seconds: float | None,
    finished: bool = True,
) -> Summary:
    counts = tally.counts
    shared = group_figures(tally)
    releases = counts["releases"]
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
        by_size=_breakdown(counts["size"], "size", _size_name),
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
        releases={name: releases[name] for name in sorted(releases, key=natural_order)},
        sweeps=_sweeps(tally),
    )


def group_figures(tally: Tally) -> dict[str, Any]:
    """The figures that a group of rows shares with a whole job."""
    counts = tally.counts
    plays = PLAY_SCALE * counts["sums"]["played"]
    return {
        **_verdicts([counts["status"][code] for code in range(len(STATUSES))]),
        "errors": _commonest_first(counts["errors"]),
        "solve_ns": _timing(tally),
        "difficulty": _difficulty(tally),
        "play": {name: counts["sums"][name] / plays for name in PLAY_FIGURES} if plays else {},
    }


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    """Equally common names come in the order of the alphabet."""
    return {name: counts[name] for name in sorted(counts, key=lambda name: (-counts[name], name))}


def _timing(tally: Tally) -> dict[str, float | None]:
    buckets = tally.counts["solve_ns"]
    if not buckets.total():
        return dict.fromkeys(["mean", *_PERCENTILES, "max"])
    percentiles = _percentiles(_middles(buckets))
    return {
        "mean": tally.counts["sums"]["solve_ns"] / buckets.total(),
        # The middle of the last bucket may lie above the longest time.
        **{name: min(ns, tally.longest_ns) for name, ns in percentiles.items()},
        "max": tally.longest_ns,
    }


def _difficulty(tally: Tally) -> dict[str, Any]:
    counts = tally.counts
    difficulty = {name: _distribution(counts[name]) for name in DIFFICULTY_COLUMNS}
    if counts["nodes"]:
        difficulty["nodes"] = _distribution(_middles(counts["nodes"]))
    if counts["win_rate"]:
        difficulty["win_percent"] = _distribution(counts["win_rate"])
    if counts["effort"]:
        difficulty["effort"] = _distribution(_middles(counts["effort"]))
    return difficulty


def _size_name(size: int) -> str:
    return "{}x{}".format(*divmod(size, SIZE_BASE))


def _verdicts(by_status: list[int]) -> dict[str, Any]:
    solved, impossible, _, unknown = by_status
    counts = dict(zip(STATUSES, by_status, strict=True))
    return {"boards": sum(by_status), **counts, **solvability(solved, impossible, unknown)}


def _breakdown(
    counts: Counter[int], name: str, spell: Callable[[int], Any]
) -> list[dict[str, Any]]:
    """The verdicts for each value, from a histogram of `value * len(STATUSES) + status`."""
    step = len(STATUSES)
    return [
        {name: spell(value), **_verdicts([counts[value * step + code] for code in range(step)])}
        for value in sorted({key // step for key in counts})
    ]


def _sweeps(tally: Tally) -> dict[str, list[dict[str, Any]]]:
    keys = [name.removeprefix(SWEPT) for name in tally.counts if name.startswith(SWEPT)]
    return {key: _sweep(tally.counts[SWEPT + key], key) for key in keys}


def _sweep(counts: Counter[str], key: str) -> list[dict[str, Any]]:
    """The verdicts for each value of a swept key."""
    spellings = {text.partition(" ")[2] for text in counts}
    groups = (
        {key: json.loads(text), **_verdicts([counts[f"{s} {text}"] for s in range(len(STATUSES))])}
        for text in spellings
    )
    return sorted(groups, key=lambda group: natural_order(group[key]))


def _middles(buckets: Counter[int]) -> Counter[int]:
    """A logarithmic histogram, with the middle value of each bucket in its place."""
    return Counter({sum(bucket_bounds(bucket)) // 2: count for bucket, count in buckets.items()})


def _percentiles(counts: Counter[int]) -> dict[str, int]:
    """By nearest rank: the least value that at least that share of the rows do not exceed."""
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    return {
        name: values[bisect_left(ranks, math.ceil(counts.total() * percent / 100))]
        for name, percent in _PERCENTILES.items()
    }


def _distribution(counts: Counter[int]) -> dict[str, Any] | None:
    if not counts:
        return None
    return {
        "mean": sum(value * count for value, count in counts.items()) / counts.total(),
        **_percentiles(counts),
        "max": max(counts),
        "histogram": [list(item) for item in sorted(counts.items())],
    }
