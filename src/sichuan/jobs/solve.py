"""Wiring a job together: input, an engine, and the output."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from sichuan.broker.server import private_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import usable_cores
from sichuan.inputs import InputFiles
from sichuan.jobs.filling import Filling, Watcher
from sichuan.jobs.inputs import Inputs, announce
from sichuan.readers.chunker import Chunker
from sichuan.readers.dataset import Dataset
from sichuan.readers.field_checks import require_fields_to_agree, require_named_fields
from sichuan.readers.sources import TableSource
from sichuan.results.output import Output
from sichuan.results.retry import unknown_rows
from sichuan.results.single_file import output_at
from sichuan.results.storage import Location, is_within
from sichuan.results.writer import OutputChanged, OutputWriter
from sichuan.schemas.errors import OutputError, SichuanError, UsageError
from sichuan.schemas.job import Mode
from sichuan.schemas.options import DEFAULT_WAIT, Profile
from sichuan.schemas.summary import Summary

if TYPE_CHECKING:
    from sichuan.broker.connection import Broker

log = logging.getLogger(__name__)

Run = Callable[[Dataset, Collector], None]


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
    if shard and mode.builds_on_output:
        raise UsageError("shards cannot append, sync or retry; leave out --shard")
    output = output_at(path)
    with engine.connected() as broker:
        run: Run = partial(_in_threads, engine.local_workers)
        if broker:
            from sichuan.jobs.cluster import solve_through_redis

            run = partial(solve_through_redis, path, broker, engine.local_workers, engine.wait)
        started, found = time.time(), inputs.find(output.own_paths)
        _refuse_to_replace(found, output)
        while True:
            stored = output.stored()
            dataset = inputs.plan(found, stored, mode, is_shard=bool(shard))
            rows = dataset.shard(*shard) if shard else None
            with suppress(OutputChanged), OutputWriter(output, dataset.job, stored, rows) as writer:
                announce(found)
                filling = Filling(
                    writer, stored, mode, "celery" if broker else "threads", started, watcher
                )
                filling.solve_missing(partial(run, dataset))
                if mode.retry_unknown:
                    unknown = unknown_rows(writer)
                    selected = dataset.select(known := unknown & dataset.rows)
                    filling.retry(unknown, known, selected.job, partial(run, selected))
                return filling.finish()


def _refuse_to_replace(found: InputFiles, output: Output) -> None:
    own = output.results.resolve()
    for file in found.files:
        if is_within(file.address if file.filesystem else os.path.realpath(file.path), own):
            raise OutputError(f"{file.shown}: the output would replace this input; name another")


def _in_threads(workers: int, dataset: Dataset, collector: Collector) -> None:
    from sichuan.worker.encoding import encode_parts
    from sichuan.worker.threads import solve_in_threads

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
