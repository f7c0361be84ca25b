"""Which column or field holds the board, its id and its size, in any format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from sichuan.readers.arrow_boards import holds_boards, nesting
from sichuan.readers.cells import NoColumn, Unreadable, as_number, read_rows
from sichuan.schemas.level import Level
from sichuan.schemas.options import ReadOptions

# The usual names of each column, the most telling first, in the form that `plain_name` gives.
BOARD_NAMES = ("board", "grid", "map", "layout", "rows", "data", "tiles", "cells")
ID_NAMES = ("id", "name", "level", "title", "levelid", "levelname")
HEIGHT_NAMES = ("m", "height", "rows")
WIDTH_NAMES = ("n", "width", "columns", "cols")
ANSWER_NAMES = ("answer", "expected")
KINDS_NAMES = ("kinds",)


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


def board_names(names: Iterable[str], options: ReadOptions) -> list[str]:
    """The names that may be the board's. One called `board` settles it."""
    names = list(names)
    for wanted in ([options.board_column],) if options.board_column else (["board"], BOARD_NAMES):
        plain = set(map(plain_name, wanted))
        if found := [name for name in names if plain_name(name) in plain]:
            return [wanted[0]] if names.count(wanted[0]) == 1 and len(wanted) == 1 else found
    return []


def only_board(candidates: list[str]) -> str:
    if len(candidates) > 1:
        listed = " or ".join(map(repr, candidates))
        raise Unreadable(f"the board could be {listed}; say which with --board-column")
    return candidates[0]


def no_column(role: str, flag: str, wanted: str | None, names: Iterable[str]) -> Unreadable:
    listed = ", ".join(map(repr, names)) or "none"
    missing = f"{role} column {wanted!r}" if wanted else f"{role} column"
    return NoColumn(f"there is no {missing}; the columns are {listed}; name one with {flag}")


@dataclass(frozen=True)
class ColumnMap:
    """Which of a file's columns, or of a record's fields, is which."""

    board: str
    id: str | None = None
    height: str | None = None
    width: str | None = None

    @classmethod
    def among(cls, names: Iterable[str], board: str, options: ReadOptions) -> Self:
        others = [name for name in names if name != board]
        ids = [options.id_column] if options.id_column else ID_NAMES
        return cls(board, *(find_name(others, usual) for usual in (ids, HEIGHT_NAMES, WIDTH_NAMES)))

    @classmethod
    def of_schema(cls, types: Mapping[str, pa.DataType], options: ReadOptions) -> Self:
        """A typed file has many columns of its own, so fewer names count in it."""
        if not (named := board_names(types, options)):
            raise no_column("board", "--board-column", options.board_column, types)
        board = only_board([name for name in named if holds_boards(types[name])] or named[:1])
        if not holds_boards(types[board]):
            raise Unreadable(
                f"the column {board!r} holds {types[board]}; a board is a list of strings, "
                "a string or a list of lists of integers; name another column with --board-column"
            )
        id_name = find_name(types, [options.id_column or "id"])
        if options.id_column and not id_name:
            raise no_column("id", "--id-column", options.id_column, types)
        flat = nesting(types[board]) == (1, "numbers")
        numbers = [n for n, t in types.items() if pa.types.is_integer(t) or pa.types.is_floating(t)]
        # Beside a board that has rows of its own, `height` and `width` may mean anything.
        height, width = (find_name(numbers, n[: 1 + flat]) for n in (HEIGHT_NAMES, WIDTH_NAMES))
        if flat and not (width or options.size):
            raise Unreadable(
                f"the column {board!r} holds flat lists that could be any size; "
                "add a `width` column, or use --size HEIGHTxWIDTH"
            )
        return cls(board, id_name, height, width)

    def level(self, record: dict[str, Any], place: int | str, options: ReadOptions) -> Level:
        height, width = (_side(record, name) for name in (self.height, self.width))
        rows = read_rows(record.get(self.board), options, height, width)
        name = record.get(self.id) if self.id else None
        others = {key: value for key, value in record.items() if key != self.board}
        return Level(rows, place, None if name == "" else name, height, width, others)


def _side(record: dict[str, Any], name: str | None) -> int | None:
    value = record.get(name) if name else None
    if value is None or value == "":
        return None
    number = as_number(value)
    if number is None or abs(number) >= 2**31:
        raise Unreadable(f"{name} is {value!r}, which is no size; use a whole number, or rename it")
    return number
