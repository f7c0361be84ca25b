"""The objects of some files that may be levels, whatever their fields are called."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.inputs.boards.roles import plain_name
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
from sichuan.inputs.formats.sheets.tables import HEAD, NOTE, gives_types
from sichuan.inputs.formats.sheets.xlsx import sheet_rows
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Fields, identifier
from sichuan.schemas.errors import InputError
from sichuan.schemas.refusals import Refusal

Route = tuple[str | None, ...]  # the keys that lead to some objects, with None for any item

MOST_SAMPLES = 500
_DOCUMENTS = {
    **dict.fromkeys(("json", "jsonl"), json_document),
    **dict.fromkeys(("yaml", "asset"), yaml_document),
    **dict.fromkeys(("javascript", "typescript"), script_document),
    "xml": xml_document,
}


class Sample(NamedTuple):
    """An object that may be a level."""

    route: Route
    expression: str | None  # that gives it and its neighbours, unless it is a row of a table
    fields: Fields


def samples_in(file: InputFile) -> Iterator[Sample]:
    for document in _documents(file):
        for sample in _objects(document, (), "@"):
            yield sample if file.format_by_name in _DOCUMENTS else sample._replace(expression=None)


def is_pack_key(key: str | None) -> bool:
    return plain_name(key or "") in PACK_KEYS


def _objects(node: Any, route: Route, path: str, owner: str = "@") -> Iterator[Sample]:
    """Each object that may be a level, with the expression for its `owner`, which lists it."""
    if isinstance(node, list) and not _are_cells(node, route):
        for item in node[:MOST_SAMPLES]:
            yield from _objects(item, (*route, None), f"{path}[]", path)
    elif isinstance(node, dict) and _are_keyed_levels(node, route):
        for item in itertools.islice(node.values(), MOST_SAMPLES):
            yield from _objects(item, (*route, None), f"{path}.*", path)
    elif isinstance(node, dict) and not _is_an_atlas(node):
        is_a_pack = any(is_pack_key(key) and isinstance(node[key], list | dict) for key in node)
        if not is_a_pack and (not route or route[-1] is None):
            yield Sample(route, owner.removeprefix("@."), node)
        for key, value in node.items():
            yield from _objects(value, (*route, key), f"{path}.{identifier(key)}")


def _is_an_atlas(node: Fields) -> bool:
    """It is full of sizes and positions, which are those of pictures."""
    return any(isinstance(node.get(key), list | dict) for key in ("frames", "sprites", "textures"))


def _are_cells(items: list[Any], route: Route) -> bool:
    """Levels may have positions too, on a map of the game's world."""
    if not route or is_pack_key(route[-1]) or not are_positions(items):
        return False
    return not any(isinstance(value, list) for value in items[0].values())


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
    if file_format in _DOCUMENTS:
        return [_DOCUMENTS[file_format](file)]
    if file_format == "table":
        return [_under_header(csv_rows(file))]
    if file_format == "xlsx":
        return list(map(_under_header, sheet_rows(file)))
    return [_first_rows(file, file_format)] if file_format in ("parquet", "arrow") else []


def _under_header(rows: Iterator[Row]) -> list[Fields]:
    """The header is the first of the widest rows that hold no number, and in ASCII if any is."""
    head = [row for row in itertools.islice(rows, HEAD + MOST_SAMPLES) if row.filled]
    head = list(itertools.filterfalse(gives_types, head))
    captions = [row for row in head[:HEAD] if all(as_number(cell) is None for cell in row.filled)]
    if not captions:
        return []
    header = max(captions, key=lambda row: (len(row.filled), "".join(row.filled).isascii()))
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
