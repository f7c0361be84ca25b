"""What every engine does with an output: open it, collect the missing rows, and finish it."""

import logging
from collections.abc import Callable

from sichuan.collector.collect import Collector
from sichuan.report.cards import job_report
from sichuan.report.progress import progress
from sichuan.results.output import Run
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import JobError
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)


_ROUNDS = 3  # of solving again rows whose parts were deleted while the job ran


def fill(
    writer: OutputWriter, engine: str, started: float, run: Callable[[Collector], None]
) -> Summary:
    """`run` feeds the collector until it needs no more rows."""
    with writer:
        if writer.was_finished:
            log.info("%s is already finished; --overwrite solves it again", writer.output.path)
        elif done := len(writer.rows) - len(writer.missing):
            log.info("resuming: %s of %s boards are done", f"{done:,}", f"{len(writer.rows):,}")
        for attempt in range(_ROUNDS if writer.missing else 0):
            if attempt:
                log.warning(
                    "rows missing: %s; their parts were deleted, so they are solved again",
                    writer.missing,
                )
            with (
                progress(len(writer.rows)) as advance,
                Collector(writer, engine, started, advance) as collector,
            ):
                run(collector)
            if not writer.find_missing():
                break
        summary = writer.finish(Run.since(started, engine), job_report)
        if not summary.finished:
            missing = writer.output.missing(writer.job.rows, writer.job.fingerprint)
            if lost := missing & writer.rows:
                raise JobError(
                    f"{writer.output.path}: rows missing: {lost}; "
                    "stop what deletes its parts, and run the same command again"
                )
            log.warning("this shard is done; rows still missing: %s", missing)
        return summary
