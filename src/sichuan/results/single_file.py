"""An output that is one file, NAME.parquet. Until it is done, it is a folder hidden beside it."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from sichuan.results import migrations
from sichuan.results.index import Run, Runs
from sichuan.results.log import Entry
from sichuan.results.output import Contents, Output
from sichuan.results.parts import Part, PartNote, open_part, write_part
from sichuan.results.storage import Listed, Location, listed, open_file
from sichuan.schemas.job import Job

_JOB_KEY = b"sichuan.job"


class SingleFileOutput(Output):
    """While the file is there, it alone counts, and its footer has the job."""

    def __init__(self, path: Location) -> None:
        super().__init__(path, path.with_name(f".{path.name}.job"))
        self.results = self.seal = path
        self.summary_file = path.with_name(f"{path.stem}.summary.json")
        self.report_file = path.with_name(f"{path.stem}.report.html")

    def path_of(self, part: str) -> Location:
        return self.path if part == self.path.name else super().path_of(part)

    def part_files(self) -> dict[str, Listed]:
        return {self.path.name: file} if (file := listed(self.path)) else super().part_files()

    def foreign_files(self) -> list[Location]:
        if self.path.exists() and not self._embedded_job():
            return [self.path]
        return [path for path in super().foreign_files() if path != self.results]

    def current(self) -> Entry:
        if not (job := self._embedded_job()):
            return super().current()
        summary = self.stored_summary()
        runs = [Run(summary.engine, (0, round(1000 * (summary.seconds or 0))))] if summary else []
        return Entry(job=job, runs=Runs.of(*runs))

    def _job_of_parts(self) -> Job | None:
        """Hidden parts without their state are what a finished job had yet to remove."""
        return super()._job_of_parts() if self.path.exists() else None

    def _embedded_job(self) -> Job | None:
        part = Part.at(self.path)
        text = part and (part.footer.metadata or {}).get(_JOB_KEY)
        job = migrations.job_from(text, self.path) if text else None
        return job and replace(job, root=self._absolute(job.root))

    def write_whole(self, sink: object, job: Job, contents: Contents) -> None:
        """People pass such a file on, so it holds neither the input's place nor example boards."""

        text = json.dumps(replace(job, root=self._relative(job.root)).to_dict())
        schema = job.stamped_schema.with_metadata(job.stamped_schema.metadata | {_JOB_KEY: text})
        whole = contents.note
        note = PartNote(replace(whole.tally, examples=[]), whole.checksums, whole.first_records)
        write_part(sink, schema, self._row_groups(contents.parts), note, contents.rows)

    def write_part_of(self, sink: object, job: Job, note: PartNote) -> None:
        """The reverse: the whole file as one part."""
        write_part(
            sink, job.stamped_schema, self._row_groups([self.path.name]), note, job.live_rows
        )

    def _row_groups(self, parts: Iterable[str]) -> Iterator[pa.Table]:
        for name in parts:
            with open_file(self.path_of(name)) as file:
                part = open_part(file)
                yield from map(part.read_row_group, range(part.num_row_groups))

    def _relative(self, root: str) -> str:
        """From the output's folder. An input that is farther off is found again by its content."""
        here = str(self.path.resolve().parent)
        if ("://" in root) != ("://" in here) or not root:
            return ""
        relative = os.path.relpath(root.replace("://", "/"), here.replace("://", "/"))
        shared = os.path.commonpath([root.replace("://", "/"), here.replace("://", "/")])
        return (
            relative
            if shared.strip("/").count("/") >= ("://" in root) and shared.strip("/")
            else ""
        )

    def _absolute(self, root: str) -> str:
        if not root or root.startswith("/") or "://" in root:
            return root
        scheme, mark, here = str(self.path.resolve().parent).rpartition("://")
        return scheme + mark + os.path.normpath(os.path.join(here, root))


def output_at(path: Location) -> Output:
    return SingleFileOutput(path) if path.suffix == ".parquet" else Output(path)
