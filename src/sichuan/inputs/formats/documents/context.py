"""What the objects of a document say of all the levels inside them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

from sichuan.inputs.boards.assembly import stated_sides
from sichuan.inputs.boards.cells import has_rows_of_its_own
from sichuan.inputs.boards.expressions import computed_fields, expressions_of
from sichuan.inputs.boards.roles import board_among, find_name, find_roles, plain_name
from sichuan.inputs.boards.values import BadValue
from sichuan.inputs.formats.documents.nodes import SPREAD, items_of, line_of
from sichuan.inputs.formats.documents.structure import Structure
from sichuan.inputs.formats.records import Record
from sichuan.schemas.board import Size
from sichuan.schemas.options import SIZE_ROLES

SETTINGS = ("rules", "settings", "config", "options")  # objects whose rules are their parent's


class Inherited(NamedTuple):
    """What the objects round a value hand down to it."""

    fields: Mapping[str, Any] = MappingProxyType({})  # rules, ice and obstacles
    size: Size | None = None
    size_fields: Mapping[str, Any] = MappingProxyType({})  # that gave it, if --field names them


class Found(NamedTuple):
    """A value of a document, where it stands, and what it inherits."""

    value: Any
    line: int
    key: str | None = None
    top: str | None = None  # the document's own key that it is under
    inherited: Inherited = Inherited()


def inside(outer: Found, structure: Structure) -> Iterator[Found]:
    """The items of a list, or those values of an object that are not handed down."""
    node, line, _, top, inherited = outer
    if not isinstance(node, dict):
        return (Found(item, line_of(item, line), None, top, inherited) for item in items_of(node))
    options = structure.options
    own = fields = _with_settings(node, structure)
    with suppress(BadValue):
        reading = (each for each in expressions_of(options) if each.roots & own.keys())
        fields = own | computed_fields(own, reading)
    roles = find_roles(fields, None, options)
    names = [*roles.inherited.values(), *fields.keys() & {SPREAD}]
    # A key such as `ice` or `gravity` may also name a group of levels.
    handed = {name: fields[name] for name in names if not structure.holds_levels(fields[name])}
    inherited = inherited._replace(fields={**inherited.fields, **handed})
    height, width = (side or 0 for side in stated_sides(roles.values_in(fields)))
    if min(height, width) > 0:
        named = (roles.get(role) for role in SIZE_ROLES if role in options.names())
        size_fields = {name: fields[name] for name in named if name}
        inherited = Inherited(inherited.fields, (height, width), size_fields)
    others = ((key, item) for key, item in own.items() if key not in handed)
    return (Found(item, line_of(item, line), key, top or key, inherited) for key, item in others)


def inherit(record: Record, inherited: Inherited, structure: Structure) -> Record:
    options = structure.options
    fields = _with_defaults(_with_settings(record.fields, structure), inherited.fields)
    if inherited.size:
        board = record.board_field or board_among(fields, options, record.place)
        is_sized = find_roles(fields, board, options).fields.keys() & SIZE_ROLES
        if not is_sized and not has_rows_of_its_own(fields.get(board or "")):
            record.size = inherited.size
            fields = {**fields, **inherited.size_fields}
    record.fields = fields
    return record


def _with_settings(fields: dict[str, Any], structure: Structure) -> dict[str, Any]:
    """An object, with the rules in its `settings` or the like as fields of its own."""
    for key, inner in fields.items():
        is_settings = isinstance(inner, dict) and plain_name(key) in SETTINGS
        if not is_settings or structure.is_level_or_pack(inner):
            continue
        names = find_roles(inner, None, structure.options).play.values()
        if names and not any(structure.holds_levels(inner[name]) for name in names):
            rules = {name: inner[name] for name in names if not find_name(fields, [name])}
            others = {name: inner[name] for name in inner if name not in rules}
            fields = fields | {key: others or None} | rules
    return fields


def _with_defaults(fields: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A level's fields, and those of its pack for which it states no value itself."""
    if not defaults:
        return fields
    stated = [name for name, value in fields.items() if value is not None]
    inherited = {name: value for name, value in defaults.items() if not find_name(stated, [name])}
    kept = {name: value for name, value in fields.items() if not find_name(inherited, [name])}
    return kept | inherited
