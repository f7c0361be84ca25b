"""An output that is one file, NAME.parquet. Until it is done, it is a folder hidden beside it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sichuan.inputs.files.addresses import path_digest
from sichuan.outputs import migrations
from sichuan.outputs.output import Contents, Output
from sichuan.outputs.parts.part import Part, first_row_of, read_part, write_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.store.index import IndexedPart, Run, Segment
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import Listed, Location, listed, listing
from sichuan.outputs.writer import OutputWriter, new_generation
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.jobs.job import Job
from sichuan.schemas.jobs.summary import Example
from sichuan.schemas.ranges import Ranges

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

    def _foreign_files(self) -> list[Location]:
        if self.path.exists() and not self._embedded_job():
            return [self.path]
        return [path for path in super()._foreign_files() if path != self.results]

    def current(self) -> LogEntry:
        if not (job := self._embedded_job()):
            return super().current()
        if not (summary := self.stored_summary()):
            return LogEntry(job=job)
        milliseconds = round(1000 * (summary.seconds or 0))
        return LogEntry(job=job, runs=Run(summary.engine, Ranges([(0, milliseconds)])))

    def _job_of_parts(self) -> Job | None:
        """Hidden parts without their state are what a finished job had yet to remove."""
        return super()._job_of_parts() if self.path.exists() else None

    def _embedded_job(self) -> Job | None:
        if not (part := Part.at(self.path)):
            return None
        text = (part.footer.metadata or {}).get(_JOB_KEY)
        return migrations.job_from(text, self.path) if text else None


class _SingleFileWriter(OutputWriter):
    """Unpacks the file before it changes any row, and packs the parts when all are there."""

    def _needs_new_stamps(self, stored: Job) -> bool:
        """They are not worth writing the whole file anew."""
        return False

    def _take_over(self, claimed: Ranges, needs_every_row: bool) -> None:
        is_packed = self.output.path.exists()
        super()._take_over(claimed, needs_every_row or is_packed)
        if is_packed and self._kept:
            self._unpack()

    def _unpack(self) -> None:
        """Copy the file to the hidden folder as its only part. It goes once the log knows that."""
        contents = self.output.look()
        assert contents
        summary = self.output.stored_summary()
        for path in self.output.paths_named_as_parts():
            self._files.remove(path)
        segments = []
        if contents.rows:
            path = self.output.part_file(first_row_of(contents.rows))
            examples = summary.examples if summary else []
            note = self._copy(contents, path, contents.job.stamped_schema, examples)
            if file := listed(path):
                segments.append(Segment({path.name: IndexedPart(contents.rows, file)}, note))
        state = replace(contents.state, generation=new_generation(), segments=tuple(segments))
        self._lease.commit(state)
        self.reopen()

    def _seal(self, contents: Contents) -> None:
        """People pass such a file on, so it holds neither the input's place nor example boards."""
        job = self.job
        digest = path_digest(job.root) if job.root else job.root_digest
        text = json.dumps(replace(job, root="", root_digest=digest).to_dict())
        schema = job.stamped_schema.with_metadata(job.stamped_schema.metadata | {_JOB_KEY: text})
        self._copy(contents, self.output.path, schema, examples=[])
        for folder in (self.output.parts_folder, self.output.state):
            for name in listing(folder):
                self._files.remove(folder / name)
        self._remove_log()

    def _copy(
        self, contents: Contents, path: Location, schema: pa.Schema, examples: list[Example]
    ) -> PartNote:
        """Write all the rows as one file, and return the note that it has."""

        def row_groups() -> Iterator[pa.Table]:
            for name in contents.parts:
                with read_part(self.output.path_of(name)) as part:
                    yield from map(part.read_row_group, range(part.num_row_groups))

        note = replace(contents.note, tally=replace(contents.note.tally, examples=examples))
        with self._files.open(path) as sink:
            write_part(sink, schema, row_groups(), note, contents.rows)
        return note

    def _give_up(self) -> None:
        """Beside the packed file, a log is only litter."""
        with suppress(SichuanError, OSError):
            if self._lease.is_held and self.output.path.exists():
                self._remove_log()
        self._lease.end()

    def _remove_log(self) -> None:
        output = self.output
        self._lease.end_and_remove_log()
        for folder in (self._log.folder, output.parts_folder, output.state, output.folder):
            if isinstance(folder, Path):
                with suppress(OSError):
                    folder.rmdir()


def output_at(path: Location) -> Output:
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)


def writer_for(output: Output) -> type[OutputWriter]:
    return _SingleFileWriter if isinstance(output, SingleFileOutput) else OutputWriter
