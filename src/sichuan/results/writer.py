"""Writing an output: checking whose it is, storing parts, and finishing it."""

import copy
import json
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Self

import pyarrow as pa

from sichuan.results.index import Entry, Index, Run
from sichuan.results.locks import EVERY_ROW, FileLock, Lease, in_use, lock_for
from sichuan.results.output import Output
from sichuan.results.parts import PartNote, footer_of, note_in, write_part
from sichuan.results.storage import Location, atomic_write, disk_errors, write_text
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.columns import doubts_cells
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Checksum, Job, Mode, StoredJob, other_job
from sichuan.schemas.options import PLAY_ROLES
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)

# Given checksums, it names an input file that no longer matches its own, if there is one.
FindChanged = Callable[[list[Checksum]], str | None]


class OutputWriter:
    """Writes a job's rows, or a `shard` of them. `basis` is what the job was told of the output."""

    def __init__(
        self,
        output: Output,
        job: Job,
        mode: Mode,
        find_changed: FindChanged,
        basis: StoredJob | None = None,
        shard: Ranges | None = None,
    ) -> None:
        self.output, self.job, self.mode, self._basis = output, job, mode, basis
        self.rows = Ranges([(0, job.rows)]) if shard is None else shard
        self.is_shard = self.rows.size < job.rows
        if job.identity and basis and mode.goes_on:
            self.rows -= basis.rows & [(0, job.rows if job.undone is None else job.undone)]
        self._find_changed = find_changed
        self._changed: dict[tuple[str, ...], str | None] = {}  # by the files that were in doubt
        self._index = Index(job.fingerprint)
        self._lock: FileLock | Lease | None = None
        own = output.state / f"index-{time.time_ns()}.json"
        self._index_file = own if self.is_shard else output.index_file
        self.was_finished, self.missing = False, Ranges()

    def __enter__(self) -> Self:
        output, job = self.output, self.job
        with ExitStack() as held, disk_errors(output.path):
            self._refuse_foreign_files()
            is_ours, stored = self._is_ours(), output.stored_job()
            # A finished job is left as it is, unless there is something new to be remembered.
            is_current = stored and (
                stored.revision == job.revision or not (job.identity or output.job_file.exists())
            )
            self.was_finished = bool(is_ours and is_current and output.is_finished(job))
            if self.mode.retry_unknown or not self.was_finished:
                self._lock = lock_for(output, job.fingerprint, held)
                with self._lock.alone():
                    self._prepare(self._lock)
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _refuse_foreign_files(self) -> None:
        if (folder := self.output.folder).exists() and not folder.is_dir():
            raise OutputError(f"{folder}: a file is in the way; name another output")
        if foreign := self.output.foreign_files():
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )

    def _is_ours(self) -> bool:
        """Whether the output is to be resumed. Another job's is refused, or else replaced."""
        output, job, overwrite = self.output, self.job, self.mode.overwrite
        # One shard never starts a finished job again, which would undo the others' work.
        if overwrite and not self.is_shard and output.seal.exists():
            return False
        if job.identity:
            if not (now := output.stored()) or not now.is_like(self._basis, self.is_shard):
                raise in_use(output)
            schema, stamps, problem = job.schema, now.job.stamps, None
        elif stored := output.stored_job():
            if self.mode.append and not self._basis:  # it has come into being since we looked
                raise in_use(output)
            schema, stamps, problem = stored.schema, stored.stamps, job.difference_from(stored)
        elif part := output.first_part():
            is_same = part.stamp["fingerprint"] == job.fingerprint
            is_same = is_same and not output.contents(job.fingerprint).rows - [(0, job.rows)]
            problem = None if is_same else _why_not_its_parts(part.schema, job)
            schema, stamps = part.schema, {}
        else:
            return False
        if not problem and (changed := self._changed_file(stamps)):
            problem = f"{changed} has changed since"
        if problem and not overwrite:
            raise other_job(output.path, problem)
        if not problem:
            self.job = replace(job, schema=schema)  # an output keeps the columns that it has
        return not problem

    def _changed_file(self, stamps: dict[str, str]) -> str | None:
        """As git does: trust a file whose stamp is the same, and otherwise look at its content."""
        doubtful = tuple(self.job.touched_since(stamps))
        if doubtful and doubtful not in self._changed:
            note, undone = self.output.contents(self.job.fingerprint).note, self.job.undone
            names = {
                n for n in doubtful if undone is None or self.job.spans.get(n, (0, 0))[0] < undone
            }
            if checksums := sorted(c for c in note.checksums if c.source in names):
                log.info("reading the input again, as it has been copied or touched")
            self._changed[doubtful] = self._find_changed(checksums) if checksums else None
        return self._changed.get(doubtful)

    def _prepare(self, lock: FileLock | Lease) -> None:
        output, own = self.output, self.rows if self.is_shard else EVERY_ROW
        lock.take(own)
        # In this order, since in a bucket the other shards may be starting now.
        is_used = self._old_files() or output.job_file.exists()
        if not self._is_ours() and is_used:
            lock.take(EVERY_ROW)
            if not self._is_ours():
                for path in self._old_files():
                    path.unlink(missing_ok=True)
                output.store_job(self.job)
            lock.take(own)
        if (undone := self.job.undone) is not None:
            self.reopen()
            for name, entry in output.contents(self.job.fingerprint).parts.items():
                if entry.stop > undone:
                    (output.parts_folder / name).unlink(missing_ok=True)
        self.find_missing()
        output.store_job(self.job)
        self.was_finished = not self.missing and output.is_finished(self.job)

    def _old_files(self) -> list[Location]:
        output = self.output
        done = [p for p in (output.seal, output.summary_file, output.report_file) if p.exists()]
        return [*done, *output.index_files(), *output.working_files()]

    def find_missing(self) -> Ranges:
        """Look at the parts anew, since any of them may have been deleted."""
        output = self.output
        with disk_errors(output.path):
            self.missing, own = self.rows & output.missing(self.job), self.rows
            if self.missing:
                self.reopen()
            found = output.contents(self.job.fingerprint)
            stems = {name.partition(".")[0] for name in found.parts}
            for path in output.working_files() if output.results.name not in found.parts else ():
                first, is_sound = int(path.name[5:17]), path.stem in stems
                is_own = own & [(first, first + 1)] or not self.is_shard
                if self.missing & [(first, first + 1)] or (is_own and not is_sound):
                    self.reopen()
                    path.unlink(missing_ok=True)
            if not self.is_shard:
                self._index = copy.deepcopy(output.contents(self.job.fingerprint))
        return self.missing

    def reopen(self) -> None:
        self._check_lock()
        with disk_errors(self.output.path):
            self.output.reopen()

    def forget_parts(self) -> None:
        """Before any part is replaced, no index may vouch for it."""
        found = self.output.contents(self.job.fingerprint)
        self._index = Index(found.fingerprint, engine=found.engine, periods=found.periods)
        self._store_only(self._index)

    def write_part(self, first_row: int, data: Blocks, is_new: bool = True) -> None:
        self._check_lock()
        with atomic_write(path := self.output.part_file(first_row), self.output.state) as file:
            file.writelines(data)
        if is_new:
            footer = footer_of(data)
            entry = Entry(first_row, first_row + footer.num_rows, sum(map(len, data)))
            self._index.add_parts({path.name: entry}, note_in(footer) or PartNote())

    def record(self, run: Run) -> None:
        self._check_lock()
        self._index.add_run(run)
        write_text(self._index_file, self._index.to_json(), self.output.state)

    def _check_lock(self) -> None:
        if self._lock:
            self._lock.check()

    def _store_only(self, index: Index) -> None:
        self._check_lock()
        write_text(self.output.index_file, index.to_json(), self.output.state)
        for path in self.output.index_files():
            if path != self.output.index_file:
                path.unlink(missing_ok=True)

    def finish(self, run: Run, render: Callable[[Summary], str]) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output, job = self.output, self.job
        with disk_errors(output.path), self._lock.alone() if self._lock else nullcontext():
            if output.is_finished(job) and (summary := output.stored_summary()):
                return summary  # by an earlier run, or by another shard
            self.record(run)
            if not job.rows:
                with atomic_write(output.part_file(0), output.state) as file:
                    write_part(file, job.stamped_schema, [], PartNote())
            summary = output.summarise(job)
            if summary.finished:
                self._store_only(output.contents(job.fingerprint))
                figures = json.dumps(summary.to_dict(), indent=1)
                write_text(output.summary_file, figures + "\n", output.state)
                write_text(output.report_file, render(summary) + "\n", output.state)
                output.close(job)
            return summary


def _why_not_its_parts(schema: pa.Schema, job: Job) -> str:
    """Only a fingerprint is left to go by, but the likeliest cause is a field that was not read."""
    problem = "its parts were made from other input or flags"
    fields = job.flags.get("field", ())
    roles = [role for role in PLAY_ROLES if f"{role}={role}" in str(fields)]
    if doubts_cells(schema) or not roles:
        return problem
    flags = " ".join(f"--field {role}=" for role in roles)
    return f"{problem} (it was begun when only named fields were read, which {flags} does now)"
