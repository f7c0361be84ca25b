"""What every engine does with an output: open it, collect the missing rows, and finish it."""

import logging
from collections.abc import Callable

from sichuan.collector.collect import Collector
from sichuan.report.cards import job_report
from sichuan.report.progress import progress
from sichuan.results.writer import OutputWriter
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)


def fill(
    writer: OutputWriter, engine: str, started: float, run: Callable[[Collector], None]
) -> Summary:
    """`run` feeds the collector until it needs no more rows."""
    with writer:
        if writer.was_finished:
            log.info("%s is already finished; --overwrite solves it again", writer.output.path)
        elif done := len(writer.rows) - len(writer.missing):
            log.info("resuming: %s of %s boards are done", f"{done:,}", f"{len(writer.rows):,}")
        if writer.missing:
            with (
                progress(len(writer.rows)) as advance,
                Collector(writer, engine, started, advance) as collector,
            ):
                run(collector)
            started = collector.last_write
        summary = writer.finish(engine, started, job_report)
        if not summary.finished:
            missing = writer.output.missing(writer.job)
            log.warning("this shard is done; rows still missing: %s", missing)
        return summary
