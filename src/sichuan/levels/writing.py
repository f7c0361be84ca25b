"""Writing levels to a file: in one of our formats, or through the user's adapter."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import column_of
from sichuan.readers.formats.adapter import Adapter
from sichuan.readers.formats.text_lines import NUMBERED_TITLE
from sichuan.results.export import ENDINGS, write_rows
from sichuan.results.storage import Location, atomic_write
from sichuan.schemas.columns import as_text
from sichuan.schemas.errors import UsageError

log = logging.getLogger(__name__)

_TEXT_ENDINGS = (".txt", ".lvl")
Record = dict[str, Any]


class Writer:
    """Where levels are to go. It refuses an ending of no format before any work is done."""

    def __init__(self, path: Location, adapter: str | None) -> None:
        self.path, self._ending, self._adapter = path, path.suffix.lower(), None
        if adapter and (own := Adapter(adapter)).can_write:
            self._adapter = own
            if not isinstance(path, Path):
                raise UsageError(f"{path}: an adapter writes only files on disk; name one")
        elif self._ending not in (*ENDINGS, *_TEXT_ENDINGS):
            fix = f", or define write(path, levels) in {adapter}" if adapter else ""
            endings = " ".join(ENDINGS + _TEXT_ENDINGS)
            raise UsageError(f"{path}: the ending names no format; use one of {endings}{fix}")

    @property
    def is_text(self) -> bool:
        return not self._adapter and self._ending in _TEXT_ENDINGS

    def require_room_for(self, fields: Sequence[str]) -> None:
        if fields and self.is_text:
            raise UsageError(
                f"{self.path}: plain text has no place for the field {fields[0]!r}; "
                "write .json, .csv or .parquet"
            )

    def write_tables(self, schema: pa.Schema, tables: Iterable[pa.RecordBatch]) -> None:
        if self._adapter or self.is_text:
            self.write(record for table in tables for record in table.to_pylist())
        else:
            write_rows(self.path, schema, tables)

    def write(self, records: Iterable[Record]) -> None:
        """For plain text, each has a `board` of rows, and may have an `id`."""
        if self._adapter:
            self._adapter.write(Path(str(self.path)), list(records))
        elif self.is_text:
            with atomic_write(self.path) as file:
                file.writelines(_block(record).encode() for record in records)
        elif "json" in self._ending:
            lines = (json.dumps(own, ensure_ascii=False, default=as_text) for own in records)
            text = (
                "[\n" + ",\n".join(lines) + "\n]" if self._ending == ".json" else "\n".join(lines)
            )
            with atomic_write(self.path) as file:
                file.write(f"{text}\n".encode(errors="backslashreplace"))
        else:
            records = list(records)
            names = dict.fromkeys(name for record in records for name in record)
            table = pa.record_batch({n: _column([own.get(n) for own in records]) for n in names})
            write_rows(self.path, table.schema, [table])


def _column(values: list[Any]) -> pa.Array:
    """Grids of one form stay lists."""
    with suppress(pa.ArrowException, OverflowError):
        if all(isinstance(value, list | None) for value in values):
            return pa.array(values)
    return column_of(values)


def _block(level: Record) -> str:
    rows, name = level["board"] or [], level.get("id")
    if rows and not isinstance(rows[0], str):
        # A pasted list leaves no doubt where a line of one or two numbers might be a size.
        spaced = [" ".join(f"{cell!s:>3}" for cell in row) for row in rows]
        rows = spaced if len(rows[0]) > 2 else [str(rows)]
    title = f"Level {name}" if isinstance(name, int) else " ".join(str(name).split())
    is_plainly_a_title = isinstance(name, int) or NUMBERED_TITLE.fullmatch(title)
    titles = [] if name is None else [title if is_plainly_a_title else f"{title}:"]
    return "\n".join([*titles, *rows, "\n"])
