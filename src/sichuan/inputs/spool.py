"""Files that can only be read from the start, parsed once into a temporary Arrow file.

A job needs its row count and its schema before the first chunk, and reads rows again after a
fault. The spool gives text, sheets and Arrow streams what Parquet has by itself.
"""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.sources import Source, Stored, consecutive_spans
from sichuan.schemas.errors import JobError, cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges

UNNAMED = "\0id"  # the column of ids, in a file that has none


class Extent(NamedTuple):
    """The bytes of the spool that hold one batch."""

    start: int
    size: int


class Spool:
    """Arrow batches in one nameless file, which goes when its process does."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._size = 0

    def put(self, batch: pa.RecordBatch) -> Extent:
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
        return Extent(start, len(data))

    def get(self, extent: Extent) -> pa.RecordBatch:
        assert self._descriptor is not None
        data = os.pread(self._descriptor, extent.size, extent.start)
        return pa.ipc.open_stream(data).read_next_batch()


class SpooledSource(Source):
    """A file that was read once, from its start, into the spool."""

    def __init__(self, file: InputFile, spool: Spool, stage: Source | None = None) -> None:
        """`stage` is the same file, if that has been opened already."""
        self.file = replace(file, copy=None)
        self.stamp, self.digest = (stage.stamp, stage.digest) if stage else file.stamp_and_digest()
        self._spool = spool
        self._extents: list[Extent] = []  # of each group
        self._types_seen: dict[str, set[pa.DataType]] = {}  # by column, over all batches

    def fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        sizes = []
        unnamed = 0
        for batch in batches:
            self._extents.append(self._spool.put(batch))
            sizes.append(len(batch))
            for field in batch.schema:
                self._types_seen.setdefault(field.name, set()).add(field.type)
            self.roles.fields.setdefault("id", UNNAMED)
            unnamed += self._count_unnamed(batch)
        self.groups = consecutive_spans(sizes)
        self.has_unnamed |= unnamed > 0
        self.has_named = unnamed < self.rows or self.roles.get("id") in self.file.partitions
        self.types |= {name: min(types, key=str) for name, types in self._types_seen.items()}

    def _count_unnamed(self, batch: pa.RecordBatch) -> int:
        """How many of these levels have no id."""
        column = self.roles.fields["id"]
        if column in self.file.partitions:
            return 0
        return batch[column].null_count if column in batch.schema.names else len(batch)

    def types_of(self, name: str) -> set[pa.DataType]:
        types = self._types_seen.get(name) or super().types_of(name)
        if name == self.roles.get("id") and self.has_unnamed:
            return types | {pa.string()}  # for the ids that are made up
        return types

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for (start, stop), extent in zip(self.groups, self._extents, strict=True):
            if wanted & [(start, stop)]:
                batch = self._spool.get(extent)
                yield Stored(start, batch.select([n for n in columns if n in batch.schema.names]))


class SelectedSource(Source):
    """Some rows of another source, copied to the spool and numbered from 0."""

    def __init__(
        self, source: Source, wanted: Ranges, columns: Sequence[str], spool: Spool
    ) -> None:
        self.file = source.file
        self.digest = source.digest
        self.types = source.types
        self.roles = source.roles
        self.waived = source.waived
        self.profile = source.profile
        self._spool = spool
        self._batches: list[tuple[Extent, SolveOptions | None]] = []  # one for each group
        sizes = []
        for stored in source.read(wanted, columns):
            if tables := [piece.table for piece in stored.within(wanted)]:
                batch = pa.concat_batches(tables)
                self._batches.append((spool.put(batch), stored.options))
                sizes.append(len(batch))
        self.groups = consecutive_spans(sizes)

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for span in wanted:
            for index in self.groups_of(*span):
                first, _ = self.groups[index]
                extent, options = self._batches[index]
                yield Stored(first, self._spool.get(extent), options=options)
