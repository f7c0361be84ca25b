"""Unused fields that may bear on a level's verdict: those that hold cells, or all of them."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from typing import Any

from sichuan.inputs.boards.cells import is_grid, parse_board
from sichuan.inputs.boards.roles import ABOUT_A_BOARD, ASK_INIT, plain_name
from sichuan.inputs.boards.unused import EACH
from sichuan.inputs.boards.values import as_number, as_word, from_json_text
from sichuan.inputs.formats.documents.nodes import items_of
from sichuan.schemas.board import EMPTY_SYMBOLS, Size
from sichuan.schemas.columns import REPLAY_COLUMNS, RESERVED
from sichuan.schemas.level import CheckedLevel, Finding, PackLevel
from sichuan.schemas.options import PLAY_ROLES, RULE_ROLES, ReadOptions

_RESULT_COLUMNS = frozenset(map(plain_name, [*RESERVED, *REPLAY_COLUMNS]))
_MASK = re.compile(r"[01.*#xX_/-]{4,}")
_SEVERAL_VALUES = re.compile(r"[,:_\[{]")
_PAIR = re.compile(r"\(?(\d+) *[,:_] *(\d+)\)?")
_AXES = ({"x", "y"}, {"row", "col"}, {"row", "column"}, {"r", "c"})
_AXIS_AFFIX = re.compile(r"^(pos|grid|cell|tile)|(pos|index|idx)$")
# A lone position is usually the level's place on a map, so it counts only under such a name.
# It must count there, since XML cannot tell it from a list of one.
_OBSTACLE = re.compile(r"block|wall|obstacle|rock|stone|hole|lock|frozen|crate|(^|_|is|has)ice")
_SHAPE = re.compile(r"shape|layout|mask|map|grid|board", re.IGNORECASE)
_BLANKS = {0, "0", *EMPTY_SYMBOLS}
_HIGHEST_CELL_CODE = 99  # three numbers that end in a higher one are a colour


def unread_fields(level: CheckedLevel) -> Iterator[Finding]:
    size = level.result.height or 0, level.result.width or 0
    is_strict = level.profile.gates.strict_fields
    for name, typed in level.unused.items():
        if (is_strict or _has_room_for_cells(typed, size)) and _is_heeded(name, typed, level):
            value = from_json_text(typed)
            what = cells_in_field(name, value, size) if all(size) else None
            if what or (is_strict and not is_blank(value)):
                yield _finding(name, value, what or "a value")


def _has_room_for_cells(value: Any, size: Size) -> bool:
    """Most fields are a number, or a word that is too short for a grid."""
    if isinstance(value, str):
        return len(value) >= size[0] * size[1] or bool(_SEVERAL_VALUES.search(value))
    return isinstance(value, list | dict)


def _finding(name: str, value: Any, what: str) -> Finding:
    advice = (
        f"give it a role with --field ({ASK_INIT}) or read it with an --adapter, "
        f"or add --ignore-field {shlex.quote(name)} if it is no matter to the verdict"
    )
    message = f"the field {name!r} holds {what}, but nothing reads it"
    digest = hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:16]
    return Finding("error", "unread_field", message, advice, field=(name, digest))


def _is_heeded(name: str, value: Any, level: PackLevel) -> bool:
    """A field that has a role's name counts as read if a flag turns that role off or moves it."""
    is_a_result = "status" in level.fields and "solvable" in level.fields
    if plain_name(name) in _RESULT_COLUMNS and (is_a_result or not isinstance(value, list)):
        return False
    named = level.profile.read.names()
    ignored = {*ABOUT_A_BOARD, *map(plain_name, level.profile.gates.ignore_field)}
    if not (name in RULE_ROLES and are_positions(value)):
        ignored |= {role for role in named if role in PLAY_ROLES or not named[role]}
    return ignored.isdisjoint(map(plain_name, (name, name.rpartition(".")[2])))


