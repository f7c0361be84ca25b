"""The objects of a file that may be levels, whatever their fields are called."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.inputs.boards.arrow.kept_columns import records_in
from sichuan.inputs.boards.roles import plain_name
from sichuan.inputs.boards.values import as_number
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.columns.ipc import open_ipc
from sichuan.inputs.formats.documents.json import json_document
from sichuan.inputs.formats.documents.nodes import items_of, line_of
from sichuan.inputs.formats.documents.structure import PACK_KEYS
from sichuan.inputs.formats.documents.xml import xml_document
from sichuan.inputs.formats.documents.yaml import yaml_document
from sichuan.inputs.formats.records import Record
from sichuan.inputs.formats.scripts import script_document
from sichuan.inputs.formats.sheets.csv import csv_rows
from sichuan.inputs.formats.sheets.grids import Row
from sichuan.inputs.formats.sheets.tables import HEAD, NOTE, gives_types
from sichuan.inputs.formats.sheets.xlsx import sheet_rows
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Fields, identifier
from sichuan.schemas.errors import InputError
from sichuan.schemas.refusals import Refusal

ROOT = "@"  # paths are in JMESPath, as in `@.worlds[].stages.*`
ROWS = "@[]"  # the items of a root list, or the rows of a table

_DOCUMENTS: dict[str | None, Callable[[InputFile], Any]] = {
    **dict.fromkeys(("json", "jsonl"), json_document),
    **dict.fromkeys(("yaml", "asset"), yaml_document),
    **dict.fromkeys(("javascript", "typescript"), script_document),
    "xml": xml_document,
}


def samples_in(file: InputFile) -> list[tuple[str, Record]]:
    """Each with its path. None at all of a file that is damaged; reading it will say so."""
    try:
        with file.fetched() as local:
            file_format = local.format_by_content or file.format_by_name
            if file_format in _DOCUMENTS:
                return list(_objects(_DOCUMENTS[file_format](local), ROOT))
            return [(ROWS, record) for record in _rows(local, file_format)]
    except (Refusal, InputError, OSError, pa.ArrowException):
        return []


def ends_in_a_pack_key(path: str) -> bool:
    return plain_name(path.rpartition(".")[2]) in PACK_KEYS


def _objects(node: Any, path: str, is_an_item: bool = True) -> Iterator[tuple[str, Record]]:
    if _lists_objects(node, path):
        step = "[]" if isinstance(node, list) else ".*"
        for item in items_of(node):
            yield from _objects(item, path + step)
    elif isinstance(node, dict) and not _has_inside(node, ("frames", "sprites", "textures")):
        # An atlas, with those keys, is full of sizes and positions that are those of pictures.
        if is_an_item and not _has_inside(node, PACK_KEYS):
            yield path, Record(line_of(node, 1), node)
        for key, value in node.items():
            if isinstance(value, list | dict):
                yield from _objects(value, f"{path}.{identifier(key)}", is_an_item=False)


def _has_inside(node: Fields, keys: Iterable[str]) -> bool:
    return any(isinstance(node[key], list | dict) and plain_name(key) in keys for key in node)


def _lists_objects(node: Any, path: str) -> bool:
    """As a list does unless its items are cells, and an object whose keys are their names."""
    if isinstance(node, dict) and all(isinstance(value, dict) for value in node.values()):
        have_one_form = len(node) > 1 and len(set(map(frozenset, node.values()))) == 1
        return have_one_form or ends_in_a_pack_key(path)
    if not isinstance(node, list) or not any(isinstance(item, list | dict) for item in node):
        return False
    # Levels may have positions too, on a map of the game's world.
    are_placed = path != ROOT and not ends_in_a_pack_key(path) and are_positions(node)
    return not are_placed or any(isinstance(value, list) for value in node[0].values())


def _rows(file: InputFile, file_format: str | None) -> Iterator[Record]:
    if file_format in ("table", "xlsx"):
        for rows in sheet_rows(file) if file_format == "xlsx" else [csv_rows(file)]:
            yield from _under_header(rows)
    elif file_format in ("parquet", "arrow"):
        with file.open() as raw:
            is_parquet = file_format == "parquet"
            batches = pq.ParquetFile(raw).iter_batches() if is_parquet else open_ipc(raw)[1]
            records = itertools.chain.from_iterable(map(records_in, batches))
            yield from (Record(f"row {number}", each) for number, each in enumerate(records, 1))


def _under_header(all_rows: Iterator[Row]) -> Iterator[Record]:
    """The header is the first of the widest rows that hold no number, and in ASCII if any is.

    A reader knows its header by the name of a role, and here there may be none.
    """
    rows = [row for row in itertools.filterfalse(gives_types, all_rows) if row.filled]
    captions = [row for row in rows[:HEAD] if all(as_number(cell) is None for cell in row.filled)]
    if not captions:
        return
    header = max(captions, key=lambda row: (len(row.filled), "".join(row.filled).isascii()))
    for row in rows:
        if row.number > header.number and not row.cells[0].startswith(NOTE):
            yield Record(row.number, dict(zip(header.cells, row.cells, strict=False)))
