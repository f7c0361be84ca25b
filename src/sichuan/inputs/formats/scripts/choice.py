"""Which of a script's variables hold its levels."""

import shlex
from typing import Any

from sichuan.inputs.boards.roles import find_name, find_roles
from sichuan.inputs.formats.documents.nodes import line_of
from sichuan.inputs.formats.documents.search import Finder
from sichuan.inputs.formats.records import doubt
from sichuan.inputs.formats.scripts.changes import needs_running
from sichuan.inputs.formats.scripts.variables import Script, Variable, is_written_board
from sichuan.inputs.formats.signs import has_rows, holds_grid, may_hold_a_level
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import ReadOptions


def holds_records(value: Any, options: ReadOptions) -> bool:
    finder = Finder(options)
    return (finder.has_records(value) and finder.shows_a_level(value)) or finder.has_layouts(value)


def _with_records(variables: list[Variable], options: ReadOptions) -> list[Variable]:
    return [each for each in variables if holds_records(each.value, options)]


def containers_of(script: Script) -> list[Variable]:
    """The arrays, objects and written boards that stand by themselves."""
    variables = (each for each in script.variables if not each.is_part_of_another)
    return [each for each in variables if _is_container(each.value)]


def _is_container(value: Any) -> bool:
    return bool(value) if isinstance(value, list | dict) else is_written_board(value)


def named_by_flag(script: Script, options: ReadOptions) -> list[Variable]:
    """The variables that `--field board=NAME` names, unless that is a field of some records."""
    wanted = options.board_column
    if not wanted or any(holds_records(each.value, options) for each in script.variables):
        return []
    return [
        each for each in script.variables if each.value and find_name([stem_of(each)], [wanted])
    ]


def stem_of(variable: Variable) -> str:
    """`maps[0]` and `maps[1]` are both `maps`."""
    return variable.name.partition("[")[0]


def variables_of_levels(script: Script, options: ReadOptions) -> list[Variable]:
    """The variables that hold records, or else grids, or else anything like a level."""
    _refuse_nameless_levels(script, options)
    containers = [each for each in containers_of(script) if each.name != "ice"]
    if records := _with_records(containers, options):
        return records
    if any(holds_grid(each.value) for each in containers):
        return [each for each in containers if holds_grid(each.value) or has_rows(each.value)]
    return [each for each in containers if may_hold_a_level(each.value)]


def _refuse_nameless_levels(script: Script, options: ReadOptions) -> None:
    for value in script.nameless:
        if holds_records(value, options):
            raise needs_running(line_of(value, 1), "this level has no name of its own")


def rule_variables(script: Script, options: ReadOptions) -> list[Variable]:
    names = find_roles((each.name for each in script.variables), None, options).play.values()
    return [each for each in script.variables if each.name in names]


def doubt_bare_grids(script: Script, chosen: list[Variable], options: ReadOptions) -> None:
    """Beside its levels, a game has tables of directions, of colours and so on."""
    records = _with_records(chosen, options)
    if not (records or script.has_code):
        return
    others = (each for each in containers_of(script) if each not in records)
    named = next((each for each in others if holds_grid(each.value)), None)
    grid = named.value if named else next(filter(holds_grid, script.nameless), None)
    if grid is not None:
        raise _level_or_table(line_of(grid, 1), named, records, options)


def _level_or_table(
    line: int, grid: Variable | None, records: list[Variable], options: ReadOptions
) -> Refusal:
    """The doubt about a grid, which may have no variable. It offers a flag for each reading."""
    names = []
    if records:
        first = next(Finder(options).levels_in(records[0].value))
        names.append(first.board_field or "board")
    if grid:
        names.append(stem_of(grid))
    if not names:
        return needs_running(line, "this grid has no name")
    what = f"the grid in {grid.name}" if grid else "this grid"
    flags = " or ".join(f"--field {shlex.quote(f'board={name}')}" for name in names)
    problem = f"{what} may be a level, or a table that the code uses"
    return doubt(line, problem, f"say what the boards are, as with {flags}")
