"""What every engine does with an output: collect the rows that it lacks, and finish it."""

import logging
import time
from collections.abc import Callable
from contextlib import closing

from sichuan.collector.collect import Collector
from sichuan.readers.dataset import Dataset
from sichuan.report.cards import job_report
from sichuan.report.progress import progress
from sichuan.report.words import counted
from sichuan.results.index import Run
from sichuan.results.retry import PartRewriter, unknown_rows
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import JobError
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)

Watcher = Callable[[int, int], object]  # of the boards that are done, and of all of them
_ROUNDS = 3  # of solving again rows whose parts were deleted while the job ran


class Filling:
    """One command's work on an output. Each `run` feeds a collector until it needs no more rows."""

    def __init__(self, engine: str, watcher: Watcher | None = None) -> None:
        self._engine, self._watcher, self._started = engine, watcher, time.time()

    def _collect(
        self, writer: OutputWriter | PartRewriter, run: Callable[[Collector], None]
    ) -> None:
        with progress(total := writer.rows.size) as show:

            def advance(done: int) -> None:
                show(done)
                if self._watcher:
                    self._watcher(done, total)

            with Collector(writer, self._engine, self._started, advance) as collector:
                run(collector)

    def solve_missing(self, writer: OutputWriter, run: Callable[[Collector], None]) -> None:
        done, total = writer.rows.size - writer.missing.size, writer.rows.size
        if writer.was_finished and not writer.mode.retry_unknown:
            words = (
                "holds every file already"
                if writer.mode.append
                else "is already finished; --overwrite solves it again"
            )
            log.info("%s %s", writer.output.path, words)
        elif done:
            log.info("resuming: %s of %s boards are done", f"{done:,}", f"{total:,}")
        if self._watcher and not writer.missing:
            self._watcher(total, total)
        for attempt in range(_ROUNDS if writer.missing else 0):
            if attempt:
                words = "rows missing: %s; their parts were deleted, so they are solved again"
                log.warning(words, writer.missing)
            self._collect(writer, run)
            if not writer.find_missing():
                break

    def retry_unknown(
        self, writer: OutputWriter, dataset: Dataset, run: Callable[[Dataset, Collector], None]
    ) -> None:
        """The unknown boards become a small job of their own."""
        rows = unknown_rows(writer)
        unknown = Ranges((row, row + 1) for row in rows.tolist())
        if gone := unknown - dataset.rows:
            log.warning("rows %s stay unknown, as this input lacks some files of the job", gone)
            rows = rows[[not gone & [(row, row + 1)] for row in rows.tolist()]]
        log.info("solving %s again", counted(len(rows), "unknown board"))
        if len(rows):
            selected = dataset.select(unknown - gone)
            with closing(PartRewriter(writer, selected.job, rows)) as rewriter:
                self._collect(rewriter, lambda collector: run(selected, collector))

    def finish(self, writer: OutputWriter) -> Summary:
        summary = writer.finish(Run.since(self._started, self._engine), job_report)
        if not summary.finished:
            missing = writer.output.missing(writer.job)
            if lost := missing & writer.rows if writer.is_shard else missing:
                raise JobError(
                    f"{writer.output.path}: rows missing: {lost}; "
                    "stop what deletes its parts, and run the same command again"
                )
            log.warning("this shard is done; rows still missing: %s", missing)
        return summary
