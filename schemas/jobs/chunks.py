"""Boards on their way to the core, and results on their way to the output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Span
from sichuan.schemas.rules import Rules, is_wide

# The columns of a batch that are for the core. The others pass through to the output.
BOARD, HEIGHT, WIDTH = "\0board", "\0height", "\0width"
ICE = "\0ice"  # each board's `Ice`, as a list of binary
GAME = "\0game"  # each board's recorded moves, as one list of their numbers
NAMES = "\0names"  # of each board's kinds from 1 on, under --named-tiles
DEFECT = "\0defect"  # each `Defect` as JSON: those of the reader going in, and all coming out
_GROWTH = 8
_MEMORY = 0.8  # the weight that earlier results keep in a `Pace` when another comes


@dataclass(frozen=True)
class BoardRules:
    """The rules of each of some boards, which all have the same budget."""

    distinct: Sequence[Rules]
    indices: NDArray[np.integer]
    rocks: bool = False  # whether the boards may hold any

    @classmethod
    def of(cls, rules: Rules, count: int, rocks: bool = False) -> Self:
        return cls([rules], np.zeros(count, np.int32), rocks)

    def __getitem__(self, board: int) -> Rules:
        return self.distinct[self.indices[board]]

    def are_wide(self) -> NDArray[np.bool_]:
        return np.array(list(map(is_wide, self.distinct)), np.bool_).take(self.indices)

    def take(self, boards: NDArray[np.integer]) -> Self:
        used, indices = np.unique(self.indices[boards], return_inverse=True)
        return type(self)([self.distinct[index] for index in used.tolist()], indices, self.rocks)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Consecutive rows of one file, ready to solve."""

    table: pa.RecordBatch
    first_row: int = 0
    source: str = ""
    source_row: int = 0
    options: SolveOptions
    case_sensitive: bool
    rules: BoardRules | None = None  # where fields, rocks or other files make `options` too little

    def rules_of(self, index: int) -> Rules:
        return self.rules[index] if self.rules else self.options.rules

    @property
    def columns(self) -> dict[str, pa.Array]:
        return dict(zip(self.table.schema.names, self.table.columns, strict=True))

    @property
    def span(self) -> Span:
        return self.first_row, self.first_row + len(self.table)


@dataclass(frozen=True)
class ChunkResult:
    """What a worker says of the results of a chunk, or of the next of its rows."""

    span: Span
    seconds: float  # that reading and solving them took
    worker: str = ""
    counts: dict[str, int] = field(default_factory=dict)  # of a part's rows, by their status


PartBytes = bytes | memoryview  # a whole Parquet file of result rows


@dataclass
class Pace:
    """A running estimate of how long one board of a search takes."""

    boards: float = 0
    seconds: float = 0

    def add(self, result: ChunkResult) -> None:
        first, stop = result.span
        self.boards = _MEMORY * self.boards + stop - first
        self.seconds = _MEMORY * self.seconds + result.seconds

    def boards_in(self, seconds: float) -> int:
        """One at first, and never more than a few times as many as the estimate rests on."""
        if not self.boards:
            return 1
        growth = min(_GROWTH, seconds / self.seconds) if self.seconds else _GROWTH
        return max(1, int(self.boards * growth))

    def seconds_for(self, boards: int) -> float:
        return boards * self.seconds / self.boards if self.boards else 0
