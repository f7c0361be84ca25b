"""Writing rows as Parquet, CSV or JSON Lines."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from sichuan.inputs.files.addresses import address_under, is_within, real_address
from sichuan.outputs.export.json import as_json, objects_of
from sichuan.outputs.parts.part import in_row_groups
from sichuan.outputs.reader import OutputReader
from sichuan.outputs.store.storage import Location, atomic_write, listed, listing
from sichuan.outputs.store.targets import SORT_KEY, Sort, Target, parquet_mark
from sichuan.schemas.columns import as_text, python_values
from sichuan.schemas.errors import UsageError

ENDINGS = (".parquet", ".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_GROUPS_PER_FILE = 32
_MOST_GROUP_ROWS = 1 << 16  # so that the workers of a job can each open some by themselves
# A spreadsheet would run a cell that starts like this. Readers of CSV take the added quote off.
_FORMULA = r"^(['\s\pZ]*[-=+@]|'*[\t\r])"


def check_export_target(target: Location, results: OutputReader) -> None:
    """Refuse a target that would spoil something."""
    if _is_input(target, results):
        raise UsageError(f"{target}: this is the job's input; export to another place")
    output = results.output
    output_paths = (output.results, output.state, output.summary_file)
    if any(is_within(target.resolve(), path.resolve()) for path in output_paths):
        raise UsageError(f"{target}: this is part of the output itself; export to another place")
    if not target.suffix and target.exists() and (not target.is_dir() or listing(target)):
        raise UsageError(f"{target}: something is there already; name a new or empty folder")


def _is_input(target: Location, results: OutputReader) -> bool:
    """By its place, or by its name and size if the input has moved."""
    job = results.job
    resolved = target.resolve()
    namesakes = [name for name in job.files if Path(name).name == resolved.name]
    file = listed(target)
    # A file's digest starts with its size.
    if file and any(job.files[name].startswith(f"{file.size}:") for name in namesakes):
        return True
    roots = results.output.roots_of(job)
    addresses = (address_under(root, name) for root in roots for name in job.files)
    return str(resolved) in map(real_address, addresses)


def write_rows(target: Target, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Write a file in the format of its ending. A path with no ending is a folder of Parquet."""
    ending = target.path.suffix.lower()
    if not ending:
        _write_folder(target.path, schema, batches)
        return
    with target.open() as file:
        if ending == ".parquet":
            _write_parquet(file, schema, _row_groups(batches, schema), target.sort)
        elif ending in (".csv", ".tsv"):
            _write_csv(file, schema, batches, "," if ending == ".csv" else "\t")
        else:
            _write_json(file, batches, as_array=ending == ".json")


def _write_folder(folder: Location, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    groups = _row_groups(batches, schema)
    for number, first in enumerate(groups):  # each file takes its other groups from `groups` too
        others = itertools.islice(groups, _GROUPS_PER_FILE - 1)
        with atomic_write(folder / f"rows-{number:05}.parquet") as file:
            _write_parquet(file, schema, itertools.chain([first], others), "rows")


def _row_groups(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """At least one, even if it is empty."""
    tables = in_row_groups(batches)
    return itertools.chain([next(tables, schema.empty_table())], tables)


def _write_parquet(
    file: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table], sort: Sort
) -> None:
    # Boards seldom repeat, so a dictionary would be thrown away. Nobody filters by their rows.
    plain = [field.name for field in schema if not pa.types.is_nested(field.type)]
    options = {"use_dictionary": False, "write_statistics": plain}
    with pq.ParquetWriter(file, schema.remove_metadata(), **options) as writer:
        rows = 0
        for table in tables:
            writer.write_table(table, row_group_size=_MOST_GROUP_ROWS)
            rows += len(table)
        writer.add_key_value_metadata(parquet_mark(rows, schema) | {SORT_KEY: sort})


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
    elif pa.types.is_list(kind) or pa.types.is_struct(kind):
        column = as_json(column)
    elif kind != pa.string():
        column = pa.array(map(as_text, python_values(column)), pa.string())
    return pc.replace_substring_regex(column, _FORMULA, r"'\1")


def _write_json(file: IO[bytes], batches: Iterable[pa.RecordBatch], as_array: bool) -> None:
    opening, between, closing = (b"[\n", ",\n", b"\n]\n") if as_array else (b"", "\n", b"\n")
    before = opening
    for batch in filter(len, batches):
        rows = objects_of(batch.schema.names, batch.columns)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), between)
        file.writelines([before, text[0].as_buffer()])
        before = between.encode()
    if before != opening:
        file.write(closing)
    elif as_array:
        file.write(b"[\n]\n")
