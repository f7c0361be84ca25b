"""Bytes through Redis in small blocks, which suit any limit on a value and any socket timeout."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import Blob

_SMALLEST_BLOCK = 1 << 15
_LARGEST_BLOCK = 1 << 19
_BLOCK_SECONDS = 0.1  # blocks grow while each is sent faster than this, and else shrink
_BLOCKS_PER_RENEWAL = 8

UploadWatcher = Callable[[int, float], None]  # of how many bytes have gone in how many seconds


class Blobs:
    """The blobs of one job. Each is written once, and is gone when it has been read."""

    def __init__(self, broker: Broker, prefix: str) -> None:
        self._broker = broker
        self._prefix = prefix
        self._block_size = _SMALLEST_BLOCK

    def key(self, blob: Blob) -> str:
        return f"{self._prefix}:blob:{blob.token}"

    def put(self, data: Iterable[bytes | memoryview], watcher: UploadWatcher | None = None) -> Blob:
        """The `watcher` may raise to give up."""
        token = secrets.token_hex(8)
        key = self.key(Blob(token, 0))
        size, seconds = 0, 0.0
        try:
            for number, block in enumerate(self._blocks(data), 1):
                seconds += self._append(key, block, number)
                size += len(block)
                if watcher:
                    watcher(size, seconds)
        except Exception:
            with suppress(Unavailable), self._broker.redis() as client:
                client.unlink(key)
            raise
        return Blob(token, size)

    def _blocks(self, data: Iterable[bytes | memoryview]) -> Iterator[memoryview]:
        for piece in data:
            rest = memoryview(piece)
            while rest:
                block, rest = rest[: self._block_size], rest[self._block_size :]
                yield block

    def _append(self, key: str, block: memoryview, number: int) -> float:
        """Return the seconds that it took."""
        started = time.monotonic()
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False)
            length, _ = steps.rpush(key, block).expire(key, keys.DATA_SECONDS).execute()
        if length != number:
            raise Full(f"Redis at {self._broker.shown} (it evicts keys at maxmemory)")
        seconds = time.monotonic() - started
        if seconds >= _BLOCK_SECONDS:
            self._block_size = max(self._block_size // 2, _SMALLEST_BLOCK)
        elif len(block) == self._block_size:
            self._block_size = min(4 * self._block_size, _LARGEST_BLOCK)
        return seconds

    def take(self, blob: Blob, on_block: Callable[[], object] | None = None) -> list[bytes]:
        key, left = self.key(blob), blob.size
        blocks: list[bytes] = []
        with self._broker.redis() as client:
            while left:
                if not (block := client.lpop(key)):
                    raise Unavailable(f"Redis at {self._broker.shown} (it lost some data)")
                blocks.append(block)
                left -= len(block)
                if len(blocks) % _BLOCKS_PER_RENEWAL == 0:
                    client.expire(key, keys.DATA_SECONDS)
                if on_block:
                    on_block()
        return blocks
