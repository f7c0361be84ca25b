"""The charts of a report, laid out in percent of their frame so that they fit any window."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sichuan.report.curve import curve_breaks, figures_of, measure_of
from sichuan.report.words import counted, duration, interval, percent, printable
from sichuan.schemas.level import CheckedLevel
from sichuan.schemas.summary import Summary, solvability

Ticks = Sequence[tuple[float, str]]
_MOST_POINTS = 30
_SHAPES = ("pairs", "walls", "size")  # every job has these charts
_DIFFICULTY = {
    "waves": ("Waves", "rounds needed when every free pair leaves at once"),
    "opening_moves": ("Opening moves", "legal moves at the start"),
    "forced_moves": ("Forced moves", "steps with only one pair to take"),
    "win_percent": ("Win rate", "% of random play-throughs that clear the board"),
}
_CURVES = {
    "effort": "Effort",
    "win_rate": "Win rate",
    "reshuffles": "Reshuffles",
    "solvable_rate": "Solvable deals",
    "waves": "Waves",
    "opening_moves": "Opening moves",
}


class Point(NamedTuple):
    """A bar or a dot, with what is shown when it is pointed at."""

    x: float
    y: float
    tip: str
    interval: Sequence[float] = ()
    is_marked: bool = False


@dataclass
class Chart:
    """One series. `step` is the room that each point has along the x axis."""

    kind: Literal["bars", "line", "dots"]
    title: str
    axis: str
    points: Sequence[Point]
    step: float = 1
    x_ticks: Ticks = ()
    y_ticks: Ticks = ()

    def __post_init__(self) -> None:
        least, most = self.points[0].x, self.points[-1].x
        self._left, self._span = least - self.step / 2, most - least + self.step
        ticks = self.x_ticks or _round_ticks(least, most)
        self.x_ticks = [(at, text) for at, text in ticks if 0 <= self.x(at) <= 100]
        self.y_ticks = self.y_ticks or _round_ticks(0, max(point.y for point in self.points))
        self.bar_width = round(85 * self.step / self._span, 2)

    def x(self, value: float) -> float:
        return round(100 * (value - self._left) / self._span, 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * value / self.y_ticks[-1][0], 2)


def job_sections(summary: Summary) -> dict[str, list[Chart]]:
    """The charts by section, without those that have nothing to compare."""
    spreads = {name: spread["histogram"] for name, spread in summary.difficulty.items() if spread}
    tenths = [(10 * t, n) for t, n in enumerate(summary.impossible_progress["by_tenth"])]
    sizes = sorted(summary.by_size, key=lambda group: -group["boards"])[:_MOST_POINTS]
    times = [(low, count) for low, _, count in summary.timing_histogram]
    sections = {
        "What breaks a board": [
            *(_swept(key, groups) for key, groups in summary.sweeps.items() if key not in _SHAPES),
            _rates("pairs", _binned(summary.by_pairs, "pairs")),
            _rates("walls", _binned(summary.by_walls, "walls")),
            _rates("size", sorted(sizes, key=lambda g: math.prod(map(int, g["size"].split("x"))))),
            _bars("How far impossible boards get", "% of pairs that can be removed", tenths, 10),
        ],
        "How hard the rest are": [
            *(_counts(*words, spreads[n]) for n, words in _DIFFICULTY.items() if n in spreads),
            _logarithmic("Effort", "of a mean random play", spreads.get("effort", []), _short),
            _logarithmic("Search steps", "steps", spreads.get("nodes", []), _short),
        ],
        "Where the time went": [
            _logarithmic("Time per board", "time in the core", times, duration)
        ],
    }
    return {title: list(filter(None, charts)) for title, charts in sections.items()}


def pack_sections(levels: Sequence[CheckedLevel]) -> dict[str, list[Chart]]:
    """The difficulty of the solvable levels and the layouts, in pack order."""
    charts, measure, breaks = [], measure_of(levels), curve_breaks(levels)
    for name, title in _CURVES.items():
        points, is_share = [], name.endswith("_rate")
        for n, y in figures_of(levels, name):
            figure = percent(y) if is_share else _short(y)
            tip = f"#{n}, {printable(levels[n - 1].name)[:60]}: {figure}"
            is_marked = name == measure and n in breaks
            points.append(Point(n, y, tip + ", which breaks the curve" * is_marked, (), is_marked))
        if len({point.y for point in points}) > 1:
            axis = "level, in pack order" + "; rings break the curve" * (
                name == measure and bool(breaks)
            )
            charts.append(Chart("line", title, axis, points, y_ticks=_SHARES if is_share else ()))
    return {"The difficulty curve": charts}


_SHARES = [(quarter / 4, f"{25 * quarter}%") for quarter in range(5)]


def _short(number: float) -> str:
    units = ((1e9, "G"), (1e6, "M"), (1e4, "k"))
    size, unit = next((found for found in units if number >= found[0]), (1, ""))
    return f"{number / (1e3 if unit == 'k' else size):,.4g}{unit}"


def _round_ticks(least: float, most: float) -> Ticks:
    """At most about six round, whole numbers that reach from `least` to `most`."""
    step = next(m * 10**p for p in range(19) for m in (1, 2, 5) if 5 * m * 10**p >= most - least)
    multiples = range(math.floor(least / step), math.ceil(most / step) + 1)
    return [(n * step, _short(n * step)) for n in multiples]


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


def _swept(key: str, groups: list[dict[str, Any]]) -> Chart | None:
    groups = [group for group in groups if group["solvable_rate"] is not None]
    if all(type(group[key]) is int for group in groups):
        return _rates(key, _binned(groups, key))
    return _rates(key, [group | {key: str(group[key])} for group in groups[:_MOST_POINTS]])


def _rates(name: str, groups: list[dict[str, Any]]) -> Chart | None:
    if len(groups) < 2:
        return None
    points, labels = [], [(i, g[name]) for i, g in enumerate(groups) if isinstance(g[name], str)]
    for index, group in enumerate(groups):
        rate = group["solvable_rate"]
        tip = f"{group[name]}: {percent(rate)} of {group['boards']:,} ({interval(group)})"
        points.append(
            Point(index if labels else group[name], rate, tip, group["solvable_interval"])
        )
    words = f"Solvable by {name}", f"{name}; bars are 95% intervals"
    return Chart("dots" if labels else "line", *words, points, 1, labels, _SHARES)


def _bars(
    title: str,
    axis: str,
    bins: Sequence[tuple[float, int]],
    step: float,
    ticks: Ticks = (),
    spell: Callable[[float], str] = str,
) -> Chart | None:
    points = [Point(x, count, f"{spell(x)}: {counted(count, 'board')}") for x, count in bins]
    has_several = sum(count > 0 for _, count in bins) > 1
    return Chart("bars", title, axis, points, step, ticks) if has_several else None


def _counts(title: str, axis: str, histogram: Sequence[Sequence[int]]) -> Chart | None:
    step, bins = (histogram[-1][0] - histogram[0][0]) // (2 * _MOST_POINTS) + 1, Counter[int]()
    for value, count in histogram:
        bins[value // step * step] += count
    return _bars(title, axis, sorted(bins.items()), step)


def _logarithmic(
    title: str, axis: str, histogram: Sequence[Sequence[int]], spell: Callable[[float], str]
) -> Chart | None:
    bins = Counter[float]()
    for value, count in histogram:
        bins[(math.floor(10 * math.log10(max(value, 1))) + 0.5) / 10] += count
    # A few stragglers, such as boards whose thread was paused, would squeeze the rest flat.
    spare, whole = bins.total() // 1000, len(bins)
    while len(bins) > 1 and bins[max(bins)] <= spare:
        spare -= bins.pop(max(bins))
    axis += ", log scale" + ", without the top 0.1%" * (len(bins) < whole)
    decades = max(bins, default=0) - min(bins, default=0)
    marks = (1, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 2 else (1,)
    ticks = [
        (math.log10(m) + p, spell(m * 10**p))
        for p in range(0, 15, 1 + int(decades / 6))
        for m in marks
    ]
    return _bars(
        title, axis, sorted(bins.items()), 0.1, ticks, lambda x: f"about {spell(round(10**x))}"
    )
