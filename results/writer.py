"""The right to write some rows of an output: taking it, and finishing the output."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self

from sichuan.results.output import Output
from sichuan.results.storage import atomic_write, disk_errors, write_results, write_text
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

_EVERY_ROW = Ranges([(0, 2**62)])
# A process does not conflict with its own POSIX locks, so it keeps a list as well.
_open_here: set[Path] = set()


class OutputWriter:
    """Holds a lock on `rows`, as a byte range of one file, so that shards lock side by side."""

    def __init__(self, output: Output, job: Job, rows: Ranges, overwrite: bool) -> None:
        self.output, self.job, self.rows, self._overwrite = output, job, rows, overwrite
        # One shard never starts a finished job again, which would undo the others' work.
        self._again = overwrite and len(rows) == job.rows
        self.was_finished = False
        self.missing = Ranges()

    def __enter__(self) -> Self:
        output = self.output
        with ExitStack() as self._held, disk_errors(output.path):
            self._refuse_foreign_files()
            if self._is_ours() and output.is_finished(self.job) and not self._again:
                self.was_finished = True
                return self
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
        """Whether the output holds this job. Another is refused, unless it is to be replaced."""
        stored = self.output.stored_job()
        if stored and stored.fingerprint != self.job.fingerprint and not self._overwrite:
            raise OutputError(
                f"{self.output.path} belongs to another job: {self.job.difference_from(stored)}; "
                "name another output, or use --overwrite"
            )
        return stored is not None and stored.fingerprint == self.job.fingerprint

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
        if not self._is_ours() or (self._again and output.seal.exists()):
            self._lock(_EVERY_ROW)
            self._remove(_EVERY_ROW)
            fcntl.lockf(self._rows_lock, fcntl.LOCK_UN)
            write_text(output.job_file, self.job.to_json(), output.temp_path(output.job_file))
        self._lock(self.rows)
        output.parts.mkdir(exist_ok=True)
        self.missing = self.rows & output.missing(self.job)
        if self.missing:
            self._remove(self.missing)

    def _remove(self, rows: Ranges) -> None:
        """Remove what says that the job is done, and our own files that start in `rows`."""
        output = self.output
        for path in (output.seal, output.summary_file, output.report_file):
            path.unlink(missing_ok=True)
        for path in output.working_files():
            if rows & [(first := int(path.name[5:17]), first + 1)]:
                path.unlink(missing_ok=True)

    def finish(self, engine: str, since: float, render: Callable[[Summary], str]) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output, job = self.output, self.job
        with disk_errors(output.path), nullcontext() if self.was_finished else self._alone():
            if output.is_finished(job) and (summary := output.stored_summary()):
                return summary  # by an earlier run, or by another shard
            summary = output.summarise(job, engine, since)
            if summary.finished:
                self._complete(summary, render(summary))
            elif not output.missing(job):
                raise OutputError(f"{output.summary_file}: missing or damaged; use --overwrite")
            return summary

    def _complete(self, summary: Summary, report: str) -> None:
        output, job = self.output, self.job
        if not job.rows:
            with atomic_write(part := output.part_file(0), output.temp_path(part)) as temp_path:
                write_results(temp_path, job.stamped_schema, [])
        figures = json.dumps(summary.to_dict(), indent=1)
        for path, text in ((output.summary_file, figures), (output.report_file, report)):
            write_text(path, text + "\n", output.temp_path(path))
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
