"""Levels in JavaScript or TypeScript: its literals, as the records that JSON gives."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Parser

from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.encoding import read_whole, too_long
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.trees.json_syntax import (
    JsonError,
    Object,
    placed,
)
from sichuan.readers.formats.trees.levels import holds_records, levels_in
from sichuan.readers.formats.trees.literals import Script
from sichuan.schemas.level import Level, located
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

log = logging.getLogger(__name__)

MAX_CHARACTERS = 1_000_000  # but for spaces. Each can cost the parser 300 bytes.
_NAMED = 5


def read_script(file: InputFile, is_typed: bool) -> Iterator[Level]:
    grammar = (
        tree_sitter_typescript.language_typescript if is_typed else tree_sitter_javascript.language
    )
    text = read_whole(file, 4 * MAX_CHARACTERS)
    if len(text) - sum(map(text.count, " \t\n")) > MAX_CHARACTERS:
        raise too_long(file, 1, MAX_CHARACTERS)
    root = Parser(Language(grammar())).parse(text.encode()).root_node
    try:
        document = (script := Script(partial(holds_records, options=file.options))).literals(root)
    except JsonError as error:
        raise error_at(file, error.line, error) from None
    levels = _levels(file, script, document)
    for line, what in script.unread[:_NAMED]:
        log.warning("%s: %s is not read", located(file.shown, line), what)
    return map(_unless_code, levels)


def _levels(file: InputFile, script: Script, document: Object) -> Iterator[Level]:
    if not document:
        raise error_at(file, 1, "it assigns no array or object as it stands; use an --adapter")
    if len(document) == 1 or file.options.board_column in document:
        return levels_in(file, _as_one(file, script, document))
    # Beside its levels, a script has tables of directions, of colours and so on.
    names = [name for name, value in document.items() if holds_records(value, file.options)]
    grids = [name for name, value in document.items() if _holds_grid(value, file.options)]
    for name in (name for name in grids if names and name not in names):
        script.unread.append((document[name].line, f"the grid in {name}"))
    chosen = [
        placed(Object({name: document[name]}), document[name].line) for name in names or grids
    ]
    return (level for own in chosen or [document] for level in levels_in(file, own))


def _as_one(file: InputFile, script: Script, document: Object) -> Any:
    """As in a JSON file, a lone object or list of objects has no name. A board has its size."""
    (name, value), board = next(iter(document.items())), file.options.board_column
    if board and any(other.startswith(f"{board}#") for other in document):
        raise error_at(file, 1, f"{board} is assigned several boards; leave out --field board")
    is_nested = isinstance(value, dict) or any(isinstance(item, dict) for item in value)
    if is_nested and board not in document and not name.endswith("]"):
        return value
    return script.numbers() | document


def _holds_grid(value: Any, options: ReadOptions) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(items, list) or not items:
        return isinstance(value, str) and bool(re.fullmatch(r"[A-Z.*#_?-]+(/[A-Z.*#_?-]+)+", value))
    if isinstance(value, list):
        rows = [
            row for row in items if isinstance(row, list) and row and type(row[0]) is not Object
        ]
        words = [row for row in items if isinstance(row, str) and re.fullmatch(r"[^a-z]+", row)]
        if rows or (len(words) == len(items) > 1) or (options.size and len(items) >= 4):
            return True
    return any(_holds_grid(item, options) for item in items)


def _unless_code(level: Level) -> Level:
    board = level.record.get(level.board_field) if level.record else (level.rows or [""])[0]
    if not (isinstance(board, str) and board.startswith("`")):
        return level
    problem = "only running the script would tell what this board is"
    return replace(
        level,
        rows=None,
        defect=Defect("bad_character", problem, "write it out, or use an --adapter"),
    )
