"""Wiring a job together: input, an engine, and the output."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sichuan.broker.server import find_server, require_server
from sichuan.collector.collect import Collector
from sichuan.core.native.runtime import DEFAULT_WAIT, usable_cores
from sichuan.readers.dataset import Dataset, open_sources
from sichuan.readers.files import find_files
from sichuan.report.cards import job_report
from sichuan.report.progress import progress
from sichuan.results.output import Output
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import OutputError, UsageError
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import ReadOptions
from sichuan.schemas.rules import SolveOptions
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The input that a user names, and how to read and solve each file of it."""

    inputs: Sequence[str]
    options_for: Callable[[Path], tuple[ReadOptions, SolveOptions]]
    keep: Sequence[str] = ()

    def open(self, without: Sequence[Path] = ()) -> Dataset:
        files = find_files(self.inputs, lambda path: self.options_for(path)[0], without)
        by_settings = {self.options_for(Path(file.shown))[1]: file for file in files}
        if len(by_settings) > 1:
            first, second, *_ = (f"{file.shown} ({s.rules})" for s, file in by_settings.items())
            raise UsageError(
                f"a job has one set of rules, but {first} and {second} differ; solve them apart"
            )
        return Dataset(open_sources(files, self.keep), next(iter(by_settings)), self.keep)


@dataclass(frozen=True)
class Engine:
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
    request: Request,
    path: Path,
    engine: Engine,
    overwrite: bool,
    shard: tuple[int, int] | None = None,
) -> Summary:
    started, output, engine = time.time(), Output(path), engine.chosen()
    inputs = request.open(without=output.own_paths)
    own = output.results.resolve()
    for file in (source.file for source in inputs.sources):
        if Path(file.path).resolve().is_relative_to(own):
            raise OutputError(f"{file.shown}: the output would replace this input; name another")
    rows = inputs.shard(*shard) if shard else Ranges([(0, inputs.job.rows)])

    def run(collector: Collector) -> None:
        if engine.name == "celery":
            from sichuan.cluster import solve_through_redis

            solve_through_redis(
                inputs, output, collector, engine.broker, engine.workers or 0, engine.wait
            )
            return
        from sichuan.threads import solve_in_threads

        results = solve_in_threads(
            inputs, collector.needed, engine.workers or 1, collector.write_what_is_due
        )
        with closing(results):
            for solved in results:
                collector.add(solved)

    return fill(OutputWriter(output, inputs.job, rows, overwrite), str(engine.name), started, run)


def fill(
    claim: OutputWriter, engine: str, started: float, run: Callable[[Collector], None]
) -> Summary:
    """Have `run` collect the claimed rows that are missing, then finish the output."""
    with claim:
        if claim.was_finished:
            log.info("%s is already finished; --overwrite solves it again", claim.output.path)
        elif done := len(claim.rows) - len(claim.missing):
            log.info("resuming: %s of %s boards are done", f"{done:,}", f"{len(claim.rows):,}")
        if claim.missing:
            with (
                progress(len(claim.rows)) as advance,
                Collector(claim, engine, started, advance) as collector,
            ):
                run(collector)
            started = collector.last_write
        summary = claim.finish(engine, started, job_report)
        if not summary.finished:
            missing = Ranges([(0, claim.job.rows)]) - claim.output.covered()
            log.warning("this shard is done; rows still missing: %s", missing)
        return summary
