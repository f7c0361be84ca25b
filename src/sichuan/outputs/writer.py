"""Writing an output: taking it over, storing parts, and finishing it."""

import json
import logging
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.outputs import migrations
from sichuan.outputs.fenced import FencedFiles
from sichuan.outputs.output import Contents, Output, row_in_name
from sichuan.outputs.parts.part import Part, note_in, write_part
from sichuan.outputs.rewriting import TableEdit, rewritten_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.index import IndexedPart, Run, Segment, few_segments
from sichuan.outputs.store.lease import EVERY_ROW, OutputLease
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import Location, disk_errors
from sichuan.outputs.store.targets import Target, marked_sort
from sichuan.schemas.errors import cause_of
from sichuan.schemas.jobs.chunks import PartBytes
from sichuan.schemas.jobs.job import Job, StoredJob
from sichuan.schemas.jobs.summary import LastRun, Summary
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)


class OutputChanged(Exception):
    """Another command has been at work since the job was planned, so it must be planned again."""


class OutputWriter:
    """Writes a job's rows, or a `shard` of them. `basis` is what the job was planned on."""

    def __init__(
        self, output: Output, job: Job, basis: StoredJob | None, shard: Ranges | None = None
    ) -> None:
        self.output = output
        self.job = replace(  # as it is to be stored
            job, discard_from=None, is_afresh=False, relative_root=output.way_to(job.root)
        )
        self.plan = job
        self.basis = basis
        self._kept = None if job.is_afresh else basis  # what the job builds on
        self.rows = job.live_rows if shard is None else shard
        self.is_shard = self.rows != job.live_rows
        self.missing = Ranges()
        self.done_by_status = Counter[str]()  # those of `rows` that are not missing
        self.was_finished = False
        self._log = output.open_log()
        self._lease = OutputLease(self._log, output.path)
        self._files = FencedFiles(output, self._lease)
        self._unlogged: dict[str, Segment] = {}  # by the name of its one part
        self._is_open = False

    def __enter__(self) -> Self:
        with disk_errors(self.output.path):
            self.output.refuse_foreign_files()
            kept = self._kept
            if kept and kept.is_finished and self.plan.discard_from is None:
                self.was_finished = self.job.has_the_rows_of(kept.job)
                if self.was_finished and not self._has_news_for(kept.job):
                    return self
            try:
                self.open()
            except BaseException:
                self._give_up()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lease.end()

    def _give_up(self) -> None:
        self._lease.end()

    def _has_news_for(self, stored: Job) -> bool:
        """A finished job is left as it is, unless there is something new to be remembered."""
        has_new_budget = bool(set(self.job.all_budgets) - set(stored.all_budgets))
        return has_new_budget or stored.left != self.job.left or self._needs_new_stamps(stored)

    def _needs_new_stamps(self, stored: Job) -> bool:
        """Whether the input was touched or moved."""
        job = self.job
        has_moved = stored.root != job.root or stored.relative_root not in ("", job.relative_root)
        is_touched = (stored.stamps, stored.settings_stamps) != (job.stamps, job.settings_stamps)
        return has_moved or is_touched or stored.searched != job.searched

    def open(self) -> None:
        """Take the output over, and make it this job's."""
        if self._is_open:
            return
        claimed = self.rows if self.is_shard else EVERY_ROW
        self._take_over(claimed, needs_every_row=not self._kept)
        if not self._kept:
            self._clear()
        elif self.plan.discard_from is not None:
            self._cut_back(self._kept.job, self.plan.discard_from)
        elif not self.job.has_the_rows_of(self._kept.job):
            self.reopen()
        generation = "" if self._kept else new_generation()
        self._lease.commit(LogEntry(job=self.job, generation=generation), claimed)
        migrations.remove_old_state(self.output.state)
        self.find_missing()

    def _take_over(self, claimed: Ranges, needs_every_row: bool) -> None:
        """Even a shard may need every row, for a moment."""
        is_brief = needs_every_row and self.is_shard
        self._lease.take(EVERY_ROW if is_brief else claimed, self._require_unchanged, is_brief)
        # A finished output of one file has no log, which could have told of a change since then.
        self._require_unchanged()
        self._is_open = True
        self._files.remove_temporary_files(list(self._log.state.claims))

    def _require_unchanged(self) -> None:
        """The parts are listed anew, since a writer that was killed may have logged none."""
        now, basis = self.output.stored(), self.basis
        if now is None or basis is None:
            is_as_planned = now is basis
        elif self.is_shard:  # the other shards add rows meanwhile, but leave the job as it is
            is_same_job = now.job.fingerprint == basis.job.fingerprint
            is_as_planned = is_same_job and now.generation == basis.generation
        else:
            is_as_planned = now.is_like(basis)
        if not is_as_planned:
            raise OutputChanged

    def _clear(self) -> None:
        """Remove all that an earlier job wrote."""
        self.reopen()
        for path in [*self.output.paths_named_as_parts(), *migrations.old_notes(self.output.state)]:
            self._files.remove(path)

    def _remove_parts(self, names: list[str]) -> None:
        for name in names:
            self._files.remove(self.output.path_of(name))

    def _cut_back(self, stored: Job, row: int) -> None:
        """Rows from this one on are to be numbered again, so they go before the job is stored."""
        self.reopen()
        contents = self.output.contents(stored, self._log.state)
        self._remove_parts(contents.unwanted)
        self._trim(contents, stored.live_rows & [(0, row)])

    def contents(self) -> Contents:
        if self._unlogged:
            self.record(Run())
        return self.output.contents(self.job, self._log.state)

    def find_missing(self) -> Ranges:
        """Look at the parts anew, since any may have been deleted, and remove what must go."""
        with disk_errors(self.output.path):
            contents = self.contents()
            self.missing = self.rows - contents.rows
            unwanted = list(filter(self._may_change, contents.unwanted))
            if self.missing or unwanted or contents.rows - self.job.live_rows:
                self.reopen()
            self._remove_parts(unwanted)
            if contents.rows - self.job.live_rows:
                self._trim(contents, self.job.live_rows)
                contents = self.contents()
        self.done_by_status = Counter()
        for segment in contents.segments:
            if not segment.rows - self.rows:
                self.done_by_status.update(segment.note.tally.by_status())
        return self.missing

    def _may_change(self, part: str) -> bool:
        """A shard leaves the parts of other shards alone."""
        if not self.is_shard:
            return True
        row = row_in_name(part)
        return row is not None and row in self.rows

    def _trim(self, contents: Contents, wanted: Ranges) -> None:
        """Remove all other rows. Each part is replaced whole, so no reader sees a row twice."""
        for name, part in contents.parts.items():
            rest = wanted & part.rows
            if rest == part.rows or not self._may_change(name):
                continue
            if rest:
                self.rewrite_part(name, rest)
            else:
                self._files.remove(self.output.path_of(name))

    def reopen(self) -> None:
        """Take back what says that the job is done, and keep its rows."""
        self.was_finished = False
        for path in (self.output.seal, self.output.summary_file):
            if path.exists():
                self._files.remove(path)
        if marked_sort(self.output.report_file):
            self._files.remove(self.output.report_file)

    def write_part(self, first_row: int, data: PartBytes) -> None:
        self._store(self.output.part_file(first_row), data)

    def rewrite_part(self, name: str, rows: Ranges, edit: TableEdit | None = None) -> None:
        path = self.output.path_of(name)
        self._store(path, rewritten_part(path, self.output.state, self.job, rows, edit))

    def _store(self, path: Location, data: bytes | memoryview) -> None:
        file = self._files.write(path, data)
        footer = pq.read_metadata(pa.BufferReader(data))
        part = IndexedPart(Part(path, footer).rows, file)
        self._unlogged[path.name] = Segment({path.name: part}, note_in(footer) or PartNote())

    def record(self, run: Run) -> None:
        """Log a run, and the parts that have been stored since the last entry."""
        self._lease.commit(LogEntry(segments=tuple(self._unlogged.values()), runs=run))
        self._unlogged = {}

    def finish(
        self, run: Run, last: LastRun, render: Callable[[Summary], str], workers: int
    ) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output = self.output
        with disk_errors(output.path):
            if self.was_finished and (summary := output.stored_summary()):
                if not output.report_file.exists():
                    _write_report(output, summary, render)
                return replace(summary, last_run=last)
            self.record(run)
            is_last = not self.is_shard or self._lease.widen_if_last()
            if not self.job.live_rows:
                with self._files.open(output.part_file(0)) as file:
                    write_part(file, self.job.stamped_schema, [], PartNote())
            contents = self.contents()
            summary = replace(contents.summary(), last_run=last, last_run_workers=workers or None)
            if not (is_last and summary.finished):
                return replace(summary, finished=False)
            self._remove_parts(contents.unwanted)
            self._lease.commit(self._log.state_with(few_segments(contents.segments)))
            figures = json.dumps(summary.to_dict(), indent=1) + "\n"
            self._files.write(output.summary_file, figures.encode())
            self._seal(contents)
            _write_report(output, summary, render)
            return summary

    def _seal(self, contents: Contents) -> None:
        """The last step of a job, which tells readers that no row is missing."""
        self._files.write(self.output.seal, b"")


def new_generation() -> str:
    return secrets.token_hex(8)


def _write_report(output: Output, summary: Summary, render: Callable[[Summary], str]) -> None:
    """The results are safe by now, and stay so whatever goes wrong here."""
    try:
        report = Target(output.report_file, "report")
        report.write_text(render(summary) + "\n")
        # No lease covers the report, and another command may have finished the output anew.
        if (now := output.stored_summary()) and now.last_run != summary.last_run:
            report.write_text(render(now) + "\n")
    except Exception as error:
        words = "%s was not written (%s); the results are whole, and `sichuan report` tries again"
        log.warning(words, output.report_file, cause_of(error))
