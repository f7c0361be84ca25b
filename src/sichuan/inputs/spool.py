"""Files that can only be read from the start, parsed once into a temporary Arrow file.

A job needs its row count and its schema before the first chunk, and reads rows again after a
fault. The spool gives text, sheets and Arrow streams what Parquet has by itself.
"""

import os
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.sources import Source, Stored
from sichuan.schemas.errors import JobError, cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span

UNNAMED = "\0id"  # the column of ids, in a file that has none


class Spool:
    """Arrow batches in one nameless file, which goes when its process does."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._size = 0

    def put(self, batch: pa.RecordBatch) -> Span:
        """The bytes of the file that now hold the batch."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        data = memoryview(sink.getvalue())
        start = self._size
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
        return start, self._size

    def get(self, start: int, stop: int) -> pa.RecordBatch:
        assert self._descriptor is not None
        data = os.pread(self._descriptor, stop - start, start)
        return pa.ipc.open_stream(data).read_next_batch()


class SpooledSource(Source):
    """A file that was read once, from its start, into the spool."""

    def __init__(self, file: InputFile, spool: Spool, stage: Source | None = None) -> None:
        """`stage` is the same file, if that has been opened already."""
        self.file = replace(file, copy=None)
        self.stamp, self.digest = (stage.stamp, stage.digest) if stage else file.stamp_and_digest()
        self.groups = []
        self._spool = spool
        self._batches: list[tuple[Span, SolveOptions | None]] = []  # one for each group

    def add(self, batch: pa.RecordBatch, options: SolveOptions | None = None) -> None:
        self._batches.append((self._spool.put(batch), options))
        self.groups.append((self.rows, self.rows + len(batch)))

    def fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Add all of the file's rows, and note their types and whether they have ids."""
        types = defaultdict[str, set[pa.DataType]](set)
        unnamed = 0
        for batch in batches:
            self.add(batch)
            for field in batch.schema:
                types[field.name].add(field.type)
            ids = self.roles.fields.setdefault("id", UNNAMED)
            if ids not in self.file.partitions:
                unnamed += batch[ids].null_count if ids in batch.schema.names else len(batch)
        self.has_unnamed = unnamed > 0
        self.has_named = unnamed < self.rows
        self.types |= types

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for index in sorted({index for span in wanted for index in self.groups_of(*span)}):
            first, _ = self.groups[index]
            extent, options = self._batches[index]
            batch = self._spool.get(*extent)
            present = [name for name in columns if name in batch.schema.names]
            yield Stored(first, batch.select(present), options=options)


def selection_of(source: Source, wanted: Ranges, columns: Sequence[str], spool: Spool) -> Source:
    """Some rows of a source, copied to the spool and numbered from 0."""
    selection = SpooledSource(source.file, spool, source)
    selection.types = source.types
    selection.roles = source.roles
    selection.waived = source.waived
    selection.profile = source.profile
    for stored in source.read(wanted, columns):
        if tables := [piece.table for piece in stored.within(wanted)]:
            selection.add(pa.concat_batches(tables), stored.options)
    return selection
