"""The time left, which counts neither start-up nor compiling."""

import logging
from functools import partial
from pathlib import Path

import pytest

from sichuan.collector import collect
from sichuan.core.solvers.limit import Limit
from sichuan.jobs.inputs import Inputs
from sichuan.outputs.output import Output
from sichuan.outputs.writer import OutputWriter
from sichuan.report import progress
from sichuan.schemas.jobs.rate import Rate
from sichuan.schemas.ranges import Ranges
from sichuan.worker.encoding import encode_parts
from sichuan.worker.solving import solve_rows

from support import write


class Clock:
    now = 0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    stopped = Clock()
    for module in (progress, collect):
        monkeypatch.setattr(module, "time", stopped)
        monkeypatch.setattr(module, "Rate", partial(Rate, clock=stopped.monotonic))
    return stopped


def test_no_line_gives_a_time_left_that_counts_compiling(clock, caplog):
    """One kernel makes the first board, and another is compiled for those that follow."""
    caplog.set_level(logging.INFO, "sichuan")
    with progress.progress(1000) as show:
        for now, done in [(11, 1), (30, 9), (31, 100), (41, 600)]:
            clock.now = now
            show(done)
    assert caplog.messages == [
        "1 of 1,000 boards (0.1%)",
        "9 of 1,000 boards (1%)",
        "600 of 1,000 boards (60%), 50 boards/s, 8 s left",
    ]
    assert [record.eta_seconds for record in caplog.records] == [None, None, 8]


def test_the_status_of_a_job_has_the_rate_since_its_first_rows(clock, compiled):
    dataset = Inputs([str(write("b.parquet", ["AA"] * 100))]).open()
    job, output, estimates = dataset.job, Output(Path("out")), []
    with (
        OutputWriter(output, job, output.stored()) as writer,
        collect.Collector(writer, "test", 0, int) as collector,
    ):
        for now, span in [(20, (0, 10)), (21, (10, 20))]:
            clock.now = now
            solved = solve_rows(dataset.read(Ranges([span])), job.schema, "test", Limit())
            collector.add(*next(encode_parts(solved, job.stamped_schema)))
            estimates.append(collector.progress().eta_seconds)
    assert estimates == [None, 8]
