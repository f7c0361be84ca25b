"""Files that can only be read from the start, parsed once into a temporary Arrow file.

A job needs its row count and its schema before the first chunk, and reads rows again after a
fault. The spool gives text, sheets and Arrow streams what Parquet has by itself.
"""

import itertools
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow_boards import is_numbered
from sichuan.readers.columns import ColumnMap, find_name
from sichuan.readers.files import InputFile
from sichuan.readers.formats.dispatch import read_levels
from sichuan.readers.kept_columns import column_of, common_type
from sichuan.readers.sources import (
    CHUNK_BYTES,
    CHUNK_ROWS,
    Source,
    bytes_per_row,
    content_digest,
    partition_types,
    rows_per_chunk,
    spans_of,
)
from sichuan.schemas.chunks import HEIGHT, WIDTH
from sichuan.schemas.columns import NUMBERS
from sichuan.schemas.errors import JobError, cause_of
from sichuan.schemas.level import Level
from sichuan.schemas.ranges import Ranges

PLACE = "\0place"
_COLUMNS = ColumnMap("board", "\0id", HEIGHT, WIDTH)


class Spool:
    """Arrow batches in one nameless file, which goes when its process does."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._size = 0

    def put(self, batch: pa.RecordBatch) -> tuple[int, int]:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        data, start = memoryview(sink.getvalue()), self._size
        try:
            if self._descriptor is None:
                self._descriptor, path = tempfile.mkstemp(prefix="sichuan-")
                os.unlink(path)
                weakref.finalize(self, os.close, self._descriptor)
            while self._size < start + len(data):
                self._size += os.write(self._descriptor, data[self._size - start :])
        except OSError as error:
            raise JobError(
                f"{tempfile.gettempdir()}: cannot hold the parsed input ({cause_of(error)}); "
                "make room there, or point TMPDIR elsewhere"
            ) from None
        return start, len(data)

    def get(self, start: int, size: int) -> pa.RecordBatch:
        assert self._descriptor is not None
        return pa.ipc.open_stream(os.pread(self._descriptor, size, start)).read_next_batch()


class SpooledSource(Source):
    """A file of any other format, parsed once into the spool."""

    def __init__(
        self, file: InputFile, file_format: str, keep: Sequence[str], spool: Spool
    ) -> None:
        self.file, self._spool, self.digest = file, spool, content_digest(file)
        self.types, self.columns = partition_types(file), _COLUMNS
        self.field_names: dict[str, None] = {}
        if file_format == "arrow":
            batches = self._arrow_batches()
        else:
            batches = self._level_batches(read_levels(file, file_format), keep)
        self._places, sizes, unnamed = [], [], False
        seen: dict[str, set[pa.DataType]] = {}
        for batch in batches:
            self._places.append(spool.put(batch))
            sizes.append(len(batch))
            unnamed |= not self.columns.id or batch[self.columns.id].null_count > 0
            for field in batch.schema:
                seen.setdefault(field.name, set()).add(field.type)
        self.types |= {name: common_type(types) for name, types in seen.items()}
        self.groups, self._unnamed = spans_of(sizes), unnamed
        if unnamed or not sizes:
            self.columns = replace(self.columns, id=self.columns.id or _COLUMNS.id)
            self.types[str(self.columns.id)] = pa.string() if sizes else pa.null()

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        for span, place in zip(self.groups, self._places, strict=True):
            if wanted & [span]:
                yield span[0], self._spool.get(*place)

    def with_default_ids(self, batch: pa.RecordBatch, first: int) -> pa.RecordBatch:
        if not self._unnamed:
            return batch
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        given = columns.get(self.columns.id, pa.nulls(len(batch))).to_pylist()
        ids = [
            self.file.default_id(i, self.rows) if v is None else v
            for i, v in enumerate(given, first)
        ]
        return pa.record_batch(columns | {self.columns.id: column_of(ids)})

    def _arrow_batches(self) -> Iterator[pa.RecordBatch]:
        with (
            self.file.reading_errors("it may be cut short, or not be Arrow IPC"),
            self.file.open() as raw,
        ):
            if raw.read_at(6, 0) == b"ARROW1":
                reader = pa.ipc.open_file(raw)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                raw.seek(0)
                batches = reader = pa.ipc.open_stream(raw)
            self.find_columns(reader.schema)
            for batch in batches:
                batch.validate(full=True)  # unlike Parquet's, these buffers come as stored
                size = rows_per_chunk(bytes_per_row(batch))
                yield from (batch.slice(start, size) for start in range(0, len(batch), size))

    def _level_batches(
        self, levels: Iterable[Level], keep: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        for numbered, run in itertools.groupby(levels, lambda level: is_numbered(level.rows)):
            while batch := list(_up_to_a_chunk(run)):
                boards = pa.array(
                    [v.rows for v in batch], NUMBERS if numbered else pa.list_(pa.string())
                )
                columns: dict[Any, pa.Array] = {
                    _COLUMNS.id: column_of([level.id for level in batch]),
                    PLACE: column_of([level.place for level in batch]),
                    _COLUMNS.height: pa.array([level.height for level in batch], pa.int32()),
                    _COLUMNS.width: pa.array([level.width for level in batch], pa.int32()),
                }
                names = {name: None for level in batch for name in level.fields} if keep else {}
                self.field_names |= names
                for name in filter(None, (find_name(names, [wanted]) for wanted in keep)):
                    columns[name] = column_of([level.fields.get(name) for level in batch])
                yield pa.record_batch(columns | {_COLUMNS.board: boards})


def _up_to_a_chunk(levels: Iterator[Level]) -> Iterator[Level]:
    cells = 0
    for level in itertools.islice(levels, CHUNK_ROWS // 2):
        yield level
        cells += len(level.rows) * len(level.rows[0]) if level.rows else 0
        if cells > CHUNK_BYTES // 2:
            return
