"""The chunks of one job on their way through Redis, as its producer and collector see them."""

import json
from dataclasses import dataclass
from typing import Any

from sichuan.broker import keys
from sichuan.broker.connection import NOW, Broker
from sichuan.schemas.chunks import Batch, ChunkResult
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Span

_SURVEY = (
    NOW
    + """
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
return {
    redis.call('ZRANGE', KEYS[1], 0, -1), redis.call('ZRANGE', KEYS[2], 0, -1),
    redis.call('LRANGE', KEYS[3], 0, -1), redis.call('LLEN', KEYS[4]),
}
"""
)


@dataclass(frozen=True)
class Survey:
    """Where a stream's chunks are at one instant."""

    waiting: set[Span]
    solving: set[Span]
    done: set[Span]
    tickets: int

    def __contains__(self, span: Span) -> bool:
        return span in self.waiting or span in self.solving or span in self.done


@dataclass(frozen=True)
class ChunkFailure:
    span: Span
    worker: str
    error: str | None  # what the task raised, or None if it crashed its process


class Stream:
    def __init__(self, broker: Broker, name: str, fingerprint: str) -> None:
        self._broker, self._prefix = broker, keys.stream(name, fingerprint)

    def _key(self, *parts: str) -> str:
        return ":".join([self._prefix, *parts])

    def describe(self, job: Job) -> None:
        with self._broker.redis() as client:
            if not client.expire(self._key("job"), keys.DATA_SECONDS):
                client.set(self._key("job"), job.to_json(), ex=keys.DATA_SECONDS)

    def job(self) -> Job | None:
        with self._broker.redis() as client:
            text = client.get(self._key("job"))
        return Job.from_json(text) if text else None

    def put(self, chunk: Batch) -> None:
        name = keys.chunk(chunk.span)
        with self._broker.redis() as client:
            client.set(self._key("in", name), chunk.to_bytes(), ex=keys.DATA_SECONDS)
            steps = client.pipeline().zadd(self._key("waiting"), {name: chunk.first_row})
            self._ask_for_turns(steps).execute()

    def keep_waiting(self) -> None:
        with self._broker.redis() as client:
            self._ask_for_turns(client.pipeline()).execute()

    def _ask_for_turns(self, steps: Any) -> Any:
        steps.zadd(keys.TURNS, {self._prefix: 0}, nx=True).expire(keys.TURNS, keys.DATA_SECONDS)
        return steps.expire(self._key("waiting"), keys.DATA_SECONDS)

    def drop(self, span: Span) -> None:
        with self._broker.redis() as client:
            client.unlink(self._key("in", keys.chunk(span)))

    def survey(self) -> Survey:
        names = [*map(self._key, ("waiting", "leases", "done")), keys.TICKETS]
        *places, tickets = self._broker.run(_SURVEY, names)
        waiting, solving, done = (set(map(keys.span_of, place)) for place in places)
        return Survey(waiting, solving, done, tickets)

    def take_troubles(self) -> list[ChunkFailure]:
        with self._broker.redis() as client:
            reports = client.lpop(self._key("trouble"), 1000) or []
        return [
            ChunkFailure(keys.span_of(chunk), *rest) for chunk, *rest in map(json.loads, reports)
        ]

    def take_result(self, timeout: float) -> ChunkResult | None:
        with self._broker.redis() as client:
            popped = client.blpop([self._key("done")], timeout)
            data = popped and client.getdel(self._key("out", popped[1].decode()))
        return ChunkResult.from_bytes(data) if data else None

    def wake_producer(self) -> None:
        wake = self._key("wake")
        with self._broker.redis() as client:
            client.pipeline().delete(wake).rpush(wake, "").expire(wake, keys.SEAT_SECONDS).execute()

    def sleep_until_woken(self, timeout: float) -> None:
        with self._broker.redis() as client:
            client.blpop([self._key("wake")], timeout)
