"""One input file as Arrow batches, with its rows counted before any is read."""

import hashlib
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.readers.cells import Unreadable
from sichuan.readers.columns import ColumnMap
from sichuan.readers.files import InputFile
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.options import Profile
from sichuan.schemas.ranges import Ranges, Span

CHUNK_BYTES = 1 << 22
CHUNK_ROWS = 1 << 15
_FIRST_ROWS = 256
_DIGEST_BYTES = 1 << 16


class Source(ABC):
    """One input file, opened: its columns, its digest and its rows."""

    file: InputFile
    digest: str
    types: dict[str, pa.DataType]
    columns: ColumnMap
    field_names: Iterable[str] = ()  # of columns that were not read
    groups: list[Span]  # its rows, in the pieces that can be read by themselves

    @property
    def rows(self) -> int:
        return self.groups[-1][1] if self.groups else 0

    def find_columns(self, schema: pa.Schema) -> None:
        if len(set(schema.names)) < len(schema.names):
            raise InputError(f"{self.file.shown}: two columns have one name; rename one")
        self.types = partition_types(self.file) | {field.name: field.type for field in schema}
        try:
            self.columns = ColumnMap.of_schema(self.types, self.file.options)
        except Unreadable as error:
            raise InputError(f"{self.file.shown}: {error}") from None

    def column(self, batch: pa.RecordBatch, name: str | None) -> pa.Array:
        """A column of a batch, or what the file's folders say, or else nulls."""
        if name in batch.schema.names:
            return batch[name]
        return pa.repeat(self.file.partitions.get(str(name)), len(batch))

    def with_default_ids(self, batch: pa.RecordBatch, first: int) -> pa.RecordBatch:
        """Only formats that people write give a name to levels that have none."""
        return batch

    @abstractmethod
    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Batches that cover the wanted rows and maybe more, each with its first row."""


def spans_of(sizes: Sequence[int]) -> list[Span]:
    return list(pairwise(accumulate(sizes, initial=0)))


def partition_types(file: InputFile) -> dict[str, pa.DataType]:
    return {key: pa.scalar(value).type for key, value in file.partitions.items()}


def bytes_per_row(rows: pa.Table | pa.RecordBatch) -> float:
    try:
        return rows.nbytes / max(len(rows), 1)
    except pa.ArrowTypeError:  # older versions cannot measure a slice of a view
        return rows.get_total_buffer_size() / max(len(rows), 1)


def rows_per_chunk(row_bytes: float) -> int:
    return max(1, min(CHUNK_ROWS, int(CHUNK_BYTES / max(row_bytes, 1))))


class ParquetSource(Source):
    """A Parquet file, which is read a row group at a time."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        with file.reading_errors("it may be cut short, or not be Parquet"), file.open() as raw:
            parquet = pq.ParquetFile(raw)
            self.digest, metadata = _digest(raw), parquet.metadata
            schema = parquet.schema_arrow
        self.find_columns(schema)
        self.groups = spans_of(
            [metadata.row_group(g).num_rows for g in range(metadata.num_row_groups)]
        )

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        with (
            self.file.reading_errors("the file is damaged; write it again"),
            self.file.open() as raw,
        ):
            self._require_unchanged(raw)
            # With its default settings, pyarrow holds whole row groups in memory.
            parquet = pq.ParquetFile(raw, pre_buffer=False, buffer_size=1 << 20)
            stored = [name for name in columns if name in parquet.schema_arrow.names]
            try:
                for start, stop in Ranges(g for g in self.groups if wanted & [g]):
                    inside = (wanted & [(start, stop)]).spans
                    yield from self._read_span(parquet, inside[0][0], inside[-1][1], stored)
            finally:
                self._require_unchanged(raw)

    def _read_span(
        self, parquet: pq.ParquetFile, start: int, stop: int, columns: list[str]
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        groups = [g for g, (first, end) in enumerate(self.groups) if first < stop and start < end]
        row, size = self.groups[groups[0]][0], _FIRST_ROWS
        for batch in parquet.iter_batches(size, groups, columns, use_threads=False):
            if not len(batch):
                continue
            if row + len(batch) > start:
                yield row, batch
            row += len(batch)
            if row >= stop:
                return
            # The footer gives only encoded sizes, so each batch is sized by the one before it.
            size = min(rows_per_chunk(_decoded_bytes(batch) / len(batch)), 16 * size)
            parquet.reader.set_batch_size(size)
        raise OSError(f"it ends after {row:,} of its {self.rows:,} rows")

    def _require_unchanged(self, raw: pa.NativeFile) -> None:
        if _digest(raw) != self.digest:
            raise InputError(
                f"{self.file.shown}: it changed while the job ran; "
                "put it back, or start again with --overwrite"
            )


class TableSource(Source):
    """A pyarrow, pandas or polars table that is already in memory."""

    def __init__(self, table: Any, profile: Profile) -> None:
        self.file = InputFile("/table", "the table", "/", name="table", profile=profile)
        try:
            self._table = pa.table(table)
        except (TypeError, ValueError, pa.ArrowException) as error:
            raise InputError(
                f"the table cannot be read as Arrow data ({cause_of(error)}); "
                "pass a pyarrow, pandas or polars table whose columns each hold one type"
            ) from None
        self.digest, self.groups = "", [(0, len(self._table))]
        self.find_columns(self._table.schema)

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        table, row = self._table.select(columns), 0
        for batch in table.to_batches(rows_per_chunk(bytes_per_row(table))):
            if len(batch):
                yield row, batch
                row += len(batch)


def _decoded_bytes(batch: pa.RecordBatch) -> float:
    def size(array: pa.Array) -> float:
        if pa.types.is_dictionary(array.type):
            return len(array) * array.dictionary.nbytes / max(len(array.dictionary), 1)
        if pa.types.is_list(array.type):
            return size(array.values)
        return array.get_total_buffer_size()

    return sum(map(size, batch.columns))


def _digest(raw: pa.NativeFile) -> str:
    """The size, the footer and the bytes at each end, which for a small file are all of it."""
    size = raw.size()
    footer = int.from_bytes(raw.read_at(4, max(size - 8, 0)), "little")
    tail = min(size, footer + 8 + _DIGEST_BYTES)
    head = raw.read_at(min(size, _DIGEST_BYTES), 0)
    return f"{size}:{hashlib.sha256(head + raw.read_at(tail, size - tail)).hexdigest()[:24]}"


def content_digest(file: InputFile) -> str:
    with file.reading_errors(), file.open() as raw:
        return (
            f"{raw.size()}:{hashlib.file_digest(io.BufferedReader(raw), 'sha256').hexdigest()[:24]}"
        )
