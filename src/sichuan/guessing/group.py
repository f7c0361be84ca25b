"""Working out the settings of some files that have one ending."""

import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sichuan.guessing.columns import Column, columns_of, most
from sichuan.guessing.deals import guess_deal, has_deal_fields
from sichuan.guessing.draft import Blank, Choice, Draft, Key, Option
from sichuan.guessing.fields import board_columns, guess_board, guess_id, is_flat
from sichuan.guessing.legend import guess_legend
from sichuan.guessing.marks import (
    OBSTACLE,
    guess_first_index,
    guess_marks,
    listed_cells,
    mark_columns,
)
from sichuan.guessing.rules import boards_of, guess_copies, guess_rule_fields
from sichuan.guessing.samples import MOST_SAMPLES, families_in
from sichuan.guessing.sizes import Size, ask_for_size, guess_size, has_size_fields
from sichuan.importers.source import RECORD
from sichuan.inputs import open_source
from sichuan.levels.pack import Pack
from sichuan.levels.shapes import rectangle_of, slots_of
from sichuan.levels.unread import fields_of_cells
from sichuan.readers.expressions import names_read
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.roles import ASK_INIT
from sichuan.readers.spool import Spool
from sichuan.readers.values import as_number
from sichuan.schemas.board import Rows
from sichuan.schemas.diagnostics import Diagnostic, Refusal
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.level import PackLevel

DEALS = 200  # of each layout: quick, and enough for a rate within 7 points
_FLAG = re.compile(r"--(first-line|size|field|board-column|encoding) ('[^']*'|[^\s,;]+)")
_MOST_DOUBTS = 3


class Attempt(NamedTuple):
    """What some files give under the settings so far."""

    levels: list[PackLevel]
    refused: list[tuple[InputFile, Diagnostic]]
    empty: list[InputFile]  # that seem to hold no level


def attempt(files: Sequence[InputFile], draft: Draft, is_assuming: bool = True) -> Attempt:
    profile = draft.profile(is_assuming)
    spool = Spool()
    sources = []
    refused = []
    empty = []
    for file in files:
        try:
            sources.append(open_source(replace(file, profile=profile), [RECORD], spool))
        except Refusal as refusal:
            if refusal.diagnostic.code == "no_levels":
                empty.append(file)
            else:
                refused.append((file, _without_init(refusal.diagnostic)))
        except SichuanError as error:
            refused.append((file, _as_diagnostic(error, file)))
    try:
        return Attempt(Pack(sources).levels if sources else [], refused, empty)
    except SichuanError as error:
        return Attempt([], [(files[0], _as_diagnostic(error, files[0])), *refused], empty)


def _without_init(why: Diagnostic) -> Diagnostic:
    return replace(why, help=why.help.removesuffix(f"; {ASK_INIT}"))


def _as_diagnostic(error: SichuanError, file: InputFile) -> Diagnostic:
    message, _, advice = str(error).removeprefix(f"{file.shown}: ").partition("; ")
    return Diagnostic(None, "unreadable", message, advice)


def guess_group(draft: Draft, files: Sequence[InputFile]) -> Attempt:
    """Fill the draft. Returns what the files give, with the first option of each open choice."""
    found = attempt(files, draft)
    unread = [file for file, why in found.refused if why.code != "doubt"] or found.empty
    columns = _columns_of_levels(files if found.levels else unread)
    if found.levels and not _is_misread(found.levels, columns):
        _guess_other_fields(draft, found.levels)
    elif columns:
        _guess_all_fields(draft, columns)
    found = attempt(files, draft)
    for _ in range(_MOST_DOUBTS):
        if not _ask_about_doubt(draft, found):
            break
        found = attempt(files, draft)
    if grids := list(filter(None, map(_own_grid, found.levels))):
        guess_legend(draft, grids)
        found = attempt(files, draft)
    guess_rule_fields(draft, found.levels)
    guess_copies(draft, found.levels)
    _guess_layouts(draft, found.levels)
    _ask_about_unread_fields(draft, found.levels)
    return attempt(files, draft)


def _own_grid(level: PackLevel) -> Rows:
    """Slots and obstacles that were laid over a board are not in the pack's legend."""
    is_overlaid = level.value("walls") or level.value("rocks")
    return level.typed_rows if level.value("board") and not is_overlaid else None


def _is_misread(levels: Sequence[PackLevel], columns: Sequence[Column]) -> bool:
    """A count of `rows` may be taken for a board, or a board's field for the name of a level."""
    if most(map(_has_no_cells, levels)):
        return bool(columns)
    names = {column.name for column in board_columns(columns)}
    return (
        len(names) == 1
        and len(columns) + len(levels) > 2
        and most(level.name in names for level in levels)
    )


def _has_no_cells(level: PackLevel) -> bool:
    return as_number(level.value("board")) is not None or not (level.rows or rectangle_of(level))


def _columns_of_levels(files: Sequence[InputFile]) -> list[Column]:
    """The fields of the objects that look most like levels."""
    families = [(columns_of(records), route) for route, records in families_in(files).items()]
    ranked = [(_likeness(columns), len(route), columns) for columns, route in families]
    likeness, _, columns = max(ranked, key=lambda each: each[:2], default=(0, 0, []))
    return columns if likeness else []


