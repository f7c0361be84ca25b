"""The charts of a report, laid out in percent of their frame so that they fit any window."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sichuan.report.curve import curve_breaks, figures_of, measure_of
from sichuan.report.words import counted, duration, interval, number_beside, percent
from sichuan.schemas.jobs.summary import Summary, solvability
from sichuan.schemas.level import CheckedLevel
from sichuan.schemas.text import printable

Ticks = Sequence[tuple[float, str]]  # each with its place on an axis, and its label
Histogram = Sequence[Sequence[int]]  # values in order, each with its number of boards

NAME_LENGTH = 60  # of a level's name in a chart
_MOST_POINTS = 30
_MOST_BARS = 60
_MOST_LARGE_DOTS = 60
_BAR_PERCENT = 85  # of the room that a bar has
_BINS_PER_DECADE = 10
_PERCENT_TICKS = [(quarter / 4, f"{25 * quarter}%") for quarter in range(5)]
_DIFFICULTY = {  # each with its title, and the words under its axis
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
        self._left = least - self.step / 2
        self._span = most - least + self.step
        ticks = self.x_ticks or _round_ticks(least, most)
        self.x_ticks = [(at, text) for at, text in ticks if 0 <= self.x(at) <= 100]
        self.y_ticks = self.y_ticks or _round_ticks(0, max(point.y for point in self.points))
        self.bar_width = round(_BAR_PERCENT * self.step / self._span, 2)

    def x(self, value: float) -> float:
        return round(100 * (value - self._left) / self._span, 2)

    def y(self, value: float) -> float:
        top, _ = self.y_ticks[-1]
        return round(100 - 100 * value / top, 2)

    def radius(self, point: Point) -> float:
        """That of its dot, in pixels."""
        if point.is_marked:
            return 5
        return 3.5 if len(self.points) <= _MOST_LARGE_DOTS else 1.8


def job_sections(summary: Summary) -> dict[str, list[Chart]]:
    """The charts by section, without those that have nothing to compare."""
    sizes = sorted(summary.by_size, key=lambda group: -group["boards"])[:_MOST_POINTS]
    sizes.sort(key=lambda group: math.prod(map(int, group["size"].split("x"))))
    groups = summary.sweeps | {"pairs": summary.by_pairs, "walls": summary.by_walls, "size": sizes}
    tenths = {10 * tenth: n for tenth, n in enumerate(summary.impossible_progress["by_tenth"])}
    spreads = {name: spread["histogram"] for name, spread in summary.difficulty.items() if spread}
    times = [(low, count) for low, _, count in summary.timing_histogram]
    sections = {
        "What breaks a board": [
            *map(_rates, groups, groups.values()),
            _bars("How far impossible boards get", "% of pairs that can be removed", tenths, 10),
        ],
        "How hard the rest are": [
            *(_counts(*words, spreads.get(name, [])) for name, words in _DIFFICULTY.items()),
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
    return {"The difficulty curve": list(filter(None, (_curve(levels, name) for name in _CURVES)))}


def _curve(levels: Sequence[CheckedLevel], name: str) -> Chart | None:
    """One figure of the levels. If it is their measure, rings mark those that break the curve."""
    figures = figures_of(levels, name)
    if len(set(figures.values())) < 2:
        return None
    breaks = curve_breaks(levels) if name == measure_of(levels) else {}
    is_share = name.endswith("_rate")
    points = []
    for number, value in figures.items():
        level = printable(levels[number - 1].name)[:NAME_LENGTH]
        figure = percent(value) if is_share else _short(value)
        tip = f"{number_beside(level, number)}{level}: {figure}"
        if number in breaks:
            tip += ", which breaks the curve"
        points.append(Point(number, value, tip, is_marked=number in breaks))
    axis = "level, in pack order" + ("; rings break the curve" if breaks else "")
    return Chart("line", _CURVES[name], axis, points, y_ticks=_PERCENT_TICKS if is_share else ())


def _short(number: float) -> str:
    for least, size, unit in ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if number >= least:
            return f"{number / size:,.4g}{unit}"
    return f"{number:,.4g}"


def _round_ticks(least: float, most: float) -> Ticks:
    """At most about six round, whole numbers that reach from `least` to `most`."""
    round_steps = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    step = next(step for step in round_steps if 5 * step >= most - least)
    multiples = range(math.floor(least / step), math.ceil(most / step) + 1)
    return [(n * step, _short(n * step)) for n in multiples]


def _binned(groups: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Groups by a whole number, merged into bins of equal width if there are too many."""
    if len(groups) <= _MOST_POINTS:
        return groups
    least = groups[0][name]
    step = (groups[-1][name] - least) // _MOST_POINTS + 1
    bins: dict[int, Counter[str]] = {}
    for group in groups:
        counts = {key: group[key] for key in ("boards", "solved", "impossible", "unknown")}
        bins.setdefault((group[name] - least) // step, Counter()).update(counts)
    return [
        {name: least + index * step + (step - 1) / 2, "boards": sums["boards"]}
        | solvability(sums["solved"], sums["impossible"], sums["unknown"])
        for index, sums in bins.items()
    ]


def _rates(name: str, groups: list[dict[str, Any]]) -> Chart | None:
    """The solvable share of each group: a line over numbers, or dots over labels."""
    groups = [group for group in groups if group["solvable_rate"] is not None]
    if len(groups) < 2:
        return None
    is_line = all(type(group[name]) is int for group in groups)
    groups = _binned(groups, name) if is_line else groups[:_MOST_POINTS]
    points = []
    for index, group in enumerate(groups):
        x = group[name] if is_line else index
        rate = group["solvable_rate"]
        tip = f"{group[name]}: {percent(rate)} of {group['boards']:,} ({interval(group)})"
        points.append(Point(x, rate, tip, group["solvable_interval"]))
    labels = [] if is_line else list(enumerate(str(group[name]) for group in groups))
    title, axis = f"Solvable by {name}", f"{name}; bars are 95% intervals"
    return Chart("line" if is_line else "dots", title, axis, points, 1, labels, _PERCENT_TICKS)


def _bars(
    title: str,
    axis: str,
    bins: Mapping[Any, int],
    step: float,
    ticks: Ticks = (),
    spell: Callable[[float], str] = str,
) -> Chart | None:
    points = [Point(x, bins[x], f"{spell(x)}: {counted(bins[x], 'board')}") for x in sorted(bins)]
    has_several = len([point for point in points if point.y]) > 1
    return Chart("bars", title, axis, points, step, ticks) if has_several else None


def _counts(title: str, axis: str, histogram: Histogram) -> Chart | None:
    values = [value for value, _ in histogram] or [0]
    step = (values[-1] - values[0]) // _MOST_BARS + 1
    bins = Counter[int]()
    for value, count in histogram:
        bins[value // step * step] += count
    return _bars(title, axis, bins, step)


def _logarithmic(
    title: str, axis: str, histogram: Histogram, spell: Callable[[float], str]
) -> Chart | None:
    bins = Counter[float]()  # by the logarithm of each bin's middle
    for value, count in histogram:
        index = math.floor(_BINS_PER_DECADE * math.log10(max(value, 1)))
        bins[(index + 0.5) / _BINS_PER_DECADE] += count
    # The top 0.1%, such as boards whose thread was paused, would squeeze the rest flat.
    spare = bins.total() // 1000
    note = ""
    while len(bins) > 1 and bins[max(bins)] <= spare:
        spare -= bins.pop(max(bins))
        note = ", without the top 0.1%"
    axis += f", log scale{note}"
    ticks = _logarithmic_ticks(max(bins, default=0) - min(bins, default=0), spell)
    step = 1 / _BINS_PER_DECADE
    return _bars(title, axis, bins, step, ticks, lambda x: f"about {spell(round(10**x))}")


def _logarithmic_ticks(decades: float, spell: Callable[[float], str]) -> Ticks:
    """The more decades an axis spans, the fewer ticks each gets."""
    if decades < 1:
        digits = [1, 2, 3, 5, 7]
    elif decades < 2:
        digits = [1, 2, 5]
    else:
        digits = [1]
    powers = range(0, 15, 1 + int(decades / 6))
    return [
        (math.log10(digit) + power, spell(digit * 10**power))
        for power in powers
        for digit in digits
    ]
