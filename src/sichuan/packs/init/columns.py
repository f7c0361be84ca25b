"""Each field of some records, at any depth, with its values and the name that --field takes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sichuan.inputs.boards.expressions import expression_of
from sichuan.inputs.boards.values import BadValue, as_number, from_json_text
from sichuan.schemas.columns import as_text

Fields = dict[str, Any]

_DEEPEST = 3
_MOST_FIELDS = 200  # of one object
_AGREEMENT = 0.75  # of the levels must bear a guess out. The others may simply be faulty.
_SAMPLES = 3
_SAMPLE_LENGTH = 24


@dataclass(frozen=True, eq=False)
class Column:
    """One field's value in each record, or None where a record lacks it."""

    keys: tuple[str, ...]
    values: Sequence[Any]
    expression: str | None = None  # if the values are worked out from that field

    @property
    def name(self) -> str:
        if self.expression:
            return self.expression
        return self.keys[0] if len(self.keys) == 1 else self.path

    @property
    def path(self) -> str:
        """As JMESPath spells it."""
        return ".".join(map(identifier, self.keys))

    def is_called(self, pattern: str) -> bool:
        """By the words of its keys, of which `m_GridWidth` has "grid width"."""
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", " ".join(self.keys).removeprefix("m_"))
        return bool(re.search(pattern, " ".join(re.findall(r"[^\W_]+", spaced.lower()))))

    @cached_property
    def given(self) -> list[Any]:
        return [value for value in self.values if value not in (None, "", [])]

    def mostly(self, holds: Callable[[Any], object]) -> bool:
        return most(map(holds, self.given))

    @cached_property
    def numbers(self) -> list[int]:
        """With 0 for a value that is no whole number."""
        return [as_number(value) or 0 for value in self.values]

    def is_within(self, least: int, highest: int) -> bool:
        """Whether it holds numbers of this range, in most records."""
        return most(least <= number <= highest for number in self.numbers)

    @cached_property
    def inner(self) -> list["Column"]:
        """The fields of the objects that it lists."""
        items = [item for value in self.given if isinstance(value, list) for item in value]
        return Records([item for item in items if isinstance(item, dict)]).columns


class Records:
    """Some objects that may be levels."""

    def __init__(self, records: Sequence[Fields]) -> None:
        self.all = records
        self.columns = list(_columns(records, ()))

    def called(self, name: str | None) -> Column | None:
        return next((each for each in self.columns if each.name == name), None)

    def computed(self, text: str, source: Column) -> list[Column]:
        """What an expression gives, or nothing unless it works for most records, and finds any."""
        if not (expression := expression_of(text)):
            return []
        found = {}
        for index, record in enumerate(self.all):
            with suppress(BadValue):
                found[index] = expression.value_in(record)
        indices = range(len(self.all))
        column = Column(source.keys, list(map(found.get, indices)), text)
        return [column] if column.given and most(index in found for index in indices) else []


def most(outcomes: Iterable[object]) -> bool:
    truths = list(map(bool, outcomes))
    return bool(truths) and truths.count(True) >= _AGREEMENT * len(truths)


def samples_of(values: Iterable[Any]) -> str:
    """The first few that differ, for a person to know the field by."""
    texts = list(dict.fromkeys(filter(None, map(as_text, values))))
    short = [
        t if len(t) <= _SAMPLE_LENGTH else f"{t[:_SAMPLE_LENGTH]}..." for t in texts[:_SAMPLES]
    ]
    return "; ".join(short) or "nothing"


def identifier(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False)


def _columns(objects: Sequence[Any], keys: tuple[str, ...]) -> Iterator[Column]:
    names = dict.fromkeys(name for each in objects if isinstance(each, dict) for name in each)
    for name in list(filter(None, names))[:_MOST_FIELDS]:
        values = [
            from_json_text(each.get(name)) if isinstance(each, dict) else None for each in objects
        ]
        yield Column((*keys, name), values)
        if len(keys) + 1 < _DEEPEST:
            yield from _columns(values, (*keys, name))
