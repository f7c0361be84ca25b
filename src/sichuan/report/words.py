"""Numbers as people read them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(count, noun)}"


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join([*names[:most], "..."] if len(names) > most else names)


def percent(share: float | None, digits: int = 1) -> str:
    """It gets more digits where rounding would make 0% or 100% of a share between them."""
    if share is None:
        return "-"
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 9:
        digits += 1
    return f"{100 * share:.{digits}f}%"


def interval(figures: Mapping[str, Any], digits: int = 1) -> str:
    if figures["solvable_interval"] is None:
        return "-"
    low, high = figures["solvable_interval"]
    return f"{percent(low, digits)} to {percent(high, digits)}"


def duration(nanoseconds: float | None) -> str:
    if nanoseconds is None:
        return "-"
    # From 999.5 up, three digits would round to "1e+03".
    for unit, size in (("ns", 1), ("µs", 1e3), ("ms", 1e6)):
        if nanoseconds < 999.5 * size:
            return f"{nanoseconds / size:.3g} {unit}"
    seconds = nanoseconds / 1e9
    return f"{seconds:.3g} s" if seconds < 999.5 else f"{seconds / 60:,.0f} min"


def played(figures: Mapping[str, Any]) -> str:
    """What random play came to."""
    dead = f", {percent(figures['dead_rate'])} end dead" if figures["dead_rate"] else ""
    return (
        f"{percent(figures['win_rate'])} won at random, {figures['reshuffles']:,.2f} reshuffles"
        f"{dead}, effort {figures['effort']:,.0f}"
    )


def dealt(deals: Mapping[str, Any]) -> str:
    """What the deals of a layout came to."""
    low, high = map(percent, deals["unsolvable_interval"])
    share = f"{percent(deals['unsolvable_rate'])} of {deals['count']:,} deals are unsolvable"
    unknown = f", and {deals['unknown']:,} unknown" if deals["unknown"] else ""
    plays = f"; {played(deals)}" if "effort" in deals else ""
    return f"{share} (95% interval {low} to {high}){unknown}{plays}"


def rate(per_second: float | None) -> str:
    """A slow one keeps two digits."""
    if per_second is None:
        return "-"
    return f"{per_second:,.0f}" if per_second >= 10 else f"{per_second:.2g}"


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def number_beside(name: str, number: int) -> str:
    """A level's number as `#3 `, unless its name has that number already."""
    return "" if str(number) in re.findall(r"[1-9]\d*", name) else f"#{number} "
