"""Levels in JSON and JSON Lines, wherever in a document they are."""

import functools
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sichuan.readers.cells import Unreadable, as_number, as_side, read_level
from sichuan.readers.columns import (
    NO_BOARD,
    ColumnMap,
    are_parameters,
    board_names,
    find_name,
    no_column,
    only_board,
    plain_name,
)
from sichuan.readers.files.foreign import refuse_other_text
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.encoding import read_lines, read_whole
from sichuan.readers.formats.hints import holds_objects, may_hold_a_board, probable_flags
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.trees.json_syntax import (
    PLAIN,
    JsonError,
    Record,
    parse_documents,
    without_extras,
)
from sichuan.readers.formats.trees.tiled import is_tiled, read_tiled
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.level import Level
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

_PACK_KEYS = ("levels", "boards", "stages", "puzzles", "maps", "layouts")


def read_json(file: InputFile) -> Iterator[Level]:
    whole, finder = read_whole(file), _Finder(file.options)
    refuse_other_text(file, whole[:200].partition("\n")[0])
    try:
        documents = parse_documents(whole, finder.board_keys)
    except JsonError as error:
        raise error_at(file, error.line, error) from None
    document = documents[0] if len(documents) == 1 else documents
    if is_tiled(document):
        return read_tiled(file, PLAIN.decode(without_extras(whole)))
    return levels_in(file, document)


def levels_in(file: InputFile, document: Any, keys_are_ids: bool = True) -> Iterator[Level]:
    """The levels of any tree of objects, arrays and plain values."""
    try:
        yield from _Finder(file.options, keys_are_ids).in_document(document, 1)
    except JsonError as error:
        raise error_at(file, error.line, error) from None


def holds_records(value: Any, options: ReadOptions) -> bool:
    """Whether there are levels with fields in it: boards, or the parameters of layouts."""
    return _Finder(options)._has_records(value) or _LayoutFinder(options)._has_records(value)


def read_json_lines(file: InputFile) -> Iterator[Level]:
    finder, any_board = _Finder(file.options), False
    first_problem: tuple[int, Exception] | None = None
    for number, line in enumerate(read_lines(file), 1):
        try:
            documents = _parse_line(line, number, finder)
        except JsonError as error:
            if not (any_board or first_problem) and line.rstrip().endswith(("[", "{")):
                yield from read_json(file)  # one document over many lines
                return
            documents, first_problem = [], first_problem or (number, error)
            defect = Defect("bad_record", f"line {number} is no whole JSON value", "correct it")
            yield Level(None, number, defect=defect)
        try:
            for document in documents:
                levels = list(finder.in_item(document, number))
                if not (levels or first_problem):
                    first_problem = number, finder.no_board(document)
                any_board = any_board or bool(levels) or finder.is_layout(document)
                yield from levels or [finder.missing(document, number)]
        except JsonError as error:
            raise error_at(file, number, error) from None
    if first_problem and not any_board:
        raise error_at(file, *first_problem)


def _parse_line(line: str, number: int, finder: "_Finder") -> list[Any]:
    if line.count("[") + line.count("{") < 200:
        with suppress(ValueError, Unreadable):  # the slower parser forgives more, and says why not
            return [PLAIN.decode(line)]
    return parse_documents(line, finder.board_keys, number)


def _is_board(value: Any) -> bool:
    """Whether a value is one board, rather than a collection of them or something else."""
    if isinstance(value, str):
        return True
    if not isinstance(value, list) or any(isinstance(item, dict) for item in value):
        return False
    if any(isinstance(item, str) and ("/" in item or "\n" in item) for item in value):
        return False
    cells = itertools.chain.from_iterable(item for item in value if isinstance(item, list))
    words = count = 0
    for cell in cells:
        count += 1
        if type(cell) is not int:
            if isinstance(cell, list | dict):
                return False
            words += isinstance(cell, str) and len(cell) > 1 and as_number(cell) is None
    return 2 * words <= count


def _is_height(key: str, value: Any) -> bool:
    """`rows` may be a board, or how many it has."""
    return (
        plain_name(key) == "rows"
        and not isinstance(value, list)
        and 0 < (as_side(value) or 0) <= MAX_SIDE
    )


def _are_grids(value: Any) -> bool:
    return _has_rows_of_cells(value) and all(map(_has_rows_of_cells, value))


