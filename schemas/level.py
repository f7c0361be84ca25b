"""A board as a person wrote it: with a name, a place in a file, and other fields."""

from dataclasses import dataclass, field
from typing import Any

Rows = list[str] | list[list[int]] | None


@dataclass(slots=True)
class Level:
    rows: Rows
    place: int | str  # a line number, or words such as "Sheet1!B2" and "row 3"
    id: Any = None
    height: int | None = None  # as stated beside the board
    width: int | None = None
    fields: dict[str, Any] = field(default_factory=dict)  # every other column, by its own name


def located(file: str, place: int | str) -> str:
    return f"{file}:{place}"
