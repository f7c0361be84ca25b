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
from sichuan.inputs.files.input_file import REMOTE_BLOCK
from sichuan.inputs.files.seekable import Excerpt
from sichuan.inputs.formats.columns.deals import DealsSource, dealt_rows
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.formats.columns.row_groups import (
    RowGroupReader,
    blocks_of,
    digest_of,
    footer_span,
)
from sichuan.inputs.sources import Source, Stored
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.errors import InputError
from sichuan.schemas.job import Checksum
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span

_BLOCK = 1 << 19  # a file of up to this size goes whole
_LENGTH_BYTES = 4


class _Piece(msgspec.Struct, tag=True):
    """The rows that a chunk has of one file, from its row `first` on."""

    decoder: Decoder
    first: int


class _Named(_Piece):
    """Row groups of a file that the worker opens. Only the `wanted` rows of the job are solved."""

    groups: Span
    stop: int  # the file's row after the last group
    location: str
    version: str
    digest: str
    wanted: Span | None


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
    if chunk.rows:
        for rows in chunk.rows:
            yield _pack_arrow(rows, compress, pieces)
    else:
        for index, span in dataset.pieces(chunk.span):
            yield from _pack_source(
                dataset.sources[index], dataset.decoder(index), span, by_name, pieces
            )
    serialized = schema.serialize().to_pybytes()
    header = _Header(serialized, chunk.slice_rows, chunk.slice_seconds, chunk.condemned, pieces)
    text = msgspec.msgpack.encode(header, enc_hook=_to_plain)
    yield text + len(text).to_bytes(_LENGTH_BYTES)


def _pack_arrow(rows: StoredRows, compress: bool, pieces: list[_AnyPiece]) -> memoryview:
    decoder, stored = rows
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd" if compress else None)
    with pa.ipc.new_stream(sink, stored.table.schema, options=options) as writer:
        writer.write_batch(stored.table)
    pieces.append(
        _Arrow(decoder, stored.first, sink.tell(), list(stored.checksums), stored.options)
    )
    return memoryview(sink.getvalue()).cast("B")


def _pack_source(
    source: Source, decoder: Decoder, span: Span, by_name: bool, pieces: list[_AnyPiece]
) -> Iterator[bytes]:
    """`span` counts the source's own rows."""
    if isinstance(source, DealsSource):
        for combination, row, ids in source.pieces(Ranges([span])):
            pieces.append(_Deals(decoder, row, combination, ids))
        return
    assert isinstance(source, ParquetSource)
    groups = source.groups_of(*span)
    first, _ = source.groups[groups[0]]
    _, stop = source.groups[groups[-1]]
    numbers = groups.start, groups.stop
    if by_name:
        file = str(source.file.location), source.version, source.digest
        wanted = decoder.first_row + span[0], decoder.first_row + span[1]
        pieces.append(_Named(decoder, first, numbers, stop, *file, wanted))
        return
    assert (first, stop) == span
    with source.opened() as raw:
        ranges = Ranges([(0, raw.size())])
        if raw.size() > _BLOCK:
            reader = RowGroupReader(raw, decoder.source, decoder.stored_columns)
            ranges = Ranges([*reader.byte_ranges(groups), footer_span(raw)])
        pieces.append(_StoredBytes(decoder, first, numbers, raw.size(), ranges.spans))
        size = REMOTE_BLOCK if source.file.filesystem else _BLOCK
        for byte_range in ranges:
            yield from (block for _, block in blocks_of(raw, byte_range, size))


class Payload:
    """A chunk as a worker has received it."""

    def __init__(self, blocks: Blocks) -> None:
        *starts, size = itertools.accumulate(map(len, blocks), initial=0)
        self._data = Excerpt(size, list(zip(starts, blocks, strict=True)))
        self._at = 0  # where the data of the next piece starts
        header_end = size - _LENGTH_BYTES
        length = int.from_bytes(self._data.read_at(_LENGTH_BYTES, header_end))
        text = self._data.read_at(length, header_end - length)
        self.header = msgspec.msgpack.decode(text, type=_Header, dec_hook=_from_plain)
        self.schema = pa.ipc.read_schema(pa.py_buffer(self.header.schema))

    def rows(self, access: ReadAccess, bookmark: Bookmark) -> Iterator[StoredRows]:
        """Raises InputError or OSError if a file is out of reach, another one, or damaged."""
        for piece in self.header.pieces:
            if isinstance(piece, _Named):
                yield from _wanted_rows(piece, access, bookmark)
            else:
                yield from ((piece.decoder, stored) for stored in self._rows_of(piece))

    def _rows_of(self, piece: _StoredBytes | _Arrow | _Deals) -> Iterable[Stored]:
        if isinstance(piece, _Deals):
            return dealt_rows(piece.decoder.source, piece.combination, piece.first, piece.ids)
        if isinstance(piece, _StoredBytes):
            return _reader(self._excerpt(piece), piece).read(range(*piece.groups), piece.first)
        data = self._data.read_at(piece.size, self._at)
        self._at += piece.size
        table = pa.ipc.open_stream(data).read_next_batch()
        return [Stored(piece.first, table, piece.checksums, piece.options)]

    def _excerpt(self, piece: _StoredBytes) -> Excerpt:
        blocks = []
        for start, stop in piece.ranges:
            end = self._at + stop - start
            views = self._data.views((self._at, end))
            blocks += [(start + at - self._at, view) for at, view in views]
            self._at = end
        return Excerpt(piece.size, blocks)


def _reader(raw: Any, piece: _Piece) -> RowGroupReader:
    return RowGroupReader(raw, piece.decoder.source, piece.decoder.stored_columns)


def _wanted_rows(piece: _Named, access: ReadAccess, bookmark: Bookmark) -> Iterator[StoredRows]:
    assert piece.wanted
    start, stop = piece.wanted
    groups = msgspec.structs.replace(piece, wanted=None)
    span = piece.decoder.first_row + piece.first, piece.decoder.first_row + piece.stop
    cursor = bookmark.take(groups, start) or Cursor(_named_rows(groups, access), span)
    yield from cursor.read(start, stop)
    bookmark.keep(groups, cursor)


def _named_rows(piece: _Named, access: ReadAccess) -> Iterator[StoredRows]:
    file = access.file(piece.location)

    def check() -> None:
        with file.open() as now:
            _require(piece, file.version(now) == piece.version)

    with file.open() as raw:
        _require(piece, bool(file.filesystem) or digest_of(raw) == piece.digest)
        _require(piece, file.version(raw) == piece.version)
        for stored in _reader(raw, piece).read(range(*piece.groups), piece.first, check):
            yield piece.decoder, stored


def _require(piece: _Named, is_same: bool) -> None:
    if not is_same:
        raise InputError(f"{piece.location}: this is not the file that the producer has")


def _to_plain(value: Fraction | NDArray[np.int32]) -> object:
    return str(value) if isinstance(value, Fraction) else value.tolist()


def _from_plain(kind: type, value: Any) -> object:
    return Fraction(value) if kind is Fraction else np.array(value, np.int32)
