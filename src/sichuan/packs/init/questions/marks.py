"""Which fields hold walls, rocks and ice, and what listed cells count from."""

import re
from collections.abc import Iterator
from typing import Any

from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.masks import read_mask
from sichuan.inputs.boards.roles import axes_among
from sichuan.inputs.boards.values import BadValue, as_number, as_word
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Column, Records
from sichuan.packs.init.draft import Draft, Option, field_options, no_field
from sichuan.packs.init.names import likeliest_first, resembles, usual_column
from sichuan.packs.init.questions.boards import as_cells, size_columns
from sichuan.packs.init.questions.deals import numbers_in
from sichuan.schemas.options import MASK_ROLES

_QUESTIONS = {
    "walls": "Which field marks walls, which stay where they are?",
    "rocks": "Which field marks rocks, which never leave, but shift with the tiles?",
    "ice": "Which field marks ice? In sichuan, a frozen tile cannot be chosen until a tile beside "
    "it leaves. Ice that is broken by matching the tile itself is another rule.",
}
_ORDERS = {"row first: ": "{row: [0], col: [1]}", "column first: ": "{row: [1], col: [0]}"}
_PAIR = r"[\[(]? *\d+ *[_,:] *\d+ *[\])]?"
_PAIRS = re.compile(rf"\[?{_PAIR}( *[,;| ] *{_PAIR})*[;|]?\]?")


def guess_marks(draft: Draft, records: Records, boards: list[Column | None]) -> None:
    """`boards` is what the board may be."""
    marks = mark_columns(records, boards)
    ice = usual_column("ice", records)
    is_ice_read = ice is not None and not ice.mostly(_are_pairs)
    others = [each for each in marks if not (ice and is_ice_read and each.keys == ice.keys)]
    if ice and not is_ice_read:  # a grid of two columns looks like a list of pairs
        others = list(dict.fromkeys([ice, *others]))
    others += _numbered_cells(draft, records, others)
    for role, question in _QUESTIONS.items():
        answers = [draft.sure.get(f"field.{each}") for each in MASK_ROLES]
        taken = {each.keys for each in others if each.name in answers}
        free = [each for each in likeliest_first(role, others) if each.keys not in taken]
        if free and not (role == "ice" and is_ice_read):
            draft.choose(question, _options_for(role, free))
    _guess_first_index(draft, [*marks, *filter(None, boards)])


def _options_for(role: str, columns: list[Column]) -> list[Option]:
    options = [option for each in columns for option in field_options(role, [each], _order(each))]
    is_likely = resembles(columns[0], role) and role != "rocks"
    return [*options, no_field(role)] if is_likely else [no_field(role), *options]


def _order(column: Column) -> str:
    return next((words for words, cell in _ORDERS.items() if column.name.endswith(cell)), "")


def mark_columns(records: Records, boards: list[Column | None]) -> list[Column]:
    sure_board = boards[0] if len(boards) == 1 else None
    sizes = list(size_columns(records))
    found: list[Column] = []
    for column in records.columns:
        if column.is_called("solution|hint|answer|expected"):
            continue
        if column.mostly(are_positions):
            found += _flagged_cells(column, records)
        if sure_board and sure_board.keys[: len(column.keys)] == column.keys:
            continue
        if column.mostly(are_positions):
            found += as_cells(column, records)
        if column.mostly(_is_mask):
            found.append(column)
        if column.mostly(_are_pairs) and (column not in sizes or resembles(column, *MASK_ROLES)):
            texts = (f"pairs({column.path})[*].{cell}" for cell in _ORDERS.values())
            found += [each for text in texts for each in records.computed(text, column)]
    return found


def _numbered_cells(draft: Draft, records: Records, marks: list[Column]) -> Iterator[Column]:
    """Lists such as `blocked: [0, 47]`, which take the width to be read."""
    width = records.called(draft.assumed.get("field.width")) or usual_column("width", records)
    for column in records.columns:
        is_free = column not in marks and resembles(column, *MASK_ROLES)
        if width and is_free and column.mostly(numbers_in):
            yield from records.computed(f"cells({column.path}, {width.path})", column)


def _flagged_cells(column: Column, records: Records) -> Iterator[Column]:
    """Those of a list that have a key such as `frozen` set."""
    for key in column.inner:
        if all(isinstance(value, bool) for value in key.given):
            yield from as_cells(column, records, test=f"?{key.path}")
        elif resembles(key, *MASK_ROLES):
            yield from as_cells(column, records, test=f"?to_number({key.path}) > `0`")


def _are_pairs(value: Any) -> bool:
    """As in `[[0, 1], [2, 3]]`, `["0,1", "2,3"]` and "0_1,2_3"."""
    if isinstance(value, list):
        return all(re.fullmatch(_PAIR, str(each).replace("'", "")) for each in value)
    return isinstance(value, str) and bool(_PAIRS.fullmatch(value))


def _is_mask(value: Any) -> bool:
    """Four cells or more, which are 0 and 1 or the like."""
    if not isinstance(value, list | str) or (isinstance(value, str) and "_" in value):
        return False
    try:
        marks = "".join(read_mask(value, "ice") or ())
    except BadValue:
        return False
    return len(marks) >= 4 and "0" in marks and not re.search("[4-9]", as_word(value))


def _guess_first_index(draft: Draft, columns: list[Column]) -> None:
    indices = [found for each in columns if (found := set(_indices_in(each)))]
    if not all(0 in each for each in indices):
        firsts = (0, 1) if any(0 in each for each in indices) else (1, 0)
        options = [Option({"first-index": at}, f"the top row is row {at}") for at in firsts]
        draft.choose("What do the rows and columns of listed cells count from?", options)


def _indices_in(column: Column) -> Iterator[int | None]:
    for value in column.given:
        for cell in as_listed(value) or ():
            if isinstance(cell, dict) and (axes := axes_among(tuple(cell))):
                yield from (as_number(cell[name]) for name in axes)
