"""Finished parts, in any order and however often, to an output that has each row once."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Self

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
from sichuan.schemas.chunks import Blocks, ChunkResult
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.ranges import Span
from sichuan.schemas.rate import Rate
from sichuan.schemas.status import Progress

# A part that is under both of these is merged with its neighbours.
_SMALL_BYTES = 1 << 17
_SMALL_ROWS = 1 << 16
_HELD_BYTES = 1 << 23
_HELD_SECONDS = 5  # so that a killed collector loses no more work than this


@dataclass
class _Held:
    """Small consecutive parts that will become one."""

    span: Span
    parts: list[bytes]
    since: float

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))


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
        self._rate = Rate(self.done)
        self._held: dict[int, _Held] = {}  # by the row after their last
        self._recorded = time.monotonic()
        watcher(self.needed.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Whatever ended the job, the results that came are kept if they can be."""
        with suppress(SichuanError) if error else nullcontext():
            for stop in sorted(self._held):
                self._merge(self._held.pop(stop))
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

    def add(self, result: ChunkResult, part: Blocks) -> None:
        """A part that repeats any row is dropped. Its other rows stay needed."""
        start, stop = result.span
        if (self.needed & [result.span]).size < stop - start:
            return
        if sum(map(len, part)) >= _SMALL_BYTES or stop - start >= _SMALL_ROWS:
            self._write(start, part)
        else:
            self._hold(_Held(result.span, [b"".join(part)], time.monotonic()))
        self.needed -= [result.span]
        self._counts.update(result.counts)
        if not self.workers:  # the first rows have waited for start-up, and perhaps for compiling
            self._rate = Rate(self.done)
        self._rate.update(self.done)
        self.workers.add(result.worker)
        self._watcher(self.needed.size)

    def _hold(self, held: _Held) -> None:
        start, stop = held.span
        if before := self._held.pop(start, None):
            held = _joined(before, held)
        for after in self._held.values():
            if after.span[0] == stop:
                held = _joined(held, after)
        self._held[held.span[1]] = held

    def write_what_is_due(self) -> None:
        overdue = time.monotonic() - _HELD_SECONDS
        size = sum(held.size for held in self._held.values())
        for stop, held in sorted(self._held.items(), key=lambda item: -item[1].size):
            if held.since < overdue or size > _HELD_BYTES:
                size -= held.size
                self._merge(self._held.pop(stop))

    def _merge(self, held: _Held) -> None:
        if len(held.parts) == 1:
            self._write(held.span[0], held.parts)
            return
        schema = self.job.stamped_schema
        note = PartNote()
        sink = pa.BufferOutputStream()

        def batches() -> Iterator[pa.RecordBatch]:
            for part in (open_part(pa.BufferReader(data)) for data in held.parts):
                note.add(note_in(part.metadata) or PartNote())
                for group in range(part.num_row_groups):
                    table = part.read_row_group(group, use_threads=False)
                    yield from table.cast(with_dictionaries(schema)).to_batches()

        write_part(sink, schema, in_row_groups(batches()), note)
        self._write(held.span[0], [memoryview(sink.getvalue())])

    def _write(self, first_row: int, part: Blocks) -> None:
        self._writer.write_part(first_row, part)
        if time.monotonic() > self._recorded + _HELD_SECONDS:
            self._writer.record(Run.since(self._started, self._engine))
            self._recorded = time.monotonic()


def _joined(first: _Held, second: _Held) -> _Held:
    span = first.span[0], second.span[1]
    return _Held(span, first.parts + second.parts, min(first.since, second.since))
