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

from sichuan.producer.files import InputFile
from sichuan.producer.formats.tables import Row, Table, clean
from sichuan.schemas.errors import InputError, SichuanError, cause_of
from sichuan.schemas.level import Level

log = logging.getLogger(__name__)

MAX_UNPACKED = 1 << 29
MAX_CELLS = 50_000_000


class Sheet(Table):
    def __init__(self, file: InputFile, title: str) -> None:
        super().__init__(file)
        self.title = title

    def place(self, row: Row, column: int) -> str:
        return f"{self.title}!{get_column_letter(column + 1)}{row.number}"


def read_workbook(file: InputFile) -> Iterator[Level]:
    for title, rows in _sheets(file):
        if rows and _is_prose(rows, file):
            log.warning("%s: passed over the sheet %r, which holds no board", file.shown, title)
            continue
        levels = list(Sheet(file, title).levels(rows))
        is_named = not re.fullmatch(r"Sheet ?1?", title)
        if len(levels) == 1 and is_named and (levels[0].id is None or not levels[0].fields):
            levels[0].id = title
        yield from levels


def _is_prose(rows: list[Row], file: InputFile) -> bool:
    """Whether a sheet holds only notes: no cell could be a board, a row or a tile."""
    cells = [cell for row in rows for cell in row.filled]
    return bool(cells) and all(
        re.search(r"[^\W\d]{2} [^\W\d]{2}|^[A-Z][a-z]+:?$", c) for c in cells
    )


def _sheets(file: InputFile) -> Iterator[tuple[str, list[Row]]]:
    try:
        with file.open() as raw, warnings.catch_warnings(action="ignore"):
            if sum(entry.file_size for entry in zipfile.ZipFile(raw).infolist()) > MAX_UNPACKED:
                raise InputError(
                    f"{file.shown}: it unpacks to over {MAX_UNPACKED >> 20} MB; save it as CSV"
                )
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


def _rows(sheet: Any, file: InputFile) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write them wrong, which would hide cells
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        seen += len(cells) + 1
        if seen > MAX_CELLS:
            raise InputError(f"{file.shown}: it has over {MAX_CELLS:,} cells; save it as CSV")
        yield Row(number, [clean(_as_typed(cell), file.reading) for cell in cells] or [""])


def _as_typed(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).replace("_x000D_", "")
