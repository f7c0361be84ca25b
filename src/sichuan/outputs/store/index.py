"""What an output's parts hold, written down so that a listing can stand in for their footers."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.storage import Listed
from sichuan.schemas.ranges import Ranges

_MOST_SEGMENTS = 48
_JOINED_SEGMENTS = 12  # about how many are left when there were more


@dataclass(frozen=True)
class Run:
    """When a command was at work on a job, and on which engine. A sum has the last engine."""

    engine: str | None = None
    periods: Ranges = field(default_factory=Ranges)  # in milliseconds since 1970

    @classmethod
    def since(cls, started: float, engine: str) -> Self:
        return cls(engine, Ranges([(round(1000 * started), round(1000 * time.time()))]))

    def __add__(self, other: "Run") -> "Run":
        last = self if self._end > other._end else other
        return Run(last.engine, self.periods | other.periods)

    @property
    def _end(self) -> int:
        return max((stop for _, stop in self.periods), default=-1)


class IndexedPart(NamedTuple):
    """A part's rows, and its file as it was when they were noted."""

    rows: Ranges
    file: Listed


@dataclass(frozen=True)
class Segment:
    """Some parts by name, and the sum of their notes.

    Notes cannot be subtracted, so a change to one part costs the footers of its whole segment.
    """

    parts: dict[str, IndexedPart] = field(default_factory=dict)
    note: PartNote = field(default_factory=PartNote)

    @classmethod
    def joining(cls, segments: Iterable["Segment"]) -> Self:
        joined = cls()
        for segment in segments:
            joined.parts.update(segment.parts)
            joined.note.add(segment.note)
        return joined

    @property
    def rows(self) -> Ranges:
        return Ranges(span for part in self.parts.values() for span in part.rows)

    def matches(self, files: dict[str, Listed]) -> bool:
        """Whether a listing has each of its parts as it was noted."""
        return all(files.get(name) == part.file for name, part in self.parts.items())

    def to_dict(self) -> dict[str, Any]:
        parts = {name: [part.rows.spans, *part.file] for name, part in self.parts.items()}
        return {"parts": parts, "note": self.note.to_dict()}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        parts = {
            name: IndexedPart(Ranges(map(tuple, spans)), Listed(size, version))
            for name, (spans, size, version) in values["parts"].items()
        }
        return cls(parts, PartNote.from_dict(values["note"]))


def few_segments(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    """The same parts, with small neighbours joined until the segments are few and about equal."""
    segments = sorted(segments, key=lambda segment: min(segment.parts))
    if len(segments) <= _MOST_SEGMENTS:
        return tuple(segments)
    most_parts = sum(len(segment.parts) for segment in segments) / _JOINED_SEGMENTS
    groups: list[list[Segment]] = [[]]
    size = 0
    for segment in segments:
        if size + len(segment.parts) > most_parts and groups[-1]:
            groups.append([])
            size = 0
        groups[-1].append(segment)
        size += len(segment.parts)
    return tuple(group[0] if len(group) == 1 else Segment.joining(group) for group in groups)
