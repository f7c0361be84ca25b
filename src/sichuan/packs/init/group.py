"""Working out the settings of some files that have one ending."""

from collections.abc import Sequence
from typing import NamedTuple

from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.init.attempts import Attempt, Attempts, Unread
from sichuan.packs.init.columns import Column, Records
from sichuan.packs.init.draft import ONE_SIZE, Draft, Option
from sichuan.packs.init.excerpt import Excerpt, excerpt_of
from sichuan.packs.init.families import Family, family_to_read
from sichuan.packs.init.names import sure_column, usual_column
from sichuan.packs.init.questions.boards import guess_board
from sichuan.packs.init.questions.deals import guess_deal
from sichuan.packs.init.questions.legend import guess_legend, may_have_slots
from sichuan.packs.init.questions.marks import guess_marks
from sichuan.packs.init.questions.rules import guess_rule_fields, turn_off_namesakes
from sichuan.packs.init.questions.sizes import ask_if_width_comes_first, guess_size
from sichuan.packs.init.questions.unused import ask_about_unused_fields
from sichuan.packs.init.samples import ROWS
from sichuan.packs.shapes import rectangle_of, slots_of
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import MASK_ROLES
from sichuan.schemas.refusals import Answer

_MOST_DOUBTS = 3
_WITHOUT_MARKS = {f"field.{role}": "" for role in MASK_ROLES}


class Found(NamedTuple):
    """What the files give, with the first option of each open choice."""

    total: int  # of levels
    levels: list[PackLevel]  # a few of them, from the first on
    unread: list[Unread]


def guess_group(draft: Draft, files: Sequence[InputFile], attempts: Attempts) -> Found:
    """Fill the draft."""
    levels, unread = _read_past_doubts(draft, files, attempts)
    if family := family_to_read(files, levels):
        excerpt, total, with_levels = family.excerpt, family.count, family.files
    elif levels:
        excerpt, total = excerpt_of(files, levels), len(levels)
        with_levels = {level.file for level in levels}
    else:
        return Found(0, [], unread)
    # A bare board has no fields to ask about.
    are_bare = not family and all(each.fields.keys() == {"board"} and each.rows for each in levels)
    records = Records([] if are_bare else [record.fields for record in excerpt.records])
    boards = [] if are_bare else _guess_roles(draft, records)
    if family and family.path != ROWS:
        _guess_place(draft, files, family, attempts, has_boards=None not in boards)
    ask_if_width_comes_first(draft, levels)
    _guess_play(draft, excerpt, records, is_all_slots=None in boards)
    ask_about_unused_fields(draft, excerpt)
    rest = attempts.read([file for file in files if file.shown not in with_levels], draft.assumed)
    return Found(total + len(rest.levels), excerpt.levels(draft.assumed), rest.unread)


def _read_past_doubts(draft: Draft, files: Sequence[InputFile], attempts: Attempts) -> Attempt:
    """Each doubt of a reader becomes a choice."""
    found = attempts.read(files, draft.assumed)
    for _ in range(_MOST_DOUBTS):
        answers = (
            draft.choose(f"How is this to be read? {each.why}.", map(_as_option, each.answers))
            for each in found.unread
        )
        if not any(answers):
            break
        found = attempts.read(files, draft.assumed)
    return found


def _as_option(answer: Answer) -> Option:
    ((key, value),) = answer.items()
    return ONE_SIZE if value is None else Option({key: value}, f"{key} is {value}")


def _guess_roles(draft: Draft, records: Records) -> list[Column | None]:
    """Returns what the board may be."""
    if not usual_column("id", records) and (column := sure_column("id", records.columns)):
        draft.assign("id", column)
    turn_off_namesakes(draft, records)
    named = records.called(draft.assumed.get("field.board"))  # if a reader's doubt has asked
    boards: list[Column | None] = [named] if named else guess_board(draft, records)
    guess_size(draft, records, boards)
    guess_marks(draft, records, boards)
    return boards


def _guess_place(
    draft: Draft, files: Sequence[InputFile], family: Family, attempts: Attempts, has_boards: bool
) -> None:
    """Ask where the levels are, unless they are found whatever the other answers are."""
    lines = draft.assumed if has_boards or family.is_under_a_pack_key else draft.sure
    found = attempts.read(files, lines).levels
    meaning = "each document, or each item of it" if family.expression == "@" else "there"
    options = [Option({"levels": family.expression}, meaning)]
    if more := max(sum(level.file in family.files for level in found) - family.count, 0):
        options.append(Option({"levels": ""}, f"anywhere, which gives {more:,} more"))
    if len(found) != family.count:
        draft.choose("Where in a file are the levels?", options)


def _guess_play(draft: Draft, excerpt: Excerpt, records: Records, is_all_slots: bool) -> None:
    """What the cells mean, what is dealt to them, and the rules of each level."""
    guess_legend(draft, excerpt.levels(draft.assumed | _WITHOUT_MARKS))
    boards = list(filter(None, map(rectangle_of, excerpt.levels(draft.assumed))))
    if is_all_slots or any(map(slots_of, boards)):
        guess_deal(draft, records)
    elif may_have_slots(draft):
        guess_deal(draft, records, "if a symbol is a slot")
    guess_rule_fields(draft, records, boards)
