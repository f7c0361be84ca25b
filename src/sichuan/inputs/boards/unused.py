"""The fields of a level that nothing reads, and the parts of those that are read in part."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from sichuan.inputs.boards.expressions import expressions_of
from sichuan.inputs.boards.listed import KIND_NAMES, Listed, as_listed
from sichuan.inputs.boards.roles import axes_among, find_name
from sichuan.inputs.boards.values import from_json_text
from sichuan.schemas.options import MASK_ROLES, ReadOptions

EACH = "[]"  # in a name such as `tiles[].frozen`, whose value lists that of each tile

_LISTING = ("board", *MASK_ROLES)  # the roles whose cells may be listed

Unused = Iterator[tuple[str, Any]]


def unused_fields(
    fields: Mapping[str, Any], roles: Mapping[str, str], options: ReadOptions
) -> dict[str, Any]:
    """By names such as `author`, `Tiles.Special` and `tiles[].frozen`."""
    role_of = {name: role for role, name in roles.items()}
    opened, read = _read_by_expressions(options)
    found: dict[str, Any] = {}
    for name, value in fields.items():
        if name in role_of:
            if role_of[name] in _LISTING and (cells := as_listed(value)):
                found |= _further_keys(name, cells, role_of[name], read)
        elif name in opened:
            found |= _unread_parts(name, from_json_text(value), read)
        elif name or value:  # a spreadsheet may end in columns that hold nothing
            found[name] = value
    return found


@functools.lru_cache(64)
def _read_by_expressions(options: ReadOptions) -> tuple[set[str], set[str]]:
    """The fields that they start from, and every name that they mention."""
    expressions = expressions_of(options)
    roots = {name for each in expressions for name in each.roots}
    return roots, {name for each in expressions for name in each.names}


def _further_keys(name: str, cells: Listed, role: str, read: set[str]) -> Unused:
    """Of listed cells, beside their row, their column and a tile's kind."""
    keys = tuple(cells[0])
    kind = find_name(keys, KIND_NAMES) if role == "board" else None
    return _in_each(name, cells, {*(axes_among(keys) or ()), kind, *read})


def _unread_parts(name: str, value: Any, read: set[str]) -> Unused:
    """An object of which an expression names no key is read whole."""
    if isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        if not all(map(read.isdisjoint, objects)):
            yield from _in_each(name, objects, {*read, *(axes_among(tuple(objects[0])) or ())})
    elif isinstance(value, dict) and not read.isdisjoint(value):
        for key, item in value.items():
            path = f"{name}.{key}"
            yield from _unread_parts(path, item, read) if key in read else [(path, item)]


def _in_each(name: str, items: list[Any], used: set[str | None]) -> Unused:
    objects = [item for item in items if isinstance(item, dict)]
    for key in dict.fromkeys(key for each in objects for key in each if key not in used):
        yield f"{name}{EACH}.{key}", [each.get(key) for each in objects]
