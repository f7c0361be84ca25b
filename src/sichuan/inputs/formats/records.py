"""What a reader yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.board import Size
from sichuan.schemas.refusals import NoLevels, Place, Remark
from sichuan.schemas.results import Defect


@dataclass(slots=True)
class Record:
    """One level, as its file has it."""

    place: Place
    fields: dict[str, Any]
    name: Any = None  # its title, key or sheet, which is its id unless a field gives one
    size: Size | None = None  # where the format itself states one
    defect: Defect | None = None  # if its board cannot be read
    board_field: str | None = None  # where the format itself says which holds the board
    is_bare: bool = False  # its board stands by itself, under no name


class Columns(NamedTuple):
    """Many levels at once."""

    table: pa.RecordBatch
    records: Callable[[], Iterator[Any]]  # the same levels, for when the columns will not do
    names: pa.Array | None = None  # their titles


class Notes(NamedTuple):
    """A sheet that holds no level."""

    sheet: str


Items = Iterator[Record | Columns | Remark | Notes]
Reader = Callable[[InputFile], Items]


def bare(place: Place, board: Any, name: Any = None, defect: Defect | None = None) -> Record:
    return Record(place, {"board": board}, name, None, defect, board_field="board", is_bare=True)


def empty_file() -> NoLevels:
    return NoLevels(None, "it holds no level", "write one in it, or remove it")
