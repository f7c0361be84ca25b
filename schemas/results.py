"""One board's result."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sichuan.schemas.board import Cell
from sichuan.schemas.errors import NoTruthValue

STATUSES = ("solved", "impossible", "invalid", "unknown")
SOLVED, IMPOSSIBLE, INVALID, UNKNOWN = range(4)
NO_ANSWER = "IMPOSSIBLE"
CLEARED, UNFINISHED, ILLEGAL = "cleared", "unfinished", "illegal"  # how a recorded game ends

# The order is that of the checks: a bad board gets the first that applies.
ERRORS = (
    "missing_board",
    "too_large",
    "ragged_rows",
    "bad_character",
    "size_mismatch",
    "no_tiles",
    "unpaired_tile",
    "budget_exhausted",
    "worker_crashed",
    "bad_record",
    "bad_rules",
    "ambiguous_cell",
)


class Defect(NamedTuple):
    """Why a board has no verdict. With a row but no column, the whole row is to blame."""

    error: str
    problem: str
    advice: str
    row: int | None = None
    column: int | None = None

    @property
    def message(self) -> str:
        return f"{self.problem}; {self.advice}"

    def to_json(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(*json.loads(text))


CRASHED = Defect(
    "worker_crashed", "this board crashed a worker three times", "please report it as a bug"
)


class Move(NamedTuple):
    """The two cells of a move, counting from 0, in the position of that moment."""

    row1: int
    column1: int
    row2: int
    column2: int

    @property
    def cells(self) -> tuple[Cell, Cell]:
        """Each as its row and its column."""
        return (self.row1, self.column1), (self.row2, self.column2)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What is known about one board. The fields are the result columns of the same names."""

    status: str
    solvable: bool | None = None
    answer: str | None = None
    height: int | None = None
    width: int | None = None
    pairs: int | None = None
    walls: int | None = None
    cleared: int | None = None
    stuck: str | None = None
    opening_moves: int | None = None
    forced_moves: int | None = None
    waves: int | None = None
    solve_ns: int | None = None
    error: str | None = None
    message: str | None = None
    moves: tuple[Move, ...] | None = None
    nodes: int | None = None
    win_rate: float | None = None
    reshuffles: float | None = None
    dead_rate: float | None = None
    effort: float | None = None
    board_hash: str | None = None
    replay: str | None = None
    replayed: int | None = None

    def __bool__(self) -> bool:
        raise NoTruthValue("a result is neither true nor false; test its .solvable")

    @classmethod
    def _from_row(cls, row: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {name: row.get(name) for name in cls.__dataclass_fields__}
        if values["moves"]:
            values["moves"] = tuple(Move(**move) for move in values["moves"])
        return cls(**values)

    def _to_row(self) -> dict[str, Any]:
        row = dict(vars(self))
        if self.moves:
            row["moves"] = [move._asdict() for move in self.moves]
        return row
