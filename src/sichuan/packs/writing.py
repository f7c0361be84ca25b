"""Writing levels to a file: in one of our formats, or through the user's adapter."""

import copy
import itertools
import json
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from sichuan.inputs.boards.arrow.doubts import may_have_zero_tiles
from sichuan.inputs.boards.arrow.kept_columns import column_of
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.formats.adapter import Adapter
from sichuan.inputs.formats.text.blocks import FLAT_CELLS
from sichuan.inputs.formats.text.titles import COMPACT_TITLE, NUMBERED_TITLE, as_name
from sichuan.outputs.export.tables import ENDINGS, write_rows
from sichuan.outputs.store.targets import Target
from sichuan.schemas.columns import NUMBERS, as_text
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import ReadOptions

log = logging.getLogger(__name__)

_TEXT_ENDINGS = (".txt", ".lvl")
_PLAIN_ROW = re.compile(r"[A-Z0-9.*#?%_-]+")
_PLAIN_TITLE = re.compile(r"\w[\w .#()-]*")
_UNFIT_FOR_A_TITLE = r"[/\[\]{}:=]|^[;#`]|^$"  # these would make it a board, a field or a remark

LevelRecord = dict[str, Any]  # the fields of one level


class Writer:
    """Where levels are to go. It refuses an ending of no format before any work is done."""

    def __init__(self, target: Target, adapter: str | None, options: ReadOptions) -> None:
        path = target.path
        self.path = path
        self._target = target
        self._spaces_are_cells = " " in legend_of(options).codes
        self._ending = path.suffix.lower()
        self._adapter = _writing_adapter(adapter)
        if self._adapter:
            if not isinstance(path, Path):
                raise UsageError(f"{path}: an adapter writes only files on disk; name one")
        elif self._ending not in (*ENDINGS, *_TEXT_ENDINGS):
            fix = f", or define write(path, levels) in {adapter}" if adapter else ""
            endings = " ".join(ENDINGS + _TEXT_ENDINGS)
            raise UsageError(f"{path}: the ending names no format; use one of {endings}{fix}")

    @property
    def is_text(self) -> bool:
        return not self._adapter and self._ending in _TEXT_ENDINGS

    @property
    def is_adapted(self) -> bool:
        return self._adapter is not None

    def aimed_at(self, path: Path) -> "Writer":
        """One that writes the same to another file."""
        other = copy.copy(self)
        other.path = path
        other._target = Target(path, self._target.sort)
        return other

    def require_room_for(self, fields: Sequence[str]) -> None:
        if fields and self.is_text:
            raise UsageError(
                f"{self.path}: plain text has no place for the field {fields[0]!r}; "
                "write .json, .csv or .parquet"
            )

    @cached_property
    def zero_is_empty(self) -> LevelRecord:
        """The field for levels whose 0 might be read as a kind. An adapter's format has none."""
        if not self._adapter:
            return {"empty": 0}
        log.info("0 is an empty cell in %s, so read it with --empty-code 0", self.path)
        return {}

    def write_tables(self, schema: pa.Schema, tables: Iterable[pa.RecordBatch]) -> None:
        if self._adapter or self.is_text:
            self.write(record for table in tables for record in table.to_pylist())
        else:
            write_rows(self._target, schema, tables)

    def write(self, records: Iterable[LevelRecord]) -> None:
        """For plain text, each record has a `board` of rows, and may have an `id`."""
        if self._adapter:
            self._write_through(self._adapter, list(records))
        elif self.is_text:
            with self._target.open() as file:
                blocks = map(self._block, records, itertools.count(1))
                file.writelines(map(str.encode, blocks))
        elif "json" in self._ending:
            self._write_json(records)
        else:
            self._write_table(list(records))

    def _write_json(self, records: Iterable[LevelRecord]) -> None:
        lines = (json.dumps(record, ensure_ascii=False, default=as_text) for record in records)
        text = "[\n" + ",\n".join(lines) + "\n]" if self._ending == ".json" else "\n".join(lines)
        with self._target.open() as file:
            file.write(f"{text}\n".encode(errors="backslashreplace"))

    def _write_table(self, records: list[LevelRecord]) -> None:
        names = dict.fromkeys(name for record in records for name in record)
        columns = {name: self._column([record.get(name) for record in records]) for name in names}
        table = pa.record_batch(columns)
        write_rows(self._target, table.schema, [table])

    def _write_through(self, adapter: Adapter, records: list[LevelRecord]) -> None:
        """An adapter opens the file itself, and would replace one that must stay.

        For such a file it writes a trial copy, which must come out the same.
        """
        if not self._target.is_protected:
            adapter.write(Path(str(self.path)), records)
            return
        with TemporaryDirectory(prefix="sichuan-") as folder:
            trial = Path(folder, self.path.name)
            adapter.write(trial, records)
            if not trial.is_file():
                raise self._target.refusal()
            with trial.open("rb") as file:
                self._target.require_same(file)

    def _block(self, level: LevelRecord, number: int) -> str:
        """One level as plain text: its title, its rows and a blank line."""
        name = level.get("id")
        if name is None and level.get("empty") == 0:  # that field stands under a title
            name = number
        rows = level["board"] or []
        # Without a title, long rows might be taken for a board each.
        is_long = name is None and any(len(row) >= FLAT_CELLS for row in rows)
        lines = None if is_long else _plain_lines(rows, self._spaces_are_cells)
        board = "\n".join(lines) if lines else json.dumps(rows, ensure_ascii=False)
        title = "" if name is None else f"{self._title(name)}\n"
        field = "empty: 0\n" if level.get("empty") == 0 else ""
        return f"{title}{field}{board}\n\n"

    def _title(self, level_id: object) -> str:
        name = f"Level {level_id}" if isinstance(level_id, int) else str(level_id)
        if re.search(_UNFIT_FOR_A_TITLE, name) or as_name(" ".join(name.split())) != name:
            raise UsageError(
                f"{self.path}: as a title, the id {name!r} would not read back; "
                "write .json, .csv or .parquet"
            )
        is_heading = _PLAIN_TITLE.fullmatch(name) and NUMBERED_TITLE.fullmatch(name) and " " in name
        return name if is_heading else f"{name}:"

    def _column(self, values: list[Any]) -> pa.Array:
        """Lists of one form stay lists. CSV joins texts with `/`, which suits only rows."""
        with suppress(pa.ArrowException, OverflowError):
            if all(isinstance(value, list | None) for value in values):
                lists = pa.array(values)
                if self._ending == ".parquet" or all(map(_are_plain_rows, filter(None, values))):
                    return lists
        return column_of(values)


def could_hold_zero_tiles(rows: Any, options: ReadOptions) -> bool:
    """Whether a board's 0 is empty, but would be a doubt without the field `empty`."""
    if not (
        rows
        and legend_of(options).zero_is_empty
        and all(type(cell) is int for row in rows for cell in row)
    ):
        return False
    return bool(may_have_zero_tiles(pa.array([rows], NUMBERS))[0])


def _writing_adapter(file: str | None) -> Adapter | None:
    """The user's adapter, if there is one and it defines `write`."""
    if not file:
        return None
    adapter = Adapter(file)
    return adapter if adapter.can_write else None


def _are_plain_rows(rows: list[Any]) -> bool:
    return all(isinstance(row, str) and _PLAIN_ROW.fullmatch(row) for row in rows)


def _plain_lines(rows: list[Any], spaces_are_cells: bool) -> list[str] | None:
    """A line for each row, or None if a reader might take one for a title or a size."""
    if _are_plain_rows(rows):
        return None if any(map(COMPACT_TITLE.fullmatch, rows)) else rows
    if spaces_are_cells or any(isinstance(row, str) or len(row) <= 2 for row in rows):
        return None
    return [" ".join(f"{cell!s:>3}" for cell in row) for row in rows]
