"""Parquet files, read by row groups in bounded memory, with a checksum of all that is read."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from sichuan.readers.arrow.batching import BATCH_BYTES, BATCH_ROWS, decoded_bytes, rebatch
from sichuan.readers.files.excerpt import Excerpt
from sichuan.readers.files.input_file import REMOTE_BLOCK, InputFile
from sichuan.readers.sources import Source, Stored, spans_of
from sichuan.schemas.board import MAX_SIDE, MAX_STORED
from sichuan.schemas.errors import InputError
from sichuan.schemas.job import Checksum
from sichuan.schemas.ranges import Ranges, Span

DAMAGED = "the file is damaged; write it again"
HELD_BYTES = 1 << 27  # the most stored bytes of a file that are held in memory at once
_DIGEST_BYTES = 1 << 16
_MOST_OVERSIZE = 1 << 31  # bytes in one row group, of values that are too large to be boards
_BLOCK = 1 << 19
# Old parquet-mr left a dictionary's header out of a column's size, so Arrow reads this much more.
_UNCOUNTED_HEADER = 100
_OPTIONS = {
    "pre_buffer": False,  # by default, pyarrow holds whole row groups in memory
    "coerce_int96_timestamp_unit": "us",  # Spark's timestamps overflow as nanoseconds
    "page_checksum_verification": True,
}


class ParquetSource(Source):
    """A Parquet file. Only what a plan needs is kept of its footer."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        with file.reading_errors("it may be cut short, or not be Parquet"), file.open() as raw:
            self.version, self.stamp = file.version(raw), file.stamp(raw)
            self.digest = digest_of(raw)
            parquet = pq.ParquetFile(raw, **_OPTIONS)
            metadata = parquet.metadata
            schema = parquet.schema_arrow
            paths = parquet.reader.column_paths
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        self.groups = spans_of(group.num_rows for group in groups)
        self.find_roles(schema, is_empty=not self.rows)
        self._group_bytes = [group.total_byte_size for group in groups]
        self._shares = Counter[str]()
        if largest := max(groups, key=lambda group: group.total_byte_size, default=None):
            for leaf, path in enumerate(paths):
                self._shares[path[0]] += largest.column(leaf).total_compressed_size

    def stored_bytes(self, columns: Sequence[str]) -> list[int]:
        """About how much of the file these columns take in each row group."""
        share = sum(self._shares[name] for name in columns) / max([*self._group_bytes, 1])
        return [int(share * size) for size in self._group_bytes]

    @contextmanager
    def opened(self) -> Iterator[pa.NativeFile]:
        """The file, which must be as it was both before and after."""
        with self.file.reading_errors(DAMAGED), self.file.open() as raw:
            self._require(self.file.version(raw) == self.version)
            self._require(bool(self.file.filesystem) or digest_of(raw) == self.digest)
            try:
                yield raw
            except Exception:
                self.require_unchanged()  # which would be the better explanation
                raise
            self.require_unchanged()

    def still_has(self, checksums: Sequence[Checksum]) -> bool:
        with self.opened() as raw:
            return all(checksum_of(raw, c.source, (c.start, c.stop)) == c for c in checksums)

    def require_unchanged(self) -> None:
        with self.file.reading_errors(), self.file.open() as raw:
            self._require(self.file.version(raw) == self.version)

    def _require(self, is_unchanged: bool) -> None:
        if not is_unchanged:
            raise InputError(
                f"{self.file.shown}: it changed while the job ran; the same command resumes if "
                "its content is as it was, and --sync takes it as it is now"
            )

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        with self.opened() as raw:
            reader = RowGroupReader(raw, self.file.name, columns)
            touched = Ranges((g.start, g.stop) for g in (self.groups_of(*span) for span in wanted))
            for first, stop in touched:
                for stored in reader.read(
                    range(first, stop), self.groups[first][0], self.require_unchanged
                ):
                    yield stored
                    if stored.first + len(stored.table) >= wanted.spans[-1][1]:
                        return