def _likeness(columns: Sequence[Column]) -> int:
    """2 if these fields make a whole level, 1 if they make part of one, and else 0."""
    boards = board_columns(columns)
    has_size = has_size_fields(columns)
    if boards:
        return 2 if has_size or not boards[0].mostly(is_flat) else 1
    if has_size and has_deal_fields(columns):
        return 2
    return 1 if has_size or any(mark_columns(columns)) else 0


def _guess_all_fields(draft: Draft, columns: Sequence[Column]) -> None:
    guess_id(draft, columns)
    board = guess_board(draft, columns)
    sizes = guess_size(draft, columns, board)
    marks = guess_marks(draft, columns, board, sizes)
    if not (board or marks):
        guess_deal(draft, columns, list(map(math.prod, sizes)) if sizes else None)
    cells = list(listed_cells([*marks, board] if board else marks))
    guess_first_index(draft, cells, sizes)
    if cells and not sizes:
        rows, cols = zip(*(cell for _, cell in cells), strict=True)
        beyond = 1 - draft.profile().read.first_index
        ask_for_size(draft, "Their cells are listed", (max(rows) + beyond, max(cols) + beyond))


def _guess_other_fields(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """Of levels that are read already."""
    if most(map(_is_stated_width_first, levels)):
        ignoring: dict[Key, Any] = {("field", "height"): "", ("field", "width"): ""}
        options = [
            Option(ignoring, "yes, so go by the rows alone"),
            Option({}, "no, they are wrong"),
        ]
        draft.choose(Choice("Do the levels state their width before their height?", options))
    levels = [level for level in levels if len(level.fields) > 1][:MOST_SAMPLES]
    if not levels:
        return
    columns = columns_of([level.fields for level in levels])
    board = next((each for each in columns if each.name == levels[0].roles.get("board")), None)
    if not any(level.is_named for level in levels):
        guess_id(draft, columns)
    sizes: list[Size] | None = list(map(_size_as_read, levels))
    if board and not most(map(_has_a_sure_size, levels)):
        sizes = guess_size(draft, columns, board)
    marks = guess_marks(draft, columns, board, sizes)
    guess_first_index(draft, list(listed_cells([*marks, board] if board else marks)), sizes)


def _size_as_read(level: PackLevel) -> Size:
    height, width = (len(level.rows), len(level.rows[0])) if level.rows else level.size
    return height or 0, width or 0


def _is_stated_width_first(level: PackLevel) -> bool:
    height, width = _size_as_read(level)
    return height != width and level.size == (width, height)


def _has_a_sure_size(level: PackLevel) -> bool:
    """One row may be a flat board, and a stated size may be in pixels."""
    height, width = _size_as_read(level)
    stated_height, stated_width = level.size
    is_as_stated = stated_height in (None, height) and stated_width in (None, width)
    return is_as_stated and (height > 1 or stated_height == 1)


def _ask_about_doubt(draft: Draft, found: Attempt) -> bool:
    """A reader's doubt names the flags that settle it. Returns whether there was a new one."""
    for file, why in found.refused:
        options = [_as_option(*flag) for flag in _FLAG.findall(why.help)]
        question = f"How is this to be read? {why.about(file.shown)}."
        is_new = all(choice.options != options for choice in draft.choices)
        if why.code == "doubt" and options and is_new:
            draft.choose(Choice(question, options))
            return True
    return False


def _as_option(flag: str, typed: str) -> Option:
    (value,) = shlex.split(typed) if typed.startswith("'") else [typed]
    key: Key = flag
    if flag == "field":
        role, _, value = value.partition("=")
        key = ("field", role)
    is_blank = value in ("NAME", "HxW", "HEIGHTxWIDTH")
    return Option({key: Blank(value) if is_blank else value}, f"as with --{flag} {typed}")


def _guess_layouts(draft: Draft, levels: Sequence[PackLevel]) -> None:
    shapes = [(level, rectangle_of(level)) for level in levels]
    layouts = [(level, slots_of(shape)) for level, shape in shapes if shape and slots_of(shape)]
    if not layouts:
        return
    draft.set("deals", DEALS, "each layout is dealt so many times, and each deal is solved")
    is_asked = any("kinds" in option.values for each in draft.choices for option in each.options)
    is_told = any(level.value("kinds") or level.value("counts") for level, _ in layouts)
    if not (is_asked or is_told or "kinds" in draft.settings):
        records, slots = zip(*((level.fields, count) for level, count in layouts), strict=True)
        guess_deal(draft, columns_of(records), slots)


def _ask_about_unread_fields(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """Those that hold cells in a form that no role takes, or that are called like obstacles."""
    used = {name for level in levels for name in level.roles.values()}
    used |= names_read(draft.profile().read)
    unread = {
        column.name: "something that is called like an obstacle"
        for column in columns_of([level.fields for level in levels[:MOST_SAMPLES]])
        if column.is_called(OBSTACLE)
        and used.isdisjoint(column.keys)
        and len(column.keys) == 1
        and any(column.given)
    }
    for level in levels[:MOST_SAMPLES]:
        for board in boards_of([level]):
            unread |= dict(fields_of_cells(level, board))
    for name, what in unread.items():
        ignoring: dict[Key, Any] = {"ignore-field": [name]}
        if all(option.values != ignoring for each in draft.choices for option in each.options):
            options = [
                Option(ignoring, "no, a verdict does not rest on it"),
                Option({}, "yes; read it with --field or an --adapter"),
            ]
            draft.choose(Choice(f"Does the field {name} matter? It holds {what}.", options))
