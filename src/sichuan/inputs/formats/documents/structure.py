"""What a value of a document is, by its names and its structure. No cell is judged."""

import functools
from collections.abc import Callable
from itertools import chain
from typing import Any

from sichuan.inputs.boards.cells import is_one_board, is_several_rows, without_wrappers
from sichuan.inputs.boards.expressions import with_computed_names
from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.roles import (
    board_names,
    find_roles,
    may_be_a_board,
    plain_name,
    states_a_layout,
)
from sichuan.inputs.formats.documents.nodes import Unevaluated, items_of, values_in
from sichuan.inputs.formats.documents.tiled import is_tiled
from sichuan.schemas.options import ReadOptions

PACK_KEYS = ("levels", "boards", "stages", "puzzles", "maps", "layouts")


class Structure:
    """With `takes_layouts`, a size or listed cells make a record, as a board does."""

    def __init__(self, options: ReadOptions, takes_layouts: bool = False) -> None:
        self.options = options
        self._takes_layouts = takes_layouts
        self._telling = functools.lru_cache(256)(self._telling_names)

    def _telling_names(self, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """Those that may be pack keys, and those that may be the board's."""
        claimed = set(map(plain_name, self.options.names().values()))
        boards = board_names(with_computed_names(names, self.options), self.options)
        wanted = {*PACK_KEYS, "data"} - claimed
        return [name for name in names if plain_name(name) in wanted], boards

    def pack_keys(self, value: Any) -> list[str]:
        if not isinstance(value, dict):
            return []
        names, _ = self._telling(tuple(value))
        return [name for name in names if self._is_a_pack(name, value[name])]

    def _is_a_pack(self, name: str, value: Any) -> bool:
        if not isinstance(value, list | dict):
            return False
        if plain_name(name) != "data":
            return True
        has_boards = (
            isinstance(value, list) and not self.is_bare(value) and self.holds_boards(value)
        )
        return has_boards or any(map(self.is_record, items_of(value)))

    def is_record(self, value: Any) -> bool:
        if not isinstance(value, dict) or self.pack_keys(value):
            return False
        if self.has_board(value):
            return True
        names = with_computed_names(value, self.options)
        return self._takes_layouts and states_a_layout(names, self.options)

    def has_board(self, fields: dict[str, Any]) -> bool:
        _, names = self._telling(tuple(fields))
        are_boards = (
            name not in fields or may_be_a_board(name, fields[name], self.options) for name in names
        )
        return any(are_boards) or is_tiled(fields)

    def has_rows(self, fields: dict[str, Any]) -> bool:
        """Whether its board is more than a word, or nothing."""
        _, names = self._telling(tuple(fields))
        values = [fields.get(name, "/") for name in names]
        return any(is_several_rows(each) or (isinstance(each, list) and each) for each in values)

    def is_level_or_pack(self, value: Any) -> bool:
        """Whether it is one for sure. A word under a name such as `map` is not enough."""
        if not isinstance(value, dict):
            return False
        return bool(self.pack_keys(value)) or (self.has_board(value) and self.has_rows(value))

    def holds_levels(self, value: Any, also: Callable[[Any], bool] = lambda _: False) -> bool:
        """Whether it has a level or a pack at any depth, or something that `also` counts."""
        return any(self.is_level_or_pack(each) or also(each) for each in values_in(value))

    def is_bare(self, value: Any) -> bool:
        """Whether it stands for one board, valid or not, and has no fields."""
        if isinstance(value, list):
            return is_one_board(value, self.options) or self._lists_cells(value)
        return not isinstance(value, dict)

    def _lists_cells(self, value: list[Any]) -> bool:
        """Levels may have positions too, on a map of the game's world."""
        items = [item for item in as_listed(value) or () if isinstance(item, dict)]
        are_levels = (self.has_board(item) or states_a_layout(item, self.options) for item in items)
        return bool(items) and not any(are_levels)

    def holds_boards(self, value: Any) -> bool:
        """Whether it is a bare board of rows, or lists nothing but such boards."""
        if not isinstance(value, list):
            return is_several_rows(value) and not isinstance(value, Unevaluated)
        return not any(isinstance(item, dict) for item in without_wrappers(value))

    def is_dealt(self, fields: Any) -> bool:
        """Whether it has a size and says what to deal, but for no levels of its own."""
        if not isinstance(fields, dict) or self.pack_keys(fields):
            return False
        roles = find_roles(fields, None, self.options).fields
        is_a_layout = states_a_layout(fields, self.options)
        return is_a_layout and not roles.keys().isdisjoint(("kinds", "counts"))

    def table_rows(self, document: Any) -> list[tuple[Any, dict[str, Any]]] | None:
        """The index and the fields of each row, if it is a table as pandas writes one."""
        if not isinstance(document, dict):
            return None
        if document.keys() - {"index"} == {"columns", "data"}:
            return _split_rows(document)
        columns = list(document.values())
        boards = [document[name] for name in board_names(document, self.options)]
        if not boards:
            return None
        if _are_lists_of_one_length(columns) and any(map(is_several_rows, chain(*boards))):
            rows = zip(*columns, strict=True)
            return [(None, dict(zip(document, row, strict=True))) for row in rows]
        are_alike = all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns)
        if not are_alike or any(map(self.has_board, columns)):
            return None
        return [(key, {name: document[name][key] for name in document}) for key in columns[0]]


def _are_lists_of_one_length(values: list[Any]) -> bool:
    return all(isinstance(value, list) and len(value) == len(values[0]) for value in values)


def _split_rows(table: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]] | None:
    """None where `columns` is a width, and `data` a board."""
    names, rows = table["columns"], table["data"]
    if not (isinstance(names, list) and isinstance(rows, list)):
        return None
    index = table.get("index") or [None] * len(rows)
    are_whole = all(isinstance(row, list) and len(row) == len(names) for row in rows)
    if not (are_whole and isinstance(index, list) and len(index) == len(rows)):
        return None
    records = (dict(zip(map(str, names), row, strict=True)) for row in rows)
    return list(zip(index, records, strict=True))
