"""The right to write some rows of an output, which one command has at a time."""

import errno
import fcntl
import json
import logging
import os
import random
import secrets
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from sichuan.results.output import Output
from sichuan.results.storage import Listed, listing, write_text
from sichuan.schemas.errors import JobError, OutputInUse, SichuanError
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)

EVERY_ROW = Ranges([(0, 2**62)])
# A lease is renewed so often, is relied on by its holder so long, and is honoured so long.
_RENEW_SECONDS, _SURE_SECONDS, _LAPSE_SECONDS = 2, 20, 30
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
# A process does not conflict with its own POSIX locks, so it keeps a list as well.
_held_here: set[object] = set()


class FileLock:
    """POSIX locks on the rows as a byte range of one file, so that shards lock side by side."""

    def __init__(self, output: Output, state: Path, held: ExitStack) -> None:
        if state in _held_here:
            raise in_use(output)
        _held_here.add(state)
        held.callback(_held_here.discard, state)
        state.mkdir(parents=True, exist_ok=True)
        self._output = output
        self._rows, self._job = (
            held.enter_context((state / name).open("a")) for name in ("rows.lock", "job.lock")
        )

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Shards start and finish one at a time."""
        fcntl.lockf(self._job, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.lockf(self._job, fcntl.LOCK_UN)

    def take(self, rows: Ranges) -> None:
        """Hold these rows, and no others."""
        fcntl.lockf(self._rows, fcntl.LOCK_UN)
        try:
            for start, stop in rows:
                fcntl.lockf(self._rows, fcntl.LOCK_EX | fcntl.LOCK_NB, stop - start, start)
        except (BlockingIOError, PermissionError):
            raise in_use(self._output) from None

    def check(self) -> None:
        """These locks do not lapse."""


@dataclass
class _Claim:
    """What a lease's file says."""

    machine: str
    process: int
    fingerprint: str
    rows: list[Span]
    renewals: int = 0


class Lease:
    """For stores without locks. A command writes a file of its own and then lists the others, so
    of two that start together at least one sees the other. No conditional write is needed."""

    def __init__(self, output: Output, fingerprint: str, held: ExitStack) -> None:
        self._output, self._file = output, output.state / f"{secrets.token_hex(8)}.lease"
        self._claim = _Claim(_this_machine(), os.getpid(), fingerprint, [])
        self._sure_until, self._writing, self._left = 0.0, threading.Lock(), threading.Event()
        _held_here.add(self._file.name)
        held.callback(self._leave)
        threading.Thread(target=self._keep, daemon=True).start()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Only shards of one job hold leases together, and all of them write the same."""
        yield

    def take(self, rows: Ranges) -> None:
        with self._writing:
            self._claim.rows = rows.spans
            while True:
                self._write()
                files = listing(self._output.state)
                if not (rival := next(filter(self._is_rival, files), None)):
                    return
                self._sure_until = 0
                self._file.unlink(missing_ok=True)
                self._outwait(rival, files[rival], now=files[self._file.name])

    def check(self) -> None:
        if time.monotonic() > self._sure_until:
            raise JobError(
                f"{self._output.path}: its lock could not be renewed for {_SURE_SECONDS} s; "
                "the same command resumes"
            )

    def _write(self) -> None:
        started = time.monotonic()
        write_text(self._file, json.dumps(asdict(self._claim)), self._output.state)
        self._sure_until = started + _SURE_SECONDS

    def _keep(self) -> None:
        while not self._left.wait(_RENEW_SECONDS):
            with self._writing, suppress(SichuanError):
                self.check()  # once it has lapsed, another command may have come and gone
                sure_until, self._claim.renewals = self._sure_until, self._claim.renewals + 1
                if not self._left.is_set():
                    self._write()
                    self._sure_until *= time.monotonic() <= sure_until

    def _leave(self) -> None:
        self._left.set()
        _held_here.discard(self._file.name)
        with self._writing, suppress(SichuanError, OSError):
            self._file.unlink(missing_ok=True)

    def _read(self, name: str) -> _Claim | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return _Claim(**json.loads((self._output.state / name).read_bytes()))
        return None

    def _is_rival(self, name: str) -> bool:
        ours = self._claim
        theirs = name.endswith(".lease") and name != self._file.name and self._read(name)
        if not theirs:
            return False
        if theirs.machine == ours.machine and not _is_alive(theirs.process, name):
            (self._output.state / name).unlink(missing_ok=True)
            return False
        return theirs.fingerprint != ours.fingerprint or bool(Ranges(ours.rows) & theirs.rows)

    def _outwait(self, name: str, file: Listed, now: Listed) -> None:
        """Return when a lease is gone or has lapsed, by the store's own clock."""
        left = _LAPSE_SECONDS - max(now.mtime_ns - file.mtime_ns, 0) / 1e9
        first, deadline = self._read(name), time.monotonic() + left
        if first and left > 0:
            log.info("waiting up to %.0f s for the lock of another command on this output", left)
        while time.monotonic() < deadline:
            time.sleep(random.uniform(0.1, 1))
            if not self._is_rival(name) or not (claim := self._read(name)):
                return
            if first and claim.renewals > first.renewals:
                raise in_use(self._output)
        (self._output.state / name).unlink(missing_ok=True)


def lock_for(output: Output, fingerprint: str, held: ExitStack) -> FileLock | Lease:
    """It is given up when `held` closes."""
    if isinstance(output.state, Path):
        lock = FileLock(output, output.state.resolve(), held)
        try:
            with lock.alone():
                return lock
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
    return Lease(output, fingerprint, held)


def _this_machine() -> str:
    """Equal where process ids mean the same. Containers may share a host name."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink(
            "/proc/self/ns/pid"
        )
    return f"{socket.gethostname()} {uuid.getnode()}"


def _is_alive(process: int, lease: str) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return error.errno != errno.ESRCH
    return process != os.getpid() or lease in _held_here


def in_use(output: Output) -> OutputInUse:
    return OutputInUse(
        f"{output.path}: another process is writing these rows; let it finish, or stop it"
    )


def require_no_writer(output: Output) -> None:
    """Refuse at once a folder that is being written, before waiting for anything else."""
    if isinstance(lock := output.state / "rows.lock", Path) and os.access(lock, os.W_OK):
        with lock.open("a") as file:
            try:
                os.lockf(file.fileno(), os.F_TEST, 0)
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise in_use(output) from None
