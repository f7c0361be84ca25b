"""Fields that hold cells, but that nothing reads. They may be a level's ice or its obstacles."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from sichuan.inputs.boards.cells import parse_board
from sichuan.inputs.boards.expressions import names_read
from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.roles import ASK_INIT, plain_name
from sichuan.inputs.boards.values import as_number, from_json_text
from sichuan.inputs.formats.documents.search import ABOUT_A_BOARD
from sichuan.packs.signs import are_coordinates, is_grid, is_position
from sichuan.schemas.board import EMPTY_SYMBOLS, Board
from sichuan.schemas.columns import RESERVED
from sichuan.schemas.level import CheckedLevel, Finding, PackLevel
from sichuan.schemas.options import PLAY_ROLES, ReadOptions

# A field that has a role's name was turned off or replaced on purpose.
_ACCOUNTED_FOR = set(map(plain_name, (*ABOUT_A_BOARD, *PLAY_ROLES)))
_RESULT_COLUMNS = set(map(plain_name, RESERVED))
_MASK = re.compile(r"[01.*#xX_/-]{4,}")
_PAIR = re.compile(r"\(?(\d+) *[,:] *(\d+)\)?")
# A lone position is usually the level's place on a map, so it counts only under such a name.
# It must count there, since XML cannot tell it from a list of one.
_OBSTACLE = re.compile(r"block|wall|obstacle|rock|stone|hole|lock|frozen|crate|(^|_|is|has)ice")
_SHAPE = re.compile(r"shape|layout|mask|map|grid|board", re.IGNORECASE)
_UNMARKED = (None, False, "", "0", "false")
_WORD = re.compile(r"[A-Z]?(?=.*[aeiu])[a-z]{3,}")
_BLANKS = {0, "0", *EMPTY_SYMBOLS}
_PLAIN = ReadOptions()
_HIGHEST_CELL_CODE = 99  # three numbers that end in a higher one are a colour

_Size = tuple[int, int]


def unread_fields(level: CheckedLevel) -> Iterator[Finding]:
    board = level.board or level.layout
    for name, what in fields_of_cells(level, board) if board else ():
        advice = (
            f"read it as ice, walls or rocks with --field ({ASK_INIT}) or with an --adapter, "
            f"or add --ignore-field {shlex.quote(name)} if it is no matter to the verdict"
        )
        message = f"the field {name!r} holds {what}, but nothing reads it"
        yield Finding("error", "unread_field", message, advice)


def fields_of_cells(level: PackLevel, board: Board) -> Iterator[tuple[str, str]]:
    """The name of each field that nothing reads, with words for the cells that it holds."""
    for name, value in _spare_fields(level):
        if what := _cells_in_field(name, value, (board.height, board.width)):
            yield name, what
    yield from _marked_tiles(level)


def _cells_in_field(name: str, value: Any, size: _Size) -> str | None:
    if isinstance(value, dict) and "guid" in value and _SHAPE.search(name):
        return "a reference to another asset"
    return _cells_in(_as_listed(name, value), size)


def _spare_fields(level: PackLevel) -> Iterator[tuple[str, Any]]:
    """The fields that play no role, and are not known to be harmless."""
    if len(level.fields) < 2:
        return
    ignored = _ACCOUNTED_FOR.union(map(plain_name, level.profile.gates.ignore_field))
    if "status" in level.fields and "solvable" in level.fields:  # an exported result
        ignored |= _RESULT_COLUMNS
    read = names_read(level.profile.read)
    for name, text in level.fields.items():
        if name not in level.roles.values() and plain_name(name) not in ignored:
            value = from_json_text(text)
            yield name, _without(value, read) if name in read else value


def _without(value: Any, read: set[str]) -> Any:
    """What is left of a field that an expression reads. That may be only a part of an object."""
    if not isinstance(value, dict) or read.isdisjoint(value):
        return None
    return {key: _without(item, read) if key in read else item for key, item in value.items()}


def _marked_tiles(level: PackLevel) -> Iterator[tuple[str, str]]:
    """Keys such as `frozen` among the tiles that a board lists, with words for what they hold."""
    known = names_read(level.profile.read).union(level.profile.gates.ignore_field)
    for tile in as_listed(level.value("board")) or ():
        for key, value in tile.items():
            if _OBSTACLE.search(key.lower()) and value not in _UNMARKED and key not in known:
                known.add(key)
                yield key, "a mark on some of the tiles"


def _as_listed(name: str, value: Any) -> Any:
    """Cells such as "1,2; 3,4", or an obstacle's lone position, as a list. Others stay."""
    if isinstance(value, str):
        pairs = _PAIR.findall(value)
        if len(pairs) > 1:
            has_other_text = bool(_PAIR.sub("", value).strip(";| "))
            return value if has_other_text else list(map(list, pairs))
    is_one_cell = is_position(value) or (isinstance(value, str) and _PAIR.fullmatch(value))
    return [value] if is_one_cell and _OBSTACLE.search(name.lower()) else value


def _cells_in(value: Any, size: _Size) -> str | None:
    """Words for the cells that a value holds at any depth, or None if it holds none."""
    if isinstance(value, dict):
        return _first_cells_in(_members(value), size)
    if not isinstance(value, list | str) or not value:
        return None
    if are_coordinates(value):
        return "a list of cells"
    if cells := _grid_cells(value, size):
        return "a grid of the board's size" if set(cells) - _BLANKS else None
    if isinstance(value, str):
        return None
    if all(_is_cell_of(item, size) for item in value):
        return "a list of cells"
    return _first_cells_in(value, size)


def _first_cells_in(values: Iterable[Any], size: _Size) -> str | None:
    for value in values:
        if what := _cells_in(value, size):
            return what
    return None


def _members(fields: dict[Any, Any]) -> Iterator[Any]:
    """The values of an object, but for those that describe a board."""
    for name, value in fields.items():
        if plain_name(str(name)) not in ABOUT_A_BOARD:
            yield _as_listed(str(name), value)


def _grid_cells(value: list[Any] | str, size: _Size) -> list[Any]:
    """Its cells if it is a grid of this size, and else none."""
    if _is_words(value):
        return []
    height, width = size
    rows = parse_board(value, _PLAIN, height, width).rows or []
    if len(rows) != height or any(len(row) != width for row in rows):
        return []
    cells = [cell for row in rows for cell in row]
    is_flat = not isinstance(value[0], list | str | dict)
    is_a_list_of_figures = is_flat and len(set(cells)) == len(cells)  # such as scores for stars
    return [] if is_a_list_of_figures else cells


def _is_words(value: list[Any] | str) -> bool:
    if isinstance(value, str):
        return not (is_grid(value) or _MASK.fullmatch(value))
    return any(isinstance(item, str) and _WORD.fullmatch(item) for item in value)


def _is_cell_of(item: Any, size: _Size) -> bool:
    """Whether it is a pair such as `[2, 3]` or "2,3", in either order, counting from 0 or 1.

    A third item may say what stands there.
    """
    if isinstance(item, str) and (pair := _PAIR.fullmatch(item.strip())):
        item = list(pair.groups())
    if not isinstance(item, list) or len(item) not in (2, 3):
        return False
    is_colour = len(item) == 3 and (as_number(item[2]) or 0) > _HIGHEST_CELL_CODE
    return not is_colour and all(as_number(each) in range(max(size) + 1) for each in item[:2])
