"""Choosing where a job runs: in threads, or through Celery on a private or a shared Redis."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from sichuan.broker.server import private_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import usable_cores
from sichuan.inputs.chunks.chunker import Chunker
from sichuan.inputs.dataset import Dataset
from sichuan.outputs.store.storage import Location
from sichuan.schemas.errors import SichuanError, UsageError
from sichuan.schemas.jobs.status import Progress
from sichuan.schemas.options import DEFAULT_WAIT

if TYPE_CHECKING:
    from sichuan.broker.connection import Broker
    from sichuan.jobs.celery_engine import CeleryEngine

log = logging.getLogger(__name__)


@dataclass
class ThreadEngine:
    """Solves the rows that a collector needs in threads of this process."""

    workers: int
    name: str = "threads"

    def check(self) -> None:
        """No other process can cancel it."""

    def run(self, dataset: Dataset, collector: Collector) -> None:
        from sichuan.worker.encoding import encode_parts
        from sichuan.worker.threads import solve_in_threads

        encode = partial(encode_parts, schema=collector.job.stamped_schema)
        chunker = Chunker(dataset, collector.needed)
        with closing(solve_in_threads(dataset, chunker, self.workers, encode)) as parts:
            for part in parts:
                if part:
                    collector.add(*part)
                collector.write_what_is_due()

    def finished(self, progress: Progress) -> None:
        """No other process watches."""


@dataclass(frozen=True)
class EngineOptions:
    """Which engine is asked for, with how many local workers, and on which Redis."""

    name: str | None = None
    workers: int | None = None
    broker: str | None = None
    wait: float = DEFAULT_WAIT
    job: str | None = None

    def __post_init__(self) -> None:
        if self.name not in (None, "celery", "threads"):
            raise UsageError(f"there is no engine {self.name!r}; use celery or threads")
        fewest = 0 if self._is_shared else 1
        if self._local_workers < fewest:
            raise UsageError(
                f"{self.workers} workers would solve nothing; use at least 1, or a --broker"
            )

    @property
    def _is_shared(self) -> bool:
        return bool(self.broker) and self.name != "threads"

    @property
    def _local_workers(self) -> int:
        if self.workers is not None:
            return self.workers
        return 0 if self._is_shared else usable_cores()

    @contextmanager
    def start(
        self, output: Location, shard: tuple[int, int] | None
    ) -> Iterator["ThreadEngine | CeleryEngine"]:
        with ExitStack() as stack:
            if not (broker := self._connect(stack)):
                yield ThreadEngine(self._local_workers)
                return
            from sichuan.jobs.celery_engine import CeleryEngine, job_name

            job = job_name(self.job, broker, output, shard)
            engine = CeleryEngine(broker, job, output, self._local_workers, self.wait)
            with engine.listed():
                yield engine

    def _connect(self, stack: ExitStack) -> "Broker | None":
        """The Redis to use, or None for threads."""
        if self.name == "threads":
            return None
        from sichuan.broker.connection import Broker, Unavailable

        try:
            url = self.broker or stack.enter_context(private_server())
            broker = stack.enter_context(closing(Broker(url)))
            with suppress(Unavailable):
                broker.require_support()
        except SichuanError as error:
            if self.name or self.broker:
                raise
            log.info("this runs with --engine threads: %s", error)
            return None
        return broker
