"""Several threads feeding one bounded queue, with their errors raised where it is read."""

import queue
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    def __init__(
        self, feeders: Sequence[Callable[[], Generator[T, None, None]]], room: int
    ) -> None:
        self._ready: queue.Queue[T | Exception | None] = queue.Queue(room)
        self._stopping, self._feeding = threading.Event(), len(feeders)
        self._threads = [
            threading.Thread(target=self._feed, args=[f], daemon=True) for f in feeders
        ]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(timeout=2)  # one that is deep in a search is left to end by itself
        self._feeding = 0

    @property
    def finished(self) -> bool:
        return self._feeding <= 0

    def take(self, timeout: float) -> T | None:
        """The next item, or None if there is none within `timeout` seconds or none is left."""
        with suppress(queue.Empty):
            while not self.finished:
                item = self._ready.get(timeout=timeout)
                if isinstance(item, Exception):
                    self._feeding = 0
                    raise item
                if item is not None:
                    return item
                self._feeding -= 1
        return None

    def _feed(self, feeder: Callable[[], Generator[T, None, None]]) -> None:
        try:
            with closing(feeder()) as items:
                if all(map(self._offer, items)):
                    self._offer(None)
        except Exception as error:
            self._offer(error)

    def _offer(self, item: T | Exception | None) -> bool:
        while not self._stopping.is_set():
            with suppress(queue.Full):
                self._ready.put(item, timeout=0.05)
                return True
        return False
