"""Holding a level's own `answer` or `expected` against its verdict."""

import re
from collections.abc import Iterator
from typing import Any

from sichuan.core.proofs.reference import clears
from sichuan.inputs.boards.values import QUOTES, from_json_text
from sichuan.schemas.board import Cell
from sichuan.schemas.columns import as_text
from sichuan.schemas.level import CheckedLevel, Finding
from sichuan.schemas.results import NO_ANSWER, Move

_VERDICTS = {NO_ANSWER: False, "FALSE": False, "SOLVED": True, "TRUE": True}
_QUOTED = 60  # characters


def stated_verdict(level: CheckedLevel) -> bool | None:
    """Whether the level says that it is solvable, if it says only that."""
    return _VERDICTS.get(_stated(level).upper())


def _stated(level: CheckedLevel) -> str:
    return (as_text(level.value("answer")) or "").strip().strip(QUOTES)


def wrong_answer(level: CheckedLevel) -> Iterator[Finding]:
    is_stated = _stated(level) not in ("", "[]")
    if is_stated and level.result.solvable is not None and (problem := _problem(level)):
        yield Finding("error", "wrong_answer", problem, "correct the answer, or the board")


def _problem(level: CheckedLevel) -> str | None:
    result = level.result
    stated = _stated(level) if level.profile.read.case_sensitive else _stated(level).upper()
    shown = stated[:_QUOTED]
    if (verdict := stated_verdict(level)) is not None:
        found = "solvable" if result.solvable else "impossible"
        return None if verdict == result.solvable else f"the board is {found}, not {shown}"
    if moves := _moves_in(from_json_text(level.value("answer"))):
        assert level.board
        return (
            None if clears(level.board, moves, level.rules) else "its moves do not clear the board"
        )
    if result.answer:
        return None if stated == result.answer else f"the answer is {result.answer}, not {shown}"
    return f"the answer {shown} is neither a verdict nor a list of moves"


def _moves_in(value: Any) -> list[tuple[Cell, Cell]]:
    """Each is the row and the column of two cells, from 0. None at all if any is not."""
    moves = []
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict) and item.keys() == set(Move._fields):
            item = [item[name] for name in Move._fields]
        numbers = list(map(int, re.findall(r"-?\d{1,9}", str(item))))
        if len(numbers) != len(Move._fields):
            return []
        row1, column1, row2, column2 = numbers
        moves.append(((row1, column1), (row2, column2)))
    return moves
