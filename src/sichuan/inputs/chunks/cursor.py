"""Reading on from where the last chunk ended, since a row group is decoded from its start."""

import threading
from collections.abc import Iterable, Iterator

from sichuan.inputs.decoder import Decoder
from sichuan.inputs.sources import Stored
from sichuan.schemas.ranges import Ranges, Span

StoredRows = tuple[Decoder, Stored]
_KEPT_SECONDS = 10


def span_of(rows: StoredRows) -> Span:
    """Their place in the job."""
    decoder, stored = rows
    first = decoder.first_row + stored.first
    return first, first + len(stored.table)


def rows_within(rows: StoredRows, start: int, stop: int) -> Iterator[StoredRows]:
    """Those of some rows that are within a span of the job, if any are."""
    decoder, stored = rows
    wanted = Ranges([(start - decoder.first_row, stop - decoder.first_row)])
    return ((decoder, piece) for piece in stored.within(wanted))


class Cursor:
    """A place in the batches that hold a span of the job. It only moves forward."""

    def __init__(self, batches: Iterable[StoredRows], span: Span) -> None:
        self.row, self.end = span
        self._batches = iter(batches)
        self._held: StoredRows | None = None

    def peek(self) -> StoredRows:
        """The rows from here to the end of their batch."""
        while not self._held or span_of(self._held)[1] <= self.row:
            self._held = None  # so that two batches are never held at once
            self._held = next(self._batches)
        return next(rows_within(self._held, self.row, self.end))

    def read(self, start: int, stop: int) -> Iterator[StoredRows]:
        self.row = start
        while self.row < stop:
            rows = next(rows_within(self.peek(), self.row, stop))
            _, self.row = span_of(rows)
            yield rows
        if self.row == self.end:
            for _ in self._batches:  # a reader makes its last checks after its last batch
                pass


class Bookmark:
    """A worker's cursor between two chunks. It is let go, with its file, if it is not soon used."""

    def __init__(self) -> None:
        self._kept: list[tuple[object, Cursor]] = []  # at most one, with what it reads

    def take(self, source: object, row: int) -> Cursor | None:
        """Let go of the cursor, and give it if it reads that source and has not passed the row."""
        try:
            kept_source, cursor = self._kept.pop()  # which only one of a pool's threads can get
        except IndexError:
            return None
        return cursor if kept_source == source and cursor.row <= row else None

    def keep(self, source: object, cursor: Cursor) -> None:
        if cursor.row < cursor.end:
            self._kept = [(source, cursor)]
            expiry = threading.Timer(_KEPT_SECONDS, self._kept.clear)
            expiry.daemon = True
            expiry.start()
