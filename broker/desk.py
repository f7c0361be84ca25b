"""The chunks of all jobs, as one worker sees them."""

import json
from contextlib import suppress
from dataclasses import dataclass

from sichuan.broker import keys
from sichuan.broker.connection import NOW, Broker, Unavailable, let_celery_keys_expire
from sichuan.schemas.chunks import Batch, ChunkResult

# Streams take turns, the one served longest ago first, so that no job starves another.
_TAKE = (
    NOW
    + """
for _, stream in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
    local chunk = redis.call('ZPOPMIN', stream .. ':waiting')[1]
    if chunk then
        redis.call('ZADD', KEYS[1], now, stream)
        redis.call('ZADD', stream .. ':leases', now + ARGV[1], chunk)
        redis.call('EXPIRE', stream .. ':leases', ARGV[1])
        redis.call('SET', KEYS[2], stream .. ' ' .. chunk, 'EX', ARGV[2])
        return stream .. ' ' .. chunk
    end
    redis.call('ZREM', KEYS[1], stream)
end
"""
)
_RENEW = (
    NOW
    + """
redis.call('ZADD', KEYS[1] .. ':leases', now + ARGV[2], ARGV[1])
redis.call('EXPIRE', KEYS[1] .. ':leases', ARGV[2])
redis.call('EXPIRE', KEYS[2], ARGV[3])
"""
)
_DELIVER = """
local stream, chunk = KEYS[1], ARGV[1]
redis.call('UNLINK', stream .. ':in:' .. chunk, KEYS[2])
redis.call('ZREM', stream .. ':leases', chunk)
redis.call('ZREM', stream .. ':waiting', chunk)
if redis.call('EXISTS', KEYS[3]) == 1 then
    redis.call('UNLINK', stream .. ':out:' .. chunk)
elseif not redis.call('LPOS', stream .. ':done', chunk) then
    redis.call('RPUSH', stream .. ':done', chunk)
    redis.call('EXPIRE', stream .. ':done', ARGV[2])
end
"""


@dataclass(frozen=True)
class Lease:
    stream: str
    chunk: str


class Desk:
    def __init__(self, broker: Broker, worker: str) -> None:
        self.broker, self.worker, self._holds = broker, worker, keys.holds(worker)

    def take(self) -> Lease | None:
        held = self.broker.run(
            _TAKE, [keys.TURNS, self._holds], keys.LEASE_SECONDS, keys.DATA_SECONDS
        )
        return Lease(*held.decode().split()) if held else None

    def read(self, lease: Lease) -> Batch | None:
        with self.broker.redis() as client:
            data = client.get(f"{lease.stream}:in:{lease.chunk}")
        return Batch.from_bytes(data) if data else None

    def deliver(self, lease: Lease, solved: ChunkResult) -> None:
        with self.broker.redis() as client:
            # The bytes go by themselves, since a script would copy them twice more.
            client.set(f"{lease.stream}:out:{lease.chunk}", solved.to_bytes(), ex=keys.DATA_SECONDS)
        names = [lease.stream, self._holds, keys.end_of(lease.stream)]
        self.broker.run(_DELIVER, names, lease.chunk, keys.DATA_SECONDS)

    def beat(self, lease: Lease | None) -> int:
        """Say that this worker lives and still has its chunk. Return how many tickets wait."""
        self.broker.appear(keys.WORKERS, self.worker, keys.LEASE_SECONDS)
        if lease:
            seconds = keys.LEASE_SECONDS, keys.DATA_SECONDS
            self.broker.run(_RENEW, [lease.stream, self._holds], lease.chunk, *seconds)
        with self.broker.redis() as client:
            return let_celery_keys_expire(client.pipeline()).llen(keys.TICKETS).execute()[-1]

    def give_up(self, crashed: bool = False, error: str | None = None) -> bool:
        """Let go of this worker's chunk, if it has one. Tell its producer if it may be to blame."""
        with suppress(Unavailable), self.broker.redis() as client:
            if held := client.getdel(self._holds):
                stream, chunk = held.decode().split()
                steps = client.pipeline().zrem(f"{stream}:leases", chunk)
                if crashed or error:
                    steps.rpush(f"{stream}:trouble", json.dumps([chunk, self.worker, error]))
                    steps.expire(f"{stream}:trouble", keys.DATA_SECONDS)
                steps.execute()
                return True
        return False
