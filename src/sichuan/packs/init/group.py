"""Working out the settings of some files that have one ending."""

from collections.abc import Sequence
from typing import Any

from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.init.attempts import Attempt, attempt, attempt_past_doubts
from sichuan.packs.init.columns import Column, Records
from sichuan.packs.init.draft import Choice, Draft, Lines, Option
from sichuan.packs.init.families import Family, family_to_read
from sichuan.packs.init.names import sure_column, usual_column
from sichuan.packs.init.questions.boards import guess_board
from sichuan.packs.init.questions.deals import guess_deal
from sichuan.packs.init.questions.legend import guess_legend, may_have_slots
from sichuan.packs.init.questions.marks import guess_marks
from sichuan.packs.init.questions.rules import guess_rule_fields, turn_off_namesakes
from sichuan.packs.init.questions.sizes import ask_if_width_comes_first, guess_size
from sichuan.packs.init.questions.unused import ask_about_unused_fields
from sichuan.packs.init.samples import MOST_SAMPLES
from sichuan.packs.shapes import rectangle_of, slots_of
from sichuan.schemas.options import MASK_ROLES

_WITHOUT_MARKS: Lines = {("field", role): "" for role in MASK_ROLES}


def guess_group(draft: Draft, files: Sequence[InputFile]) -> Attempt:
    """Fill the draft. Returns what the files give, with the first option of each open choice."""
    found = attempt_past_doubts(files, draft)
    family = family_to_read(files, found.levels)
    if not (family or found.levels):
        return found
    records = family.records if family else Records(_with_fields(found)[:MOST_SAMPLES])
    boards = _guess_roles(draft, records) if records.all else []
    if family:
        _guess_place(draft, files, family, has_boards=None not in boards)
    ask_if_width_comes_first(draft, found.levels)
    guess_legend(draft, attempt(files, draft.profile(_WITHOUT_MARKS)).levels)
    found = attempt(files, draft.profile())
    shapes = filter(None, map(rectangle_of, found.levels))
    if None in boards or any(map(slots_of, shapes)):
        guess_deal(draft, records)
    elif may_have_slots(draft):
        guess_deal(draft, records, "if a symbol is a slot")
    guess_rule_fields(draft, records, found.levels)
    found = attempt(files, draft.profile())
    ask_about_unused_fields(draft, records, found.levels)
    known = family.files if family else ()
    return found._replace(unread=[each for each in found.unread if each.file.path not in known])


def _with_fields(found: Attempt) -> list[dict[str, Any]]:
    """A bare board has no fields to ask about."""
    are_bare = all(level.fields.keys() == {"board"} and level.rows for level in found.levels)
    return [] if are_bare else [level.fields for level in found.levels]


def _guess_roles(draft: Draft, records: Records) -> list[Column | None]:
    """Returns what the board may be."""
    if not usual_column("id", records) and (column := sure_column("id", records.columns)):
        draft.assign("id", column)
    turn_off_namesakes(draft, records)
    board_name = draft.profile().read.board_column  # where a reader's doubt has asked for it
    named = [each for each in records.columns if each.name == board_name]
    boards: list[Column | None] = [*named] if named else guess_board(draft, records)
    guess_size(draft, records, boards)
    guess_marks(draft, records, boards)
    return boards


def _guess_place(
    draft: Draft, files: Sequence[InputFile], family: Family, has_boards: bool
) -> None:
    """Ask where the levels are, unless they are found whatever the other answers are."""
    if not family.expression:
        return
    is_assuming = has_boards or family.is_a_pack
    found = attempt(files, draft.profile(is_assuming=is_assuming))
    told = attempt(files, draft.profile({"levels": family.expression}))
    if not found.levels or len(found.levels) != len(told.levels):
        meaning = "each document, or each item of it" if family.expression == "@" else "there"
        option = Option({"levels": family.expression}, meaning)
        draft.choose(Choice("Where in a file are the levels?", [option]))
