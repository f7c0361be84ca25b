"""One board, however it was typed, as rows of text or rows of numbers.

`read_board` is the definition of what a stored value means, in every format. Its rows are still in
the pack's own legend.
"""

import math
import re
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.listed import as_listed, grid_of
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
from sichuan.inputs.boards.words import TRUTHS, Parsed, from_cells
from sichuan.schemas.board import MAX_SIDE, MAX_STORED, Size
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

TOO_LARGE = Defect(
    "too_large", "the board has far too many cells", f"cut it to at most {MAX_SIDE} x {MAX_SIDE}"
)
_GIVE_A_SIZE = "give it `height` and `width`, or use --size HEIGHTxWIDTH"
PLAIN_SYMBOLS = "A-Za-z0-9.*#_?%-"  # as they stand between the brackets of a pattern
_PLAIN = re.compile(f"[/{PLAIN_SYMBOLS}]*")
PLAIN_ROWS = re.compile(f"[{PLAIN_SYMBOLS}]{{2,}}(?:/[{PLAIN_SYMBOLS}]{{2,}})+")
_NUMBER_ROW = re.compile(r"(?:-?[1-9][0-9]{0,8}|0)(?:(?: *, *| +)(?:-?[1-9][0-9]{0,8}|0))+")
_CELL = Annotated[int, msgspec.Meta(gt=-INT32_LIMIT, lt=INT32_LIMIT)]
_GRID = msgspec.json.Decoder(list[Annotated[list[_CELL], msgspec.Meta(min_length=2)]])
_SPACED_ROW = re.compile(r"(?:[A-Za-z.*#_-] )+[A-Za-z.*#_-]")
_JOINED = re.compile(r"[^\[{/\r\n]*[/\r\n]")
_ROW_OF_A_GRID = re.compile(r"[A-Z0-9.*#?%_-]+")
_CELLS_APART = re.compile(r"(-?\d+|[A-Z.*#?%_-])([ ,]+(-?\d+|[A-Z.*#?%_-]))+")
_ROW_END = re.compile(r"\r\n|\\r\\n|\\n|[/\r\n;|]")


def parse_board(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Parsed:
    try:
        return read_board(value, options, height, width)
    except BadValue as error:
        return Parsed(None, error.defect)


def read_board(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Parsed:
    """The rows of a board. `height` and `width` are stated beside it, and fold a flat one."""
    legend = legend_of(options)
    height, width = options.size or (_side_or_zero(height), _side_or_zero(width))
    plain = None if legend.punctuation else _plain_rows(value)
    if plain and len(plain) != height * width:  # or its texts might be the cells of a flat board
        return Parsed(plain)
    if listed := as_listed(value):
        value = grid_of(listed, sized(height, width), options)
    if value in (None, "", [""]) or isinstance(value, dict):
        return Parsed(None)
    value = without_wrappers(value) if isinstance(value, list) else str(value)
    _refuse_if_huge(value)
    lines = _lines(value, legend, height, width)
    if numbers := _plain_numbers(lines, legend):
        parsed = Parsed(numbers)
    else:
        parsed = from_cells([_cells(line, legend) for line in lines], legend)
    rows: Any = parsed.rows
    is_flat = len(rows) == 1 and len(rows[0]) > 0
    if not is_flat or height == width == 0:
        return parsed
    if options.size:
        _require_size(rows[0], height, width)
    return parsed._replace(rows=_folded(rows[0], height, width))


def _plain_rows(value: Any) -> list[str] | None:
    """The commonest board, which needs no more reading: several rows of several plain symbols."""
    try:
        text = "/".join(value) if isinstance(value, list) else value
        rows = text.split("/") if len(text) <= MAX_STORED and PLAIN_ROWS.fullmatch(text) else None
    except TypeError:
        return None
    return rows if value is text or rows == value else None


def sized(height: int | None, width: int | None) -> Size:
    """The size of a level that has no grid."""
    height, width = height or 0, width or 0
    if min(height, width) <= 0:
        raise BadValue("size_mismatch", "it has no grid and no size", _GIVE_A_SIZE)
    if max(height, width) > MAX_SIDE:
        raise BadValue(TOO_LARGE.error, TOO_LARGE.problem, TOO_LARGE.advice)
    return height, width


def is_several_rows(value: Any) -> bool:
    """Whether it is one text of several rows, such as "AB/BA"."""
    return isinstance(value, str) and ("/" in value or "\n" in value.strip())


def has_rows_of_its_own(board: Any) -> bool:
    """Any other board is flat, listed or absent, and so needs a size."""
    if not isinstance(board, list):
        return isinstance(board, str) and bool(_ROW_END.search(board.strip()))
    rows = without_wrappers(board)
    return any(isinstance(row, list) or _is_word(row) for row in rows)


def is_one_board(items: list[Any], options: ReadOptions) -> bool:
    """Whether a list holds rows or cells, rather than boards. A text with `/` is never a row."""
    if _plain_rows(items):
        return True
    rows = without_wrappers(items)
    if any(isinstance(row, dict) or is_several_rows(row) for row in rows):
        return False
    cells = [cell for row in rows if isinstance(row, list) for cell in row]
    others = [cell for cell in cells if type(cell) is not int]
    if any(isinstance(cell, list | dict) for cell in others):
        return False
    words = [] if options.named_tiles else list(filter(_is_word, others))
    codes = legend_of(options).codes
    return 2 * len([word for word in words if word not in codes]) <= len(cells)


def is_grid(value: Any) -> bool:
    """Two or more rows of one length: of whole numbers, or of capitals, digits and symbols."""
    rows = re.split(r"/|\r?\n", value.strip()) if isinstance(value, str) else value
    if not isinstance(rows, list) or len(rows) < 2:
        return False
    widths = set(map(_width_in_a_grid, without_wrappers(rows)))
    return len(widths) == 1 and 0 not in widths


def _width_in_a_grid(row: Any) -> int:
    """0 for what is no such row."""
    if isinstance(row, list):
        return len(row) if all(as_number(cell) is not None for cell in row) else 0
    if not isinstance(row, str):
        return 0
    if _CELLS_APART.fullmatch(row):
        return len(re.split("[ ,]+", row))
    return len(row) if _ROW_OF_A_GRID.fullmatch(row) else 0


def _is_word(cell: Any) -> bool:
    """A text of several symbols. One in backquotes is a script's expression."""
    return isinstance(cell, str) and len(cell) > 1 and cell[0] != "`" and as_number(cell) is None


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
    if len(word) <= 1 or word in legend.codes or word.lower() in TRUTHS:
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
        are_names = legend.takes_names and len(texts) == height * width > height
        return [texts] if are_names or _are_cells(texts, value, height, width) else texts
    if height == width == 0:
        raise BadValue("size_mismatch", "a flat list of cells could be any size", _GIVE_A_SIZE)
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
    if len(rows) == 1 and _are_rows(words) and not legend.takes_names:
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
    stand_apart = len(words) > 1 and (
        legend.takes_names or all(is_cell(word, legend) for word in words)
    )
    return words if stand_apart else row
