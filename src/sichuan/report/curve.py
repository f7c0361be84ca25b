"""A pack's difficulty curve, and the levels that break it."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from sichuan.schemas.level import CheckedLevel

_SLACK = 1.25  # a level may stray from the curve by this factor
_FEW = 10  # so many may always be marked


class LevelFigure(NamedTuple):
    """One level's point on a curve."""

    number: int  # of the level in its pack, from 1
    value: float


def figures_of(levels: Sequence[CheckedLevel], name: str) -> list[LevelFigure]:
    """One figure of each solvable level and each layout that has it."""
    figures = []
    for number, level in enumerate(levels, 1):
        value = level.figure(name)
        if value is not None and (level.result.solvable or level.deals):
            figures.append(LevelFigure(number, value))
    return figures


def measure_of(levels: Sequence[CheckedLevel]) -> str:
    """The figure that says how hard the levels are. Search steps would not."""
    return "effort" if figures_of(levels, "effort") else "waves"


def curve_breaks(levels: Sequence[CheckedLevel]) -> dict[int, str]:
    """The levels that are far off the curve, by number, each with words for how.

    The curve is the longest run of levels, in pack order, that never gets easier.
    """
    name = measure_of(levels)
    figures = figures_of(levels, name)
    curve = _longest_rise(figures)
    breaks = {}
    for number, value in figures:
        after = bisect_right(curve, number, key=lambda figure: figure.number)
        if after > 0 and value * _SLACK < curve[after - 1].value:
            other = curve[after - 1]
            words = "easier than the earlier"
        elif after < len(curve) and value > curve[after].value * _SLACK:
            other = curve[after]
            words = "harder than the later"
        else:
            continue
        breaks[number] = (
            f"it is {words} #{other.number}: {name} {value:,.0f}, against {other.value:,.0f}"
        )
    has_no_curve = len(breaks) > max(_FEW, len(figures) / 3)
    return {} if has_no_curve else breaks


def _longest_rise(figures: list[LevelFigure]) -> list[LevelFigure]:
    """A longest non-decreasing subsequence, by patience sorting."""
    ends: list[int] = []  # for each length, the index that ends the lowest run of it
    previous: list[int | None] = []  # for each figure, the index before it in its run
    for index, figure in enumerate(figures):
        length = bisect_right(ends, figure.value, key=lambda end: figures[end].value)
        previous.append(ends[length - 1] if length else None)
        if length == len(ends):
            ends.append(index)
        else:
            ends[length] = index
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append(figures[last])
        last = previous[last]
    return run[::-1]
