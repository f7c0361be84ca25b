"""The rules of play. Files seldom state them, so they are mostly choices."""

from collections import Counter
from collections.abc import Sequence

from sichuan.inputs.boards.values import as_word
from sichuan.packs.init.columns import Column, columns_of, most
from sichuan.packs.init.draft import Choice, Draft, Option
from sichuan.packs.init.fields import assign, usual_column
from sichuan.packs.shapes import rectangle_of
from sichuan.schemas.board import EMPTY, SLOT, Board
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import RULE_ROLES
from sichuan.schemas.rules import Rules, rule_values

_GRAVITY = r"gravity|shift|\bfall|slide|collapse"
_MAY_BE_GRAVITY = rf"{_GRAVITY}|\bmode\b|move (type|dir)|\bdir(ection)?\b"
_MEANINGS = {  # of a value that is no rule, for each role that a pack numbers
    "gravity": ("none", "down", "up", "left", "right", "in-x", "out-x", "in-y", "out-y"),
    "rules": ("classic", "friends"),
    "closing": ("pack", "step"),
    "holes": ("fill", "stop", "skip"),
    "outside": ("true", "false"),
}
_MOST_VALUES = 12
_PRESET = Choice(
    "Which routes does the game allow?",
    [
        Option({"rules": "classic"}, "two bends, also round the edge, as in Shisen-Sho and Onet"),
        Option({"rules": "friends"}, "one bend, inside the board; this is the default"),
    ],
)
_HOLES = Choice(
    "What do shifting tiles do at a cell that is empty from the start?",
    [
        Option({"holes": "fill"}, "they move into it; this is the default"),
        Option({"holes": "stop"}, "they stop before it"),
        Option({"holes": "skip"}, "they jump over it"),
    ],
)


def guess_rule_fields(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """The field that gives gravity, and what the values of each rule's field mean."""
    columns = columns_of([level.fields for level in levels])
    fields = {role: usual_column(role, columns) for role in RULE_ROLES}
    fields["gravity"] = fields["gravity"] or _guess_gravity(draft, columns)
    for role, column in fields.items():
        for word in _words_of(column)[:_MOST_VALUES] if column else ():
            if not _is_a_rule(role, word):
                _ask_for_meaning(draft, role, word)
    has_holes = any(EMPTY in row for board in boards_of(levels) for row in board.rows)
    if fields["gravity"] and has_holes and not fields["holes"]:
        draft.choose(_HOLES)


def _words_of(column: Column) -> list[str]:
    plain = (value for value in column.given if not isinstance(value, list | dict))
    return sorted(filter(None, set(map(as_word, plain))))


def _is_a_rule(role: str, word: str) -> bool:
    try:
        Rules(**rule_values(role, word))
    except UsageError:
        return False
    return True


def _guess_gravity(draft: Draft, columns: Sequence[Column]) -> Column | None:
    """Returns a field that is sure to be it, or that the user has said is."""
    for column in columns:
        words = _words_of(column)
        if not (0 < len(words) <= _MOST_VALUES and column.is_called(_MAY_BE_GRAVITY)):
            continue
        if column.is_called(_GRAVITY) and all(_is_a_rule("gravity", word) for word in words):
            assign(draft, "gravity", column, "is called like gravity, and names shifts")
            return column
        yes = "yes"
        if codes := [word for word in words if not _is_a_rule("gravity", word)]:
            yes += f'; then add a line for each value, such as value.gravity.{codes[0]} = "down"'
        options = [Option({("field", "gravity"): column.name}, yes), Option({}, "no")]
        question = (
            f"Does {column.name} say how tiles shift after a move? It holds {', '.join(words)}."
        )
        draft.choose(Choice(question, options), assuming={})
        if ("field", "gravity") in draft.settings:
            return column
    return None


def _ask_for_meaning(draft: Draft, role: str, word: str) -> None:
    options = [Option({("value", role, word): rule}, rule) for rule in _MEANINGS.get(role, ())]
    options.append(Option({("field", role): ""}, f"the field is not about {role}"))
    draft.choose(Choice(f"What does the {role} {word} mean?", options))


def boards_of(levels: Sequence[PackLevel]) -> list[Board]:
    return list(filter(None, map(rectangle_of, levels)))


def guess_copies(draft: Draft, levels: Sequence[PackLevel]) -> None:
    if any(level.value("copies") or level.value("rules") for level in levels):
        return
    dealt = [board for board in boards_of(levels) if not any(SLOT in row for row in board.rows)]
    if most(map(_has_several_copies, dealt)):
        draft.set("copies", "any", "the boards have more than two tiles of a kind")


def _has_several_copies(board: Board) -> bool:
    """Of three kinds at least, since fewer may be a slip, or two boards read as one."""
    counts = Counter(held for _, held in board.cells() if held > 0)
    return sum(1 for count in counts.values() if count > 2 and count % 2 == 0) > 2


def guess_preset(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """The rules for the whole pack."""
    if not levels or not all(level.value("rules") for level in levels):
        draft.choose(_PRESET)
    if not any(level.value("gravity") or level.value("rules") for level in levels):
        draft.remarks.append('If tiles shift after each move, add a line such as gravity = "down".')
