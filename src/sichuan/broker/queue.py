"""The chunks and results of one job, on their way through Redis.

A chunk is first `waiting`, then under a lease, then among the `results`, and at last no longer
needed by the collector. Each step begins before the last one ends, and `survey` looks in that
order, so rows that it finds nowhere are really lost.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from msgspec import ValidationError
from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.blobs import Blobs
from sichuan.broker.connection import Broker, Command
from sichuan.broker.messages import Blob, ChunkLease, Delivery, Handback, Outcome, encode
from sichuan.schemas.jobs.chunks import ChunkResult, PartBytes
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


class ChunkQueue:
    """The keys of one job, as its tasks name it."""

    def __init__(self, broker: Broker, job: str) -> None:
        quoted_name, _, self.revision = job.partition(":")
        self.job = job
        self.name = unquote(quoted_name)
        self.broker = broker
        self._prefix = f"{keys.PREFIX}job:{job}"
        self._results = f"{self._prefix}:results"
        self._reports = f"{self._prefix}:reports"
        self.blobs = Blobs(broker, self._prefix)

    def _key(self, kind: str, span: Span) -> str:
        first, stop = span
        return f"{self._prefix}:{kind}:{first}-{stop}"

    def _push(self, key: str, message: bytes, *blob_keys: str) -> None:
        names = keys.of_job(self.name, "end"), key, *blob_keys
        self.broker.script(_PUSH, names, message, keys.DATA_SECONDS)

    def _look_up(self, kind: str, spans: Collection[Span]) -> Command:
        """MGET needs a key, so it gets a last one that is never there."""
        return "MGET", *(self._key(kind, span) for span in spans), self._prefix

    def waiting_and_leased(self, spans: Collection[Span]) -> tuple[list[Span], list[Span]]:
        commands = self._look_up("chunk", spans), self._look_up("lease", spans)
        offers, leases = self.broker.pipeline(commands)
        return list(_present(spans, offers)), list(_present(spans, leases))

    def count_results(self) -> int:
        return self.broker.call("LLEN", self._results)

    # The producer's side.

    def offer(self, span: Span, blob: Blob) -> None:
        self.broker.call("SET", self._key("chunk", span), encode(blob), "EX", keys.DATA_SECONDS)

    def keep_offering(self, offers: Iterable[tuple[Span, Blob]]) -> None:
        self.broker.expire(self._keys_of(offers), keys.DATA_SECONDS)

    def withdraw(self, offers: Iterable[tuple[Span, Blob]]) -> None:
        self.broker.expire(self._keys_of(offers), 0)

    def _keys_of(self, offers: Iterable[tuple[Span, Blob]]) -> Iterator[str]:
        for span, blob in offers:
            yield self._key("chunk", span)
            yield from self.blobs.keys_of(blob)

    def survey(self, spans: Collection[Span], timeout: float = 0) -> Survey:
        """First wait up to `timeout` seconds for news."""
        waiting = [_first_in(self._reports, timeout)] if timeout else []
        looking = [
            self._look_up("chunk", spans),
            self._look_up("lease", spans),
            ("LPOP", self._reports, _MOST_REPORTS),
            ("LRANGE", self._results, 0, -1),
        ]
        *_, offers, leases, reports, results = self.broker.pipeline([*waiting, *looking])
        return Survey(
            set(_present(spans, offers)),
            _present(spans, leases),
            [decode(text, type=Handback) for text in reports or () if text != _WAKE_UP],
            [decode(text, type=Delivery).result.span for text in results],
        )

    # A worker's side.

    def claim(self, span: Span, worker: str) -> ChunkLease | None:
        """None if another worker has the chunk, or has had it."""
        if not (offer := self.broker.call("GET", self._key("chunk", span))):
            return None
        lease = ChunkLease(span, worker, decode(offer, type=Blob))
        names = self._key("lease", span), self._key("chunk", span)
        is_given = self.broker.script(_CLAIM, names, offer, encode(lease), keys.LEASE_SECONDS)
        return lease if is_given else None

    def renew(self, lease: ChunkLease) -> None:
        lease.renewals += 1
        key = self._key("lease", lease.span)
        self.broker.call("SET", key, encode(lease), "EX", keys.LEASE_SECONDS)

    def deliver(self, result: ChunkResult, part: PartBytes) -> None:
        blob = self.blobs.put([part])
        self._push(self._results, encode(Delivery(result, blob)), *self.blobs.keys_of(blob))

    def release(self, lease: ChunkLease, outcome: Outcome, error: str = "") -> None:
        """A handback comes before the lease ends, or the rows would seem to have been lost."""
        try:
            if outcome != "solved":
                self._push(self._reports, encode(Handback(lease, outcome, error)))
        finally:
            blocks = self.blobs.keys_of(lease.blob)
            self.broker.call("UNLINK", self._key("lease", lease.span), *blocks)
        if outcome == "solved":
            self.wake_producer()

    # The collector's side.

    def next_delivery(self, timeout: float) -> Delivery | None:
        """It stays among the results until it is acknowledged."""
        text = self.broker.call(*_first_in(self._results, timeout))
        return decode(text, type=Delivery) if text else None

    def acknowledge(self, delivery: Delivery) -> None:
        self.broker.call("LREM", self._results, 1, encode(delivery))
        self.wake_producer()

    def wake_producer(self) -> None:
        self._push(self._reports, _WAKE_UP)


def _first_in(key: str, timeout: float) -> Command:
    """Waits for the first item of a list, and leaves it there."""
    return "BLMOVE", key, key, "LEFT", "LEFT", timeout


def _present(spans: Collection[Span], values: list[bytes | None]) -> dict[Span, bytes]:
    return {span: value for span, value in zip(spans, values, strict=False) if value}


def leases(broker: Broker) -> Iterator[tuple[ChunkQueue, ChunkLease]]:
    """Those of every job."""
    prefix = f"{keys.PREFIX}job:"
    for key in broker.find_keys(f"{prefix}*:*:lease:*"):
        job = key.removeprefix(prefix).rpartition(":lease:")[0]
        with suppress(TypeError, ValidationError):  # it has gone, or is of another protocol
            yield ChunkQueue(broker, job), decode(broker.call("GET", key), type=ChunkLease)
