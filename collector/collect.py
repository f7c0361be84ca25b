"""Finished parts, in any order and however often, to an output that has each row once."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import NamedTuple, Self

import pyarrow as pa

from sichuan.outputs.parts.part import (
    in_row_groups,
    note_in,
    open_part,
    with_dictionaries,
    write_part,
)
from sichuan.outputs.retry import PartRewriter
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.index import Run
from sichuan.outputs.writer import OutputWriter
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.jobs.chunks import ChunkResult, PartBytes
from sichuan.schemas.jobs.rate import Rate
from sichuan.schemas.jobs.status import Progress
from sichuan.schemas.ranges import Ranges, Span

# A part that is under both of these is merged with its neighbours.
_SMALL_BYTES = 1 << 17
_SMALL_ROWS = 1 << 16
_HELD_BYTES = 1 << 23
_HELD_SECONDS = 5  # so that a killed collector loses no more work than this


class _Held(NamedTuple):
    """A small part that waits for its neighbours."""

    span: Span
    part: bytes
    since: float


class Collector:
    """Stores large parts as they are, and merges small ones. `watcher` hears of rows to come."""

    def __init__(
        self,
        writer: OutputWriter | PartRewriter,
        engine: str,
        started: float,
        watcher: Callable[[int], None],
    ) -> None:
        self.job = writer.job
        self.needed = writer.missing  # rows that are neither on disk nor held here
        self.workers: set[str] = set()  # whose results were taken
        self._writer = writer
        self._watcher = watcher
        self._engine = engine
        self._started = started
        self._counts = Counter(writer.done_by_status)
        self._rate = Rate(self.done, unmeasured=1)
        self._held: list[_Held] = []  # the oldest first
        self._recorded = time.monotonic()
        watcher(self.needed.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Whatever ended the job, the results that came are kept if they can be."""
        with suppress(SichuanError) if error else nullcontext():
            while self._held:
                self._write_the_oldest()
            self._writer.record(Run.since(self._started, self._engine))

    @property
    def done(self) -> int:
        return self._counts.total()

    def progress(self) -> Progress:
        left = self.needed.size
        rate = self._rate
        return Progress(
            self.done + left, dict(self._counts), rate.per_second, rate.seconds_for(left)
        )

    def add(self, result: ChunkResult, part: PartBytes) -> None:
        """A part that repeats any row is dropped. Its other rows stay needed."""
        start, stop = result.span
        if (self.needed & [result.span]).size < stop - start:
            return
        if len(part) >= _SMALL_BYTES or stop - start >= _SMALL_ROWS:
            self._write(start, part)
        else:
            self._held.append(_Held(result.span, bytes(part), time.monotonic()))
        self.needed -= [result.span]
        self._counts.update(result.counts)
        self._rate.update(self.done)
        self.workers.add(result.worker)
        self._watcher(self.needed.size)

    def write_what_is_due(self) -> None:
        overdue = time.monotonic() - _HELD_SECONDS
        while self._held and self._held[0].since < overdue:
            self._write_the_oldest()
        while sum(len(held.part) for held in self._held) > _HELD_BYTES:
            self._write_the_oldest()

    def _write_the_oldest(self) -> None:
        """It becomes one part with all the held ones that it forms a run of rows with."""
        row, _ = self._held[0].span
        runs = Ranges(held.span for held in self._held)
        start, stop = next((start, stop) for start, stop in runs if row < stop)
        parts = [held.part for held in sorted(self._held) if start <= held.span[0] < stop]
        self._held = [held for held in self._held if not start <= held.span[0] < stop]
        self._write(start, parts[0] if len(parts) == 1 else _merged(parts, self.job.stamped_schema))

    def _write(self, first_row: int, part: PartBytes) -> None:
        self._writer.write_part(first_row, part)
        if time.monotonic() > self._recorded + _HELD_SECONDS:
            self._writer.record(Run.since(self._started, self._engine))
            self._recorded = time.monotonic()


def _merged(parts: list[bytes], schema: pa.Schema) -> memoryview:
    note = PartNote()
    sink = pa.BufferOutputStream()

    def batches() -> Iterator[pa.RecordBatch]:
        for part in (open_part(pa.BufferReader(data)) for data in parts):
            note.add(note_in(part.metadata) or PartNote())
            for group in range(part.num_row_groups):
                table = part.read_row_group(group, use_threads=False)
                yield from table.cast(with_dictionaries(schema)).to_batches()

    write_part(sink, schema, in_row_groups(batches()), note)
    return memoryview(sink.getvalue())
