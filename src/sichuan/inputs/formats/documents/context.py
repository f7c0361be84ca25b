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
from sichuan.schemas.options import SIZE_ROLES, ReadOptions

SETTINGS = ("rules", "settings", "config", "options")  # objects whose rules are their parent's


class Context(NamedTuple):
    """Where a value stands, and what it inherits."""

    line: int
    key: str | None = None
    top: str | None = None  # the document's own key that it is under
    fields: Mapping[str, Any] = MappingProxyType({})  # rules, ice and obstacles
    size: Size | None = None
    size_fields: Mapping[str, Any] = MappingProxyType({})  # that gave it, if --field names them

    def of(self, value: Any, key: str | None = None) -> "Context":
        """That of a value inside this one."""
        line = line_of(value, self.line)
        return Context(line, key, self.top or key, self.fields, self.size, self.size_fields)


class Inheritance:
    """Hands an object's rules, ice and size down to the levels inside it."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._structure = Structure(options, takes_layouts=True)

    def inside(self, node: Any, context: Context) -> Iterator[tuple[Any, Context]]:
        """The items of a list, or those values of an object that are not handed down."""
        if not isinstance(node, dict):
            return ((item, context.of(item)) for item in items_of(node))
        own = self._with_settings(node)
        fields = own | self._computed(own)
        roles = find_roles(fields, None, self._options)
        names = [*roles.inherited.values(), *fields.keys() & {SPREAD}]
        # A key such as `ice` or `gravity` may also name a group of levels.
        handed = {name: fields[name] for name in names if not self._holds_records(fields[name])}
        context = context._replace(fields={**context.fields, **handed})
        height, width = (side or 0 for side in stated_sides(roles.values_in(fields)))
        if min(height, width) > 0:
            named = (roles.get(role) for role in SIZE_ROLES if role in self._options.names())
            size_fields = {name: fields[name] for name in named if name}
            context = context._replace(size=(height, width), size_fields=size_fields)
        return ((item, context.of(item, key)) for key, item in own.items() if key not in handed)

    def _computed(self, fields: dict[str, Any]) -> dict[str, Any]:
        reading = (each for each in expressions_of(self._options) if each.roots & fields.keys())
        with suppress(BadValue):
            return computed_fields(fields, reading)
        return {}

    def _holds_records(self, value: Any) -> bool:
        structure = self._structure
        return any(
            structure.has_rows(each) or structure.pack_keys(each)
            for each in (value, *items_of(value))
            if isinstance(each, dict)
        )

    def _with_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        """An object, with the rules in its `settings` or the like as fields of its own."""
        for key, inner in fields.items():
            if not isinstance(inner, dict) or plain_name(key) not in SETTINGS:
                continue
            names = find_roles(inner, None, self._options).play.values()
            if names and not self._holds_records(inner):
                rules = {name: inner[name] for name in names if not find_name(fields, [name])}
                others = {name: inner[name] for name in inner if name not in rules}
                fields = fields | {key: others or None} | rules
        return fields

    def give_to(self, record: Record, context: Context) -> Record:
        record.fields = fields = _with_defaults(self._with_settings(record.fields), context.fields)
        if context.size and not record.size:
            board = record.board_field or board_among(fields, self._options, record.place)
            is_sized = find_roles(fields, board, self._options).fields.keys() & SIZE_ROLES
            if not is_sized and not has_rows_of_its_own(fields.get(board or "")):
                record.size = context.size
                record.fields = fields | dict(context.size_fields)
        return record


def _with_defaults(fields: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A level's fields, and those of its pack for which it states no value itself."""
    if not defaults:
        return fields
    stated = [name for name, value in fields.items() if value is not None]
    inherited = {name: value for name, value in defaults.items() if not find_name(stated, [name])}
    kept = {name: value for name, value in fields.items() if not find_name(inherited, [name])}
    return kept | inherited
