"""Bytes through Redis in small blocks, which suit any limit on a value and any socket timeout."""

import mmap
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import Blob

_SMALLEST_BLOCK = 1 << 15
_LARGEST_BLOCK = 1 << 19
_MOST_AT_ONCE = 8  # blocks that are asked for together
_QUICK_SECONDS = 0.1  # requests grow while each takes less than this, and else shrink
_RENEWAL_SECONDS = keys.DATA_SECONDS / 4

UploadWatcher = Callable[[int, float], None]  # of how many bytes have gone in how many seconds


class Blobs:
    """The blobs of one job. Each is written once, and is gone when it has been read.

    A block is a string of its own, since Redis would copy it into a list and out again.
    """

    def __init__(self, broker: Broker, prefix: str) -> None:
        self._broker = broker
        self._prefix = prefix
        self._block_size = _SMALLEST_BLOCK
        self._at_once = 1

    def keys_of(self, blob: Blob) -> list[str]:
        return [self._key(blob.token, number) for number in range(blob.blocks)]

    def _key(self, token: str, number: int) -> str:
        return f"{self._prefix}:blob:{token}:{number}"

    def put(self, data: Iterable[bytes | memoryview], watcher: UploadWatcher | None = None) -> Blob:
        """The `watcher` may raise to give up."""
        token = secrets.token_hex(8)
        names: list[str] = []
        renewal = _Renewal(self._broker)
        size = 0
        seconds = 0.0
        try:
            for block in self._blocks(data):
                renewal.if_due(names)
                names.append(self._key(token, len(names)))
                seconds += self._store(names[-1], block)
                size += len(block)
                if watcher:
                    watcher(size, seconds)
            self._require_all(names)
        except Exception:
            with suppress(Unavailable), self._broker.redis() as client:
                client.unlink(self._key(token, 0), *names)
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
        with self._broker.redis() as client:
            client.set(key, block, ex=keys.DATA_SECONDS)
        seconds = time.monotonic() - started
        if seconds >= _QUICK_SECONDS:
            self._block_size = max(self._block_size // 2, _SMALLEST_BLOCK)
        elif len(block) == self._block_size:
            self._block_size = min(4 * self._block_size, _LARGEST_BLOCK)
        return seconds

    def _require_all(self, names: list[str]) -> None:
        with self._broker.redis() as client:
            if len(names) > 1 and client.exists(*names) < len(names):
                raise Full(f"Redis at {self._broker.shown} (it evicts keys at maxmemory)")

    def take(self, blob: Blob, on_block: Callable[[], object] | None = None) -> memoryview:
        """The bytes, at the start of a page, from where they can go straight to a disk."""
        left = self.keys_of(blob)
        renewal = _Renewal(self._broker)
        data = _at_a_page(blob.size)
        filled = 0
        while left:
            renewal.if_due(left)
            asked, left = left[: self._at_once], left[self._at_once :]
            for block in self._fetch(asked):
                if not block:
                    self._broker.expire(left, 0)
                    raise Unavailable(f"Redis at {self._broker.shown} (it lost some data)")
                data[filled : filled + len(block)] = block
                filled += len(block)
            if on_block:
                on_block()
        return data

    def _fetch(self, names: list[str]) -> list[bytes | None]:
        started = time.monotonic()
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False)
            for name in names:
                steps.getdel(name)
            blocks = steps.execute()
        is_quick = time.monotonic() - started < _QUICK_SECONDS
        self._at_once = min(2 * self._at_once, _MOST_AT_ONCE) if is_quick else 1
        return blocks


def _at_a_page(size: int) -> memoryview:
    memory = np.empty(size + mmap.PAGESIZE, np.uint8)
    start = -memory.ctypes.data % mmap.PAGESIZE
    return memory.data[start : start + size]


class _Renewal:
    """Keeps the blocks of a slow transfer from expiring."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._due = time.monotonic() + _RENEWAL_SECONDS

    def if_due(self, names: list[str]) -> None:
        if time.monotonic() > self._due:
            self._broker.expire(names, keys.DATA_SECONDS)
            self._due = time.monotonic() + _RENEWAL_SECONDS
