"""An output: the one durable state of a job.

    results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
    summary.json, report.html
    .state/job.json                  what the job is, and the manifest of its files
    .state/index.json                an `Index` of the parts; each shard at work has one of its own
    .state/part-N.json               the note of a part that the first release wrote
    .state/*.lock, *.tmp             locks, and files that are being written

The parts describe themselves, so an output that has lost `.state` still resumes.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from sichuan.results.index import Entry, Index, Run
from sichuan.results.parts import FIRST_RELEASE, Part, PartNote, open_part, write_part
from sichuan.results.storage import (
    Listed,
    Location,
    atomic_write,
    listed,
    listing,
    open_file,
    write_text,
)
from sichuan.results.summary import summarise
from sichuan.results.tally import Tally
from sichuan.schemas.columns import FORMAT
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import STATE, Job, StoredJob
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary

_JOB_KEY = b"sichuan.job"
_PART_NAME = re.compile(r"part-(\d{12})\.(parquet|json|parquet\.tmp|json\.tmp)")
_DAMAGED = (OSError, ValueError, KeyError, TypeError)


class Output:
    """A folder that holds a job's results."""

    def __init__(self, path: Location, folder: Location | None = None) -> None:
        self.path, self.folder = path, folder or path
        self.parts_folder, self.state = self.folder / "results.parquet", self.folder / ".state"
        self.job_file, self.index_file = self.state / "job.json", self.state / "index.json"
        self.results = self.parts_folder
        self.seal = self.parts_folder / "_SUCCESS"  # what says that no row is missing
        self.summary_file, self.report_file = path / "summary.json", path / "report.html"
        self._known: tuple[object, Index] | None = None

    @property
    def own_paths(self) -> list[str]:
        """Everything that a job may write."""
        own = [self.folder, self.results, self.summary_file, self.report_file, self.state]
        return list(map(str, own))

    def part_file(self, first_row: int) -> Location:
        return self.parts_folder / f"part-{first_row:012}.parquet"

    def part_files(self) -> dict[Location, Listed]:
        """The files that readers of the results see, in order."""
        files = listing(self.parts_folder).items()
        return {self.parts_folder / n: file for n, file in files if n.endswith(".parquet")}

    def _part_at(self, path: Location) -> Part | None:
        part = Part.at(path)
        is_named = part and path in (self.part_file(part.span[0]), self.results)
        return part if part and is_named and "fingerprint" in part.stamp else None

    def contents(self, fingerprint: str) -> Index:
        """The parts of a job that are whole, with no row in two of them."""
        files, state = self.part_files(), listing(self.state)
        state = {name: file for name, file in state.items() if name.endswith(".json")}
        if not self._known or self._known[0] != (fingerprint, files, state):
            found = self._indexed(fingerprint, {p.name: file for p, file in files.items()}, state)
            self._add_the_rest(found, files)
            self._known = (fingerprint, files, state), found
        return self._known[1]

    def _indexed(
        self, fingerprint: str, files: dict[str, Listed], state: dict[str, Listed]
    ) -> Index:
        """An index is trusted while all its parts are as it says, and none is newer than it."""
        found = Index(fingerprint)
        for name in sorted((name for name in state if name.startswith("index")), key=len):
            with suppress(*_DAMAGED):
                index = Index.from_json((self.state / name).read_bytes())
                if index.fingerprint != fingerprint:
                    continue
                for period in index.periods:
                    found.add_run(Run(str(index.engine), period))
                if not found.rows & index.rows and all(
                    files[part].size == entry.size and files[part].mtime_ns <= state[name].mtime_ns
                    for part, entry in index.parts.items()
                ):
                    found.add_parts(index.parts, index.note)
        return found

    def _add_the_rest(self, found: Index, files: dict[Location, Listed]) -> None:
        indexed, end = found.rows, 0
        for path in [path for path in files if path.name not in found.parts]:
            part = self._part_at(path)
            if not part or part.stamp["fingerprint"] != found.fingerprint:
                continue
            if part.span[0] >= end and not indexed & [part.span]:
                note, run = self.note_of(part)
                found.add_parts({path.name: Entry(*part.span, files[path].size)}, note)
                end = part.span[1]
                if run:
                    found.add_run(run)

    def note_of(self, part: Part) -> tuple[PartNote, Run | None]:
        """The first release kept a part's note, and the run that wrote it, in another file."""
        if note := part.note:
            return note, None
        note, run = PartNote(), None
        try:
            values = json.loads((self.state / f"{part.path.stem}.json").read_bytes())
            note, run = PartNote.from_dict(values), Run(values["engine"], tuple(values["period"]))
        except _DAMAGED:
            with open_file(part.path) as file:
                for batch in open_part(file).iter_batches():
                    note.tally.add(Tally.of(batch))
        note.tally.counts["releases"][FIRST_RELEASE] = part.span[1] - part.span[0]
        return note, run

    def missing(self, job: Job) -> Ranges:
        return Ranges([(0, job.rows)]) - self.contents(job.fingerprint).rows

    def is_finished(self, job: Job) -> bool:
        there = self.seal.exists() and self.report_file.exists() and self.stored_summary()
        return bool(there) and not self.missing(job)

    def working_files(self) -> list[Location]:
        """Every part and note that a job has written or begun."""
        folders = self.parts_folder, self.state
        return [f / name for f in folders for name in listing(f) if _PART_NAME.fullmatch(name)]

    def index_files(self) -> list[Location]:
        return [self.state / name for name in listing(self.state) if name.startswith("index")]

    def foreign_files(self) -> list[Location]:
        """What stands where a job would write, and is not a job's."""
        taken = [p for p in (self.results, self.summary_file, self.report_file) if p.exists()]
        # In this order, as another shard may be starting.
        is_ours = not taken or self._job_text() or self.first_part() or self.stored_summary()
        return [] if is_ours else taken

    def first_part(self) -> Part | None:
        """What tells an output's job where its state is lost."""
        return next(filter(None, map(self._part_at, self.part_files())), None)

    def _job_text(self) -> bytes | None:
        return self.job_file.read_bytes() if self.job_file.is_file() else None

    def stored_job(self) -> Job | None:
        """The job that this output belongs to, if its state is there."""
        if (text := self._job_text()) is None:
            return None
        try:
            if (values := json.loads(text))["format"] > FORMAT or values.get("state", 1) > STATE:
                raise OutputError(f"{self.path}: a newer sichuan wrote it; upgrade to open it")
            return Job.from_json(text)
        except _DAMAGED as error:
            raise OutputError(
                f"{self.job_file}: damaged ({cause_of(error)}); remove it, and solve again"
            ) from None

    def stored(self) -> StoredJob | None:
        job = self.stored_job()
        return StoredJob(job, self.missing(job), str(self.path)) if job else None

    def store_job(self, job: Job) -> None:
        write_text(self.job_file, job.to_json(), self.state)

    def stored_summary(self) -> Summary | None:
        with suppress(*_DAMAGED):
            values = json.loads(self.summary_file.read_bytes())
            return Summary._from_dict({"releases": {FIRST_RELEASE: values["boards"]}} | values)
        return None

    def summarise(self, job: Job) -> Summary:
        """Add up the parts. Time counts where any run was at work, so pauses and shards do not."""
        found = self.contents(job.fingerprint)
        seconds, finished = found.periods.size / 1000, found.rows == Ranges([(0, job.rows)])
        return summarise(found.note.tally, job.shared_rules, found.engine, seconds, finished)

    def close(self, job: Job) -> None:
        """Say that no row is missing."""
        write_text(self.seal, "", self.state)

    def reopen(self) -> None:
        """Take back what says that the job is done, and keep its rows."""
        for path in (self.seal, self.summary_file, self.report_file):
            path.unlink(missing_ok=True)


