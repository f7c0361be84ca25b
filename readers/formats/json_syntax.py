"""JSON as editors write it, with comments and trailing commas, and with the line of each value."""

import bisect
import json
import json.decoder
import json.scanner
import re
from typing import Any

from sichuan.readers.cells import MAX_NESTING, Unreadable

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_FLAT_LIST = re.compile(r"[-\d\s,]*+\]")


class JsonError(Unreadable):
    """A problem at a line of a JSON text."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Object(dict[str, Any]):
    """A JSON object that knows its line."""


class Array(list[Any]):
    """A JSON array that knows its line."""


class Text(str):
    """A JSON string that knows its line."""

    line: int


def without_extras(text: str) -> str:
    """Strict JSON with everything in its place: comments and trailing commas become spaces."""

    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[^\n]", " ", match[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def unique_keys(pairs: list[tuple[str, Any]]) -> Object:
    found = Object(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        key = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise Unreadable(f"the key {key!r} occurs twice, which would hide a value; rename one")
    return found


def parse_documents(text: str, first_line: int = 1) -> list[Any]:
    """Every value in a text, one after another. Objects, arrays and texts know their line."""
    text = without_extras(text)
    breaks = [match.start() for match in re.finditer("\n", text)]
    decoder: Any = json.JSONDecoder(
        object_pairs_hook=unique_keys, parse_float=as_typed, parse_constant=str, strict=False
    )
    depth = 0

    def line_at(offset: int) -> int:
        return first_line + bisect.bisect_left(breaks, offset)

    def placed(parse: Any, kind: Any) -> Any:
        def parse_placed(position: tuple[str, int], *arguments: Any) -> tuple[Any, int]:
            nonlocal depth
            start, depth = position[1], depth + 1
            try:
                if depth > MAX_NESTING:
                    raise Unreadable(f"values nest more than {MAX_NESTING} deep; flatten them")
                flat = kind is Array and _FLAT_LIST.match(text, start)
                value, end = (
                    _FAST.raw_decode(text, start - 1) if flat else parse(position, *arguments)
                )
            except JsonError:
                raise
            except Unreadable as error:
                raise JsonError(line_at(start), str(error)) from None
            value, depth = kind(value), depth - 1
            value.line = line_at(start)
            return value, end

        return parse_placed

    def parse_string(source: str, start: int, strict: bool) -> tuple[Text, int]:
        plain, end = json.decoder.scanstring(source, start, strict)  # type: ignore[attr-defined]
        value = Text(plain)
        value.line = line_at(start)
        return value, end

    decoder.parse_object = placed(decoder.parse_object, Object)
    decoder.parse_array = placed(decoder.parse_array, Array)
    decoder.parse_string = parse_string
    # The scanner written in C would ignore the three functions above.
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    documents, offset = [], 0
    try:
        while found := _NEXT.search(text, offset):
            document, offset = decoder.raw_decode(text, found.start())
            documents.append(document)
    except ValueError as error:
        offset, reason = (
            getattr(error, "pos", offset),
            getattr(error, "msg", "a number is too long"),
        )
        column = offset - text.rfind("\n", 0, offset)
        problem = f"this is not JSON ({reason.lower()}, column {column}); correct it there"
        raise JsonError(line_at(offset), problem) from None
    return documents


def as_typed(text: str) -> float | str:
    """A decimal stays as typed where a float would change it, as with the id 1.10."""
    return float(text) if repr(float(text)) == text else text


_FAST = json.JSONDecoder()
_NEXT = re.compile(r"[^\s,]")
