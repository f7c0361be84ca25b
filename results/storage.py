"""Writing result rows as Parquet, and any file whole or not at all."""

import base64
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.schemas.errors import JobError, cause_of

# These reach the writer as dictionaries, which it stores without looking at each row's text.
REPETITIVE = ["source", "status", "worker", "error", "message"]
_WITH_STATISTICS = ["row"]


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobError(
            f"{path}: cannot be written ({cause_of(error)}); "
            "make room or fix the access, then run the same command again"
        ) from None


@contextmanager
def atomic_write(path: Path, temp_path: Path | None = None) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if all goes well."""
    temp_path = temp_path or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with disk_errors(path):
        if not temp_path.parent.is_dir():
            temp_path.parent.mkdir(parents=True)
        try:
            yield temp_path
            _sync(temp_path)
            os.replace(temp_path, path)
            _sync(path.parent)
        finally:
            temp_path.unlink(missing_ok=True)


def write_text(path: Path, text: str, temp_path: Path | None = None) -> None:
    with atomic_write(path, temp_path) as file:
        file.write_text(text, encoding="utf-8")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def with_dictionaries(schema: pa.Schema) -> pa.Schema:
    """A schema whose repetitive columns have room for the values of any number of chunks."""
    text = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(f.with_type(text) if f.name in REPETITIVE else f for f in schema)


def write_results(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """Write each table as a row group. Readers see `schema`, with plain strings."""
    physical = with_dictionaries(schema)
    whole_numbers = [field.name for field in schema if field.type in (pa.int32(), pa.int64())]
    with pq.ParquetWriter(
        path,
        physical,
        compression="zstd",
        compression_level=1,
        use_dictionary=REPETITIVE,
        column_encoding=dict.fromkeys(whole_numbers, "DELTA_BINARY_PACKED"),
        write_statistics=_WITH_STATISTICS,
        write_batch_size=1 << 14,
        store_schema=False,
    ) as writer:
        for table in tables:
            writer.write_table(table.select(schema.names).cast(physical).unify_dictionaries())
        arrow_schema = {b"ARROW:schema": base64.b64encode(schema.serialize())}
        writer.add_key_value_metadata((schema.metadata or {}) | arrow_schema)
