"""Levels in any tree of objects, arrays and plain values, as JSON, XML and scripts give."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sichuan.importers.hints import holds_objects, may_hold_a_board, probable_flags
from sichuan.importers.nodes import Code, line_of
from sichuan.importers.records import Record, doubt, no_levels, unreadable
from sichuan.importers.signs import is_grid, may_hold_a_level
from sichuan.readers.cells import without_wrappers
from sichuan.readers.roles import (
    are_parameters,
    board_names,
    find_name,
    find_roles,
    no_column,
    only_board,
    plain_name,
)
from sichuan.readers.values import as_number, as_side
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import RULE_ROLES, ReadOptions

PACK_KEYS = ("levels", "boards", "stages", "puzzles", "maps", "layouts")
ABOUT_A_BOARD = ("solution", "hint", "solutions", "hints")  # fields whose cells are no part of it


class _Spot(NamedTuple):
    """Where in a document a value stands."""

    line: int
    key: str | None = None
    rules: dict[str, Any] = {}  # noqa: RUF012  the rule fields of the objects above it

    def of(self, value: Any, key: str | None = None) -> "_Spot":
        return _Spot(line_of(value, self.line), key, self.rules)


class Finder:
    """Tells the levels of a document from whatever else it holds."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self._options, self._keys_are_ids = options, keys_are_ids
        self._board_names = functools.lru_cache(64)(lambda names: board_names(names, options))

    def in_document(self, document: Any) -> Iterator[Record]:
        spot = _Spot(line_of(document, 1))
        if self._is_empty_pack(document):
            return iter(())
        if not self.shows_a_level(document):
            raise no_levels()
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
            return layouts._records(value, _Spot(line)) if layouts.board_keys(value) else iter(())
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
        inner = [each for each in fields.values() if isinstance(each, dict) or holds_objects(each)]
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
        return may_hold_a_level(node) or self._names_a_board(node)

    def has_records(self, node: Any) -> bool:
        """Whether there are levels with fields in it."""
        if isinstance(node, dict):
            return bool(self.board_keys(node)) or any(map(self.has_records, node.values()))
        return isinstance(node, list) and any(map(self.has_records, node))

    def has_layouts(self, node: Any) -> bool:
        return _LayoutFinder(self._options).has_records(node)

    def board_keys(self, fields: dict[str, Any]) -> list[str | None]:
        """The fields that may be the board, if this object is a level."""
        keys = [key for key in self._board_names(tuple(fields)) if not _is_height(key, fields[key])]
        boards = [key for key in keys if _is_board(fields[key]) or _is_odd_board(key, fields[key])]
        if not boards:
            return [key for key in keys if fields[key] is None]
        if self._is_a_pack(fields, [fields[key] for key in boards]):
            return []
        return [*([key for key in boards if isinstance(fields[key], list)] or boards)]

    def _is_a_pack(self, fields: dict[str, Any], boards: list[Any]) -> bool:
        """A pack may have a field such as `"layout": "square"`, or a map of its world."""
        pack = find_name(fields, PACK_KEYS)
        if any(isinstance(b, list) or re.search(r"[/,\n]", str(b)) or is_grid(b) for b in boards):
            return bool(pack and (self.has_records(fields[pack]) or _are_grids(fields[pack])))
        return bool(pack) or any(map(self.has_records, fields.values()))

    def _names_a_board(self, node: Any) -> bool:
        """Whether a field has a name that leaves no doubt, whatever it holds."""
        if not isinstance(node, dict):
            return isinstance(node, list) and any(map(self._names_a_board, node))
        if find_name(node, [self._options.board_column or "board", "grid"]):
            return True
        return are_parameters(node, self._options) or any(map(self._names_a_board, node.values()))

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
            shared = spot.rules.items()
            fields = fields | {name: rule for name, rule in shared if not find_name(fields, [name])}
        return Record(spot.line, fields, board, spot.key if self._keys_are_ids else None)

    def _inside(self, node: Any, spot: _Spot) -> list[tuple[Any, _Spot]]:
        """The values of an object or an array. An object's rules hold for all that is in it."""
        if not isinstance(node, dict):
            return [(item, spot.of(item)) for item in node]
        roles = find_roles(node, None, self._options).play
        rules = {name: node[name] for role, name in roles.items() if role in RULE_ROLES}
        rules = {name: rule for name, rule in rules.items() if not self.has_records(rule)}
        spot = spot._replace(rules=spot.rules | rules)
        return [(item, spot.of(item, key)) for key, item in node.items() if key not in rules]

    def _records(self, node: Any, spot: _Spot) -> Iterator[Record]:
        """The levels under a node that has some. A level's sibling without a board is a fault."""
        if isinstance(node, dict) and (keys := self.board_keys(node)):
            yield self._level(node, keys, spot)
            return
        items = self._inside(node, spot)
        levels = [item for item, _ in items if isinstance(item, dict) and self.board_keys(item)]
        usual_fields = {name for level in levels for name in level}
        is_pack = _is_pack_key(spot.key) or (isinstance(node, list) and bool(levels))
        for item, inner in items:
            if self._leads_to_records(item, inner.key):
                yield from self._records(item, inner)
            elif isinstance(item, dict) and (is_pack or usual_fields.intersection(item)):
                yield self._record(item, "board", inner)
            elif is_pack and (inner.key is None or isinstance(item, list) or is_grid(item)):
                yield from list(self._bare(item, inner)) or [self._record(item, "board", inner)]
            else:
                self._doubt_grids_in(item, inner)

    def _leads_to_records(self, item: Any, key: str | None) -> bool:
        if isinstance(item, dict) and find_name(item, PACK_KEYS):
            return True
        return self.has_records(item) or (isinstance(item, list | dict) and _is_pack_key(key))

    def _level(self, fields: dict[str, Any], keys: list[str | None], spot: _Spot) -> Record:
        board = only_board(keys, spot.line) if len(keys) > 1 else keys[0]  # type: ignore[arg-type]
        for key, value in fields.items():
            is_nested = isinstance(value, dict) or (key != board and holds_objects(value))
            if is_nested and plain_name(key) not in ABOUT_A_BOARD and self.has_records(value):
                self._doubt_grids_in(value, spot.of(value, key))
        return self._record(fields, board, spot)

    def _doubt_grids_in(self, value: Any, spot: _Spot) -> None:
        """What stands beside the levels may be their palette, or more of them."""
        if not self._options.board_column and holds_grid(value):
            raise doubt(
                spot.line,
                f"{spot.key or 'this'!r} holds a grid, which may be a level like the others or not",
                "write it as they are, or read only them with --field board=NAME",
            )

    def _bare(self, node: Any, spot: _Spot) -> Iterator[Record]:
        """Boards that stand by themselves in lists, or under their names."""
        if isinstance(node, dict):
            yield from self._bare_in_object(node, spot)
        elif isinstance(node, list) and not _is_board(node):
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
        names = (key for key in self._board_names(tuple(node)) if not _is_height(key, node[key]))
        packs = [*filter(None, [find_name(node, PACK_KEYS)]), *names]
        sides = [as_side(node.get(roles.fields.get(side, ""))) for side in ("height", "width")]
        size = self._options.size or (sides[0] or 0, sides[1] or 0)
        for value, inner in self._inside(node, spot):
            if inner.key in packs and _are_flat_boards(value, size):
                flat = ({"board": cells, "height": size[0], "width": size[1]} for cells in value)
                yield from (
                    self._record(fields, "board", inner.of(fields["board"])) for fields in flat
                )
            elif inner.key in packs:
                yield from self._bare(value, inner._replace(key=None))
            elif _may_be_boards(value, beside_a_pack=bool(packs)):
                yield from self._bare(value, inner)


