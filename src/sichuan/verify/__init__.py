"""Checking a job's output against its input: that each row is there, is proved, and is counted."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.runtime import usable_cores
from sichuan.core.proofs.audit import PROVED, UNKNOWN, UNPROVED, WRONG
from sichuan.readers.dataset import Dataset
from sichuan.results.parts import is_among
from sichuan.results.reader import OutputReader
from sichuan.schemas.chunks import Batch
from sichuan.schemas.columns import numbers
from sichuan.schemas.ranges import Ranges
from sichuan.verify.inputs import Matched
from sichuan.verify.rows import Checked, Piece, RowChecker
from sichuan.verify.whole import column_problems, coverage_problems, summary_problems

OUTCOMES = (PROVED, UNPROVED, WRONG, UNKNOWN)
_NAMED = 20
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

    def add(self, checked: Checked) -> None:
        self.counts += checked.counts
        self.checked += checked.counts.total()
        for outcome, words in checked.remarks:
            if outcome == WRONG:
                self.report(words)
            else:
                self.doubts = [*self.doubts, words][:_NAMED]

    def passes(self, allow_unproved: bool, strict: bool) -> bool:
        is_in_doubt = self.counts[UNPROVED] and not allow_unproved
        return not (self.problem_count or is_in_doubt or (strict and self.counts[UNKNOWN]))


def verify(
    matched: Matched,
    results: OutputReader,
    sample: int | None,
    seed: int,
    advance: Callable[[int], None],
) -> Verification:
    found, dataset, rows = Verification(), matched.dataset, results.job.live_rows
    for problem in column_problems(results):
        found.report(problem)
    if found.problems:
        return found
    for problem in matched.problems:
        found.report(problem)
    for problem, count in coverage_problems(results):
        found.report(problem, count)
    if not (results.finished or found.problems):
        found.report(results.why_unfinished)
    picked = _picked(rows, sample, seed)
    if unchecked := results.contents.rows & (rows - dataset.rows):
        found.counts[UNPROVED] += (
            unchecked.size if picked is None else int(is_among(picked, unchecked).sum())
        )
        found.doubts.append(f"rows {unchecked}: not checked, as this input lacks their boards")
    checker, running = RowChecker(results), deque[Future[Checked]]()

    def settle(down_to: int) -> None:
        while len(running) > down_to:
            found.add(running.popleft().result())
            advance(found.checked)

    pool = ThreadPoolExecutor(cores := usable_cores())
    try:
        recount = pool.submit(list, summary_problems(results))
        for piece in _pieces(dataset, results, picked):
            running.append(pool.submit(checker.check, piece))
            settle(8 * cores)
        settle(0)
        for problem in recount.result():
            found.report(problem)
    finally:
        checker.stop()
        pool.shutdown(cancel_futures=True)
    return found


def _picked(rows: Ranges, sample: int | None, seed: int) -> NDArray[np.int64] | None:
    if sample is None or sample >= rows.size:
        return None
    picked = np.sort(np.random.default_rng(seed).choice(rows.size, sample, False))
    starts, stops = np.array(rows.spans).T
    ends = np.cumsum(stops - starts)
    return picked + (stops - ends)[np.searchsorted(ends, picked, "right")]


def _pieces(
    dataset: Dataset, results: OutputReader, picked: NDArray[np.int64] | None
) -> Iterator[Piece]:
    """The result rows beside their boards. Both come in order, so each is read once."""
    groups = dataset.groups()
    if picked is not None:
        groups = [group for group in groups if np.diff(np.searchsorted(picked, group))]
    batches = dataset.batches(Ranges(groups))
    boards: Batch | None = next(batches, None)
    for rows, is_current in results.dated_batches():
        places = numbers(rows["row"])
        left = np.ones(len(rows), np.bool_) if picked is None else np.isin(places, picked)
        while boards and left.any():
            first, stop = boards.span
            own = np.flatnonzero(left & (places >= first) & (places < stop))
            yield from _split(boards, rows.take(own), is_current)
            if (left := left & (places >= stop)).any():
                boards = next(batches, None)


def _split(boards: Batch, rows: pa.RecordBatch, is_current: bool) -> Iterator[Piece]:
    size = _SEARCHED_ROWS if "nodes" in rows.schema.names else 1 << 14
    return (Piece(boards, rows[at : at + size], is_current) for at in range(0, len(rows), size))
