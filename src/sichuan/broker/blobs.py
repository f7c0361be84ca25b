"""Bytes through Redis in small blocks, which suit any limit on a value and any socket timeout."""

import mmap
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import Blob

_SMALLEST_BLOCK = 1 << 15
_LARGEST_BLOCK = 1 << 19
_QUICK_SECONDS = 0.1  # blocks grow while each is stored in less than this, and else shrink
_AT_ONCE = 8  # blocks that are asked for together
_RENEWAL_SECONDS = keys.DATA_SECONDS / 4

T = TypeVar("T")
UploadWatcher = Callable[[int, float], None]  # of how many bytes have gone in how many seconds


class Blobs:
    """The blobs of one job. Each is written once, and is gone when it has been read.

    A block is a string of its own, since Redis would copy it into a list and out again.
    """

    def __init__(self, broker: Broker, prefix: str) -> None:
        self._broker = broker
        self._prefix = prefix
        self._block_size = _SMALLEST_BLOCK

    def keys_of(self, blob: Blob) -> list[str]:
        return [self._key(blob.token, number) for number in range(blob.blocks)]

    def _key(self, token: str, number: int) -> str:
        return f"{self._prefix}:blob:{token}:{number}"

    def put(self, data: Iterable[bytes | memoryview], watcher: UploadWatcher | None = None) -> Blob:
        """The `watcher` may raise to give up."""
        token = secrets.token_hex(8)
        names: list[str] = []
        size = 0
        seconds = 0.0
        try:
            for block in self._renewing(names, self._blocks(data)):
                names.append(self._key(token, len(names)))
                seconds += self._store(names[-1], block)
                size += len(block)
                if watcher:
                    watcher(size, seconds)
            if len(names) > 1 and self._broker.call("EXISTS", *names) < len(names):
                raise Full(f"Redis at {self._broker.shown} (it evicts keys at maxmemory)")
        except Exception:
            with suppress(Unavailable):
                self._broker.expire(names, 0)
            raise
        return Blob(token, size, len(names))

    def _blocks(self, data: Iterable[bytes | memoryview]) -> Iterator[memoryview]:
        for piece in data:
            rest = memoryview(piece)
            while rest:
                block, rest = rest[: self._block_size], rest[self._block_size :]
                yield block

    def _store(self, key: str, block: memoryview) -> float:
        """Return the seconds that it took."""
        started = time.monotonic()
        self._broker.call("SET", key, block, "EX", keys.DATA_SECONDS)
        seconds = time.monotonic() - started
        if seconds >= _QUICK_SECONDS:
            self._block_size = max(self._block_size // 2, _SMALLEST_BLOCK)
        elif len(block) == self._block_size:
            self._block_size = min(4 * self._block_size, _LARGEST_BLOCK)
        return seconds

    def take(self, blob: Blob) -> memoryview:
        """The bytes, at the start of a page, from where they can go straight to a disk."""
        names = self.keys_of(blob)
        data = _at_a_page(blob.size)
        filled = 0
        for first in self._renewing(names, range(0, len(names), _AT_ONCE)):
            asked = names[first : first + _AT_ONCE]
            for block in self._broker.pipeline(("GETDEL", name) for name in asked):
                if not block:
                    self._broker.expire(names, 0)
                    raise Unavailable(f"Redis at {self._broker.shown} (it lost some data)")
                data[filled : filled + len(block)] = block
                filled += len(block)
        return data

    def _renewing(self, names: list[str], steps: Iterable[T]) -> Iterator[T]:
        """The steps of a transfer. Between them, the blocks of a slow one are kept alive."""
        due = time.monotonic() + _RENEWAL_SECONDS
        for step in steps:
            if time.monotonic() > due:
                self._broker.expire(names, keys.DATA_SECONDS)
                due = time.monotonic() + _RENEWAL_SECONDS
            yield step


def _at_a_page(size: int) -> memoryview:
    memory = np.empty(size + mmap.PAGESIZE, np.uint8)
    start = -memory.ctypes.data % mmap.PAGESIZE
    return memory.data[start : start + size]