class SingleFileOutput(Output):
    """NAME.parquet. It is a folder too, hidden beside that name, until its job is done."""

    def __init__(self, path: Location) -> None:
        super().__init__(path, path.with_name(f".{path.name}.job"))
        self.results = self.seal = path
        self.summary_file = path.with_name(f"{path.stem}.summary.json")
        self.report_file = path.with_name(f"{path.stem}.report.html")

    def part_files(self) -> dict[Location, Listed]:
        return {self.path: file} if (file := listed(self.path)) else super().part_files()

    def foreign_files(self) -> list[Location]:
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
        schema, found = job.stamped_schema, self.contents(job.fingerprint)

        def tables() -> Iterator[pa.Table]:
            for name in sorted(found.parts):
                with open_file(self.parts_folder / name) as file:
                    part = open_part(file)
                    yield from map(part.read_row_group, range(part.num_row_groups))

        if not self.path.exists():
            with atomic_write(self.path, self.state) as file:
                with_job = schema.with_metadata(schema.metadata | {_JOB_KEY: job.to_json()})
                write_part(file, with_job, tables(), found.note)
        locks = (self.state / name for name in listing(self.state) if name.endswith(".lock"))
        for path in [self.job_file, *self.working_files(), *self.index_files(), *locks]:
            path.unlink(missing_ok=True)
        for folder in (self.parts_folder, self.state, self.folder):
            if isinstance(folder, Path):
                with suppress(OSError):
                    folder.rmdir()

    def reopen(self) -> None:
        """The file becomes the folder's first part again."""
        if job := self._embedded_job():
            for path in (*self.working_files(), *self.index_files()):
                path.unlink(missing_ok=True)
            with open_file(self.path) as whole, atomic_write(self.part_file(0), self.state) as part:
                shutil.copyfileobj(whole, part, 1 << 24)
            summary, index = self.stored_summary(), Index(Job.from_json(job).fingerprint)
            if summary and summary.seconds:
                index.add_run(Run(str(summary.engine), (0, round(1000 * summary.seconds))))
            write_text(self.index_file, index.to_json(), self.state)
            write_text(self.job_file, job.decode(), self.state)
        super().reopen()


def output_at(path: Location) -> Output:
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)
