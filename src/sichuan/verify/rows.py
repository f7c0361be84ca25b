"""Checking result rows: where they came from, their verdicts, and what only the solver can tell."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.core.explain.evidence import find_proof, find_solution
from sichuan.core.proofs.audit import PROVED, UNPROVED, WRONG, Audit, Case, audit, difference
from sichuan.core.proofs.orders import default_columns
from sichuan.core.solvers.batch import solve_boards
from sichuan.core.solvers.limit import Limit
from sichuan.results.reader import OutputReader
from sichuan.schemas.board import Board
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, ICE, WIDTH, Batch
from sichuan.schemas.columns import (
    PLAY_MEASURES,
    by_form,
    decoded,
    numbers,
    own_columns,
    python_values,
)
from sichuan.schemas.proofs import Proof
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, is_wide

log = logging.getLogger(__name__)

_FOR_THE_CORE = (BOARD, HEIGHT, WIDTH, DEFECT, ICE)
_OF_THE_SOLVER = ("status", "message", "nodes", "win_rate")

Problems = dict[int, str]  # by the rows of a piece
Columns = Mapping[str, pa.Array]


class Piece(NamedTuple):
    """Some result rows, and a batch that holds their boards."""

    batch: Batch
    rows: pa.RecordBatch
    is_current: bool  # this release wrote them


class Checked(NamedTuple):
    """How many rows had each outcome, and what there is to say of the wrong and unproved ones."""

    counts: Counter[str]
    remarks: list[tuple[str, str]]


class RowChecker:
    """Checks pieces of one output, in any number of threads."""

    def __init__(self, results: OutputReader) -> None:
        job, self._own = results.job, own_columns(results.schema)
        self._budgets = job.all_budgets if job.has_options else []
        if not job.has_options and {"nodes", "win_rate"} & set(results.schema.names):
            words = "%s has lost its state, so nodes, unknown and win_rate are not computed again"
            log.warning(words, results.output.path)
        self._limits: dict[int, Limit] = {}

    @property
    def _limit(self) -> Limit:
        return self._limits.setdefault(threading.get_ident(), Limit())

    def stop(self) -> None:
        for limit in list(self._limits.values()):
            limit.stop()

    def proof(self, board: Board, rules: Rules) -> Proof | None:
        return find_proof(board, self._ample(rules), limit=self._limit)

    def solution(self, board: Board, rules: Rules) -> NDArray[Any]:
        return find_solution(board, self._ample(rules), self._limit)

    def _ample(self, rules: Rules) -> Rules:
        return replace(rules, budget=max(rules.budget, Rules.budget, *self._budgets))

    def check(self, piece: Piece) -> Checked:
        batch, rows = piece.batch, piece.rows
        places = numbers(rows["row"]) - batch.first_row
        boards = replace(
            batch, table=batch.table.take(places), rules=batch.rules and batch.rules.take(places)
        )
        origin = {
            "source": pa.repeat(batch.source, len(rows)),
            "source_row": pa.array(batch.source_row + places),
        }
        kept = {name: boards.table[name] for name in boards.table.schema.names}
        audits = {i: Audit(WRONG, words) for i, words in _differences(rows, origin | kept).items()}
        left = np.flatnonzero(~_plainly_right(boards, rows))
        for index, case in zip(left.tolist(), _cases(boards, rows, left), strict=True):
            self._limit.check()
            audits[index] = audits.get(index) or audit(case, self)
        if piece.is_current and self._budgets:
            for index, words in self._solved_otherwise(boards, rows).items():
                if index not in audits or audits[index].outcome != WRONG:
                    audits[index] = Audit(WRONG, words)

        def named(index: int) -> str:
            row, board = batch.first_row + places[index], batch.source_row + places[index] + 1
            return f"row {row:,} ({batch.source}, board {board:,})"

        counts = Counter(own.outcome for own in audits.values())
        counts[PROVED] += len(rows) - len(audits)
        remarks = [
            (outcome, f"{named(index)}: {problem}")
            for index, (outcome, problem) in sorted(audits.items())
            if outcome in (WRONG, UNPROVED)
        ]
        return Checked(counts, remarks)

    def _solved_otherwise(self, boards: Batch, rows: pa.RecordBatch) -> Problems:
        """The rows that the solver gives under none of the job's budgets."""
        problems, left = Problems(), np.arange(len(rows))
        for budget in dict.fromkeys([*self._budgets, boards.options.rules.budget]):
            solved = self._solve(boards, left, budget)
            expected = {name: solved[name] for name in _OF_THE_SOLVER if name in solved}
            expected |= {
                self._own[n]: solved[n] for n in PLAY_MEASURES if n in self._own.keys() & solved
            }
            found = _differences(rows.take(left), expected)
            problems = {int(left[i]): problems.get(left[i], words) for i, words in found.items()}
            if not len(left := np.array(list(problems), np.intp)):
                break
        return problems

    def _solve(self, boards: Batch, places: NDArray[np.intp], budget: int) -> Columns:
        table, rules = boards.table.take(places), boards.rules and boards.rules.take(places)
        options = replace(boards.options, rules=replace(boards.options.rules, budget=budget))
        if rules:
            rules = replace(rules, distinct=[replace(own, budget=budget) for own in rules.distinct])
        stored, *beside, ice = (_column(table, name) for name in _FOR_THE_CORE)
        heights, widths, defects = beside
        return solve_boards(
            stored,
            options,
            boards.case_sensitive,
            heights,
            widths,
            defects,
            self._limit,
            ice,
            rules,
        )


