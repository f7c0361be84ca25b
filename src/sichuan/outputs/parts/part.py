"""A part: consecutive result rows as one Parquet file, whose footer says all about them."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.storage import Location, open_file
from sichuan.schemas.columns import METADATA_KEY
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.ranges import Ranges

# These reach the writer as dictionaries, which it stores without looking at each row's text.
REPETITIVE = ["source", "status", "worker", "error", "message"]
_COORDINATES = [f"moves.list.element.{name}" for name in ("row1", "column1", "row2", "column2")]
_GROUP_BYTES = 1 << 24
_SMALL_BATCH_ROWS = 4096
_NOTE_KEY = b"sichuan.part"
_ROWS_KEY = b"sichuan.rows"  # in a part that has gaps, its spans


@dataclass(frozen=True)
class Part:
    """A part that is stored."""

    path: Location
    footer: pq.FileMetaData

    @classmethod
    def at(cls, path: Location) -> Self | None:
        """None unless it is one of a job's, and its footer is sound."""
        with suppress(AttributeError, TypeError, ValueError):
            footer = _footer_at(path)
            part = cls(path, footer) if footer else None
            if part and "fingerprint" in part.stamp and part.rows.size == part.footer.num_rows:
                return part
        return None

    @cached_property
    def rows(self) -> Ranges:
        if spans := (self.footer.metadata or {}).get(_ROWS_KEY):
            return Ranges(map(tuple, json.loads(spans)))
        groups = map(self.footer.row_group, range(self.footer.num_row_groups))
        bounds = [group.column(0).statistics for group in groups if group.num_rows]  # of `row`
        return Ranges([(bounds[0].min, bounds[-1].max + 1)] if bounds else [])

    def is_named_for(self, row: int) -> bool:
        """A part is called after its first row, and keeps that name if a sync removes the row."""
        first = first_row_of(self.rows)
        return row == first or (row < first and _ROWS_KEY in self.footer.metadata)

    @property
    def stamp(self) -> dict[str, Any]:
        return stamp_of(self.footer.metadata)

    @property
    def schema(self) -> pa.Schema:
        return self.footer.schema.to_arrow_schema().remove_metadata()


def first_row_of(rows: Ranges) -> int:
    """The row that a new part is named after. For a part without rows that is 0."""
    return next((first for first, _ in rows), 0)


def _footer_at(path: Location) -> pq.FileMetaData | None:
    with suppress(OSError, pa.ArrowException), open_file(path, whole=False) as file:
        return pq.read_metadata(file)
    return None


def is_foreign(path: Location) -> bool:
    """Whether a file is sound Parquet that no job wrote."""
    footer = _footer_at(path)
    return footer is not None and METADATA_KEY not in (footer.metadata or {})


def is_among(row_numbers: NDArray[np.int64], rows: Ranges) -> NDArray[np.bool_]:
    """A row is in a span if an odd number of the spans' edges lie at or before it."""
    edges = np.array(rows.spans, np.int64).ravel()
    return np.searchsorted(edges, row_numbers, "right") % 2 == 1


def stamp_of(metadata: dict[bytes, bytes] | None) -> dict[str, Any]:
    """What a file says of the job that wrote it."""
    return json.loads((metadata or {}).get(METADATA_KEY, "{}"))


def note_in(footer: pq.FileMetaData) -> PartNote | None:
    text = (footer.metadata or {}).get(_NOTE_KEY)
    return PartNote.from_dict(json.loads(text)) if text else None


def open_part(file: Any, encoded: bool = True) -> pq.ParquetFile:
    """If `encoded`, repetitive text is read as dictionaries."""
    options = {
        "read_dictionary": REPETITIVE if encoded else None,
        "page_checksum_verification": True,
    }
    return pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20, **options)


@contextmanager
def read_part(path: Location, encoded: bool = True, whole: bool = True) -> Iterator[pq.ParquetFile]:
    try:
        with open_file(path, whole) as file:
            yield open_part(file, encoded)
    except (OSError, pa.ArrowException) as error:
        raise unreadable(path, cause_of(error)) from None


def unreadable(path: Location, cause: str) -> InputError:
    advice = "remove it and run the job's command again to solve its rows anew"
    return InputError(f"{path}: cannot be read ({cause}); {advice}")


def with_dictionaries(schema: pa.Schema) -> pa.Schema:
    """A schema whose repetitive columns have room for the values of any number of batches."""
    text = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(f.with_type(text) if f.name in REPETITIVE else f for f in schema)


def in_row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Batches of one schema, gathered into tables of a good size for a row group."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= _GROUP_BYTES:
            yield _as_table(held)
            held = []
            size = 0
    if held:
        yield _as_table(held)


def _as_table(batches: list[pa.RecordBatch]) -> pa.Table:
    """One copy of many small batches costs less than handling each."""
    are_small = len(batches) > 1 + sum(map(len, batches)) // _SMALL_BATCH_ROWS
    return pa.Table.from_batches([pa.concat_batches(batches)] if are_small else batches)


def write_part(
    sink: Any,
    schema: pa.Schema,
    tables: Iterable[pa.Table],
    note: PartNote,
    rows: Ranges | None = None,
) -> None:
    """Write each table as a row group, and then the note as it stands after the last.

    Readers see `schema`, with plain strings. `rows` are given where they may have gaps.
    """
    physical = with_dictionaries(schema)
    whole_numbers = [field.name for field in schema if field.type in (pa.int32(), pa.int64())]
    with pq.ParquetWriter(
        sink,
        physical,
        compression="zstd",
        compression_level=1,
        use_dictionary=[*REPETITIVE, *_COORDINATES],
        column_encoding=dict.fromkeys(whole_numbers, "DELTA_BINARY_PACKED"),
        write_statistics=["row"],
        write_batch_size=1 << 14,
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        for table in tables:
            writer.write_table(table.select(schema.names).cast(physical).unify_dictionaries())
        writer.add_key_value_metadata(_footer_metadata(schema, note, rows))


def _footer_metadata(schema: pa.Schema, note: PartNote, rows: Ranges | None) -> dict[bytes, Any]:
    """The note and the rows stand outside the stored schema, so readers' tables lack them."""
    stamp = stamp_of(schema.metadata) | {
        "releases": sorted(note.tally.counts["releases"], key=natural_order)
    }
    schema = schema.with_metadata((schema.metadata or {}) | {METADATA_KEY: json.dumps(stamp)})
    text = json.dumps(note.to_dict(), separators=(",", ":"))
    hidden = {b"ARROW:schema": base64.b64encode(schema.serialize()), _NOTE_KEY: text}
    if rows:
        hidden[_ROWS_KEY] = json.dumps(rows.spans)
    return schema.metadata | hidden