def _is_joined(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Z.*#_-]+(/[A-Z.*#_-]+)+", value))


def _has_rows_of_cells(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _is_board_by_name(key: str, value: Any) -> bool:
    """Under a name that can only mean one board, a number is one, and lists of words are cells."""
    is_odd = _has_rows_of_cells(value) or type(value) is int
    return is_odd and bool(find_name([key], ("board", "grid")))


class _Finder:
    """Tells the levels of a document from whatever else it holds."""

    def __init__(self, options: ReadOptions, keys_are_ids: bool = True) -> None:
        self.options, self._keys_are_ids = options, keys_are_ids
        self.board_names = functools.lru_cache(64)(lambda names: board_names(names, options))
        self.fields = functools.lru_cache(64)(
            lambda names, board: ColumnMap.among(names, board, options)
        )

    def in_document(self, document: Any, line: int) -> Iterator[Level]:
        if self._has_records(document):
            yield from self._records(document, line)
            return
        levels = iter(()) if self.options.board_column else self._bare(document, line)
        first = list(itertools.islice(levels, 1))
        has_bare = any(level.rows for level in first)
        if not has_bare and (
            layouts := _LayoutFinder(self.options, self._keys_are_ids)
        )._has_records(document):
            yield from layouts._records(document, line)
            return
        if not first and document not in ([], {}) and not self._is_empty_pack(document):
            raise JsonError(getattr(document, "line", line), str(self.no_board(document)))
        yield from itertools.chain(first, levels)

    def in_item(self, item: Any, line: int) -> Iterator[Level]:
        return self._records(item, line) if self._has_records(item) else self._unnamed(item, line)

    def is_layout(self, item: Any) -> bool:
        return isinstance(item, dict) and bool(_LayoutFinder(self.options).board_keys(item))

    def no_board(self, value: Any) -> Unreadable:
        while isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, dict) and (key := find_name(value, _PACK_KEYS)):
            return self.no_board(value[key])
        names = value if isinstance(value, dict) else {}
        hint = probable_flags(names, self.options)
        inner = [own for own in names.values() if isinstance(own, dict) or holds_objects(own)]
        if inner and not hint:
            if are_parameters(names, self.options):
                return Unreadable(
                    "its tiles seem to be listed one by one; read it with an --adapter"
                )
            return self.no_board(max(inner, key=len))
        candidates = self.board_names(tuple(names))
        if candidates and not hint:
            return Unreadable(
                f"{candidates[0]!r} holds no rows of cells; write the board as a grid"
            )
        return no_column("board", "--board-column", self.options.board_column, names, hint)

    def missing(self, item: Any, line: int, key: str | None = None) -> Level:
        return self._level(item if isinstance(item, dict) else {}, "board", line, key)

    @staticmethod
    def _is_empty_pack(document: Any) -> bool:
        return isinstance(document, dict) and document.get(find_name(document, _PACK_KEYS)) == []

    def board_keys(self, record: dict[str, Any]) -> list[str]:
        if isinstance(record, Record):
            return record.board_keys
        keys = [key for key in self.board_names(tuple(record)) if not _is_height(key, record[key])]
        boards = [
            key for key in keys if _is_board(record[key]) or _is_board_by_name(key, record[key])
        ]
        lists = [key for key in boards if isinstance(record[key], list)]
        pack = find_name(record, _PACK_KEYS) if boards else None
        if (
            boards
            and not lists
            and not any(re.search(r"[/,\n]", str(record[key])) for key in boards)
        ):
            if pack or any(map(self._has_records, record.values())):
                return []  # a pack with a field such as "layout": "square"
        elif pack and (self._has_records(record[pack]) or _are_grids(record[pack])):
            return []  # or with a map of its world
        return lists or boards or [key for key in keys if record[key] is None]

    def _has_records(self, node: Any) -> bool:
        if isinstance(node, dict):
            return bool(self.board_keys(node)) or any(map(self._has_records, node.values()))
        return isinstance(node, list) and any(map(self._has_records, node))

    def _level(self, record: dict[str, Any], board: str, line: int, key: str | None) -> Level:
        line = getattr(record, "line", line)
        values = record.load() if isinstance(record, Record) else record
        level = self.fields(tuple(record), board).level(values, line, self.options)
        level.id = key if level.id is None and self._keys_are_ids else level.id
        return level

    def _records(self, node: Any, line: int, key: str | None = None) -> Iterator[Level]:
        """The levels under a node that has some. A level's sibling without a board is a fault."""
        line = getattr(node, "line", line)
        if isinstance(node, dict) and (keys := self.board_keys(node)):
            try:
                board = only_board(keys)
            except Unreadable as error:
                raise JsonError(line, str(error)) from None
            yield self._level(node, board, line, key)
            return
        items = list(node.items()) if isinstance(node, dict) else [(None, item) for item in node]
        known = {k for _, v in items if isinstance(v, dict) and self.board_keys(v) for k in v}
        is_pack = bool(key and find_name([key], _PACK_KEYS)) or (
            isinstance(node, list) and bool(known)
        )
        for name, item in items:
            holds_pack = isinstance(item, dict) and find_name(item, _PACK_KEYS)
            named_pack = name and isinstance(item, list | dict) and find_name([name], _PACK_KEYS)
            if self._has_records(item) or holds_pack or named_pack:
                yield from self._records(item, line, name)
            elif isinstance(item, dict) and (is_pack or known.intersection(item)):
                yield self.missing(item, line, name)
            elif is_pack and (name is None or isinstance(item, list) or _is_joined(item)):
                yield from list(self._bare(item, line, name)) or [self.missing(item, line, name)]

    def _unnamed(self, item: Any, line: int) -> Iterator[Level]:
        return iter(()) if isinstance(item, dict) else self._bare(item, line)

    def _bare(self, node: Any, line: int, key: str | None = None) -> Iterator[Level]:
        """Boards that stand by themselves in lists, or under their names."""
        line = getattr(node, "line", line)
        if isinstance(node, dict):
            names = (key for key in self.board_names(tuple(node)) if not _is_height(key, node[key]))
            packs = [find_name(node, _PACK_KEYS), *names]
            for name, value in node.items():
                # Beside a list of levels, a list of words such as tags is no board.
                is_words = any(packs) and _is_board(value) and not _has_rows_of_cells(value)
                if (
                    name in packs
                    or _is_joined(value)
                    or (isinstance(value, list | dict) and not is_words)
                ):
                    yield from self._bare(value, line, None if name in packs else name)
        elif isinstance(node, list) and not _is_board(node):
            for item in node:
                empty = item is None or item == []
                yield from [Level(None, line)] if empty else self._unnamed(item, line)
        elif node:
            yield read_level(node, self.options, line, key if self._keys_are_ids else None)


class _LayoutFinder(_Finder):
    """Where a document has no board, its levels are the records that say what to deal."""

    def board_keys(self, record: dict[str, Any]) -> list[str]:
        if self.options.board_column or not are_parameters(record, self.options):
            return []
        is_pack = any(map(self._has_records, record.values()))
        return [] if is_pack or may_hold_a_board(record, self.options) else [NO_BOARD]
