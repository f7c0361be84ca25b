"""Row groups of Parquet, decoded in bounded memory, with a checksum of all that is read."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from sichuan.inputs.boards.arrow.batching import BATCH_BYTES, BATCH_ROWS, decoded_bytes, rebatch
from sichuan.inputs.boards.arrow.range_index import RangeIndex
from sichuan.inputs.files.input_file import REMOTE_BLOCK
from sichuan.inputs.files.seekable import Excerpt
from sichuan.inputs.sources import Stored
from sichuan.schemas.board import MAX_SIDE, MAX_STORED
from sichuan.schemas.errors import InputError
from sichuan.schemas.jobs.job import Checksum
from sichuan.schemas.ranges import Span

HELD_BYTES = 1 << 27  # the most stored bytes of a file that are held in memory at once
_DIGEST_BYTES = 1 << 16
_MOST_OVERSIZE = 1 << 31  # bytes in one row group, of values that are too large to be boards
_BLOCK = 1 << 19
_LOCAL_BUFFER = 1 << 20
_SMALL_GAP = 4096  # bytes between two columns, which are cheaper to read than to skip
_FEW_ROWS = 16  # only a batch of fewer can be made of values that are too large to be boards
_OFFSET_BYTES = 4  # that each value takes in memory, beside its own
_NUMBER_BYTES = 12  # that a cell of a grid of numbers may take while it is decoded
_TRAILER_BYTES = 8  # at the end of a file: the footer's length in four bytes, and "PAR1"
# Old parquet-mr left a dictionary's header out of a column's size, so Arrow reads this much more.
_UNCOUNTED_HEADER = 100
OPEN_OPTIONS = {
    "pre_buffer": False,  # by default, pyarrow holds whole row groups in memory
    "coerce_int96_timestamp_unit": "us",  # Spark's timestamps overflow as nanoseconds
    "page_checksum_verification": True,
}


class RowGroupReader:
    """Decodes some columns of an open file, the first of which holds the boards."""

    def __init__(self, raw: Any, source: str, columns: Sequence[str]) -> None:
        self._raw = raw
        self._source = source
        self._board = columns[0]
        self._is_remote = not _is_local(raw)
        start, stop = footer_span(raw)
        footer = raw.read_at(stop - start, start)
        self._metadata = pq.read_metadata(pa.BufferReader(b"PAR1" + footer))
        parquet = self._open(raw)
        index = RangeIndex.of(parquet.schema_arrow, self._metadata.num_rows)
        self._index = index if index and index.name in columns else None
        # Parquet stores each leaf of a nested column by itself. Its path starts with the column.
        self._paths = parquet.reader.column_paths
        self._leaves = [leaf for leaf, path in enumerate(self._paths) if path[0] in columns]
        self._columns = list(dict.fromkeys(self._paths[leaf][0] for leaf in self._leaves))

    def _open(self, raw: Any, **options: Any) -> pq.ParquetFile:
        buffer = _LOCAL_BUFFER if _is_local(raw) else REMOTE_BLOCK
        return pq.ParquetFile(
            raw, metadata=self._metadata, buffer_size=buffer, **OPEN_OPTIONS, **options
        )

    def _chunks(self, groups: Sequence[int]) -> Iterator[tuple[int, int, pq.ColumnChunkMetaData]]:
        """Parquet's column chunks that are to be read, each with its group and its leaf."""
        for number in groups:
            group = self._metadata.row_group(number)
            if group.num_rows > 0:
                yield from ((number, leaf, group.column(leaf)) for leaf in self._leaves)

    def _rows_in(self, group: int) -> int:
        return self._metadata.row_group(group).num_rows

    def byte_ranges(self, groups: Sequence[int]) -> list[Span]:
        """Where the file stores these groups. Small gaps are included."""
        chunks = [(_start_of(c), c.total_compressed_size) for _, _, c in self._chunks(groups)]
        spans: list[Span] = []
        for start, size in sorted(chunks):
            stop = min(start + size + _UNCOUNTED_HEADER, self._raw.size())
            if spans and start - spans[-1][1] < _SMALL_GAP:
                start, _ = spans.pop()
            spans.append((start, stop))
        return spans

    def read(
        self, groups: range, row: int, check: Callable[[], object] = lambda: None
    ) -> Iterator[Stored]:
        """The rows of consecutive groups, which start at `row`.

        `check` raises if the file has changed. It comes between reading and giving each batch,
        since the caller may use some batches and never ask for the rest.
        """
        for run in self._runs(groups):
            raw = self._raw
            ranges = self.byte_ranges(run)
            is_fetched = self._is_remote and sum(b - a for a, b in ranges) <= HELD_BYTES
            if is_fetched:
                raw = _fetched(raw, ranges)
                check()
            # Hashing comes first, so that a change between the two readings is noticed later.
            checksums = self._checksums(raw, ranges)
            for batch in self._batches(raw, run):
                if not is_fetched:
                    check()
                yield Stored(
                    row, self._index.added_to(batch, row) if self._index else batch, checksums
                )
                row += len(batch)

    def _checksums(self, raw: Any, ranges: list[Span]) -> list[Checksum]:
        if raw.size() <= 2 * _DIGEST_BYTES:  # its digest covers all of it
            return []
        return [checksum_of(raw, self._source, span) for span in ranges]

    def _batches(self, raw: Any, groups: list[int]) -> Iterator[pa.RecordBatch]:
        batches = self._open(raw).iter_batches(
            self._rows_per_read(raw, groups), groups, self._columns, use_threads=False
        )
        rows = 0
        oversize = 0.0
        for batch in rebatch(batches):
            oversize += _oversize_bytes(batch[self._board])
            if oversize > _MOST_OVERSIZE:
                raise self._too_large(groups[0])
            yield batch
            rows += len(batch)
        if rows != sum(map(self._rows_in, groups)):
            raise OSError(f"row group {groups[-1] + 1} does not have the rows that its footer says")

    def _runs(self, groups: range) -> Iterator[list[int]]:
        """The groups in lists that are read together, so that small ones fill a batch."""
        run = []
        size = 0
        for number in groups:
            run.append(number)
            size += self._metadata.row_group(number).total_byte_size
            if size >= BATCH_BYTES // 2 or number == groups[-1]:
                yield run
                run = []
                size = 0

    def _rows_per_read(self, raw: Any, groups: list[int]) -> int:
        """As many rows as are sure to fit in memory, however well they were compressed."""
        sizes = self._decoded_sizes(raw, groups)
        most = float(BATCH_ROWS)
        for group, size in sizes.items():
            if size > 0:
                most = min(most, 2 * BATCH_BYTES * self._rows_in(group) / size)
        if sum(sizes.values()) > 1.5 * HELD_BYTES:  # the largest boards may all stand together
            cell_bytes = 1 if self._boards_are_text() else _NUMBER_BYTES
            most = min(most, HELD_BYTES / MAX_SIDE**2 / cell_bytes)
        return max(1, int(most))

    def _decoded_sizes(self, raw: Any, groups: list[int]) -> dict[int, int]:
        """The most bytes that each group can take in memory."""
        sizes = dict.fromkeys(groups, 0)
        for group, leaf, chunk in self._chunks(groups):
            stored = chunk.total_uncompressed_size
            most_for_boards = max(2 * HELD_BYTES, self._rows_in(group) * MAX_STORED)
            if self._paths[leaf][0] == self._board and stored > most_for_boards:
                raise self._too_large(group)
            value_bytes = self._longest(raw, group, leaf, chunk) + _OFFSET_BYTES
            sizes[group] += max(stored, chunk.num_values * value_bytes)
        return sizes

    def _boards_are_text(self) -> bool:
        return all(
            self._metadata.schema.column(leaf).physical_type == "BYTE_ARRAY"
            for leaf in self._leaves
            if self._paths[leaf][0] == self._board
        )

    def _longest(self, raw: Any, group: int, leaf: int, chunk: pq.ColumnChunkMetaData) -> int:
        """How long a value can be that takes almost no room in the file."""
        if chunk.physical_type != "BYTE_ARRAY":
            return max(8, self._metadata.schema.column(leaf).length or 0)
        stored = chunk.total_uncompressed_size
        if chunk.num_values * stored <= BATCH_BYTES:
            return stored
        assumed = min(stored, MAX_SIDE if len(self._paths[leaf]) > 1 else 2 * MAX_SIDE**2)
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            return assumed
        if not chunk.has_dictionary_page:
            return 0
        reader = self._open(raw, read_dictionary=[leaf]).reader
        first_row = next(reader.iter_batches(1, [group], [leaf], use_threads=False))
        values = _innermost(first_row.column(0))
        if not pa.types.is_dictionary(values.type) or not len(values.dictionary):
            return assumed
        return pc.max(pc.binary_length(values.dictionary)).as_py()

    def _too_large(self, group: int) -> InputError:
        return InputError(
            f"{self._source}: row group {group + 1} is full of values of over "
            f"{MAX_STORED >> 20} MB in {self._board!r}, which no board takes; "
            "remove them, or name another column with --board-column"
        )


