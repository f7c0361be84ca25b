"""Wiring a job together: input, an engine, and the output."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from sichuan.broker.server import private_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import usable_cores
from sichuan.jobs.filling import Filling, Watcher
from sichuan.jobs.inputs import Inputs, announce
from sichuan.readers.chunker import Chunker
from sichuan.readers.dataset import Dataset
from sichuan.readers.field_checks import require_fields_to_agree, require_named_fields
from sichuan.readers.sources import TableSource
from sichuan.results.output import output_at
from sichuan.results.storage import Location, is_within
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import OutputError, SichuanError, UsageError
from sichuan.schemas.job import Mode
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
    path: Location,
    engine: Engine,
    mode: Mode,
    shard: tuple[int, int] | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    if shard and mode.goes_on:
        raise UsageError("shards cannot append or retry; leave out --shard")
    output = output_at(path)
    with engine.connected() as broker:
        filling = Filling("celery" if broker else "threads", watcher)
        found = inputs.find(output.own_paths)
        own = output.results.resolve()
        for file in found.files:
            if is_within(file.address if file.filesystem else os.path.realpath(file.path), own):
                raise OutputError(
                    f"{file.shown}: the output would replace this input; name another"
                )
        stored = None if mode.overwrite else output.stored()
        if mode.retry_unknown and not (stored or mode.append):
            raise UsageError(
                f"{path}: no job's state is here to retry; solve without --retry-unknown first"
            )
        dataset = inputs.open(found, stored, mode)
        announce(found)
        run = partial(_in_threads, engine.local_workers)
        if broker:
            from sichuan.jobs.cluster import solve_through_redis

            run = partial(solve_through_redis, path, broker, engine.local_workers, engine.wait)
        rows = dataset.shard(*shard) if shard else None
        with OutputWriter(output, dataset.job, mode, dataset.first_changed, stored, rows) as writer:
            filling.solve_missing(writer, partial(run, dataset))
            if mode.retry_unknown:
                filling.retry_unknown(writer, dataset, run)
            return filling.finish(writer)


def _in_threads(workers: int, dataset: Dataset, collector: Collector) -> None:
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

    source = TableSource(table, profile)
    require_named_fields([source])
    require_fields_to_agree(source)
    dataset = Dataset([source], keep)
    schema, solved = dataset.schema, solve_in_memory(dataset)
    return pa.Table.from_batches(
        (s.table.select(schema.names).cast(schema) for s in solved), schema
    )