def _column(table: pa.RecordBatch, name: str) -> pa.Array | None:
    return table[name] if name in table.schema.names else None


def _unequal(found: pa.Array, right: pa.Array) -> NDArray[np.bool_]:
    if found.equals(right := right.cast(found.type)):
        return np.zeros(len(found), np.bool_)
    if not (pa.types.is_integer(found.type) or found.type == pa.string()):
        pairs = zip(python_values(found), python_values(right), strict=True)
        return np.array([repr(one) != repr(other) for one, other in pairs])  # NaN is NaN
    both_null = pc.and_(found.is_null(), right.is_null())
    return ~pc.coalesce(pc.equal(found, right), both_null).to_numpy(zero_copy_only=False)


def _differences(rows: pa.RecordBatch, expected: Columns) -> Problems:
    """For each row that has one, the first of the output's columns that is not as expected."""
    problems = Problems()
    for name in (name for name in expected if name in rows.schema.names):
        if len(wrong := np.flatnonzero(_unequal(rows[name], expected[name]))):
            values = (python_values(column.take(wrong)) for column in (rows[name], expected[name]))
            for index, found, right in zip(wrong.tolist(), *values, strict=True):
                problems.setdefault(index, difference(name, found, right))
    return problems


def _plainly_right(boards: Batch, rows: pa.RecordBatch) -> NDArray[np.bool_]:
    """The rows of valid boards under the default rules that the checker gives just so."""
    right, table = np.zeros(len(rows), np.bool_), boards.table
    if boards.rules or is_wide(boards.options.rules):
        return right
    for places, form in by_form(table[BOARD]):
        expected, own = default_columns(form, boards.case_sensitive), rows.take(places)
        is_right = numbers(expected["pairs"]) > 0
        for name in expected.schema.names:
            is_right &= ~_unequal(own[name], expected[name])
        for name, side in ((HEIGHT, "height"), (WIDTH, "width")):
            if (stated := _column(table, name)) is not None:
                fits = pc.equal(stated.take(places), expected[side]).fill_null(True)
                is_right &= fits.to_numpy(zero_copy_only=False)
        right[places] = is_right
    for column in (_column(table, DEFECT), rows["error"], rows["message"], _column(rows, "moves")):
        right &= True if column is None else column.is_null().to_numpy(zero_copy_only=False)
    return right


def _cases(boards: Batch, rows: pa.RecordBatch, places: NDArray[np.intp]) -> Iterator[Case]:
    table, names = boards.table.take(places), rows.schema.names
    given = (
        [None] * len(table) if (c := _column(table, n)) is None else c.to_pylist()
        for n in _FOR_THE_CORE
    )
    results = zip(*(python_values(column.take(places)) for column in rows.columns), strict=True)
    for index, row, board, height, width, defect, ice in zip(places, results, *given, strict=True):
        yield Case(
            row=dict(zip(names, row, strict=True)),
            stored=decoded(board),
            size=(height, width),
            ice=decoded(ice),
            case_sensitive=boards.case_sensitive,
            rocks=bool(boards.rules and boards.rules.rocks),
            error=defect and Defect.from_json(defect).error,
            rules=boards.rules_of(index),
            has_moves=bool(boards.rules) or is_wide(boards.options.rules),
        )
