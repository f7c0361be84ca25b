"""The HTML report of a level pack, in which its levels can be found and played."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from sichuan.report.changes import change_line, changes_in_sum
from sichuan.report.curve import figures_of
from sichuan.report.findings import count_failed, count_warnings
from sichuan.report.pages import charts
from sichuan.report.pages.page import Card, Headline, Share, render
from sichuan.report.pages.terms import TERMS
from sichuan.report.reading import what_was_found
from sichuan.report.words import counted, number_beside, percent, plural
from sichuan.schemas.level import CheckedLevel, CheckedPack
from sichuan.schemas.text import printable

_HARDEST_SHOWN = 5
# The figures that levels are sorted by, with words for the lowest and for the highest first.
ORDERS = {
    "waves": ("fewest waves", "most waves"),
    "opening_moves": ("fewest opening moves", "most opening moves"),
    "win_rate": ("least often won", "most often won"),
    "effort": ("least effort", "most effort"),
    "unsolvable_rate": ("fewest unsolvable deals", "most unsolvable deals"),
}
# The figures whose median may be a headline, with their words, their term and their form.
_MEDIANS: dict[str, tuple[str, str, Callable[[float], str]]] = {
    "waves": ("waves", "wave", "{:g}".format),
    "win_rate": ("won at random", "won at random", percent),
    "unsolvable_rate": ("of deals are unsolvable", "deal", percent),
}


def pack_page(pack: CheckedPack, cards: Sequence[Card]) -> str:
    removed = [change for change in pack.changes or () if change.kind == "removed"]
    return render(
        charts.pack_sections(pack.levels),
        {"The levels": cards},
        verdict=_verdict(pack),
        facts=_facts(pack),
        headline=_headline(pack),
        shares={"The difficulty curve": _hardest_panel(pack.levels)},
        filters=Counter(tag for card in cards for tag in card["tags"]),
        orders=_orders(cards),
        removed=list(map(change_line, removed)),
    )


def _orders(cards: Sequence[Card]) -> dict[str, str]:
    """The words for each order, by a figure and a direction."""
    orders = {"severity -1": "faults first", "number 1": "pack order"}
    for name, (rising, falling) in ORDERS.items():
        if any(name in card["figures"] for card in cards):
            orders |= {f"{name} 1": rising, f"{name} -1": falling}
    return orders


def _verdict(pack: CheckedPack) -> str:
    levels = counted(len(pack.levels), "level")
    faults = "faults" if pack.changes is None else "new faults"
    if failed := count_failed(pack):
        return f"{failed:,} of {levels} {'has' if failed == 1 else 'have'} {faults}."
    return f"No {faults} in {levels}."


def _facts(pack: CheckedPack) -> list[str]:
    rules = list(dict.fromkeys(level.rules for level in pack.levels))
    facts = [
        f"Rules: {rules[0]}" if len(rules) == 1 else f"{len(rules):,} sets of rules",
        printable(f"Read {what_was_found(pack.reading)}"),
        *(finding.message for finding in pack.findings),
    ]
    return facts if pack.changes is None else [*facts, changes_in_sum(pack.changes).capitalize()]


def _headline(pack: CheckedPack) -> list[Headline]:
    failed = count_failed(pack)
    headline = [
        Headline(f"{len(pack.levels) - failed:,}", "pass"),
        Headline(f"{failed:,}", "with faults" if pack.changes is None else "with new faults"),
    ]
    if warnings := count_warnings(pack):
        headline.append(Headline(f"{warnings:,}", plural(warnings, "warning")))
    for name, (words, term, shown) in _MEDIANS.items():
        values = figures_of(pack.levels, name).values()
        if 2 * len(values) > len(pack.levels):
            headline.append(Headline(shown(median(values)), f"{words}, median", TERMS[term]))
    return headline


def _hardest_panel(levels: Sequence[CheckedLevel]) -> dict[str, list[Share]]:
    efforts = Counter(figures_of(levels, "effort")).most_common(_HARDEST_SHOWN)
    if len(efforts) < 2:
        return {}
    _, highest = efforts[0]
    rows = []
    for number, effort in efforts:
        name = levels[number - 1].name[: charts.NAME_LENGTH]
        rows.append(Share(number_beside(name, number) + name, f"{effort:,.0f}", effort / highest))
    return {"The hardest levels, by effort": rows}
