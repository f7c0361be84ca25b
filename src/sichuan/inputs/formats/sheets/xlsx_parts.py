"""What openpyxl does not tell of a workbook as it streams, from the XML inside it."""

import io
import re
import shutil
import zipfile
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse
from openpyxl.utils import range_boundaries

from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.refusals import Refusal

MAX_UNPACKED = 1 << 29
MAX_HELD = 1 << 27  # of the parts that openpyxl loads whole, such as the shared strings
_BLOCK = 1 << 22
_OVERLAP = 16  # bytes, since a tag may start in one block and end in the next
# Strict Open XML differs from the usual kind in these names, and openpyxl finds no sheet in it.
_TRANSITIONAL = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": (
        b"schemas.openxmlformats.org/spreadsheetml/2006/main"
    ),
    b"purl.oclc.org/ooxml/officeDocument/relationships": (
        b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}
_FORMULA_OR_MERGE = re.compile(rb"[<:](f[\s/>]|mergeCell\s)")

# Merged cells by their first row. Each has its columns, which count from 0, and its last row.
Areas = dict[int, list[tuple[range, int]]]


def check_size(archive: zipfile.ZipFile) -> None:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    held = (n for n in sizes if n.endswith(".xml") and not n.startswith("xl/worksheets/"))
    if sum(sizes.values()) > MAX_UNPACKED or sum(sizes[name] for name in held) > MAX_HELD:
        problem = (
            f"it unpacks to over {MAX_UNPACKED >> 20} MB, or its text to over {MAX_HELD >> 20} MB"
        )
        raise Refusal(None, problem, "save it as CSV")


def as_transitional(archive: zipfile.ZipFile) -> IO[bytes] | None:
    """A copy of a strict workbook that openpyxl can read, or None for any other."""
    if not any(name in archive.read("xl/workbook.xml") for name in _TRANSITIONAL):
        return None
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as writer:
        for name in archive.namelist():
            with archive.open(name) as old, writer.open(name, "w") as new:
                start = old.read(_BLOCK)  # which holds the declarations of the names
                for strict, usual in _TRANSITIONAL.items():
                    start = start.replace(strict, usual)
                new.write(start)
                shutil.copyfileobj(old, new, _BLOCK)
    return copy


def merged_areas(archive: zipfile.ZipFile, part: str, title: str) -> Areas:
    """The merged cells of one sheet. On the way, a formula that was never calculated is refused."""
    if not _has_formulas_or_merges(archive, part):
        return {}
    # A program that cannot calculate writes no value, or 0 and a request to calculate on opening.
    is_stale = re.search(rb"""fullCalcOnLoad=["'](1|true)""", archive.read("xl/workbook.xml"))
    no_value = ("", "0") if is_stale else ("",)
    areas: Areas = {}
    with archive.open(part) as sheet:
        for _, element in iterparse(sheet):
            tag = element.tag.rpartition("}")[2]
            if tag == "c" and _is_uncalculated(element, no_value):
                problem = "this formula has no value yet, and would be read as blank"
                advice = "open the workbook in a spreadsheet and save it"
                raise Refusal(f"{title}!{element.get('r', '')}", problem, advice)
            if tag == "mergeCell":
                edges = range_boundaries(element.attrib["ref"])
                left, top, right, bottom = (edge or 1 for edge in edges)
                columns = range(left - 1, min(right, left + MAX_SIDE))
                areas.setdefault(top, []).append((columns, bottom))
            elif tag == "row":
                element.clear()
    return areas


def _has_formulas_or_merges(archive: zipfile.ZipFile, part: str) -> bool:
    with archive.open(part) as sheet:
        text = b""
        while block := sheet.read(_BLOCK):
            text = text[-_OVERLAP:] + block
            if _FORMULA_OR_MERGE.search(text):
                return True
    return False


def _is_uncalculated(cell: Element, no_value: tuple[str, ...]) -> bool:
    """A formula whose result is the empty text says so by its type."""
    if cell.find("{*}f") is None:
        return False
    value = cell.findtext("{*}v")
    return value is None or (value in no_value and cell.get("t") != "str")
