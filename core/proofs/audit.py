"""Holding one result row to the reference solver."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sichuan.core.proofs import reference
from sichuan.schemas.board import TILE_SYMBOLS, Board, StoredBoard
from sichuan.schemas.results import NO_ANSWER, Move
from sichuan.schemas.rules import Rules, is_wide

_PROOF_CELLS = 100_000  # positions times cells that a second proof of "impossible" may take


class Audit(NamedTuple):
    """What checking one row found."""

    problem: str | None = None
    proved: bool | None = None  # whether an `impossible` verdict was proved again


class Case(NamedTuple):
    """A board as the input has it, and the row that the output has for it."""

    stored: StoredBoard
    row: Mapping[str, Any]
    where: str
    id: Any
    size: tuple[int | None, int | None]
    case_sensitive: bool
    error: str | None  # if the reader could make no board of it
    rules: Rules


def audit_all(cases: list[Case]) -> list[Audit]:
    return list(map(audit, cases))


def audit(case: Case) -> Audit:
    stored, row, _, name, size, case_sensitive, error, rules = case
    if problem := _difference(row, {"id": name}):
        return Audit(problem)
    if row["error"] == "worker_crashed":
        return Audit(_difference(row, {"status": "unknown", "solvable": None, "answer": None}))
    if error := error or reference.error_of(stored, rules, case_sensitive, size):
        invalid = {"status": "invalid", "error": error, "solvable": None, "answer": None}
        return Audit(_difference(row, invalid))
    board = Board.parse(stored, case_sensitive)
    if not reference.has_order(board, rules):
        return _audit_search(board, row, rules)
    expected = reference.solve_in_order(board, rules) | {"error": None}
    problem = _difference(row, expected)
    answer, first = row["answer"], expected["answer"]
    if problem and answer != first and _is_legal_order(board, answer, rules):
        problem = f"the order {answer} is legal but not the first, which is {first}"
    if not problem and expected["solvable"] and is_wide(rules):
        problem = _replay(board, row, rules)
    return Audit(problem, True if row["status"] == "impossible" and not problem else None)


def _audit_search(board: Board, row: Mapping[str, Any], rules: Rules) -> Audit:
    implied: dict[str, dict[str, Any]] = {
        "solved": {"solvable": True, "answer": None, "error": None},
        "impossible": {"solvable": False, "answer": NO_ANSWER, "error": None},
        "unknown": {"solvable": None, "answer": None, "error": "budget_exhausted"},
    }
    if row["status"] not in implied:
        return Audit(f"status is {row['status']!r}, but the board is valid")
    problem = _difference(row, reference.measurements(board, rules) | implied[row["status"]])
    if problem or row["status"] == "unknown":
        return Audit(problem)
    if row["status"] == "solved":
        return Audit(_replay(board, row, rules))
    solvable = reference.is_solvable(board, rules, _PROOF_CELLS // (board.height * board.width))
    if solvable:
        return Audit("status is 'impossible', but the board can be cleared")
    return Audit(None, solvable is False)


def _replay(board: Board, row: Mapping[str, Any], rules: Rules) -> str | None:
    moves = [Move(**move) for move in row.get("moves") or ()]
    if reference.clears(board, reference.moves_of(board, None, moves), rules):
        return None
    return "its moves do not clear the board"


def _is_legal_order(board: Board, answer: str | None, rules: Rules) -> bool:
    letters = [TILE_SYMBOLS[kind - 1] for kind in board.tiles()]
    if sorted(answer or "") != sorted(letters):
        return False
    return reference.clears(board, reference.moves_of(board, answer, None), rules)


def _difference(row: Mapping[str, Any], expected: Mapping[str, Any]) -> str | None:
    for name in sorted(expected, key=lambda name: name != "answer"):
        if row[name] != expected[name]:
            return f"{name} is {row[name]!r}, but should be {expected[name]!r}"
    return None
