"""An output: the one durable state of a job.

    results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
    summary.json, report.html
    .state/log/N.json                the job, an index of its parts, and who is writing: `log.py`
    .state/job.json                  the version of all this
    .state/*.tmp                     files that are being written

The parts describe themselves, so an output that has lost `.state` still opens and resumes.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from sichuan.results import migrations
from sichuan.results.index import IndexedPart, Runs, Segment
from sichuan.results.log import Entry, Log
from sichuan.results.parts import Part, PartNote, is_foreign
from sichuan.results.storage import Listed, Location, listing
from sichuan.results.summary import summarise
from sichuan.results.targets import is_marked
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job, StoredJob
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.summary import Summary

PART_NAME = re.compile(r"part-(\d{12})\.parquet")


@dataclass
class Contents:
    """The files among a job's parts. No row is in two of those that count."""

    segments: list[Segment] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)  # of a writer that was killed or replaced
    damaged: list[str] = field(default_factory=list)

    @cached_property
    def parts(self) -> dict[str, IndexedPart]:
        return dict(sorted(part for segment in self.segments for part in segment.parts.items()))

    @cached_property
    def rows(self) -> Ranges:
        return Ranges(span for part in self.parts.values() for span in part.rows)

    @cached_property
    def note(self) -> PartNote:
        return Segment.joining(self.segments).note


class Output:
    """A folder that holds a job's results."""

    def __init__(self, path: Location, folder: Location | None = None) -> None:
        self.path, self.folder = path, folder or path
        self.parts_folder, self.state = self.folder / "results.parquet", self.folder / ".state"
        self.results = self.parts_folder
        self.seal = self.parts_folder / "_SUCCESS"  # what says that no row is missing
        self.summary_file, self.report_file = path / "summary.json", path / "report.html"
        self._log = self.open_log()
        self._told_spans: dict[str, Span] = {}
        self._footers: dict[tuple[str, Listed], tuple[Segment, str] | None] = {}

    def open_log(self) -> Log:
        return Log(self.state / "log", partial(migrations.old_state, self.state))

    @property
    def own_paths(self) -> list[str]:
        """Everything that a job may write."""
        paths = [self.folder, self.results, self.summary_file, self.report_file, self.state]
        return list(map(str, paths))

    def part_file(self, first_row: int) -> Location:
        return self.parts_folder / f"part-{first_row:012}.parquet"

    def path_of(self, part: str) -> Location:
        return self.parts_folder / part

    def part_files(self) -> dict[str, Listed]:
        """The files that readers of the results see, by name."""
        return {n: file for n, file in listing(self.parts_folder).items() if n.endswith(".parquet")}

    def current(self) -> Entry:
        """The state. Where that is lost, its job is what the parts tell."""
        migrations.require_known_version(self.state, self.path)
        state = self._log.refresh()
        return state if state.job else Entry(job=self._job_of_parts())

    def _job_of_parts(self) -> Job | None:
        found = (Part.at(self.path_of(name)) for name in self.part_files())
        if not (parts := list(filter(None, found))):
            return None
        fingerprint = parts[0].stamp["fingerprint"]
        alike = [part for part in parts if part.stamp["fingerprint"] == fingerprint]
        return migrations.job_of_parts(alike, self.stored_summary() if self.seal.exists() else None)

    def contents(self, job: Job, state: Entry) -> Contents:
        """The index is believed for each segment whose files are all as it says."""
        files, found = self.part_files(), Contents()
        for segment in state.segments:
            if all(files.get(name) == part.file for name, part in segment.parts.items()):
                found.segments.append(segment)
        indexed = {name for segment in found.segments for name in segment.parts}
        logged = {name for segment in state.segments for name in segment.parts}
        taken = Ranges(span for segment in found.segments for span in segment.rows)
        # Of two parts that overlap, the one that the log knows counts.
        for name in sorted(files.keys() - indexed, key=lambda name: (name not in logged, name)):
            if not (read := self._read_footer(name, files[name])):
                found.damaged.append(name)
            elif _belongs(read[0].rows, taken, job) and read[1] == job.fingerprint:
                found.segments.append(read[0])
                taken |= read[0].rows
            else:
                found.leftovers.append(name)
        return found

    def _read_footer(self, name: str, file: Listed) -> tuple[Segment, str] | None:
        """One part with its note, and the fingerprint of its job. None if it is damaged."""
        if (name, file) not in self._footers:
            part = Part.at(self.path_of(name))
            self._refuse_if_foreign(name, part)
            self._footers[name, file] = (
                None
                if not part
                else (
                    Segment(
                        {name: IndexedPart(part.rows, file)}, migrations.note_of(part, self.state)
                    ),
                    part.stamp["fingerprint"],
                )
            )
        return self._footers[name, file]

    def _refuse_if_foreign(self, name: str, part: Part | None) -> None:
        """Other readers of the folder would count its rows."""
        number = PART_NAME.fullmatch(name)
        if self.path_of(name) == self.results:
            return
        if number and (
            part.is_named_for(int(number[1])) if part else not is_foreign(self.path_of(name))
        ):
            return
        raise OutputError(
            f"{self.path_of(name)}: this is no part that the job wrote under that name, and its "
            "rows would be counted with the results; move it out of that folder"
        )

    def stored(self) -> StoredJob | None:
        """The job that this output belongs to, and how far it is."""
        state = self.current()
        if not (job := state.job):
            return None
        contents = self.contents(job, state)
        if job.files.keys() - job.spans.keys() and contents.rows == job.live_rows:
            self._told_spans = self._told_spans or migrations.spans_of(
                job, map(self.path_of, contents.parts)
            )
            job = replace(job, spans=self._told_spans)
        return StoredJob(
            job=job,
            missing=job.live_rows - contents.rows,
            output=str(self.path),
            is_sealed=self.seal.exists(),
            is_finished=self.is_finished(job, contents),
            generation=state.generation,
            checksums=tuple(sorted(c for each in contents.segments for c in each.note.checksums)),
            first_records={
                r: key for each in contents.segments for r, key in each.note.first_records.items()
            },
        )

    def is_finished(self, job: Job, contents: Contents) -> bool:
        is_whole = contents.rows == job.live_rows and not (contents.leftovers or contents.damaged)
        return is_whole and self.seal.exists() and self.stored_summary() is not None

    def foreign_files(self) -> list[Location]:
        """What stands where a job would write, and is not a job's."""
        taken = [path for path in (self.summary_file, self.report_file) if path.exists()]
        taken = [path for path in taken if not is_marked(path)]
        if self.part_files() or (self.results != self.seal and self.results.is_file()):
            taken.append(self.results)
        # In this order, as another shard may be starting.
        is_a_jobs = not taken or self.current().job or self._log.exists or self.stored_summary()
        return [] if is_a_jobs else taken

    def stored_summary(self) -> Summary | None:
        try:
            return migrations.summary_from(self.summary_file.read_bytes())
        except OSError:
            return None

    def summarise(self, job: Job, contents: Contents, runs: Runs) -> Summary:
        """Add up the parts. Time counts where any run was at work, so pauses and shards do not."""
        seconds, finished = runs.periods.size / 1000, contents.rows == job.live_rows
        return summarise(contents.note.tally, job.shared_rules, runs.engine, seconds, finished)


def _belongs(rows: Ranges, taken: Ranges, job: Job) -> bool:
    """A part without rows is there only so that an empty output has columns."""
    if not rows:
        return not job.live_rows
    return not taken & rows and bool(job.live_rows & rows) and not rows - [(0, job.rows)]
