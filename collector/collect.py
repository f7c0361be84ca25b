"""Results, in whatever order they come and however often, to parts with each row once."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from sichuan.results.output import Run
from sichuan.results.parts import RELEASE, PartNote, with_dictionaries, write_part
from sichuan.results.tally import Tally
from sichuan.results.writer import OutputWriter
from sichuan.schemas.chunks import ChunkResult
from sichuan.schemas.job import Checksum
from sichuan.schemas.ranges import Span

_HELD_BYTES = 32 << 20
_MANY_BATCHES = 32  # beyond this, one copy costs less than counting each by itself
_HELD_SECONDS = 5  # so that a killed collector loses no more work than this


@dataclass
class _Run:
    """Consecutive results that will become one part."""

    results: list[ChunkResult]
    size: int
    since: float

    @property
    def span(self) -> Span:
        return self.results[0].first_row, self.results[-1].span[1]


class Collector:
    """Holds results until enough consecutive rows, or time, make a part."""

    def __init__(
        self, writer: OutputWriter, engine: str, started: float, progress: Callable[[int], None]
    ) -> None:
        self.needed = writer.missing  # neither on disk nor held here
        self.last_write = started
        self._writer, self._job = writer, writer.job
        self._engine, self._progress, self._rows = engine, progress, len(writer.rows)
        self._runs: dict[int, _Run] = {}  # by the row after their last
        progress(self.done)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Whatever ended the job, the results that came are kept."""
        for stop in sorted(self._runs):
            self._write(self._runs.pop(stop))

    @property
    def done(self) -> int:
        return self._rows - len(self.needed)

    def add(self, solved: ChunkResult) -> None:
        for start, stop in self.needed & [solved.span]:
            piece = solved.cut(start, stop)
            run = self._runs.pop(start, None) or _Run([], 0, time.monotonic())
            run.results.append(piece)
            run.size += piece.table.get_total_buffer_size()
            following = [later for later in self._runs.values() if later.span[0] == stop]
            for later in following:
                run.results += later.results
                run.size, run.since = run.size + later.size, min(run.since, later.since)
            self._runs[run.span[1]] = run
        self.needed -= [solved.span]
        self._progress(self.done)

    def write_what_is_due(self) -> None:
        overdue = time.monotonic() - _HELD_SECONDS
        for stop, run in sorted(self._runs.items(), key=lambda item: -item[1].size):
            if run.since < overdue or sum(run.size for run in self._runs.values()) > _HELD_BYTES:
                self._write(self._runs.pop(stop))

    def _write(self, run: _Run) -> None:
        started = time.thread_time()
        batches = [solved.table for solved in run.results]
        if len(batches) > _MANY_BATCHES:
            schema = with_dictionaries(batches[0].schema)
            batches = [pa.concat_batches([batch.cast(schema) for batch in batches])]
        tally = Tally()
        for batch in batches:
            tally.add(Tally.of(batch))
        for solved in run.results:
            tally.add_examples(solved.examples)
            tally.counts["seconds"].update(solved.seconds)
        tally.counts["releases"][RELEASE] = run.span[1] - run.span[0]
        tally.counts["seconds"].update({"write": time.thread_time() - started})
        note = PartNote(tally, {Checksum(*c) for solved in run.results for c in solved.checksums})
        write_part(
            sink := pa.BufferOutputStream(),
            self._job.stamped_schema,
            [pa.Table.from_batches(batches)],
            note,
        )
        self._writer.write_part(run.span[0], [memoryview(sink.getvalue())])
        self._writer.record(Run.since(self.last_write, self._engine))
