"""A level: a board with a name and a place in a file, and what is found out about it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from sichuan.schemas.board import Board, Cell, Ice, Rows, picture
from sichuan.schemas.explanation import Reason, Repair
from sichuan.schemas.options import Profile
from sichuan.schemas.reading import Reading
from sichuan.schemas.refusals import Place, located
from sichuan.schemas.results import Defect, Result
from sichuan.schemas.rules import Rules, without_budget

MANY_FINDINGS = 20  # beyond this, findings take a line each
# How hard a level is, as a review of a change shows it.
COMPARED_FIGURES = ("waves", "opening_moves", "unsolvable_rate", "win_rate", "effort")


@dataclass(kw_only=True)
class PackLevel:
    """A level of a pack, from a file of any format. Its rows are in the standard legend."""

    file: str = ""  # as messages name it
    source: str = ""  # as results name it
    source_row: int = 0
    place: Place = 1
    id: Any = None
    is_named: bool = False  # by the pack, rather than after its file
    rows: Rows
    profile: Profile  # of its file
    rules: Rules  # with those that its fields give
    ice: Ice = None
    size: tuple[int | None, int | None] = (None, None)  # as stated beside it
    defect: Defect | None = None  # the reader's, and once it is solved also the core's
    typed_rows: Rows = None  # in the pack's own legend
    names: Sequence[str] = ()  # of its kinds from 1 on, where the pack has its own
    fields: dict[str, Any] = field(default_factory=dict)  # all of it, as its file has it
    roles: dict[str, str] = field(default_factory=dict)  # the field that plays each
    unused: dict[str, Any] = field(default_factory=dict)  # the fields that nothing reads

    def value(self, role: str) -> Any:
        """The value of the field that plays a role. A blank is None."""
        value = self.fields.get(self.roles[role]) if role in self.roles else None
        return None if value == "" else value

    def parse(self, rows: Rows = None) -> Board:
        case_sensitive = self.profile.read.tells_cases_apart
        board = Board.parse(rows or self.rows, case_sensitive, self.rules.group, self.ice)
        return replace(board, names=tuple(self.names)) if self.names else board

    def picture(self) -> tuple[tuple[str, ...], ...]:
        """Its symbols, however broken it is."""
        symbols = picture(self.rows, self.profile.read.tells_cases_apart)
        names = {str(kind): name for kind, name in enumerate(self.names, 1)}
        return (
            tuple(tuple(names.get(each, each) for each in row) for row in symbols)
            if names
            else symbols
        )

    @property
    def where(self) -> str:
        return located(self.file, self.place)

    @property
    def name(self) -> str:
        return str(self.id)

    @property
    def digest(self) -> str:
        """It changes with any cell, and with the level's ice, rules or deal."""
        size = None if self.rows else self.size
        deal = self.value("kinds"), self.value("counts")
        cells = self.value("board") if self.rows is None else self.rows
        content = cells, size, self.ice, str(without_budget(self.rules)), deal
        return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a level, and what helps."""

    category: str  # invalid, impossible, unknown, error or warning
    code: str
    message: str
    help: str
    marks: tuple[Cell, ...] = ()
    field: tuple[str, str] | None = None  # that it is about: its name, and its value's digest
    is_known: bool = False  # the baseline has it too

    @property
    def is_warning(self) -> bool:
        return self.category == "warning"

    @property
    def fails(self) -> bool:
        return not (self.is_warning or self.is_known)


class Change(NamedTuple):
    """A level that differs from the baseline, with its status and figures before and after."""

    kind: Literal["added", "changed", "removed"]
    file: str
    place: Place
    name: str
    row: int | None  # its index in the pack, unless it was removed
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class DealRates(TypedDict):
    """How many deals of a layout can be cleared. The intervals are Wilson's, at 95%."""

    count: int
    kinds: int
    solved: int
    impossible: int
    unknown: int
    solvable_rate: float
    solvable_interval: list[float]
    unsolvable_rate: float
    unsolvable_interval: list[float]
    win_rate: NotRequired[float]  # this and the rest are means over the deals' plays
    reshuffles: NotRequired[float]
    dead_rate: NotRequired[float]
    effort: NotRequired[float]


@dataclass(kw_only=True)
class CheckedLevel(PackLevel):
    """A level, with everything that was found out about it."""

    result: Result
    is_refused: bool = False  # by the reader, so that the core never saw it
    is_layout: bool = False
    layout: Board | None = None  # if it is one, and sound
    rules_text: str | None = None  # if levels may differ in their rules
    reason: Reason | None = None
    repair: Repair | None = None
    deals: DealRates | None = None
    deal: Board | None = None  # one of them, which is solvable if any is
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_valid(self) -> bool:
        return not self.is_layout and self.result.status != "invalid"

    @cached_property
    def board(self) -> Board | None:
        """If it is valid. Most levels are never looked at cell by cell."""
        return self.parse() if self.is_valid else None

    @property
    def passes(self) -> bool:
        return not any(finding.fails for finding in self.findings)

    def figure(self, name: str) -> Any:
        """A result column, or its mean over a layout's deals."""
        return self.deals.get(name) if self.deals else getattr(self.result, name, None)


@dataclass(frozen=True)
class CheckedPack:
    """Its levels, what was read, and the faults that are no one level's."""

    levels: list[CheckedLevel]
    reading: Reading
    findings: Sequence[Finding] = ()
    changes: Sequence[Change] | None = None  # None without a baseline

    @property
    def faults(self) -> list[Finding]:
        """Those of the whole pack that are new."""
        return [finding for finding in self.findings if finding.fails]

    @property
    def passes(self) -> bool:
        return not self.faults and all(level.passes for level in self.levels)
