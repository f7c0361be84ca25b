"""Which fields say what is dealt to a layout."""

import re
from collections import defaultdict
from typing import Any

from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.documents.nodes import items_of
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Column, Records, most
from sichuan.packs.init.draft import Draft, Option, field_options
from sichuan.packs.init.names import free_columns, resembles, sure_column, usual_column
from sichuan.schemas.board import MAX_KINDS

_DEALS = 200  # of each layout: quick, and enough for a rate within 7 points
_MOST_UNLIKELY = 16  # options
_MEANINGS = {"counts": "the tiles of each kind: ", "kinds": "the number of kinds: "}
_ONE_NUMBER = Option({"kinds": 8}, "one number of kinds for all; correct it", is_an_example=True)


def guess_deal(draft: Draft, records: Records, condition: str = "") -> None:
    draft.set("deals", _DEALS, "each layout is dealt so many times, and each deal is solved")
    if any((each := usual_column(role, records)) and each.given for role in ("kinds", "counts")):
        return
    counts = count_columns(records)
    kinds = [each for each in free_columns(draft, records) if each.is_within(1, MAX_KINDS)]
    if not counts and (column := sure_column("kinds", kinds)):
        draft.assign("kinds", column)
        return
    likely, others = list[Option](), list[Option]()
    for role, columns in (("counts", counts), ("kinds", kinds)):
        for each in columns:
            is_likely = resembles(each, role) and not (each.expression or "").startswith("[")
            (likely if is_likely else others).extend(field_options(role, [each], _MEANINGS[role]))
    options = [*likely, _ONE_NUMBER, *others[:_MOST_UNLIKELY]]
    draft.choose("What is dealt to a layout?", options, condition=condition)


def count_columns(records: Records) -> list[Column]:
    """Lists and objects of numbers, by themselves or added up, that come to even numbers."""
    lists = [each for each in records.columns if each.mostly(numbers_in)]
    texts: dict[str, Column] = {}
    for column in (each for each in records.columns if not each.mostly(are_positions)):
        texts |= {f"{column.path}[].{inner.path}": column for inner in column.inner}
    texts |= {f"values({each.path})": each for each in lists if isinstance(each.given[0], dict)}
    for group in _kindred(lists):
        paths = [each.path for each in group]
        apart = ", ".join(f"totals({path})" for path in paths)
        texts |= dict.fromkeys([f"totals({', '.join(paths)})", f"[{apart}][]"], group[0])
    evens = [each for each in records.columns if each.mostly(_is_even) and len(each.keys) == 1]
    for group in _kindred([each for each in evens if not resembles(each, "height", "width")]):
        texts[f"[{', '.join(each.path for each in group)}]"] = group[0]
    computed = [each for text, source in texts.items() for each in records.computed(text, source)]
    plain = [each for each in lists if not isinstance(each.given[0], dict)]
    return [each for each in (*plain, *computed) if each.mostly(_are_counts)]


def _kindred(columns: list[Column]) -> list[list[Column]]:
    """Several that may be parts of one sum: all of them, or those that have one parent or word."""
    groups = defaultdict[object, list[Column]](list)
    for column in columns:
        words = re.findall(r"[A-Z]?[a-z]+", column.keys[-1])
        for key in dict.fromkeys([None, column.keys[:-1], *map(str.lower, words)]):
            groups[key].append(column)
    return [group for group in groups.values() if len(group) > 1]


def numbers_in(value: Any) -> list[int]:
    """None at all unless it lists only whole numbers from 0."""
    items = re.split(r"\s*[,;|]\s*", value) if isinstance(value, str) else items_of(value)
    numbers = [number for item in items if (number := as_number(item)) is not None and number >= 0]
    is_a_list = not isinstance(value, str) or len(numbers) > 1
    return numbers if is_a_list and len(numbers) == len(list(items)) else []


def _is_even(value: Any) -> bool:
    return (number := as_number(value)) is not None and number % 2 == 0


def _are_counts(value: Any) -> bool:
    return any(numbers := numbers_in(value)) and most(map(_is_even, numbers))
