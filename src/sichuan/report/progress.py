"""How far a job is: a bar on a terminal, and a line now and then anywhere else."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sichuan.report.words import percent

log = logging.getLogger(__name__)

_LINE_SECONDS = 10


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the number of boards done. Quiet unless messages are on."""
    if total and log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        yield from _bar(total)
        return
    due = time.monotonic() + _LINE_SECONDS

    def line(done: int) -> None:
        nonlocal due
        if time.monotonic() >= due and total:
            due = time.monotonic() + _LINE_SECONDS
            log.info("%s of %s boards (%s)", f"{done:,}", f"{total:,}", percent(done / total, 0))

    yield line


@contextmanager
def counting(total: int) -> Iterator[Callable[[int], None]]:
    """The same for a function that takes how many more are done."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        show(done := done + more)

    with progress(total) as show:
        yield advance


def _bar(total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as rich
    from rich.console import Console
    from rich.text import Text

    class Rate(rich.ProgressColumn):
        """Boards a second."""

        def render(self, task: rich.Task) -> Text:
            return Text(f"{task.speed or 0:,.0f} boards/s")

    counts = rich.TextColumn("{task.completed:,.0f} of {task.total:,.0f}")
    columns = rich.BarColumn(), counts, Rate(), rich.TimeRemainingColumn(), rich.TextColumn("left")
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        tasks: list[rich.TaskID] = []

        def advance(done: int) -> None:
            if not tasks:  # rows that an earlier run did are no part of the rate
                tasks.append(bar.add_task("", total=total, completed=done))
            bar.update(tasks[0], completed=done)

        yield advance
