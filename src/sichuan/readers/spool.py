"""Files that can only be read from the start, parsed once into a temporary Arrow file.

A job needs its row count and its schema before the first chunk, and reads rows again after a
fault. The spool gives text, sheets and Arrow streams what Parquet has by itself.
"""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sichuan.readers.files.input_file import InputFile
from sichuan.readers.sources import Source, Stored, spans_of
from sichuan.schemas.errors import JobError, cause_of
from sichuan.schemas.ranges import Ranges

UNNAMED = "\0id"  # the column of ids, in a file that has none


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
    """A file that was read once, from its start, into the spool."""

    def __init__(self, file: InputFile, spool: Spool) -> None:
        self.file, self._spool = replace(file, copy=None), spool
        self.stamp, self.digest = file.stamp_and_digest()
        self._places: list[tuple[int, int]] = []
        self._seen: dict[str, set[pa.DataType]] = {}

    def fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        sizes, named = [], 0
        for batch in batches:
            self._places.append(self._spool.put(batch))
            sizes.append(len(batch))
            for field in batch.schema:
                self._seen.setdefault(field.name, set()).add(field.type)
            ids = self.roles.fields.setdefault("id", UNNAMED)
            if ids not in self.file.partitions:
                unnamed = batch[ids].null_count if ids in batch.schema.names else len(batch)
                self.has_unnamed |= unnamed > 0
                named += len(batch) - unnamed
        self.has_named = named > 0 or self.roles.get("id") in self.file.partitions
        self.groups = spans_of(sizes)
        self.types |= {name: min(types, key=str) for name, types in self._seen.items()}

    def types_of(self, name: str) -> set[pa.DataType]:
        types = self._seen.get(name) or super().types_of(name)
        return types | {pa.string()} if name == self.roles.get("id") and self.has_unnamed else types

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        for span, place in zip(self.groups, self._places, strict=True):
            if wanted & [span]:
                batch = self._spool.get(*place)
                yield Stored(span[0], batch.select([n for n in columns if n in batch.schema.names]))


class SelectedSource(Source):
    """Some rows of another source, copied to the spool and numbered from 0."""

    def __init__(
        self, source: Source, wanted: Ranges, columns: Sequence[str], spool: Spool
    ) -> None:
        self.file, self.digest, self._spool = source.file, source.digest, spool
        self.types, self.roles, self.is_parsed = source.types, source.roles, source.is_parsed
        self.profile = source.profile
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
