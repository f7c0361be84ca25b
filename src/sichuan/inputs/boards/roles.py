"""Which field plays each role: the board, its id, its size, its ice and its rules."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sichuan.inputs.boards.arrow.forms import LISTS, holds_boards, nesting
from sichuan.inputs.boards.expressions import expressions_of
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import MASK_ROLES, OBSTACLE_ROLES, PLAY_ROLES, ReadOptions

# The usual names of each role, the most telling first, in the form that `plain_name` gives.
BOARD_NAMES = ("board", "grid", "map", "layout", "rows", "data", "tiles", "cells")
USUAL_NAMES = {
    "id": ("id", "name", "level", "title", "levelid", "levelname"),
    "height": ("m", "height", "rows"),
    "width": ("n", "width", "columns", "cols"),
    "answer": ("answer", "expected"),
    **{role: (role,) for role in ("kinds", "counts", *PLAY_ROLES)},
    **dict.fromkeys(("size", *OBSTACLE_ROLES), ()),  # these count only through --field
}
# A typed file has many columns of its own, so only the plainest name is taken for its id.
_TYPED_NAMES = USUAL_NAMES | {"id": ("id",)}
_SIDES = ("height", "width")
_AXES = (("row", "col"), ("row", "column"), ("y", "x"))  # of a cell that is listed
ASK_INIT = "`sichuan init` can work out the flags"


@dataclass(frozen=True)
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
        obstacles = {role: self.fields[role] for role in OBSTACLE_ROLES if role in self.fields}
        return self.play | obstacles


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
    if options.board_column:
        return _called(list(names), options.board_column)
    free = _unclaimed(names, options)
    return _called(free, "board") or [name for name in free if plain_name(name) in BOARD_NAMES]


def _called(names: list[str], wanted: str) -> list[str]:
    if names.count(wanted) == 1:
        return [wanted]
    return [name for name in names if plain_name(name) == plain_name(wanted)]


def find_roles(
    names: Iterable[str],
    board: str | None,
    options: ReadOptions,
    usual: Mapping[str, Sequence[str]] = USUAL_NAMES,
) -> Roles:
    """The roles of the fields beside a board. A layout of parameters has no board."""
    others = [name for name in names if name != board]
    opened = {name for each in expressions_of(options) for name in each.opened}
    free = [name for name in _unclaimed(others, options) if name not in opened]
    plain = set(map(plain_name, free))
    named = options.names()

    def field_for(role: str) -> str | None:
        if role not in named:
            return None if plain.isdisjoint(usual[role]) else find_name(free, usual[role])
        if not named[role]:
            return None
        # A level's own ice and rules are never dropped because other levels call them otherwise.
        fallback = find_name(free, [role]) if role in PLAY_ROLES else None
        return find_name(others, [named[role]]) or fallback

    found = {"board": board} | {role: field_for(role) for role in usual}
    return Roles({role: name for role, name in found.items() if name is not None})


def are_parameters(names: Iterable[str], options: ReadOptions) -> bool:
    """Whether fields describe a layout that has no board: by its obstacles, or its deal."""
    return _are_parameters(tuple(names), options)


@functools.lru_cache(256)
def _are_parameters(names: tuple[str, ...], options: ReadOptions) -> bool:
    roles = find_roles(names, None, options).fields
    marks = [name for role, name in options.names().items() if name and role in MASK_ROLES]
    if find_name(roles.values(), marks):
        return True
    has_size = bool(options.size) or "size" in roles or all(side in roles for side in _SIDES)
    is_dealt = "kinds" in roles or "counts" in roles
    return has_size and (is_dealt or bool(marks and not options.size))


def only_board(candidates: list[str], place: int | str | None) -> str:
    if len(candidates) > 1:
        listed = " or ".join(map(repr, candidates))
        raise Refusal(
            place, "doubt", f"the board could be {listed}", "say which with --board-column"
        )
    return candidates[0]


def no_column(
    role: str, wanted: str | None, names: Iterable[str], place: int | str | None
) -> Refusal:
    listed = quoted(names) or "none"
    missing = f"{role} column {wanted!r}" if wanted else f"{role} column"
    problem = f"there is no {missing}; the columns are {listed}"
    return Refusal(place, "no_column", problem, f"name one with --{role}-column; {ASK_INIT}")


def needs_records(schema: pa.Schema, options: ReadOptions) -> bool:
    """Whether the boards of a Parquet or Arrow file must be put together one at a time."""
    if options.names_any(("size", *OBSTACLE_ROLES)):
        return True
    if any(each.text not in schema.names for each in expressions_of(options)):
        return True
    boards = board_names(schema.names, options)
    ice = find_roles(schema.names, None, options).get("ice")
    listed = {field.name for field in schema if _lists_cells(field.type)}
    return ice in listed or (bool(boards) and listed.issuperset(boards))


def _lists_cells(column_type: pa.DataType) -> bool:
    if not (isinstance(column_type, LISTS) and pa.types.is_struct(column_type.value_type)):
        return False
    return axes_among(tuple(column_type.value_type.names)) is not None


def roles_in_schema(schema: pa.Schema, partitions: Iterable[str], options: ReadOptions) -> Roles:
    """The roles in a Parquet or Arrow file, whose types tell more than its names."""
    types = dict(zip(schema.names, schema.types, strict=True))
    board = _board_in(types, options)
    names = [*types, *partitions]
    unfit = _unfit_for_sides(names, types) - set(options.names().values())
    fields = find_roles([n for n in names if n not in unfit], board, options, _TYPED_NAMES).fields
    if options.id_column and "id" not in fields:
        raise no_column("id", options.id_column, types, None)
    needs_sides = nesting(types[board]) == (1, "numbers") and not options.size
    if not needs_sides:
        return Roles(fields, _may_be_pixels(fields, options))
    if fields.keys().isdisjoint(_SIDES):
        problem = f"the column {board!r} holds flat lists that could be any size"
        raise Refusal(None, "doubt", problem, "add a `width` column, or use --size HEIGHTxWIDTH")
    return Roles(fields)


def _may_be_pixels(fields: dict[str, str], options: ReadOptions) -> bool:
    """Whether a side comes from a column that no flag named, and that is not `m` or `n`."""
    guessed = (fields[side] for side in _SIDES if side in fields and side not in options.names())
    return any(len(plain_name(name)) > 1 for name in guessed)


def _board_in(types: dict[str, pa.DataType], options: ReadOptions) -> str:
    named = board_names(types, options)
    if not named:
        raise no_column("board", options.board_column, types, None)
    if fit := [name for name in named if holds_boards(types[name])]:
        return only_board(fit, None)
    problem = f"the column {named[0]!r} holds {types[named[0]]}"
    forms = "a board is a list of strings, a string or a list of lists of integers"
    raise Refusal(None, "no_column", problem, f"{forms}; name another column with --board-column")


def _unfit_for_sides(names: list[str], types: dict[str, pa.DataType]) -> set[str]:
    """The columns and folders that are called as a side is, but are something else."""
    has_m_and_n = all(find_name(names, [letter]) for letter in "mn")

    def is_side(name: str) -> bool:
        depth, leaf = nesting(types.get(name, pa.string()))
        if depth > 0:
            return False
        if leaf == "text":  # a lone `m` or `n` of text, or of a folder, is a name or a month
            return has_m_and_n or len(plain_name(name)) > 1
        return leaf in ("numbers", "floats")

    side_names = {name for side in _SIDES for name in USUAL_NAMES[side]}
    return {name for name in names if plain_name(name) in side_names and not is_side(name)}
