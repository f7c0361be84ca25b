"""A board as a person wrote it: with a name, a place in a file, and other fields."""

from dataclasses import dataclass, field
from typing import Any

from sichuan.schemas.options import Profile
from sichuan.schemas.results import Defect

Rows = list[str] | list[list[int]] | None


@dataclass(slots=True)
class Level:
    """A board as a reader of text found it."""

    rows: Rows
    place: int | str  # a line number, or words such as "Sheet1!B2" and "row 3"
    id: Any = None
    height: int | None = None  # as stated beside the board
    width: int | None = None
    fields: dict[str, Any] = field(default_factory=dict)  # every other column, by its own name
    defect: Defect | None = None  # why it has no rows, if it has none


@dataclass(kw_only=True)
class PackLevel:
    """A level of a pack, from a file of any format. Its rows are in the standard legend."""

    file: str  # as messages name it
    source: str  # as results name it
    source_row: int
    place: int | str
    id: Any
    is_named: bool  # by the pack, rather than after its file
    rows: Rows
    profile: Profile
    expected: Any = None  # the answer that the pack gives
    kinds: Any = None  # to deal, if it is a layout

    @property
    def where(self) -> str:
        return located(self.file, self.place)

    @property
    def name(self) -> str:
        return str(self.id)


def located(file: str, place: int | str) -> str:
    return f"{file}:{place}"
