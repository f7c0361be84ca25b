"""Holding one result row to the checker. The solver is asked for evidence, but never believed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sichuan.core.explain.evidence import find_proof, find_solution
from sichuan.core.proofs import checker, orders, reference
from sichuan.core.solvers.limit import thread_limit
from sichuan.schemas.board import TILE_SYMBOLS, Board, Ice, StoredBoard
from sichuan.schemas.results import NO_ANSWER, Move
from sichuan.schemas.rules import Rules, is_monotone

PROVED, UNPROVED, WRONG, UNKNOWN = "proved", "unproved", "wrong", "unknown"
_LONGEST_SHOWN = 120  # characters of a value in a message
# The columns that are null in a row that has no alphabetical order, no verdict, or no valid board.
_NO_ORDER = dict.fromkeys(["cleared", "stuck", "forced_moves", "waves"])
_NO_VERDICT = _NO_ORDER | dict.fromkeys(["solvable", "answer", "moves"])
_NO_BOARD = dict.fromkeys(["height", "width", "pairs", "walls", "opening_moves", "win_rate"])
_NO_FAULT = {"error": None, "message": None}
# What each status of a searched board implies for its other columns.
_IMPLIED: dict[str, dict[str, Any]] = {
    "solved": _NO_ORDER | _NO_FAULT | {"solvable": True, "answer": None},
    "impossible": _NO_VERDICT | _NO_FAULT | {"solvable": False, "answer": NO_ANSWER},
    "unknown": _NO_VERDICT | {"error": "budget_exhausted"},
}


class Audit(NamedTuple):
    """What checking one row found."""

    outcome: str
    problem: str = ""


class Case(NamedTuple):
    """A board as the input has it, and the row that the output has for it."""

    row: Mapping[str, Any]
    stored: StoredBoard
    size: tuple[int | None, int | None]
    ice: Ice
    case_sensitive: bool
    rocks: bool
    error: str | None  # if the reader could make no board of it
    rules: Rules
    has_moves: bool  # as rows have under any but the default rules


def audit(case: Case) -> Audit:
    row, rules = case.row, case.rules
    if row["error"] == "worker_crashed":
        return Audit(WRONG, "it has no verdict, since a worker crashed; use --retry-unknown")
    facts = case.case_sensitive, case.size, case.rocks, case.ice
    error = case.error or reference.error_of(case.stored, rules, *facts)
    if error:
        return _compared(row, {"status": "invalid", "error": error} | _NO_VERDICT | _NO_BOARD)
    board = Board.parse(case.stored, case.case_sensitive, rules.group, case.ice)
    if reference.has_order(board, rules):
        return _audit_order(board, row, rules, case.has_moves)
    return _audit_search(board, row, rules)


def _audit_order(board: Board, row: Mapping[str, Any], rules: Rules, has_moves: bool) -> Audit:
    expected = orders.columns_of(board, rules) | _NO_FAULT
    answer, first = row["answer"], expected["answer"]
    if answer != first and _is_legal_order(board, answer, rules):
        return Audit(WRONG, f"the order {answer} is legal but not the first, which is {first}")
    if not (has_moves and expected["solvable"]):
        return _compared(row, expected | {"moves": None})
    found = _compared(row, expected)
    return found if found.problem else _replay(board, row, rules)


def _audit_search(board: Board, row: Mapping[str, Any], rules: Rules) -> Audit:
    if row["status"] not in _IMPLIED:
        return Audit(WRONG, f"status is {row['status']!r}, but the board is valid")
    found = _compared(row, checker.measure_plainly(board, rules) | _IMPLIED[row["status"]])
    if found.problem:
        return found
    if row["status"] == "solved":
        return _replay(board, row, rules)
    if row["status"] == "unknown":
        return Audit(UNKNOWN)
    return _audit_impossible(board, row, rules)


def _audit_impossible(board: Board, row: Mapping[str, Any], rules: Rules) -> Audit:
    if row.get("win_rate"):
        return Audit(WRONG, "status is 'impossible', but win_rate says that plays win")
    proof = find_proof(board, rules)
    if proof is not None and checker.proves(board, rules, proof, thread_limit().check):
        return Audit(PROVED)
    if checker.clears(board, rules, find_solution(board, rules)):
        return Audit(WRONG, "status is 'impossible', but the board can be cleared")
    if not is_monotone(rules) and checker.has_no_win(board, rules, thread_limit().check):
        return Audit(PROVED)
    return Audit(UNPROVED, "no proof that it is impossible fits the budget and the room")


def _replay(board: Board, row: Mapping[str, Any], rules: Rules) -> Audit:
    moves = [move or {} for move in row.get("moves") or ()]
    cells = [move.get(name) for move in moves for name in Move._fields]
    if None in cells:
        return Audit(WRONG, "one of its moves holds a null")
    if checker.clears(board, rules, np.array(cells, np.int64).reshape(-1, 4)):
        return Audit(PROVED)
    return Audit(WRONG, "its moves do not clear the board")


def _is_legal_order(board: Board, answer: str | None, rules: Rules) -> bool:
    letters = [TILE_SYMBOLS[kind - 1] for kind in board.tiles()]
    if sorted(answer or "") != sorted(letters):
        return False
    return reference.clears(board, reference.moves_of(board, answer, None), rules)


def _compared(row: Mapping[str, Any], expected: Mapping[str, Any]) -> Audit:
    """Report the first column that differs, looking at the answer before the others."""
    for name in sorted(expected, key=lambda name: name != "answer"):
        if row.get(name) != expected[name]:
            return Audit(WRONG, difference(name, row.get(name), expected[name]))
    return Audit(PROVED)


def difference(name: str, found: object, right: object) -> str:
    return f"{name} is {_shown(found)}, but should be {_shown(right)}"


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - len("...")] + "..."
