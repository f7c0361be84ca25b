"""A pack's difficulty curve, and the levels that break it."""

from bisect import bisect_right
from collections.abc import Sequence

from sichuan.schemas.level import CheckedLevel

_SLACK = 1.25  # a level may stray from the curve by this factor


def figures_of(levels: Sequence[CheckedLevel], name: str) -> list[tuple[int, float]]:
    """The solvable levels and the layouts that have a figure, by their numbers from 1."""
    playable = (
        (n, level) for n, level in enumerate(levels, 1) if level.result.solvable or level.deals
    )
    return [(n, value) for n, level in playable if (value := level.figure(name)) is not None]


def measure_of(levels: Sequence[CheckedLevel]) -> str:
    """Search steps are no measure of how hard a level is."""
    return "effort" if figures_of(levels, "effort") else "waves"


def curve_breaks(levels: Sequence[CheckedLevel]) -> dict[int, str]:
    """What is wrong with each level that is far off the longest run that never gets easier."""
    points = figures_of(levels, name := measure_of(levels))
    curve, breaks = _longest_rise(points), {}
    numbers = [number for number, _ in curve]
    for number, value in points:
        after = bisect_right(numbers, number)
        if after and value * _SLACK < curve[after - 1][1]:
            (other, theirs), words = curve[after - 1], "easier than the earlier"
        elif after < len(curve) and value > curve[after][1] * _SLACK:
            (other, theirs), words = curve[after], "harder than the later"
        else:
            continue
        breaks[number] = f"it is {words} #{other}: {name} {value:,.0f}, against {theirs:,.0f}"
    return breaks


def _longest_rise(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    ends: list[int] = []  # for each length, the point that ends the lowest run of it
    before: list[int] = []
    for index, (_, value) in enumerate(points):
        length = bisect_right(ends, value, key=lambda end: points[end][1])
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    run, index = [], ends[-1] if ends else -1
    while index >= 0:
        run.append(points[index])
        index = before[index]
    return run[::-1]
