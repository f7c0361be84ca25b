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

from sichuan.results.index import Run, Runs, Segment
from sichuan.results.storage import Listed, Location, create, listing
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Span

_NAME = re.compile(r"\d{12}\.json")
_CHECKPOINT_AFTER = 64  # entries


class Claim(NamedTuple):
    """A command's lease on some rows."""

    machine: str
    process: int
    rows: list[Span]
    is_brief: bool = False  # a shard holds all rows only while it starts or finishes the job
    renewals: int = 0


@dataclass(frozen=True)
class Entry:
    """A change to the state. The state itself is the sum of the entries, and so is one too."""

    claims: dict[str, Claim | None] = field(default_factory=dict)  # by writer; None ends one
    job: Job | None = None
    generation: str = ""  # names a job that starts afresh, without the parts and runs before it
    segments: tuple[Segment, ...] = ()  # each replaces those that have a part in common with it
    runs: Runs = field(default_factory=Runs)

    def __add__(self, change: "Entry") -> "Entry":
        claims = {writer: claim for writer, claim in (self.claims | change.claims).items() if claim}
        if change.generation:
            return replace(change, claims=dict(claims))
        names = {name for segment in change.segments for name in segment.parts}
        segments = (
            *(each for each in self.segments if names.isdisjoint(each.parts)),
            *change.segments,
        )
        return Entry(
            dict(claims), change.job or self.job, self.generation, segments, self.runs + change.runs
        )

    def to_json(self, is_checkpoint: bool) -> bytes:
        values = vars(self) | {
            "is_checkpoint": is_checkpoint,
            "job": self.job and self.job.to_dict(),
            "segments": [segment.to_dict() for segment in self.segments],
            "runs": [self.runs.engine, self.runs.periods.spans],
        }
        return json.dumps(values, separators=(",", ":")).encode()

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        engine, periods = values["runs"]
        return cls(
            claims={writer: claim and Claim(*claim) for writer, claim in values["claims"].items()},
            job=values["job"] and Job.from_dict(values["job"]),
            generation=values["generation"],
            segments=tuple(map(Segment.from_dict, values["segments"])),
            runs=Runs.of(*(Run(engine, tuple(period)) for period in periods)),
        )


class Log:
    """One reader's view of a log. `before` gives the state of an output that has none."""

    def __init__(self, folder: Location, before: Callable[[], Entry]) -> None:
        self.folder, self._before = folder, before
        self.state = Entry()
        self._files: dict[int, Listed] = {}  # as they were last listed
        self._checkpoint: int | None = None  # the number of the latest

    @property
    def exists(self) -> bool:
        return self._checkpoint is not None

    def state_with(self, segments: tuple[Segment, ...]) -> Entry:
        """A change after which the index is these segments, and no others."""
        return replace(
            self.state, claims={}, generation=self.state.generation or "first", segments=segments
        )

    def _path(self, number: int) -> Location:
        return self.folder / f"{number:012}.json"

    def _list(self) -> dict[int, Listed]:
        return {int(n[:12]): file for n, file in listing(self.folder).items() if _NAME.fullmatch(n)}

    def refresh(self) -> Entry:
        """The state as it is now."""
        while True:
            try:
                self._catch_up(self._list())
                return self.state
            except FileNotFoundError:  # a checkpoint has come since the listing
                continue

    def _catch_up(self, files: dict[int, Listed]) -> None:
        last = max(self._files, default=-1)
        is_same_log = self.exists and files.get(last) == self._files[last]
        entries, checkpoint = [], None
        for number in sorted((n for n in files if n > last or not is_same_log), reverse=True):
            entry, is_checkpoint = self._read(number)
            entries.append(entry)
            if is_checkpoint:
                checkpoint = number
                break
        if checkpoint is not None:
            self.state, self._checkpoint = sum(reversed(entries[:-1]), entries[-1]), checkpoint
        elif is_same_log:
            self.state = sum(reversed(entries), self.state)
        else:
            self.state, self._checkpoint = self._before(), None
        self._files = files

    def _read(self, number: int) -> tuple[Entry, bool]:
        try:
            values = json.loads(self._path(number).read_bytes() or "null")
            # Where a disk has no hard links, a kill can leave an entry that was never filled.
            return (
                (Entry.from_dict(values), values["is_checkpoint"]) if values else (Entry(), False)
            )
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"{self._path(number)}: damaged ({cause_of(error)}); restore it from a copy, or "
                f"remove {self.folder.parent} and run the job's first command again"
            ) from None

    def append(self, change: Entry, as_checkpoint: bool = False) -> bool:
        """Add an entry to the state as it was last read. False if that is the state no more."""
        last, state = max(self._files, default=-1), self.state + change
        is_due = self._checkpoint is None or last - self._checkpoint >= _CHECKPOINT_AFTER
        is_checkpoint = as_checkpoint or is_due
        data = (state if is_checkpoint else change).to_json(is_checkpoint)
        if not create(path := self._path(last + 1), data):
            return False
        files = self._list()
        # The place was free, but perhaps only because its entry was removed after a checkpoint.
        if self._files.get(last) != files.get(last) or last + 1 not in files:
            path.unlink(missing_ok=True)
            return False
        self.state, self._files = state, {n: file for n, file in files.items() if n <= last + 1}
        if is_checkpoint:
            self._checkpoint = last + 1
            self._remove(below=last + 1)
        return True

    def _remove(self, below: int) -> None:
        """The oldest go first, which is what `append` relies on."""
        for number in sorted(number for number in self._files if number < below):
            self._path(number).unlink(missing_ok=True)
            del self._files[number]

    def remove(self) -> None:
        self._remove(below=max(self._files, default=0) + 1)
        self.state, self._checkpoint = Entry(), None
