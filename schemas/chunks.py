"""Chunks of boards and of results, and their form on the wire: Arrow IPC with a JSON header."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from sichuan.schemas.job import Checksum
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Span
from sichuan.schemas.summary import Example

# The columns of a chunk that are for the core. The others pass through to the output.
BOARD, HEIGHT, WIDTH = "\0board", "\0height", "\0width"
DEFECT = "\0defect"  # each `Defect` as JSON: those of the reader going in, and all coming out


@dataclass(frozen=True)
class _Rows:
    """Consecutive rows of a job."""

    first_row: int
    table: pa.RecordBatch

    def __len__(self) -> int:
        return self.table.num_rows

    @property
    def span(self) -> Span:
        return self.first_row, self.first_row + len(self)


@dataclass(frozen=True)
class Batch(_Rows):
    """Consecutive rows of one file, ready to solve."""

    source: str
    source_row: int
    options: SolveOptions
    case_sensitive: bool = False
    read_seconds: float = 0
    checksums: Sequence[Checksum] = ()
    condemned: bool = False  # its one board crashes workers, so the core must not see it

    def cut(self, start: int, stop: int) -> Self:
        """The rows of the job from `start` up to `stop`, which are all in this chunk."""
        skipped = start - self.first_row
        table = self.table.slice(skipped, stop - start)
        row, seconds = self.source_row + skipped, self.read_seconds * (stop - start) / len(self)
        return replace(self, first_row=start, source_row=row, table=table, read_seconds=seconds)

    def pieces(self, rows: int) -> list[Self]:
        start, stop = self.span
        return [self.cut(first, min(first + rows, stop)) for first in range(start, stop, rows)]

    def to_bytes(self) -> memoryview:
        return _pack(self.table, vars(self) | {"options": asdict(self.options)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        values = _unpack(data)
        return cls(options=SolveOptions.from_dict(values.pop("options")), **values)


@dataclass(frozen=True)
class ChunkResult(_Rows):
    """The result rows of a chunk."""

    examples: list[Example] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    checksums: Sequence[Checksum] = ()

    def cut(self, start: int, stop: int) -> Self:
        if (start, stop) == self.span:
            return self
        examples = [example for example in self.examples if start <= example["row"] < stop]
        table = self.table.slice(start - self.first_row, stop - start)
        return replace(self, first_row=start, table=table, examples=examples)

    def to_bytes(self) -> memoryview:
        return _pack(self.table, vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**_unpack(data))


class Pace:
    """A running estimate of how long one board of a search takes."""

    def __init__(self) -> None:
        self._boards = self._seconds = 0.0

    def add(self, solved: ChunkResult) -> None:
        self._boards = 0.95 * self._boards + len(solved)
        self._seconds = 0.95 * self._seconds + solved.seconds["solve"]

    @property
    def boards_per_chunk(self) -> int:
        """A fifth of a second's worth: one at first, then growing no faster than the evidence."""
        return max(1, int(min(0.2 / self._seconds, 1) * self._boards)) if self._seconds else 1


def _pack(table: pa.RecordBatch, values: dict[str, Any]) -> memoryview:
    header = json.dumps({name: value for name, value in values.items() if name != "table"})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_batch(table, custom_metadata={"header": header})
    return memoryview(sink.getvalue()).cast("B")


def _unpack(data: bytes) -> dict[str, Any]:
    table, metadata = pa.ipc.open_stream(data).read_next_batch_with_custom_metadata()
    return json.loads(metadata["header"]) | {"table": table}
