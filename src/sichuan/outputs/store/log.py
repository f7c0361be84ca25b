"""The state of an output, as a log: numbered entries under `.state/log`.

One rule gives every guarantee: an entry is written only where none is, after all before it have
been read. So two commands never both change the state from the same starting point, and one that
has been replaced finds that out at its next entry. A checkpoint holds the whole state, and entries
before it are removed.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from sichuan.outputs.store.index import Run, Segment
from sichuan.outputs.store.storage import Listed, Location, create, listing
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.jobs.job import Job
from sichuan.schemas.ranges import Ranges, Span

_NAME = re.compile(r"(\d{12})\.json")
_CHECKPOINT_AFTER = 64  # entries
JobReader = Callable[[dict[str, Any]], Job]  # which knows the jobs of earlier states too


class Claim(NamedTuple):
    """A command's lease on some rows."""

    machine: str
    process: int
    rows: list[Span]
    is_brief: bool = False  # a shard holds all rows only while it starts or finishes the job
    renewals: int = 0


@dataclass(frozen=True)
class LogEntry:
    """A change to the state. The state itself is the sum of the entries, and so is one too."""

    claims: dict[str, Claim | None] = field(default_factory=dict)  # by writer; None ends one
    job: Job | None = None
    generation: str = ""  # names a job that starts afresh, without the parts and runs before it
    segments: tuple[Segment, ...] = ()  # each replaces those that have a part in common with it
    runs: Run = field(default_factory=Run)

    def __add__(self, change: "LogEntry") -> "LogEntry":
        claims = {writer: claim for writer, claim in (self.claims | change.claims).items() if claim}
        if change.generation:
            return replace(change, claims=dict(claims))
        names = {name for segment in change.segments for name in segment.parts}
        kept = (segment for segment in self.segments if names.isdisjoint(segment.parts))
        return LogEntry(
            claims=dict(claims),
            job=change.job or self.job,
            generation=self.generation,
            segments=(*kept, *change.segments),
            runs=self.runs + change.runs,
        )

    def to_json(self, is_checkpoint: bool) -> bytes:
        values = vars(self) | {
            "is_checkpoint": is_checkpoint,
            "job": self.job.to_dict() if self.job else None,
            "segments": [segment.to_dict() for segment in self.segments],
            "runs": [self.runs.engine, self.runs.periods.spans],
        }
        return json.dumps(values, separators=(",", ":")).encode()

    @classmethod
    def from_dict(cls, values: dict[str, Any], job_from: JobReader) -> Self:
        engine, periods = values["runs"]
        claims = values["claims"].items()
        return cls(
            claims={writer: Claim(*claim) if claim else None for writer, claim in claims},
            job=job_from(values["job"]) if values["job"] else None,
            generation=values["generation"],
            segments=tuple(map(Segment.from_dict, values["segments"])),
            runs=Run(engine, Ranges(map(tuple, periods))),
        )


class Log:
    """One reader's view of a log. `without_log` gives the state of an output that has none."""

    def __init__(
        self, folder: Location, without_log: Callable[[], LogEntry], job_from: JobReader
    ) -> None:
        self._job_from = job_from
        self.folder = folder
        self._without_log = without_log
        self.state = LogEntry()
        self._files: dict[int, Listed] = {}  # as they were last listed
        self._checkpoint: int | None = None  # the number of the latest

    @property
    def exists(self) -> bool:
        return self._checkpoint is not None

    def state_with(self, segments: tuple[Segment, ...]) -> LogEntry:
        """A change after which the index is these segments, and no others."""
        return replace(
            self.state, claims={}, generation=self.state.generation or "first", segments=segments
        )

    def _path(self, number: int) -> Location:
        return self.folder / f"{number:012}.json"

    def _list(self) -> dict[int, Listed]:
        files = listing(self.folder).items()
        return {int(match[1]): file for name, file in files if (match := _NAME.fullmatch(name))}

    @property
    def _last(self) -> int:
        """The number of the last entry that was read or written."""
        return max(self._files, default=-1)

    def refresh(self) -> LogEntry:
        """The state as it is now."""
        while True:
            try:
                self._catch_up(self._list())
                return self.state
            except FileNotFoundError:  # a checkpoint has come since the listing
                continue

    def _catch_up(self, files: dict[int, Listed]) -> None:
        last = self._last
        is_same_log = self.exists and files.get(last) == self._files[last]
        unread = [number for number in files if number > last or not is_same_log]
        entries, checkpoint = self._read_since_checkpoint(unread)
        if checkpoint is not None:
            whole, *changes = entries
            self.state = sum(changes, whole)
            self._checkpoint = checkpoint
        elif is_same_log:
            self.state = sum(entries, self.state)
        else:
            self.state = self._without_log()
            self._checkpoint = None
        self._files = files

    def _read_since_checkpoint(self, numbers: list[int]) -> tuple[list[LogEntry], int | None]:
        """These entries in order, from the last checkpoint among them, and its number if any."""
        entries: list[LogEntry] = []
        for number in sorted(numbers, reverse=True):
            entry, is_checkpoint = self._read(number)
            entries.insert(0, entry)
            if is_checkpoint:
                return entries, number
        return entries, None

    def _read(self, number: int) -> tuple[LogEntry, bool]:
        """An entry, and whether it is a checkpoint."""
        try:
            values = json.loads(self._path(number).read_bytes() or "null")
            if not values:  # where a disk has no hard links, a kill can leave an entry empty
                return LogEntry(), False
            return LogEntry.from_dict(values, self._job_from), values["is_checkpoint"]
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"{self._path(number)}: damaged ({cause_of(error)}); restore it from a copy, or "
                f"remove {self.folder.parent} and run the job's first command again"
            ) from None

    def append(self, change: LogEntry, as_checkpoint: bool = False) -> bool:
        """Add an entry to the state as it was last read. False if that is the state no more."""
        number = self._last + 1
        state = self.state + change
        is_checkpoint = as_checkpoint or self._is_a_checkpoint_due()
        entry = state if is_checkpoint else change
        if not create(self._path(number), entry.to_json(is_checkpoint)):
            return False
        files = self._list()
        if not self._counts(number, files):
            self._path(number).unlink(missing_ok=True)
            return False
        self.state = state
        self._files = {n: file for n, file in files.items() if n <= number}
        if is_checkpoint:
            self._checkpoint = number
            self._remove(below=number)
        return True

    def _is_a_checkpoint_due(self) -> bool:
        """Where a disk has no hard links, an entry is empty at first. A checkpoint voids it."""
        if self._checkpoint is None or not self._files[self._last].size:
            return True
        return self._last - self._checkpoint >= _CHECKPOINT_AFTER

    def _counts(self, number: int, files: dict[int, Listed]) -> bool:
        """Its place was free, but perhaps only because a checkpoint had cleared that."""
        if number not in files or files.get(number - 1) != self._files.get(number - 1):
            return False
        try:
            _, checkpoint = self._read_since_checkpoint([each for each in files if each > number])
        except FileNotFoundError:
            return False
        return checkpoint is None

    def _remove(self, below: int) -> None:
        """The oldest go first, which is what `append` relies on."""
        for number in sorted(number for number in self._files if number < below):
            self._path(number).unlink(missing_ok=True)
            del self._files[number]

    def remove(self) -> None:
        self._remove(below=self._last + 1)
        self.state = LogEntry()
        self._checkpoint = None
