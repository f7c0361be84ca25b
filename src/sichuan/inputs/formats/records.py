"""What an importer yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.diagnostics import Diagnostic, Place, Refusal
from sichuan.schemas.results import Defect

HeightAndWidth = tuple[int, int]


@dataclass(slots=True)
class Record:
    """One level, as its file has it."""

    place: Place
    fields: dict[str, Any]
    board_field: str | None = "board"  # None for a layout that has only parameters
    name: Any = None  # its title, key or sheet, which is its id unless a field gives one
    size: HeightAndWidth | None = None  # where the format itself states one
    defect: Defect | None = None  # if its board cannot be read

    @property
    def board(self) -> Any:
        return self.fields.get(self.board_field or "")


@dataclass(frozen=True)
class RecordBlock:
    """Many levels as columns of text, and the same levels one by one."""

    fields: dict[str, pa.Array]
    board_field: str
    records: Iterator[Record]


Items = Iterator[Record | RecordBlock | Diagnostic]
Importer = Callable[[InputFile], Items]


def bare(place: Place, board: Any, name: Any = None, defect: Defect | None = None) -> Record:
    """A board that stands by itself, with no fields beside it."""
    return Record(place, {"board": board}, name=name, defect=defect)


def unreadable(place: Place | None, message: str, help: str) -> Refusal:
    return Refusal(place, "unreadable", message, help)


def doubt(place: Place | None, message: str, help: str) -> Refusal:
    return Refusal(place, "doubt", message, help)


def no_levels(what: str = "it holds no grid, cells or size") -> Refusal:
    return Refusal(None, "no_levels", what, "name a file of levels, or read it with an --adapter")
