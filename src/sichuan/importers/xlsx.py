"""Levels in an xlsx workbook."""

import datetime
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from sichuan.readers.cells import NoColumn, is_cell
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.tables import Row, Table, clean, holds_a_board
from sichuan.schemas.errors import InputError, SichuanError, cause_of
from sichuan.schemas.level import Level

log = logging.getLogger(__name__)

MAX_UNPACKED = 1 << 29
MAX_HELD = 1 << 27  # of the parts that openpyxl loads whole, such as the shared strings
MAX_CELLS = 50_000_000
_FORMULA = rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%s</v>)?</c>'


class Sheet(Table):
    """A table whose places are named as a spreadsheet does."""

    def __init__(self, file: InputFile, title: str, read: Callable[[], Iterator[Row]]) -> None:
        super().__init__(file, read)
        self.title = title

    def place(self, row: Row, column: int) -> str:
        return f"{self.title}!{get_column_letter(column + 1)}{row.number}"


def read_workbook(file: InputFile) -> Iterator[Level]:
    found, passed_over, refusal = False, [], None
    for title, read in _sheets(file):
        levels, head = Sheet(file, title, read).levels(), []
        try:
            head = [] if _is_prose(read()) else list(itertools.islice(levels, 2))
        except NoColumn as error:
            if any(_may_hold_tiles(row, file) for row in read()):
                raise
            refusal = refusal or error
        is_named = not re.fullmatch(r"Sheet ?\d*", title)
        # Every workbook has a first sheet of this name, so it cannot tell levels apart.
        is_first = re.fullmatch(r"Sheet ?1?", title)
        if len(head) == 1 and not head[0].fields and not is_first:
            head[0].id = title if is_named else head[0].id or title
        passed_over += [title] if not head and (is_named or any(read())) else []
        found |= bool(head)
        yield from itertools.chain(head, levels) if head else ()
    if refusal and not found:
        raise refusal
    for title in passed_over:
        log.warning("%s: passed over the sheet %r, which holds no board", file.shown, title)


def _may_hold_tiles(row: Row, file: InputFile) -> bool:
    """Whether a row is more than a line of a legend, which has one symbol and its meaning."""
    return holds_a_board(row) or sum(is_cell(cell, file.options) for cell in row.filled) > 1


def _is_prose(rows: Iterator[Row]) -> bool:
    """Whether a sheet holds only notes: no cell could be a board, a row or a tile."""
    cells = (cell for row in rows for cell in row.filled)
    return all(re.search(r"[^\W\d]{2} [^\W\d]{2}|^[A-Z][a-z]+:?$", cell) for cell in cells)


def _sheets(file: InputFile) -> Iterator[tuple[str, Callable[[], Iterator[Row]]]]:
    with _workbook_errors(file), file.open() as raw:
        with warnings.catch_warnings(action="ignore"):
            _check_archive(zipfile.ZipFile(raw), file)
            workbook = openpyxl.load_workbook(raw, read_only=True, data_only=True)
        yield from ((sheet.title, partial(_rows, sheet, file)) for sheet in workbook.worksheets)


@contextmanager
def _workbook_errors(file: InputFile) -> Iterator[None]:
    try:
        yield
    except SichuanError:
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        raise InputError(
            f"{file.shown}: cannot be read as xlsx ({cause_of(error)}); "
            "save it again as an Excel workbook without a password"
        ) from None


def _check_archive(archive: zipfile.ZipFile, file: InputFile) -> None:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    sheets = [name for name in sizes if name.startswith("xl/worksheets/")]
    held = sum(size for name, size in sizes.items() if name.endswith(".xml") and name not in sheets)
    if sum(sizes.values()) > MAX_UNPACKED or held > MAX_HELD:
        raise InputError(
            f"{file.shown}: it unpacks to over {MAX_UNPACKED >> 20} MB, or its text to over "
            f"{MAX_HELD >> 20} MB; save it as CSV"
        )
    # A program that cannot calculate writes no value, or 0 and a request to calculate on opening.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    uncalculated = re.compile(_FORMULA % (b"0?" if is_stale else b""))
    for name in sheets:
        with archive.open(name) as sheet:
            text = b""
            while block := sheet.read(1 << 22):
                if cell := uncalculated.search(text := text[-(1 << 16) :] + block):
                    raise InputError(
                        f"{file.shown}:{cell[1].decode()}: this formula has no value yet, and "
                        "would be read as blank; open the workbook in a spreadsheet and save it"
                    )


def _rows(sheet: Any, file: InputFile) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write them wrong, which would hide cells
    seen, options = 0, file.options
    with _workbook_errors(file):
        warnings.filterwarnings("ignore", module="openpyxl")
        for number, cells in enumerate(sheet.iter_rows(), 1):
            texts = ["" if c is EMPTY_CELL else clean(_as_typed(c), options) for c in cells]
            seen += len(texts) + 1 + sum(map(len, filter(None, texts))) // 10
            if seen > MAX_CELLS:
                raise InputError(f"{file.shown}: it has over {MAX_CELLS:,} cells; save it as CSV")
            yield Row(number, texts or [""])


def _as_typed(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).replace("_x000D_", "")
