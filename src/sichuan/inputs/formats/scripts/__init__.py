"""Levels in JavaScript or TypeScript: its literals, as the records that JSON gives."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from sichuan.inputs.boards.expressions import names_read
from sichuan.inputs.boards.roles import BOARD_NAMES, USUAL_NAMES, find_roles
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents.nodes import (
    SPREAD,
    Object,
    Unevaluated,
    items_of,
    line_of,
    placed,
)
from sichuan.inputs.formats.documents.search import PACK_KEYS, Finder
from sichuan.inputs.formats.lines import limited, read_lines, too_long
from sichuan.inputs.formats.records import Items, Record, no_levels, unreadable
from sichuan.inputs.formats.scripts.changes import needs_running, require_constant
from sichuan.inputs.formats.scripts.choice import (
    containers_of,
    doubt_bare_grids,
    holds_records,
    named_by_flag,
    rule_variables,
    stem_of,
    variables_of_levels,
)
from sichuan.inputs.formats.scripts.variables import Script, Variable
from sichuan.inputs.formats.signs import holds_objects
from sichuan.inputs.formats.text.signs import first_sign_in
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

_MAX_CHARACTERS = 1_000_000  # not counting spaces. Each can cost the parser 300 bytes.
_MAX_WITH_SPACES = 4 * _MAX_CHARACTERS
_UNKNOWN_BOARD = Defect(
    "bad_character",
    "only running the script would tell what this board is",
    "write it out, or use an --adapter",
)


def read_script(file: InputFile) -> Items:
    text = _text_of(file)
    options = file.options
    root = _parse(text, file)
    script = Script(root, lambda value: holds_records(value, file.options))
    named = named_by_flag(script, options)
    chosen = named or variables_of_levels(script, options)
    watched = [*chosen, *rule_variables(script, options)] if chosen else []
    require_constant(root, script, watched, _keys_that_matter(script, chosen, options))
    if not options.board_column:
        doubt_bare_grids(script, chosen, options)
    if not chosen:
        if line := first_sign_in(text):
            raise needs_running(line, "this may be a level")
        raise no_levels("it assigns no array or object that holds a level")
    if named:  # the flag named a variable, and so no field
        options = replace(options, board_column=None)
    for variable in chosen:
        document = _document(variable, script, options, is_alone=len(chosen) == 1)
        yield from map(_checked_for_code, Finder(options).levels_in(document))


def _text_of(file: InputFile) -> str:
    text = "".join(limited(read_lines(file), _MAX_WITH_SPACES))
    if len(text) - sum(map(text.count, " \t\n")) > _MAX_CHARACTERS:
        raise too_long(1, _MAX_CHARACTERS)
    return text


def script_values(file: InputFile) -> list[Any]:
    """The arrays and objects that a script assigns."""
    script = Script(_parse(_text_of(file), file), lambda _: False)
    return [variable.value for variable in containers_of(script)]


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
    raise unreadable(row + 1, f"this is not valid code (column {column + 1})", "correct it there")


def _keys_that_matter(script: Script, chosen: list[Variable], options: ReadOptions) -> set[str]:
    """A game may note a score on a level, which changes nothing that is read."""
    usual = (name for names in USUAL_NAMES.values() for name in names)
    keys = {
        "length",
        *BOARD_NAMES,
        *PACK_KEYS,
        *usual,
        *options.names().values(),
        *names_read(options),
        *script.keys_used,
    }
    return keys.union(*(_keys_of_containers(variable.value) for variable in chosen))


def _keys_of_containers(value: Any) -> Iterator[str]:
    """The keys that hold an array or an object, at any depth. An array's keys are empty."""
    keys = value if isinstance(value, dict) else itertools.repeat("")
    for key, inner in zip(keys, items_of(value), strict=False):
        if isinstance(inner, list | dict):
            yield key
            yield from _keys_of_containers(inner)


def _document(variable: Variable, script: Script, options: ReadOptions, is_alone: bool) -> Object:
    """The variable, beside those that give it rules, ice or a size, as one file of JSON would."""
    value = variable.value
    beside = {each.name: each.value for each in script.variables if each is not variable}
    roles = find_roles(beside, None, options)
    is_flat = isinstance(value, list) and type(value[0]) is int
    wanted = [*roles.play, "height", "width"] if is_flat else list(roles.play)
    fields = {key: beside[key] for key in filter(None, map(roles.get, wanted))}
    if is_alone and _is_bare(value) and (is_flat or "ice" in roles.fields):
        fields["board"] = value
    else:
        fields |= _as_fields(variable, script)
    return placed(Object(fields), line_of(value, variable.line))


def _is_bare(value: Any) -> bool:
    return isinstance(value, list | str) and not holds_objects(value)


def _as_fields(variable: Variable, script: Script) -> dict[str, Any]:
    """As in a file of JSON, a lone object or list of objects has no name."""
    value = variable.value
    is_lone = len(containers_of(script)) <= 1 and variable.name == stem_of(variable)
    if _is_bare(value) or not is_lone:
        return {variable.name: value}
    return value if isinstance(value, dict) else {"levels": value}


def _checked_for_code(record: Record) -> Record:
    spread = record.fields.get(SPREAD)
    if isinstance(spread, Unevaluated):
        raise needs_running(spread.line, f"this level takes fields from {spread}")
    if isinstance(record.board, Unevaluated):
        record.defect = _UNKNOWN_BOARD
    return record
