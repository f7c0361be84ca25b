"""The right to write some rows of an output, for one command at a time: a claim in its log."""

import errno
import logging
import os
import secrets
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sichuan.outputs.store.log import Claim, Log, LogEntry
from sichuan.schemas.errors import OutputInUse, SichuanError
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)

EVERY_ROW = Ranges([(0, 2**62)])
_RENEW_SECONDS = 2  # between renewals
_SURE_SECONDS = 5  # for which its holder relies on a renewal
_LAPSE_SECONDS = 10  # for which other commands honour one
_POLL_SECONDS = 0.2


class Superseded(OutputInUse):
    """Another command has taken the output over."""


class OutputLease:
    """One command's turn at an output. A thread keeps renewing it."""

    def __init__(self, journal: Log, output: object) -> None:
        self.writer = secrets.token_hex(8)
        self._log = journal
        self._output = output
        self._claim: Claim | None = None
        self._sure_until = 0.0
        self._appending = threading.RLock()
        self._has_ended = threading.Event()

    def outwait(
        self, rows: Ranges, after_reading: Callable[[], object] = lambda: None
    ) -> dict[str, None]:
        """Return once no live command holds these rows, with the claims that may be ended.

        `after_reading` is called after each reading of the log, and may raise.
        """
        seen: dict[str, Claim] = {}
        unchanged_since = time.monotonic()
        while True:
            self._log.refresh()
            rivals = {writer: each for writer, each in self._others().items() if rows & each.rows}
            after_reading()
            if rivals != seen:
                self._refuse_live_writers(seen, rivals)
                seen = rivals
                unchanged_since = time.monotonic()
            have_lapsed = time.monotonic() > unchanged_since + _LAPSE_SECONDS
            if have_lapsed or all(map(_has_died, rivals.values())):
                return dict.fromkeys(rivals)
            time.sleep(_POLL_SECONDS)

    def _refuse_live_writers(self, earlier: dict[str, Claim], now: dict[str, Claim]) -> None:
        """A claim that changes has a live writer. Only a brief claim is worth waiting for."""
        pairs = ((earlier[writer], now[writer]) for writer in earlier.keys() & now.keys())
        if any(old != new and not (old.is_brief or new.is_brief) for old, new in pairs):
            raise OutputInUse(
                f"{self._output}: another process is writing these rows; let it finish, or stop it"
            )

    def _others(self) -> dict[str, Claim]:
        """The claims of other writers, as the log was last read."""
        claims = self._log.state.claims.items()
        return {writer: claim for writer, claim in claims if claim and writer != self.writer}

    def take(
        self, rows: Ranges, after_reading: Callable[[], object], is_brief: bool = False
    ) -> None:
        claim = Claim(_this_machine(), os.getpid(), rows.spans, is_brief)
        while True:
            lapsed = self.outwait(rows, after_reading)
            started = time.monotonic()
            if self._log.append(LogEntry(claims=lapsed | {self.writer: claim})):
                break
        if lapsed:
            log.info("took over from a command that had stopped working on %s", self._output)
        self._hold(claim, started)
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    @property
    def is_held(self) -> bool:
        return self._claim is not None

    def _hold(self, claim: Claim, since: float) -> None:
        self._claim = claim
        self._sure_until = since + _SURE_SECONDS

    def commit(self, change: LogEntry, rows: Ranges | None = None) -> None:
        """Append an entry, which renews the lease too. With `rows`, only those stay claimed."""
        with self._appending:
            assert self._claim
            claim = self._claim._replace(renewals=self._claim.renewals + 1)
            if rows is not None:
                claim = claim._replace(rows=rows.spans, is_brief=False)
            started = time.monotonic()
            self._append(lambda: replace(change, claims={self.writer: claim}))
            self._hold(claim, started)

    def _append(self, change: Callable[[], LogEntry], as_checkpoint: bool = False) -> LogEntry:
        while self.writer in self._log.state.claims:
            entry = change()
            if self._log.append(entry, as_checkpoint):
                return entry
            self._log.refresh()
            if entry.claims[self.writer] is None and self.writer not in self._log.state.claims:
                return entry  # it was to leave, and has
        self._sure_until = 0
        raise Superseded(
            f"{self._output}: another command took it over while this one was held up; "
            "let that finish, and run this one again"
        )

    def check(self) -> None:
        """Raise if the lease is lost. While it is fresh, nobody can have taken it."""
        if time.monotonic() > self._sure_until:
            self.commit(LogEntry())

    def widen_if_last(self) -> bool:
        """Of the shards of a job, the one that ends last holds every row, and so finishes it."""
        with self._appending:
            assert self._claim
            whole = self._claim._replace(rows=EVERY_ROW.spans, is_brief=True)

            def change() -> LogEntry:
                others = self._others()
                if all(map(_has_died, others.values())):
                    return LogEntry(dict.fromkeys(others) | {self.writer: whole})
                return LogEntry({self.writer: None})

            self._claim = self._append(change).claims[self.writer]
            return self.is_held

    def _keep_renewing(self) -> None:
        while not self._has_ended.wait(_RENEW_SECONDS):
            with self._appending, suppress(SichuanError, OSError):
                if self._claim:
                    self.commit(LogEntry())

    def end(self) -> None:
        """If the log cannot be written, the lease lapses by itself."""
        self._has_ended.set()
        with self._appending, suppress(SichuanError, OSError):
            if self._claim:
                self._claim = None
                self._append(lambda: LogEntry({self.writer: None}), as_checkpoint=True)

    def end_and_remove_log(self) -> None:
        self.check()
        with self._appending:
            self._claim = None
        self._log.remove()


def _this_machine() -> str:
    """Equal where process ids mean the same. Containers may share a host name."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {os.readlink('/proc/self/ns/pid')}"
    return f"{socket.gethostname()} {uuid.getnode()}"


def _has_died(claim: Claim) -> bool:
    if claim.machine != _this_machine():
        return False
    try:
        os.kill(claim.process, 0)
    except OSError as error:
        return error.errno == errno.ESRCH
    return False
