"""What `sichuan status` says of a broker."""

from dataclasses import dataclass
from typing import Literal

State = Literal["running", "finished", "cancelled", "failed"]


@dataclass(frozen=True)
class Progress:
    """How far a job has come."""

    boards: int
    counts: dict[str, int]  # of the boards that are done, by their status
    boards_per_second: float | None = None
    eta_seconds: float | None = None

    @property
    def done(self) -> int:
        return sum(self.counts.values())


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    """A job that runs, or has ended within a day. A figure that is not known yet is None."""

    name: str
    state: State
    message: str | None = None  # why it failed, or which role it lacks
    boards: int | None = None
    done: int | None = None
    solved: int = 0
    impossible: int = 0
    invalid: int = 0
    unknown: int = 0
    boards_per_second: float | None = None
    eta_seconds: float | None = None
    chunks_waiting: int = 0
    chunks_solving: int = 0
    chunks_to_collect: int = 0


@dataclass(frozen=True)
class Solving:
    """The rows that a worker has: from `first` up to, but not including, `stop`."""

    job: str
    first: int
    stop: int


@dataclass(frozen=True, kw_only=True)
class WorkerStatus:
    """A live worker. The release of one that is not `compatible` is not known."""

    name: str
    compatible: bool
    release: str | None
    read_from: tuple[str, ...]
    solving: list[Solving]


@dataclass(frozen=True)
class ClusterStatus:
    """All the jobs and workers."""

    jobs: list[JobStatus]
    queue_depth: int
    workers: list[WorkerStatus]

    def job(self, name: str) -> JobStatus | None:
        """None if no job has had that name for a day."""
        return next((job for job in self.jobs if job.name == name), None)
