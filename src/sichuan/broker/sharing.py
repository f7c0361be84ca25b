"""Sharing the workers between jobs. Celery's queue has one order, so each worker looks past it."""

import time
from dataclasses import dataclass

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker
from sichuan.broker.messages import ProducerNote
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.roles import glances
from sichuan.schemas.ranges import Span


@dataclass(frozen=True)
class Demand:
    """A job's chunks that wait for a worker, in order, and the number that are being solved."""

    queue: ChunkQueue
    waiting: list[Span]
    running: int


def demand_of(broker: Broker, name: str, producer: ProducerNote | None) -> Demand:
    """A job without a producer has none, and so is owed no turn."""
    note = producer or ProducerNote()
    queue = ChunkQueue(broker, keys.job_id(name, note.revision))
    waiting, leased = queue.waiting_and_leased(note.out)
    return Demand(queue, waiting, len(leased))


def demands(broker: Broker, names: list[str]) -> list[Demand]:
    return [demand_of(broker, name, job.producer) for name, job in glances(broker, names).items()]


class Turns:
    """Which job one worker serves next.

    The job with the fewest running chunks goes first. Among equals, a job that has just had five
    seconds of this worker comes last for the next five, and likewise for any other time.
    """

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._standing_back: dict[str, float] = {}  # until when, by job

    def _contenders(self) -> list[Demand]:
        names = roster.jobs(self._broker)
        return demands(self._broker, names) if len(names) > 1 else []

    def chunks_in_turn(self, job: str, span: Span) -> list[tuple[ChunkQueue, Span]]:
        """The chunks to try, best first, for a task that names that one."""

        def precedence(demand: Demand) -> tuple[int, float, bool]:
            other = demand.queue.job
            return demand.running, self._standing_back.get(other, 0), other != job

        in_turn = sorted(self._contenders(), key=precedence)
        chunks = [(demand.queue, waiting) for demand in in_turn for waiting in demand.waiting]
        return [*chunks, (ChunkQueue(self._broker, job), span)]

    def charge(self, job: str, seconds: float) -> None:
        now = time.monotonic()
        still = {name: until for name, until in self._standing_back.items() if until > now}
        self._standing_back = still | {job: now + seconds}

    def must_give_way(self, job: str) -> bool:
        """Whether another job that waits has no worker, or at least two fewer than this one."""
        contenders = self._contenders()
        running = sum(demand.running for demand in contenders if demand.queue.job == job)
        rivals = (d.running for d in contenders if d.waiting and d.queue.job != job)
        return any(rival == 0 or rival + 2 <= running for rival in rivals)