class _LayoutFinder(Finder):
    """Where a document has no board, its levels are the records that say what to deal."""

    def board_keys(self, fields: dict[str, Any]) -> list[str | None]:
        if self._options.board_column or not are_parameters(fields, self._options):
            return []
        is_pack = any(map(self.has_records, fields.values()))
        return [] if is_pack or may_hold_a_board(fields, self._options) else [None]


def holds_grid(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(holds_grid, value.values()))
    return is_grid(value) or (isinstance(value, list) and any(map(holds_grid, value)))


def _up_to_a_board(records: Iterator[Record]) -> list[Record]:
    head = []
    for record in records:
        head.append(record)
        if record.fields.get("board"):
            break
    return head


def _is_pack_key(key: str | None) -> bool:
    return key is not None and plain_name(key) in PACK_KEYS


def _may_be_boards(value: Any, beside_a_pack: bool) -> bool:
    """Beside a list of levels, a list of words such as tags is no board, nor are its settings."""
    if isinstance(value, str):
        return is_grid(value) and (_is_joined(value) or not re.search(r"[\s,;]", value))
    if holds_grid(value):
        return True
    if beside_a_pack or holds_objects(value):
        return _has_rows_of_cells(value)
    return isinstance(value, list | dict)


def _is_board(value: Any) -> bool:
    """Whether a value is one board, rather than a collection of them or something else."""
    if not isinstance(value, list):
        return isinstance(value, str)
    rows = without_wrappers(value)
    if any(isinstance(row, dict) or _is_joined(row) for row in rows):
        return False
    cells = [cell for row in rows if isinstance(row, list) for cell in row if type(cell) is not int]
    if any(isinstance(cell, list | dict) for cell in cells):
        return False
    texts = (cell for cell in cells if isinstance(cell, str) and not isinstance(cell, Code))
    words = sum(len(text) > 1 and as_number(text) is None for text in texts)
    return 2 * words <= sum(len(row) for row in rows if isinstance(row, list))


def _is_joined(value: Any) -> bool:
    return isinstance(value, str) and ("/" in value or "\n" in value)


def _is_odd_board(key: str, value: Any) -> bool:
    """Under a name that can only mean one board, a number is one, and lists of words are cells."""
    is_odd = _has_rows_of_cells(value) or type(value) is int
    return is_odd and plain_name(key) in ("board", "grid")


def _is_height(key: str, value: Any) -> bool:
    """`rows` may be a board, or how many it has."""
    is_number = plain_name(key) == "rows" and not isinstance(value, list)
    return is_number and 0 < (as_side(value) or 0) <= MAX_SIDE


def _are_grids(value: Any) -> bool:
    return _has_rows_of_cells(value) and all(map(_has_rows_of_cells, value))


def _are_flat_boards(value: Any, size: tuple[int, int]) -> bool:
    if size[0] < 2 or not _has_rows_of_cells(value) or not _is_board(value):
        return False
    return all(len(cells) == math.prod(size) for cells in value)


def _has_rows_of_cells(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)
