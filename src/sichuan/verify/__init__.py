"""Checking a job's output against its input: that each row is there, is proved, and is counted."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sichuan.core.solvers.limit import in_threads
from sichuan.inputs.dataset import Dataset
from sichuan.outputs.parts.part import is_among
from sichuan.outputs.reader import OutputReader
from sichuan.schemas.columns import numbers
from sichuan.schemas.jobs.chunks import Batch
from sichuan.schemas.ranges import Ranges, Span
from sichuan.verify.audit import PROVED, UNKNOWN, UNPROVED, WRONG, Audit
from sichuan.verify.inputs import Matched
from sichuan.verify.rows import Piece, RowChecker
from sichuan.verify.whole import column_problems, coverage_problems, summary_problems

OUTCOMES = (PROVED, UNPROVED, WRONG, UNKNOWN)
_NAMED = 20  # problems, and as many unproved rows
_PIECE_ROWS = 1 << 14
_PIECES_PER_CORE = 8  # that may wait to be checked
_SEARCHED_ROWS = 64  # at a time, so that threads share the slow boards


@dataclass
class Verification:
    """What checking an output found."""

    counts: Counter[str] = field(default_factory=Counter)  # rows, by OUTCOMES
    checked: int = 0  # rows that were held against their boards
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)  # the first few
    doubts: list[str] = field(default_factory=list)  # the first few unproved rows

    def report(self, problem: str, rows: int = 1) -> None:
        self.problem_count += rows
        self.problems = [*self.problems, problem][:_NAMED]

    def add(self, audits: Counter[Audit]) -> None:
        self.checked += audits.total()
        for (outcome, problem), rows in audits.items():
            self.counts[outcome] += rows
            if outcome == WRONG:
                self.report(problem, rows)
            elif outcome == UNPROVED:
                self.doubts = [*self.doubts, problem][:_NAMED]

    def outcomes(self) -> dict[str, int]:
        """The rows of each outcome, even of those that no row has."""
        return {outcome: self.counts[outcome] for outcome in OUTCOMES}

    def passes(self, allow_unproved: bool, strict: bool) -> bool:
        if self.counts[UNPROVED] and not allow_unproved:
            return False
        if self.counts[UNKNOWN] and strict:
            return False
        return self.problem_count == 0


def verify(
    matched: Matched,
    results: OutputReader,
    sample: int | None,
    seed: int,
    advance: Callable[[int], None],
) -> Verification:
    """Check all rows, or a `sample` of them. `advance` is told how many are checked so far."""
    found = Verification()
    for problem in column_problems(results):
        found.report(problem)
    if found.problems:
        return found
    _check_coverage(found, matched, results)
    picked = _picked(results.job.live_rows, sample, seed)
    if unchecked := results.contents.rows & (results.job.live_rows - matched.dataset.rows):
        count = unchecked.size if picked is None else int(is_among(picked, unchecked).sum())
        found.counts[UNPROVED] += count
        found.doubts.append(f"rows {unchecked}: not checked, as this input lacks their boards")
    pieces = _pieces(matched.dataset, results, picked)
    with ThreadPoolExecutor(1) as meanwhile:
        recount = meanwhile.submit(list, summary_problems(results))
        for audits in in_threads(RowChecker(results).check, pieces, _PIECES_PER_CORE):
            found.add(audits)
            advance(found.checked)
    for problem in recount.result():
        found.report(problem)
    return found


def _check_coverage(found: Verification, matched: Matched, results: OutputReader) -> None:
    for problem in matched.problems:
        found.report(problem)
    for problem, count in coverage_problems(results):
        found.report(problem, count)
    if not (results.finished or found.problems):
        found.report(results.why_unfinished)


def _picked(rows: Ranges, sample: int | None, seed: int) -> NDArray[np.int64] | None:
    """A random sample of the rows, in order, or None for all of them."""
    if sample is None or sample >= rows.size:
        return None
    ranks = np.sort(np.random.default_rng(seed).choice(rows.size, sample, replace=False))
    starts, stops = np.array(rows.spans).T
    rank_stops = np.cumsum(stops - starts)
    rows_skipped = stops - rank_stops  # by the gaps before each span
    return ranks + rows_skipped[np.searchsorted(rank_stops, ranks, "right")]


def _holds_any(span: Span, picked: NDArray[np.int64]) -> bool:
    first, stop = np.searchsorted(picked, span)
    return first < stop


def _pieces(
    dataset: Dataset, results: OutputReader, picked: NDArray[np.int64] | None
) -> Iterator[Piece]:
    """The result rows beside their boards. Both come in order, so each is read once."""
    groups = dataset.groups()
    if picked is not None:
        groups = [group for group in groups if _holds_any(group, picked)]
    size = _SEARCHED_ROWS if "nodes" in results.schema.names else _PIECE_ROWS
    batches = dataset.batches(Ranges(groups))
    boards: Batch | None = next(batches, None)
    for rows, is_current in results.dated_batches():
        row_numbers = numbers(rows["row"])
        pending = np.ones(len(rows), np.bool_) if picked is None else np.isin(row_numbers, picked)
        while boards and pending.any():
            first, stop = boards.span
            in_batch = np.flatnonzero(pending & (row_numbers >= first) & (row_numbers < stop))
            for at in range(0, len(in_batch), size):
                yield Piece(boards, rows.take(in_batch[at : at + size]), is_current)
            pending &= row_numbers >= stop
            if pending.any():
                boards = next(batches, None)
