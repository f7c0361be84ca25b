"""The right to write some rows of an output: taking it, and finishing the output."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import pyarrow.parquet as pq

from sichuan.results.output import JOB_KEY, PART_NAME, Output
from sichuan.results.storage import REPETITIVE, atomic_write, disk_errors, write_results, write_text
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

_EVERY_ROW = Ranges([(0, 2**62)])
# A process does not conflict with its own POSIX locks, so it keeps a list as well.
_claimed_here: set[Path] = set()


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
            stored = output.stored_job()
            self._refuse_foreign_files(stored)
            self._refuse_another_job(stored)
            if output.is_single_file and self._is_done(stored) and not self._again:
                self.was_finished = True
                return self
            self._open_locks()
            with self._alone():
                self._prepare(output.stored_job())
            held = self._held.pop_all()
        self._held = held
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _is_done(self, stored: Job | None) -> bool:
        output = self.output
        files = (output.summary_file, output.report_file)
        there = output.is_single_file or (
            all(map(Path.exists, files)) and len(output.covered()) == self.job.rows
        )
        return bool(stored) and output.is_finished() and there

    def _refuse_foreign_files(self, stored: Job | None) -> None:
        output = self.output
        if output.folder.exists() and not output.folder.is_dir():
            raise OutputError(f"{output.folder}: a file is in the way; name another output")
        visible = (output.results, output.summary_file, output.report_file)
        taken = [path for path in visible if path.exists()]
        if output.is_single_file:
            foreign = [output.path] if output.path.exists() and not output.embedded_job() else []
            ours = stored or output.stored_summary()
        else:
            # Another shard may be setting the output up at this moment.
            foreign, ours = [], stored or output.stored_job()
        if foreign := foreign or ([] if ours else taken):
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )

    def _refuse_another_job(self, stored: Job | None) -> None:
        if stored and stored.fingerprint != self.job.fingerprint and not self._overwrite:
            raise OutputError(
                f"{self.output.path} belongs to another job: {self.job.difference_from(stored)}; "
                "name another output, or use --overwrite"
            )

    def _open_locks(self) -> None:
        state = self.output.state.resolve()
        if state in _claimed_here:
            raise _in_use(self.output)
        _claimed_here.add(state)
        self._held.callback(_claimed_here.discard, state)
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

    def _prepare(self, stored: Job | None) -> None:
        output = self.output
        self._refuse_another_job(stored)
        same = stored is not None and stored.fingerprint == self.job.fingerprint
        if not same or (self._again and output.is_finished()):
            self._lock(_EVERY_ROW)
            self._remove(_EVERY_ROW)
            fcntl.lockf(self._rows_lock, fcntl.LOCK_UN)
            same = False
        self._lock(self.rows)
        if not same or not (output.state / "job.json").exists():
            job_file = output.state / "job.json"
            write_text(job_file, self.job.to_json(), output.temp_path(job_file))
        output.parts.mkdir(exist_ok=True)
        self.missing = self.rows - output.covered()
        self.was_finished = same and self._is_done(stored)
        if self.missing:
            self._remove(self.missing)

    def _remove(self, rows: Ranges) -> None:
        """Remove what says that the job is done, and our own files that start in `rows`."""
        output = self.output
        for path in (output.success, output.summary_file, output.report_file):
            path.unlink(missing_ok=True)
        if output.is_single_file:
            output.path.unlink(missing_ok=True)
        for path in _part_files(output):
            first = int(path.name[5:17])
            if rows is _EVERY_ROW or rows & [(first, first + 1)]:
                path.unlink(missing_ok=True)

    def finish(self, engine: str, since: float, render: Callable[[Summary], str]) -> Summary:
        """The summary so far. If no row is missing any more, the output is completed first."""
        output, job = self.output, self.job
        if self.was_finished and (summary := output.stored_summary()):
            return summary
        if self.was_finished and output.is_single_file:
            raise OutputError(f"{output.summary_file}: missing or damaged; use --overwrite")
        with disk_errors(output.path), self._alone():
            if self._is_done(job) and (summary := output.stored_summary()):
                return summary  # another shard got here first
            summary = output.summarise(job, engine, since)
            if summary.finished:
                self._complete(summary, render(summary))
            return summary

    def _complete(self, summary: Summary, report: str) -> None:
        output, job = self.output, self.job
        if not job.rows:
            with atomic_write(
                output.part_file(0), output.temp_path(output.part_file(0))
            ) as temp_path:
                write_results(temp_path, job.stamped_schema, [])
        texts = {
            output.summary_file: json.dumps(summary.to_dict(), indent=1),
            output.report_file: report,
        }
        for path, text in texts.items():
            write_text(path, text + "\n", output.temp_path(path))
        if output.is_single_file:
            self._merge_parts()
        else:
            output.success.touch()

    def _merge_parts(self) -> None:
        output, schema = self.output, self.job.stamped_schema
        schema = schema.with_metadata(schema.metadata | {JOB_KEY: self.job.to_json()})
        parts = (output.part_file(note.span[0]) for note in output.notes())
        tables = (pq.ParquetFile(part, read_dictionary=REPETITIVE).read() for part in parts)
        with atomic_write(output.path, output.temp_path(output.path)) as temp_path:
            write_results(temp_path, schema, tables)
        for path in [output.state / "job.json", *_part_files(output), *output.state.glob("*.lock")]:
            path.unlink()
        for folder in (output.parts, output.state, output.folder):
            with suppress(OSError):
                folder.rmdir()


def _part_files(output: Output) -> list[Path]:
    paths = (path for folder in (output.parts, output.state) for path in folder.glob("part-*"))
    return [path for path in paths if PART_NAME.fullmatch(path.name)]


def _in_use(output: Output) -> OutputError:
    return OutputError(
        f"{output.path}: another process is writing these rows; let it finish, or stop it"
    )


def require_unclaimed(output: Output) -> None:
    """Refuse at once an output that is being written, before waiting for anything else."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        descriptor = os.open(output.state / "rows.lock", os.O_WRONLY)
        try:
            os.lockf(descriptor, os.F_TEST, 0)
        except OSError:
            raise _in_use(output) from None
        finally:
            os.close(descriptor)
