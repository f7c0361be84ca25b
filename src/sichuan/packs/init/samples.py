"""The objects of some files that may be levels, whatever their fields are called."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from sichuan.inputs.formats.sheets.tables import HEAD, NOTE
from sichuan.inputs.formats.sheets.xlsx import sheet_rows
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.boards import board_columns, side_columns, size_columns
from sichuan.packs.init.columns import Fields, Records, identifier, most
from sichuan.packs.init.deals import count_columns
from sichuan.packs.init.marks import mark_columns
from sichuan.packs.init.names import resembles
from sichuan.packs.shapes import rectangle_of
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import PackLevel
from sichuan.schemas.refusals import Refusal

Route = tuple[str | None, ...]  # the keys that lead to some objects, with None for any item

MOST_SAMPLES = 500
LIKELY = 2  # as `Family.likeness` has it
_DOCUMENTS = {
    **dict.fromkeys(("json", "jsonl"), json_document),
    **dict.fromkeys(("yaml", "asset"), yaml_document),
    **dict.fromkeys(("javascript", "typescript"), script_document),
    "xml": xml_document,
}


class Family(NamedTuple):
    """The objects that stand at one place in their files."""

    route: Route
    records: Records
    files: set[str]
    expression: str | None  # that gives them, unless they are the rows of a table

    @property
    def is_a_pack(self) -> bool:
        """Whether each of them is a level for its place alone."""
        return self.route == (None,) or _is_under_a_pack_key(self.route)

    @property
    def likeness(self) -> int:
        """LIKELY if its fields make a level, 1 if they may, and else 0."""
        records = self.records
        sides = side_columns(records)
        has_sides = all(any(resembles(c, side) for c in sides) for side in ("height", "width"))
        has_size = has_sides or any(resembles(each, "size") for each in size_columns(records))
        counts = count_columns(records)
        is_dealt = counts or any(resembles(each, "kinds") for each in sides)
        is_marked = mark_columns(records, [None])
        if board_columns(records) or (
            (has_size or _is_under_a_pack_key(self.route)) and (is_dealt or is_marked)
        ):
            return LIKELY
        return int(len(sides) > 1 or any([counts, is_marked, *size_columns(records)]))


def _is_under_a_pack_key(route: Route) -> bool:
    return len(route) > 1 and plain_name(route[-2] or "") in PACK_KEYS


def are_read_well(levels: Sequence[PackLevel]) -> bool:
    """Whether most have cells or a size. A board's field may also be taken for a level's name."""
    are_named_alike = len(levels) > 1 and len({level.name for level in levels}) == 1
    has_cells = (level.rows or rectangle_of(level) or level.defect for level in levels)
    return most(has_cells) and not (are_named_alike and levels[0].fields.keys() == {"board"})


def family_to_read(files: Sequence[InputFile], levels: Sequence[PackLevel]) -> Family | None:
    """The likeliest, unless the `levels` that the files give as they are will do."""
    are_bare = all(level.fields.keys() == {"board"} for level in levels)
    is_of_most_files = 2 * len({level.file for level in levels}) >= len(files)
    if are_read_well(levels) and is_of_most_files and not are_bare:
        return None
    family = likeliest_family(files)
    if not (family and are_read_well(levels) and is_of_most_files):
        return family
    # In {"time": 90, "shape": [...]}, the one bare board has taken its field's name.
    names = [each.name for each in family.records.columns]
    are_boards = len(levels) > len(family.records.all) and most(
        len(each.rows or ()) > 1 for each in levels
    )
    are_fields = len(names) > 1 and all(level.name in names for level in levels)
    return family if are_fields and not are_boards else None


def likeliest_family(files: Sequence[InputFile]) -> Family | None:
    def rank(family: Family) -> tuple[int, ...]:
        sides = side_columns(family.records)
        return (
            family.likeness,
            _is_under_a_pack_key(family.route),
            len(sides),
            len(family.records.all),
        )

    families = list(_families_in(files))
    has_a_list = any(
        each.route and len(each.records.all) > 1 and each.likeness for each in families
    )
    best = max(
        (f for f in families if not (has_a_list and _only_holds_others(f))), key=rank, default=None
    )
    return best if best and best.likeness else None


def _only_holds_others(family: Family) -> bool:
    """As `{"data": [...]}` does, which has no size and no board of its own."""
    records = family.records
    has_a_board = any(not each.expression for each in board_columns(records))
    is_alone = not family.route and len(records.all) == 1
    return is_alone and len(side_columns(records)) < 2 and not has_a_board


def _families_in(files: Sequence[InputFile]) -> Iterator[Family]:
    records = defaultdict[Route, list[Fields]](list)
    paths = defaultdict[Route, set[str]](set)
    expressions = {}
    for file in files:
        for document in _documents(file):
            for route, expression, record in _objects(document, (), "@"):
                records[route] += [record] if len(records[route]) < MOST_SAMPLES else []
                paths[route].add(file.path)
                expressions[route] = expression if file.format_by_name in _DOCUMENTS else None
    return (Family(at, Records(records[at]), paths[at], expressions[at]) for at in records)


def _objects(
    node: Any, route: Route, path: str, owner: str = "@"
) -> Iterator[tuple[Route, str, Fields]]:
    """Each object that may be a level, with the expression for its `owner`, which lists it."""
    if isinstance(node, list) and not _are_cells(node, route):
        for item in node[:MOST_SAMPLES]:
            yield from _objects(item, (*route, None), f"{path}[]", path)
    elif isinstance(node, dict) and _are_keyed_levels(node, route):
        for item in itertools.islice(node.values(), MOST_SAMPLES):
            yield from _objects(item, (*route, None), f"{path}.*", path)
    elif isinstance(node, dict):
        is_a_pack = any(
            plain_name(k) in PACK_KEYS and isinstance(node[k], list | dict) for k in node
        )
        if not is_a_pack and (not route or route[-1] is None):
            yield route, owner.removeprefix("@."), node
        for key, value in node.items():
            yield from _objects(value, (*route, key), f"{path}.{identifier(key)}")


def _are_cells(items: list[Any], route: Route) -> bool:
    """Levels may have positions too, on a map of the game's world."""
    if not route or plain_name(route[-1] or "") in PACK_KEYS or not are_positions(items):
        return False
    return not any(isinstance(value, list) for value in items[0].values())


def _are_keyed_levels(node: Fields, route: Route) -> bool:
    if not all(isinstance(value, dict) for value in node.values()):
        return False
    have_one_form = len(node) > 1 and len({frozenset(value) for value in node.values()}) == 1
    return have_one_form or (bool(route) and plain_name(route[-1] or "") in PACK_KEYS)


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
