"""The rules of play. Files seldom state them, so they are choices."""

import pyarrow as pa

from sichuan.inputs.boards.fields import rules_in
from sichuan.inputs.boards.values import as_number, as_word
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Column, Records
from sichuan.packs.init.draft import Draft, Option, field_options, key_part, no_field
from sichuan.packs.init.names import free_columns, likeliest_first, resembles, usual_column
from sichuan.schemas.board import EMPTY, Board
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import RULE_ROLES, ReadOptions
from sichuan.schemas.rules import Rules

_MEANINGS = {  # of a value that is no rule, for each role that a pack numbers
    "gravity": ("none", "down", "up", "left", "right", "in-x", "out-x", "in-y", "out-y"),
    "rules": ("classic", "friends"),
    "closing": ("pack", "step"),
    "holes": ("fill", "stop", "skip"),
    "outside": ("true", "false"),
}
_MOST_VALUES = 16
_PRESETS = [
    Option({"rules": "classic"}, "two bends, also round the edge, as in Shisen-Sho and Onet"),
    Option({"rules": "friends"}, "one bend, inside the board, and two tiles of each kind"),
]
_HOLES = [
    Option({"holes": "fill"}, "they move into it"),
    Option({"holes": "stop"}, "they stop before it"),
    Option({"holes": "skip"}, "they jump over it"),
]


def turn_off_namesakes(draft: Draft, records: Records) -> None:
    """A field such as `holes` has the name of a rule, but may list cells."""
    for role in RULE_ROLES:
        if (column := usual_column(role, records)) and column.mostly(are_positions):
            draft.set(f"field.{role}", "", f"it lists cells, so it is not the rule --{role}")


def guess_rule_fields(draft: Draft, records: Records, boards: list[Board]) -> None:
    """The field that gives gravity, and what the values of each rule's field mean."""
    roles = (role for role in RULE_ROLES if draft.sure.get(f"field.{role}") != "")
    fields = {role: column for role in roles if (column := usual_column(role, records))}
    for role, column in fields.items():
        _ask_about_values(draft, role, [column])
    shifts = [fields["gravity"]] if "gravity" in fields else _ask_for_gravity(draft, records)
    is_sure = "gravity" in fields or "field.gravity" in draft.sure
    condition = "" if is_sure else "if a field gives the shift"
    _ask_about_values(draft, "gravity", shifts, condition)
    has_holes = any(EMPTY in row for board in boards for row in board.rows)
    if shifts and has_holes and "holes" not in fields:
        question = "What do shifting tiles do at a cell that is empty from the start?"
        draft.choose(question, _HOLES, condition=condition)


def _ask_about_values(draft: Draft, role: str, columns: list[Column], condition: str = "") -> None:
    words = sorted({word for each in columns for word in _words_of(each)})
    for word in [word for word in words if not _is_a_rule(role, word)][:_MOST_VALUES]:
        key = f"value.{role}.{key_part(word)}"
        options = [Option({key: each}, each) for each in _MEANINGS.get(role, ())]
        draft.choose(f"What does the {role} {word} mean?", options, condition=condition)


def _ask_for_gravity(draft: Draft, records: Records) -> list[Column]:
    """Return the fields that may still be it."""
    columns = likeliest_first("gravity", list(filter(_may_be_shifts, free_columns(draft, records))))
    if columns:
        options = [no_field("gravity"), *field_options("gravity", columns)]
        draft.choose("Which field says how tiles shift after a move?", options)
    return [each for each in columns if draft.sure.get("field.gravity") in (None, each.name)]


def _may_be_shifts(column: Column) -> bool:
    """It has a few values, which are small numbers or name a shift, or it is called like one."""
    words = _words_of(column)
    if not 0 < len(words) <= _MOST_VALUES or column.mostly(lambda value: isinstance(value, dict)):
        return False
    are_codes = all(as_number(word) in range(10) for word in words)
    are_codes &= not resembles(column, "height", "width", "kinds")
    return are_codes or resembles(column, "gravity") or any(_is_a_rule("gravity", w) for w in words)


def _words_of(column: Column) -> set[str]:
    return set(filter(None, map(as_word, column.given)))


def _is_a_rule(role: str, word: str) -> bool:
    return any(rules_in(role, pa.array([word]), Rules(), ReadOptions()))


def guess_preset(draft: Draft, levels: list[PackLevel]) -> None:
    """The rules for the whole pack."""
    if not levels or not all(level.value("rules") for level in levels):
        draft.choose("Which routes does the game allow?", _PRESETS)
    if not any(level.value("gravity") or level.value("rules") for level in levels):
        draft.remarks.append('If tiles shift in every level, add a line such as gravity = "down".')
