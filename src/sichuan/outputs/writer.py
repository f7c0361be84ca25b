"""Writing an output: taking it over, storing parts, and finishing it."""

import json
import logging
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

from sichuan.outputs import migrations
from sichuan.outputs.fenced import FencedFiles
from sichuan.outputs.output import Contents, Output, row_in_name
from sichuan.outputs.parts.part import Part, footer_of, write_part
from sichuan.outputs.rewriting import only_rows, rewritten_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.index import IndexedPart, Run, Runs, Segment, few_segments
from sichuan.outputs.store.lease import EVERY_ROW, OutputLease
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import disk_errors
from sichuan.outputs.store.targets import Target, marked_sort
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import Job, StoredJob
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import LastRun, Summary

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
        self._basis = basis
        self._discard_from = job.discard_from
        self._starts_afresh = job.is_afresh or not basis
        self.rows = job.live_rows if shard is None else shard
        self.is_shard = self.rows != job.live_rows
        self.missing = Ranges()
        self.done_by_status = Counter[str]()  # those of `rows` that are not missing
        self.was_finished = False
        self._log = output.open_log()
        self._lease = OutputLease(self._log, output.path)
        self._files = FencedFiles(output, self._lease)
        self._unlogged: list[Segment] = []
        self._is_open = False

    def __enter__(self) -> Self:
        with disk_errors(self.output.path):
            self.refuse_foreign_files()
            if finished := self._finished_job():
                self.was_finished = True
                if not self._has_news_for(finished):
                    return self
            try:
                self.open()
            except BaseException:
                self.output.leave(self._lease)
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lease.end()

    def _finished_job(self) -> Job | None:
        """The stored job, if it is finished and has just the rows that this one wants."""
        basis = self._basis
        if not basis or self._starts_afresh or self._discard_from is not None:
            return None
        return basis.job if basis.is_finished and self.job.has_the_rows_of(basis.job) else None

    def _has_news_for(self, stored: Job) -> bool:
        """A finished job is left as it is, unless there is something new to be remembered."""
        has_new_budget = bool(set(self.job.all_budgets) - set(stored.all_budgets))
        if has_new_budget or stored.left != self.job.left:
            return True
        return self.output.needs_new_stamps(stored, self.job)

    def refuse_foreign_files(self) -> None:
        folder = self.output.folder
        if isinstance(folder, Path) and folder.is_file():
            raise OutputError(f"{folder}: a file is in the way; name another output")
        if foreign := self.output.foreign_files():
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )
        if self._basis and (edited := self.output.parts_with_more_columns(self._basis.job)):
            raise OutputError(
                f"{edited[0]}: it has a column that the job did not write, which would be lost; "
                "move it and solve again, or name another output"
            )

    def open(self) -> None:
        """Take the output over, and make it this job's."""
        if self._is_open:
            return
        claimed = self.rows if self.is_shard else EVERY_ROW
        is_packed = self.output.is_packed
        if self._starts_afresh or is_packed:  # then even a shard needs every row, for a moment
            self._lease.take(EVERY_ROW, self._require_unchanged, is_brief=self.is_shard)
        else:
            self._lease.take(claimed, self._require_unchanged)
        # A finished output of one file has no log, which could have told of a change since then.
        self._require_unchanged()
        self._is_open = True
        self._files.remove_temporary_files(list(self._log.state.claims))
        if self._starts_afresh:
            self._clear()
        elif is_packed:
            self._unpack()
        if self._discard_from is not None:
            self._discard(EVERY_ROW - [(0, self._discard_from)])
        if self._basis and not self.job.has_the_rows_of(self._basis.job):
            self.reopen()
        generation = _new_generation() if self._starts_afresh else ""
        self._lease.commit(LogEntry(job=self.job, generation=generation), claimed)
        migrations.remove_old_state(self.output.state)
        self.find_missing()

    def _require_unchanged(self) -> None:
        """The parts are listed anew, since a writer that was killed may have logged none."""
        if not self._is_as_planned(self.output.stored()):
            raise OutputChanged

    def _is_as_planned(self, now: StoredJob | None) -> bool:
        basis = self._basis
        if basis is None or now is None:
            return basis is None and now is None
        if self.is_shard:  # the other shards add rows meanwhile, but leave the job as it is
            is_same_job = now.job.fingerprint == basis.job.fingerprint
            return is_same_job and now.generation == basis.generation
        return now.is_like(basis)

    def _clear(self) -> None:
        """Remove all that an earlier job wrote."""
        self.reopen()
        for path in [*self.output.paths_named_as_parts(), *migrations.old_notes(self.output.state)]:
            self._files.remove(path)

    def _unpack(self) -> None:
        """The packed file goes only once the log knows its copy."""
        state = self.output.unpack(self._files)
        self._lease.commit(replace(state, generation=_new_generation()))
        self.reopen()

    def _remove_parts(self, names: list[str]) -> None:
        for name in names:
            self._files.remove(self.output.path_of(name))

    def _discard(self, rows: Ranges) -> None:
        """These rows are to be numbered again, so none may be left when the job is stored."""
        assert self._basis
        self.reopen()
        job = self._basis.job
        contents = self.output.contents(job, self._log.state)
        self._remove_parts(contents.unwanted)
        self._trim(contents, job.live_rows - rows)

    def contents(self) -> Contents:
        self._log_parts()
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
            path = self.output.path_of(name)
            if rest:
                data = rewritten_part(path, self.output.state, self.job, rest, only_rows(rest))
                self.replace_part(name, data)
            else:
                self._files.remove(path)

    def reopen(self) -> None:
        """Take back what says that the job is done, and keep its rows."""
        self.was_finished = False
        for path in (self.output.seal, self.output.summary_file):
            if path.exists():
                self._files.remove(path)
        if marked_sort(self.output.report_file):
            self._files.remove(self.output.report_file)

    def write_part(self, first_row: int, data: Blocks) -> None:
        self.replace_part(self.output.part_file(first_row).name, data)

    def replace_part(self, name: str, data: Blocks) -> None:
        path = self.output.path_of(name)
        file = self._files.write(path, data)
        part = Part.of(path, footer_of(data))
        self._unlogged = [segment for segment in self._unlogged if name not in segment.parts]
        self._unlogged.append(
            Segment({name: IndexedPart(part.rows, file)}, part.note or PartNote())
        )

    def record(self, run: Run) -> None:
        self._log_parts(Runs.of(run))

    def _log_parts(self, runs: Runs | None = None) -> None:
        if self._unlogged or runs:
            self._lease.commit(LogEntry(segments=tuple(self._unlogged), runs=runs or Runs()))
            self._unlogged = []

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
            if self.is_shard and not self._lease.widen_if_last():
                return replace(self._summary(self.contents(), last, workers), finished=False)
            summary = self._complete(last, workers)
            if summary.finished:
                _write_report(output, summary, render)
            return summary

    def _summary(self, contents: Contents, last: LastRun, workers: int) -> Summary:
        summary = self.output.summarise(self.job, contents, self._log.state.runs)
        return replace(summary, last_run=last, last_run_workers=workers or None)

    def _complete(self, last: LastRun, workers: int) -> Summary:
        output = self.output
        job = self.job
        if not job.live_rows:
            with self._files.open(output.part_file(0)) as file:
                write_part(file, job.stamped_schema, [], PartNote())
        contents = self.contents()
        summary = self._summary(contents, last, workers)
        if not summary.finished:
            return summary
        self._remove_parts(contents.unwanted)
        self._lease.commit(self._log.state_with(few_segments(contents.segments)))
        figures = json.dumps(summary.to_dict(), indent=1) + "\n"
        self._files.write(output.summary_file, [figures.encode()])
        output.write_seal(self._files, self._lease, job, contents)
        return summary


def _new_generation() -> str:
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
