"""Levels in JavaScript or TypeScript: its literals, as the records that JSON gives."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from sichuan.importers.hints import holds_objects
from sichuan.importers.lines import limited, read_lines, too_long
from sichuan.importers.nodes import SPREAD, Object, Unevaluated, line_of, placed
from sichuan.importers.records import Items, Record, doubt, no_levels, unreadable
from sichuan.importers.scripts.changes import needs_running, require_constant
from sichuan.importers.scripts.variables import Script, Variable, is_written_board
from sichuan.importers.signs import has_rows, holds_grid, may_hold_a_level
from sichuan.importers.text_signs import first_sign_in
from sichuan.importers.trees import PACK_KEYS, Finder
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.roles import BOARD_NAMES, USUAL_NAMES, find_name, find_roles
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

MAX_CHARACTERS = 1_000_000  # but for spaces. Each can cost the parser 300 bytes.
_NOTHING = "it assigns no array or object that holds a level"
_UNKNOWN_BOARD = Defect(
    "bad_character",
    "only running the script would tell what this board is",
    "write it out, or use an --adapter",
)


def read_script(file: InputFile) -> Items:
    text, options = _text_of(file), file.options
    root = _parse(text, is_typed=file.format_by_name == "typescript")
    script = Script(root, lambda value: _holds_records(value, file.options))
    named = _named_by_flag(script, options)
    chosen = named or _variables_of_levels(script, options)
    watched = [*chosen, *_rule_variables(script, options)] if chosen else []
    require_constant(root, script, watched, _keys_that_matter(script, chosen, options))
    if not options.board_column:
        _doubt_bare_grids(script, chosen, options)
    if not chosen:
        line = first_sign_in(text)
        raise (
            needs_running(line, "this may be a level") if line else no_levels(_NOTHING)
        )
    options = replace(options, board_column=None) if named else options
    for variable in chosen:
        document = _document(variable, script, options, is_alone=len(chosen) == 1)
        yield from map(_unless_code, Finder(options).levels_in(document))


def _text_of(file: InputFile) -> str:
    text = "".join(limited(read_lines(file), 4 * MAX_CHARACTERS))
    if len(text) - sum(map(text.count, " \t\n")) > MAX_CHARACTERS:
        raise too_long(1, MAX_CHARACTERS)
    return text


def _parse(text: str, is_typed: bool) -> Node:
    grammar = (
        tree_sitter_typescript.language_typescript
        if is_typed
        else tree_sitter_javascript.language
    )
    node = root = Parser(Language(grammar())).parse(text.encode()).root_node
    if not root.has_error:
        return root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    row, column = node.start_point
    raise unreadable(
        row + 1, f"this is not valid code (column {column + 1})", "correct it there"
    )


def _holds_records(value: Any, options: ReadOptions) -> bool:
    finder = Finder(options)
    return (
        finder.has_records(value) and finder.shows_a_level(value)
    ) or finder.has_layouts(value)


def _containers(script: Script) -> list[Variable]:
    """The arrays, objects and written boards that stand by themselves."""
    variables = (each for each in script.variables if not each.is_part_of_another)
    return [each for each in variables if _is_container(each.value)]


def _is_container(value: Any) -> bool:
    return bool(value) if isinstance(value, list | dict) else is_written_board(value)


def _named_by_flag(script: Script, options: ReadOptions) -> list[Variable]:
    """The variables that `--field board=NAME` names, unless that is a field of some records."""
    wanted = options.board_column
    if not wanted or any(
        _holds_records(each.value, options) for each in script.variables
    ):
        return []
    return [
        each
        for each in script.variables
        if each.value and find_name([_stem(each)], [wanted])
    ]


def _stem(variable: Variable) -> str:
    """`maps[0]` and `maps[1]` are both `maps`."""
    return variable.name.partition("[")[0]


def _variables_of_levels(script: Script, options: ReadOptions) -> list[Variable]:
    """Those that hold records, or else grids, or else anything like a level."""
    for value in script.nameless:
        if _holds_records(value, options):
            raise needs_running(line_of(value, 1), "this level has no name of its own")
    containers = [each for each in _containers(script) if each.name != "ice"]
    if records := [each for each in containers if _holds_records(each.value, options)]:
        return records
    if any(holds_grid(each.value) for each in containers):
        return [
            each
            for each in containers
            if holds_grid(each.value) or has_rows(each.value)
        ]
    return [each for each in containers if may_hold_a_level(each.value)]


def _rule_variables(script: Script, options: ReadOptions) -> list[Variable]:
    names = find_roles(
        (each.name for each in script.variables), None, options
    ).play.values()
    return [each for each in script.variables if each.name in names]


def _doubt_bare_grids(
    script: Script, chosen: list[Variable], options: ReadOptions
) -> None:
    """Beside its levels, a game has tables of directions, of colours and so on."""
    records = [each for each in chosen if _holds_records(each.value, options)]
    others = (each for each in _containers(script) if each not in records)
    grids = [each for each in others if holds_grid(each.value)]
    values = [*(each.value for each in grids), *filter(holds_grid, script.nameless)]
    if not values or not (records or script.has_code):
        return
    firsts = (next(Finder(options).levels_in(each.value)) for each in records[:1])
    names = [
        *(first.board_field or "board" for first in firsts),
        *map(_stem, grids[:1]),
    ]
    if not names:
        raise needs_running(line_of(values[0], 1), "this grid has no name")
    what = f"the grid in {grids[0].name}" if grids else "this grid"
    flags = " or ".join(f"--field {shlex.quote(f'board={name}')}" for name in names)
    problem = f"{what} may be a level, or a table that the code uses"
    raise doubt(
        line_of(values[0], 1), problem, f"say what the boards are, as with {flags}"
    )


def _keys_that_matter(
    script: Script, chosen: list[Variable], options: ReadOptions
) -> set[str]:
    """A game may note a score on a level, which changes nothing that is read."""
    usual = (name for names in USUAL_NAMES.values() for name in names)
    keys = {
        "length",
        *BOARD_NAMES,
        *PACK_KEYS,
        *usual,
        *options.names().values(),
        *script.keys_used,
    }
    return keys.union(*(_keys_of_containers(variable.value) for variable in chosen))


def _keys_of_containers(value: Any) -> Iterator[str]:
    items = value.items() if isinstance(value, dict) else (("", item) for item in value)
    for key, inner in items:
        if isinstance(inner, list | dict):
            yield key
            yield from _keys_of_containers(inner)


def _document(
    variable: Variable, script: Script, options: ReadOptions, is_alone: bool
) -> Object:
    """The variable, beside those that give it rules, ice or a size, as one file of JSON would."""
    value, name = variable.value, variable.name
    beside = {
        each.name: each.value for each in script.variables if each is not variable
    }
    roles = find_roles(beside, None, options)
    is_flat = isinstance(value, list) and type(value[0]) is int
    wanted = [*roles.play, "height", "width"] if is_flat else list(roles.play)
    fields = {key: beside[key] for role in wanted if (key := roles.get(role))}
    is_bare = isinstance(value, list | str) and not holds_objects(value)
    if is_bare and is_alone and (is_flat or "ice" in roles.fields):
        fields["board"] = value
    elif is_bare or len(_containers(script)) > 1 or name != _stem(variable):
        fields[name] = value
    else:  # as in a file of JSON, a lone object or list of objects has no name
        fields |= value if isinstance(value, dict) else {"levels": value}
    return placed(Object(fields), line_of(value, variable.line))


def _unless_code(record: Record) -> Record:
    if isinstance(spread := record.fields.get(SPREAD), Unevaluated):
        raise needs_running(spread.line, f"this level takes fields from {spread}")
    if isinstance(record.fields.get(record.board_field or ""), Unevaluated):
        record.defect = _UNKNOWN_BOARD
    return record
