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
        self._seconds = seconds
        self._quiet = quiet
        self._since: float | None = None
        self._last_said: str | None = None
        self._reminder = 0.0  # when to say that again

    def wait_for(self, what: str, pause: float = 0) -> None:
        """Note that `what` is missing. Raises once there has been no progress for too long."""
        now = time.monotonic()
        self._since = self._since or now
        waited = now - self._since
        if waited >= self._seconds:
            raise JobError(
                f"gave up after {self._seconds:g} s of waiting for {what}; "
                "the same command resumes, and --wait sets this time"
            )
        if waited >= min(_SILENT_SECONDS, self._seconds / 2) and not self._quiet:
            self._say(what, now)
        time.sleep(pause)

    def _say(self, what: str, now: float) -> None:
        subject = what.partition(" (")[0]  # the details in brackets vary
        if subject != self._last_said or now > self._reminder:
            log.warning("waiting for %s", what)
            self._last_said = subject
            self._reminder = now + _REMINDER_SECONDS

    def progress(self) -> None:
        if self._last_said:
            log.info("carrying on")
        self._since = self._last_said = None
