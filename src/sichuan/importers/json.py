"""JSON as editors write it, with comments and trailing commas, and with the line of each value."""

import json
import json.decoder
import json.scanner
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from sichuan.readers.cells import MAX_NESTING, Unreadable

MAX_VALUES = 1_500_000  # that are held one by one; the cells and rows of a level are not
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# Each match of these two starts with all that is kept, so that there are few matches.
_COMMENT = re.compile(
    rf'((?:[^"/]++|{_STRING}|/(?![/*]))*+)(//[^\n]*|/\*.*?(?:\*/|\Z))?', re.DOTALL
)
_TRAILING_COMMA = re.compile(rf'((?:[^",]++|{_STRING}|,(?!\s*+[\]}}]))*+)(,)?')
# What may be one level: an object of few layers, or rows of numbers or of plain text.
_SMALL_OBJECT = re.compile(r"(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}")
_ROWS = re.compile(r'(?:[-\d\s,]++|\[[-\d\s,]*+\]|"[^"/\\]*+")*+\]')
_MOST_CHARACTERS = 1 << 19


class JsonError(Unreadable):
    """A problem at a line of a JSON text."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Object(dict[str, Any]):
    """A JSON object that knows its line."""

    __slots__ = ("line",)
    line: int


class Record(Object):
    """A level's object. It holds only its keys, and is parsed again when its turn comes."""

    __slots__ = ("board_keys", "start", "text")
    board_keys: list[str]
    start: int
    text: str

    def load(self) -> dict[str, Any]:
        return PLAIN.raw_decode(self.text, self.start)[0]


class Array(list[Any]):
    """A JSON array that knows its line."""

    __slots__ = ("line",)
    line: int


class Text(str):
    """A JSON string that knows its line."""

    line: int


Placed = TypeVar("Placed", Object, Array, Text)


def placed(value: Placed, line: int) -> Placed:
    value.line = line
    return value


def without_extras(text: str) -> str:
    """Strict JSON with everything in its place: comments and trailing commas become spaces."""

    def blank(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"[^\n]", " ", match[2] or "")

    text = _COMMENT.sub(blank, text) if "//" in text or "/*" in text else text
    return _TRAILING_COMMA.sub(blank, text) if re.search(r",\s*+[\]}]", text) else text


def unique_keys(pairs: list[tuple[str, Any]]) -> Object:
    found = Object(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        key = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise Unreadable(f"the key {key!r} occurs twice, which would hide a value; rename one")
    return found


def parse_documents(
    text: str, board_keys: Callable[[Any], list[str]], first_line: int = 1
) -> list[Any]:
    """Every value in a text, one after another. Objects, arrays and texts know their line.

    An object in which `board_keys` finds any is a `Record`.
    """
    text, decoder = without_extras(text), cast(Any, _decoder())
    depth = values = counted = 0
    line = first_line

    def line_at(offset: int) -> int:
        nonlocal line, counted
        line += text.count("\n", counted, offset) - text.count("\n", offset, counted)
        counted = offset
        return line

    def count_value(start: int) -> int:
        nonlocal values
        if (values := values + 1) > MAX_VALUES:
            raise JsonError(first_line, f"it holds over {MAX_VALUES:,} values; use JSON Lines")
        return line_at(start)

    def at_once(kind: type, start: int) -> tuple[Any, int] | None:
        """A value that needs no lines inside it, from the parser that is written in C."""
        if not (_ROWS if kind is Array else _SMALL_OBJECT).match(
            text, start, start + _MOST_CHARACTERS
        ):
            return None
        value, end = PLAIN.raw_decode(text, start - 1)
        if kind is Array:
            return Array(value), end
        record = Record.fromkeys(map(sys.intern, value))
        assert isinstance(record, Record)
        record.board_keys, record.start, record.text = board_keys(value), start - 1, text
        return (record, end) if record.board_keys else None

    def with_line(parse: Any, kind: Any) -> Any:
        def parse_placed(position: tuple[str, int], *arguments: Any) -> tuple[Any, int]:
            nonlocal depth
            own_line, depth, found = count_value(position[1]), depth + 1, None
            try:
                if depth > MAX_NESTING:
                    raise Unreadable(f"values nest more than {MAX_NESTING} deep; flatten them")
                with suppress(RecursionError):
                    found = at_once(kind, position[1])
                value, end = found or parse(position, *arguments)
            except JsonError:
                raise
            except Unreadable as error:
                raise JsonError(own_line, str(error)) from None
            value, depth = value if found else kind(value), depth - 1
            value.line = own_line
            return value, end

        return parse_placed

    def parse_string(source: str, start: int, strict: bool) -> tuple[Text, int]:
        plain, end = json.decoder.scanstring(source, start, strict)  # type: ignore[attr-defined]
        return placed(Text(plain), count_value(start)), end

    decoder.parse_object = with_line(decoder.parse_object, Object)
    decoder.parse_array = with_line(decoder.parse_array, Array)
    decoder.parse_string = parse_string
    # The scanner written in C would ignore the three functions above.
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    documents, offset = [], 0
    try:
        while found := _NEXT.search(text, offset):
            document, offset = decoder.raw_decode(text, found.start())
            documents.append(document)
    except ValueError as error:
        offset = getattr(error, "pos", offset)
        reason = getattr(error, "msg", "a number is too long")
        column = offset - text.rfind("\n", 0, offset)
        problem = f"this is not JSON ({reason.lower()}, column {column}); correct it there"
        raise JsonError(line_at(offset), problem) from None
    return documents


def as_typed(text: str) -> float | str:
    """A decimal stays as typed where a float would change it, as with the id 1.10."""
    return float(text) if repr(float(text)) == text else text


def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(
        object_pairs_hook=unique_keys, parse_float=as_typed, parse_constant=str, strict=False
    )


PLAIN = _decoder()
_NEXT = re.compile(r"[^\s,]")
