"""Ending a batch of searches early. It decides which boards are solved now, never their results."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from sichuan.core.native.jit import Struct
from sichuan.core.native.memory import drop_workspaces
from sichuan.core.native.runtime import usable_cores

T = TypeVar("T")
Item = TypeVar("Item")

_AHEAD_PER_CORE = 2
_this_thread = threading.local()


class Stopped(Exception):
    """The batch was stopped, and has no results."""


class Limit:
    """After `seconds` no further board is begun, and `stop` breaks off even the present one."""

    def __init__(self, seconds: float = 1e9) -> None:
        self.seconds = seconds
        self.is_stopped = False
        self._position: Struct = None
        self._lock = threading.Lock()  # the position goes on to serve its thread's next batch

    def stop(self) -> None:
        """Call this from any thread."""
        with self._lock:
            self.is_stopped = True
            if self._position is not None:
                self._position["stopped"][0] = 1

    def check(self) -> None:
        if self.is_stopped:
            raise Stopped

    def run(self, position: Struct, kernels: Callable[[], T]) -> T:
        with self._lock:
            self.check()
            self._position = position
        try:
            outcome = kernels()
        finally:
            with self._lock:
                self._position = None
                position["stopped"][0] = 0
        self.check()
        return outcome


class KeyboardLimit(Limit):
    """Lets Ctrl-C stop a search. Python handles signals only between its own instructions."""

    def run(self, position: Struct, kernels: Callable[[], T]) -> T:
        if threading.current_thread() is not threading.main_thread():
            return thread_limit().run(position, kernels)
        outcome = Future[T]()

        def in_background() -> None:
            try:
                outcome.set_result(Limit.run(self, position, kernels))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=in_background, daemon=True).start()
        try:
            return outcome.result()
        except BaseException:
            self.stop()
            drop_workspaces()  # the search may use them for a moment longer
            raise


def thread_limit() -> Limit:
    """The one by which `in_threads` stops this thread. In any other thread, nothing does."""
    return getattr(_this_thread, "limit", None) or Limit()


def in_threads(
    function: Callable[[Item], T], items: Iterable[Item], ahead: int = _AHEAD_PER_CORE
) -> Iterator[T]:
    """`map` on every core, each `ahead` by so many items. Leaving it stops their searches."""
    cores = usable_cores()
    limits = [Limit() for _ in range(cores)]
    unclaimed = limits.copy()
    pool = ThreadPoolExecutor(
        cores, initializer=lambda: setattr(_this_thread, "limit", unclaimed.pop())
    )
    running = deque[Future[T]]()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > ahead * cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for limit in limits:
            limit.stop()
        pool.shutdown(cancel_futures=True)
