"""What the roles say to each other, as JSON."""

import json
from typing import Literal

from msgspec import Struct, to_builtins

from sichuan.broker import keys
from sichuan.schemas.chunks import ChunkResult, Pace
from sichuan.schemas.errors import JobError
from sichuan.schemas.ranges import Span

Outcome = Literal[
    "solved", "slow", "stopped", "unreadable", "no room", "raised", "crashed", "killed"
]


def encode(message: object) -> bytes:
    """Unlike msgspec's, Python's encoder takes the names of files that are not UTF-8."""
    text = json.dumps(to_builtins(message), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


class Blob(Struct, frozen=True):
    """The name and the length of some bytes in Redis."""

    token: str
    size: int


class Lease(Struct):
    """A worker's hold on a chunk."""

    span: Span
    worker: str
    blob: Blob | None = None
    renewals: int = 0  # about one a second
    watched: int = 0  # the last of them at which the job had a producer or a collector


class Delivery(Struct):
    """A finished part."""

    result: ChunkResult
    blob: Blob


class Handback(Struct):
    """Why a worker let go of a chunk, of which it did not deliver the rows from `row` on."""

    lease: Lease
    outcome: Outcome
    row: int
    error: str


class WorkerInfo(Struct, frozen=True):
    """What a worker can do. It solves `slots` chunks at once."""

    name: str
    release: str
    slots: int
    read_from: tuple[str, ...]


class Question(Struct):
    """The collector asks what the job is, given what it holds, or which file has changed."""

    token: str
    topic: Literal["job", "changed"]
    blob: Blob  # `Holdings`, or checksums


class Holdings(Struct):
    """A `StoredJob`, if the collector's output has one, and whether it was told to append."""

    append: bool
    job: str = ""
    missing: tuple[Span, ...] = ()
    output: str = ""


class Note(Struct, kw_only=True):
    """What either role keeps saying while it holds its lock."""

    protocol: int = keys.PROTOCOL
    fingerprint: str = ""
    revision: str = ""
    rows: int | None = None


class ProducerNote(Note):
    """Its `pulse` changes whenever the job gets on."""

    pulse: int = 0
    waiting_for: str = "the producer"
    answer: tuple[str, Blob | None] | None = None  # to the question with that token


class CollectorNote(Note):
    """Its `schema` is that of an output whose columns are not as the producer would make them."""

    question: Question | None = None
    needed: list[Span] | None = None
    done: int | None = None
    rate: float | None = None
    pace: Pace | None = None
    schema: bytes | None = None


class Ending(Struct):
    """Why a job is over."""

    reason: Literal["finished", "cancelled", "failed"]
    revision: str | None = None  # of the job that is finished
    message: str = ""
    exit_code: int = JobError.exit_code
