"""The chunks and results of one job, on their way through Redis.

A chunk is first `waiting`, then under a lease, then among the `results`, and at last no longer
needed by the collector. Each step begins before the last one ends, and `survey` looks in that
order, so rows that it finds nowhere are really lost.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.blobs import Blobs
from sichuan.broker.connection import Broker
from sichuan.broker.messages import Blob, Delivery, Handback, Lease, Outcome, encode
from sichuan.schemas.chunks import Blocks, ChunkResult
from sichuan.schemas.ranges import Span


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
        self.job, self.name = job, unquote(job.partition(":")[0])
        self._broker, self._prefix = broker, f"{keys.PREFIX}job:{job}"
        self._results, self._reports = f"{self._prefix}:results", f"{self._prefix}:reports"
        self.blobs = Blobs(broker, self._prefix)

    def _key(self, kind: str, span: Span) -> str:
        return f"{self._prefix}:{kind}:{span[0]}-{span[1]}"

    def _push(self, key: str, message: bytes, *then_delete: str) -> None:
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False).rpush(key, message)
            steps.expire(key, keys.DATA_SECONDS)
            (steps.unlink(*then_delete) if then_delete else steps).execute()

    # The producer's side.

    def offer(self, span: Span, blob: Blob) -> None:
        with self._broker.redis() as client:
            client.set(self._key("chunk", span), encode(blob), ex=keys.DATA_SECONDS)

    def keep_offering(
        self, offers: Collection[tuple[Span, Blob]], seconds: int = keys.DATA_SECONDS
    ) -> None:
        """With no seconds, the offers are withdrawn."""
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False)
            for span, blob in offers:
                steps.expire(self._key("chunk", span), seconds).expire(
                    self.blobs.key(blob), seconds
                )
            steps.execute()

    def survey(self, spans: Collection[Span], timeout: float = 0) -> Survey:
        """First wait up to `timeout` seconds for news."""
        with self._broker.redis() as client:
            news = client.blpop([self._reports], timeout) if timeout else None
            steps = client.pipeline(transaction=False)
            for kind in ("chunk", "lease"):
                steps.mget([*(self._key(kind, span) for span in spans), self._prefix])
            offers, held, reports, results = (
                steps.lpop(self._reports, 1000).lrange(self._results, 0, -1).execute()
            )
        return Survey(
            {span for span, offer in zip(spans, offers, strict=False) if offer},
            {span: lease for span, lease in zip(spans, held, strict=False) if lease},
            [decode(text, type=Handback) for text in (news and news[1], *(reports or ())) if text],
            [decode(text, type=Delivery).result.span for text in results],
        )

    # A worker's side.

    def claim(self, span: Span, worker: str) -> Lease | None:
        """None if another worker has the chunk, or has had it."""
        lease, key = Lease(span, worker), self._key("lease", span)
        with self._broker.redis() as client:
            if not client.set(key, encode(lease), nx=True, ex=keys.LEASE_SECONDS):
                return None
            if not (offer := client.getdel(self._key("chunk", span))):
                client.unlink(key)
                return None
        lease.blob = decode(offer, type=Blob)
        self.renew(lease)
        return lease

    def renew(self, lease: Lease) -> bool:
        """Whether the job still goes on: it has not ended, been replaced, or long been left."""
        with self._broker.redis() as client:
            steps = client.pipeline(transaction=False).exists(keys.of_job(self.name, "end"))
            for role in ("producer", "collector"):
                steps.hget(keys.of_job(self.name, role), "note")
            has_ended, *notes = steps.execute()
            revisions = {decode(note).get("revision") for note in notes if note}
            lease.renewals += 1
            lease.watched = (
                lease.renewals if revisions & {"", self.job.partition(":")[2]} else lease.watched
            )
            if has_ended or lease.renewals > lease.watched + (
                2 if revisions else keys.LEASE_SECONDS
            ):
                return False
            return client.set(self._key("lease", lease.span), encode(lease), ex=keys.LEASE_SECONDS)

    def deliver(self, result: ChunkResult, part: Blocks) -> None:
        self._push(self._results, encode(Delivery(result, self.blobs.put(part))))

    def release(self, lease: Lease, outcome: Outcome, row: int, error: str = "") -> None:
        report = b"" if outcome == "solved" else encode(Handback(lease, outcome, row, error))
        held = [
            self._key("lease", lease.span),
            *([self.blobs.key(lease.blob)] if lease.blob else []),
        ]
        self._push(self._reports, report, *held)

    # The collector's side.

    def next_delivery(self, timeout: float) -> Delivery | None:
        """It stays among the results until it is acknowledged."""
        with self._broker.redis() as client:
            text = client.blmove(self._results, self._results, timeout, "LEFT", "LEFT")
        return text and decode(text, type=Delivery)

    def acknowledge(self, delivery: Delivery) -> None:
        with self._broker.redis() as client:
            client.lrem(self._results, 1, encode(delivery))
        self.wake_producer()

    def wake_producer(self) -> None:
        self._push(self._reports, b"")


def leases(broker: Broker) -> Iterator[tuple[ChunkQueue, Lease]]:
    """Those of every job."""
    with broker.redis() as client:
        for key in set(client.scan_iter(f"{keys.PREFIX}job:*:lease:*", count=1000)):
            if text := client.get(key):
                yield (
                    ChunkQueue(broker, ":".join(key.decode().split(":")[2:4])),
                    decode(text, type=Lease),
                )


def tasks_waiting(broker: Broker) -> int:
    with broker.redis() as client:
        return client.llen(keys.TASKS)
