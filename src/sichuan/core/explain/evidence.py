"""Asking the solver for evidence about one board. Only the checker can say that it holds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sichuan.core.boards.grids import as_numbers
from sichuan.core.boards.inputs import Int32s, flatten_boards
from sichuan.core.boards.shapes import measure_shapes
from sichuan.core.solvers.limit import KeyboardLimit
from sichuan.core.solvers.verdicts import Evidence, Verdicts
from sichuan.core.solvers.wider_rules import Searches, search
from sichuan.schemas.board import LETTERS, Board
from sichuan.schemas.columns import ice_column
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.proofs import Diagram, Lemma, Proof
from sichuan.schemas.results import IMPOSSIBLE
from sichuan.schemas.rules import Rules, is_monotone

EVIDENCE_BYTES = 1 << 27
_NO_LETTERS = 0  # so a board is searched even if greedy play would do


def find_proof(board: Board, rules: Rules, most_bytes: int = EVIDENCE_BYTES) -> Proof | None:
    """None if the board can be cleared, or if the budget or the room is too small."""
    evidence = np.empty(most_bytes // 2, np.int16)
    diagrams: list[Diagram] = []
    status, searches = _search(board, rules, evidence, diagrams)
    if status != IMPOSSIBLE:
        return None
    if diagrams:
        return diagrams[0]
    evidence = evidence[: searches.evidence[0]]
    if is_monotone(rules):
        return list(_lemmas(evidence.tolist(), board.width))
    return evidence.reshape(-1, len(board.tiles())).T


def find_solution(board: Board, rules: Rules) -> Int32s:
    """A row for each move, and none if no solution was found."""
    _, searches = _search(board, rules, np.empty(0, np.int16))
    return searches.moves[:, : searches.move_ends[1]].T


def _search(
    board: Board, rules: Rules, evidence: Evidence, diagrams: list[Diagram] | None = None
) -> tuple[int, Searches]:
    """A board's status and what its search found."""
    rules = replace(rules, copies="any", group=())
    measured = measure_shapes(as_numbers(np.array([board.kinds()], np.int32)))
    ice = ice_column(board.ice_rows(), 1)
    board_rules = BoardRules.of(rules, 1, rocks=True)
    boards = flatten_boards(measured, case_sensitive=True, rules=board_rules, ice=ice)
    out = Verdicts.allocate(1, LETTERS)
    limit = KeyboardLimit()
    searches = search(boards, measured.faults, rules, _NO_LETTERS, out, limit, evidence, diagrams)
    return out.status[0], searches


def _lemmas(numbers: list[int], width: int) -> Iterator[Lemma]:
    """Read what the pairing search wrote: two counts for each lemma, and then its cells."""
    at = 0
    while at < len(numbers):
        paired = 2 * numbers[at]
        stuck = numbers[at + 1]
        first = at + 2
        at = first + paired + stuck
        cells = [divmod(number, width) for number in numbers[first:at]]
        pairs = zip(cells[:paired:2], cells[1:paired:2], strict=True)
        yield Lemma(tuple(pairs), tuple(cells[paired:]))
