"""Which field plays each role: the board, its id, its size, its ice and its rules."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sichuan.inputs.boards.expressions import expressions_of
from sichuan.inputs.boards.values import as_number, from_json_text
from sichuan.schemas.options import MASK_ROLES, OBSTACLE_ROLES, PLAY_ROLES, ReadOptions
from sichuan.schemas.refusals import NoLevels, Place, Refusal

# The usual names of each role, the most telling first, in the form that `plain_name` gives.
BOARD_NAMES = ("board", "grid", "map", "layout", "rows", "data", "tiles", "cells")
USUAL_NAMES = {
    "id": ("id", "name", "level", "title", "levelid", "levelname"),
    "height": ("m", "height", "rows"),
    "width": ("n", "width", "columns", "cols"),
    "answer": ("answer", "expected"),
    **{role: (role,) for role in ("kinds", "counts", "empty", *PLAY_ROLES)},
    **dict.fromkeys(("size", *OBSTACLE_ROLES, "solution"), ()),  # only through --field
}
ABOUT_A_BOARD = ("solution", "hint", "solutions", "hints")  # fields whose cells are no part of it
SIDES = ("height", "width")
_AXES = (("row", "col"), ("row", "column"), ("y", "x"))  # of a cell that is listed
_MOST_COUNTED = 1000  # a longer number may be a flat board of digits
ASK_INIT = "`sichuan init` can work out the flags"


@dataclass
class Roles:
    """The field that plays each role, for the roles that a file or a record has."""

    fields: dict[str, str]
    may_be_pixels: bool = False  # the height and the width might count pixels, not cells

    def get(self, role: str) -> str | None:
        return self.fields.get(role)

    def values_in(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """A record's value for each role."""
        return {role: record.get(name) for role, name in self.fields.items()}

    @property
    def board(self) -> str:
        return self.fields["board"]

    @property
    def play(self) -> dict[str, str]:
        """The fields that give ice and rules, in the order in which they outrank each other."""
        return {role: self.fields[role] for role in PLAY_ROLES if role in self.fields}

    @property
    def inherited(self) -> dict[str, str]:
        """The fields that a pack may give once, for all its levels."""
        roles = (*PLAY_ROLES, *OBSTACLE_ROLES, "empty")
        return {role: self.fields[role] for role in roles if role in self.fields}


@functools.lru_cache(1024)
def plain_name(name: str) -> str:
    """A field's name without its case, padding, quotes and word breaks."""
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


@functools.lru_cache(256)
def axes_among(names: tuple[str, ...]) -> tuple[str, str] | None:
    """The names that give the row and the column of a listed cell."""
    for axes in _AXES:
        row, column = (find_name(names, [axis]) for axis in axes)
        if row and column:
            return row, column
    return None


def quoted(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def may_play_a_role(name: str, options: ReadOptions) -> bool:
    usual = (each for names in USUAL_NAMES.values() for each in names)
    return plain_name(name) in {*usual, *map(plain_name, options.names().values())}


def _unclaimed(names: Iterable[str], options: ReadOptions) -> list[str]:
    """The names that no flag gives a role."""
    claimed = {plain_name(name) for name in options.names().values() if name}
    return [name for name in names if not claimed or plain_name(name) not in claimed]


def board_names(names: Iterable[str], options: ReadOptions) -> list[str]:
    """The names that may be the board's. One called `board` settles it."""
    if options.board_column is not None:
        return _called(list(names), options.board_column)
    free = _unclaimed(names, options)
    return _called(free, "board") or [name for name in free if plain_name(name) in BOARD_NAMES]


def _called(names: list[str], wanted: str) -> list[str]:
    if not wanted:
        return []
    if names.count(wanted) == 1:
        return [wanted]
    return [name for name in names if plain_name(name) == plain_name(wanted)]


def may_be_a_board(name: str, value: Any, options: ReadOptions) -> bool:
    """For a field that has one of a board's names. Under most, a count or an object is none."""
    if isinstance(value, str) and value.startswith("{"):
        value = from_json_text(value)
    if isinstance(value, dict):
        is_one_cell = axes_among(tuple(value)) is not None  # as XML gives a list of one
        return is_one_cell and plain_name(name) != "map"  # which is a place in the game's world
    if options.board_column or plain_name(name) in ("board", "grid"):
        return True
    if isinstance(value, list):
        objects = [item for item in value[:1] if isinstance(item, dict)]
        return all(len(item) == 1 or axes_among(tuple(item)) for item in objects)
    return not isinstance(value, bool) and not 0 <= (as_number(value) or -1) < _MOST_COUNTED


def board_among(fields: Mapping[str, Any], options: ReadOptions, place: Place | None) -> str | None:
    """The field that is a record's board. Lists go before texts, and those before blanks."""
    names = _board_names(tuple(fields), options)
    names = [name for name in names if may_be_a_board(name, fields[name], options)]
    if len(names) > 1:
        filled = [name for name in names if fields[name] not in (None, "")]
        names = [name for name in filled if isinstance(fields[name], list)] or filled or names[:1]
    return only_board(names, place) if names else None


_board_names = functools.lru_cache(256)(board_names)


def find_roles(names: Iterable[str], board: str | None, options: ReadOptions) -> Roles:
    """The roles of the fields beside a board. A layout may have no board."""
    return _find_roles(tuple(names), board, options)


@functools.lru_cache(256)
def _find_roles(names: tuple[str, ...], board: str | None, options: ReadOptions) -> Roles:
    others = [name for name in names if name != board]
    opened = {name for each in expressions_of(options) for name in each.opened}
    free = [name for name in _unclaimed(others, options) if name not in opened]
    plain = set(map(plain_name, free))
    named = options.names()

    def field_for(role: str) -> str | None:
        if role not in named:
            return (
                None if plain.isdisjoint(USUAL_NAMES[role]) else find_name(free, USUAL_NAMES[role])
            )
        if not named[role]:
            return None
        # A level's own ice and rules are never dropped because other levels call them otherwise.
        fallback = find_name(free, [role]) if role in PLAY_ROLES else None
        return find_name(others, [named[role]]) or fallback

    found = {"board": board} | {role: field_for(role) for role in USUAL_NAMES}
    fields = {role: name for role, name in found.items() if name is not None}
    # A side counts cells for sure if a flag names its field, or if that is `m` or `n`.
    unnamed = (fields[side] for side in SIDES if side in fields and side not in named)
    return Roles(fields, may_be_pixels=any(len(plain_name(name)) > 1 for name in unnamed))


def states_a_layout(names: Iterable[str], options: ReadOptions) -> bool:
    """Whether fields make a level without a board: they give its size, or list its obstacles."""
    roles = find_roles(names, None, options).fields
    has_size = "size" in roles or all(side in roles for side in SIDES)
    is_dealt = bool(options.size) and ("kinds" in roles or "counts" in roles)
    return (
        has_size or is_dealt or any(role in roles for role in MASK_ROLES if role in options.names())
    )


def only_board(candidates: list[str], place: Place | None) -> str:
    if len(candidates) > 1:
        problem = f"the board could be {' or '.join(map(repr, candidates))}"
        answers = ({"field.board": name} for name in candidates)
        raise Refusal(place, problem, "say which with --board-column", *answers)
    return candidates[0]


def no_column(role: str, wanted: str | None, names: Iterable[str], place: Place | None) -> Refusal:
    missing = f"{role} column {wanted!r}" if wanted else f"{role} column"
    problem = f"there is no {missing}; the columns are {quoted(names) or 'none'}"
    sort = NoLevels if role == "board" else Refusal
    return sort(place, problem, f"name one with --{role}-column; {ASK_INIT}")
