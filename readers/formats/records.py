"""A record with named fields, from a table or from JSON, as a level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sichuan.readers.formats.cells import NoColumn, Unreadable, as_number, read_rows
from sichuan.schemas.level import Level
from sichuan.schemas.reading import (
    BOARD_NAMES,
    HEIGHT_NAMES,
    ID_NAMES,
    WIDTH_NAMES,
    ReadOptions,
    plain_name,
)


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


def board_names(names: Iterable[str], reading: ReadOptions) -> list[str]:
    """The names that may be the board's. One called `board` settles it."""
    names = list(names)
    for wanted in ([reading.board_column],) if reading.board_column else (["board"], BOARD_NAMES):
        plain = set(map(plain_name, wanted))
        if found := [name for name in names if plain_name(name) in plain]:
            return [wanted[0]] if names.count(wanted[0]) == 1 and len(wanted) == 1 else found
    return []


def only_board(candidates: list[str]) -> str:
    if len(candidates) > 1:
        options = " or ".join(map(repr, candidates))
        raise Unreadable(f"the board could be {options}; say which with --board-column")
    return candidates[0]


def no_column(role: str, flag: str, wanted: str | None, names: Iterable[str]) -> Unreadable:
    listed = ", ".join(map(repr, names)) or "none"
    missing = f"{role} column {wanted!r}" if wanted else f"{role} column"
    return NoColumn(f"there is no {missing}; the columns are {listed}; name one with {flag}")


@dataclass(frozen=True)
class Fields:
    """Which of a record's fields is which."""

    board: str
    id: str | None
    height: str | None
    width: str | None

    @classmethod
    def among(cls, names: Sequence[str], board: str, reading: ReadOptions) -> Self:
        others = [name for name in names if name != board]
        return cls(
            board,
            find_name(others, [reading.id_column] if reading.id_column else ID_NAMES),
            find_name(others, (*HEIGHT_NAMES, "rows")),
            find_name(others, (*WIDTH_NAMES, "columns", "cols")),
        )

    def level(self, record: dict[str, Any], place: int | str, reading: ReadOptions) -> Level:
        height, width = (_side(record, name) for name in (self.height, self.width))
        rows = read_rows(record.get(self.board), reading, height, width)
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
