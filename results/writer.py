"""The right to write some rows of an output: taking it, and finishing the output."""

import fcntl
import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from sichuan.results.output import Output, Run
from sichuan.results.parts import PartNote, write_part
from sichuan.results.storage import atomic_write, disk_errors, write_text
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Checksum, Job
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)

_EVERY_ROW = Ranges([(0, 2**62)])
# A process does not conflict with its own POSIX locks, so it keeps a list as well.
_open_here: set[Path] = set()


# Given checksums, it names an input file that no longer matches its own, if there is one.
FindChanged = Callable[[list[Checksum]], str | None]


class OutputWriter:
    """Holds a lock on `rows`, as a byte range of one file, so that shards lock side by side."""

    def __init__(
        self, output: Output, job: Job, rows: Ranges, overwrite: bool, find_changed: FindChanged
    ) -> None:
        self.output, self.job, self.rows, self._overwrite = output, job, rows, overwrite
        # One shard never starts a finished job again, which would undo the others' work.
        self._again = overwrite and len(rows) == job.rows
        self._find_changed = find_changed
        self._changed: dict[tuple[str, ...], str | None] = {}  # by the files that were in doubt
        self._run_file = output.state / f"run-{time.time_ns()}.json"
        self.was_finished = False
        self.missing = Ranges()

    def __enter__(self) -> Self:
        output = self.output
        with ExitStack() as self._held, disk_errors(output.path):
            self._refuse_foreign_files()
            is_ours, stored = self._is_ours(), output.stored_job()
            # A finished job is left as it is, unless there are new stamps to be remembered.
            is_current = stored and (
                stored.stamps == self.job.stamps or not output.job_file.exists()
            )
            self.was_finished = bool(is_ours and is_current and output.is_finished(self.job))
            self._is_locked = not self.was_finished
            if self._is_locked:
                self._open_locks()
                with self._alone():
                    self._prepare()
            held = self._held.pop_all()
        self._held = held
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _refuse_foreign_files(self) -> None:
        folder = self.output.folder
        if folder.exists() and not folder.is_dir():
            raise OutputError(f"{folder}: a file is in the way; name another output")
        if foreign := self.output.foreign_files():
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )

    def _is_ours(self) -> bool:
        """Whether the output is to be resumed. Another job's is refused, or else replaced."""
        output, job = self.output, self.job
        if self._again and output.seal.exists():
            return False
        if stored := output.stored_job():
            schema, stamps = stored.schema, stored.stamps
            problem = job.difference_from(stored) if stored.fingerprint != job.fingerprint else None
        elif part := output.first_part():
            schema, stamps, is_same = part.schema, {}, part.stamp["fingerprint"] == job.fingerprint
            problem = None if is_same else "its parts were made from other input or flags"
        else:
            return False
        if not problem and (changed := self._changed_file(stamps)):
            problem = f"{changed} has changed since"
        if problem and not self._overwrite:
            raise OutputError(
                f"{output.path} belongs to another job: {problem}; "
                "name another output, or use --overwrite"
            )
        if not problem:
            self.job = replace(job, schema=schema)  # an output keeps the columns that it has
        return not problem

    def _changed_file(self, stamps: dict[str, str]) -> str | None:
        """As git does: trust a file whose stamp is the same, and otherwise look at its content."""
        doubtful = tuple(name for name, now in self.job.stamps.items() if stamps.get(name) != now)
        if doubtful and doubtful not in self._changed:
            notes = filter(None, (part.note for part in self.output.parts(self.job.fingerprint)))
            names = set(doubtful)
            checksums = {c for note in notes for c in note.checksums if c.source in names}
            if checksums:
                log.info("reading the input again, as it has been copied or touched")
            self._changed[doubtful] = self._find_changed(sorted(checksums)) if checksums else None
        return self._changed.get(doubtful)

    def _open_locks(self) -> None:
        state = self.output.state.resolve()
        if state in _open_here:
            raise _in_use(self.output)
        _open_here.add(state)
        self._held.callback(_open_here.discard, state)
        state.mkdir(parents=True, exist_ok=True)
        self._rows_lock, self._job_lock = (
            self._held.enter_context((state / name).open("a")) for name in ("rows.lock", "job.lock")
        )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        fcntl.lockf(self._job_lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.lockf(self._job_lock, fcntl.LOCK_UN)

    def _lock(self, rows: Ranges) -> None:
        try:
            for start, stop in rows:
                fcntl.lockf(self._rows_lock, fcntl.LOCK_EX | fcntl.LOCK_NB, stop - start, start)
        except (BlockingIOError, PermissionError):
            raise _in_use(self.output) from None

    def _prepare(self) -> None:
        output = self.output
        if not self._is_ours():
            self._lock(_EVERY_ROW)
            self._remove(_EVERY_ROW)
            for path in output.run_files():
                path.unlink()
            fcntl.lockf(self._rows_lock, fcntl.LOCK_UN)
        self._lock(self.rows)
        output.store_job(self.job)
        output.parts_folder.mkdir(exist_ok=True)
        self.was_finished = not self.find_missing() and output.is_finished(self.job)

    def find_missing(self) -> Ranges:
        """Look at the parts anew, since any of them may have been deleted."""
        self.missing = self.rows & self.output.missing(self.job.rows, self.job.fingerprint)
        if self.missing:
            with disk_errors(self.output.path):
                self._remove(self.missing)
        return self.missing

    def write_part(self, first_row: int, data: Iterable[bytes | memoryview]) -> None:
        with atomic_write(self.output.part_file(first_row), self.output.state) as file:
            file.writelines(data)

    def record(self, run: Run) -> None:
        write_text(self._run_file, json.dumps(run._asdict()), self.output.state)

    def _remove(self, rows: Ranges) -> None:
        """Remove what says that the job is done, and our own files that start in `rows`."""
        output = self.output
        for path in (output.seal, output.summary_file, output.report_file):
            path.unlink(missing_ok=True)
        for path in output.working_files():
            if rows & [(first := int(path.name[5:17]), first + 1)]:
                path.unlink(missing_ok=True)

    def finish(self, run: Run, render: Callable[[Summary], str]) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output, job = self.output, self.job
        with disk_errors(output.path), self._alone() if self._is_locked else nullcontext():
            if output.is_finished(job) and (summary := output.stored_summary()):
                return summary  # by an earlier run, or by another shard
            self.record(run)
            summary = output.summarise(job)
            if summary.finished:
                self._complete(summary, render(summary))
            return summary

    def _complete(self, summary: Summary, report: str) -> None:
        output, job = self.output, self.job
        if not job.rows:
            with atomic_write(output.part_file(0), output.state) as file:
                write_part(file, job.stamped_schema, [], PartNote())
        figures = json.dumps(summary.to_dict(), indent=1)
        for path, text in ((output.summary_file, figures), (output.report_file, report)):
            write_text(path, text + "\n", output.state)
        output.close(job)


def _in_use(output: Output) -> OutputError:
    return OutputError(
        f"{output.path}: another process is writing these rows; let it finish, or stop it"
    )


def require_no_writer(output: Output) -> None:
    """Refuse at once an output that is being written, before waiting for anything else."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        descriptor = os.open(output.state / "rows.lock", os.O_WRONLY)
        try:
            os.lockf(descriptor, os.F_TEST, 0)
        except OSError:
            raise _in_use(output) from None
        finally:
            os.close(descriptor)
