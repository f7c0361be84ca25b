"""Checking result rows: where they came from, their verdicts, and what only the solver can tell."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.core.proofs.orders import default_columns
from sichuan.core.solvers.limit import thread_limit
from sichuan.outputs.reader import OutputReader
from sichuan.packs.pack import values_or_nulls
from sichuan.schemas.columns import (
    PLAY_MEASURES,
    REPLAY_COLUMNS,
    by_form,
    decoded,
    marked_results,
    numbers,
    python_values,
)
from sichuan.schemas.jobs.chunks import BOARD, DEFECT, GAME, HEIGHT, ICE, WIDTH, Batch
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, is_wide
from sichuan.verify.audit import PROVED, WRONG, Audit, Case, audit, difference
from sichuan.worker.solving import verdicts_of

log = logging.getLogger(__name__)

_SOLVER_COLUMNS = ("status", "message", "nodes", "win_rate")  # checked by solving again

Problems = dict[int, str]  # by the index of a row in its piece
_Columns = dict[str, pa.Array]


class Piece(NamedTuple):
    """Some result rows, and a batch that holds their boards."""

    batch: Batch
    rows: pa.RecordBatch
    is_current: bool  # this release wrote them


class RowChecker:
    """Checks pieces of one output, in any number of threads."""

    def __init__(self, results: OutputReader) -> None:
        job = results.job
        self._column_for = marked_results(results.schema)
        self._budgets = job.all_budgets if job.has_options else []
        if not job.has_options and {"nodes", "win_rate"} & set(results.schema.names):
            words = "%s has lost its state, so nodes, unknown and win_rate are not computed again"
            log.warning(words, results.output.path)

    def check(self, piece: Piece) -> Counter[Audit]:
        """How many rows had each audit. The problem of one names its row."""
        batch, rows, is_current = piece
        places = numbers(rows["row"]) - batch.first_row
        boards = _taken(batch, places)
        expected = _input_columns(boards, places)
        if GAME in expected:
            expected |= _replays(boards)
        audits = {
            index: Audit(WRONG, words) for index, words in _differences(rows, expected).items()
        }
        doubtful = np.flatnonzero(~_plainly_right(boards, rows))
        # Evidence is sought with the highest budget that a row may have been solved under.
        ample = _with_budget(boards, max(Rules.budget, boards.options.rules.budget, *self._budgets))
        for index, case in zip(doubtful.tolist(), _cases(ample, rows, doubtful), strict=True):
            thread_limit().check()
            if index not in audits:
                audits[index] = audit(case)
        if is_current and self._budgets:
            for index, words in self._solved_otherwise(boards, rows).items():
                if index not in audits or audits[index].outcome != WRONG:
                    audits[index] = Audit(WRONG, words)
        return _summed_up(audits, batch, places)

    def _solved_otherwise(self, boards: Batch, rows: pa.RecordBatch) -> Problems:
        """The rows that the solver gives under none of the job's budgets.

        Each has the words for how it differs under the first budget.
        """
        problems = Problems()
        left = np.arange(len(rows))
        for budget in dict.fromkeys([*self._budgets, boards.options.rules.budget]):
            expected = self._solve(_taken(boards, left), budget)
            differences = _differences(rows.take(left), expected)
            latest = {int(left[index]): words for index, words in differences.items()}
            problems = {index: problems.get(index, words) for index, words in latest.items()}
            if not problems:
                break
            left = np.array(list(problems), np.intp)
        return problems

    def _solve(self, boards: Batch, budget: int) -> _Columns:
        """The columns that only the solver can tell, by their names in the output."""
        if GAME in boards.table.schema.names:  # `_replays` has played these
            boards = replace(boards, table=boards.table.drop_columns(GAME))
        solved = verdicts_of(_with_budget(boards, budget))
        columns = {name: solved[name] for name in _SOLVER_COLUMNS if name in solved}
        for name in (*PLAY_MEASURES, "board_hash"):
            if name in solved and name in self._column_for:
                columns[self._column_for[name]] = solved[name]
        return columns


def _taken(batch: Batch, places: NDArray[np.integer]) -> Batch:
    """Some boards of a batch. Its `first_row` and `source_row` stay, for `places` to count from."""
    rules = batch.rules.take(places) if batch.rules else None
    return replace(batch, table=batch.table.take(places), rules=rules)


def _input_columns(boards: Batch, places: NDArray[np.integer]) -> _Columns:
    """What result rows should repeat of their input: where they came from, and what is kept."""
    origin = {
        "source": pa.repeat(boards.source, len(places)),
        "source_row": pa.array(boards.source_row + places),
    }
    return origin | boards.columns


def _with_budget(boards: Batch, budget: int) -> Batch:
    options = replace(boards.options, rules=replace(boards.options.rules, budget=budget))
    rules = boards.rules
    if rules:
        rules = replace(rules, distinct=[replace(each, budget=budget) for each in rules.distinct])
    return replace(boards, options=options, rules=rules)


def _replays(boards: Batch) -> _Columns:
    """The checker's own work, for which the solver need only tell which boards are valid."""
    brief = _with_budget(boards, 1)
    verdicts = verdicts_of(replace(brief, options=SolveOptions(brief.options.rules)))
    return {name: verdicts[name] for name in REPLAY_COLUMNS}


