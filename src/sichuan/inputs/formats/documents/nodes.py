"""The objects, arrays and texts of a document, which know their lines."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from sichuan.inputs.boards.values import MAX_NESTING
from sichuan.inputs.formats.records import empty_file
from sichuan.schemas.refusals import Refusal

SPREAD = "..."  # the key under which an object holds what only running a script would add to it
MAX_VALUES = 1_500_000  # in one document, not counting the cells and rows of its boards


class Object(dict[str, Any]):
    """An object that knows its line."""

    __slots__ = ("line",)
    line: int


class Array(list[Any]):
    """An array that knows its line."""

    __slots__ = ("line",)
    line: int


class Text(str):
    """A string that knows its line."""

    line: int


class Unevaluated(Text):
    """An expression that only running its script would tell. In backquotes, so it is no tile."""


class Attribute(str):
    """The value of an attribute in XML, which is never an item of its element."""

    __slots__ = ()


Placed = TypeVar("Placed", bound=Object | Array | Text)


def placed(value: Placed, line: int) -> Placed:
    value.line = line
    return value


def line_of(value: Any, default: int) -> int:
    return getattr(value, "line", default)


def as_typed(decimal: str) -> float | str:
    """A decimal stays as typed where a float would change it, as with the id 1.10."""
    return float(decimal) if repr(float(decimal)) == decimal else decimal


def items_of(container: Any) -> Iterable[Any]:
    """The values of an object, or the items of an array. Anything else has none."""
    if isinstance(container, dict):
        return container.values()
    return container if isinstance(container, list) else ()


def values_in(value: Any) -> Iterator[Any]:
    """A value, and all those inside it."""
    yield value
    for item in items_of(value):
        yield from values_in(item)


def as_one(documents: list[Any]) -> Any:
    """Several documents in one file make a list."""
    if not documents:
        raise empty_file()
    return documents[0] if len(documents) == 1 else documents


def doubled_key(line: int, key: str) -> Refusal:
    return Refusal(line, f"the key {key!r} occurs twice, which would hide a value", "rename one")


def too_deep(line: int) -> Refusal:
    return Refusal(line, f"values nest more than {MAX_NESTING} deep", "flatten them")


def too_many_values(line: int) -> Refusal:
    return Refusal(line, f"it holds over {MAX_VALUES:,} values", "use JSON Lines")
