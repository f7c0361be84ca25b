"""Boards on their way to the core, and results on their way to the output."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Span

# The columns of a batch that are for the core. The others pass through to the output.
BOARD, HEIGHT, WIDTH = "\0board", "\0height", "\0width"
DEFECT = "\0defect"  # each `Defect` as JSON: those of the reader going in, and all coming out


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one file, ready to solve."""

    first_row: int
    table: pa.RecordBatch
    source: str
    source_row: int
    options: SolveOptions
    case_sensitive: bool

    @property
    def span(self) -> Span:
        return self.first_row, self.first_row + len(self.table)


@dataclass(frozen=True)
class ChunkResult:
    """What a worker says of the results of a chunk, or of the next of its rows."""

    span: Span
    seconds: float  # that reading and solving them took
    notices: dict[str, str]  # for the user, who is told one of each key


Blocks = Sequence[bytes | memoryview]  # one run of bytes, in pieces


@dataclass
class Pace:
    """A running estimate of how long one board of a search takes."""

    boards: float = 0
    seconds: float = 0

    def add(self, result: ChunkResult) -> None:
        self.boards = 0.8 * self.boards + result.span[1] - result.span[0]
        self.seconds = 0.8 * self.seconds + result.seconds

    def boards_in(self, seconds: float) -> int:
        """One at first, then growing no faster than the evidence."""
        return max(1, int(self.boards * seconds / max(self.seconds, seconds)))

    def seconds_for(self, boards: int) -> float:
        return boards * self.seconds / self.boards if self.boards else 0