class RowGroupReader:
    """Decodes some columns of an open file, the first of which holds the boards."""

    def __init__(self, raw: Any, source: str, columns: Sequence[str]) -> None:
        self._raw, self._source, self._board = raw, source, columns[0]
        self._is_remote, (start, stop) = not isinstance(raw, pa.OSFile | Excerpt), footer_span(raw)
        self._metadata = pq.read_metadata(
            pa.BufferReader(b"PAR1" + raw.read_at(stop - start, start))
        )
        self._paths = self._open(raw).reader.column_paths
        self._leaves = [leaf for leaf, path in enumerate(self._paths) if path[0] in columns]
        self._columns = list(dict.fromkeys(self._paths[leaf][0] for leaf in self._leaves))

    def _open(self, raw: Any, **options: Any) -> pq.ParquetFile:
        buffer = REMOTE_BLOCK if self._is_remote and raw is self._raw else 1 << 20
        return pq.ParquetFile(
            raw, metadata=self._metadata, buffer_size=buffer, **_OPTIONS, **options
        )

    def _chunks(self, groups: Sequence[int]) -> Iterator[tuple[int, int, pq.ColumnChunkMetaData]]:
        for number in groups:
            group = self._metadata.row_group(number)
            yield from (
                (number, leaf, group.column(leaf)) for leaf in self._leaves if group.num_rows
            )

    def byte_ranges(self, groups: Sequence[int]) -> list[Span]:
        """Where the file stores these groups. Small gaps are included."""
        spans: list[Span] = []
        for start, size in sorted(
            (_start_of(c), c.total_compressed_size) for _, _, c in self._chunks(groups)
        ):
            stop = min(start + size + _UNCOUNTED_HEADER, self._raw.size())
            is_near = bool(spans) and start - spans[-1][1] < 4096
            spans.append((spans.pop()[0] if is_near else start, stop))
        return spans

    def read(self, groups: range, row: int, check: Callable[[], object] = bool) -> Iterator[Stored]:
        """The rows of consecutive groups, which start at `row`.

        `check` raises if the file has changed. It comes between reading and giving each batch,
        since the caller may use some batches and never ask for the rest.
        """
        for run in self._runs(groups):
            raw, ranges = self._raw, self.byte_ranges(run)
            if self._is_remote and sum(stop - start for start, stop in ranges) <= HELD_BYTES:
                raw = Excerpt(
                    raw.size(),
                    [block for span in ranges for block in blocks_of(raw, span, REMOTE_BLOCK)],
                )
                check()
            # Hashing comes first, so that a change between the two readings is noticed later.
            is_digested = raw.size() <= 2 * _DIGEST_BYTES
            checksums = [] if is_digested else [checksum_of(raw, self._source, s) for s in ranges]
            stop, oversize = row + sum(self._metadata.row_group(g).num_rows for g in run), 0.0
            batches = self._open(raw).iter_batches(
                self._rows_per_read(raw, run), run, self._columns, use_threads=False
            )
            for batch in rebatch(batches):
                if len(batch) < 16 and (
                    size := decoded_bytes(batch[self._board])
                ) > MAX_STORED * len(batch):
                    self._refuse_if((oversize := oversize + size) > _MOST_OVERSIZE, run[0])
                if raw is self._raw:
                    check()
                yield Stored(row, batch, checksums)
                row += len(batch)
            if row != stop:
                raise OSError(
                    f"row group {run[-1] + 1} does not have the rows that its footer says"
                )

    def _runs(self, groups: range) -> Iterator[list[int]]:
        """Small groups are read together."""
        run, size = [], 0
        for number in groups:
            run.append(number)
            size += self._metadata.row_group(number).total_byte_size
            if size >= BATCH_BYTES // 2 or number == groups[-1]:
                yield run
                run, size = [], 0

    def _rows_per_read(self, raw: Any, groups: list[int]) -> int:
        """As many rows as are sure to fit in memory, however well they were compressed."""
        most, total = float(BATCH_ROWS), 0.0
        sizes = dict.fromkeys(groups, 0.0)
        for number, leaf, chunk in self._chunks(groups):
            rows, stored = self._metadata.row_group(number).num_rows, chunk.total_uncompressed_size
            if self._paths[leaf][0] == self._board:
                self._refuse_if(stored > max(2 * HELD_BYTES, rows * MAX_STORED), number)
            sizes[number] += max(
                stored, chunk.num_values * (self._longest(raw, number, leaf, chunk) + 4)
            )
        for number, size in sizes.items():
            most = (
                min(most, 2 * BATCH_BYTES * self._metadata.row_group(number).num_rows / size)
                if size
                else most
            )
            total += size
        if total > 1.5 * HELD_BYTES:  # the largest boards may all stand together
            is_text = all(
                self._metadata.schema.column(leaf).physical_type == "BYTE_ARRAY"
                for leaf in self._leaves
                if self._paths[leaf][0] == self._board
            )
            most = min(most, HELD_BYTES / MAX_SIDE**2 / (1 if is_text else 12))
        return max(1, int(most))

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
        values = next(reader.iter_batches(1, [group], [leaf], use_threads=False)).column(0)
        while pa.types.is_nested(values.type):
            values = values.field(0) if pa.types.is_struct(values.type) else values.values
        if not pa.types.is_dictionary(values.type) or not len(values.dictionary):
            return assumed
        return pc.max(pc.binary_length(values.dictionary)).as_py()

    def _refuse_if(self, is_too_much: bool, group: int) -> None:
        if is_too_much:
            raise InputError(
                f"{self._source}: row group {group + 1} is full of values of over "
                f"{MAX_STORED >> 20} MB in {self._board!r}, which no board takes; "
                "remove them, or name another column with --board-column"
            )


def blocks_of(raw: Any, span: Span, size: int = _BLOCK) -> Iterator[tuple[int, bytes]]:
    return ((at, raw.read_at(min(size, span[1] - at), at)) for at in range(*span, size))


def checksum_of(raw: Any, source: str, span: Span) -> Checksum:
    digest, is_local = xxhash.xxh3_64(), isinstance(raw, pa.OSFile | Excerpt)
    for _, block in blocks_of(raw, span, _BLOCK // 2 if is_local else REMOTE_BLOCK):
        digest.update(block)
    return Checksum(source, *span, digest.hexdigest())


def footer_span(raw: Any) -> Span:
    length = int.from_bytes(raw.read_at(4, max(raw.size() - 8, 0)), "little") + 8
    return max(raw.size() - length, 0), raw.size()


def digest_of(raw: pa.NativeFile) -> str:
    """The size, the footer and the bytes at each end, which for a small file are all of it."""
    start, size = footer_span(raw)
    head, tail = raw.read_at(min(size, _DIGEST_BYTES), 0), size - max(start - _DIGEST_BYTES, 0)
    return f"{size}:{hashlib.sha256(head + raw.read_at(tail, size - tail)).hexdigest()[:24]}"


def _start_of(chunk: pq.ColumnChunkMetaData) -> int:
    return min(chunk.data_page_offset, chunk.dictionary_page_offset or chunk.data_page_offset)
