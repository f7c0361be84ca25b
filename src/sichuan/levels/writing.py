"""Writing levels to a file: in one of our formats, or through the user's adapter."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from sichuan.importers.adapter import Adapter
from sichuan.importers.text_blocks import FLAT_CELLS
from sichuan.importers.text_lines import COMPACT_TITLE, NUMBERED_TITLE
from sichuan.readers.arrow.kept_columns import column_of
from sichuan.readers.legend import legend_of
from sichuan.results.export import ENDINGS, write_rows
from sichuan.results.targets import Target
from sichuan.schemas.columns import as_text
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import ReadOptions

_TEXT_ENDINGS = (".txt", ".lvl")
_PLAIN_ROW = re.compile(r"[A-Z0-9.*#?%_-]+")
_PLAIN_TITLE = re.compile(r"\w[\w .#()-]*")
_UNFIT_FOR_A_TITLE = r"[/\[\]{}:=]|^[;#`]|^$"  # these would make it a board, a field or a remark
Record = dict[str, Any]


class Writer:
    """Where levels are to go. It refuses an ending of no format before any work is done."""

    def __init__(self, target: Target, adapter: str | None, options: ReadOptions) -> None:
        self._target, path = target, target.path
        self._spaces_are_cells = " " in legend_of(options).codes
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
            write_rows(self._target, schema, tables)

    def write(self, records: Iterable[Record]) -> None:
        """For plain text, each has a `board` of rows, and may have an `id`."""
        if self._adapter:
            self._write_through(self._adapter, list(records))
        elif self.is_text:
            with self._target.open() as file:
                file.writelines(self._block(record).encode() for record in records)
        elif "json" in self._ending:
            lines = (json.dumps(own, ensure_ascii=False, default=as_text) for own in records)
            text = (
                "[\n" + ",\n".join(lines) + "\n]" if self._ending == ".json" else "\n".join(lines)
            )
            with self._target.open() as file:
                file.write(f"{text}\n".encode(errors="backslashreplace"))
        else:
            records = list(records)
            names = dict.fromkeys(name for record in records for name in record)
            table = pa.record_batch(
                {n: self._column([each.get(n) for each in records]) for n in names}
            )
            write_rows(self._target, table.schema, [table])

    def _write_through(self, adapter: Adapter, records: list[Record]) -> None:
        """An adapter opens the file itself, so one that is there is only compared."""
        if not self._target.is_protected:
            adapter.write(Path(str(self.path)), records)
            return
        with TemporaryDirectory(prefix="sichuan-") as folder:
            adapter.write(trial := Path(folder, self.path.name), records)
            if not trial.is_file():
                raise self._target.refusal()
            with trial.open("rb") as file:
                self._target.require_same(file)

    def _block(self, level: Record) -> str:
        name, rows = level.get("id"), level["board"] or []
        # Without a title, long rows might be taken for a board each.
        is_long = name is None and any(len(row) >= FLAT_CELLS for row in rows)
        lines = None if is_long else _plain_lines(rows, self._spaces_are_cells)
        titles = [] if name is None else [_title(name)]
        return "\n".join([*titles, *(lines or [json.dumps(rows, ensure_ascii=False)]), "\n"])

    def _column(self, values: list[Any]) -> pa.Array:
        """Lists of one form stay lists. CSV joins texts with `/`, which suits only rows."""
        with suppress(pa.ArrowException, OverflowError):
            if all(isinstance(value, list | None) for value in values):
                lists = pa.array(values)
                if self._ending == ".parquet" or all(map(_are_plain_rows, filter(None, values))):
                    return lists
        return column_of(values)


def _are_plain_rows(rows: list[Any]) -> bool:
    return all(isinstance(row, str) and _PLAIN_ROW.fullmatch(row) for row in rows)


def _title(name: object) -> str:
    title = f"Level {name}" if isinstance(name, int) else " ".join(str(name).split())
    if _PLAIN_TITLE.fullmatch(title):
        return title if NUMBERED_TITLE.fullmatch(title) and " " in title else f"{title}:"
    return f"{re.sub(_UNFIT_FOR_A_TITLE, '_', title)}:"


def _plain_lines(rows: list[Any], spaces_are_cells: bool) -> list[str] | None:
    """None where a row might be taken for a title or a size. A pasted list leaves no such doubt."""
    if _are_plain_rows(rows):
        return None if any(map(COMPACT_TITLE.fullmatch, rows)) else rows
    if spaces_are_cells or any(isinstance(row, str) or len(row) <= 2 for row in rows):
        return None
    return [" ".join(f"{cell!s:>3}" for cell in row) for row in rows]
