"""Signs that something may hold a level: a grid, a list of cells, or a size.

What shows none of them may be passed over. What shows one is read, or else is a doubt.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sichuan.importers.nodes import Code
from sichuan.readers.cells import without_wrappers
from sichuan.readers.roles import plain_name
from sichuan.readers.values import as_number
from sichuan.schemas.board import MAX_SIDE

_SYMBOLS = r"[A-Za-z0-9.*#?%_-]"
_ROW = re.compile(f"{_SYMBOLS}+")
_COLOUR = re.compile(r"#[0-9A-F]{3,8}")
_ROW_END = re.compile(r"\s*(?:[/\n]|\\n)\s*")
_APART = re.compile(r"\s*(-?\d+|\S)([\s,;]+(-?\d+|\S))+[\s,;]*")
_HEIGHT = r"(?:(?:num|n|grid|board|map)_?)?(?:rows?|height)(?:_?(?:count|num))?"
_WIDTH = r"(?:(?:num|n|grid|board|map)_?)?(?:cols?|columns?|width)(?:_?(?:count|num))?"
_AXES = ({"x", "y"}, {"row", "col"}, {"row", "column"}, {"r", "c"})

# The same signs in the text of a language that is not parsed.
_CELL = r"""(?:-?\d+|[A-Z][\w.]*|'.'|".")"""
_NESTED_CELLS = re.compile(rf"[\[{{(]\s*[\[{{]\s*{_CELL}\s*(?:,\s*{_CELL}\s*)+,?\s*[\]}}]")
_NUMBER_RUN = re.compile(r"""(?:^|[\[{"'>=:-])[ \t]*(\d{1,3}(?:[, \t]+-?\d{1,3}){3,})""", re.M)
_SHORT_NUMBER_ROWS = re.compile(r"^(?:[-\[ \t]*\d{1,3}(?:[, \t]+-?\d{1,3})+[\], \t]*\n){2}", re.M)
_QUOTED_ROW = rf"""["'`>]((?:{_SYMBOLS}|/|\\n)+)["'`<]"""
_BARE_ROW = rf"(?:^|[:=])[ \t]*(?:- )?((?:{_SYMBOLS}|/)+(?: {_SYMBOLS})*)[ \t]*$"
_TEXT_ROW = re.compile(f"{_QUOTED_ROW}|{_BARE_ROW}", re.MULTILINE)
_SIDE = rf"""\b(?:{_HEIGHT}|{_WIDTH}|[xy])["']?\s*[:=>]\s*["']?(\d+)\b"""
_TWO_SIDES = re.compile(rf"{_SIDE}.{{0,80}}?{_SIDE}", re.IGNORECASE | re.DOTALL)
_SENTENCE = re.compile(r"[^\W\d_]{2},? [^\W\d_]{2,},? [^\W\d_]|[^\W\d_\x00-\x7f]{6}")


def pairs_up(text: str) -> bool:
    """Whether it has letters, and each an even number of times."""
    counts = Counter(filter(str.isalpha, text.upper()))
    return bool(counts) and not any(count % 2 for count in counts.values())


def is_grid(value: Any) -> bool:
    """Whether a value looks like a board, of whatever legend."""
    if isinstance(value, str):
        return _are_rows(_ROW_END.split(value.strip()))
    if not isinstance(value, list) or not value:
        return False
    rows = without_wrappers(value)
    if all(isinstance(row, str) for row in rows):
        return _are_rows(rows)
    if not all(isinstance(row, list) for row in rows):
        return False
    return _are_cells([cell for row in rows for cell in row])


def _are_rows(texts: Sequence[str]) -> bool:
    if all(map(_APART.fullmatch, texts)):
        return _are_cells(re.findall(r"[^\s,;]+", " ".join(texts)))
    if not all(map(_ROW.fullmatch, texts)) or all(map(_COLOUR.fullmatch, texts)):
        return False
    cells = "".join(texts)
    if cells != cells.upper():  # most such texts are words
        return len(texts) > 1 and pairs_up(cells)
    is_rectangle = len(texts) > 1 and len(set(map(len, texts))) == 1
    has_tiles = any(map(str.isalnum, cells))
    return pairs_up(cells) or cells.count("?") > 3 or (is_rectangle and has_tiles)


def _are_cells(cells: Sequence[Any]) -> bool:
    """Tiles come in pairs, so some cell stands twice."""
    return all(map(_is_cell, cells)) and len(set(cells)) < len(cells)


def _is_cell(value: Any) -> bool:
    if isinstance(value, str) and (len(value) < 3 or isinstance(value, Code)):
        return True
    return value is None or as_number(value) is not None


def are_coordinates(value: Any) -> bool:
    """Whether a value lists cells by their row and column."""

    def has_axes(item: Any) -> bool:
        names = {plain_name(name) for name in item if as_number(item[name]) is not None}
        return any(axes <= names for axes in _AXES)

    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(item, Mapping) and has_axes(item) for item in value)


def has_size(fields: Mapping[str, Any]) -> bool:
    sides = [name for name, value in fields.items() if 0 < (as_number(value) or 0) <= MAX_SIDE]
    return all(
        any(re.fullmatch(pattern, plain_name(name)) for name in sides)
        for pattern in (f"{_HEIGHT}|m", f"{_WIDTH}|n")
    )


def may_hold_a_level(value: Any) -> bool:
    """For any tree of objects, arrays and plain values."""
    if isinstance(value, dict):
        return has_size(value) or any(map(may_hold_a_level, value.values()))
    if is_grid(value):
        return True
    if not isinstance(value, list):
        return False
    is_flat_board = len(value) >= 4 and _are_cells(value)
    return is_flat_board or are_coordinates(value) or any(map(may_hold_a_level, value))


def first_sign_in(text: str) -> int | None:
    """The line of a sign in source code or any other text, if it has one."""
    found = itertools.chain(
        _NESTED_CELLS.finditer(text),
        _SHORT_NUMBER_ROWS.finditer(text),
        (run for run in _NUMBER_RUN.finditer(text) if is_grid(run[1])),
        (sides for sides in _TWO_SIDES.finditer(text) if max(map(int, sides.groups())) <= MAX_SIDE),
        _text_rows(text),
    )
    return next((text.count("\n", 0, match.start()) + 1 for match in found), None)


def _text_rows(text: str) -> Iterable[re.Match[str]]:
    """Rows that are a board by themselves, or with the one before them."""
    before = None
    for match in _TEXT_ROW.finditer(text):
        row = match[1] or match[2]
        is_next = before is not None and not re.search(r"\w{5}", text[before.end() : match.start()])
        if is_grid(row):
            yield match
        elif (
            before
            and is_next
            and _have_tiles(rows := [before[1] or before[2], row])
            and is_grid(rows)
        ):
            yield before
        before = match


def _have_tiles(rows: list[str]) -> bool:
    """A heading and its underline are no board."""
    return not any(re.fullmatch(r"-{3,}|_{3,}|\*{3,}", row) for row in rows)


def is_prose(lines: Sequence[str]) -> bool:
    """Whether a text is mostly sentences, and shows no sign of a level."""
    filled = [line for line in lines if any(map(str.isalnum, line))]
    sentences = sum(1 for line in filled if _SENTENCE.search(line))
    return 2 * sentences > len(filled) and first_sign_in("".join(lines)) is None
