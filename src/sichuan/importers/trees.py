"""Levels in any tree of objects, arrays and plain values, as JSON, XML and scripts give."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

from sichuan.importers import shapes
from sichuan.importers.hints import holds_objects, may_hold_a_board, probable_flags
from sichuan.importers.nodes import SPREAD, Unevaluated, line_of
from sichuan.importers.records import Record, doubt, no_levels, unreadable
from sichuan.importers.shapes import Size
from sichuan.importers.signs import (
    are_coordinates,
    has_size,
    holds_grid,
    is_grid,
    is_wording,
    may_hold_a_level,
)
from sichuan.importers.tiled import is_tiled, read_tiled
from sichuan.readers.roles import (
    are_parameters,
    board_names,
    find_name,
    find_roles,
    no_column,
    only_board,
    plain_name,
)
from sichuan.readers.values import as_side
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import ReadOptions

PACK_KEYS = ("levels", "boards", "stages", "puzzles", "maps", "layouts")
ABOUT_A_BOARD = (
    "solution",
    "hint",
    "solutions",
    "hints",
)  # fields whose cells are no part of it


_NO_LEVEL = "\0no level"
_SETTINGS = (
    "rules",
    "settings",
    "config",
    "options",
)  # objects whose rules are their parent's


class _Spot(NamedTuple):
    """Where in a document a value stands, and what the objects above it say of all their levels."""

    line: int
    key: str | None = None
    rules: Mapping[str, Any] = MappingProxyType({})  # their ice too
    size: Size | None = None

    def of(self, value: Any, key: str | None = None) -> "_Spot":
        return _Spot(line_of(value, self.line), key, self.rules, self.size)


class Finder:
    """Tells the levels of a document from whatever else it holds."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self._options, self._keys_are_ids = options, keys_are_ids
        self._board_names = functools.lru_cache(64)(
            lambda names: board_names(names, options)
        )

    def in_document(self, document: Any) -> Iterator[Record]:
        if self._is_empty_pack(document):
            return iter(())
        if not self.shows_a_level(document):
            raise no_levels()
        return self.levels_in(document)

    def levels_in(self, document: Any) -> Iterator[Record]:
        """Those of a document that is known to be meant for levels."""
        spot = _Spot(line_of(document, 1))
        if self.has_records(document):
            return self._records(document, spot)
        boards = iter(()) if self._options.board_column else self._bare(document, spot)
        head = _up_to_a_board(boards)
        if head and is_grid(head[-1].fields.get("board")):
            return itertools.chain(head, boards)
        layouts = _LayoutFinder(self._options, self._keys_are_ids)
        if layouts.has_records(document):
            return layouts._records(document, spot)
        if not (head and head[-1].fields.get("board")):
            raise self.why_no_level(document, spot.line)
        return itertools.chain(head, boards)

    def in_line(self, value: Any, line: int) -> Iterator[Record]:
        """Those of one line of JSON Lines."""
        if self.has_records(value):
            return self._records(value, _Spot(line))
        if isinstance(value, dict):
            layouts = _LayoutFinder(self._options)
            return (
                layouts._records(value, _Spot(line))
                if layouts.board_keys(value)
                else iter(())
            )
        return self._bare(value, _Spot(line))

    def without_board(self, value: Any, line: int) -> Record:
        return self._record(value, "board", _Spot(line))

    def why_no_level(self, value: Any, line: int) -> Refusal:
        while isinstance(value, list) and value:
            value = value[0]
        fields = value if isinstance(value, dict) else {}
        if key := find_name(fields, PACK_KEYS):
            return self.why_no_level(fields[key], line)
        hint = probable_flags(fields, self._options)
        inner = [
            each
            for each in fields.values()
            if isinstance(each, dict) or holds_objects(each)
        ]
        if inner and not hint:
            if are_parameters(fields, self._options):
                problem = "its tiles seem to be listed one by one"
                return unreadable(line, problem, "read it with an --adapter")
            return self.why_no_level(max(inner, key=len), line)
        if not hint and (names := self._board_names(tuple(fields))):
            problem = f"{names[0]!r} holds no rows of cells"
            return unreadable(line, problem, "write the board as a grid")
        return no_column("board", self._options.board_column, fields, line, hint)

    def shows_a_level(self, node: Any) -> bool:
        """Whether it has a sign of one. A field called `data` or `map` alone is none."""
        return (
            shapes.are_faulty_boards(node)
            or self._names_a_board(node)
            or may_hold_a_level(node)
        )

    def has_records(self, node: Any) -> bool:
        """Whether there are levels with fields in it."""
        if isinstance(node, dict):
            is_level = bool(self.board_keys(node)) or is_tiled(node)
            return is_level or any(map(self.has_records, node.values()))
        return isinstance(node, list) and any(map(self.has_records, node))

    def has_layouts(self, node: Any) -> bool:
        return _LayoutFinder(self._options).has_records(node)

    def board_keys(self, fields: dict[str, Any]) -> list[str | None]:
        """The fields that may be the board, if this object is a level."""
        keys = [
            key
            for key in self._board_names(tuple(fields))
            if not shapes.is_height(key, fields[key])
        ]
        boards = [
            key
            for key in keys
            if shapes.is_board(fields[key]) or shapes.is_odd_board(key, fields[key])
        ]
        if not boards:
            return [key for key in keys if fields[key] is None]
        if self._is_a_pack(fields, [fields[key] for key in boards]):
            return []
        return [*([key for key in boards if isinstance(fields[key], list)] or boards)]

    def _is_a_pack(self, fields: dict[str, Any], boards: list[Any]) -> bool:
        """A pack may have a field such as `"layout": "square"`, or a map of its world."""
        pack = find_name(fields, PACK_KEYS)
        if any(
            isinstance(b, list) or re.search(r"[/,\n]", str(b)) or is_grid(b)
            for b in boards
        ):
            return bool(
                pack
                and (self.has_records(fields[pack]) or shapes.are_grids(fields[pack]))
            )
        return bool(pack) or any(map(self.has_records, fields.values()))

    def _names_a_board(self, node: Any) -> bool:
        """Whether a field has a board's name, and holds what could be a faulty one."""
        if not isinstance(node, dict):
            return isinstance(node, list) and any(map(self._names_a_board, node))
        if (pack := find_name(node, PACK_KEYS)) and shapes.are_faulty_boards(
            node[pack]
        ):
            return True
        for name in self._board_names(tuple(node)):
            is_sure = self._options.board_column or plain_name(name) in (
                "board",
                "grid",
            )
            if shapes.has_cells(node[name]) or (is_sure and not is_wording(node[name])):
                return True
        return are_parameters(node, self._options) or any(
            map(self._names_a_board, node.values())
        )

    @staticmethod
    def _is_empty_pack(document: Any) -> bool:
        if not isinstance(document, dict):
            return document == []
        others = dict(document)
        is_empty = not others or others.pop(find_name(others, PACK_KEYS), None) == []
        return is_empty and not may_hold_a_level(others)

    def _record(self, value: Any, board: str | None, spot: _Spot) -> Record:
        fields = value if isinstance(value, dict) else {}
        if spot.rules:
            stated = [name for name in fields if fields[name] is not None]
            shared = {
                n: rule for n, rule in spot.rules.items() if not find_name(stated, [n])
            }
            fields = {
                n: fields[n] for n in fields if not find_name(shared, [n])
            } | shared
        record = Record(
            spot.line, fields, board, spot.key if self._keys_are_ids else None
        )
        if spot.size and shapes.is_flat(fields.get(board or ""), spot.size):
            roles = find_roles(fields, board, self._options)
            record.size = (
                None if roles.get("height") or roles.get("width") else spot.size
            )
        return record

    def _with_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        """An object, with the rules in its `settings` or the like as fields of its own."""
        for key, inner in fields.items():
            if not isinstance(inner, dict) or plain_name(key) not in _SETTINGS:
                continue
            names = find_roles(inner, None, self._options).play.values()
            if names and not self.has_records(inner):
                rules = {
                    name: inner[name] for name in names if not find_name(fields, [name])
                }
                others = {name: inner[name] for name in inner if name not in rules}
                fields = fields | {key: others or None} | rules
        return fields

    def _size_in(self, fields: dict[str, Any]) -> Size | None:
        roles = find_roles(fields, None, self._options)
        height, width = (
            as_side(fields.get(roles.get(side) or "")) for side in ("height", "width")
        )
        return (height, width) if height and width and min(height, width) > 0 else None

    def _inside(self, node: Any, spot: _Spot) -> Iterator[tuple[Any, _Spot]]:
        """The values of an object or an array. An object's rules hold for all that is in it."""
        if not isinstance(node, dict):
            return ((item, spot.of(item)) for item in node)
        node = self._with_settings(node)
        rules = {SPREAD: node[SPREAD]} if SPREAD in node else {}
        for role, name in find_roles(node, None, self._options).play.items():
            if (
                shapes.has_cells(node[name])
                if role == "ice"
                else not self.has_records(node[name])
            ):
                rules[name] = node[name]
        spot = spot._replace(
            rules={**spot.rules, **rules}, size=self._size_in(node) or spot.size
        )
        return (
            (item, spot.of(item, key)) for key, item in node.items() if key not in rules
        )

    def _records(self, node: Any, spot: _Spot) -> Iterator[Record]:
        """The levels under a node that has some."""
        if is_tiled(node):
            yield from (
                replace(each, place=spot.line)
                for each in read_tiled(node, self._options)
            )
        elif (board := self._board_of(node, spot.line)) != _NO_LEVEL:
            yield self._level(node, board, spot)
        else:
            yield from self._records_inside(node, spot)

    def _records_inside(self, node: Any, spot: _Spot) -> Iterator[Record]:
        """A level's sibling without a board is a fault."""
        items = [item for item, _ in self._inside(node, spot)]
        # Only the name is held for each level, since a pack may have half a million.
        boards = [self._board_of(item, spot.of(item).line) for item in items]
        levels = [
            item
            for item, board in zip(items, boards, strict=True)
            if board != _NO_LEVEL
        ]
        usual_fields = {name for level in levels for name in level}
        written_out = sum(not isinstance(item, Unevaluated) for item in items)
        is_pack = _is_pack_key(spot.key) or (isinstance(node, list) and bool(levels))
        has_only_levels = is_pack or 0 < len(levels) == written_out
        for (item, inner), board in zip(self._inside(node, spot), boards, strict=True):
            if board != _NO_LEVEL:
                yield self._level(item, board, inner)
            elif self._leads_to_records(item, inner.key):
                yield from self._records(item, inner)
            elif isinstance(item, dict) and (
                is_pack or usual_fields.intersection(item)
            ):
                yield self._record(item, "board", inner)
            elif (has_only_levels and shapes.is_call(item)) or (
                is_pack and shapes.is_entry(item, inner.key)
            ):
                yield from list(self._bare(item, inner)) or [
                    self._record(item, "board", inner)
                ]
            else:
                self._doubt_grids_in(item, inner)

    def _leads_to_records(self, item: Any, key: str | None) -> bool:
        if isinstance(item, dict) and find_name(item, PACK_KEYS):
            return True
        return self.has_records(item) or (
            isinstance(item, list | dict) and _is_pack_key(key)
        )

    def _board_of(self, value: Any, line: int) -> str | None:
        """The name of a level's board, None for a layout that has none, or else `_NO_LEVEL`."""
        keys = self.board_keys(value) if isinstance(value, dict) else []
        if len(keys) > 1:
            return only_board(list(map(str, keys)), line)
        return keys[0] if keys else _NO_LEVEL

    def _level(self, fields: dict[str, Any], board: str | None, spot: _Spot) -> Record:
        for key, value in fields.items():
            is_nested = isinstance(value, dict) or (
                key != board and holds_objects(value)
            )
            if (
                is_nested
                and plain_name(key) not in ABOUT_A_BOARD
                and self.has_records(value)
            ):
                self._doubt_grids_in(value, spot.of(value, key))
        return self._record(self._with_settings(fields), board, spot)

    def _doubt_grids_in(self, value: Any, spot: _Spot) -> None:
        """What stands beside the levels may be their palette, or more of them."""
        is_turned_off = self._options.names().get(plain_name(spot.key or "")) == ""
        if self._options.board_column or is_turned_off:
            return
        if holds_grid(value) or (
            holds_objects(value) and any(map(self._is_like_a_level, value))
        ):
            raise doubt(
                spot.line,
                f"{spot.key or 'this'!r} holds a grid or a size, which may be a level or not",
                "write it as the others are, or read only those with --field board=NAME",
            )

    def _is_like_a_level(self, value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        has_flat_board = has_size(value) and may_hold_a_board(value, self._options)
        has_listed_tiles = any(
            are_coordinates(value[n]) for n in self._board_names(tuple(value))
        )
        return (
            has_flat_board or has_listed_tiles or are_parameters(value, self._options)
        )

    def _bare(self, node: Any, spot: _Spot) -> Iterator[Record]:
        """Boards that stand by themselves in lists, or under their names."""
        if isinstance(node, dict):
            yield from self._bare_in_object(node, spot)
        elif isinstance(node, list) and not shapes.is_board(node):
            for item, inner in self._inside(node, spot):
                if isinstance(item, dict) or item is None or item == []:
                    yield self._record(item, "board", inner)
                else:
                    yield from self._bare(item, inner)
        elif node and isinstance(node, list | str):
            yield self._record({"board": node}, "board", spot)

    def _bare_in_object(self, node: dict[str, Any], spot: _Spot) -> Iterator[Record]:
        roles = find_roles(node, None, self._options)
        if "ice" in roles.fields and is_grid(node[roles.fields["ice"]]):
            raise self.why_no_level(node, spot.line)
        names = (
            key
            for key in self._board_names(tuple(node))
            if not shapes.is_height(key, node[key])
        )
        packs = [*filter(None, [find_name(node, PACK_KEYS)]), *names]
        size = self._options.size or self._size_in(node)
        is_pack = any(map(shapes.is_joined_grid, node.values()))
        for value, inner in self._inside(node, spot):
            if inner.key in packs and size and shapes.are_flat_boards(value, size):
                for cells in value:
                    fields = {"board": cells, "height": size[0], "width": size[1]}
                    yield self._record(fields, "board", inner.of(cells))
            elif inner.key in packs:
                yield from self._bare(value, inner._replace(key=None))
            elif shapes.may_be_boards(value, bool(packs)) or (
                is_pack and shapes.is_mistyped(value)
            ):
                yield from self._bare(value, inner)


class _LayoutFinder(Finder):
    """Where a document has no board, its levels are the records that say what to deal."""

    def board_keys(self, fields: dict[str, Any]) -> list[str | None]:
        if self._options.board_column or not are_parameters(fields, self._options):
            return []
        is_pack = any(map(self.has_records, fields.values()))
        return [] if is_pack or may_hold_a_board(fields, self._options) else [None]


def _up_to_a_board(records: Iterator[Record]) -> list[Record]:
    head = []
    for record in records:
        head.append(record)
        if record.fields.get("board"):
            break
    return head


def _is_pack_key(key: str | None) -> bool:
    return key is not None and plain_name(key) in PACK_KEYS
