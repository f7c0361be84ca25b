"""Choosing result rows, and writing any rows as Parquet, CSV or JSON Lines."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from sichuan.results.parts import in_row_groups
from sichuan.results.ranking import hardness, highest
from sichuan.results.reader import OutputReader
from sichuan.results.storage import Location, atomic_write, is_within, listed, listing
from sichuan.results.targets import Target, parquet_mark
from sichuan.schemas.columns import as_text, plain_values, python_values
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import Job

ENDINGS = (".parquet", ".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_GROUPS_PER_FILE = 32
# A spreadsheet would run a cell that starts like this. Readers of CSV take the added quote off.
_FORMULA = r"^(['\s\pZ]*[-=+@]|'*[\t\r])"


def chosen_rows(
    results: OutputReader, statuses: list[str], hardest: int | None, sort_by: str | None = None
) -> Iterator[pa.RecordBatch]:
    plain = [field.name for field in results.schema if not pa.types.is_nested(field.type)]
    if sort_by is not None and sort_by not in plain:
        raise UsageError(
            f"--sort-by {sort_by}: {results.output.path} has no such column of plain values; "
            f"use one of {', '.join(plain)}"
        )
    batches = results.batches()
    if statuses:
        batches = (batch.filter(pc.is_in(batch["status"], pa.array(statuses))) for batch in batches)
    batches = batches if hardest is None else _hardest(batches, hardest)
    return batches if sort_by is None else _sorted(batches, sort_by)


def _sorted(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[pa.RecordBatch]:
    """Lowest first and nulls last. Taking from a table would join its chunks, past 2 GB of text."""
    if not (held := list(batches)):
        return
    keys = pa.chunked_array([batch[name] for batch in held])
    keys = keys.cast(keys.type.value_type) if pa.types.is_dictionary(keys.type) else keys
    order, starts = (
        pc.sort_indices(keys).to_numpy().astype(np.int64),
        np.cumsum([0, *map(len, held)]),
    )
    size = max(1, (1 << 27) * len(order) // max(sum(batch.nbytes for batch in held), 1))
    for first in range(0, len(order), size):
        rising = np.sort(wanted := order[first : first + size])
        pieces = np.split(rising, rising.searchsorted(starts[1:-1]))
        own = (batch.take(rows - at) for batch, rows, at in zip(held, pieces, starts, strict=False))
        yield pa.concat_batches(list(own)).take(rising.searchsorted(wanted))


def _hardest(batches: Iterable[pa.RecordBatch], count: int) -> Iterator[pa.RecordBatch]:
    def best(held: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
        table = pa.Table.from_batches(held)
        return table.take(highest(hardness(table), count)).to_batches(1 << 14)

    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        if rows > 2 * count + (1 << 14):
            held, rows = best(held), count
    return iter(best(held) if held else [])


def check_target(target: Location, results: OutputReader) -> None:
    """Refuse a target that is of no known format, or that would spoil something."""
    if target.suffix.lower() not in ("", *ENDINGS):
        raise UsageError(f"{target}: the ending names no format; use one of {' '.join(ENDINGS)}")
    if _is_input(target, results.job):
        raise UsageError(f"{target}: this is the job's input; export to another place")
    output = results.output
    own = (output.results, output.state, output.summary_file)
    if any(is_within(target.resolve(), path.resolve()) for path in own):
        raise UsageError(f"{target}: this is part of the output itself; export to another place")
    if not target.suffix and target.exists() and (not target.is_dir() or listing(target)):
        raise UsageError(f"{target}: something is there already; name a new or empty folder")


def _is_input(target: Location, job: Job) -> bool:
    """By its place, or by its name and size if the input has moved."""
    namesakes = [name for name in job.files if Path(name).name == target.resolve().name]
    size = (file := listed(target)) and file.size
    if any(job.files[name].startswith(f"{size}:") for name in namesakes):
        return True
    scheme, mark, root = job.root.rpartition("://")
    resolve = os.path.normpath if mark else os.path.realpath
    return any(
        scheme + mark + resolve(os.path.join(root, name)) == str(target.resolve())
        for name in namesakes
    )


def write_rows(target: Target, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Write a file in the format of its ending. A path with no ending is a folder of Parquet."""
    ending = target.path.suffix.lower()
    if not ending:
        groups = enumerate(_row_groups(batches, schema))
        for number, run in itertools.groupby(groups, lambda group: group[0] // _GROUPS_PER_FILE):
            with atomic_write(target.path / f"rows-{number:05}.parquet") as file:
                _write_parquet(file, schema, (table for _, table in run))
        return
    with target.open() as file:
        if ending == ".parquet":
            _write_parquet(file, schema, _row_groups(batches, schema))
        elif ending in (".csv", ".tsv"):
            _write_csv(file, schema, batches, "," if ending == ".csv" else "\t")
        else:
            _write_json(file, batches, as_array=ending == ".json")


def _row_groups(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    tables = in_row_groups(batches)
    return itertools.chain([next(tables, schema.empty_table())], tables)


def _write_parquet(file: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    # Boards seldom repeat, so a dictionary would only be built and thrown away.
    with pq.ParquetWriter(file, schema.remove_metadata(), use_dictionary=False) as writer:
        rows = 0
        for table in tables:
            writer.write_table(table)
            rows += len(table)
        writer.add_key_value_metadata(parquet_mark(rows, schema))


def _write_csv(
    file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch], delimiter: str
) -> None:
    def spelled(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch([_csv_column(column) for column in batch.columns], names=names)

    names = _csv_column(pa.array(schema.names)).to_pylist()
    empty = pa.RecordBatch.from_pylist([], schema)
    options = csv.WriteOptions(delimiter=delimiter)
    with csv.CSVWriter(file, spelled(empty).schema, write_options=options) as writer:
        for batch in batches:
            writer.write_batch(spelled(batch))


def _csv_column(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return column
    if kind in (pa.list_(pa.string()), pa.large_list(pa.large_string())):
        column = column.cast(pa.list_(pa.string()))
        column = pc.binary_join(column, "/")
    elif kind != pa.string():
        column = pa.array(map(as_text, python_values(column)), pa.string())
    return pc.replace_substring_regex(column, _FORMULA, r"'\1")


def _write_json(file: IO[bytes], batches: Iterable[pa.RecordBatch], as_array: bool) -> None:
    def values(column: pa.Array) -> list[Any]:
        return python_values(column) if pa.types.is_nested(column.type) else plain_values(column)

    encoder = json.JSONEncoder(ensure_ascii=False, default=as_text)
    lines = (
        encoder.encode(dict(zip(batch.schema.names, row, strict=True)))
        for batch in batches
        for row in zip(*map(values, batch.columns), strict=True)
    )
    if as_array:
        file.write(b"[")
        file.writelines(f"{',' * bool(index)}\n{line}".encode() for index, line in enumerate(lines))
        file.write(b"\n]\n")
    else:
        file.writelines(f"{line}\n".encode() for line in lines)
