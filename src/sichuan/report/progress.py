"""How far a job is: a bar on a terminal, and a line now and then anywhere else."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sichuan import logs
from sichuan.report.words import percent, rate, time_left
from sichuan.schemas.jobs.rate import Rate

log = logging.getLogger(__name__)

_LINE_SECONDS = 10
_UNMEASURED = 3  # updates, since some kernels are not compiled until after the first boards


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the number of boards done. Quiet unless messages are on."""
    if not total or not log.isEnabledFor(logging.INFO):
        yield lambda _: None
    elif sys.stderr.isatty() and logs.current_format() == "text":
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        console = Console(stderr=True)
        with Progress(BarColumn(), "{task.description}", console=console, transient=True) as bar:
            task = bar.add_task("", total=total)
            meter = _Meter(total)
            yield lambda done: bar.update(task, completed=done, description=meter.words_at(done))
    else:
        yield _Meter(total).log_if_due


class _Meter:
    """Turns each number of boards done into words, with the time left once there is a rate."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._rate = Rate(0, _UNMEASURED)
        self._line_due = time.monotonic() + _LINE_SECONDS

    def words_at(self, done: int) -> str:
        self._rate.update(done)
        words = f"{done:,} of {self._total:,} boards ({percent(done / self._total, 0)})"
        if speed := self._rate.per_second:
            words += f", {rate(speed)} boards/s, {time_left((self._total - done) / speed)} left"
        return words

    def log_if_due(self, done: int) -> None:
        words = self.words_at(done)
        if time.monotonic() >= self._line_due:
            self._line_due = time.monotonic() + _LINE_SECONDS
            figures = {
                "done": done,
                "total": self._total,
                "boards_per_second": self._rate.per_second,
                "eta_seconds": self._rate.seconds_for(self._total - done),
            }
            log.info("%s", words, extra=figures)


@contextmanager
def counting(total: int) -> Iterator[Callable[[int], None]]:
    """The same for a function that takes how many more are done."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        show(done)

    with progress(total) as show:
        yield advance
