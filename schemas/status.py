"""What `sichuan status` says of a broker."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    """A job that has a producer or a collector."""

    name: str
    state: str
    boards: int | None
    done: int | None
    boards_per_second: float | None
    chunks_waiting: int
    chunks_solving: int
    chunks_to_collect: int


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
