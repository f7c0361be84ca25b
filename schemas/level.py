"""A level: a board with a name and a place in a file, and what is found out about it."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from sichuan.schemas.board import Board, Cell
from sichuan.schemas.explanation import Reason
from sichuan.schemas.options import Profile
from sichuan.schemas.results import Defect, Result

MANY_FINDINGS = 20  # beyond this, findings take a line each and repairs are left to `explain`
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


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a level, and what helps."""

    category: str  # invalid, impossible, unknown, error or warning
    code: str
    message: str
    help: str
    marks: tuple[Cell, ...] = ()

    @property
    def is_warning(self) -> bool:
        return self.category == "warning"


class DealRates(TypedDict):
    """How many deals of a layout can be cleared. The intervals are Wilson's, at 95%."""

    count: int
    solved: int
    impossible: int
    unknown: int
    solvable_rate: float
    solvable_interval: list[float]
    unsolvable_rate: float
    unsolvable_interval: list[float]


@dataclass(kw_only=True)
class CheckedLevel(PackLevel):
    """A level, with everything that was found out about it."""

    result: Result
    defect: Defect | None
    board: Board | None = None  # if it is valid
    reason: Reason | None = None
    deals: DealRates | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        return all(finding.is_warning for finding in self.findings)
