"""Changing an output's files under a lease, so that a writer that has lost it changes nothing.

On a disk, a file is written beside the log and then renamed, and a new writer first removes what
the old ones had begun. In a bucket, every change is conditional, and a late one is taken back.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sichuan.outputs.output import Output
from sichuan.outputs.store.bucket import BucketPath
from sichuan.outputs.store.lease import OutputLease, Superseded
from sichuan.outputs.store.storage import (
    TEMPORARY_STEM,
    Listed,
    Location,
    atomic_write,
    create,
    disk_errors,
    listed,
    spool,
    write_past_the_cache,
)
from sichuan.schemas.errors import SichuanError

_MOST_BYTES_AT_ONCE = 1 << 27


class FencedFiles:
    """Every write of one command to an output goes through here."""

    def __init__(self, output: Output, lease: OutputLease) -> None:
        self._output = output
        self._lease = lease

    def remove_temporary_files(self, live_writers: list[str]) -> None:
        """Remove what all other writers had begun. In a bucket there is no such thing."""
        state = self._output.state
        if not isinstance(state, Path):
            return
        for path in list(state.glob("*.tmp")):
            if path.name.startswith(tuple(live_writers)):
                continue
            self._lease.check()
            with disk_errors(path):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)

    @contextmanager
    def open(self, path: Location) -> Iterator[IO[bytes]]:
        """A file of any size, which takes its place when it is whole."""
        self._lease.check()
        try:
            if isinstance(path, BucketPath):
                with disk_errors(path), spool() as file:
                    yield file
                    self._upload(path, file)
            else:
                with atomic_write(path, self._temporary(path)) as file:
                    yield file
                    self._lease.check()  # from here on, a new writer would remove the file
        except SichuanError:
            self._lease.check()  # a lost lease would explain the error better
            raise

    def _upload(self, path: BucketPath, file: IO[bytes]) -> None:
        """An upload in pieces takes no condition, so the lease is checked up to its last piece."""
        if file.tell() <= _MOST_BYTES_AT_ONCE:
            file.seek(0)
            self._put(path, file.read())
        else:
            path.upload(file, after_each_block=self._lease.check)

    def _temporary(self, path: Path) -> Path:
        name = f"{self._lease.writer}.{path.name[:TEMPORARY_STEM]}.tmp"
        return Path(str(self._output.state), name)

    def write(self, path: Location, data: bytes | memoryview) -> Listed:
        """Write a file where none should be, or replace one that this writer has just read."""
        if isinstance(path, Path):
            with self.open(path) as file:
                write_past_the_cache(file, data)
            return listed(path) or Listed(0, "")
        return self._put(path, bytes(data))

    def _put(self, path: BucketPath, data: bytes) -> Listed:
        self._lease.check()
        before = None
        written = path.put(data, None)
        while not written:
            old = path.listed()
            with suppress(FileNotFoundError):
                before = path.read_bytes()
            self._lease.check()
            written = path.put(data, old)
        try:
            self._lease.check()
        except Superseded:
            self._take_back(path, written, before)
            raise
        return written

    def _take_back(self, path: BucketPath, written: Listed, before: bytes | None) -> None:
        """Undo a late write, unless the new writer has counted it or has written the same."""
        parts = (segment.parts.get(path.name) for segment in self._output.current().segments)
        if any(part.file == written for part in parts if part) or path.listed() != written:
            return
        if before is not None:
            path.put(before, written)
        elif not self._seals_a_finished_job(path) and not path.unlink_if_still(written):
            path.unlink()

    def _seals_a_finished_job(self, path: BucketPath) -> bool:
        contents = self._output.look() if path == self._output.seal else None
        return contents is not None and self._output.is_finished(contents)

    def remove(self, path: Location) -> None:
        with disk_errors(path):
            if isinstance(path, Path):
                self._move_out(path)
            else:
                self._delete(path)

    def _move_out(self, path: Path) -> None:
        """Remove a file by moving it into a temporary folder.

        A new writer first removes that folder, so a move that comes too late fails.
        """
        folder = self._temporary(path)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lease.check()
            with suppress(FileNotFoundError):
                path.rename(folder / "removed")
            self._lease.check()
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _delete(self, path: BucketPath) -> None:
        if not (old := path.listed()):
            return
        self._lease.check()
        if not path.unlink_if_still(old):
            self._lease.check()
            path.unlink()
        try:
            self._lease.check()
        except Superseded:
            self._mend_the_seal()
            raise

    def _mend_the_seal(self) -> None:
        """After a late delete. All seals are alike, and some stores ignore the condition."""
        output = self._output
        if not (contents := output.look()):
            return
        if contents.missing:
            output.seal.unlink(missing_ok=True)
        elif output.seal != output.results and output.stored_summary():
            create(output.seal, b"")
