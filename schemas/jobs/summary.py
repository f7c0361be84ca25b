"""A job in figures."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NotRequired, Self, TypedDict

from sichuan.schemas.board import Ice, StoredBoard

_Z = 1.959963984540054  # the normal distribution's 97.5th percentile


class FirstError(TypedDict):
    """The first row that has some error code."""

    row: int
    source: str
    source_row: int
    message: str


class LastRun(TypedDict):
    """What one command did to an output."""

    solved: int  # boards, whatever their verdicts
    removed: int  # rows
    seconds: float


class Example(TypedDict):
    """A board that the report draws. It has some more of its result columns too."""

    row: int
    id: Any
    status: str
    board: StoredBoard
    case_sensitive: bool
    rules: NotRequired[dict[str, Any]]
    ice: NotRequired[Ice]
    effort: NotRequired[float]


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The content of `summary.json`; docs/results.md describes each field."""

    format: int
    engine: str | None
    rules: dict[str, Any] | None
    finished: bool
    boards: int
    solved: int
    impossible: int
    invalid: int
    unknown: int
    errors: dict[str, int]
    first_errors: dict[str, FirstError]
    solvable_rate: float | None
    solvable_interval: list[float] | None
    solve_ns: dict[str, Any]
    workers: dict[str, int]
    seconds: float | None
    boards_per_second: float | None
    stage_seconds: dict[str, float]
    worker_share: dict[str, float]
    by_size: list[dict[str, Any]]
    by_pairs: list[dict[str, Any]]
    by_walls: list[dict[str, Any]]
    difficulty: dict[str, Any]
    impossible_progress: dict[str, Any]
    timing_histogram: list[list[int]]
    slowest: list[dict[str, Any]]
    hardest: list[dict[str, Any]]
    examples: list[Example]
    releases: dict[str, int] = field(default_factory=dict)
    sweeps: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    play: dict[str, float] = field(default_factory=dict)
    last_run: LastRun | None = None
    last_run_workers: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The summary as `summary.json` holds it."""
        return asdict(self)

    @classmethod
    def _from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(
            **{known.name: values[known.name] for known in fields(cls) if known.name in values}
        )


def solvability(solved: int, impossible: int, unknown: int) -> dict[str, Any]:
    """The rate and its interval. Unknown boards lower the low end and raise the high end."""
    valid = solved + impossible + unknown
    if not valid:
        return {"solvable_rate": None, "solvable_interval": None}
    interval = [wilson(solved, valid)[0], wilson(solved + unknown, valid)[1]]
    return {"solvable_rate": solved / valid, "solvable_interval": interval}


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a share."""
    centre = hits + _Z**2 / 2
    scale = trials + _Z**2
    spread = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    low = (centre - spread) / scale if hits else 0.0
    return low, (centre + spread) / scale if hits < trials else 1.0
