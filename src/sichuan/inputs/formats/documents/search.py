"""Levels in any tree of objects, arrays and plain values, as JSON, XML and scripts give."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

from sichuan.inputs.boards.expressions import computed_fields, expressions_of
from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.roles import (
    are_parameters,
    board_names,
    find_name,
    find_roles,
    no_column,
    only_board,
    plain_name,
)
from sichuan.inputs.boards.values import BadValue
from sichuan.inputs.formats.documents import shapes
from sichuan.inputs.formats.documents.nodes import SPREAD, Object, Unevaluated, line_of
from sichuan.inputs.formats.documents.tiled import is_tiled, read_tiled
from sichuan.inputs.formats.records import HeightAndWidth, Record, doubt, no_levels, unreadable
from sichuan.inputs.formats.signs import (
    FEWEST_CELLS,
    are_coordinates,
    has_size,
    holds_grid,
    holds_objects,
    is_grid,
    is_wording,
    may_hold_a_level,
)
from sichuan.inputs.formats.sizes import count_cells, may_hold_a_board, stated_size
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import MASK_ROLES, ReadOptions

PACK_KEYS = ("levels", "boards", "stages", "puzzles", "maps", "layouts")
ABOUT_A_BOARD = ("solution", "hint", "solutions", "hints")  # fields whose cells are no part of it

_NOT_A_LEVEL = "\0no level"  # in the place of a board's name, where None means a layout
_SIZE_ROLES = ("height", "width", "size")
_SETTINGS = ("rules", "settings", "config", "options")  # objects whose rules are their parent's


class _Context(NamedTuple):
    """Where in a document a value stands, and what the objects above it say of all their levels."""

    line: int
    key: str | None = None
    rules: Mapping[str, Any] = MappingProxyType({})  # their ice too
    size: HeightAndWidth | None = None
    size_fields: Mapping[str, Any] = MappingProxyType({})  # that gave it, if --field names them

    def of(self, value: Any, key: str | None = None) -> "_Context":
        """That of a value inside this one."""
        return _Context(line_of(value, self.line), key, self.rules, self.size, self.size_fields)


class _Siblings(NamedTuple):
    """The values of one object or array, which tell what an odd one among them is meant as."""

    are_a_pack: bool
    are_all_levels: bool  # but for a script's expressions
    field_names: set[str]  # of the levels among them

    def expect_a_record(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return False
        return self.are_a_pack or not self.field_names.isdisjoint(item)

    def expect_a_board(self, item: Any, key: str | None) -> bool:
        if shapes.is_call(item) and (self.are_a_pack or self.are_all_levels):
            return True
        return self.are_a_pack and shapes.is_meant_as_a_level(item, key)


def _describe_siblings(
    parent: Any, key: str | None, items: list[Any], boards: list[str | None]
) -> _Siblings:
    levels = [item for item, board in zip(items, boards, strict=True) if board != _NOT_A_LEVEL]
    written_out = sum(1 for item in items if not isinstance(item, Unevaluated))
    return _Siblings(
        are_a_pack=is_pack_key(key) or (isinstance(parent, list) and bool(levels)),
        are_all_levels=0 < len(levels) == written_out,
        field_names={name for level in levels for name in level},
    )


class Finder:
    """Tells the levels of a document from whatever else it holds."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self._options = options
        self._keys_are_ids = keys_are_ids
        self._expressions = expressions_of(options)
        self._board_names = functools.lru_cache(64)(lambda names: board_names(names, options))

    def in_document(self, document: Any) -> Iterator[Record]:
        if _is_empty_pack(document):
            return iter(())
        if not self.shows_a_level(document):
            raise no_levels()
        return self.levels_in(document)

    def levels_in(self, document: Any) -> Iterator[Record]:
        """The levels of a document that is known to be meant for them.

        In order of preference: records with a board, bare grids, layouts, and faulty bare boards.
        """
        context = _Context(line_of(document, 1))
        if self.has_records(document):
            return self._records(document, context)
        boards = iter(()) if self._options.board_column else self._bare(document, context)
        head = _up_to_a_board(boards)
        first_board = head[-1].fields.get("board") if head else None
        if is_grid(first_board):
            return itertools.chain(head, boards)
        layouts = _LayoutFinder(self._options, self._keys_are_ids)
        if layouts.has_records(document):
            return layouts._records(document, context)
        if not first_board:
            raise self.why_no_level(document, context.line)
        return itertools.chain(head, boards)

    def in_line(self, value: Any, line: int) -> Iterator[Record]:
        """The levels of one line of JSON Lines."""
        if self.has_records(value):
            return self._records(value, _Context(line))
        if isinstance(value, dict):
            layouts = _LayoutFinder(self._options)
            return (
                layouts._records(value, _Context(line)) if layouts.board_keys(value) else iter(())
            )
        return self._bare(value, _Context(line))

    def without_board(self, value: Any, line: int) -> Record:
        return self._record(value, "board", _Context(line))

    def why_no_level(self, value: Any, line: int) -> Refusal:
        fields = _first_fields(value)
        inner = [each for each in fields.values() if isinstance(each, dict) or holds_objects(each)]
        if inner and not _may_be_a_record(fields):
            return self.why_no_level(max(inner, key=len), line)
        if names := self._keys_named_as_boards(fields):
            problem = f"{names[0]!r} holds no rows of cells"
            return unreadable(line, problem, "write the board as a grid")
        return no_column("board", self._options.board_column, fields, line)

    def shows_a_level(self, node: Any) -> bool:
        """Whether it has a sign of one. A field called `data` or `map` alone is none."""
        return shapes.are_faulty_boards(node) or self._names_a_board(node) or may_hold_a_level(node)

    def has_records(self, node: Any) -> bool:
        """Whether there are levels with fields in it."""
        if isinstance(node, dict):
            is_level = bool(self.board_keys(node)) or is_tiled(node)
            return is_level or any(map(self.has_records, node.values()))
        return isinstance(node, list) and any(map(self.has_records, node))

    def has_layouts(self, node: Any) -> bool:
        return _LayoutFinder(self._options).has_records(node)

    def board_keys(self, fields: dict[str, Any]) -> Sequence[str | None]:
        """The fields that may be the board, if this object is a level. Lists go before texts."""
        self._compute_fields(fields)
        keys = self._keys_named_as_boards(fields)
        boards = [
            key
            for key in keys
            if shapes.is_board(fields[key]) or shapes.is_board_by_name(key, fields[key])
        ]
        boards = boards or [
            key for key in keys if isinstance(fields[key], list) and self._lists_cells(fields[key])
        ]
        if not boards:
            return [key for key in keys if fields[key] is None]
        if self._is_a_pack(fields, [fields[key] for key in boards]):
            return []
        return [key for key in boards if isinstance(fields[key], list)] or boards

    def _compute_fields(self, fields: dict[str, Any]) -> None:
        """Add the values of the expressions that read this object, if it is the document's own.

        One that fails is left for the level's own row to report.
        """
        if self._expressions and isinstance(fields, Object):
            reading = (each for each in self._expressions if not each.roots.isdisjoint(fields))
            with suppress(BadValue):
                fields.update(computed_fields(fields, reading))

    def _lists_cells(self, value: Any) -> bool:
        """Levels may have positions too, on a map of the game's world."""
        cells = as_listed(value)
        return cells is not None and not self.has_records(cells) and not self.has_layouts(cells)

    def _keys_named_as_boards(self, fields: dict[str, Any]) -> list[str]:
        names = self._board_names(tuple(fields))
        return [key for key in names if not shapes.is_height(key, fields[key])]

    def _is_a_pack(self, fields: dict[str, Any], boards: list[Any]) -> bool:
        """A pack may have a field such as `"layout": "square"`, or a map of its world."""
        pack = find_name(fields, PACK_KEYS)
        if not any(map(_is_more_than_a_word, boards)):
            return bool(pack) or any(map(self.has_records, fields.values()))
        if not pack:
            return False
        return self.has_records(fields[pack]) or shapes.are_grids(fields[pack])

    def _names_a_board(self, node: Any) -> bool:
        """Whether a field has a board's name, and holds what could be a faulty one."""
        if not isinstance(node, dict):
            return isinstance(node, list) and any(map(self._names_a_board, node))
        self._compute_fields(node)
        pack = find_name(node, PACK_KEYS)
        if pack and shapes.are_faulty_boards(node[pack]):
            return True
        for name in self._board_names(tuple(node)):
            is_sure = self._options.board_column or shapes.can_only_name_a_board(name)
            if shapes.has_cells(node[name]) or (is_sure and not is_wording(node[name])):
                return True
        return are_parameters(node, self._options) or any(map(self._names_a_board, node.values()))

    def _record(self, value: Any, board: str | None, context: _Context) -> Record:
        fields = value if isinstance(value, dict) else {}
        if context.rules:
            fields = _with_rules(fields, context.rules)
        record = Record(context.line, fields, board, context.key if self._keys_are_ids else None)
        if context.size and _needs_a_size(record, context.size):
            roles = find_roles(fields, board, self._options)
            if roles.fields.keys().isdisjoint(_SIZE_ROLES):
                record.size = context.size
                record.fields = fields | dict(context.size_fields)
        return record

    def _with_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        """An object, with the rules in its `settings` or the like as fields of its own."""
        for key, inner in fields.items():
            if not isinstance(inner, dict) or plain_name(key) not in _SETTINGS:
                continue
            names = find_roles(inner, None, self._options).play.values()
            if names and not self.has_records(inner):
                rules = {name: inner[name] for name in names if not find_name(fields, [name])}
                others = {name: inner[name] for name in inner if name not in rules}
                fields = fields | {key: others or None} | rules
        return fields

    def _size_in(self, fields: dict[str, Any]) -> HeightAndWidth | None:
        size = stated_size(fields, find_roles(fields, None, self._options))
        return size if min(size) > 0 else None

    def _inside(self, node: Any, context: _Context) -> Iterator[tuple[Any, _Context]]:
        """The values of an object or an array. An object's rules hold for all that is in it."""
        if not isinstance(node, dict):
            return ((item, context.of(item)) for item in node)
        self._compute_fields(node)
        node = self._with_settings(node)
        rules = {SPREAD: node[SPREAD]} if SPREAD in node else {}
        for role, name in find_roles(node, None, self._options).inherited.items():
            if self._is_a_rule(role, node[name]):
                rules[name] = node[name]
        context = context._replace(rules={**context.rules, **rules})
        if size := self._size_in(node):
            named = (find_name(node, [self._options.names().get(role, "")]) for role in _SIZE_ROLES)
            fields = {name: node[name] for name in named if name}
            context = context._replace(size=size, size_fields=fields)
        return ((item, context.of(item, key)) for key, item in node.items() if key not in rules)

    def _is_a_rule(self, role: str, value: Any) -> bool:
        """A key such as `ice` or `gravity` may also name a group of levels."""
        if role in MASK_ROLES:
            return shapes.has_cells(value) or self._lists_cells(value)
        return not self.has_records(value)

    def _records(self, node: Any, context: _Context) -> Iterator[Record]:
        """The levels under a node that has some."""
        if is_tiled(node):
            yield from (
                replace(each, place=context.line) for each in read_tiled(node, self._options)
            )
            return
        board = self._board_of(node, context.line)
        if board == _NOT_A_LEVEL:
            yield from self._records_inside(node, context)
        else:
            yield self._level(node, board, context)

    def _records_inside(self, node: Any, context: _Context) -> Iterator[Record]:
        items = [item for item, _ in self._inside(node, context)]
        # Only the name is held for each level, since a pack may have half a million.
        boards = [self._board_of(item, context.of(item).line) for item in items]
        siblings = _describe_siblings(node, context.key, items, boards)
        for (item, inner), board in zip(self._inside(node, context), boards, strict=True):
            if board == _NOT_A_LEVEL:
                yield from self._beside_levels(item, inner, siblings)
            else:
                yield self._level(item, board, inner)

    def _beside_levels(self, item: Any, context: _Context, siblings: _Siblings) -> Iterator[Record]:
        """What is no level itself may hold levels, be a faulty one, or be something else."""
        if self._leads_to_records(item, context.key):
            yield from self._records(item, context)
        elif siblings.expect_a_record(item):
            yield self._record(item, "board", context)
        elif siblings.expect_a_board(item, context.key):
            yield from list(self._bare(item, context)) or [self._record(item, "board", context)]
        else:
            self._doubt_grids_in(item, context)

    def _leads_to_records(self, item: Any, key: str | None) -> bool:
        if isinstance(item, dict) and find_name(item, PACK_KEYS):
            return True
        return self.has_records(item) or (isinstance(item, list | dict) and is_pack_key(key))

    def _board_of(self, value: Any, line: int) -> str | None:
        """The name of a level's board, None for a layout that has none, or else `_NOT_A_LEVEL`."""
        keys = self.board_keys(value) if isinstance(value, dict) else []
        if len(keys) > 1:
            return only_board(list(map(str, keys)), line)
        return keys[0] if keys else _NOT_A_LEVEL

    def _level(self, fields: dict[str, Any], board: str | None, context: _Context) -> Record:
        for key, value in fields.items():
            is_nested = isinstance(value, dict) or (key != board and holds_objects(value))
            if is_nested and plain_name(key) not in ABOUT_A_BOARD and self.has_records(value):
                self._doubt_grids_in(value, context.of(value, key))
        return self._record(self._with_settings(fields), board, context)

    def _doubt_grids_in(self, value: Any, context: _Context) -> None:
        """What stands beside the levels may be their palette, or more of them."""
        is_turned_off = self._options.names().get(plain_name(context.key or "")) == ""
        if self._options.board_column or is_turned_off:
            return
        if holds_grid(value) or (holds_objects(value) and any(map(self._is_like_a_level, value))):
            raise doubt(
                context.line,
                f"{context.key or 'this'!r} holds a grid or a size, which may be a level or not",
                "write it as the others are, or read only those with --field board=NAME",
            )

    def _is_like_a_level(self, value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        has_flat_board = has_size(value) and may_hold_a_board(value, self._options)
        has_listed_tiles = any(are_coordinates(value[n]) for n in self._board_names(tuple(value)))
        return has_flat_board or has_listed_tiles or are_parameters(value, self._options)

    def _bare(self, node: Any, context: _Context) -> Iterator[Record]:
        """Boards that stand by themselves in lists, or under their names."""
        if isinstance(node, dict):
            yield from self._bare_in_object(node, context)
        elif isinstance(node, list) and not shapes.is_board(node):
            for item, inner in self._inside(node, context):
                if isinstance(item, dict) or item is None or item == []:
                    yield self._record(item, "board", inner)
                else:
                    yield from self._bare(item, inner)
        elif node and isinstance(node, list | str):
            yield self._record({"board": node}, "board", context)

    def _bare_in_object(self, node: dict[str, Any], context: _Context) -> Iterator[Record]:
        ice = find_roles(node, None, self._options).get("ice")
        if ice is not None and is_grid(node[ice]):
            raise self.why_no_level(node, context.line)
        packs = self._keys_named_as_boards(node)
        if pack := find_name(node, PACK_KEYS):
            packs.append(pack)
        size = self._options.size or self._size_in(node)
        has_joined_grids = any(map(shapes.is_joined_grid, node.values()))
        for value, inner in self._inside(node, context):
            if inner.key in packs:
                yield from self._bare_in_pack(value, inner, size)
            elif shapes.may_be_boards(value, beside_a_pack=bool(packs)) or (
                has_joined_grids and shapes.is_mistyped(value)
            ):
                yield from self._bare(value, inner)

    def _bare_in_pack(
        self, pack: Any, context: _Context, size: HeightAndWidth | None
    ) -> Iterator[Record]:
        if not (size and shapes.are_flat_boards(pack, size)):
            yield from self._bare(pack, context._replace(key=None))
            return
        height, width = size
        for cells in pack:
            fields = {"board": cells, "height": height, "width": width}
            yield self._record(fields, "board", context.of(cells))


class _LayoutFinder(Finder):
    """Where a document has no board, its levels are the records that say what to deal."""

    def board_keys(self, fields: dict[str, Any]) -> Sequence[str | None]:
        self._compute_fields(fields)
        if self._options.board_column or not are_parameters(fields, self._options):
            return []
        is_pack = any(
            self.has_records(each) for each in fields.values() if not self._is_a_part(each)
        )
        return [] if is_pack or may_hold_a_board(fields, self._options) else [None]

    def _is_a_part(self, value: Any) -> bool:
        """Whether it is an object that only holds some of a layout's obstacles."""
        if not isinstance(value, dict) or any(map(self.has_records, value.values())):
            return False
        return find_roles(value, None, self._options).fields.keys() <= set(MASK_ROLES)

    def _record(self, value: Any, board: str | None, context: _Context) -> Record:
        """Among layouts that list their obstacles, one that lists none is all slots."""
        if isinstance(value, dict) and self._options.names_any(MASK_ROLES):
            board = None
        return super()._record(value, board, context)


def _needs_a_size(record: Record, size: HeightAndWidth) -> bool:
    """Whether its board has no rows of its own, so that it takes the size of its pack."""
    return (
        not record.board_field
        or shapes.is_flat(record.board, size)
        or bool(as_listed(record.board))
    )


def _is_empty_pack(document: Any) -> bool:
    if not isinstance(document, dict):
        return document == []
    if not document:
        return True
    pack = find_name(document, PACK_KEYS)
    if not pack or document[pack] != []:
        return False
    return not may_hold_a_level(document)


def _may_be_a_record(fields: dict[str, Any]) -> bool:
    """Whether an object shows a level in its own fields, rather than in an object inside it."""
    values = fields.values()
    if has_size(fields) or any(map(are_coordinates, values)):
        return True
    return any(count_cells(each) >= FEWEST_CELLS for each in values if not holds_objects(each))


def _first_fields(value: Any) -> dict[str, Any]:
    """Those of what would be the first level, inside any lists and packs."""
    while isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return {}
    pack = find_name(value, PACK_KEYS)
    return _first_fields(value[pack]) if pack else value


def _is_more_than_a_word(board: Any) -> bool:
    return isinstance(board, list) or bool(re.search(r"[/,\n]", str(board))) or is_grid(board)


def _with_rules(fields: dict[str, Any], rules: Mapping[str, Any]) -> dict[str, Any]:
    """A level's fields, and those of its pack's rules for which it states no value itself."""
    stated = [name for name, value in fields.items() if value is not None]
    inherited = {name: rule for name, rule in rules.items() if not find_name(stated, [name])}
    kept = {name: value for name, value in fields.items() if not find_name(inherited, [name])}
    return kept | inherited


def _up_to_a_board(records: Iterator[Record]) -> list[Record]:
    head = []
    for record in records:
        head.append(record)
        if record.fields.get("board"):
            break
    return head


def is_pack_key(key: str | None) -> bool:
    return key is not None and plain_name(key) in PACK_KEYS
