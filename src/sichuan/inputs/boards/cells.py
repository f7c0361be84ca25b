"""One board, however it was typed, as rows of text or rows of numbers.

`read_rows` is the definition of what a stored value means, in every format. Its rows are still in
the pack's own legend.
"""

import functools
import itertools
import math
import re
import string
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import msgspec

from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.values import (
    INT32_LIMIT,
    INVISIBLE,
    QUOTES,
    ROW_WRAPPERS,
    WITHOUT_INVISIBLE,
    BadValue,
    as_number,
    parse_list,
)
from sichuan.schemas import board
from sichuan.schemas.board import EMPTY, MAX_SIDE, MAX_STORED, WALL, Rows
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

TOO_LARGE = Defect(
    "too_large", "the board has far too many cells", f"cut it to at most {MAX_SIDE} x {MAX_SIDE}"
)
PLAIN_SYMBOLS = "A-Za-z0-9.*#_?%-"  # as they stand between the brackets of a pattern
_PLAIN = re.compile(f"[/{PLAIN_SYMBOLS}]*")
_NUMBER_ROW = re.compile(r"(?:-?[1-9][0-9]{0,8}|0)(?:(?: *, *| +)(?:-?[1-9][0-9]{0,8}|0))+")
_CELL = Annotated[int, msgspec.Meta(gt=-INT32_LIMIT, lt=INT32_LIMIT)]
_GRID = msgspec.json.Decoder(list[Annotated[list[_CELL], msgspec.Meta(min_length=2)]])
_LETTERS = frozenset(string.ascii_letters + board.EMPTY_SYMBOLS + board.WALL_SYMBOLS)
_SPACED_ROW = re.compile(r"(?:[A-Za-z.*#_-] )+[A-Za-z.*#_-]")
_JOINED = re.compile(r"[^\[{/\r\n]*[/\r\n]")
_ROW_END = re.compile(r"\r\n|\\r\\n|\\n|[/\r\n;|]")


class Parsed(NamedTuple):
    """A board's rows, or why it has none."""

    rows: Rows
    defect: Defect | None = None


