"""Waiting out loud, and not for ever."""

import logging
import time

from sichuan.schemas.errors import JobError

log = logging.getLogger(__name__)

_SILENT_SECONDS = 3
_REMINDER_SECONDS = 30


class WaitLimit:
    """Counts the time without progress, and says what is being waited for."""

    def __init__(self, seconds: float, quiet: bool = False) -> None:
        self._seconds, self._quiet = seconds, quiet
        self._since: float | None = None
        self._said: tuple[str, float] | None = None

    def wait_for(self, what: str, pause: float = 0) -> None:
        """Note that `what` is missing. Raises once there has been no progress for too long."""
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

    def progress(self) -> None:
        if self._said:
            log.info("carrying on")
        self._since = self._said = None
