"""Waiting out loud, and not for ever."""

import logging
import time

from sichuan.broker import keys
from sichuan.broker.connection import Broker
from sichuan.schemas.errors import JobError

log = logging.getLogger(__name__)

_SILENT_SECONDS = 3
_REMINDER_SECONDS = 30


class WaitLimit:
    def __init__(self, seconds: float, quiet: bool = False) -> None:
        self._seconds, self._quiet = seconds, quiet
        self._since: float | None = None
        self._said: tuple[str, float] | None = None

    def wait_for(self, what: str, pause: float = 0) -> None:
        """Note that `what` is missing. Raises once something has been missing for too long."""
        now = time.monotonic()
        self._since = self._since or now
        waited, subject = now - self._since, what.partition(" (")[0]
        if waited >= self._seconds:
            raise JobError(
                f"gave up after {self._seconds:g} s of waiting for {what}; "
                "the same command resumes, and --wait sets this time"
            )
        is_news = not self._said or self._said[0] != subject or now > self._said[1]
        if waited >= min(_SILENT_SECONDS, self._seconds / 2) and is_news and not self._quiet:
            log.warning("waiting for %s", what)
            self._said = subject, now + _REMINDER_SECONDS
        time.sleep(pause)

    def satisfied(self) -> None:
        if self._said:
            log.info("carrying on")
        self._since = self._said = None

    def watch_workers(self, broker: Broker) -> int:
        """The number of workers that can solve our chunks. With none, that is waited for."""
        protocols = list(broker.present(keys.WORKERS).values())
        if usable := protocols.count(keys.PROTOCOL):
            self.satisfied()
        elif protocols:
            self.wait_for(
                f"a worker of this version: those at {broker.shown} speak protocol "
                f"{protocols[0]}, not {keys.PROTOCOL}"
            )
        else:
            self.wait_for(f"a worker (start one with `sichuan worker --broker {broker.shown}`)")
        return usable
