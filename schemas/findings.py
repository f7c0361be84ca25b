"""What `validate` says about a level, and the limits that it holds levels to."""

from dataclasses import dataclass, field
from typing import Any

from sichuan.schemas.board import Board, Cell
from sichuan.schemas.explanation import Reason
from sichuan.schemas.level import Rows, located
from sichuan.schemas.rules import SolveOptions

MANY_FINDINGS = 20  # beyond this, findings take a line each and repairs are left to `explain`


@dataclass(frozen=True, kw_only=True)
class Gates:
    min_waves: int | None = None
    max_opening_moves: int | None = None
    min_solvable: float | None = None
    deals: int | None = None
    kinds: int | None = None
    strict: bool = False


@dataclass(frozen=True)
class Finding:
    category: str  # invalid, impossible, unknown, error or warning
    code: str
    message: str
    help: str
    marks: tuple[Cell, ...] = ()

    @property
    def is_warning(self) -> bool:
        return self.category == "warning"


@dataclass
class CheckedLevel:
    """One level, with everything that was found out about it."""

    file: str
    place: int | str
    rows: Rows
    result: dict[str, Any]  # its result columns
    settings: SolveOptions
    board: Board | None = None  # if it is valid
    reason: Reason | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def where(self) -> str:
        return located(self.file, self.place)

    @property
    def name(self) -> str:
        return str(self.result["id"])

    @property
    def passes(self) -> bool:
        return all(finding.is_warning for finding in self.findings)
