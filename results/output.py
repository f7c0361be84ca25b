"""An output on disk: the one durable state of a job.

    results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
    summary.json, report.html
    .state/job.json                  what the job is
    .state/part-N.json               the part's rows, size, tally and time, written before it
    .state/*.lock, *.tmp             locks, and files that are being written

An output named NAME.parquet is such a folder, hidden beside it, until its job is done.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.results.summary import summarise
from sichuan.results.tally import Tally
from sichuan.schemas.columns import FORMAT
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.summary import Summary

JOB_KEY = b"sichuan.job"  # in the metadata of NAME.parquet
PART_NAME = re.compile(r"part-(\d{12})\.(parquet|json|parquet\.tmp|json\.tmp)")


@dataclass(frozen=True)
class PartNote:
    """What is known about a part without reading it."""

    span: Span
    size: int
    engine: str
    period: Span  # the wall time that went into it, in milliseconds since 1970
    tally: dict[str, Any]


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_single_file = path.suffix == ".parquet"
        self.folder = path.with_name(f".{path.name}.job") if self.is_single_file else path
        self.parts, self.state = self.folder / "results.parquet", self.folder / ".state"
        self.success = self.parts / "_SUCCESS"
        self.results = path if self.is_single_file else self.parts
        self.summary_file, self.report_file = (
            path.with_name(f"{path.stem}.{name}") if self.is_single_file else path / name
            for name in ("summary.json", "report.html")
        )

    @property
    def own_paths(self) -> list[Path]:
        """Everything that a job may write."""
        return [self.folder, self.results, self.summary_file, self.report_file, self.state]

    def part_file(self, first_row: int) -> Path:
        return self.parts / f"part-{first_row:012}.parquet"

    def note_file(self, first_row: int) -> Path:
        return self.state / f"part-{first_row:012}.json"

    def temp_path(self, path: Path) -> Path:
        return self.state / f"{path.name}.tmp"

    def stored_job(self) -> Job | None:
        """The job that this output belongs to, if it is a job's."""
        file = self.state / "job.json"
        text = file.read_bytes() if file.is_file() else self.embedded_job()
        if text is None:
            return None
        try:
            if json.loads(text)["format"] > FORMAT:
                raise OutputError(f"{self.path}: a newer sichuan wrote it; upgrade to open it")
            return Job.from_json(text)
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"{self.state / 'job.json'}: damaged ({cause_of(error)}); "
                f"remove {self.folder} and solve again"
            ) from None

    def embedded_job(self) -> bytes | None:
        """What a finished NAME.parquet says of its job."""
        with suppress(pa.ArrowException, OSError):
            if self.is_single_file:
                return (pq.read_metadata(self.path).metadata or {}).get(JOB_KEY)
        return None

    def is_finished(self) -> bool:
        if self.is_single_file:
            return self.path.is_file() and not (self.state / "job.json").exists()
        return self.success.exists()

    def notes(self) -> Iterator[PartNote]:
        """The notes of the parts that are there and whole, in order."""
        for path in sorted(self.state.glob("part-*.json")):
            with suppress(OSError, ValueError, TypeError):
                note = PartNote(**json.loads(path.read_bytes()))
                if self.part_file(note.span[0]).stat().st_size == note.size:
                    yield note

    def covered(self) -> Ranges:
        return Ranges((note.span[0], note.span[1]) for note in self.notes())

    def stored_summary(self) -> Summary | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return Summary._from_dict(json.loads(self.summary_file.read_bytes()))
        return None

    def summarise(self, job: Job, engine: str | None = None, since: float | None = None) -> Summary:
        """Add up the parts. Time counts where any run was at work, so pauses and shards do not."""
        tally, periods, rows = Tally(), [], 0
        for note in self.notes():
            tally.add(Tally.from_dict(note.tally))
            periods.append((note.period[0], note.period[1]))
            rows += note.span[1] - note.span[0]
            engine = engine or note.engine
        if since is not None:
            periods.append((round(1000 * since), round(1000 * time.time())))
        rules = dict(vars(job.settings.rules))
        return summarise(tally, rules, engine, len(Ranges(periods)) / 1000, rows == job.rows)
