"""An output on disk: the one durable state of a job.

    results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
    summary.json, report.html
    .state/job.json                  what the job is
    .state/run-N.json                the engine and the wall time of one run
    .state/part-N.json               the note of a part that the first release wrote
    .state/*.lock, *.tmp             locks, and files that are being written

The parts describe themselves, so an output that has lost `.state` still resumes.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa

from sichuan.results.parts import FIRST_RELEASE, Part, PartNote, open_part, write_part
from sichuan.results.storage import atomic_write, open_file, write_text
from sichuan.results.summary import summarise
from sichuan.results.tally import Tally
from sichuan.schemas.columns import FORMAT
from sichuan.schemas.errors import OutputError, cause_of, redacted
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.summary import Summary

_JOB_KEY = b"sichuan.job"
_PART_NAME = re.compile(r"part-(\d{12})\.(parquet|json|parquet\.tmp|json\.tmp)")


class Run(NamedTuple):
    """One command's work on an output."""

    engine: str
    period: Span  # in milliseconds since 1970

    @classmethod
    def since(cls, started: float, engine: str) -> Self:
        return cls(engine, (round(1000 * started), round(1000 * time.time())))


class Output:
    """A folder that holds a job's results."""

    def __init__(self, path: Path, folder: Path | None = None) -> None:
        self.path, self.folder = path, folder or path
        self.parts_folder, self.state = self.folder / "results.parquet", self.folder / ".state"
        self.job_file, self.results = self.state / "job.json", self.parts_folder
        self.seal = self.parts_folder / "_SUCCESS"  # what says that no row is missing
        self.summary_file, self.report_file = path / "summary.json", path / "report.html"

    @property
    def own_paths(self) -> list[Path]:
        """Everything that a job may write."""
        return [self.folder, self.results, self.summary_file, self.report_file, self.state]

    def part_file(self, first_row: int) -> Path:
        return self.parts_folder / f"part-{first_row:012}.parquet"

    def part_files(self) -> list[Path]:
        """The files that readers of the results see, in order."""
        return sorted(self.parts_folder.glob("*.parquet"))

    def parts(self, fingerprint: str | None = None) -> Iterator[Part]:
        """Those of `part_files` that are whole, and are of that job if one is given."""
        for part in filter(None, map(Part.at, self.part_files())):
            own = part.stamp.get("fingerprint")
            if (
                own
                and fingerprint in (None, own)
                and part.path in (self.part_file(part.span[0]), self.results)
            ):
                yield part

    def missing(self, rows: int, fingerprint: str | None) -> Ranges:
        return Ranges([(0, rows)]) - (part.span for part in self.parts(fingerprint))

    def is_finished(self, job: Job) -> bool:
        there = self.seal.exists() and self.report_file.exists() and self.stored_summary()
        return bool(there) and not self.missing(job.rows, job.fingerprint)

    def working_files(self) -> list[Path]:
        """Every part and note that a job has written or begun."""
        paths = (
            path for folder in (self.parts_folder, self.state) for path in folder.glob("part-*")
        )
        return [path for path in paths if _PART_NAME.fullmatch(path.name)]

    def run_files(self) -> list[Path]:
        return sorted(self.state.glob("run-*.json*"))

    def foreign_files(self) -> list[Path]:
        """What stands where a job would write, and is not a job's."""
        taken = list(filter(Path.exists, (self.results, self.summary_file, self.report_file)))
        # In this order, as another shard may be starting.
        return [] if self.stored_job() or self.first_part() or self.stored_summary() else taken

    def first_part(self) -> Part | None:
        """What tells an output's job where its state is lost."""
        return next(self.parts(), None)

    def _job_text(self) -> bytes | None:
        return self.job_file.read_bytes() if self.job_file.is_file() else None

    def stored_job(self) -> Job | None:
        """The job that this output belongs to, if its state is there."""
        if (text := self._job_text()) is None:
            return None
        try:
            if json.loads(text)["format"] > FORMAT:
                raise OutputError(f"{self.path}: a newer sichuan wrote it; upgrade to open it")
            return Job.from_json(text)
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"{self.job_file}: damaged ({cause_of(error)}); remove it, and solve again"
            ) from None

    def store_job(self, job: Job) -> None:
        write_text(self.job_file, job.to_json(), self.state)

    def stored_summary(self) -> Summary | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            values = json.loads(self.summary_file.read_bytes())
            return Summary._from_dict({"releases": {FIRST_RELEASE: values["boards"]}} | values)
        return None

    def note_of(self, part: Part) -> PartNote:
        if note := part.note:
            return note
        note = PartNote()
        try:
            note = PartNote.from_json((self.state / f"{part.path.stem}.json").read_bytes())
        except (OSError, ValueError, KeyError, TypeError):
            with open_file(part.path) as file:
                for batch in open_part(file).iter_batches():
                    note.tally.add(Tally.of(batch))
        note.tally.counts["releases"][FIRST_RELEASE] = part.span[1] - part.span[0]
        return note

    def summarise(self, job: Job) -> Summary:
        """Add up the parts. Time counts where any run was at work, so pauses and shards do not."""
        tally, runs = Tally(), []
        for part in self.parts(job.fingerprint):
            tally.add(self.note_of(part).tally)
        for path in (*self.state.glob("part-*.json"), *self.run_files()):
            with suppress(OSError, ValueError, KeyError, TypeError):
                values = json.loads(path.read_bytes())
                runs.append(Run(values["engine"], tuple(values["period"])))
        engine, seconds = (
            runs[-1].engine if runs else None,
            len(Ranges(run.period for run in runs)) / 1000,
        )
        finished = tally.counts["status"].total() == job.rows
        return summarise(tally, dict(vars(job.options.rules)), engine, seconds, finished)

    def close(self, job: Job) -> None:
        """Say that no row is missing."""
        self.seal.touch()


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
        is_foreign = self.path.exists() and not self._embedded_job()
        return [self.path] if is_foreign else super().foreign_files()

    def first_part(self) -> Part | None:
        return None  # parts without their state are what a finished job had yet to remove

    def _embedded_job(self) -> bytes | None:
        part = Part.at(self.path)
        return (part.footer.metadata or {}).get(_JOB_KEY) if part else None

    def _job_text(self) -> bytes | None:
        return self._embedded_job() or super()._job_text()

    def close(self, job: Job) -> None:
        schema, note = job.stamped_schema, PartNote()

        def tables() -> Iterator[pa.Table]:
            for part in self.parts(job.fingerprint):
                note.add(self.note_of(part))
                with open_file(part.path) as file:
                    yield open_part(file).read()

        if not self.path.exists():
            with atomic_write(self.path, self.state) as file:
                write_part(
                    file,
                    schema.with_metadata(schema.metadata | {_JOB_KEY: job.to_json()}),
                    tables(),
                    note,
                )
        for path in [
            self.job_file,
            *self.working_files(),
            *self.run_files(),
            *self.state.glob("*.lock"),
        ]:
            path.unlink(missing_ok=True)
        for folder in (self.parts_folder, self.state, self.folder):
            with suppress(OSError):
                folder.rmdir()


def output_at(path: Path) -> Output:
    if re.match(r"(s3|gs|gcs|abfss?|hdfs|https?):/", str(path)):
        url = redacted(str(path).replace(":/", "://", 1))
        raise OutputError(f"{url}: an output cannot be a URL; name a local or mounted folder")
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)
