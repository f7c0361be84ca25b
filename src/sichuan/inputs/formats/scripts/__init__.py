"""JavaScript and TypeScript, as the object of their top-level variables. No code is run."""

from collections.abc import Iterator

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from sichuan.inputs.boards.expressions import expression_of
from sichuan.inputs.boards.roles import board_among, find_roles
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents.nodes import SPREAD, Object, Unevaluated
from sichuan.inputs.formats.documents.search import Found, Search
from sichuan.inputs.formats.documents.structure import Structure
from sichuan.inputs.formats.lines import limited, read_lines, too_long
from sichuan.inputs.formats.records import Items, Record
from sichuan.inputs.formats.scripts.uses import check_uses, doubt_arguments, needs_running
from sichuan.inputs.formats.scripts.variables import Script
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal
from sichuan.schemas.results import Defect

_MAX_CHARACTERS = 1_000_000  # not counting spaces. Each can cost the parser 300 bytes.
_MAX_WITH_SPACES = 4 * _MAX_CHARACTERS
_UNKNOWN_BOARD = Defect(
    "bad_character",
    "only running the script would tell what this board is",
    "write it out, or use an --adapter",
)


def read_script(file: InputFile) -> Items:
    options = file.options
    script = _script_of(file)
    search = Search(options)
    if script.tiled_map:
        return search.records(script.tiled_map)
    levels = list(search.levels(script.document))
    names = set(_variables_of(levels, script.document, options))
    check_uses(script, names, is_settled=bool(options.levels))
    if not options.levels:
        doubt_arguments(script)
    return (_checked_for_code(search.record_of(level), options) for level in levels)


def script_document(file: InputFile) -> Object:
    return _script_of(file).document


def _script_of(file: InputFile) -> Script:
    text = "".join(limited(read_lines(file), _MAX_WITH_SPACES))
    if len(text) - sum(map(text.count, " \t\n")) > _MAX_CHARACTERS:
        raise too_long(1, _MAX_CHARACTERS)
    return Script(_parse(text, file), Structure(file.options))


def _parse(text: str, file: InputFile) -> Node:
    is_typed = file.format_by_name == "typescript"
    grammar = (
        tree_sitter_typescript.language_typescript if is_typed else tree_sitter_javascript.language
    )
    node = root = Parser(Language(grammar())).parse(text.encode()).root_node
    if not root.has_error:
        return root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    row, column = node.start_point
    raise Refusal(row + 1, f"this is not valid code (column {column + 1})", "correct it there")


def _variables_of(levels: list[Found], document: Object, options: ReadOptions) -> Iterator[str]:
    """Those that hold the levels or would, and those that give them rules, ice or a size."""
    yield from filter(None, (level.top for level in levels))
    if options.levels:
        expression = expression_of(options.levels)
        yield from expression.roots if expression else [options.levels]
    else:
        yield from Structure(options).pack_keys(document)
    is_a_level = any(level.value is document for level in levels)
    roles = find_roles(document, board_among(document, options, 1) if is_a_level else None, options)
    yield from roles.inherited.values()
    if is_a_level:
        yield from (name for role, name in roles.fields.items() if role != "id")


def _checked_for_code(record: Record, options: ReadOptions) -> Record:
    spread = record.fields.get(SPREAD)
    if isinstance(spread, Unevaluated):
        raise needs_running(spread.line, f"this level takes fields from {spread}")
    board = record.board_field or board_among(record.fields, options, record.place)
    if isinstance(record.fields.get(board or ""), Unevaluated):
        record.defect = _UNKNOWN_BOARD
    return record