def _summed_up(
    audits: dict[int, Audit], batch: Batch, places: NDArray[np.integer]
) -> Counter[Audit]:
    """A row that has no audit is plainly right."""
    counts = Counter({Audit(PROVED): len(places) - len(audits)})
    for index, (outcome, problem) in sorted(audits.items()):
        row, board = batch.first_row + places[index], batch.source_row + places[index] + 1
        words = problem and f"row {row:,} ({batch.source}, board {board:,}): {problem}"
        counts[Audit(outcome, words)] += 1
    return counts


def _unequal(found: pa.Array, right: pa.Array) -> NDArray[np.bool_]:
    right = right.cast(found.type)
    if found.equals(right):
        return np.zeros(len(found), np.bool_)
    if not (pa.types.is_integer(found.type) or found.type == pa.string()):
        pairs = zip(python_values(found), python_values(right), strict=True)
        return np.array([repr(one) != repr(other) for one, other in pairs])  # NaN is NaN
    both_null = pc.and_(found.is_null(), right.is_null())
    return ~pc.coalesce(pc.equal(found, right), both_null).to_numpy(zero_copy_only=False)


def _differences(rows: pa.RecordBatch, expected: _Columns) -> Problems:
    """For each row that has one, the first of the output's columns that is not as expected."""
    problems = Problems()
    for name, column in expected.items():
        if name not in rows.schema.names:
            continue
        wrong = np.flatnonzero(_unequal(rows[name], column))
        if len(wrong) == 0:
            continue
        found_values = python_values(rows[name].take(wrong))
        right_values = python_values(column.take(wrong))
        for index, found, right in zip(wrong.tolist(), found_values, right_values, strict=True):
            problems.setdefault(index, difference(name, found, right))
    return problems


def _plainly_right(boards: Batch, rows: pa.RecordBatch) -> NDArray[np.bool_]:
    """The rows that need no audit: valid, under the default rules, and as the checker has them."""
    right = np.zeros(len(rows), np.bool_)
    if _has_moves(boards):
        return right
    for places, form in by_form(boards.table[BOARD]):
        expected = default_columns(form, boards.case_sensitive)
        found = rows.take(places)
        is_right = numbers(expected["pairs"]) > 0
        for name in expected.schema.names:
            is_right &= ~_unequal(found[name], expected[name])
        right[places] = is_right
    given = boards.columns
    for name, side in ((HEIGHT, "height"), (WIDTH, "width")):
        if name in given:
            is_as_stated = pc.equal(given[name], rows[side]).fill_null(True)
            right &= is_as_stated.to_numpy(zero_copy_only=False)
    moves = rows["moves"] if "moves" in rows.schema.names else None
    for column in (given.get(DEFECT), rows["error"], rows["message"], moves):
        if column is not None:
            right &= column.is_null().to_numpy(zero_copy_only=False)
    return right


def _has_moves(boards: Batch) -> bool:
    """Whether the rules are wider than the default ones, so that solved rows list their moves."""
    return boards.rules is not None or is_wide(boards.options.rules)


def _cases(boards: Batch, rows: pa.RecordBatch, places: NDArray[np.intp]) -> Iterator[Case]:
    table = boards.table.take(places)
    names = rows.schema.names
    given = (values_or_nulls(table, name) for name in (BOARD, HEIGHT, WIDTH, DEFECT, ICE))
    results = zip(*(python_values(column.take(places)) for column in rows.columns), strict=True)
    for index, row, board, height, width, defect, ice in zip(places, results, *given, strict=True):
        yield Case(
            row=dict(zip(names, row, strict=True)),
            stored=decoded(board),
            size=(height, width),
            ice=decoded(ice),
            case_sensitive=boards.case_sensitive,
            rocks=boards.rules.rocks if boards.rules else False,
            error=Defect.from_json(defect).error if defect else None,
            rules=boards.rules_of(index),
            has_moves=_has_moves(boards),
        )
