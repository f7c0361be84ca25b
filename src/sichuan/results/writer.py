"""Writing an output: taking it over, storing parts, and finishing it."""

import json
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from sichuan.results import migrations
from sichuan.results.fenced import FencedFiles
from sichuan.results.index import IndexedPart, Run, Runs, Segment, few_segments
from sichuan.results.lease import EVERY_ROW, Lease
from sichuan.results.log import Entry
from sichuan.results.output import PART_NAME, Contents, Output
from sichuan.results.parts import Part, PartNote, footer_of, write_part
from sichuan.results.rewriting import only_rows, rewritten
from sichuan.results.single_file import SingleFileOutput
from sichuan.results.storage import disk_errors, listed, listing
from sichuan.results.targets import Target, is_marked
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import Job, StoredJob
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)


class OutputChanged(Exception):
    """Another command has been at work since the job was planned, so it must be planned again."""


class OutputWriter:
    """Writes a job's rows, or a `shard` of them. `basis` is what the job was planned on."""

    def __init__(
        self, output: Output, job: Job, basis: StoredJob | None, shard: Ranges | None = None
    ) -> None:
        self.output, self.job, self._basis = output, replace(job, discard_from=None), basis
        self._discard_from, self._starts_afresh = job.discard_from, job.is_afresh or not basis
        self.job = replace(self.job, is_afresh=False)
        self.rows = job.live_rows if shard is None else shard
        self.is_shard = self.rows != job.live_rows
        self.missing = Ranges()
        self.was_finished = False
        self._log = output.open_log()
        self._lease = Lease(self._log, output.path)
        self._files = FencedFiles(output, self._lease)
        self._unlogged: list[Segment] = []
        self._is_open = False

    def __enter__(self) -> Self:
        with disk_errors(self.output.path):
            self._refuse_foreign_files()
            basis = self._basis
            is_resumed = basis and not self._starts_afresh and self._discard_from is None
            if basis and is_resumed and basis.is_finished and self.job.has_the_rows_of(basis.job):
                self.was_finished = True
                if self._remembers_all(basis.job):
                    return self
            try:
                self.open()
            except BaseException:
                self._lease.end()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lease.end()

    def _remembers_all(self, stored: Job) -> bool:
        """A finished job is left as it is, unless there is something new to be remembered."""
        is_alike = stored.left == self.job.left and set(self.job.all_budgets) <= set(
            stored.all_budgets
        )
        if isinstance(self.output, SingleFileOutput):  # which would have to be written anew
            return is_alike
        return is_alike and stored.stamps == self.job.stamps and stored.root == self.job.root

    def _refuse_foreign_files(self) -> None:
        if isinstance(folder := self.output.folder, Path) and folder.is_file():
            raise OutputError(f"{folder}: a file is in the way; name another output")
        if foreign := self.output.foreign_files():
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )

    def open(self) -> None:
        """Take the output over, and make it this job's."""
        if self._is_open:
            return
        output, claimed = self.output, self.rows if self.is_shard else EVERY_ROW
        is_packed = isinstance(output, SingleFileOutput) and output.path.exists()
        needs_all = self._starts_afresh or is_packed
        self._lease.take(
            EVERY_ROW if needs_all else claimed, self.is_shard and needs_all, self._look
        )
        self._is_open = True
        self._files.remove_temporary_files(list(self._log.state.claims))
        if self._starts_afresh:
            self._clear()
        elif is_packed:
            self._unpack()
        if self._discard_from is not None:
            self._discard(Ranges([(self._discard_from, 2**62)]))
        if self._basis and not self.job.has_the_rows_of(self._basis.job):
            self.reopen()
        generation = secrets.token_hex(8) if self._starts_afresh else ""
        self._lease.commit(Entry(job=self.job, generation=generation), claimed)
        migrations.remove_old_state(output.state)
        self.find_missing()

    def _look(self) -> None:
        """Shards leave the job as it is, so only its rows may have changed under another."""
        basis, now = self._basis, self.output.stored()
        if not (basis and now):
            is_same = basis is now
        elif self.is_shard:
            is_same = (now.generation, now.job.fingerprint) == (
                basis.generation,
                basis.job.fingerprint,
            )
        else:
            is_same = now.is_like(basis)
        if not is_same:
            raise OutputChanged

    def _clear(self) -> None:
        """Remove all that an earlier job wrote."""
        self.reopen()
        names = filter(PART_NAME.fullmatch, listing(self.output.parts_folder))
        for path in [*map(self.output.path_of, names), *migrations.old_notes(self.output.state)]:
            self._files.remove(path)

    def _unpack(self) -> None:
        """The one file becomes the hidden folder's first part again."""
        output, state = self.output, self.output.current()
        assert state.job
        assert isinstance(output, SingleFileOutput)
        (note,) = (segment.note for segment in output.contents(state.job, state).segments)
        if summary := output.stored_summary():
            note = replace(note, tally=replace(note.tally, examples=summary.examples))
        for name in filter(PART_NAME.fullmatch, listing(output.parts_folder)):
            self._files.remove(output.path_of(name))
        rows = state.job.live_rows
        first = output.part_file(rows.spans[0][0] if rows else 0)
        with self._files.open(first) as part:
            output.write_part_of(part, state.job, note)
        parts = {first.name: IndexedPart(rows, file)} if rows and (file := listed(first)) else {}
        segments = (Segment(parts, note),) if parts else ()
        self._lease.commit(replace(state, generation=secrets.token_hex(8), segments=segments))
        self.reopen()

    def _discard(self, rows: Ranges) -> None:
        """These rows are to be numbered again, so none may be left when the job is stored."""
        assert self._basis
        self.reopen()
        job = self._basis.job
        contents = self.output.contents(job, self._log.state)
        for name in [*contents.leftovers, *contents.damaged]:
            self._files.remove(self.output.path_of(name))
        self._trim(contents, job.live_rows - rows)

    def contents(self) -> Contents:
        self._log_parts()
        return self.output.contents(self.job, self._log.state)

    def find_missing(self) -> Ranges:
        """Look at the parts anew, since any may have been deleted, and remove what must go."""
        with disk_errors(self.output.path):
            contents = self.contents()
            self.missing = self.rows - contents.rows
            unwanted = list(filter(self._is_mine, [*contents.leftovers, *contents.damaged]))
            if self.missing or unwanted or contents.rows - self.job.live_rows:
                self.reopen()
            for name in unwanted:
                self._files.remove(self.output.path_of(name))
            self._trim(contents, self.job.live_rows)
        return self.missing

    def _is_mine(self, part: str) -> bool:
        number = PART_NAME.fullmatch(part)
        return not self.is_shard or bool(number and int(number[1]) in self.rows)

    def _trim(self, contents: Contents, wanted: Ranges) -> None:
        """Remove all other rows. Each part is replaced whole, so no reader sees a row twice."""
        for name, part in contents.parts.items():
            path, rest = self.output.path_of(name), wanted & part.rows
            if rest == part.rows or not self._is_mine(name):
                continue
            if rest:
                self.replace_part(
                    name, rewritten(path, self.output.state, self.job, rest, only_rows(rest))
                )
            else:
                self._files.remove(path)

    def reopen(self) -> None:
        """Take back what says that the job is done, and keep its rows."""
        self.was_finished = False
        for path in (self.output.seal, self.output.summary_file):
            if path.exists():
                self._files.remove(path)
        if is_marked(self.output.report_file):
            self._files.remove(self.output.report_file)

    def write_part(self, first_row: int, data: Blocks) -> None:
        self.replace_part(self.output.part_file(first_row).name, data)

    def replace_part(self, name: str, data: Blocks) -> None:
        path = self.output.path_of(name)
        file, part = self._files.write(path, data), Part.of(path, footer_of(data))
        self._unlogged = [segment for segment in self._unlogged if name not in segment.parts]
        self._unlogged.append(
            Segment({name: IndexedPart(part.rows, file)}, part.note or PartNote())
        )

    def record(self, run: Run) -> None:
        self._log_parts(Runs.of(run))

    def _log_parts(self, runs: Runs | None = None) -> None:
        if self._unlogged or runs:
            self._lease.commit(Entry(segments=tuple(self._unlogged), runs=runs or Runs()))
            self._unlogged = []

    def finish(self, run: Run, render: Callable[[Summary], str]) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output = self.output
        with disk_errors(output.path):
            if self.was_finished and (summary := output.stored_summary()):
                if not output.report_file.exists():
                    _report(output, summary, render)
                return summary
            self.record(run)
            if self.is_shard and not self._lease.widen_if_last():
                return replace(self._summary(self.contents()), finished=False)
            summary = self._complete()
            if summary.finished:
                _report(output, summary, render)
            return summary

    def _summary(self, contents: Contents) -> Summary:
        return self.output.summarise(self.job, contents, self._log.state.runs)

    def _complete(self) -> Summary:
        output, job = self.output, self.job
        if not job.live_rows:
            with self._files.open(output.part_file(0)) as file:
                write_part(file, job.stamped_schema, [], PartNote())
        contents = self.contents()
        if not (summary := self._summary(contents)).finished:
            return summary
        for name in [*contents.leftovers, *contents.damaged]:
            self._files.remove(output.path_of(name))
        self._lease.commit(self._log.state_with(few_segments(contents.segments)))
        figures = json.dumps(summary.to_dict(), indent=1) + "\n"
        self._files.write(output.summary_file, [figures.encode()])
        if isinstance(output, SingleFileOutput):
            self._pack(output, contents)
        else:
            self._files.write(output.seal, [b""])
        return summary

    def _pack(self, output: SingleFileOutput, contents: Contents) -> None:
        """Join the parts to one file, and remove the hidden folder."""
        with self._files.open(output.path) as file:
            output.write_whole(file, self.job, contents)
        for folder in (output.parts_folder, output.state):
            for name in listing(folder):
                self._files.remove(folder / name)
        self._lease.end(is_logged=False)
        self._log.remove()
        for folder in (self._log.folder, output.parts_folder, output.state, output.folder):
            if isinstance(folder, Path):
                with suppress(OSError):
                    folder.rmdir()


def _report(output: Output, summary: Summary, render: Callable[[Summary], str]) -> None:
    """The results are safe by now, and stay so whatever goes wrong here."""
    try:
        Target(output.report_file).write_text(render(summary) + "\n")
    except Exception as error:
        words = "%s was not written (%s); the results are whole, and `sichuan report` tries again"
        log.warning(words, output.report_file, cause_of(error))
