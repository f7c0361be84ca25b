"""Cutting a dataset into chunks: whole row groups where they are of a good size, else rows."""

import bisect
import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sichuan.inputs.boards.arrow.batching import decoded_bytes
from sichuan.inputs.chunks.cursor import Cursor, StoredRows, rows_within, span_of
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.formats.columns.deals import DealsSource
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.formats.columns.row_groups import HELD_BYTES
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.ranges import Ranges, Span

# How a file gets to the workers: they are threads, they open it, or its bytes are sent to them.
Transport = Literal["memory", "name", "bytes"]

SLICE_SECONDS = 1  # of search, after which a worker looks at the clock and at other jobs
_SHORT_SECONDS = 0.25  # no chunk need be shorter for the workers to end together
# The rows of a chunk that is not searched.
_FEWEST_ROWS = 1 << 15
_USUAL_ROWS = 1 << 20
_HUGE_ROWS = 3 << 19
# For slower boards, the producer's decoding is as nothing beside the search. It then keeps their
# rows, so that none is decoded again when a worker hands it back.
_QUICK_BOARD_SECONDS = 5e-4
_MOST_FILES = 64
_MOST_CURSORS = 4
_SPLIT = 16


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows for one worker, which solves them a slice at a time."""

    span: Span
    rows: Sequence[StoredRows] = ()  # none if the worker reads or deals them
    slice_rows: int = 1 << 62
    slice_seconds: float = 1e9  # after which a worker hands back the boards that it has not begun
    condemned: bool = False  # its one board crashes workers, so the core must not see it

    def __len__(self) -> int:
        first, stop = self.span
        return stop - first

    def cut(self, start: int, stop: int) -> "Chunk":
        rows = [piece for each in self.rows for piece in rows_within(each, start, stop)]
        return replace(self, span=(start, stop), rows=rows)


class _Size(NamedTuple):
    """The rows that a chunk should have, and the most that it may have to stay one row group."""

    wanted: int
    most: int


class _Group(NamedTuple):
    """A row group of Parquet, or without a size, a run of rows in other formats."""

    span: Span
    source: int
    stored_bytes: int | None


class Chunker:
    """Hands out the wanted rows of a dataset, and takes back those that must go out again."""

    def __init__(self, dataset: Dataset, wanted: Ranges, most_decoded: int = 1 << 24) -> None:
        self.scale = 1.0  # of a chunk's usual size, lowered where Redis or the network is small
        self._dataset = dataset
        self._groups = list(_groups_of(dataset))
        self._most_decoded = most_decoded
        self._todo = deque(map(Chunk, wanted))
        self._most_left = 0  # rows that were ever to be handed out
        self._successes = 0  # chunks that went well since the last shrinking
        self._successes_to_grow = 2
        self._cursors: dict[int, Cursor] = {}  # by their next row

    @property
    def left(self) -> Ranges:
        return Ranges(chunk.span for chunk in self._todo)

    @property
    def next_row(self) -> int:
        return self._todo[0].span[0]

    def __bool__(self) -> bool:
        return bool(self._todo)

    def take(
        self,
        pace: Pace,
        workers: int,
        transport: Transport = "memory",
        seconds: float = SLICE_SECONDS,
    ) -> Chunk:
        """The next chunk. One that is searched has up to so many `seconds` of work."""
        left = sum(map(len, self._todo))
        self._most_left = max(self._most_left, left)
        # Chunks shrink towards the end, so that all workers end together.
        share = left // (2 * workers)
        todo = self._todo.popleft()
        start, stop = todo.span
        group = self._groups[self._index_of(start)]
        source = self._dataset.sources[group.source]
        if isinstance(source, DealsSource):
            size = self._search_size(pace, share, SLICE_SECONDS)
            chunk = _in_slices(todo.cut(start, min(stop, start + size.wanted, group.span[1])), pace)
        elif source.profile.is_searched or source.profile.solve.playouts:
            is_quick = pace.seconds_for(1) < _QUICK_BOARD_SECONDS
            size = self._search_size(pace, share, seconds)
            chunk = _in_slices(self._stored(todo, size, transport, is_quick), pace)
        else:
            size = self._plain_size(share, workers)
            chunk = self._stored(todo, size, transport, is_quick_search=False)
        if len(chunk) < len(todo):
            self._todo.appendleft(todo.cut(start + len(chunk), stop))
        return chunk

    def _search_size(self, pace: Pace, share: int, seconds: float) -> _Size:
        fewest = pace.boards_in(min(seconds / 32, _SHORT_SECONDS) * self.scale)
        rows = max(1, fewest, min(pace.boards_in(seconds * self.scale), share))
        return _Size(rows, rows)

    def _plain_size(self, share: int, workers: int) -> _Size:
        wanted = min(_USUAL_ROWS, max(share, _FEWEST_ROWS))
        most = _HUGE_ROWS
        if workers > 1:  # no worker is to have most of a job to itself
            most = min(most, max(4 * _FEWEST_ROWS, int(0.6 * self._most_left)))
        return _Size(max(1, int(self.scale * wanted)), int(self.scale * most))

    def _index_of(self, row: int) -> int:
        """That of the group which holds a row."""
        return bisect.bisect_right(self._groups, row, key=lambda group: group.span[1])

    def _stored(
        self, todo: Chunk, size: _Size, transport: Transport, is_quick_search: bool
    ) -> Chunk:
        """The first rows of `todo`, in the cheapest form."""
        start, stop = todo.span
        stop = min(stop, start + size.wanted)
        if todo.rows and self.scale == 1:
            return todo.cut(start, stop)
        if end := self._end_of_whole_groups(todo.span, size, transport):
            return replace(todo, span=(start, end), rows=())
        group = self._groups[self._index_of(start)]
        _, group_end = group.span
        stop = min(stop, group_end)
        if is_quick_search and transport == "name" and group.stored_bytes is not None:
            return replace(todo, span=(start, stop), rows=())
        rows = self._read(start, stop, group_end)
        _, stop = span_of(rows[-1])
        return replace(todo, span=(start, stop), rows=rows)

    def _end_of_whole_groups(self, span: Span, size: _Size, transport: Transport) -> int | None:
        """Where a chunk of whole row groups at the start of a span would end, if there is one."""
        start, stop = span
        index = self._index_of(start)
        first = self._groups[index]
        most_bytes = self._most_stored(transport)
        first_row, end = first.span
        if first.stored_bytes is None or first.stored_bytes > most_bytes:
            return None
        if first_row != start or end > min(stop, start + size.most):
            return None
        total = first.stored_bytes
        last_end = min(stop, start + size.wanted)
        for group in map(self._groups.__getitem__, range(index + 1, len(self._groups))):
            if group.stored_bytes is None or group.source >= first.source + _MOST_FILES:
                break
            total += group.stored_bytes
            if group.span[1] > last_end or total > most_bytes / 4:
                break
            end = group.span[1]
        return end

    def _most_stored(self, transport: Transport) -> float:
        """Bytes that are sent must fit in memory."""
        if self.scale < 1:
            return self.scale * self._most_decoded
        return HELD_BYTES if transport == "bytes" else 8 * HELD_BYTES

    def _read(self, start: int, stop: int, group_end: int) -> list[StoredRows]:
        """As many rows from the start of a span as fit in a chunk."""
        span = start, group_end
        cursor = self._cursors.pop(start, None) or Cursor(self._dataset.read(Ranges([span])), span)
        rows: list[StoredRows] = []
        room = self.scale * self._most_decoded
        while cursor.row < stop and room > 0 and len(rows) < _MOST_FILES:
            _, stored = cursor.peek()
            row_bytes = (sum(map(decoded_bytes, stored.table.columns)) + 1) / len(stored.table)
            fitting = max(1, int(2 * room / row_bytes))  # rather overshoot than cut a batch
            count = min(stop - cursor.row, len(stored.table), fitting)
            rows += cursor.read(cursor.row, cursor.row + count)
            room -= count * row_bytes
        if cursor.row < cursor.end:
            self._cursors[cursor.row] = cursor
        if len(self._cursors) > _MOST_CURSORS:
            del self._cursors[next(iter(self._cursors))]
        return rows

    def shrink(self, most_bytes: float | None = None) -> None:
        """Make chunks a quarter as large, or of about so many bytes if that is less."""
        wanted = (most_bytes or self._most_decoded) / self._most_decoded
        self.scale = max(min(self.scale / 4, wanted), 1e-4)
        if self._successes:
            self._successes_to_grow *= 2
        self._successes = 0

    def succeeded(self) -> None:
        """Let small chunks grow again, and more slowly each time that this proves too much."""
        self._successes += 1
        if self._successes % self._successes_to_grow == 0:
            self.scale = min(1, 2 * self.scale)

    def put_back(self, *chunks: Chunk) -> None:
        self._todo.extendleft(reversed(chunks))

    def split(self, chunk: Chunk) -> None:
        """Take back a chunk that fails, in equal pieces, to find the board that is to blame."""
        self._put_back_in(chunk, itertools.repeat(math.ceil(len(chunk) / _SPLIT)))

    def spread(self, chunk: Chunk) -> None:
        """Take back rows that follow a slow board. The nearest are the likeliest to be slow too."""
        self._put_back_in(chunk, (4 ** (number // 4) for number in itertools.count()))

    def _put_back_in(self, chunk: Chunk, sizes: Iterator[int]) -> None:
        start, stop = chunk.span
        starts = itertools.accumulate(sizes, initial=start)
        edges = [*itertools.takewhile(lambda row: row < stop, starts), stop]
        self.put_back(*(chunk.cut(*span) for span in itertools.pairwise(edges)))

    def keep_only(self, needed: Ranges) -> None:
        if self.left - needed:
            self._todo = deque(
                todo.cut(*span) for todo in self._todo for span in needed & [todo.span]
            )


def _in_slices(chunk: Chunk, pace: Pace) -> Chunk:
    """A slice may take twice as long as it should, and a little more."""
    count = max(1, round(pace.seconds_for(len(chunk)) / SLICE_SECONDS))
    rows = math.ceil(len(chunk) / count)
    seconds = 2 * min(pace.seconds_for(rows), SLICE_SECONDS) + 0.25
    return replace(chunk, slice_rows=rows, slice_seconds=seconds)


def _groups_of(dataset: Dataset) -> Iterator[_Group]:
    def kind(index: int) -> object:
        """Neighbours of one kind make one group."""
        source = dataset.sources[index]
        if isinstance(source, ParquetSource | DealsSource):
            return index
        return source.profile.solve, source.profile.is_searched

    filled = (index for index, source in enumerate(dataset.sources) if source.rows)
    for _, run in itertools.groupby(filled, kind):
        indices = list(run)
        index = indices[0]
        source = dataset.sources[index]
        first, _ = dataset.spans[index]
        if isinstance(source, ParquetSource):
            sizes = source.stored_bytes(dataset.decoder(index).stored_columns)
            for (start, stop), size in zip(source.groups, sizes, strict=True):
                if start < stop:
                    yield _Group((first + start, first + stop), index, size)
        else:
            _, stop = dataset.spans[indices[-1]]
            yield _Group((first, stop), index, None)
