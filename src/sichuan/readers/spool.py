"""Files that can only be read from the start, parsed once into a temporary Arrow file.

A job needs its row count and its schema before the first chunk, and reads rows again after a
fault. The spool gives text, sheets and Arrow streams what Parquet has by itself.
"""

import hashlib
import io
import itertools
import json
import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow.batching import BATCH_BYTES, BATCH_ROWS, rebatch
from sichuan.readers.arrow.boards import boards_of, defects_of
from sichuan.readers.arrow.forms import as_binary
from sichuan.readers.arrow.kept_columns import column_of
from sichuan.readers.columns import ColumnMap, find_name
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.dispatch import read_levels
from sichuan.readers.sources import Source, Stored, partition_types, spans_of
from sichuan.schemas.chunks import DEFECT, HEIGHT, WIDTH
from sichuan.schemas.columns import as_text
from sichuan.schemas.errors import JobError, cause_of
from sichuan.schemas.level import Level
from sichuan.schemas.options import PLAY_ROLES
from sichuan.schemas.ranges import Ranges

PLACE = "\0place"
RECORD = (
    "\0record"  # kept on request: the name of a level's board field and all its fields, as JSON
)
_ID = "\0id"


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
        self.file, self._spool = replace(file, copy=None), spool
        with file.reading_errors(), file.open() as raw:
            self.stamp = file.stamp(raw)
            size, digest = raw.size(), hashlib.file_digest(io.BufferedReader(raw), "sha256")
        if file.records is not None:
            for record in file.records:
                digest.update(json.dumps(record, default=str).encode())
        self.digest, self.is_parsed = f"{size}:{digest.hexdigest()[:24]}", file_format != "arrow"
        self._named = {
            r: name for r, name in file.options.names().items() if name and r in PLAY_ROLES
        }
        # A folder's `gravity=left` is a field of all its levels.
        others = {
            r: find_name(file.partitions, [name]) or f"\0{r} field"
            for r, name in self._named.items()
        }
        self.columns = ColumnMap("board", _ID, HEIGHT, WIDTH, others=others)
        self.types = partition_types(file)
        self.field_names: dict[str, None] = {}
        self._places, sizes, seen = [], [], defaultdict[str, set[pa.DataType]](set)
        levels = read_levels(file, file_format)
        for batch in (
            self._level_batches(levels, keep) if self.is_parsed else self._arrow_batches(file)
        ):
            self._places.append(spool.put(batch))
            sizes.append(len(batch))
            ids = self.columns.id
            self.has_unnamed |= not ids or (ids in batch.schema.names and batch[ids].null_count > 0)
            for field in batch.schema:
                seen[field.name].add(field.type)
        self.groups, self._seen = spans_of(sizes), seen
        self.types |= {name: min(types, key=str) for name, types in seen.items()}
        self.columns = replace(self.columns, id=self.columns.id or _ID)

    def types_of(self, name: str) -> set[pa.DataType]:
        unnamed = {pa.string()} if name == self.columns.id and self.has_unnamed else set()
        return (self._seen.get(name) or super().types_of(name)) | unnamed

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for span, place in zip(self.groups, self._places, strict=True):
            if wanted & [span]:
                batch = self._spool.get(*place)
                yield Stored(span[0], batch.select([n for n in columns if n in batch.schema.names]))

    def _arrow_batches(self, file: InputFile) -> Iterator[pa.RecordBatch]:
        def checked(batch: pa.RecordBatch) -> pa.RecordBatch:
            """Unlike Parquet's, these buffers come as they were stored. Text need not be UTF-8."""
            for column in batch.columns:
                column.view(as_binary(column.type)).validate(full=True)
            return batch

        with file.reading_errors("it may be cut short, or not be Arrow IPC"), file.open() as raw:
            if raw.read_at(6, 0) == b"ARROW1":
                reader = pa.ipc.open_file(raw)
                stored = map(reader.get_batch, range(reader.num_record_batches))
            else:
                raw.seek(0)
                stored = reader = pa.ipc.open_stream(raw)
            batches = rebatch(map(checked, stored))
            first = list(itertools.islice(batches, 1))
            self.find_columns(reader.schema, is_empty=not first)
            yield from itertools.chain(first, batches)

    def _level_batches(
        self, levels: Iterator[Level], keep: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        while batch := list(_up_to_a_batch(levels)):
            names = {name: None for level in batch for name in level.fields}
            self.field_names |= names
            kept = filter(None, (find_name(names, [wanted]) for wanted in keep))
            yield pa.record_batch(
                {name: column_of([level.fields.get(name) for level in batch]) for name in kept}
                | {
                    self.columns.others[role]: column_of([_field(level, name) for level in batch])
                    for role, name in self._named.items()
                    if find_name(names, [name])
                }
                | ({RECORD: pa.array(map(_record, batch), pa.string())} if RECORD in keep else {})
                | {
                    "board": boards_of([level.rows for level in batch], pa.list_(pa.string())),
                    _ID: column_of([level.id for level in batch]),
                    PLACE: column_of([level.place for level in batch]),
                    HEIGHT: pa.array([level.height for level in batch], pa.int32()),
                    WIDTH: pa.array([level.width for level in batch], pa.int32()),
                    DEFECT: defects_of(batch),
                }
            )


class SelectedSource(Source):
    """Some rows of another source, copied to the spool and numbered from 0."""

    def __init__(
        self, source: Source, wanted: Ranges, columns: Sequence[str], spool: Spool
    ) -> None:
        self.file, self.digest, self._spool = source.file, source.digest, spool
        self.types, self.columns, self.is_parsed = source.types, source.columns, source.is_parsed
        self._places, sizes = [], []
        for first, table, _, options in source.read(wanted, columns):
            spans = wanted & [(first, first + len(table))]
            if pieces := [table.slice(start - first, stop - start) for start, stop in spans]:
                self._places.append((spool.put(pa.concat_batches(pieces)), options))
                sizes.append(spans.size)
        self.groups = spans_of(sizes)

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for index in (index for span in wanted for index in self.groups_of(*span)):
            place, options = self._places[index]
            yield Stored(self.groups[index][0], self._spool.get(*place), options=options)


def _record(level: Level) -> str:
    return json.dumps([level.board_field, level.record], default=as_text)


def _field(level: Level, name: str) -> Any:
    return level.fields.get(name if name in level.fields else find_name(level.fields, [name]) or "")


def _up_to_a_batch(levels: Iterator[Level]) -> Iterator[Level]:
    size = 0
    for level in itertools.islice(levels, BATCH_ROWS // 4):
        yield level
        size += sum(map(len, level.rows or ())) + len(level.rows or ())
        size += sum(len(value) for value in level.fields.values() if isinstance(value, str))
        if size > BATCH_BYTES // 4:
            return
