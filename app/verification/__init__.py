"""Checking a job's output against its input, with the reference solver on every core."""

import itertools
import logging
import multiprocessing
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.runtime import end_with_parent, usable_cores
from sichuan.core.proofs.audit import Case, audit_all
from sichuan.readers.dataset import Dataset
from sichuan.readers.inputs import Inputs
from sichuan.results.reader import OutputReader
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, WIDTH, Batch
from sichuan.schemas.columns import decoded, numbers, plain_values, result_schema
from sichuan.schemas.job import Mode
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import is_wide

log = logging.getLogger(__name__)

_PROBLEMS_KEPT = 20


@dataclass
class Verification:
    """What checking an output found."""

    problems: list[str] = field(default_factory=list)  # the first few
    counts: Counter[str] = field(default_factory=Counter)  # checked, problems, proved, unproved

    def report(self, problem: str, rows: int = 1) -> None:
        self.counts["problems"] += rows
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(problem)


def input_of(results: OutputReader, inputs: Inputs) -> Dataset:
    """After an append, only the manifest knows each file's rows, and some may have left."""
    files, stored = inputs.find(results.output.own_paths), results.output.stored()
    if not (stored and stored.job.has_gone_on):
        return replace(inputs, keep=()).open(files)
    dataset = inputs.open(files, replace(stored, missing=Ranges()), Mode(retry_unknown=True))
    if left := Ranges([(0, stored.job.rows)]) - dataset.rows:
        log.warning("rows %s cannot be checked, as this input lacks some files of the job", left)
    return dataset


def verify(
    dataset: Dataset,
    results: OutputReader,
    sample: int | None,
    seed: int,
    advance: Callable[[int], None],
) -> Verification:
    found, total = Verification(), dataset.job.rows
    if results.job and results.job.files != dataset.job.files:
        log.warning(
            "%s may be of other input: %s",
            results.output.path,
            dataset.job.difference_from(results.job),
        )
    dataset.adopt(results.schema)
    _check_coverage(results, total, found)
    picked = None
    if sample is not None and sample < dataset.rows.size:
        picked = np.sort(np.random.default_rng(seed).choice(dataset.rows.size, sample, False))
        starts, stops = np.array(dataset.rows.spans).T
        ends = np.cumsum(stops - starts)
        picked += (stops - ends)[np.searchsorted(ends, picked, "right")]
    cases, cores = _cases(dataset, results, picked), usable_cores()
    size = 4 if is_wide(dataset.job.options.rules) else 200
    running: deque[tuple[list[Case], Future[Any]]] = deque()

    def settle(down_to: int) -> None:
        while len(running) > down_to:
            batch, future = running.popleft()
            for case, (problem, proved) in zip(batch, future.result(), strict=True):
                found.counts.update(
                    ["checked", *{True: ["proved"], False: ["unproved"], None: []}[proved]]
                )
                if problem:
                    found.report(f"row {case.row['row']:,} ({case.where}): {problem}")
            advance(found.counts["checked"])

    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), end_with_parent)
    try:
        while batch := list(itertools.islice(cases, size)):
            running.append((batch, pool.submit(audit_all, batch)))
            settle(4 * cores)
        settle(0)
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _check_coverage(results: OutputReader, total: int, found: Verification) -> None:
    seen, doubled, highest, disorder = Ranges(), Ranges(), -1, Ranges()
    for batch in results.batches(["row"]):
        rows = numbers(batch["row"])
        for run in np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1) if len(rows) else ():
            span = [(int(run[0]), int(run[-1]) + 1)]
            disorder |= (Ranges(span) - seen) if run[0] < highest else ()
            doubled = doubled | (seen & span)
            seen = seen | span
            highest = max(highest, int(run[-1]))
    everything = Ranges([(0, total)])
    faults = {
        "missing": everything - seen,
        "there more than once": doubled,
        "not in the input": seen - everything,
        "out of order": disorder,
    }
    for fault, rows_at_fault in faults.items():
        if rows_at_fault:
            found.report(f"rows {fault}: {rows_at_fault}", rows_at_fault.size)


def _cases(
    dataset: Dataset, results: OutputReader, picked: NDArray[np.int64] | None
) -> Iterator[Case]:
    """Each result row beside its board. Both come in order, so each is read once."""
    groups = dataset.groups()
    if picked is not None:
        groups = [
            (a, b) for a, b in groups if np.searchsorted(picked, a) < np.searchsorted(picked, b)
        ]
    batches = dataset.batches(Ranges(groups))
    boards = next(batches, None)
    columns = [
        name
        for name in result_schema(dataset.job.options, pa.null(), []).names
        if name != "message"
    ]
    for batch in results.batches(columns):
        if picked is not None:
            batch = batch.filter(np.isin(numbers(batch["row"]), picked))
        for start in range(0, len(batch), 1024):
            piece = batch.slice(start, 1024)
            ids = plain_values(piece["id"]) if "id" in piece.schema.names else [None] * len(piece)
            others = piece.select([name for name in piece.schema.names if name != "id"])
            for row, name in zip(others.to_pylist(), ids, strict=True):
                while boards and row["row"] is not None and row["row"] >= boards.span[1]:
                    boards = next(batches, None)
                if boards and row["row"] is not None and row["row"] >= boards.first_row:
                    yield _case(boards, row | {"id": name})


def _case(boards: Batch, row: dict[str, Any]) -> Case:
    index = row["row"] - boards.first_row
    one, names = boards.table.slice(index, 1), boards.table.schema.names
    name, height, width, defect = (
        plain_values(one[n])[0] if n in names else None for n in ("id", HEIGHT, WIDTH, DEFECT)
    )
    where = f"{boards.source}, board {boards.source_row + index + 1:,}"
    board, error = decoded(one[BOARD][0].as_py()), defect and Defect.from_json(defect).error
    return Case(
        board, row, where, name, (height, width), boards.case_sensitive, error, boards.options.rules
    )
