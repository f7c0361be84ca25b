"""What every engine does with an output: collect the rows that it lacks, and finish it."""

import logging
import time
from collections.abc import Callable
from contextlib import closing

from sichuan.collector.collect import Collector
from sichuan.jobs.effects import Effects, RowsByFile
from sichuan.outputs.retry import PartRewriter
from sichuan.outputs.store.index import Run
from sichuan.outputs.writer import OutputWriter
from sichuan.report.pages.cards import job_report
from sichuan.report.progress import progress
from sichuan.report.words import counted, first_few
from sichuan.schemas.errors import JobError
from sichuan.schemas.jobs.job import Job, Mode
from sichuan.schemas.jobs.status import Progress
from sichuan.schemas.jobs.summary import LastRun, Summary
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import STATUSES

log = logging.getLogger(__name__)

Watcher = Callable[[int, int], object]  # of the boards that are done, and of all of them
Feed = Callable[[Collector], None]  # which returns when the collector needs no more rows
_ROUNDS = 3  # of solving again rows whose parts were deleted while the job ran
_MOST_NAMED = 5


class PendingRows:
    """The rows that one command is to solve."""

    def __init__(
        self,
        writer: OutputWriter,
        mode: Mode,
        engine: str,
        started: float,
        watcher: Watcher | None = None,
    ) -> None:
        self._writer = writer
        self._mode = mode
        self._engine = engine
        self._started = started
        self._watcher = watcher or (lambda done, total: None)
        self._workers: set[str] = set()
        self._solved = 0
        self._effects = Effects.of(writer.basis, writer.plan)

    def _collect(self, writer: OutputWriter | PartRewriter, total: int, feed: Feed) -> None:
        with progress(total) as show:

            def advance(needed: int) -> None:
                show(total - needed)
                self._watcher(total - needed, total)

            with Collector(writer, self._engine, self._started, advance) as collector:
                self._solved += collector.needed.size
                feed(collector)
        self._workers |= collector.workers

    def solve_missing(self, feed: Feed) -> None:
        writer = self._writer
        is_addition = writer.basis and self._mode.builds_on_output
        total = writer.missing.size if is_addition else writer.rows.size
        self._announce(total)
        if not writer.missing:
            self._watcher(total, total)
            return
        for attempt in range(_ROUNDS):
            if attempt > 0:
                words = "rows missing: %s; their parts were deleted, so they are solved again"
                log.warning(words, writer.missing)
            self._collect(writer, max(total, writer.missing.size), feed)
            if not writer.find_missing():
                break

    def _announce(self, total: int) -> None:
        writer = self._writer
        mode = self._mode
        if writer.was_finished and mode.takes_new_files:
            log.info("%s holds every file already", writer.output.path)
        elif writer.was_finished and not mode.retry_unknown:
            again = "" if writer.job.has_a_history else "; --overwrite solves it again"
            log.info("%s is already finished%s", writer.output.path, again)
        elif writer.basis and mode.takes_new_files:
            _say_what_changes(self._effects)
        elif done := total - writer.missing.size:
            log.info("resuming: %s of %s boards are done", f"{done:,}", f"{total:,}")

    def retry(self, unknown: Ranges, rows: Ranges, job: Job, feed: Feed) -> None:
        """Of the `unknown` rows, the input has `rows`, which are now a small job of their own."""
        if gone := unknown - rows:
            log.warning("rows %s stay unknown, as this input lacks some files of the job", gone)
        log.info("solving %s again", counted(rows.size, "unknown board"))
        if rows:
            with closing(PartRewriter(self._writer, job, rows)) as rewriter:
                self._collect(rewriter, rows.size, feed)

    def finish(self) -> Summary:
        writer = self._writer
        run = Run.since(self._started, self._engine)
        removed = sum(self._effects.remove.values())
        seconds = max(round(time.time() - self._started, 3), 0.001)
        last = LastRun(solved=self._solved, removed=removed, seconds=seconds)
        summary = writer.finish(run, last, job_report, len(self._workers))
        if not summary.finished:
            missing = writer.contents().missing
            if lost := missing & writer.rows:
                raise JobError(
                    f"{writer.output.path}: rows missing: {lost}; "
                    "stop what deletes its parts, and run the same command again"
                )
            log.warning("this shard is done; rows still missing: %s", missing or "none")
        return summary

    def final_progress(self, summary: Summary) -> Progress:
        """A shard counts only its own rows."""
        counts = {status: getattr(summary, status) for status in STATUSES}
        if self._writer.is_shard and self._writer.done_by_status:
            counts = dict(self._writer.done_by_status)
        return Progress(sum(counts.values()), counts, summary.boards_per_second, eta_seconds=0)


def _say_what_changes(effects: Effects) -> None:
    files = effects.by_verb()
    if left := files["remove"]:
        log.info("removing %s", _rows_of(left, "left"))
    if changed := files["replace"]:
        log.info("replacing %s", _rows_of({n: effects.remove[n] for n in changed}, "changed"))
    if new := files["solve"]:
        log.info("appending %s", counted(len(new), "new file"))


def _rows_of(files: RowsByFile, what_happened: str) -> str:
    rows = counted(sum(files.values()), "row")
    named = first_few(list(files), _MOST_NAMED)
    return f"{rows} of {counted(len(files), 'file')} that {what_happened}: {named}"
