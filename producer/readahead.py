"""Decoding chunks in threads, a little ahead of whoever takes them."""

import queue
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Self

from sichuan.producer.inputs import Inputs
from sichuan.schemas.chunks import Chunk
from sichuan.schemas.process import usable_cores
from sichuan.schemas.ranges import Ranges

_MOST_THREADS = 4
_ROWS_PER_TURN = 1 << 20  # a thread reads on for this long, so that parts come out large


class ReadAhead:
    """The wanted rows as chunks, in order within each thread's turn but not between turns."""

    def __init__(self, inputs: Inputs, wanted: Ranges) -> None:
        # One thread decodes about as fast as one worker solves; four outrun any one collector.
        threads = max(1, min(_MOST_THREADS, usable_cores() // 3))
        self._inputs = inputs
        self._turns = deque(_turns(inputs, wanted))
        self._ready: queue.Queue[Chunk | Exception | None] = queue.Queue(threads + 1)
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._read, daemon=True) for _ in range(threads)]
        self._reading = threads
        for thread in self._threads:
            thread.start()

    @property
    def finished(self) -> bool:
        return not self._reading

    def take(self, timeout: float) -> Chunk | None:
        """The next chunk, or None if there is none within `timeout` seconds or none is left."""
        with suppress(queue.Empty):
            while self._reading:
                item = self._ready.get(timeout=timeout)
                if isinstance(item, Exception):
                    raise item
                if item is not None:
                    return item
                self._reading -= 1
        return None

    def close(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(timeout=5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> None:
        try:
            while turn := self._next_turn():
                with closing(self._inputs.chunks(turn)) as chunks:
                    if not all(map(self._offer, chunks)):
                        return
            self._offer(None)
        except Exception as error:
            self._offer(error)

    def _next_turn(self) -> Ranges | None:
        with suppress(IndexError):
            return self._turns.popleft()
        return None

    def _offer(self, item: Chunk | Exception | None) -> bool:
        while not self._stopping.is_set():
            with suppress(queue.Full):
                self._ready.put(item, timeout=0.05)
                return True
        return False


def _turns(inputs: Inputs, wanted: Ranges) -> Iterator[Ranges]:
    start = 0
    for _, stop in inputs.groups():
        if stop - start >= _ROWS_PER_TURN or stop == inputs.job.rows:
            if turn := wanted & [(start, stop)]:
                yield turn
            start = stop
