"""Which fields say what is dealt to a layout."""

from collections.abc import Iterator, Sequence
from typing import Any

from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.documents.nodes import items_of
from sichuan.packs.init.columns import Column, most
from sichuan.packs.init.draft import Blank, Draft, Option
from sichuan.packs.init.fields import offer, settle, usual_column
from sichuan.schemas.board import MAX_KINDS

_SORT = r"(kind|type|colou?r|icon|image|picture|sprite|pattern|symbol|variet(y|ie))"
_KINDS = rf"kind|\b{_SORT}s\b|\b{_SORT} (count|num|number)\b|\b(num|n) {_SORT}"
_COUNTS = r"count|amount|quantit|tiles|cards"
_MOST_OFFERED = 4


def has_deal_fields(columns: Sequence[Column]) -> bool:
    return bool(_kinds_columns(columns)) or any(_lists_of_counts(columns))


def guess_deal(draft: Draft, columns: Sequence[Column], slots: Sequence[int] | None) -> None:
    """`slots` is the number that each level has, if that is known."""
    if usual_column("kinds", columns) or usual_column("counts", columns):
        return
    lists = list(_lists_of_counts(columns))
    if counts := [each for each in lists if slots and _add_up_to(each, slots)]:
        settle(draft, "counts", counts, "lists even numbers that add up to the level's slots")
    elif kinds := _kinds_columns(columns):
        settle(draft, "kinds", kinds, "is called like a number of kinds of tile")
    elif counts := [each for each in lists if each.is_called(_COUNTS)]:
        question = "Does a field list how many tiles of each kind are dealt?"
        offer(draft, "counts", counts, question, _typed_kinds())
    else:
        numbers = [each for each in columns if each.is_within(1, MAX_KINDS)]
        in_use = _fields_in_use(draft, columns)
        unused = [each for each in numbers if each.name not in in_use]
        question = "How many kinds of tile are dealt?"
        offer(draft, "kinds", unused[:_MOST_OFFERED], question, _typed_kinds())


def _typed_kinds() -> Option:
    return Option({"kinds": Blank("N")}, "one number of kinds for all levels")


def _fields_in_use(draft: Draft, columns: Sequence[Column]) -> set[str]:
    usual = filter(None, (usual_column(role, columns) for role in ("id", "height", "width")))
    return {*draft.profile().read.names().values(), *(each.name for each in usual)}


def _kinds_columns(columns: Sequence[Column]) -> list[Column]:
    return [each for each in columns if each.is_called(_KINDS) and each.is_within(1, MAX_KINDS)]


def _lists_of_counts(columns: Sequence[Column]) -> Iterator[Column]:
    """Lists and objects of even numbers, and such numbers in a list of objects."""
    for column in columns:
        for each in (column, *map(column.projected, column.inner())):
            if not each.mostly(_are_counts):
                continue
            is_object = isinstance(each.given[0], dict)
            yield Column(each.keys, each.values, f"values({each.path})") if is_object else each


def _are_counts(value: Any) -> bool:
    numbers = list(map(as_number, items_of(value)))
    return any(numbers) and all(each is not None and each % 2 == 0 for each in numbers)


def _add_up_to(column: Column, slots: Sequence[int]) -> bool:
    totals = (sum(as_number(item) or 0 for item in items_of(value)) for value in column.values)
    return most(total == count for total, count in zip(totals, slots, strict=True))
