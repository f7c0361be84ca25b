"""An output on disk: the one durable state of a job.

results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
summary.json, report.html
.state/job.json                  what the job is
.state/part-N.json               the part's rows, size, tally and time, written before it
.state/*.lock, *.tmp             locks, and files that are being written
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

from sichuan.results.storage import REPETITIVE, atomic_write, write_results
from sichuan.results.summary import summarise
from sichuan.results.tally import Tally
from sichuan.schemas.columns import FORMAT
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.summary import Summary

_JOB_KEY = b"sichuan.job"
_PART_NAME = re.compile(r"part-(\d{12})\.(parquet|json|parquet\.tmp|json\.tmp)")


@dataclass(frozen=True)
class PartNote:
    """What is known about a part without reading it."""

    span: Span
    size: int
    engine: str
    period: Span  # the wall time that went into it, in milliseconds since 1970
    tally: dict[str, Any]


class Output:
    """A folder that holds a job's results."""

    def __init__(self, path: Path, folder: Path | None = None) -> None:
        self.path, self.folder = path, folder or path
        self.parts, self.state = self.folder / "results.parquet", self.folder / ".state"
        self.job_file, self.results = self.state / "job.json", self.parts
        self.seal = self.parts / "_SUCCESS"  # what says that no row is missing
        self.summary_file, self.report_file = path / "summary.json", path / "report.html"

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

    def part_files(self) -> list[Path]:
        """The files that readers of the results see, in order."""
        return sorted(self.parts.glob("*.parquet"))

    def working_files(self) -> list[Path]:
        """Every part and note that a job has written or begun."""
        paths = (path for folder in (self.parts, self.state) for path in folder.glob("part-*"))
        return [path for path in paths if _PART_NAME.fullmatch(path.name)]

    def foreign_files(self) -> list[Path]:
        """What stands where a job would write, and is not a job's."""
        taken = list(filter(Path.exists, (self.results, self.summary_file, self.report_file)))
        return [] if self.stored_job() else taken  # in this order, as another shard may be starting

    def _job_text(self) -> bytes | None:
        return self.job_file.read_bytes() if self.job_file.is_file() else None

    def stored_job(self) -> Job | None:
        """The job that this output belongs to, if it is a job's."""
        if (text := self._job_text()) is None:
            return None
        try:
            if json.loads(text)["format"] > FORMAT:
                raise OutputError(f"{self.path}: a newer sichuan wrote it; upgrade to open it")
            return Job.from_json(text)
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"{self.job_file}: damaged ({cause_of(error)}); "
                f"remove {self.folder} and solve again"
            ) from None

    def notes(self) -> Iterator[PartNote]:
        """The notes of the parts that are whole, in order."""
        for path in self.part_files():
            with suppress(OSError, ValueError, TypeError):
                note = PartNote(**json.loads((self.state / f"{path.stem}.json").read_bytes()))
                if path.stat().st_size == note.size:
                    yield note

    def missing(self, job: Job) -> Ranges:
        return Ranges([(0, job.rows)]) - ((note.span[0], note.span[1]) for note in self.notes())

    def is_finished(self, job: Job) -> bool:
        there = all(map(Path.exists, (self.seal, self.summary_file, self.report_file)))
        return there and not self.missing(job)

    def close(self, job: Job) -> None:
        """Say that no row is missing."""
        self.seal.touch()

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
        rules = dict(vars(job.options.rules))
        return summarise(tally, rules, engine, len(Ranges(periods)) / 1000, rows == job.rows)


class SingleFileOutput(Output):
    """NAME.parquet. It is a folder too, hidden beside that name, until its job is done."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, path.with_name(f".{path.name}.job"))
        self.results = self.seal = path
        self.summary_file = path.with_name(f"{path.stem}.summary.json")
        self.report_file = path.with_name(f"{path.stem}.report.html")

    def part_files(self) -> list[Path]:
        return [self.path] if self.path.is_file() else super().part_files()

    def foreign_files(self) -> list[Path]:
        if self.path.exists() and not self._embedded_job():
            return [self.path]
        return [] if self.stored_summary() else super().foreign_files()

    def _embedded_job(self) -> bytes | None:
        with suppress(pa.ArrowException, OSError):
            return (pq.read_metadata(self.path).metadata or {}).get(_JOB_KEY)
        return None

    def _job_text(self) -> bytes | None:
        return self._embedded_job() or super()._job_text()

    def missing(self, job: Job) -> Ranges:
        return Ranges() if self.path.is_file() else super().missing(job)

    def close(self, job: Job) -> None:
        schema = job.stamped_schema
        schema = schema.with_metadata(schema.metadata | {_JOB_KEY: job.to_json()})
        parts = (pq.ParquetFile(part, read_dictionary=REPETITIVE) for part in self.part_files())
        with atomic_write(self.path, self.temp_path(self.path)) as temp_path:
            write_results(temp_path, schema, (part.read() for part in parts))
        for path in [self.job_file, *self.working_files(), *self.state.glob("*.lock")]:
            path.unlink()
        for folder in (self.parts, self.state, self.folder):
            with suppress(OSError):
                folder.rmdir()


def output_at(path: Path) -> Output:
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)
