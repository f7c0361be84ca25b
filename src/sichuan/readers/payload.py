"""A chunk as bytes, in the cheapest form that works, and back again on a worker.

Whole row groups go as their file's name where every worker can open that, and else as the bytes
that the file stores. Deals go as their recipe, and any other rows as Arrow. The data comes first,
then a header, then the header's length.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.generate.recipe import Combination
from sichuan.readers.chunker import Chunk
from sichuan.readers.dataset import Dataset
from sichuan.readers.deals import DealsSource, deal
from sichuan.readers.decoder import Decoder
from sichuan.readers.files.access import ReadAccess
from sichuan.readers.files.excerpt import Excerpt
from sichuan.readers.files.input_file import REMOTE_BLOCK
from sichuan.readers.parquet import ParquetSource, RowGroupReader, blocks_of, digest_of, footer_span
from sichuan.readers.sources import Stored
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.errors import InputError
from sichuan.schemas.job import Checksum
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span

_BLOCK = 1 << 19  # a file of up to this size goes whole


class _Piece(msgspec.Struct, tag=True):
    """The rows that a chunk has of one file, from its row `first` on."""

    decoder: Decoder
    first: int


class _Named(_Piece):
    """Row groups of a file that the worker opens."""

    groups: Span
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
    seconds: float
    condemned: bool
    pieces: list[_AnyPiece]


def pack(
    chunk: Chunk, dataset: Dataset, schema: pa.Schema, by_name: bool, compress: bool
) -> Iterator[bytes | memoryview]:
    header = _Header(schema.serialize().to_pybytes(), chunk.seconds, chunk.condemned, [])
    for decoder, (first, table, checksums, own) in chunk.rows or ():
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd" if compress else None)
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_batch(table)
        header.pieces.append(_Arrow(decoder, first, sink.tell(), list(checksums), own))
        yield memoryview(sink.getvalue()).cast("B")
    for index, (first, stop) in () if chunk.rows else dataset.pieces(chunk.span):
        source, decoder = dataset.sources[index], dataset.decoder(index)
        if isinstance(source, DealsSource):
            pieces = source.pieces(Ranges([(first, stop)]))
            header.pieces += [_Deals(decoder, row, each, ids) for each, row, ids in pieces]
            continue
        assert isinstance(source, ParquetSource)
        groups = source.groups_of(first, stop)
        start = decoder, first, (groups.start, groups.stop)
        if by_name:
            header.pieces.append(
                _Named(*start, str(source.file.location), source.version, source.digest)
            )
            continue
        with source.opened() as raw:
            ranges = Ranges([(0, raw.size())])
            if raw.size() > _BLOCK:
                reader = RowGroupReader(raw, decoder.source, decoder.stored_columns)
                ranges = Ranges([*reader.byte_ranges(groups), footer_span(raw)])
            header.pieces.append(_StoredBytes(*start, raw.size(), ranges.spans))
            size = REMOTE_BLOCK if source.file.filesystem else _BLOCK
            yield from (block for span in ranges for _, block in blocks_of(raw, span, size))
    text = msgspec.msgpack.encode(header, enc_hook=_to_plain)
    yield text + len(text).to_bytes(4)


class Payload:
    """A chunk as a worker has received it."""

    def __init__(self, blocks: Blocks) -> None:
        *starts, size = itertools.accumulate(map(len, blocks), initial=0)
        self._data, self._at = Excerpt(size, list(zip(starts, blocks, strict=True))), 0
        length = int.from_bytes(self._data.read_at(4, size - 4))
        text = self._data.read_at(length, size - 4 - length)
        header = msgspec.msgpack.decode(text, type=_Header, dec_hook=_from_plain)
        self.schema = pa.ipc.read_schema(pa.py_buffer(header.schema))
        self.seconds, self.condemned, self._pieces = header.seconds, header.condemned, header.pieces

    def rows(self, access: ReadAccess) -> Iterator[tuple[Decoder, Stored]]:
        """Raises InputError or OSError if a file is out of reach, another one, or damaged."""
        for piece in self._pieces:
            yield from ((piece.decoder, stored) for stored in self._rows_of(piece, access))

    def _rows_of(self, piece: _AnyPiece, access: ReadAccess) -> Iterator[Stored]:
        if isinstance(piece, _Arrow):
            data, self._at = self._data.read_at(piece.size, self._at), self._at + piece.size
            table = pa.ipc.open_stream(data).read_next_batch()
            yield Stored(piece.first, table, piece.checksums, piece.options)
            return
        if isinstance(piece, _Deals):
            yield from deal(piece.decoder.source, piece.combination, piece.first, piece.ids)
            return
        names, groups = (piece.decoder.source, piece.decoder.stored_columns), range(*piece.groups)
        if isinstance(piece, _StoredBytes):
            yield from RowGroupReader(self._excerpt(piece), *names).read(groups, piece.first)
            return
        file, named = access.file(piece.location), piece

        def check() -> None:
            with file.open() as now:
                _require(named, file.version(now) == named.version)

        with file.open() as raw:
            _require(piece, bool(file.filesystem) or digest_of(raw) == piece.digest)
            _require(piece, file.version(raw) == piece.version)
            yield from RowGroupReader(raw, *names).read(groups, piece.first, check)

    def _excerpt(self, piece: _StoredBytes) -> Excerpt:
        blocks = []
        for start, stop in piece.ranges:
            span = self._at, self._at + stop - start
            blocks += [(start + at - self._at, view) for at, view in self._data.views(span)]
            self._at = span[1]
        return Excerpt(piece.size, blocks)


def _require(piece: _Named, is_same: bool) -> None:
    if not is_same:
        raise InputError(f"{piece.location}: this is not the file that the producer has")


def _to_plain(value: Fraction | NDArray[np.int32]) -> object:
    return str(value) if isinstance(value, Fraction) else value.tolist()


def _from_plain(kind: type, value: Any) -> object:
    return Fraction(value) if kind is Fraction else np.array(value, np.int32)
