"""Fields that hold cells, but that nothing reads. They may be a level's ice or its obstacles."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from sichuan.importers.signs import are_coordinates, is_grid, is_position
from sichuan.importers.trees import ABOUT_A_BOARD
from sichuan.readers.cells import parse_board
from sichuan.readers.roles import plain_name
from sichuan.readers.values import as_number
from sichuan.schemas.board import EMPTY_SYMBOLS
from sichuan.schemas.columns import RESERVED
from sichuan.schemas.level import CheckedLevel, Finding
from sichuan.schemas.options import PLAY_ROLES, ReadOptions

# A field that has a role's name was turned off or replaced on purpose.
_ACCOUNTED_FOR = set(map(plain_name, (*ABOUT_A_BOARD, *PLAY_ROLES)))
_OUR_COLUMNS = set(map(plain_name, RESERVED))
_MASK = re.compile(r"[01.*#xX_/-]{4,}")
_PAIR = re.compile(r"\(?(\d+) *[,:] *(\d+)\)?")
# A lone position is more often the level's place on a map. XML cannot tell it from a list of one.
_OBSTACLE = re.compile(r"block|wall|obstacle|rock|stone|hole|lock|frozen|crate")
_WORD = re.compile(r"[A-Z]?(?=.*[aeiu])[a-z]{3,}")
_BLANKS = {0, "0", *EMPTY_SYMBOLS}
_PLAIN = ReadOptions()

Size = tuple[int, int]


def unread_fields(level: CheckedLevel) -> Iterator[Finding]:
    board = level.board or level.layout
    if not board or len(level.fields) < 2:
        return
    ignored = _ACCOUNTED_FOR.union(map(plain_name, level.profile.gates.ignore_field))
    is_a_result = "status" in level.fields and "solvable" in level.fields
    for name, value in level.fields.items():
        if name in level.roles.values() or plain_name(name) in ignored:
            continue
        if is_a_result and plain_name(name) in _OUR_COLUMNS:
            continue
        if what := _cells_in(_as_listed(name, _parsed(value)), (board.height, board.width)):
            quoted = shlex.quote(name)
            advice = (
                f"read it with --field {shlex.quote(f'ice={name}')} or an --adapter, "
                f"or add --ignore-field {quoted} if it is no matter to the verdict"
            )
            message = f"the field {name!r} holds {what}, but nothing reads it"
            yield Finding("error", "unread_field", message, advice)


def _parsed(value: Any) -> Any:
    """A cell of a table may hold JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            return msgspec.json.decode(value)
    return value


def _as_listed(name: str, value: Any) -> Any:
    """Cells that are written in a shorter way, as a list."""
    if isinstance(value, str) and len(pairs := _PAIR.findall(value)) > 1:
        return value if _PAIR.sub("", value).strip(";| ") else list(map(list, pairs))
    is_one_cell = is_position(value) or (isinstance(value, str) and _PAIR.fullmatch(value))
    return [value] if is_one_cell and _OBSTACLE.search(name.lower()) else value


def _cells_in(value: Any, size: Size) -> str | None:
    if isinstance(value, dict):
        names = (name for name in value if plain_name(str(name)) not in ABOUT_A_BOARD)
        inner = (_as_listed(str(name), value[name]) for name in names)
        return next(filter(None, (_cells_in(each, size) for each in inner)), None)
    if not isinstance(value, list | str) or not value:
        return None
    if are_coordinates(value):
        return "a list of cells"
    if cells := _grid_of(value, size):
        return "a grid of the board's size" if set(cells) - _BLANKS else None
    if isinstance(value, str):
        return None
    if all(_is_cell_of(item, size) for item in value):
        return "a list of cells"
    return next(filter(None, (_cells_in(item, size) for item in value)), None)


def _grid_of(value: list[Any] | str, size: Size) -> list[Any]:
    """Its cells if it is a grid of this size, and else none."""
    if isinstance(value, str) and not (is_grid(value) or _MASK.fullmatch(value)):
        return []
    if any(isinstance(item, str) and _WORD.fullmatch(item) for item in value):
        return []
    rows = parse_board(value, _PLAIN, *size).rows or []
    if len(rows) != size[0] or any(len(row) != size[1] for row in rows):
        return []
    cells = [cell for row in rows for cell in row]
    is_flat = not isinstance(value[0], list | str | dict)
    is_a_list_of_figures = is_flat and len(set(cells)) == len(cells)  # such as scores for stars
    return [] if is_a_list_of_figures else cells


def _is_cell_of(item: Any, size: Size) -> bool:
    """Whether it is a pair such as `[2, 3]` or "2,3", in either order, counting from 0 or 1.

    A third item may say what stands there.
    """
    if isinstance(item, str) and (pair := _PAIR.fullmatch(item.strip())):
        item = list(pair.groups())
    if not isinstance(item, list) or len(item) not in (2, 3):
        return False
    is_colour = len(item) == 3 and (as_number(item[2]) or 0) > 99
    return not is_colour and all(as_number(each) in range(max(size) + 1) for each in item[:2])
