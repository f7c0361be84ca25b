"""A chunk as bytes, in the cheapest form that works, and back again on a worker.

Parquet goes as its file's name where every worker can open that, and else whole row groups go as
the bytes that the file stores. Deals go as their recipe, and any other rows as Arrow. The data
comes first, then a header, then the header's length.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.generate.recipe import Combination
from sichuan.inputs.chunks.access import ReadAccess
from sichuan.inputs.chunks.chunker import Chunk
from sichuan.inputs.chunks.cursor import Bookmark, Cursor, StoredRows
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.decoder import Decoder
from sichuan.inputs.files.seekable import Excerpt
from sichuan.inputs.formats.columns.deals import DealsSource, dealt_rows
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.formats.columns.row_groups import (
    RowGroupReader,
    blocks_of,
    digest_of,
    footer_span,
)
from sichuan.inputs.sources import Stored
from sichuan.schemas.errors import InputError
from sichuan.schemas.jobs.job import Checksum
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span

_SMALL_FILE = 1 << 19  # a file of up to so many bytes goes whole
_LENGTH_BYTES = 4


class _Piece(msgspec.Struct, tag=True):
    """The rows that a chunk has of one file, from its row `first` on."""

    decoder: Decoder
    first: int


class _Named(_Piece):
    """Row groups of a file that the worker opens. The chunk may have only some of their rows."""

    groups: Span
    stop: int  # the file's row after the last group
    location: str
    version: str
    digest: str


class _StoredBytes(_Piece):
    """Row groups as the ranges of their file that hold them, and its footer."""

    groups: Span
    size: int
    ranges: list[Span]


class _Arrow(_Piece):
    """Rows that the producer has read."""

    size: int
    checksums: list[Checksum]
    options: SolveOptions | None


class _Deals(_Piece):
    """Boards that the worker makes."""

    combination: Combination
    ids: Span


_AnyPiece = _Named | _StoredBytes | _Arrow | _Deals


@dataclass
class _Header:
    """All that a worker needs to know of the job."""

    schema: bytes
    slice_rows: int
    slice_seconds: float
    condemned: bool
    pieces: list[_AnyPiece]


def pack(
    chunk: Chunk, dataset: Dataset, schema: pa.Schema, by_name: bool, compress: bool
) -> Iterator[bytes | memoryview]:
    pieces: list[_AnyPiece] = []
    for item in _packed_rows(chunk, compress) if chunk.rows else _packed(chunk, dataset, by_name):
        if isinstance(item, _AnyPiece):
            pieces.append(item)
        else:
            yield item
    serialized = schema.serialize().to_pybytes()
    header = _Header(serialized, chunk.slice_rows, chunk.slice_seconds, chunk.condemned, pieces)
    text = msgspec.msgpack.encode(header, enc_hook=_to_plain)
    yield text + len(text).to_bytes(_LENGTH_BYTES)


def _packed_rows(chunk: Chunk, compress: bool) -> Iterator[_Arrow | memoryview]:
    """Each piece, and then its data."""
    options = pa.ipc.IpcWriteOptions(compression="zstd" if compress else None)
    for decoder, stored in chunk.rows:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, stored.table.schema, options=options) as writer:
            writer.write_batch(stored.table)
        yield _Arrow(decoder, stored.first, sink.tell(), list(stored.checksums), stored.options)
        yield memoryview(sink.getvalue()).cast("B")


def _packed(chunk: Chunk, dataset: Dataset, by_name: bool) -> Iterator[_AnyPiece | bytes]:
    """The same for rows that the producer has not read."""
    for index, span in dataset.pieces(chunk.span):
        source = dataset.sources[index]
        decoder = dataset.decoder(index)
        if isinstance(source, DealsSource):
            for combination, row, ids in source.pieces(Ranges([span])):
                yield _Deals(decoder, row, combination, ids)
            continue
        assert isinstance(source, ParquetSource)
        groups = source.groups_of(*span)
        first, _ = source.groups[groups[0]]
        _, stop = source.groups[groups[-1]]
        numbers = groups.start, groups.stop
        if by_name:
            location = str(source.file.location)
            yield _Named(decoder, first, numbers, stop, location, source.version, source.digest)
            continue
        assert (first, stop) == span
        with source.opened() as raw:
            ranges = Ranges([(0, raw.size())])
            if raw.size() > _SMALL_FILE:
                ranges = Ranges([*_reader(raw, decoder).byte_ranges(groups), footer_span(raw)])
            yield _StoredBytes(decoder, first, numbers, raw.size(), ranges.spans)
            for byte_range in ranges:
                yield from blocks_of(raw, byte_range)


class Payload:
    """A chunk as a worker has received it."""

    def __init__(self, data: memoryview) -> None:
        self._data = data.toreadonly()  # from the next piece's on
        length = int.from_bytes(data[-_LENGTH_BYTES:])
        text = data[-_LENGTH_BYTES - length : -_LENGTH_BYTES]
        self.header = msgspec.msgpack.decode(text, type=_Header, dec_hook=_from_plain)
        self.schema = pa.ipc.read_schema(pa.py_buffer(self.header.schema))

    def cursor(self, span: Span, access: ReadAccess, bookmark: Bookmark) -> Cursor:
        """It raises InputError or OSError if a file is out of reach, another one, or damaged."""
        pieces = (self._rows(piece, span, access, bookmark) for piece in self.header.pieces)
        return Cursor(itertools.chain.from_iterable(pieces), span)

    def _rows(
        self, piece: _AnyPiece, span: Span, access: ReadAccess, bookmark: Bookmark
    ) -> Iterable[StoredRows]:
        decoder = piece.decoder
        if isinstance(piece, _Named):
            return _wanted_rows(piece, span, access, bookmark)
        if isinstance(piece, _Arrow):
            table = pa.ipc.open_stream(self._take(piece.size)).read_next_batch()
            return [(decoder, Stored(piece.first, table, piece.checksums, piece.options))]
        if isinstance(piece, _Deals):
            batches = dealt_rows(decoder.source, piece.combination, piece.first, piece.ids)
        else:
            blocks = [(start, self._take(stop - start)) for start, stop in piece.ranges]
            reader = _reader(Excerpt(piece.size, blocks), decoder)
            batches = reader.read(range(*piece.groups), piece.first)
        return ((decoder, stored) for stored in batches)

    def _take(self, size: int) -> memoryview:
        taken, self._data = self._data[:size], self._data[size:]
        return taken


def _reader(raw: Any, decoder: Decoder) -> RowGroupReader:
    return RowGroupReader(raw, decoder.source, decoder.stored_columns)


def _wanted_rows(
    piece: _Named, span: Span, access: ReadAccess, bookmark: Bookmark
) -> Iterator[StoredRows]:
    """The rows of the groups that are within a span of the job."""
    whole = piece.decoder.first_row + piece.first, piece.decoder.first_row + piece.stop
    ((start, stop),) = Ranges([whole]) & [span]
    cursor = bookmark.take(piece, start) or Cursor(_named_rows(piece, access), whole)
    yield from cursor.read(start, stop)
    bookmark.keep(piece, cursor)


def _named_rows(piece: _Named, access: ReadAccess) -> Iterator[StoredRows]:
    file = access.file(piece.location)

    def check() -> None:
        with file.open() as now:
            _require(piece, file.version(now) == piece.version)

    with file.open() as raw:
        _require(piece, bool(file.filesystem) or digest_of(raw) == piece.digest)
        _require(piece, file.version(raw) == piece.version)
        for stored in _reader(raw, piece.decoder).read(range(*piece.groups), piece.first, check):
            yield piece.decoder, stored


def _require(piece: _Named, is_same: bool) -> None:
    if not is_same:
        raise InputError(f"{piece.location}: this is not the file that the producer has")


def _to_plain(value: Fraction | NDArray[np.int32]) -> object:
    return str(value) if isinstance(value, Fraction) else value.tolist()


def _from_plain(kind: type, value: Any) -> object:
    return Fraction(value) if kind is Fraction else np.array(value, np.int32)
