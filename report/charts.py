"""What each chart of a report shows. The page's script hands these to Plotly."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sichuan.report.words import duration
from sichuan.schemas.summary import Summary, solvability

Chart = dict[str, Any]
_MOST_POINTS = 30
_DIFFICULTY = {
    "waves": ("Waves", "rounds needed when every free pair leaves at once"),
    "opening_moves": ("Opening moves", "legal moves at the start"),
    "forced_moves": ("Forced moves", "steps with only one pair to take"),
    "win_percent": ("Win rate", "% of random play-throughs that clear the board"),
}


def job_sections(summary: Summary) -> list[dict[str, Any]]:
    """The charts by section, without those that have nothing to compare."""
    difficulty, progress = summary.difficulty, summary.impossible_progress["by_tenth"]
    sections = {
        "What breaks a board": [
            _rates("By pairs", "pairs", _binned(summary.by_pairs, "pairs")),
            _rates("By walls", "walls", _binned(summary.by_walls, "walls")),
            _rates("By size", "size", _commonest_sizes(summary.by_size)),
            _bars(
                "How far impossible boards get",
                "% of their pairs that can be removed",
                [(str(10 * t), n) for t, n in enumerate(progress)],
            ),
        ],
        "How hard the rest are": [
            *(
                _counts(*words, difficulty[name]["histogram"])
                for name, words in _DIFFICULTY.items()
                if difficulty.get(name)
            ),
            *(
                [
                    _logarithmic(
                        "Search effort", "steps", difficulty["nodes"]["histogram"], "{:,}".format
                    )
                ]
                if "nodes" in difficulty
                else []
            ),
        ],
        "Where the time went": [
            _logarithmic(
                "Time per board",
                "time in the core",
                [(low, n) for low, _, n in summary.timing_histogram],
                duration,
            )
        ],
    }
    return [
        {"title": title, "charts": list(filter(None, charts))} for title, charts in sections.items()
    ]


def pack_sections(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The difficulty of the solvable levels, in pack order."""
    measures = {
        "waves": "Waves",
        "opening_moves": "Opening moves",
        "nodes": "Search steps",
        "win_rate": "Win rate",
    }
    charts = []
    for name, title in measures.items():
        values = [row.get(name) if row["status"] == "solved" else None for row in results]
        if len(set(values) - {None}) > 1:
            order = list(range(1, len(values) + 1))
            charts.append(
                {
                    "kind": "curve",
                    "title": title,
                    "axis": "level, in pack order",
                    "x": order,
                    "y": values,
                }
            )
    return [{"title": "The difficulty curve", "charts": charts}]


def _binned(groups: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    if len(groups) <= _MOST_POINTS:
        return groups
    least = groups[0][name]
    step = -(-(groups[-1][name] - least + 1) // _MOST_POINTS)
    bins: dict[int, Counter[str]] = {}
    for group in groups:
        counts = {key: group[key] for key in ("boards", "solved", "impossible", "unknown")}
        bins.setdefault((group[name] - least) // step, Counter()).update(counts)
    return [
        {name: least + index * step + (step - 1) / 2, "boards": n["boards"]}
        | solvability(n["solved"], n["impossible"], n["unknown"])
        for index, n in bins.items()
    ]


def _commonest_sizes(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    commonest = sorted(groups, key=lambda group: -group["boards"])[:_MOST_POINTS]
    return sorted(commonest, key=lambda group: math.prod(map(int, group["size"].split("x"))))


def _rates(title: str, name: str, groups: list[dict[str, Any]]) -> Chart | None:
    if len(groups) < 2:
        return None
    return {
        "kind": "rates",
        "title": f"Solvable {title.lower()}",
        "axis": f"{name}; bars are 95% intervals",
        "x": [group[name] for group in groups],
        "y": [group["solvable_rate"] for group in groups],
        "intervals": [group["solvable_interval"] for group in groups],
        "boards": [group["boards"] for group in groups],
    }


def _bars(title: str, axis: str, points: Sequence[tuple[Any, int]]) -> Chart | None:
    if sum(count > 0 for _, count in points) < 2:
        return None
    x, y = zip(*points, strict=True)
    return {"kind": "bars", "title": title, "axis": axis, "x": x, "y": y}


def _counts(title: str, axis: str, histogram: Sequence[Sequence[int]]) -> Chart | None:
    step, bins = (histogram[-1][0] - histogram[0][0]) // (2 * _MOST_POINTS) + 1, Counter[int]()
    for value, count in histogram:
        bins[value // step * step] += count
    return _bars(title, axis, sorted(bins.items()))


def _logarithmic(
    title: str, axis: str, histogram: Sequence[Sequence[int]], spell: Any
) -> Chart | None:
    bins = Counter[float]()
    for value, count in histogram:
        bins[(math.floor(10 * math.log10(max(value, 1))) + 0.5) / 10] += count
    # A few stragglers, such as boards whose thread was paused, would squeeze the rest flat.
    spare, axis = bins.total() // 1000, f"{axis}, log scale"
    whole = len(bins)
    while len(bins) > 1 and bins[max(bins)] <= spare:
        spare -= bins.pop(max(bins))
    chart = _bars(
        title, axis + ", without the top 0.1%" * (len(bins) < whole), sorted(bins.items())
    )
    if not chart:
        return None
    powers = range(math.floor(min(bins)), math.ceil(max(bins)) + 1)
    ticks = [m * 10**p for p in powers for m in ((1, 2, 5) if len(powers) < 4 else (1,))]
    return chart | {
        "kind": "logarithmic",
        "labels": [spell(round(10**x)) for x in chart["x"]],
        "ticks": [[math.log10(tick), spell(tick)] for tick in ticks],
    }
