"""Levels in an xlsx workbook."""

import datetime
import functools
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Items, Notes, Record
from sichuan.inputs.formats.sheets.grids import Merged, Row, Sheet
from sichuan.inputs.formats.sheets.headless import OnlyNotes
from sichuan.inputs.formats.sheets.tables import cleaned, read_sheet
from sichuan.inputs.formats.sheets.xlsx_parts import (
    Areas,
    as_transitional,
    check_size,
    merged_areas,
)
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal

MAX_CELLS = 50_000_000
_CHARACTERS_PER_CELL = 10  # a long text counts as several cells


def read_workbook(file: InputFile) -> Items:
    has_a_table = False
    for title, sheet in _sheets(file):
        try:
            yield from _records(title, sheet)
            has_a_table = True
        except OnlyNotes:
            if any(row.filled for row in sheet.rows()):
                yield Notes(title)
        except NoLevels as refusal:
            advice = "if it is notes, put a sentence below its first row"
            refusal.help = f"{advice}, or else {refusal.help}"
            raise
    if not has_a_table:
        raise OnlyNotes


def sheet_rows(file: InputFile) -> Iterator[Iterator[Row]]:
    """The rows of each sheet."""
    return (sheet.rows() for _, sheet in _sheets(file))


def _records(title: str, sheet: Sheet) -> Items:
    records = read_sheet(sheet, sheet.rows())
    head = list(itertools.islice(records, 2))
    if len(head) == 1 and isinstance(lone := head[0], Record) and lone.is_bare:
        lone.name = _name_of_lone_grid(title, lone.name)
    return itertools.chain(head, records)


def _name_of_lone_grid(sheet: str, title: str | None) -> str | None:
    """Every workbook has a `Sheet1`, so that name cannot tell levels apart."""
    unnamed = r"Sheet ?\d*" if title else r"Sheet ?1?"
    return title if re.fullmatch(unnamed, sheet) else sheet


def _sheets(file: InputFile) -> Iterator[tuple[str, Sheet]]:
    """Each with its title."""
    with file.reading_errors(), file.open() as raw, _workbook_errors():
        archive = zipfile.ZipFile(raw)
        check_size(archive)
        warnings.filterwarnings("ignore", module="openpyxl")
        usual = as_transitional(archive) or raw
        for sheet in openpyxl.load_workbook(usual, read_only=True, data_only=True).worksheets:
            # As it streams, openpyxl gives no merged cells, and no other way to a sheet's XML.
            areas = merged_areas(archive, sheet._worksheet_path, sheet.title)  # type: ignore[attr-defined]
            rows = functools.partial(_rows, sheet, areas, file.options)
            yield sheet.title, Sheet(rows, functools.partial(_place, sheet.title), file.options)


def _place(title: str, row: Row, column: int) -> str:
    return f"{title}!{get_column_letter(column + 1)}{row.number}"


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        yield
    except (SichuanError, Refusal):
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        advice = "save it again as an Excel workbook without a password, or write an --adapter"
        raise Refusal(None, f"cannot be read as xlsx ({cause_of(error)})", advice) from None


def _rows(sheet: Any, areas: Areas, options: ReadOptions) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write them wrong, which would hide cells
    seen = 0  # cells
    last = 0  # the number of the last row that had any
    merged: list[Merged] = []
    # A merged cell may reach below the last row that is stored.
    below = itertools.takewhile(lambda _: merged, itertools.repeat(()))
    with _workbook_errors():
        for number, cells in enumerate(itertools.chain(sheet.iter_rows(), below), 1):
            if number + seen > MAX_CELLS:
                raise Refusal(None, f"it has over {MAX_CELLS:,} cells", "save it as CSV")
            if not (cells or merged):
                continue
            if number > last + 1:
                yield Row(last + 1, [""], count=number - last - 1)
            last = number
            texts = cleaned(["" if c is EMPTY_CELL else _as_typed(c) for c in cells], options)
            merged = [each for each in merged if each.bottom >= number]
            merged += _merged_from(texts, areas.get(number, []))
            seen += len(texts) + len(merged) + sum(map(len, texts)) // _CHARACTERS_PER_CELL
            yield Row(number, texts or [""], merged)


def _merged_from(texts: list[str], areas: list[tuple[range, int]]) -> Iterator[Merged]:
    """Those that start in this row. Only the first cell of each holds its text."""
    for columns, bottom in areas:
        if text := "".join(texts[columns.start : columns.start + 1]):
            yield from (Merged(column, column == columns.start, bottom, text) for column in columns)


def _as_typed(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).replace("_x000D_", "")
