"""Levels in an xlsx workbook."""

import datetime
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter

from sichuan.readers.cells import NoColumn, is_cell
from sichuan.readers.files import InputFile
from sichuan.readers.formats.tables import Row, Table, clean, holds_a_board
from sichuan.schemas.errors import InputError, SichuanError, cause_of
from sichuan.schemas.level import Level

log = logging.getLogger(__name__)

MAX_UNPACKED = 1 << 29
MAX_CELLS = 50_000_000
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


class Sheet(Table):
    """A table whose places are named as a spreadsheet does."""

    def __init__(self, file: InputFile, title: str) -> None:
        super().__init__(file)
        self.title = title

    def place(self, row: Row, column: int) -> str:
        return f"{self.title}!{get_column_letter(column + 1)}{row.number}"


def read_workbook(file: InputFile) -> Iterator[Level]:
    found, passed_over, refusal = False, [], None
    for title, rows in _sheets(file):
        try:
            levels = [] if _is_prose(rows) else list(Sheet(file, title).levels(rows))
        except NoColumn as error:
            if any(_may_hold_tiles(row, file) for row in rows):
                raise
            levels, refusal = [], refusal or error
        is_named = not re.fullmatch(r"Sheet ?\d*", title)
        # Every workbook has a first sheet of this name, so it cannot tell levels apart.
        is_first = re.fullmatch(r"Sheet ?1?", title)
        if len(levels) == 1 and not levels[0].fields and not is_first:
            levels[0].id = title if is_named else levels[0].id or title
        passed_over += [title] if not levels and (rows or is_named) else []
        found |= bool(levels)
        yield from levels
    if refusal and not found:
        raise refusal
    for title in passed_over:
        log.warning("%s: passed over the sheet %r, which holds no board", file.shown, title)


def _may_hold_tiles(row: Row, file: InputFile) -> bool:
    """Whether a row is more than a line of a legend, which has one symbol and its meaning."""
    return holds_a_board(row) or sum(is_cell(cell, file.options) for cell in row.filled) > 1


def _is_prose(rows: list[Row]) -> bool:
    """Whether a sheet holds only notes: no cell could be a board, a row or a tile."""
    cells = [cell for row in rows for cell in row.filled]
    return bool(cells) and all(
        re.search(r"[^\W\d]{2} [^\W\d]{2}|^[A-Z][a-z]+:?$", c) for c in cells
    )


def _sheets(file: InputFile) -> Iterator[tuple[str, list[Row]]]:
    try:
        with file.open() as raw, warnings.catch_warnings(action="ignore"):
            _check_archive(zipfile.ZipFile(raw), file)
            workbook = openpyxl.load_workbook(raw, read_only=True, data_only=True)
            sheets = [(sheet.title, list(_rows(sheet, file))) for sheet in workbook.worksheets]
    except SichuanError:
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        raise InputError(
            f"{file.shown}: cannot be read as xlsx ({cause_of(error)}); "
            "save it again as an Excel workbook without a password"
        ) from None
    return iter(sheets)


def _check_archive(archive: zipfile.ZipFile, file: InputFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
        raise InputError(
            f"{file.shown}: it unpacks to over {MAX_UNPACKED >> 20} MB; save it as CSV"
        )
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (cell := _UNCALCULATED.search(archive.read(name))):
            raise InputError(
                f"{file.shown}:{cell[1].decode()}: this formula has no value yet, and would be "
                "read as blank; open the workbook in a spreadsheet program and save it"
            )


def _rows(sheet: Any, file: InputFile) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write them wrong, which would hide cells
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        seen += len(cells) + 1
        if seen > MAX_CELLS:
            raise InputError(f"{file.shown}: it has over {MAX_CELLS:,} cells; save it as CSV")
        yield Row(number, [clean(_as_typed(cell), file.options) for cell in cells] or [""])


def _as_typed(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).replace("_x000D_", "")
