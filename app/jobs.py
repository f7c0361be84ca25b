"""Wiring a job together: input, an engine, and the output."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from sichuan.broker.server import private_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import usable_cores
from sichuan.filling import fill
from sichuan.readers.chunker import Chunker
from sichuan.readers.dataset import Dataset, Inputs
from sichuan.readers.sources import TableSource
from sichuan.results.output import output_at
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import OutputError, SichuanError, UsageError
from sichuan.schemas.options import DEFAULT_WAIT, Profile
from sichuan.schemas.summary import Summary

if TYPE_CHECKING:
    from sichuan.broker.connection import Broker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Engine:
    """Where a job runs: "celery" or "threads", on how many local workers, and on which Redis."""

    name: str | None = None
    workers: int | None = None
    broker: str | None = None
    wait: float = DEFAULT_WAIT

    def __post_init__(self) -> None:
        if self.name not in (None, "celery", "threads"):
            raise UsageError(f"there is no engine {self.name!r}; use celery or threads")
        if self.local_workers < (0 if self.is_shared else 1):
            raise UsageError(
                f"{self.workers} workers would solve nothing; use at least 1, or a --broker"
            )

    @property
    def is_shared(self) -> bool:
        return bool(self.broker) and self.name != "threads"

    @property
    def local_workers(self) -> int:
        return self.workers if self.workers is not None else 0 if self.is_shared else usable_cores()

    @contextmanager
    def connected(self) -> Iterator["Broker | None"]:
        """The Redis to use, or None for threads."""
        with ExitStack() as stack:
            broker = None
            if self.name != "threads":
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
                    broker = None
            yield broker


def solve(
    inputs: Inputs,
    path: Path,
    engine: Engine,
    overwrite: bool,
    shard: tuple[int, int] | None = None,
) -> Summary:
    started, output = time.time(), output_at(path)
    with engine.connected() as broker:
        dataset, own = inputs.open(without=output.own_paths), output.results.resolve()
        for file in (source.file for source in dataset.sources):
            if Path(file.path).resolve().is_relative_to(own):
                raise OutputError(
                    f"{file.shown}: the output would replace this input; name another"
                )
        rows = dataset.shard(*shard) if shard else dataset.rows
        writer = OutputWriter(output, dataset.job, rows, overwrite, dataset.first_changed)
        if not broker:
            return fill(
                writer, "threads", started, partial(_in_threads, dataset, engine.local_workers)
            )
        from sichuan.cluster import solve_through_redis

        run = partial(solve_through_redis, dataset, path, broker, engine.local_workers, engine.wait)
        return fill(writer, "celery", started, run)


def _in_threads(dataset: Dataset, workers: int, collector: Collector) -> None:
    from sichuan.worker.encoding import encode_parts
    from sichuan.worker.threads import solve_in_threads

    dataset.adopt(collector.job.schema)
    encode = partial(encode_parts, schema=collector.job.stamped_schema)
    with closing(
        solve_in_threads(dataset, Chunker(dataset, collector.needed), workers, encode)
    ) as parts:
        for part in parts:
            if part:
                collector.add(*part)
            collector.write_what_is_due()


def solve_table(table: object, profile: Profile, keep: Sequence[str]) -> pa.Table:
    from sichuan.worker.threads import solve_in_memory

    dataset = Dataset([TableSource(table, profile)], keep)
    schema, solved = dataset.job.schema, solve_in_memory(dataset)
    for notice in {
        key: text for s in reversed(solved) for key, text in s.result.notices.items()
    }.values():
        log.warning("%s", notice)
    return pa.Table.from_batches(
        (s.table.select(schema.names).cast(schema) for s in solved), schema
    )
