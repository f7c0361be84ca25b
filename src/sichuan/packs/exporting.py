"""Picked result rows to a file: as a table, as a pack of text, or through an adapter."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.forms import holds_numbers
from sichuan.inputs.boards.arrow.kept_columns import records_in
from sichuan.inputs.boards.cells import parse_board
from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.outputs.export.picking import Picks, picked_rows
from sichuan.outputs.export.tables import check_export_target, write_rows
from sichuan.outputs.reader import OutputReader
from sichuan.outputs.store.targets import Target
from sichuan.packs.writing import LevelRecord, Writer, could_hold_zero_tiles
from sichuan.schemas.board import Rows, kind_of
from sichuan.schemas.columns import as_text, python_values
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import PLAY_ROLES, ReadOptions
from sichuan.schemas.rules import Rules, without_budget

_LEGEND_FLAGS = ("empty_code", "wall_code", "rock_code", "tile_code", "case_sensitive")
_ABOUT_BOARDS = ("height", "width", "status", "error")
_EMPTY = pa.field("empty", pa.int64())


def export(
    results: OutputReader, target: Target, picks: Picks, columns: Sequence[str], adapter: str | None
) -> int:
    """Returns how many rows were written. With no `columns`, all are."""
    check_export_target(target.path, results)
    columns = _checked_columns(results, columns)
    writer = Writer(target, adapter, ReadOptions()) if target.path.suffix or adapter else None
    if adapter and writer and not writer.is_adapted:
        raise UsageError(f"{adapter}: it defines no write(path, levels); add one")
    # Without these, a board would read back as another level.
    played_by = [name for name in ("ice", "rules") if name in results.schema.names]
    left_out = [name for name in played_by if "board" in columns and name not in columns]
    picked = picked_rows(results, picks, list(dict.fromkeys([*columns, *left_out, *_ABOUT_BOARDS])))
    written = 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal written
        for batch in picked:
            _refuse_to_drop(batch, left_out, results.job.options.rules)
            written += len(batch)
            yield batch

    schema = pa.schema(map(results.schema.field, columns))
    if writer and (writer.is_text or writer.is_adapted):
        _write_pack(writer, batches(), columns, _legend_flags(results))
    elif _has_bare_numbers(results, columns):
        write_rows(
            target, schema.append(_EMPTY), (_with_empty(each, columns) for each in batches())
        )
    else:
        write_rows(target, schema, (batch.select(columns) for batch in batches()))
    return written


def _checked_columns(results: OutputReader, wanted: Sequence[str]) -> list[str]:
    names = results.schema.names
    for name in wanted:
        if name not in names:
            problem = f"--columns: {results.output.path} has no column {name!r}"
            raise UsageError(f"{problem}; the columns are {', '.join(names)}")
    return list(dict.fromkeys(wanted or names))


def _has_bare_numbers(results: OutputReader, columns: list[str]) -> bool:
    """Whether it writes grids of numbers, of which no column says what 0 is."""
    if "board" not in columns or "empty" in columns:
        return False
    codes = (results.job.flags.get(flag, ()) for flag in ("wall_code", "rock_code", "tile_code"))
    zero_is_empty = not any(isinstance(each, dict) or "0" in each for each in codes)
    return zero_is_empty and holds_numbers(results.schema.field("board").type)


def _with_empty(batch: pa.RecordBatch, columns: list[str]) -> pa.RecordBatch:
    """These columns, and one that says that 0 is empty. A board that was in doubt stays so."""
    is_in_doubt = pc.equal(batch["error"], "ambiguous_cell").fill_null(False)
    return batch.select(columns).append_column(_EMPTY, pc.if_else(is_in_doubt, None, 0))


def _refuse_to_drop(batch: pa.RecordBatch, left_out: list[str], flags: Rules) -> None:
    """A board may go without ice that it lacks, and without rules that are the job's."""
    for name in left_out:
        values = {as_text(value) for value in python_values(batch[name].drop_null())}
        if name == "ice" and not any(re.search("[1-9]|true", str(text)) for text in values):
            continue
        if values - {str(without_budget(flags))}:
            raise UsageError(
                f"--columns: without `{name}`, some of these boards would read back as other "
                "levels; add that column, or leave out `board`"
            )


def _legend_flags(results: OutputReader) -> ReadOptions:
    """Those that the job read its boards with, since it keeps them as they were typed."""
    flags = {name: value for name, value in results.job.flags.items() if name in _LEGEND_FLAGS}
    if any(isinstance(value, dict) for value in flags.values()):
        raise UsageError(
            f"{results.output.path}: its files have different codes, and a pack has one legend; "
            "export a table, or solve the files apart"
        )
    values: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in flags.items()}
    return ReadOptions(**values)


def _write_pack(
    writer: Writer, batches: Iterator[pa.RecordBatch], columns: list[str], options: ReadOptions
) -> None:
    """A level for each row. If the output has no ids, the number of the row is the id."""
    if writer.is_text and "board" not in columns:
        raise UsageError(f"{writer.path}: the rows hold no boards; solve with --keep board")
    writer.require_room_for([name for name in columns if name in PLAY_ROLES])

    def as_level(row: LevelRecord) -> LevelRecord:
        level = {name: row[name] for name in columns}
        if "board" in level:
            level["board"] = rows = _rows(row, options, as_numbers=writer.is_adapted)
            if row["error"] != "ambiguous_cell" and could_hold_zero_tiles(rows, options):
                level |= writer.zero_is_empty
        if writer.is_text and level.get("id") is not None:
            level["id"] = as_text(level["id"])  # or a number would get the title `Level N`
        return {"id": row["row"]} | level if "row" in level else level

    writer.write(as_level(row) for batch in batches for row in records_in(batch))


def _rows(row: LevelRecord, options: ReadOptions, as_numbers: bool) -> Rows:
    """Its board as a list of rows, however it was stored."""
    rows: Any = parse_board(row["board"], options, row["height"], row["width"]).rows
    if not (as_numbers and row["status"] != "invalid" and isinstance(rows[0], str)):
        return rows
    legend = legend_of(options)
    return [[_number(symbol, legend, options) for symbol in each] for each in rows]


def _number(symbol: str, legend: Legend, options: ReadOptions) -> int:
    if (held := legend.meaning_of(symbol)) is None:
        return kind_of(symbol, False, options.tells_cases_apart)
    return legend.any_number_for(held)
