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

from sichuan.results.log import Claim, Entry, Log
from sichuan.schemas.errors import OutputInUse, SichuanError
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)

EVERY_ROW = Ranges([(0, 2**62)])
# A lease is renewed so often, is relied on by its holder so long, and is honoured so long.
_RENEW_SECONDS, _SURE_SECONDS, _LAPSE_SECONDS = 2, 5, 10


class Superseded(OutputInUse):
    """Another command has taken the output over."""


class Lease:
    """One command's turn at an output. A thread keeps renewing it."""

    def __init__(self, journal: Log, output: object) -> None:
        self.writer, self._log, self._output = secrets.token_hex(8), journal, output
        self._claim: Claim | None = None
        self._sure_until = 0.0
        self._appending, self._has_ended = threading.RLock(), threading.Event()

    def outwait(self, rows: Ranges, look: Callable[[], object] = bool) -> dict[str, None]:
        """Return once no live command holds these rows, with the claims that may be ended.

        `look` is called after each reading of the log, and may raise.
        """
        watched: dict[str, tuple[Claim, float]] = {}  # with when it was last seen to change
        while True:
            rivals = self._rivals(rows)
            look()
            for writer, claim in rivals.items():
                earlier = watched.get(writer)
                if earlier and earlier[0] != claim and not (claim.is_brief or earlier[0].is_brief):
                    raise OutputInUse(
                        f"{self._output}: another process is writing these rows; "
                        "let it finish, or stop it"
                    )
                if not earlier or earlier[0] != claim:
                    watched[writer] = claim, time.monotonic()
            lapse = time.monotonic() - _LAPSE_SECONDS
            if all(_has_died(claim) or watched[w][1] < lapse for w, claim in rivals.items()):
                return dict.fromkeys(rivals)
            time.sleep(0.2)

    def _rivals(self, rows: Ranges) -> dict[str, Claim]:
        claims = self._log.refresh().claims.items()
        return {w: c for w, c in claims if c and w != self.writer and rows & c.rows}

    def take(self, rows: Ranges, is_brief: bool, look: Callable[[], object]) -> None:
        claim = Claim(_this_machine(), os.getpid(), rows.spans, is_brief)
        while True:
            lapsed = self.outwait(rows, look)
            started = time.monotonic()
            if self._log.append(Entry(claims=lapsed | {self.writer: claim})):
                break
        if lapsed:
            log.info("took over from a command that had stopped working on %s", self._output)
        self._claim, self._sure_until = claim, started + _SURE_SECONDS
        threading.Thread(target=self._keep, daemon=True).start()

    def commit(
        self, change: Entry, rows: Ranges | None = None, as_checkpoint: bool = False
    ) -> None:
        """Append an entry, which renews the lease too. With `rows`, only those stay claimed."""
        with self._appending:
            assert self._claim
            claim = self._claim._replace(renewals=self._claim.renewals + 1)
            if rows is not None:
                claim = claim._replace(rows=rows.spans, is_brief=False)
            started = time.monotonic()
            self._append(lambda: replace(change, claims={self.writer: claim}), as_checkpoint)
            self._claim, self._sure_until = claim, started + _SURE_SECONDS

    def _append(self, change: Callable[[], Entry], as_checkpoint: bool = False) -> Entry:
        while self.writer in self._log.state.claims:
            if self._log.append(entry := change(), as_checkpoint):
                return entry
            self._log.refresh()
        self._sure_until = 0
        raise Superseded(
            f"{self._output}: another command took it over while this one was held up; "
            "let that finish, and run this one again"
        )

    def check(self) -> None:
        """Raise if the lease is lost. While it is fresh, nobody can have taken it."""
        if time.monotonic() > self._sure_until:
            self.commit(Entry())

    def widen_if_last(self) -> bool:
        """Of the shards of a job, the one that ends last holds every row, and so finishes it."""
        with self._appending:
            assert self._claim
            whole = self._claim._replace(rows=EVERY_ROW.spans, is_brief=True)

            def change() -> Entry:
                others = {w: c for w, c in self._log.state.claims.items() if w != self.writer}
                is_last = all(not claim or _has_died(claim) for claim in others.values())
                return Entry(
                    dict.fromkeys(others) | {self.writer: whole} if is_last else {self.writer: None}
                )

            self._claim = self._append(change).claims[self.writer]
            return self._claim is not None

    def _keep(self) -> None:
        while not self._has_ended.wait(_RENEW_SECONDS):
            with self._appending, suppress(SichuanError, OSError):
                if self._claim and not self._has_ended.is_set():
                    self.commit(Entry())

    def end(self, is_logged: bool = True) -> None:
        """If the log cannot be written, the lease lapses by itself."""
        self._has_ended.set()
        with self._appending, suppress(SichuanError, OSError):
            claim, self._claim = self._claim, None
            if claim and is_logged:
                self._append(lambda: Entry({self.writer: None}), as_checkpoint=True)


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
