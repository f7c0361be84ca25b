"""Keys of records, by which a file that has left is known again inside another.

A record is a level's id and its board. Its key is the same in any format that keeps both.
"""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sichuan.inputs.boards.arrow.forms import list_like
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.decoder import Decoder
from sichuan.inputs.sources import Stored
from sichuan.schemas.columns import by_form, plain_values
from sichuan.schemas.jobs.chunks import BOARD


def first_record(decoder: Decoder, stored: Stored) -> str | None:
    """The key of a file's first record, if these rows begin with it."""
    if stored.first > 0:
        return None
    keys = _keys(decoder, stored.table.slice(0, 1))
    return keys[0] if keys else None


def find_records(dataset: Dataset, wanted: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """For each file, what `wanted` has for the keys that it holds."""
    found: dict[str, set[str]] = {source.file.name: set() for source in dataset.sources}
    for decoder, stored in dataset.read(dataset.rows):
        keys = wanted.keys() & _keys(decoder, stored.table)
        found[decoder.source].update(*(wanted[key] for key in keys))
    return {name: sorted(values) for name, values in found.items()}


def _keys(decoder: Decoder, table: pa.RecordBatch) -> list[str]:
    """The keys of some rows, in any order. A row without a board has none."""
    ids = _as_bytes(decoder.column(table, decoder.kept.get("id")))
    keys: list[str] = []
    for places, boards in by_form(decoder.boards(table)[BOARD]):
        records = pc.binary_join_element_wise(ids.take(places), _joined(boards), b"\n")
        keys += map(xxhash.xxh3_64_hexdigest, records.drop_null().to_pylist())
    return keys


def _as_bytes(ids: pa.Array) -> pa.Array:
    if not (pa.types.is_integer(ids.type) or pa.types.is_string(ids.type)):
        ids = pa.array([None if each is None else str(each) for each in plain_values(ids)])
    return ids.cast(pa.string()).cast(pa.binary()).fill_null(b"")


def _joined(boards: pa.Array) -> pa.Array:
    """Each board as one text, with `/` between its rows."""
    if not pa.types.is_nested(boards.type):
        return boards.cast(pa.binary())
    rows = boards.flatten()
    if pa.types.is_nested(rows.type):
        rows = pc.binary_join(rows.cast(pa.list_(pa.string())), ",")
    return pc.binary_join(list_like(boards, rows.cast(pa.binary())), b"/")
