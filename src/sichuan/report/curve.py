"""A pack's difficulty curve, and the levels that break it."""

from bisect import bisect_right
from collections.abc import Sequence

from sichuan.schemas.level import CheckedLevel

_SLACK = 1.25  # a level may stray from the curve by this factor
_FEW = 10  # so many may always be marked


def figures_of(levels: Sequence[CheckedLevel], name: str) -> dict[int, float]:
    """One figure of each solvable level and each layout that has it, by its number from 1."""
    return {
        number: value
        for number, level in enumerate(levels, 1)
        if (level.result.solvable or level.deals) and (value := level.figure(name)) is not None
    }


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
    for number, value in figures.items():
        after = bisect_right(curve, number)
        if after > 0 and value * _SLACK < figures[curve[after - 1]]:
            other, words = curve[after - 1], "easier than the earlier"
        elif after < len(curve) and value > figures[curve[after]] * _SLACK:
            other, words = curve[after], "harder than the later"
        else:
            continue
        both = f"{name} {value:,.0f}, against {figures[other]:,.0f}"
        breaks[number] = f"it is {words} #{other}: {both}"
    has_no_curve = len(breaks) > max(_FEW, len(figures) / 3)
    return {} if has_no_curve else breaks


def _longest_rise(figures: dict[int, float]) -> list[int]:
    """The numbers of a longest non-decreasing subsequence, by patience sorting."""
    ends: list[int] = []  # for each length, the level that ends the lowest run of it
    previous = {}  # for each level, the one before it in its run, or 0
    for number, value in figures.items():
        length = bisect_right(ends, value, key=figures.__getitem__)
        previous[number] = ends[length - 1] if length else 0
        ends[length : length + 1] = [number]
    run = ends[-1:]
    while run and previous[run[-1]]:
        run.append(previous[run[-1]])
    return run[::-1]
