"""The chunks and results of one job, on their way through Redis.

A chunk is first `waiting`, then under a lease, then among the `results`, and at last no longer
needed by the collector. Each step begins before the last one ends, and `survey` looks in that
order, so rows that it finds nowhere are really lost.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from msgspec import ValidationError
from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.blobs import Blobs
from sichuan.broker.connection import Broker
from sichuan.broker.messages import Blob, ChunkLease, ChunksOut, Delivery, Handback, Outcome, encode
from sichuan.schemas.chunks import Blocks, ChunkResult
from sichuan.schemas.ranges import Span

_MOST_REPORTS = 1000  # that one survey takes
_WAKE_UP = b""  # a report that says nothing
# The keys are the lease and the offer. Only a lease that is given may take the offer away.
_CLAIM = """
if redis.call('EXISTS', KEYS[1]) == 1 or redis.call('GET', KEYS[2]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return redis.call('DEL', KEYS[2])
"""
# The keys are the job's ending, a list, and any blob of the message. An ended job gets no new keys.
_PUSH = """
if redis.call('EXISTS', KEYS[1]) == 1 then
    return KEYS[3] and redis.call('UNLINK', unpack(KEYS, 3))
end
redis.call('RPUSH', KEYS[2], ARGV[1])
redis.call('EXPIRE', KEYS[2], ARGV[2])
"""


@dataclass(frozen=True)
class Survey:
    """Where the chunks of a job are."""

    waiting: set[Span]
    leases: dict[Span, bytes]  # these change as they are renewed
    handbacks: list[Handback]
    results: list[Span]


@dataclass(frozen=True)
class Oversight:
    """Who looks after a job."""

    has_ended: bool
    revisions: set[str]  # that its producer and collector work on, with "" for one that plans


class ChunkQueue:
    """The keys of one job, as its tasks name it."""

    def __init__(self, broker: Broker, job: str) -> None:
        quoted_name, _, self.revision = job.partition(":")
        self.job = job
        self.name = unquote(quoted_name)
        self._broker = broker
        self._prefix = f"{keys.PREFIX}job:{job}"
        self._results = f"{self._prefix}:results"
        self._reports = f"{self._prefix}:reports"
        self._ending = keys.of_job(self.name, "end")
        self.blobs = Blobs(broker, self._prefix)

    def _key(self, kind: str, span: Span) -> str:
        first, stop = span
        return f"{self._prefix}:{kind}:{first}-{stop}"

    def _push(self, key: str, message: bytes, *blob_keys: str) -> None:
        names = self._ending, key, *blob_keys
        with self._broker.redis() as client:
            client.eval(_PUSH, len(names), *names, message, keys.DATA_SECONDS)

    def _ask_where(self, steps: Any, spans: Collection[Span]) -> None:
        """Add two steps to a pipeline: the offers of these chunks, and their leases."""
        for kind in ("chunk", "lease"):
            steps.mget([*(self._key(kind, span) for span in spans), self._prefix])  # never empty

    def waiting_and_leased(self, spans: Collection[Span]) -> tuple[list[Span], list[Span]]:
        with self._broker.redis() as client:
            self._ask_where(steps := client.pipeline(transaction=False), spans)
            offers, leases = steps.execute()
        return list(_present(spans, offers)), list(_present(spans, leases))

    def count_results(self) -> int:
        with self._broker.redis() as client:
            return client.llen(self._results)

    # The producer's side.

    def offer(self, span: Span, blob: Blob) -> None:
        with self._broker.redis() as client:
            client.set(self._key("chunk", span), encode(blob), ex=keys.DATA_SECONDS)

    def keep_offering(self, offers: Collection[tuple[Span, Blob]]) -> None:
        self._expire(offers, keys.DATA_SECONDS)

    def withdraw(self, offers: Collection[tuple[Span, Blob]]) -> None:
        self._expire(offers, 0)

    def _expire(self, offers: Collection[tuple[Span, Blob]], seconds: int) -> None:
        for span, blob in offers:
            self._broker.expire([self._key("chunk", span), *self.blobs.keys_of(blob)], seconds)

    def list_as_out(self, spans: Collection[Span]) -> None:
        """The list lapses with its producer, and a job without one is owed no turn."""
        listed = encode(ChunksOut(self.job, sorted(spans)))
        with self._broker.redis() as client:
            client.set(keys.of_job(self.name, "out"), listed, ex=keys.LOCK_SECONDS)

    def survey(self, spans: Collection[Span], timeout: float = 0) -> Survey:
        """First wait up to `timeout` seconds for news."""
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False)
            if timeout:
                steps.blmove(self._reports, self._reports, timeout, "LEFT", "LEFT")
            self._ask_where(steps, spans)
            steps.lpop(self._reports, _MOST_REPORTS).lrange(self._results, 0, -1)
            *_, offers, leases, reports, results = steps.execute()
        return Survey(
            set(_present(spans, offers)),
            _present(spans, leases),
            [decode(text, type=Handback) for text in reports or () if text != _WAKE_UP],
            [decode(text, type=Delivery).result.span for text in results],
        )

    # A worker's side.

    def claim(self, span: Span, worker: str) -> ChunkLease | None:
        """None if another worker has the chunk, or has had it."""
        names = self._key("lease", span), self._key("chunk", span)
        with self._broker.redis() as client:
            if not (offer := client.get(self._key("chunk", span))):
                return None
            lease = ChunkLease(span, worker, decode(offer, type=Blob))
            is_given = client.eval(_CLAIM, 2, *names, offer, encode(lease), keys.LEASE_SECONDS)
        return lease if is_given else None

    def oversight(self) -> Oversight:
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False).exists(self._ending)
            for role in ("producer", "collector"):
                steps.hget(keys.of_job(self.name, role), "note")
            has_ended, *notes = steps.execute()
        return Oversight(bool(has_ended), {decode(note).get("revision") for note in notes if note})

    def renew(self, lease: ChunkLease) -> None:
        lease.renewals += 1
        with self._broker.redis() as client:
            client.set(self._key("lease", lease.span), encode(lease), ex=keys.LEASE_SECONDS)

    def deliver(self, result: ChunkResult, part: Blocks) -> None:
        blob = self.blobs.put(part)
        self._push(self._results, encode(Delivery(result, blob)), *self.blobs.keys_of(blob))

    def release(self, lease: ChunkLease, outcome: Outcome, row: int, error: str = "") -> None:
        """A handback comes before the lease ends, or the rows would seem to have been lost."""
        try:
            if outcome != "solved":
                self._push(self._reports, encode(Handback(lease, outcome, row, error)))
        finally:
            with self._broker.redis() as client:
                client.unlink(self._key("lease", lease.span), *self.blobs.keys_of(lease.blob))
        if outcome == "solved":
            self.wake_producer()

    # The collector's side.

    def next_delivery(self, timeout: float) -> Delivery | None:
        """It stays among the results until it is acknowledged."""
        with self._broker.redis() as client:
            text = client.blmove(self._results, self._results, timeout, "LEFT", "LEFT")
        return decode(text, type=Delivery) if text else None

    def acknowledge(self, delivery: Delivery) -> None:
        with self._broker.redis() as client:
            client.lrem(self._results, 1, encode(delivery))
        self.wake_producer()

    def wake_producer(self) -> None:
        self._push(self._reports, _WAKE_UP)


def _present(spans: Collection[Span], values: list[bytes | None]) -> dict[Span, bytes]:
    return {span: value for span, value in zip(spans, values, strict=False) if value}


def leases(broker: Broker) -> Iterator[tuple[ChunkQueue, ChunkLease]]:
    """Those of every job."""
    prefix = f"{keys.PREFIX}job:"
    with broker.redis() as client:
        for key in set(client.scan_iter(f"{prefix}*:*:lease:*", count=1000)):
            job = key.decode().removeprefix(prefix).rpartition(":lease:")[0]
            with suppress(TypeError, ValidationError):  # it has gone, or is of another protocol
                yield ChunkQueue(broker, job), decode(client.get(key), type=ChunkLease)


def tasks_waiting(broker: Broker) -> int:
    with broker.redis() as client:
        return client.llen(keys.TASKS)
