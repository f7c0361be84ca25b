"""Arrow IPC files and streams."""

import itertools
from collections.abc import Iterator

import pyarrow as pa

from sichuan.inputs.boards.arrow.batching import rebatch
from sichuan.inputs.boards.arrow.forms import as_binary
from sichuan.inputs.boards.arrow.range_index import RangeIndex
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.spool import Spool, SpooledSource

_FILE_SIGNATURE = b"ARROW1"  # a stream has none


class IpcSource(SpooledSource):
    """A file whose batches are Arrow already, but cannot be counted without reading them."""

    def __init__(self, file: InputFile, spool: Spool) -> None:
        super().__init__(file, spool)
        with file.reading_errors("it may be cut short, or not be Arrow IPC"), file.open() as raw:
            schema, stored = open_ipc(raw)
            stored = map(_checked, stored)
            if index := _index_of(file, schema):
                schema, stored = schema.append(index.field), _with_index(stored, index)
            batches = rebatch(stored)
            first = list(itertools.islice(batches, 1))
            self.find_roles(schema, is_empty=not first)
            self.fill(itertools.chain(first, batches))


def open_ipc(raw: pa.NativeFile) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    if raw.read_at(len(_FILE_SIGNATURE), 0) == _FILE_SIGNATURE:
        reader = pa.ipc.open_file(raw)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    raw.seek(0)
    stream = pa.ipc.open_stream(raw)
    return stream.schema, stream


def _index_of(file: InputFile, schema: pa.Schema) -> RangeIndex | None:
    if b"pandas" not in (schema.metadata or {}):
        return None
    with file.open() as raw:
        return RangeIndex.of(schema, sum(map(len, open_ipc(raw)[1])))


def _with_index(batches: Iterator[pa.RecordBatch], index: RangeIndex) -> Iterator[pa.RecordBatch]:
    row = 0
    for batch in batches:
        yield index.added_to(batch, row)
        row += len(batch)


def _checked(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Raises if a buffer is damaged, which Arrow does not check unasked. Text need not be UTF-8."""
    for column in batch.columns:
        column.view(as_binary(column.type)).validate(full=True)
    return batch