def parse_board(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Parsed:
    try:
        return Parsed(read_rows(value, options, height, width))
    except BadValue as error:
        return Parsed(None, error.defect)


def read_rows(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Rows:
    """The rows of a board. `height` and `width` are stated beside it, and fold a flat one."""
    if value in (None, "", [""]) or isinstance(value, dict):
        return None
    value = without_wrappers(value) if isinstance(value, list) else str(value)
    _refuse_if_huge(value)
    legend = legend_of(options)
    height, width = options.size or (_side_or_zero(height), _side_or_zero(width))
    lines = _lines(value, legend, height, width)
    rows = _plain_numbers(lines, legend) or _from_cells([_cells(r, legend) for r in lines], legend)
    is_flat = len(rows) == 1 and len(rows[0]) > 0
    if not is_flat or height == width == 0:
        return rows
    if options.size:
        _require_size(rows[0], height, width)
    return _folded(rows[0], height, width)


def without_wrappers(rows: list[Any]) -> list[Any]:
    """Rows that each stand in an object of one field, as plain rows. Others stay as they are."""
    if all(map(_is_wrapper, rows)):
        return [row for wrapper in rows for row in wrapper.values()]
    return rows


def _is_wrapper(item: object) -> bool:
    if not isinstance(item, dict) or len(item) != 1:
        return False
    ((key, row),) = item.items()
    return str(key).lower() in ROW_WRAPPERS and isinstance(row, list | str)


def _side_or_zero(side: int | None) -> int:
    """0 for a side that is not stated, or is BAD_SIZE."""
    return max(side or 0, 0)


def is_cell(word: str, legend: Legend) -> bool:
    if len(word) <= 1 or word in legend.codes:
        return True
    visible = word.strip(INVISIBLE)
    return len(visible) <= 1 or as_number(visible) is not None


def _refuse_if_huge(value: str | list[Any]) -> None:
    rows = () if isinstance(value, str) else (row for row in value if isinstance(row, str | list))
    if len(value) > MAX_STORED or sum(map(len, rows)) > MAX_STORED:
        raise BadValue(TOO_LARGE.error, TOO_LARGE.problem, TOO_LARGE.advice)


def _lines(value: str | list[Any], legend: Legend, height: int, width: int) -> list[Any]:
    """An item for each row. A flat board is one row."""
    items = _split(value, legend) if isinstance(value, str) else value
    if not items or any(isinstance(item, list) for item in items):
        return items
    texts = ["" if item is None else item for item in items]
    if all(isinstance(text, str) for text in texts):
        return [texts] if _are_cells(texts, value, height, width) else texts
    if height == width == 0:
        advice = "give it `height` and `width`, or use --size HEIGHTxWIDTH"
        raise BadValue("size_mismatch", "a flat list of cells could be any size", advice)
    return [items]


def _are_cells(texts: list[str], value: str | list[Any], height: int, width: int) -> bool:
    """Whether the texts of a stored value are the cells of a flat board, rather than its rows."""
    if width <= 1:
        return False
    if isinstance(value, str) and _JOINED.match(value.strip()):
        return False
    are_numbers = len(texts) == width * height and None not in map(as_number, texts)
    return are_numbers or all(len(text) <= 1 for text in texts)


def _require_size(flat: str | list[int], height: int, width: int) -> None:
    """A board that --size would fold raggedly is left to say so itself."""
    if len(flat) != height * width and (height == 1 or len(flat) % width == 0):
        problem = (
            f"the board has {len(flat)} cells, but --size {height}x{width} has {height * width}"
        )
        raise BadValue("size_mismatch", problem, "correct one")


def _folded(flat: Any, height: int, width: int) -> list[Any]:
    if height == 1:
        return [flat]
    width = width or math.ceil(len(flat) / height)
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def _split(text: str, legend: Legend) -> list[Any]:
    if not legend.punctuation and _PLAIN.fullmatch(text):
        return text.rstrip("/").split("/")
    text = text.translate(WITHOUT_INVISIBLE)
    bare = text.strip()
    is_pasted = bare.startswith(("[", "{")) and bare.endswith(("]", "}"))
    if is_pasted and bare[0] not in legend.codes:
        items = parse_list(bare)
        return items[0] if len(items) == 1 else items
    text = text.translate(legend.punctuation).strip()
    rows = _ROW_END.split(text.strip(QUOTES).rstrip("/;|\r\n"))
    words = re.split(r"[\s,]+", text)
    if len(rows) == 1 and _are_rows(words):
        return [word.strip(QUOTES) for word in words]
    return rows


def _are_rows(words: list[str]) -> bool:
    """Whether the words of one line are rows, as in `AB BA`, rather than cells."""
    return len(words) > 1 and all(len(word) > 1 and as_number(word) is None for word in words)


def _plain_numbers(rows: list[Any], legend: Legend) -> list[list[int]] | None:
    """Rows of numbers with one space or comma between them, which the JSON parser reads at once."""
    if legend.punctuation or not rows or not isinstance(rows[0], str):
        return None
    if _NUMBER_ROW.fullmatch(rows[0]):
        with suppress(TypeError, UnicodeError, msgspec.DecodeError):
            text = "],[".join(rows).replace(", ", ",").replace(" ", ",")
            grid = _GRID.decode(f"[[{text}]]")
            return grid if len(grid) == len(rows) else None
    return None


def _cells(row: Any, legend: Legend) -> str | list[Any]:
    """A row as one text, or as a list where its cells stand apart."""
    if isinstance(row, str):
        return split_row(row, legend)
    if isinstance(row, list):
        return row
    return [] if row is None else [row]


def split_row(row: str, legend: Legend) -> str | list[Any]:
    if legend.punctuation:
        row = row.translate(legend.punctuation)
    if _PLAIN.fullmatch(row):
        return row
    if _NUMBER_ROW.fullmatch(row):
        return list(map(int, row.replace(",", " ").split()))
    if _SPACED_ROW.fullmatch(row):
        return row.split()
    row = row.translate(WITHOUT_INVISIBLE).strip().replace("…", "...").replace("–", "-")
    words = re.split(r"\s*,\s*|\s+", row.rstrip(","))
    stand_apart = len(words) > 1 and all(is_cell(word, legend) for word in words)
    return words if stand_apart else row


def _from_cells(rows: list[Any], legend: Legend) -> list[Any]:
    if all(isinstance(row, str) for row in rows):
        return list(map(_encodable, rows))
    cells = list(itertools.chain.from_iterable(rows))
    types = set(map(type, cells))
    if types <= {int} and max(map(abs, cells), default=0) < INT32_LIMIT:
        return [list(row) for row in rows]
    if types == {str} and set(cells) <= _LETTERS:
        return ["".join(row) for row in rows]
    return _from_words([list(map(_word, row)) for row in rows], legend)


def _from_words(grid: list[list[str]], legend: Legend) -> list[Any]:
    words = set(itertools.chain.from_iterable(grid))
    values = {word: number for word in words if (number := as_number(word)) is not None}
    if _is_text(words, values, legend):
        return [_as_text(row, legend) for row in grid]
    usable = {word: value for word, value in values.items() if abs(value) < INT32_LIMIT}
    numbers = _numbers_of_words(legend) | usable
    return [[numbers.get(word, board.UNUSABLE) for word in row] for row in grid]


def _is_text(words: set[str], values: dict[str, int], legend: Legend) -> bool:
    """Digits among letters are tiles, as in text. Any other number makes a grid of numbers."""
    if not values:
        return True
    letters = words - values.keys() - _numbers_of_words(legend).keys()
    return bool(letters) and all(0 <= value <= 9 for value in values.values())


@functools.cache
def _numbers_of_words(legend: Legend) -> dict[str, int]:
    """The number that stands in for each blank, symbol or word in a grid of numbers."""
    standard = dict.fromkeys(["", *board.EMPTY_SYMBOLS], EMPTY)
    standard |= dict.fromkeys(board.WALL_SYMBOLS, WALL)
    meanings = (standard | legend.codes).items()
    return {w: legend.any_number_for(held) for w, held in meanings if as_number(w) is None}


def _as_text(words: Iterable[str], legend: Legend) -> str:
    def symbol(word: str) -> str:
        if len(word) == 1 and word.isascii():
            return word
        if not word or word in legend.codes:
            return legend.symbol_for(legend.codes.get(word, EMPTY))
        return word if len(word) == 1 else "\ufffd"

    return _encodable("".join(map(symbol, words)))


def _word(cell: object) -> str:
    word = "" if cell is None else str(cell).strip().strip(INVISIBLE)
    return word.lower() if isinstance(cell, bool) else word


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
