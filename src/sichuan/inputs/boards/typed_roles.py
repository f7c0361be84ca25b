"""The roles of typed columns, as in Parquet, whose types tell what a record's values do."""

from collections.abc import Iterable

import pyarrow as pa

from sichuan.inputs.boards.arrow.forms import LISTS, holds_boards, nesting
from sichuan.inputs.boards.expressions import expressions_of
from sichuan.inputs.boards.roles import (
    SIDES,
    USUAL_NAMES,
    Roles,
    axes_among,
    board_names,
    find_name,
    find_roles,
    no_column,
    only_board,
    plain_name,
    states_a_layout,
)
from sichuan.schemas.options import OBSTACLE_ROLES, ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal


def needs_records(schema: pa.Schema, options: ReadOptions) -> bool:
    """Whether the boards must be put together one at a time."""
    if options.names_any(("size", *OBSTACLE_ROLES)):
        return True
    if any(each.text not in schema.names for each in expressions_of(options)):
        return True
    types = dict(zip(schema.names, schema.types, strict=True))
    boards = board_names(types, options)
    listed = {name for name, kind in types.items() if _lists_cells(kind)}
    if listed & {find_roles(types, None, options).get("ice"), *boards}:
        return True
    has_board = any(holds_boards(types[name]) for name in boards)
    return not (has_board or options.board_column) and states_a_layout(types, options)


def _lists_cells(column_type: pa.DataType) -> bool:
    if not (isinstance(column_type, LISTS) and pa.types.is_struct(column_type.value_type)):
        return False
    return axes_among(tuple(column_type.value_type.names)) is not None


def roles_in_schema(schema: pa.Schema, others: Iterable[str], options: ReadOptions) -> Roles:
    """`others` are the fields that folders or an index give."""
    types = dict(zip(schema.names, schema.types, strict=True))
    board = _board_in(types, options)
    names = [*types, *others]
    # A typed file has many columns of its own, so only the plainest name is taken for its id.
    unfit = {name for name in names if plain_name(name) in USUAL_NAMES["id"][1:]}
    unfit = (unfit | _unfit_for_sides(names, types)) - {
        find_name(names, [n]) for n in options.names().values()
    }
    roles = find_roles([name for name in names if name not in unfit], board, options)
    if options.id_column and "id" not in roles.fields:
        raise no_column("id", options.id_column, types, None)
    is_flat = nesting(types[board]) == (1, "numbers")
    if is_flat and not options.size and roles.fields.keys().isdisjoint(SIDES):
        problem = f"the column {board!r} holds flat lists that could be any size"
        raise Refusal(None, problem, "add a `width` column, or use --size HEIGHTxWIDTH")
    return Roles(dict(roles.fields), roles.may_be_pixels)


def _board_in(types: dict[str, pa.DataType], options: ReadOptions) -> str:
    named = board_names(types, options)
    if not named:
        raise no_column("board", options.board_column, types, None)
    if fit := [name for name in named if holds_boards(types[name])]:
        return only_board(fit, None)
    problem = f"the column {named[0]!r} holds {types[named[0]]}"
    forms = "a board is a list of strings, a string or a list of lists of integers"
    raise NoLevels(None, problem, f"{forms}; name another column with --board-column")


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

    side_names = {name for side in SIDES for name in USUAL_NAMES[side]}
    return {name for name in names if plain_name(name) in side_names and not is_side(name)}