def _is_local(raw: Any) -> bool:
    return isinstance(raw, pa.OSFile | Excerpt)


def _fetched(raw: Any, ranges: list[Span]) -> Excerpt:
    """Some ranges of a file in a bucket, in memory."""
    blocks = [(start, memoryview(raw.read_at(stop - start, start))) for start, stop in ranges]
    return Excerpt(raw.size(), blocks)


def _oversize_bytes(boards: pa.Array) -> float:
    """The size of these values if on average they are too large to be boards, and else 0."""
    if len(boards) >= _FEW_ROWS:
        return 0
    size = decoded_bytes(boards)
    return size if size > MAX_STORED * len(boards) else 0


def _innermost(values: pa.Array) -> pa.Array:
    while pa.types.is_nested(values.type):
        values = values.field(0) if pa.types.is_struct(values.type) else values.values
    return values


def blocks_of(raw: Any, span: Span, local_size: int = _BLOCK) -> Iterator[bytes]:
    start, stop = span
    size = local_size if _is_local(raw) else REMOTE_BLOCK
    return (raw.read_at(min(size, stop - at), at) for at in range(start, stop, size))


def checksum_of(raw: Any, source: str, span: Span) -> Checksum:
    digest = xxhash.xxh3_64()
    for block in blocks_of(raw, span, _BLOCK // 2):
        digest.update(block)
    return Checksum(source, *span, digest.hexdigest())


def footer_span(raw: Any) -> Span:
    trailer = max(raw.size() - _TRAILER_BYTES, 0)
    length = int.from_bytes(raw.read_at(4, trailer), "little")
    return max(trailer - length, 0), raw.size()


def digest_of(raw: pa.NativeFile) -> str:
    """The size, the footer and the bytes at each end, which for a small file are all of it."""
    footer_start, size = footer_span(raw)
    tail_start = max(footer_start - _DIGEST_BYTES, 0)
    head = raw.read_at(min(size, _DIGEST_BYTES), 0)
    tail = raw.read_at(size - tail_start, tail_start)
    return f"{size}:{hashlib.sha256(head + tail).hexdigest()[:24]}"


def _start_of(chunk: pq.ColumnChunkMetaData) -> int:
    return min(chunk.data_page_offset, chunk.dictionary_page_offset or chunk.data_page_offset)
