"""Signs that a value may hold a level: a grid, a list of cells, or a size.

A value with no such sign may be passed over in silence. One with a sign is read, or else reported.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sichuan.inputs.boards.cells import without_wrappers
from sichuan.inputs.boards.roles import plain_name
from sichuan.inputs.boards.values import BadValue, as_number, as_size, parse_list
from sichuan.inputs.formats.documents.nodes import Unevaluated
from sichuan.schemas.board import MAX_SIDE, MAX_STORED

FEWEST_CELLS = 4  # of what is taken for a board by its looks
SYMBOL = r"[A-Za-z0-9.*#?%_-]"
HEIGHT = r"(?:(?:num|n|grid|board|map)_?)?(?:rows?|height)(?:_?(?:count|num))?"
WIDTH = r"(?:(?:num|n|grid|board|map)_?)?(?:cols?|columns?|width)(?:_?(?:count|num))?"
_SIZE = re.compile(r"(level|grid|board|map)size")
_ROW = re.compile(f"{SYMBOL}+")
_COLOUR = re.compile(r"#[0-9A-Fa-f]{3,8}")
_ROW_END = re.compile(r"[/|;]|\s*\n\s*|\\n")
# Cells with spaces or commas between them, as in `1 2 -1` and `A, B`.
_APART = re.compile(r"\s*(-?\d+|\S)([\s,]+(-?\d+|\S))+[\s,]*")
_PASTED_GRID = re.compile(r"""\s*[\[{]\s*[\[{"'][^:]*""")
# As in `Word`, `two words`, letters outside ASCII, `1.2` and `file.png`.
_WORDING = re.compile(r"[A-Z][a-z]{2}|[a-z]{2} [a-z]{2}|[^\W\x00-\x7f]|\d\.\d|\w\.[a-z]{2,4}$")
_AXES = ({"x", "y"}, {"row", "col"}, {"row", "column"}, {"r", "c"})
_AXIS_AFFIX = re.compile(r"^(pos|grid|cell|tile)|(pos|index|idx)$")
_NO_TILES = {"", "0", "-1", "None", ".", "*", "#", "-", "_"}
_FEWEST_SLOTS = 4
# Fewer letters than these are too often a word that pairs up, or nearly does, by chance.
_FEWEST_IN_A_SMALL_ROW = 12
_FEWEST_CAPITALS_WITH_A_TYPO = 5
_FEWEST_SMALL_WITH_A_TYPO = 24


def pairs_up(text: str) -> bool:
    """Whether it has letters, and each an even number of times."""
    letters = list(filter(str.isalpha, text.upper()))
    return bool(letters) and not unpaired(letters)


def unpaired(tiles: Iterable[object]) -> int:
    """How many kinds have an odd number of tiles."""
    return sum(count % 2 for count in Counter(tiles).values())


def _is_rectangle(rows: Sequence[Any]) -> bool:
    return len(rows) > 1 and len(set(map(len, rows))) == 1


def _rows_of(value: Any) -> list[Any]:
    """Rows that are all texts or all lists, or else none."""
    if isinstance(value, str) and not isinstance(value, Unevaluated):
        if len(value) < MAX_STORED and _PASTED_GRID.fullmatch(value):
            with suppress(BadValue):
                return _rows_of(parse_list(value)[0])
        return _ROW_END.split(value.strip().rstrip("/|;"))
    rows = without_wrappers(value) if isinstance(value, list) else []
    is_uniform = any(all(isinstance(row, form) for row in rows) for form in (str, list))
    return rows if is_uniform else []


def is_grid(value: Any) -> bool:
    """Whether a value looks like a board, of whatever legend and under whatever name."""
    rows = _rows_of(value)
    if not rows:
        return False
    if isinstance(rows[0], str):
        return _are_rows(rows)
    cells = [cell for row in rows for cell in row]
    if all(map(_is_cell, cells)):
        return len(set(cells)) < len(cells)  # tiles come in pairs, so some cell stands twice
    return _is_rectangle(rows) and _are_names_of_tiles(cells)


def has_rows(value: Any) -> bool:
    """A weaker sign, for where a board is expected: its rows may be mistyped, or not pair up."""
    if is_grid(value):
        return True
    rows = _rows_of(value)
    if len(rows) < 2:
        return False
    if isinstance(rows[0], list):
        return all(_is_cell(cell) for row in rows for cell in row)
    cells = "".join(rows)
    return not is_wording(cells) and (_is_rectangle(rows) or cells.isupper())


def is_wording(value: Any) -> bool:
    """Whether a value is a caption, a version, a switch, a file's name or some settings."""
    if isinstance(value, dict):
        is_keyed_by_cells = any(re.search(r"\d", key) for key in value)
        return not is_keyed_by_cells and not any(isinstance(v, list) for v in value.values())
    if isinstance(value, str):
        return bool(_WORDING.search(value)) and not (pairs_up(value) or is_grid(value))
    return isinstance(value, bool)


def _are_rows(texts: Sequence[str]) -> bool:
    if all(map(_APART.fullmatch, texts)):
        rows = [re.findall(r"[^\s,]+", text) for text in texts]
        return is_grid(rows) if len(rows) > 1 else is_flat_board(rows[0])
    if all(map(_COLOUR.fullmatch, texts)):
        return False
    cells = "".join(texts)
    if not all(map(_ROW.fullmatch, texts)):  # as under a legend of the pack's own
        is_varied = len(set(texts)) > 1 and not re.search(r"[a-z]{3}", cells)
        return is_varied and _is_rectangle(texts) and pairs_up(cells)
    if cells == cells.upper():
        return _are_rows_of_capitals(texts)
    return _are_rows_of_small_letters(texts)


def _are_rows_of_capitals(texts: Sequence[str]) -> bool:
    """Slots and pairs settle it. A rectangle may have unpaired tiles, or one row a typo."""
    cells = "".join(texts)
    tiles = list(filter(str.isalnum, cells))
    if cells.count("?") >= _FEWEST_SLOTS or (pairs_up(cells) and not unpaired(tiles)):
        return True
    if len(texts) < 2 or not tiles or _are_alike_names(texts):
        return False
    if _is_rectangle(texts):
        return pairs_up(cells) or 3 * unpaired(tiles) <= len(tiles)
    widths = list(map(len, texts))
    return max(widths) - min(widths) == 1 and _has_one_typo(cells, _FEWEST_CAPITALS_WITH_A_TYPO)


def _are_rows_of_small_letters(texts: Sequence[str]) -> bool:
    """Most such texts are words, so it takes more to tell."""
    cells = "".join(texts)
    if len(texts) == 1:
        return len(cells) >= _FEWEST_IN_A_SMALL_ROW and cells.islower() and pairs_up(cells)
    if not _is_rectangle(texts) or _are_alike_names(texts):
        return False
    return pairs_up(cells) or _has_one_typo(cells, _FEWEST_SMALL_WITH_A_TYPO)


def _are_alike_names(texts: Sequence[str]) -> bool:
    """Names such as `IPV4` and `IPV6` pair up too, since they start or end alike."""
    starts = {text[:3] for text in texts}
    ends = {text[-4:] for text in texts}
    return any(len(parts) == 1 and re.match(r"[A-Za-z]{3}", min(parts)) for parts in (starts, ends))


def _has_one_typo(cells: str, least: int) -> bool:
    """Whether there are enough letters to tell that all but one are in their pairs."""
    letters = list(filter(str.isalpha, cells.upper()))
    return len(letters) >= least and unpaired(letters) <= 2


def _are_names_of_tiles(cells: list[Any]) -> bool:
    """Such as `bamboo` and `dot`, which pair up as the words of a table do not."""
    if any(isinstance(cell, list | dict) for cell in cells):
        return False
    tiles = _tiles_among(cells)
    return len(set(tiles)) > 1 and 4 * unpaired(tiles) <= len(set(tiles))


def _tiles_among(cells: Sequence[Any]) -> list[str]:
    return [name for name in map(str, cells) if name not in _NO_TILES]


def is_flat_board(cells: Sequence[Any]) -> bool:
    """Whether cells mostly pair up. Four must be two pairs, or they may well be a colour."""
    if len(cells) < FEWEST_CELLS or not all(map(_is_cell, cells)):
        return False
    tiles = _tiles_among(cells)
    if len(cells) == 4:
        return len(tiles) == 4 and len(set(tiles)) == 2 and not unpaired(tiles)
    return bool(tiles) and 2 * unpaired(tiles) <= len(tiles)


def _is_cell(value: Any) -> bool:
    if isinstance(value, str) and (len(value) < 3 or isinstance(value, Unevaluated)):
        return True
    return value is None or as_number(value) is not None


def is_position(value: Any) -> bool:
    """Whether an object names a cell by its row and column, as `{"x": 1, "y": 0}` does."""
    if not isinstance(value, Mapping):
        return False
    numeric = (plain_name(name) for name in value if as_number(value[name]) is not None)
    names = {_AXIS_AFFIX.sub("", name) for name in numeric}
    return any(axes <= names for axes in _AXES)


def are_coordinates(value: Any) -> bool:
    """Whether a value lists cells, each of which is a position or has one."""

    def is_placed(item: Any) -> bool:
        return isinstance(item, Mapping) and any(map(is_position, (item, *item.values())))

    return isinstance(value, list) and bool(value) and all(map(is_placed, value))


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def is_size(value: Any) -> bool:
    """Whether a value gives both sides of a board, as "8x12" does."""
    return all(0 < side <= MAX_SIDE for side in as_size(value) or [0])


def has_size(fields: Mapping[str, Any]) -> bool:
    """Whether one field or two have the names and the values of a board's size."""
    if any(_SIZE.fullmatch(plain_name(name)) and is_size(fields[name]) for name in fields):
        return True
    sides = [name for name, value in fields.items() if 0 < (as_number(value) or 0) <= MAX_SIDE]
    return all(
        any(re.fullmatch(pattern, plain_name(name)) for name in sides)
        for pattern in (f"{HEIGHT}|m", f"{WIDTH}|n")
    )


def holds_grid(value: Any) -> bool:
    """Whether there is a grid anywhere in a tree of objects, arrays and plain values."""
    if isinstance(value, dict):
        return any(map(holds_grid, value.values()))
    return is_grid(value) or (isinstance(value, list) and any(map(holds_grid, value)))


def may_hold_a_level(value: Any) -> bool:
    """Whether there is a grid, a size or a list of cells anywhere in such a tree."""
    if isinstance(value, dict):
        return has_size(value) or any(map(may_hold_a_level, value.values()))
    if is_grid(value):
        return True
    if not isinstance(value, list):
        return False
    is_placed = bool(value) and all(map(is_position, value))
    return is_placed or is_flat_board(value) or any(map(may_hold_a_level, value))
