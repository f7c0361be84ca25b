"""Levels in an xlsx workbook."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Items, Notes, Record
from sichuan.inputs.formats.sheets.grids import Merged, Row, never
from sichuan.inputs.formats.sheets.headless import OnlyNotes
from sichuan.inputs.formats.sheets.tables import Table, cleaned
from sichuan.inputs.formats.sheets.xlsx_parts import Area, as_transitional, check_size, merged_areas
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal

MAX_CELLS = 50_000_000
_CHARACTERS_PER_CELL = 10  # a long text counts as several cells


def read_workbook(file: InputFile) -> Items:
    has_a_table = False
    with file.reading_errors(), file.open() as raw:
        for sheet, merged in _sheets(raw):
            try:
                yield from _records(sheet, merged, file.options)
                has_a_table = True
            except OnlyNotes:
                if any(row.filled for row in _rows(sheet, [], file.options)):
                    yield Notes(sheet.title)
            except NoLevels as refusal:
                refusal.help = (
                    f"if it is notes, put a sentence below its first row, or else {refusal.help}"
                )
                raise
    if not has_a_table:
        raise OnlyNotes


def sheet_rows(file: InputFile) -> Iterator[Iterator[Row]]:
    """The rows of each sheet."""
    with file.reading_errors(), file.open() as raw:
        yield from (_rows(sheet, merged, file.options) for sheet, merged in _sheets(raw))


def _records(sheet: Any, merged: list[Area], options: ReadOptions) -> Items:
    def place(row: Row, column: int) -> str:
        return f"{sheet.title}!{get_column_letter(column + 1)}{row.number}"

    def read(is_skipping: Callable[[], bool] = never) -> Iterator[Row]:
        return _rows(sheet, merged, options)

    records = Table(read, place, options).records()
    head = list(itertools.islice(records, 2))
    if len(head) == 1 and isinstance(lone := head[0], Record) and lone.is_bare:
        lone.name = _name_of_lone_grid(sheet.title, lone.name)
    yield from itertools.chain(head, records)


def _name_of_lone_grid(sheet: str, title: str | None) -> str | None:
    """Every workbook has a `Sheet1`, so that name cannot tell levels apart."""
    if re.fullmatch(r"Sheet ?1?", sheet):
        return title
    if title and re.fullmatch(r"Sheet ?\d*", sheet):
        return title
    return sheet


def _sheets(raw: Any) -> list[tuple[Any, list[Area]]]:
    with _workbook_errors(), warnings.catch_warnings(action="ignore"):
        archive = zipfile.ZipFile(raw)
        check_size(archive)
        workbook = openpyxl.load_workbook(
            as_transitional(archive) or raw, read_only=True, data_only=True
        )
        # As it streams, openpyxl gives no merged cells, and no other way to a sheet's XML.
        parts = ((sheet, sheet._worksheet_path) for sheet in workbook.worksheets)  # type: ignore[attr-defined]
        return [(sheet, merged_areas(archive, part, sheet.title)) for sheet, part in parts]


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        yield
    except (SichuanError, Refusal):
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        advice = "save it again as an Excel workbook without a password, or write an --adapter"
        raise Refusal(None, f"cannot be read as xlsx ({cause_of(error)})", advice) from None


def _rows(sheet: Any, areas: list[Area], options: ReadOptions) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write them wrong, which would hide cells
    seen = 0  # cells
    merges = _Merges(areas)
    with _workbook_errors():
        warnings.filterwarnings("ignore", module="openpyxl")
        # A merged cell may reach below the last row that is stored.
        below = itertools.takewhile(lambda _: merges.are_open, itertools.repeat(()))
        for number, cells in enumerate(itertools.chain(sheet.iter_rows(), below), 1):
            texts = cleaned(["" if c is EMPTY_CELL else _as_typed(c) for c in cells], options)
            merged = merges.in_row(number, texts)
            characters = sum(map(len, filter(None, texts)))
            seen += 1 + len(texts) + len(merged) + characters // _CHARACTERS_PER_CELL
            if seen > MAX_CELLS:
                raise Refusal(None, f"it has over {MAX_CELLS:,} cells", "save it as CSV")
            yield Row(number, texts or [""], merged)


class _Merges:
    """Follows a sheet's merged cells down its rows. Only the first cell of each holds its text."""

    def __init__(self, areas: list[Area]) -> None:
        self._waiting = sorted(areas, reverse=True)
        self._open: list[tuple[Area, str]] = []

    @property
    def are_open(self) -> bool:
        return bool(self._open)

    def in_row(self, number: int, texts: list[str]) -> list[Merged]:
        while self._waiting and self._waiting[-1].top <= number:
            area = self._waiting.pop()
            if area.left < len(texts) and texts[area.left]:
                self._open.append((area, texts[area.left]))
        found = [
            Merged(column, area.left, text)
            for area, text in self._open
            for column in range(area.left, min(area.right, area.left + MAX_SIDE) + 1)
        ]
        self._open = [(area, text) for area, text in self._open if area.bottom > number]
        return found


def _as_typed(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value).replace("_x000D_", "")
