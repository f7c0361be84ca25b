"""Cutting a dataset into chunks: whole row groups where they are of a good size, else rows."""

import bisect
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from sichuan.readers.arrow.batching import decoded_bytes
from sichuan.readers.dataset import Dataset
from sichuan.readers.deals import DealsSource
from sichuan.readers.decoder import Decoder
from sichuan.readers.parquet import HELD_BYTES, ParquetSource
from sichuan.readers.sources import Stored
from sichuan.schemas.chunks import Pace
from sichuan.schemas.ranges import Ranges, Span

Rows = list[tuple[Decoder, Stored]]

SEARCH_SECONDS = 1  # of work in a chunk that is searched
_FEWEST_ROWS, _USUAL_ROWS, _HUGE_ROWS = 1 << 15, 1 << 20, 3 << 19  # in a chunk that is not
_MOST_FILES = 64
_SPLIT = 16


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows for one worker."""

    span: Span
    rows: Rows | None = None  # None for whole row groups and for deals, which the worker reads
    seconds: float = 1e9  # after which a worker hands back the boards that it has not begun
    condemned: bool = False  # its one board crashes workers, so the core must not see it

    def __len__(self) -> int:
        return self.span[1] - self.span[0]

    def cut(self, start: int, stop: int) -> "Chunk":
        rows = self.rows and [
            piece
            for piece in (_cut(*held, start, stop) for held in self.rows)
            if len(piece[1].table)
        ]
        return replace(self, span=(start, stop), rows=rows)


class _Group(NamedTuple):
    """A row group of Parquet, or without a size, a run of rows in other formats."""

    span: Span
    source: int
    stored_bytes: int | None


class Chunker:
    """Hands out the wanted rows of a dataset, and takes back those that must go out again."""

    def __init__(self, dataset: Dataset, wanted: Ranges, most_decoded: int = 1 << 24) -> None:
        self.scale = 1.0  # of a chunk's usual size, lowered where Redis or the network is small
        self._dataset, self._plan, self._most_decoded = dataset, list(_plan(dataset)), most_decoded
        self._todo, self._wanted = deque(map(Chunk, wanted)), 0  # the most rows that were ever left
        self._successes, self._to_grow = 0, 2  # chunks that went well, and how many must
        self._cursors: dict[int, _Cursor] = {}  # by their next row

    @property
    def left(self) -> Ranges:
        return Ranges(chunk.span for chunk in self._todo)

    @property
    def next_row(self) -> int:
        return self._todo[0].span[0]

    def __bool__(self) -> bool:
        return bool(self._todo)

    def take(self, pace: Pace, workers: int, travels: bool = False) -> Chunk:
        """The next chunk. If it `travels` as stored bytes, those must fit in memory."""
        left, todo = sum(map(len, self._todo)), self._todo.popleft()
        start, stop = todo.span
        share = left // (2 * workers)
        self._wanted = max(self._wanted, left)
        index = bisect.bisect_right(self._plan, start, key=lambda group: group.span[1])
        group, seconds = self._plan[index], todo.seconds
        # The last chunks are smaller, so that all workers end together.
        source = self._dataset.sources[group.source]
        is_dealt, profile = isinstance(source, DealsSource), source.profile
        if is_searched := is_dealt or profile.is_searched or profile.solve.playouts > 0:
            usual = pace.boards_in(SEARCH_SECONDS * self.scale)
            largest = size = max(1, min(usual, max(share // 2, usual // 32)))
        else:
            size = max(1, int(self.scale * min(_USUAL_ROWS, max(share, _FEWEST_ROWS))))
            alone = _HUGE_ROWS if workers == 1 else max(4 * _FEWEST_ROWS, 0.6 * self._wanted)
            largest = int(self.scale * min(_HUGE_ROWS, alone))
        most_bytes = (
            HELD_BYTES * (1 if travels else 8)
            if self.scale == 1
            else self.scale * self._most_decoded
        )
        if is_dealt:
            chunk = todo.cut(start, min(stop, start + size, group.span[1]))
        elif todo.rows and self.scale == 1:
            chunk = todo.cut(start, min(stop, start + size))
        elif end := self._whole_groups(index, todo.span, size, largest, most_bytes):
            chunk = replace(todo, span=(start, end), rows=None)
        else:
            rows = self._read(start, min(stop, start + size, group.span[1]), group.span[1])
            chunk = replace(
                todo, span=(start, start + sum(len(s.table) for _, s in rows)), rows=rows
            )
        if len(chunk) < len(todo):
            self._todo.appendleft(todo.cut(chunk.span[1], stop))
        seconds = (
            2 * min(pace.seconds_for(len(chunk)), SEARCH_SECONDS) + 0.25 if is_searched else seconds
        )
        return replace(chunk, seconds=seconds)

    def _whole_groups(
        self, index: int, span: Span, size: int, largest: int, most_bytes: float
    ) -> int | None:
        """Where a chunk of whole row groups from `index` on would end, if there can be one."""
        first, end, total = self._plan[index], None, 0
        for group in (self._plan[i] for i in range(index, len(self._plan))):
            total += group.stored_bytes or 0
            if (
                group.stored_bytes is None
                or first.span[0] != span[0]
                or group.span[1] > min(span[1], span[0] + (size if end else largest))
                or total > (most_bytes / 4 if end else most_bytes)
                or group.source >= first.source + _MOST_FILES
            ):
                break
            end = group.span[1]
        return end

    def _read(self, start: int, stop: int, end: int) -> Rows:
        """The first rows of a span. A group is decoded from its start, so its cursor is kept."""
        cursor = self._cursors.pop(start, None) or _Cursor(
            self._dataset.read(Ranges([(start, end)]))
        )
        rows, room = Rows(), self.scale * self._most_decoded
        while start < stop and room > 0 and len(rows) < _MOST_FILES:
            decoder, stored = cursor.next()
            size = sum(map(decoded_bytes, stored.table.columns)) + 1
            count = min(
                stop - start, len(stored.table), max(1, int(2 * room / size * len(stored.table)))
            )
            rows.append(_cut(decoder, stored, start, start + count))
            start, room = start + count, room - size * count / len(stored.table)
            if count < len(stored.table):
                cursor.rest = _cut(decoder, stored, start, end)
        if start < end:
            self._cursors = dict([*self._cursors.items()][-3:]) | {start: cursor}
        return rows

    def shrink(self, most_bytes: float | None = None) -> None:
        """Make chunks a quarter as large, or of about so many bytes if that is less."""
        wanted = (most_bytes or self._most_decoded) / self._most_decoded
        self.scale = max(min(self.scale / 4, wanted), 1e-4)
        self._to_grow += self._to_grow if self._successes else 0
        self._successes = 0

    def succeeded(self) -> None:
        """Let small chunks grow again, and more slowly each time that this proves too much."""
        self._successes += 1
        if not self._successes % self._to_grow:
            self.scale = min(1, 2 * self.scale)

    def put_back(self, *chunks: Chunk) -> None:
        self._todo.extendleft(reversed(chunks))

    def split(self, chunk: Chunk) -> None:
        """Take back a chunk that fails, in equal pieces, to find the board that is to blame."""
        self._put_back_in(chunk, itertools.repeat(-(-len(chunk) // _SPLIT)))

    def spread(self, chunk: Chunk) -> None:
        """Take back rows that follow a slow board. The nearest are the likeliest to be slow too."""
        self._put_back_in(chunk, (4 ** (number // 4) for number in itertools.count()))

    def _put_back_in(self, chunk: Chunk, sizes: Iterator[int]) -> None:
        start, stop = chunk.span
        edges = [
            *itertools.takewhile(stop.__gt__, itertools.accumulate(sizes, initial=start)),
            stop,
        ]
        self.put_back(*(chunk.cut(*span) for span in itertools.pairwise(edges)))

    def keep_only(self, needed: Ranges) -> None:
        if self.left - needed:
            self._todo = deque(
                todo.cut(*span) for todo in self._todo for span in needed & [todo.span]
            )


def _plan(dataset: Dataset) -> Iterator[_Group]:
    def kind(index: int) -> object:
        source = dataset.sources[index]
        if isinstance(source, ParquetSource | DealsSource):
            return index
        return source.profile.solve, source.profile.is_searched

    filled = (index for index, source in enumerate(dataset.sources) if source.rows)
    for _, (index, *others) in itertools.groupby(filled, kind):
        source, first = dataset.sources[index], dataset.spans[index][0]
        if isinstance(source, ParquetSource):
            sizes = source.stored_bytes(dataset.decoder(index).stored_columns)
            pairs = zip(source.groups, sizes, strict=True)
            yield from (
                _Group((first + a, first + b), index, size) for (a, b), size in pairs if a < b
            )
        else:
            yield _Group((first, dataset.spans[max([index, *others])][1]), index, None)


def _cut(decoder: Decoder, stored: Stored, start: int, stop: int) -> tuple[Decoder, Stored]:
    """Those of some rows that are within a span of the job."""
    first = decoder.first_row + stored.first
    skipped = max(start - first, 0)
    table = stored.table.slice(min(skipped, len(stored.table)), max(stop - first - skipped, 0))
    return decoder, stored._replace(first=stored.first + skipped, table=table)


class _Cursor:
    """Reads on through some rows, and takes back the rest of a batch."""

    def __init__(self, rows: Iterator[tuple[Decoder, Stored]]) -> None:
        self._rows = rows
        self.rest: tuple[Decoder, Stored] | None = None

    def next(self) -> tuple[Decoder, Stored]:
        rows, self.rest = self.rest or next(self._rows), None
        return rows
