"""What the roles say to each other, as JSON."""

import json
from typing import Any, Literal

from msgspec import Struct, to_builtins

from sichuan.broker import keys
from sichuan.schemas.errors import JobError
from sichuan.schemas.jobs.chunks import ChunkResult, Pace
from sichuan.schemas.jobs.job import Job, Mode
from sichuan.schemas.ranges import Span

Outcome = Literal[
    "solved", "slow", "stopped", "unreadable", "no room", "raised", "crashed", "killed"
]


def encode(message: object) -> bytes:
    """Unlike msgspec's, Python's encoder takes the names of files that are not UTF-8."""
    text = json.dumps(to_builtins(message), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


class Blob(Struct, frozen=True):
    """The name of some bytes in Redis, their length, and the number of their blocks."""

    token: str
    size: int
    blocks: int


class ChunkLease(Struct):
    """A worker's hold on a chunk."""

    span: Span
    worker: str
    blob: Blob
    renewals: int = 0  # about one a second


class Delivery(Struct):
    """A finished part."""

    result: ChunkResult
    blob: Blob


class Handback(Struct):
    """Why a worker let go of a chunk before it had delivered all its rows."""

    lease: ChunkLease
    outcome: Outcome
    error: str


class WorkerInfo(Struct, frozen=True):
    """What a worker can do. It solves `slots` chunks at once."""

    name: str
    release: str
    slots: int
    read_from: tuple[str, ...]


class Question(Struct):
    """The collector asks what the job is, given what it holds."""

    token: str
    blob: Blob  # `Holdings`


class Holdings(Struct):
    """The collector's flags, and a `StoredJob` if its output has one."""

    mode: Mode
    stored: dict[str, Any] | None = None
    unknown: list[Span] | None = None  # if it asks for a job of these rows alone, to retry them


class Plan(Struct):
    """What the producer answers: a `Job`, and the flags of both roles."""

    job: dict[str, Any]
    mode: Mode
    retried: list[Span] = []  # those of the unknown rows that the input has


class Answer(Struct):
    """The producer's reply to the question with that token. With no blob, ask again."""

    token: str
    blob: Blob | None  # a `Plan`


class RoleNote(Struct, kw_only=True):
    """What either role keeps saying while it holds its lock."""

    protocol: int = keys.PROTOCOL
    fingerprint: str = ""
    revision: str = ""
    rows: int | None = None

    def describe(self, job: Job) -> None:
        self.fingerprint = job.fingerprint
        self.revision = job.revision
        self.rows = job.live_rows.size


class ProducerNote(RoleNote):
    """Its `pulse` changes whenever the job gets on."""

    pulse: int = 0
    is_planning: bool = False  # which may read much of the input, and counts as getting on
    waiting_for: str = "the producer"
    answer: Answer | None = None
    out: list[Span] = []  # the chunks that wait for a worker, or are with one


class CollectorNote(RoleNote):
    """What the collector asks, or else needs."""

    question: Question | None = None
    needed: list[Span] | None = None
    done: int | None = None
    pace: Pace | None = None


class Ending(Struct):
    """Why a job is over."""

    reason: Literal["finished", "cancelled", "failed"]
    revision: str | None = None  # of the job that is finished
    message: str = ""
    exit_code: int = JobError.exit_code
