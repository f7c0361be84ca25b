"""Working out the settings of some files that have one ending."""

from collections.abc import Iterator, Sequence
from typing import Any

from sichuan.inputs.boards.expressions import names_read
from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.check.unread import fields_of_cells
from sichuan.packs.init.attempts import Attempt, ask_about_doubt, attempt
from sichuan.packs.init.columns import columns_of
from sichuan.packs.init.deals import guess_deal
from sichuan.packs.init.draft import Choice, Draft, Key, Option
from sichuan.packs.init.legend import guess_legend
from sichuan.packs.init.marks import (
    OBSTACLE,
)
from sichuan.packs.init.records import guess_roles
from sichuan.packs.init.rules import boards_of, guess_copies, guess_rule_fields
from sichuan.packs.init.samples import MOST_SAMPLES
from sichuan.packs.shapes import rectangle_of, slots_of
from sichuan.schemas.board import Rows
from sichuan.schemas.level import PackLevel

DEALS = 200  # of each layout: quick, and enough for a rate within 7 points
_MOST_DOUBTS = 3


def guess_group(draft: Draft, files: Sequence[InputFile]) -> Attempt:
    """Fill the draft. Returns what the files give, with the first option of each open choice."""
    guess_roles(draft, files, attempt(files, draft))
    found = attempt(files, draft)
    for _ in range(_MOST_DOUBTS):
        if not ask_about_doubt(draft, found):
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
    levels = levels[:MOST_SAMPLES]
    names = _named_like_obstacles(draft, levels)
    unread = dict.fromkeys(names, "something that is called like an obstacle")
    for level in levels:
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


def _named_like_obstacles(draft: Draft, levels: Sequence[PackLevel]) -> Iterator[str]:
    """The levels' own fields that no role reads."""
    used = {name for level in levels for name in level.roles.values()}
    used |= names_read(draft.profile().read)
    for column in columns_of([level.fields for level in levels]):
        is_spare = len(column.keys) == 1 and column.name not in used
        if is_spare and column.is_called(OBSTACLE) and any(column.given):
            yield column.name
