"""What an output's parts hold, written down so that a listing can stand in for their footers."""

import json
import time
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from sichuan.results.parts import PartNote
from sichuan.schemas.ranges import Ranges, Span


class Run(NamedTuple):
    """One command's work on an output."""

    engine: str
    period: Span  # in milliseconds since 1970

    @classmethod
    def since(cls, started: float, engine: str) -> Self:
        return cls(engine, (round(1000 * started), round(1000 * time.time())))


class Entry(NamedTuple):
    """A part's rows, and its size in bytes."""

    first: int
    stop: int
    size: int


@dataclass
class Index:
    """Some parts of a job by name, the sum of their notes, and when runs were at work on them."""

    fingerprint: str
    parts: dict[str, Entry] = field(default_factory=dict)
    note: PartNote = field(default_factory=PartNote)
    engine: str | None = None
    periods: Ranges = field(default_factory=Ranges)

    @property
    def rows(self) -> Ranges:
        return Ranges((entry.first, entry.stop) for entry in self.parts.values())

    def add_parts(self, parts: dict[str, Entry], note: PartNote) -> None:
        self.parts |= parts
        self.note.add(note)

    def add_run(self, run: Run) -> None:
        if not self.periods or run.period[1] >= self.periods.spans[-1][1]:
            self.engine = run.engine
        self.periods |= [run.period]

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"note": self.note.to_dict(), "periods": self.periods.spans})

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        values = json.loads(text)
        parts = {name: Entry(*entry) for name, entry in values["parts"].items()}
        note, periods = PartNote.from_dict(values["note"]), Ranges(map(tuple, values["periods"]))
        return cls(values["fingerprint"], parts, note, values["engine"], periods)
