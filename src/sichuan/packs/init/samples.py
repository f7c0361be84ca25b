"""The records of a file that cannot be read yet, whatever their fields are called."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.inputs.boards.values import as_number
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.columns.ipc import open_ipc
from sichuan.inputs.formats.documents.json import json_document
from sichuan.inputs.formats.documents.structure import PACK_KEYS
from sichuan.inputs.formats.documents.xml import xml_document
from sichuan.inputs.formats.documents.yaml import yaml_document
from sichuan.inputs.formats.scripts import script_document
from sichuan.inputs.formats.sheets.csv import csv_rows
from sichuan.inputs.formats.sheets.grids import Row
from sichuan.inputs.formats.sheets.tables import HEAD, NOTE
from sichuan.inputs.formats.sheets.xlsx import sheet_rows
from sichuan.packs.signs import are_coordinates, holds_grid
from sichuan.schemas.errors import InputError
from sichuan.schemas.refusals import Refusal

Fields = dict[str, Any]
Route = tuple[str, ...]  # the keys that lead to some records

MOST_SAMPLES = 200
_ANY = "*"  # in a route, for any item of a list, or any key of an object of levels


def families_in(files: Iterable[InputFile]) -> dict[Route, list[Fields]]:
    """The objects that may be levels. Those that stand at the same place are one family."""
    families = defaultdict[Route, list[Fields]](list)
    for file in itertools.islice(files, MOST_SAMPLES):
        for document in _documents(file):
            for route, record in _records(document, ()):
                if len(families[route]) < MOST_SAMPLES:
                    families[route].append(record)
    return families


def _records(node: Any, route: Route) -> Iterator[tuple[Route, Fields]]:
    if isinstance(node, list):
        if not _are_cells(node, route):
            for item in node[:MOST_SAMPLES]:
                yield from _records(item, (*route, _ANY))
    elif isinstance(node, dict):
        if not route or route[-1] == _ANY:
            yield route, node
        are_keyed = _are_keyed_levels(node, route)
        for key, value in node.items():
            yield from _records(value, (*route, _ANY if are_keyed else key))


def is_pack_key(name: str) -> bool:
    return name.lower() in PACK_KEYS


def _are_cells(items: list[Any], route: Route) -> bool:
    is_a_pack = not route or is_pack_key(route[-1])
    return not is_a_pack and are_coordinates(items) and not holds_grid(items)


def _are_keyed_levels(node: Fields, route: Route) -> bool:
    if not all(isinstance(value, dict) for value in node.values()):
        return False
    have_one_form = len(node) > 1 and len({frozenset(value) for value in node.values()}) == 1
    return have_one_form or (bool(route) and is_pack_key(route[-1]))


def _documents(file: InputFile) -> list[Any]:
    """None at all for a file that is damaged, or has no fields. Reading it will say so."""
    try:
        with file.fetched() as local:
            return _documents_by_format(local, local.format_by_content or file.format_by_name)
    except (Refusal, InputError, OSError, pa.ArrowException):
        return []


def _documents_by_format(file: InputFile, file_format: str | None) -> list[Any]:
    trees = {
        "json": json_document,
        "jsonl": json_document,
        "xml": xml_document,
        "yaml": yaml_document,
        "asset": yaml_document,
    }
    if file_format in trees:
        return [trees[file_format](file)]
    if file_format in ("javascript", "typescript"):
        return [script_document(file)]
    if file_format == "table":
        return [_under_header(csv_rows(file))]
    if file_format == "xlsx":
        return list(map(_under_header, sheet_rows(file)))
    return [_first_rows(file, file_format)] if file_format in ("parquet", "arrow") else []


def _under_header(rows: Iterator[Row]) -> list[Fields]:
    """The header is the first of the widest rows that hold no number."""
    head = [row for row in itertools.islice(rows, HEAD + MOST_SAMPLES) if row.filled]
    captions = [row for row in head[:HEAD] if all(as_number(cell) is None for cell in row.filled)]
    if not captions:
        return []
    header = max(captions, key=lambda row: len(row.filled))
    below = (row.cells for row in head if row.number > header.number)
    return [dict(zip(header.cells, row, strict=False)) for row in below if row[0][:2] != NOTE]


def _first_rows(file: InputFile, file_format: str) -> list[Fields]:
    with file.open() as raw:
        if file_format == "parquet":
            batches = pq.ParquetFile(raw).iter_batches(MOST_SAMPLES)
        else:
            _, batches = open_ipc(raw)
        first = next(batches, None)
        return first[:MOST_SAMPLES].to_pylist() if first else []
