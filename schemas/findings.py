"""What `validate` says about a level."""

from dataclasses import dataclass, field
from typing import TypedDict

from sichuan.schemas.board import Board, Cell
from sichuan.schemas.explanation import Reason
from sichuan.schemas.level import PackLevel
from sichuan.schemas.results import Defect, Result

MANY_FINDINGS = 20  # beyond this, findings take a line each and repairs are left to `explain`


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
