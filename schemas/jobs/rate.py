"""How fast some work gets on, and how long the rest will take."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

_WINDOW_SECONDS = 60
_WINDOW_SHARE = 0.75  # of the time so far, which leaves the start-up out
_FEWEST_SAMPLES = 10  # a slow job looks further back


class _Sample(NamedTuple):
    """So much was done at that time."""

    time: float
    done: int


class Rate:
    """The rate of the recent past, so that it follows workers as they come and go.

    The first few updates are `unmeasured`, since they have waited for workers to start and for
    kernels to compile.
    """

    def __init__(
        self, done: int, unmeasured: int = 0, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock = clock
        self._unmeasured = unmeasured
        self._start_at(done)

    def _start_at(self, done: int) -> None:
        self._started = self._clock()
        self._samples = deque([_Sample(self._started, done)])

    def update(self, done: int) -> None:
        if self._unmeasured:
            self._unmeasured -= 1
            self._start_at(done)
        now = self._clock()
        samples = self._samples
        if done != samples[-1].done:
            samples.append(_Sample(now, done))
        window = min(_WINDOW_SECONDS, _WINDOW_SHARE * (now - self._started))
        while len(samples) > _FEWEST_SAMPLES and samples[1].time < now - window:
            samples.popleft()

    @property
    def per_second(self) -> float | None:
        """None until something has been done."""
        first, last = self._samples[0], self._samples[-1]
        seconds = self._clock() - first.time
        return (last.done - first.done) / seconds if last.done > first.done and seconds else None

    def seconds_for(self, amount: int) -> float | None:
        rate = self.per_second
        return amount / rate if rate else None
