"""An output that is one file, NAME.parquet. Until it is done, it is a folder hidden beside it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sichuan.inputs.files.addresses import path_digest
from sichuan.outputs import migrations
from sichuan.outputs.output import Contents, Files, Output
from sichuan.outputs.parts.part import Part, first_row_of, open_part, write_part
from sichuan.outputs.store.index import IndexedPart, Run, Runs, Segment
from sichuan.outputs.store.lease import OutputLease
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import Listed, Location, listed, listing, open_file
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.job import Job

_JOB_KEY = b"sichuan.job"


class SingleFileOutput(Output):
    """An output packed into one file. While that is there, it alone counts, and has the job."""

    def __init__(self, path: Location) -> None:
        super().__init__(path, path.with_name(f".{path.name}.job"))
        self.results = self.seal = path
        self.summary_file = path.with_name(f"{path.stem}.summary.json")
        self.report_file = path.with_name(f"{path.stem}.report.html")

    def path_of(self, part: str) -> Location:
        return self.path if part == self.path.name else super().path_of(part)

    def part_files(self) -> dict[str, Listed]:
        file = listed(self.path)
        return {self.path.name: file} if file else super().part_files()

    def foreign_files(self) -> list[Location]:
        if self.path.exists() and not self._embedded_job():
            return [self.path]
        return [path for path in super().foreign_files() if path != self.results]

    def current(self) -> LogEntry:
        if not (job := self._embedded_job()):
            return super().current()
        if not (summary := self.stored_summary()):
            return LogEntry(job=job)
        milliseconds = round(1000 * (summary.seconds or 0))
        return LogEntry(job=job, runs=Runs.of(Run(summary.engine, (0, milliseconds))))

    def _job_of_parts(self) -> Job | None:
        """Hidden parts without their state are what a finished job had yet to remove."""
        return super()._job_of_parts() if self.path.exists() else None

    def _embedded_job(self) -> Job | None:
        if not (part := Part.at(self.path)):
            return None
        text = (part.footer.metadata or {}).get(_JOB_KEY)
        return migrations.job_from(text, self.path) if text else None

    def needs_new_stamps(self, stored: Job, job: Job) -> bool:
        """They are not worth writing the whole file anew."""
        return False

    @property
    def is_packed(self) -> bool:
        return self.path.exists()

    def unpack(self, files: Files) -> LogEntry:
        """Copy the file to the hidden folder, as its only part. The file itself stays."""
        state = self.current()
        job = state.job
        assert job
        contents = self.contents(job, state)
        note = contents.note
        if summary := self.stored_summary():
            note = replace(note, tally=replace(note.tally, examples=summary.examples))
        for path in self.paths_named_as_parts():
            files.remove(path)
        if not (rows := contents.rows):
            return replace(state, segments=())
        part = self.part_file(first_row_of(rows))
        with files.open(part) as sink:
            write_part(sink, job.stamped_schema, self._row_groups([self.path.name]), note, rows)
        file = listed(part)
        segments = (Segment({part.name: IndexedPart(rows, file)}, note),) if file else ()
        return replace(state, segments=segments)

    def write_seal(self, files: Files, lease: OutputLease, job: Job, contents: Contents) -> None:
        """Pack the parts into the one file, and remove the hidden folder."""
        with files.open(self.path) as sink:
            self._pack(sink, job, contents)
        for folder in (self.parts_folder, self.state):
            for name in listing(folder):
                files.remove(folder / name)
        lease.end_and_remove_log()
        self._remove_empty_folders()

    def leave(self, lease: OutputLease) -> None:
        """Beside the packed file, a log is only litter."""
        with suppress(SichuanError, OSError):
            if lease.is_held and self.is_packed:
                lease.end_and_remove_log()
                self._remove_empty_folders()
        lease.end()

    def _remove_empty_folders(self) -> None:
        for folder in (self._log.folder, self.parts_folder, self.state, self.folder):
            if isinstance(folder, Path):
                with suppress(OSError):
                    folder.rmdir()

    def _pack(self, sink: object, job: Job, contents: Contents) -> None:
        """People pass such a file on, so it holds neither the input's place nor example boards."""
        digest = path_digest(job.root) if job.root else job.root_digest
        text = json.dumps(replace(job, root="", root_digest=digest).to_dict())
        schema = job.stamped_schema.with_metadata(job.stamped_schema.metadata | {_JOB_KEY: text})
        note = replace(contents.note, tally=replace(contents.note.tally, examples=[]))
        write_part(sink, schema, self._row_groups(contents.parts), note, contents.rows)

    def _row_groups(self, parts: Iterable[str]) -> Iterator[pa.Table]:
        for name in parts:
            with open_file(self.path_of(name)) as file:
                part = open_part(file)
                yield from map(part.read_row_group, range(part.num_row_groups))


def output_at(path: Location) -> Output:
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)
