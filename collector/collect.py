"""Results, in whatever order they come and however often, to parts with each row once."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from sichuan.results.output import PartNote
from sichuan.results.storage import atomic_write, with_dictionaries, write_results, write_text
from sichuan.results.tally import Tally
from sichuan.results.writer import OutputWriter
from sichuan.schemas.chunks import ChunkResult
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
        self._output, self._job = writer.output, writer.job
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
        started, output = time.thread_time(), self._output
        part, note_file = output.part_file(run.span[0]), output.note_file(run.span[0])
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
        with atomic_write(part, output.temp_path(part)) as temp_path:
            write_results(temp_path, self._job.stamped_schema, [pa.Table.from_batches(batches)])
            tally.counts["seconds"].update({"write": time.thread_time() - started})
            period = round(1000 * self.last_write), round(1000 * (now := time.time()))
            note = PartNote(
                run.span, temp_path.stat().st_size, self._engine, period, tally.to_dict()
            )
            write_text(note_file, json.dumps(vars(note)), output.temp_path(note_file))
        self.last_write = now
