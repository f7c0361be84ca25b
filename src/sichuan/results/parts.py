"""A part: consecutive result rows as one Parquet file, whose footer says all about them."""

import base64
import importlib.metadata
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.results.storage import Location, open_file
from sichuan.results.tally import Tally
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.columns import METADATA_KEY
from sichuan.schemas.job import Checksum
from sichuan.schemas.ranges import Span

RELEASE = importlib.metadata.version("sichuan")
FIRST_RELEASE = "0.1.0"  # its parts name no release, and have their notes in files beside them
# These reach the writer as dictionaries, which it stores without looking at each row's text.
REPETITIVE = ["source", "status", "worker", "error", "message"]
_GROUP_BYTES = 1 << 24
_NOTE_KEY = b"sichuan.part"


@dataclass
class PartNote:
    """What is known about some result rows without reading them. It adds up."""

    tally: Tally = field(default_factory=Tally)
    checksums: set[Checksum] = field(default_factory=set)  # of the input that they came from

    def add(self, other: "PartNote") -> None:
        self.tally.add(other.tally)
        self.checksums |= other.checksums

    def to_dict(self) -> dict[str, Any]:
        return {"tally": self.tally.to_dict(), "checksums": sorted(self.checksums)}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        checksums = {Checksum(*checksum) for checksum in values.get("checksums", ())}
        return cls(Tally.from_dict(values["tally"]), checksums)


@dataclass(frozen=True)
class Part:
    """A part that is stored, and whose footer is sound."""

    path: Location
    span: Span
    footer: pq.FileMetaData

    @classmethod
    def at(cls, path: Location) -> Self | None:
        try:
            with open_file(path, whole=False) as file:
                footer = pq.read_metadata(file)
            groups = map(footer.row_group, range(footer.num_row_groups))
            rows = [group.column(0).statistics for group in groups if group.num_rows]
            first, stop = (rows[0].min, rows[-1].max + 1) if rows else (0, 0)
        except (OSError, pa.ArrowException, AttributeError, TypeError):
            return None
        return cls(path, (first, stop), footer) if stop - first == footer.num_rows else None

    @property
    def stamp(self) -> dict[str, Any]:
        return stamp_of(self.footer.metadata)

    @property
    def schema(self) -> pa.Schema:
        return self.footer.schema.to_arrow_schema().remove_metadata()

    @property
    def note(self) -> PartNote | None:
        return note_in(self.footer)


def stamp_of(metadata: dict[bytes, bytes] | None) -> dict[str, Any]:
    """What a file says of the job that wrote it."""
    return json.loads((metadata or {}).get(METADATA_KEY, "{}"))


def note_in(footer: pq.FileMetaData) -> PartNote | None:
    text = (footer.metadata or {}).get(_NOTE_KEY)
    return PartNote.from_dict(json.loads(text)) if text else None


def footer_of(data: Blocks) -> pq.FileMetaData:
    """That of a part in memory, without joining all its blocks."""
    tail, *before = reversed(data)
    while before and len(tail) < 12 + int.from_bytes(tail[-8:-4], "little"):
        tail = b"".join([before.pop(0), tail])
    return pq.read_metadata(pa.BufferReader(tail))


def open_part(file: Any, encoded: bool = True) -> pq.ParquetFile:
    """If `encoded`, repetitive text is read as dictionaries."""
    options = {
        "read_dictionary": REPETITIVE if encoded else None,
        "page_checksum_verification": True,
    }
    return pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20, **options)


def with_dictionaries(schema: pa.Schema) -> pa.Schema:
    """A schema whose repetitive columns have room for the values of any number of batches."""
    text = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(f.with_type(text) if f.name in REPETITIVE else f for f in schema)


def in_row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Batches of one schema, gathered into tables of a good size for a row group."""

    def table() -> pa.Table:
        """One copy of many small batches costs less than handling each."""
        return pa.Table.from_batches(
            [pa.concat_batches(held)] if len(held) > 1 + rows // 4096 else held
        )

    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if size >= _GROUP_BYTES:
            yield table()
            held, rows, size = [], 0, 0
    if held:
        yield table()


def write_part(sink: Any, schema: pa.Schema, tables: Iterable[pa.Table], note: PartNote) -> None:
    """Write each table as a row group, and then the note as it stands after the last.

    Readers see `schema`, with plain strings.
    """
    physical = with_dictionaries(schema)
    whole_numbers = [field.name for field in schema if field.type in (pa.int32(), pa.int64())]
    with pq.ParquetWriter(
        sink,
        physical,
        compression="zstd",
        compression_level=1,
        use_dictionary=REPETITIVE,
        column_encoding=dict.fromkeys(whole_numbers, "DELTA_BINARY_PACKED"),
        write_statistics=["row"],
        write_batch_size=1 << 14,
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        for table in tables:
            writer.write_table(table.select(schema.names).cast(physical).unify_dictionaries())
        stamp = stamp_of(schema.metadata) | {"releases": sorted(note.tally.counts["releases"])}
        schema = schema.with_metadata((schema.metadata or {}) | {METADATA_KEY: json.dumps(stamp)})
        text = json.dumps(note.to_dict(), separators=(",", ":"))
        hidden = {b"ARROW:schema": base64.b64encode(schema.serialize()), _NOTE_KEY: text}
        writer.add_key_value_metadata(schema.metadata | hidden)
