"""Wiring a job together: input, an engine, and the output."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sichuan.broker.server import find_server, require_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import usable_cores
from sichuan.filling import fill
from sichuan.readers.dataset import Dataset, Inputs
from sichuan.readers.sources import TableSource
from sichuan.results.output import output_at
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import OutputError, UsageError
from sichuan.schemas.options import DEFAULT_WAIT, Profile
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Engine:
    """Where a job runs: "celery" or "threads", on how many local workers, and on which Redis."""

    name: str | None = None
    workers: int | None = None
    broker: str | None = None
    wait: float = DEFAULT_WAIT

    def chosen(self) -> "Engine":
        """With everything that was left open decided."""
        name, broker = self.name, self.broker if self.name != "threads" else None
        if name not in (None, "celery", "threads"):
            raise UsageError(f"there is no engine {name!r}; use celery or threads")
        if name is None and not broker and not find_server():
            log.info("no redis-server or valkey-server on PATH, so this runs with --engine threads")
            name = "threads"
        if name != "threads" and not broker:
            require_server()
        workers = self.workers if self.workers is not None else 0 if broker else usable_cores()
        if workers < (0 if broker else 1):
            raise UsageError(
                f"{workers} workers would solve nothing; use at least 1, or a --broker"
            )
        return Engine(name or "celery", workers, broker, self.wait)


def solve(
    inputs: Inputs,
    path: Path,
    engine: Engine,
    overwrite: bool,
    shard: tuple[int, int] | None = None,
) -> Summary:
    started, output, engine = time.time(), output_at(path), engine.chosen()
    dataset, own = inputs.open(without=output.own_paths), output.results.resolve()
    for file in (source.file for source in dataset.sources):
        if Path(file.path).resolve().is_relative_to(own):
            raise OutputError(f"{file.shown}: the output would replace this input; name another")

    def in_threads(collector: Collector) -> None:
        from sichuan.worker.threads import solve_in_threads

        with closing(solve_in_threads(dataset, collector.needed, engine.workers or 1)) as results:
            for solved in results:
                if solved:
                    collector.add(solved)
                collector.write_what_is_due()

    def through_redis(collector: Collector) -> None:
        from sichuan.cluster import solve_through_redis

        workers = engine.workers or 0
        solve_through_redis(dataset, output, collector, engine.broker, workers, engine.wait)

    rows = dataset.shard(*shard) if shard else dataset.rows
    run = through_redis if engine.name == "celery" else in_threads
    return fill(
        OutputWriter(output, dataset.job, rows, overwrite, dataset.first_changed),
        str(engine.name),
        started,
        run,
    )


def solve_table(table: object, profile: Profile, keep: Sequence[str]) -> pa.Table:
    from sichuan.worker.threads import solve_in_memory

    dataset = Dataset([TableSource(table, profile)], keep)
    schema = dataset.job.schema
    batches = (batch.select(schema.names).cast(schema) for batch in solve_in_memory(dataset))
    return pa.Table.from_batches(batches, schema)