def is_blank(value: Any) -> bool:
    """Null, empty, 0 or false, or only such values."""
    if isinstance(value, list | dict):
        return all(map(is_blank, items_of(value)))
    return as_word(value).lower() in ("", "0", "false")


def cells_in_field(name: str, value: Any, size: Size) -> str | None:
    """Words for the cells that an unused field holds, or None if it holds none."""
    if EACH in name:
        is_true = any(as_word(each).lower() == "true" for each in value)
        return "a mark on some cells" if is_true or len(set(map(repr, value))) > 1 else None
    if isinstance(value, dict) and "guid" in value and _SHAPE.search(name):
        return "a reference to another asset"
    return _cells_in(_as_listed(name, value), size)


def is_position(value: Any) -> bool:
    """Whether an object names a cell by its row and column, as `{"x": 1, "y": 0}` does."""
    if not isinstance(value, dict):
        return False
    numeric = (plain_name(name) for name in value if as_number(value[name]) is not None)
    names = {_AXIS_AFFIX.sub("", name) for name in numeric}
    return any(axes <= names for axes in _AXES)


def are_positions(value: Any) -> bool:
    """Whether a value lists cells, each of which is a position or has one."""

    def is_placed(item: Any) -> bool:
        return isinstance(item, dict) and any(map(is_position, (item, *item.values())))

    return isinstance(value, list) and bool(value) and all(map(is_placed, value))


def _as_listed(name: str, value: Any) -> Any:
    """Cells such as "1,2; 3,4", or an obstacle's lone position, as a list. Others stay."""
    if isinstance(value, str):
        pairs = _PAIR.findall(value)
        if len(pairs) > 1 and not _PAIR.sub("", value).strip(";|, "):
            return list(map(list, pairs))
    is_one_cell = is_position(value) or (isinstance(value, str) and _PAIR.fullmatch(value))
    return [value] if is_one_cell and _OBSTACLE.search(name.lower()) else value


def _cells_in(value: Any, size: Size) -> str | None:
    """At any depth."""
    if isinstance(value, dict):
        members = (name for name in value if plain_name(name) not in ABOUT_A_BOARD)
        value = [_as_listed(name, value[name]) for name in members]
    elif not isinstance(value, list | str) or not value:
        return None
    elif cells := _grid_cells(value, size):
        return "a grid of the board's size" if set(cells) - _BLANKS else None
    elif are_positions(value) or all(_is_cell_of(item, size) for item in value):
        return "a list of cells"
    return next(filter(None, (_cells_in(item, size) for item in items_of(value))), None)


def _grid_cells(value: list[Any] | str, size: Size) -> list[Any]:
    """Its cells if it is a grid of this size, flat or in rows, and else none."""
    texts = [value] if isinstance(value, str) else [each for each in value if isinstance(each, str)]
    if any(re.search("[a-z]{2}", text) and not _MASK.fullmatch(text) for text in texts):
        return []
    if isinstance(value, str) and not (is_grid(value) or _MASK.fullmatch(value) or "," in value):
        return []
    height, width = size
    rows = parse_board(value, ReadOptions(), height, width).rows or []
    is_that_size = len(rows) == height and all(len(row) == width for row in rows)
    return [cell for row in rows for cell in row] if is_that_size else []


def _is_cell_of(item: Any, size: Size) -> bool:
    """Whether it is a pair such as `[2, 3]` or "2,3", in either order, counting from 0 or 1.

    A third item may say what stands there.
    """
    if isinstance(item, str) and (pair := _PAIR.fullmatch(item.strip())):
        item = list(pair.groups())
    if not isinstance(item, list) or len(item) not in (2, 3):
        return False
    is_colour = len(item) == 3 and (as_number(item[2]) or 0) > _HIGHEST_CELL_CODE
    return not is_colour and all(as_number(each) in range(max(size) + 1) for each in item[:2])
