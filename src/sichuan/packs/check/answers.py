"""Holding a level's own `answer`, `expected` or recorded solution against its verdict."""

from collections.abc import Iterator

from sichuan.core.proofs.reference import clears
from sichuan.inputs.boards.moves import as_move
from sichuan.inputs.boards.values import QUOTES, from_json_text
from sichuan.report.words import counted
from sichuan.schemas.columns import as_text
from sichuan.schemas.level import CheckedLevel, Finding
from sichuan.schemas.results import CLEARED, ILLEGAL, NO_ANSWER, Result

_VERDICTS = {NO_ANSWER: False, "FALSE": False, "SOLVED": True, "TRUE": True}
_QUOTED = 60  # characters


def stated_verdict(level: CheckedLevel) -> bool | None:
    """Whether the level says that it is solvable, if it says only that."""
    return _VERDICTS.get(_stated(level).upper())


def _stated(level: CheckedLevel) -> str:
    return (as_text(level.value("answer")) or "").strip().strip(QUOTES)


def wrong_answer(level: CheckedLevel) -> Iterator[Finding]:
    is_stated = "answer" in level.roles and _stated(level) not in ("", "[]")
    if is_stated and level.result.solvable is not None and (problem := _problem(level)):
        yield Finding("error", "wrong_answer", problem, "correct the answer, or the board")
    if level.result.replay not in (None, CLEARED):
        advice = "correct the solution, or the board"
        yield Finding("error", "wrong_answer", _wrong_solution(level.result), advice)


def _wrong_solution(result: Result) -> str:
    made = result.replayed or 0
    if result.replay == ILLEGAL:
        return f"move {made + 1} of its solution is illegal"
    return f"its solution ends after {counted(made, 'move')}, with tiles left"


def _problem(level: CheckedLevel) -> str | None:
    result = level.result
    stated = _stated(level) if level.profile.read.case_sensitive else _stated(level).upper()
    shown = stated[:_QUOTED]
    if (verdict := stated_verdict(level)) is not None:
        found = "solvable" if result.solvable else "impossible"
        return None if verdict == result.solvable else f"the board is {found}, not {shown}"
    items = from_json_text(level.value("answer"))
    moves = list(map(as_move, items)) if isinstance(items, list) else [None]
    if level.board and all(moves):
        is_right = clears(level.board, [move.cells for move in moves if move], level.rules)
        return None if is_right else "its moves do not clear the board"
    if result.answer:
        return None if stated == result.answer else f"the answer is {result.answer}, not {shown}"
    return f"the answer {shown} is neither a verdict nor a list of moves"
