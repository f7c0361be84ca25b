"""How far a job is: a bar on a terminal, and a line now and then anywhere else."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sichuan import logs
from sichuan.report.words import percent, rate, time_left
from sichuan.schemas.rate import Rate

log = logging.getLogger(__name__)

_LINE_SECONDS = 10


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the number of boards done. Quiet unless messages are on."""
    is_watched = sys.stderr.isatty() and logs.current_format() == "text"
    if total and is_watched and log.isEnabledFor(logging.INFO):
        yield from _bar(total)
    else:
        yield _Lines(total).update


class _Lines:
    """Logs the progress every few seconds."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._rate: Rate | None = None
        self._due = time.monotonic() + _LINE_SECONDS

    def update(self, done: int) -> None:
        self._rate = self._rate or Rate(done)  # rows that an earlier run did are no part of it
        self._rate.update(done)
        total = self._total
        if time.monotonic() < self._due or not total:
            return
        self._due = time.monotonic() + _LINE_SECONDS
        speed = self._rate.per_second
        seconds = self._rate.seconds_for(total - done)
        words = f"{done:,} of {total:,} boards ({percent(done / total, 0)})"
        if speed:
            words += f", {rate(speed)} boards/s, {time_left(seconds)} left"
        figures = {"done": done, "total": total, "boards_per_second": speed, "eta_seconds": seconds}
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


def _bar(total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as rich
    from rich.console import Console
    from rich.text import Text

    class Speed(rich.ProgressColumn):
        """Boards a second."""

        def render(self, task: rich.Task) -> Text:
            return Text(f"{rate(task.speed)} boards/s")

    counts = rich.TextColumn("{task.completed:,.0f} of {task.total:,.0f}")
    columns = rich.BarColumn(), counts, Speed(), rich.TimeRemainingColumn(), rich.TextColumn("left")
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        tasks: list[rich.TaskID] = []

        def advance(done: int) -> None:
            if not tasks:  # rows that an earlier run did are no part of the rate
                tasks.append(bar.add_task("", total=total, completed=done))
            bar.update(tasks[0], completed=done)

        yield advance
