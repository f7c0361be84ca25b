"""Each field of some records, at any depth, with its values and the name that --field takes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sichuan.inputs.boards.values import as_number, from_json_text

_DEEPEST = 3
_MOST_FIELDS = 200  # of one object
_AGREEMENT = 0.75  # of the levels must bear a guess out. The others may simply be faulty.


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
        return ".".join(map(_identifier, self.keys))

    @cached_property
    def words(self) -> str:
        """Those of its keys, so that `m_GridWidth` gives "grid width"."""
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", " ".join(self.keys).removeprefix("m_"))
        return " ".join(re.findall(r"[^\W_]+", spaced.lower()))

    def is_called(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))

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

    def inner(self) -> list["Column"]:
        """The fields of the objects that it lists."""
        items = [item for value in self.given if isinstance(value, list) for item in value]
        return columns_of([item for item in items if isinstance(item, dict)])

    def projected(self, inner: "Column") -> "Column":
        """One field of each object that it lists."""
        values = [
            [_at(item, inner.keys) for item in value] if isinstance(value, list) else None
            for value in self.values
        ]
        return Column((*self.keys, *inner.keys), values, f"{self.path}[].{inner.path}")


def most(outcomes: Iterable[object]) -> bool:
    truths = list(map(bool, outcomes))
    return bool(truths) and truths.count(True) >= _AGREEMENT * len(truths)


def columns_of(records: Sequence[dict[str, Any]]) -> list[Column]:
    return list(_columns(records, ()))


def _columns(objects: Sequence[Any], keys: tuple[str, ...]) -> Iterator[Column]:
    names = dict.fromkeys(name for each in objects if isinstance(each, dict) for name in each)
    for name in list(filter(None, names))[:_MOST_FIELDS]:
        values = [from_json_text(_at(each, [name])) for each in objects]
        yield Column((*keys, name), values)
        if len(keys) + 1 < _DEEPEST:
            yield from _columns(values, (*keys, name))


def _at(value: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _identifier(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False)
