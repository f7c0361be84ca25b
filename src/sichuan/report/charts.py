"""The charts of a report, laid out in percent of their frame so that they fit any window."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sichuan.report.curve import curve_breaks, figures_of, measure_of
from sichuan.report.words import counted, duration, interval, number_beside, percent
from sichuan.schemas.level import CheckedLevel
from sichuan.schemas.summary import Summary, solvability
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
_ALWAYS_CHARTED = ("pairs", "walls", "size")  # whether or not a job sweeps them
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
    times = [(low, count) for low, _, count in summary.timing_histogram]
    sections = {
        "What breaks a board": _solvability_charts(summary),
        "How hard the rest are": _difficulty_charts(summary),
        "Where the time went": [
            _logarithmic("Time per board", "time in the core", times, duration)
        ],
    }
    return {title: list(filter(None, charts)) for title, charts in sections.items()}


def _solvability_charts(summary: Summary) -> list[Chart | None]:
    commonest_sizes = sorted(summary.by_size, key=lambda group: -group["boards"])[:_MOST_POINTS]
    by_tenth = summary.impossible_progress["by_tenth"]
    progress = [(10 * tenth, count) for tenth, count in enumerate(by_tenth)]
    return [
        *(
            _swept(key, groups)
            for key, groups in summary.sweeps.items()
            if key not in _ALWAYS_CHARTED
        ),
        _rates("pairs", _binned(summary.by_pairs, "pairs")),
        _rates("walls", _binned(summary.by_walls, "walls")),
        _rates("size", sorted(commonest_sizes, key=_area)),
        _bars("How far impossible boards get", "% of pairs that can be removed", progress, step=10),
    ]


def _area(group: dict[str, Any]) -> int:
    return math.prod(map(int, group["size"].split("x")))


def _difficulty_charts(summary: Summary) -> list[Chart | None]:
    histograms = {
        name: spread["histogram"] for name, spread in summary.difficulty.items() if spread
    }
    linear = [
        _counts(title, axis, histograms[name])
        for name, (title, axis) in _DIFFICULTY.items()
        if name in histograms
    ]
    return [
        *linear,
        _logarithmic("Effort", "of a mean random play", histograms.get("effort", []), _short),
        _logarithmic("Search steps", "steps", histograms.get("nodes", []), _short),
    ]


def pack_sections(levels: Sequence[CheckedLevel]) -> dict[str, list[Chart]]:
    """The difficulty of the solvable levels and the layouts, in pack order."""
    measure = measure_of(levels)
    charts = [
        _curve(levels, name, curve_breaks(levels) if name == measure else ()) for name in _CURVES
    ]
    return {"The difficulty curve": list(filter(None, charts))}


def _curve(levels: Sequence[CheckedLevel], name: str, breaks: Collection[int]) -> Chart | None:
    """One figure of the levels, with rings round those whose numbers are in `breaks`."""
    is_share = name.endswith("_rate")
    points = []
    for number, value in figures_of(levels, name):
        figure = percent(value) if is_share else _short(value)
        level = printable(levels[number - 1].name)[:NAME_LENGTH]
        tip = f"{number_beside(level, number)}{level}: {figure}"
        if number in breaks:
            tip += ", which breaks the curve"
        points.append(Point(number, value, tip, is_marked=number in breaks))
    if len({point.y for point in points}) < 2:
        return None
    axis = "level, in pack order"
    if breaks:
        axis += "; rings break the curve"
    return Chart("line", _CURVES[name], axis, points, y_ticks=_PERCENT_TICKS if is_share else ())


def _short(number: float) -> str:
    if number >= 1e9:
        return f"{number / 1e9:,.4g}G"
    if number >= 1e6:
        return f"{number / 1e6:,.4g}M"
    if number >= 1e4:
        return f"{number / 1e3:,.4g}k"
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


def _swept(key: str, groups: list[dict[str, Any]]) -> Chart | None:
    groups = [group for group in groups if group["solvable_rate"] is not None]
    if all(type(group[key]) is int for group in groups):
        return _rates(key, _binned(groups, key))
    return _rates(key, [group | {key: str(group[key])} for group in groups[:_MOST_POINTS]])


def _rates(name: str, groups: list[dict[str, Any]]) -> Chart | None:
    """The solvable share of each group: a line over numbers, or dots over labels."""
    if len(groups) < 2:
        return None
    labels = [
        (index, group[name]) for index, group in enumerate(groups) if isinstance(group[name], str)
    ]
    points = []
    for index, group in enumerate(groups):
        x = index if labels else group[name]
        rate = group["solvable_rate"]
        tip = f"{group[name]}: {percent(rate)} of {group['boards']:,} ({interval(group)})"
        points.append(Point(x, rate, tip, group["solvable_interval"]))
    return Chart(
        kind="dots" if labels else "line",
        title=f"Solvable by {name}",
        axis=f"{name}; bars are 95% intervals",
        points=points,
        x_ticks=labels,
        y_ticks=_PERCENT_TICKS,
    )


def _bars(
    title: str,
    axis: str,
    bins: Sequence[tuple[float, int]],
    step: float,
    ticks: Ticks = (),
    spell: Callable[[float], str] = str,
) -> Chart | None:
    points = [Point(x, count, f"{spell(x)}: {counted(count, 'board')}") for x, count in bins]
    has_several = len([point for point in points if point.y]) > 1
    return Chart("bars", title, axis, points, step, ticks) if has_several else None


def _counts(title: str, axis: str, histogram: Histogram) -> Chart | None:
    values = [value for value, _ in histogram]
    step = (values[-1] - values[0]) // _MOST_BARS + 1
    bins = Counter[int]()
    for value, count in histogram:
        bins[value // step * step] += count
    return _bars(title, axis, sorted(bins.items()), step)


def _logarithmic(
    title: str, axis: str, histogram: Histogram, spell: Callable[[float], str]
) -> Chart | None:
    bins = Counter[float]()  # by the logarithm of each bin's middle
    for value, count in histogram:
        index = math.floor(_BINS_PER_DECADE * math.log10(max(value, 1)))
        bins[(index + 0.5) / _BINS_PER_DECADE] += count
    shown = _without_stragglers(bins)
    axis += ", log scale"
    if len(shown) < len(bins):
        axis += ", without the top 0.1%"
    return _bars(
        title,
        axis,
        sorted(shown.items()),
        step=1 / _BINS_PER_DECADE,
        ticks=_logarithmic_ticks(max(shown, default=0) - min(shown, default=0), spell),
        spell=lambda x: f"about {spell(round(10**x))}",
    )


def _without_stragglers(bins: Counter[float]) -> Counter[float]:
    """The top 0.1%, such as boards whose thread was paused, would squeeze the rest flat."""
    kept = bins.copy()
    spare = bins.total() // 1000
    while len(kept) > 1 and kept[max(kept)] <= spare:
        spare -= kept.pop(max(kept))
    return kept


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
