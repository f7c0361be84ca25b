"""Which column or field holds the board, its id and its size, in any format."""

import functools
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from sichuan.readers.arrow.forms import holds_boards, nesting
from sichuan.readers.cells import NoColumn, Unreadable, as_side, read_level
from sichuan.schemas.level import Level
from sichuan.schemas.options import PLAY_ROLES, ReadOptions

# The usual names of each column, the most telling first, in the form that `plain_name` gives.
BOARD_NAMES = ("board", "grid", "map", "layout", "rows", "data", "tiles", "cells")
ID_NAMES = ("id", "name", "level", "title", "levelid", "levelname")
HEIGHT_NAMES = ("m", "height", "rows")
WIDTH_NAMES = ("n", "width", "columns", "cols")
ANSWER_NAMES = ("answer", "expected")
DEALING_ROLES = ("kinds", "counts")
NO_BOARD = "\0no board"  # stands for the board's field in a layout that has only parameters


@functools.lru_cache(1024)
def plain_name(name: str) -> str:
    """A column's name without its case, padding, quotes and word breaks."""
    return re.sub(r"[\s_\-\"'\ufeff\u200b]", "", name).casefold()


def find_name(names: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The name that best matches one of `wanted`: exactly, or else without case and padding."""
    names = list(names)
    for want in wanted:
        if want in names:
            return want
        for name in names:
            if plain_name(name) == plain_name(want):
                return name
    return None


def _unclaimed(names: Iterable[str], options: ReadOptions) -> list[str]:
    """The names that --field gives no role."""
    claimed = set(map(plain_name, options.names().values())) if options.field else ()
    return [name for name in names if not claimed or plain_name(name) not in claimed]


def board_names(names: Iterable[str], options: ReadOptions) -> list[str]:
    """The names that may be the board's. One called `board` settles it."""
    names = list(names) if options.board_column else _unclaimed(names, options)
    for wanted in ([options.board_column],) if options.board_column else (["board"], BOARD_NAMES):
        plain = set(map(plain_name, wanted))
        if found := [name for name in names if plain_name(name) in plain]:
            return [wanted[0]] if names.count(wanted[0]) == 1 and len(wanted) == 1 else found
    return []


def name_for(role: str, names: Iterable[str], options: ReadOptions) -> str | None:
    """The field that --field gives a role, or else the one that has the role's name."""
    wanted = options.names().get(role, role)
    return find_name(names, [wanted]) if wanted else None


def are_parameters(names: Iterable[str], options: ReadOptions) -> bool:
    """Whether fields give a size and what to deal, as a layout without a board needs."""
    names = list(names)
    if not any(name_for(role, names, options) for role in DEALING_ROLES):
        return False
    columns = ColumnMap.among(names, NO_BOARD, options)
    return bool(options.size or (columns.height and columns.width))


def only_board(candidates: list[str]) -> str:
    if len(candidates) > 1:
        listed = " or ".join(map(repr, candidates))
        raise Unreadable(f"the board could be {listed}; say which with --board-column")
    return candidates[0]


def no_column(
    role: str, flag: str, wanted: str | None, names: Iterable[str], hint: str = ""
) -> Unreadable:
    listed = ", ".join(map(repr, names)) or "none"
    missing = f"{role} column {wanted!r}" if wanted else f"{role} column"
    return NoColumn(f"there is no {missing}; the columns are {listed}; name one with {flag}{hint}")


@dataclass(frozen=True)
class ColumnMap:
    """Which of a file's columns, or of a record's fields, is which."""

    board: str
    id: str | None = None
    height: str | None = None
    width: str | None = None
    checked: bool = True  # if not, a size only folds the flat boards that it fits
    others: dict[str, str] = field(default_factory=dict)  # by their roles, from ice to closing

    @classmethod
    def among(cls, names: Iterable[str], board: str, options: ReadOptions) -> Self:
        others = [name for name in names if name != board]
        free = _unclaimed(others, options)
        name, height, width = (find_name(free, n) for n in (ID_NAMES, HEIGHT_NAMES, WIDTH_NAMES))
        return cls(board, name, height, width)._with_named(others, options)

    def _with_named(self, names: Iterable[str], options: ReadOptions) -> Self:
        found = {role: name and find_name(names, [name]) for role, name in options.names().items()}
        own: dict[str, Any] = {r: found[r] or None for r in ("id", "height", "width") if r in found}
        checked = self.checked or any(map(found.get, ("height", "width")))
        others = {role: name for role in PLAY_ROLES if (name := found.get(role))}
        return replace(self, **own, checked=checked, others=others)

    @classmethod
    def of_schema(cls, schema: pa.Schema, partitions: Iterable[str], options: ReadOptions) -> Self:
        """A typed file has many columns of its own, so fewer names count in it."""
        types = {field.name: field.type for field in schema}
        if not (named := board_names(types, options)):
            lists = [
                name for name in types if holds_boards(types[name]) and nesting(types[name])[0]
            ]
            hint = f"; --field board={shlex.quote(lists[0])} would probably do" if lists else ""
            raise no_column("board", "--board-column", options.board_column, types, hint)
        board = only_board([name for name in named if holds_boards(types[name])] or named[:1])
        if not holds_boards(types[board]):
            raise Unreadable(
                f"the column {board!r} holds {types[board]}; a board is a list of strings, "
                "a string or a list of lists of integers; name another column with --board-column"
            )
        id_name = find_name([*types, *partitions], [options.id_column or "id"])
        if options.id_column and not id_name:
            raise no_column("id", "--id-column", options.id_column, types)
        flat, names = nesting(types[board]) == (1, "numbers"), [*types, *partitions]
        types = {name: types[name] for name in _unclaimed(types, options)}
        numbers = [
            name for name in types if nesting(types[name]) in ((0, "numbers"), (0, "floats"))
        ]
        others = [name for name in types if name != board and nesting(types[name]) == (0, "text")]
        # A lone `m` or `n` of text, or of a folder, is more often a name or a month.
        short = [find_name([*numbers, *others], names[:1]) for names in (HEIGHT_NAMES, WIDTH_NAMES)]
        short = [name if all(short) or name in numbers else None for name in short]
        known = [*numbers, *others, *partitions]
        both = all(find_name(known, names[:1]) for names in (HEIGHT_NAMES, WIDTH_NAMES))
        height, width = (
            stated or (None if any(short) and not flat else find_name(known, names[not both :]))
            for stated, names in zip(short, (HEIGHT_NAMES, WIDTH_NAMES), strict=True)
        )
        # Beside a board that has a size without them, `height` and `width` may be pixels.
        found = cls(board, id_name, height, width, any(short) or (flat and not options.size))
        found = found._with_named(names, options)
        if flat and not (found.height or found.width or options.size):
            raise Unreadable(
                f"the column {board!r} holds flat lists that could be any size; "
                "add a `width` column, or use --size HEIGHTxWIDTH"
            )
        return found

    def level(self, record: dict[str, Any], place: int | str, options: ReadOptions) -> Level:
        name, height, width = (
            key and record.get(key) for key in (self.id, self.height, self.width)
        )
        size = as_side(height), as_side(width)
        level = read_level(
            record.get(self.board), options, place, None if name == "" else name, size
        )
        level.fields = {key: value for key, value in record.items() if key != self.board}
        level.record, level.board_field = record, self.board
        return level
