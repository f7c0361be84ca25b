"""Bytes through Redis in small blocks, which suit any limit on a value and any socket timeout."""

import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import Blob

_SMALLEST, _LARGEST = 1 << 15, 1 << 19


class Blobs:
    """The blobs of one job. Each is written once, and is gone when it has been read."""

    def __init__(self, broker: Broker, prefix: str) -> None:
        self._broker, self._prefix = broker, prefix

    def key(self, blob: Blob) -> str:
        return f"{self._prefix}:blob:{blob.token}"

    def put(
        self, data: Iterable[bytes | memoryview], sent: Callable[[int, float], None] | None = None
    ) -> Blob:
        """`sent` is told how many bytes have gone in how many seconds, and may raise to give up."""
        blob, size, seconds, blocks, step = Blob(secrets.token_hex(8), 0), 0, 0.0, 0, _SMALLEST
        try:
            for piece in (memoryview(piece) for piece in data):
                while piece:
                    block, piece, started = piece[:step], piece[step:], time.monotonic()
                    with self._broker.redis() as client:
                        steps = client.pipeline(transaction=False).rpush(self.key(blob), block)
                        length, _ = steps.expire(self.key(blob), keys.DATA_SECONDS).execute()
                    if length != (blocks := blocks + 1):
                        raise Full(f"Redis at {self._broker.shown} (it evicts keys at maxmemory)")
                    took = time.monotonic() - started
                    step = min(4 * step, _LARGEST) if took < 0.1 else max(step // 2, _SMALLEST)
                    size, seconds = size + len(block), seconds + took
                    if sent:
                        sent(size, seconds)
        except Exception:
            with suppress(Unavailable), self._broker.redis() as client:
                client.unlink(self.key(blob))
            raise
        return Blob(blob.token, size)

    def take(self, blob: Blob | None, received: Callable[[], object] = int) -> list[bytes]:
        blocks, left = [], blob.size if blob else 1
        with self._broker.redis() as client:
            while blob and left and (block := client.lpop(self.key(blob))):
                blocks.append(block)
                left -= len(block)
                if not len(blocks) % 8:
                    client.expire(self.key(blob), keys.DATA_SECONDS)
                received()
        if left:
            raise Unavailable(f"Redis at {self._broker.shown} (it lost some data)")
        return blocks
