"""An output: the one durable state of a job.

    results.parquet/part-N.parquet   rows from N on; `_SUCCESS` joins them when none is missing
    summary.json, report.html
    .state/log/N.json                the job, an index of its parts, and who is writing: `log.py`
    .state/job.json                  the version of all this
    .state/*.tmp                     files that are being written

The parts describe themselves, so an output that has lost `.state` still opens and resumes.
"""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from sichuan.inputs.files.addresses import address_under, relative_address
from sichuan.inputs.files.urls import is_url
from sichuan.outputs import migrations
from sichuan.outputs.parts.part import Part, is_foreign
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.stats.summary import summarise
from sichuan.outputs.store.index import IndexedPart, Segment
from sichuan.outputs.store.log import Log, LogEntry
from sichuan.outputs.store.storage import Listed, Location, listing
from sichuan.outputs.store.targets import marked_sort
from sichuan.schemas.errors import OutputError
from sichuan.schemas.jobs.job import Job, StoredJob
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.ranges import Ranges

_PART_NAME = re.compile(r"part-(\d{12})\.parquet")


def row_in_name(part: str) -> int | None:
    """The row that a part is named after. None if that is no part's name."""
    match = _PART_NAME.fullmatch(part)
    return int(match[1]) if match else None


class _Footer(NamedTuple):
    """What a part's footer tells: the part as a segment, and which job wrote it."""

    segment: Segment
    fingerprint: str
    columns: list[str]


@dataclass
class Contents:
    """The files among a job's parts. No row is in two of those that count."""

    job: Job
    state: LogEntry
    segments: list[Segment]
    leftovers: list[str] = field(default_factory=list)  # of a writer that was killed or replaced
    damaged: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # somebody has added a column to these

    @cached_property
    def parts(self) -> dict[str, IndexedPart]:
        return dict(sorted(part for segment in self.segments for part in segment.parts.items()))

    @cached_property
    def rows(self) -> Ranges:
        return Ranges(span for part in self.parts.values() for span in part.rows)

    @cached_property
    def note(self) -> PartNote:
        return Segment.joining(self.segments).note

    @property
    def unwanted(self) -> list[str]:
        return [*self.leftovers, *self.damaged]

    @property
    def missing(self) -> Ranges:
        return self.job.live_rows - self.rows

    @property
    def is_whole(self) -> bool:
        return self.rows == self.job.live_rows

    def summary(self) -> Summary:
        """Time counts where any run was at work, so pauses and shards do not."""
        runs = self.state.runs
        seconds = runs.periods.size / 1000
        return summarise(
            self.note.tally, self.job.shared_rules, runs.engine, seconds, self.is_whole
        )


class Output:
    """A folder that holds a job's results. This only reads it, and an `OutputWriter` changes it."""

    def __init__(self, path: Location, folder: Location | None = None) -> None:
        self.path = path
        self.folder = folder or path
        self.state = self.folder / ".state"
        self.parts_folder = self.folder / "results.parquet"
        self.results = self.parts_folder  # what readers open
        self.seal = self.parts_folder / "_SUCCESS"  # what says that no row is missing
        self.summary_file = path / "summary.json"
        self.report_file = path / "report.html"
        self._log = self.open_log()
        self._footers: dict[tuple[str, Listed], _Footer | None] = {}  # each is read only once

    def open_log(self) -> Log:
        return Log(
            self.state / "log", partial(migrations.old_state, self.state), migrations.upgraded_job
        )

    @property
    def written_paths(self) -> list[str]:
        """Everything that a job may write."""
        paths = [self.folder, self.results, self.summary_file, self.report_file, self.state]
        return list(map(str, paths))

    def part_file(self, first_row: int) -> Location:
        return self.parts_folder / f"part-{first_row:012}.parquet"

    def path_of(self, part: str) -> Location:
        return self.parts_folder / part

    def part_files(self) -> dict[str, Listed]:
        """The files that readers of the results see, by name."""
        files = listing(self.parts_folder)
        # On some disks, macOS keeps a file's attributes beside it, under `._` and its name.
        names = (name for name in files if name.endswith(".parquet") and name[:2] != "._")
        return {name: files[name] for name in names}

    def paths_named_as_parts(self) -> list[Location]:
        """Whichever job wrote them, and whether or not they are sound."""
        names = filter(_PART_NAME.fullmatch, listing(self.parts_folder))
        return [self.path_of(name) for name in names]

    def current(self) -> LogEntry:
        """The state. Where that is lost, its job is what the parts tell."""
        migrations.require_known_version(self.state, self.path)
        state = self._log.refresh()
        return state if state.job else LogEntry(job=self._job_of_parts())

    def _job_of_parts(self) -> Job | None:
        found = (Part.at(self.path_of(name)) for name in self.part_files())
        if not (parts := list(filter(None, found))):
            return None
        fingerprint = parts[0].stamp["fingerprint"]
        alike = [part for part in parts if part.stamp["fingerprint"] == fingerprint]
        summary = self.stored_summary() if self.seal.exists() else None
        return migrations.job_of_parts(alike, summary)

    def look(self) -> Contents | None:
        """What it holds now. None if it has no job."""
        state = self.current()
        return self.contents(state.job, state) if state.job else None

    def contents(self, job: Job, state: LogEntry) -> Contents:
        """The index is believed for each segment whose files are all as it says."""
        files = self.part_files()
        found = Contents(job, state, [each for each in state.segments if each.matches(files)])
        taken = Ranges(span for segment in found.segments for span in segment.rows)
        for name in _unindexed(files, found.segments, state):
            if (name, files[name]) not in self._footers:
                self._footers[name, files[name]] = self._read_footer(name, files[name])
            if not (footer := self._footers[name, files[name]]):
                found.damaged.append(name)
                continue
            is_ours = footer.fingerprint == job.fingerprint
            if is_ours and set(footer.columns) - set(job.schema.names):
                found.edited.append(name)
            if is_ours and _belongs(footer.segment.rows, taken, job):
                found.segments.append(footer.segment)
                taken |= footer.segment.rows
            else:
                found.leftovers.append(name)
        return found

    def _read_footer(self, name: str, file: Listed) -> _Footer | None:
        """None if the part is damaged."""
        path = self.path_of(name)
        part = Part.at(path)
        if path != self.results and not _may_be_a_part(path, part):
            raise OutputError(
                f"{path}: this is no part that the job wrote under that name, and its "
                "rows would be counted with the results; move it out of that folder"
            )
        if not part:
            return None
        note = migrations.note_of(part, self.state)
        segment = Segment({name: IndexedPart(part.rows, file)}, note)
        return _Footer(segment, part.stamp["fingerprint"], part.schema.names)

    def stored(self) -> StoredJob | None:
        """The job that this output belongs to and how far it is, for a command that would write."""
        if not (contents := self.look()):
            return None
        if contents.edited:
            raise OutputError(
                f"{self.path_of(contents.edited[0])}: it has a column that the job did not write, "
                "which would be lost; move it and solve again, or name another output"
            )
        return self.described(contents, contents.is_whole and not contents.job.is_recovered)

    def described(self, contents: Contents, with_spans: bool) -> StoredJob:
        """If a job does not know the rows of each file, `with_spans` has its parts tell them."""
        job = contents.job
        if with_spans:
            job = migrations.with_spans(job, map(self.path_of, contents.parts), contents.is_whole)
        notes = [segment.note for segment in contents.segments]
        return StoredJob(
            job=job,
            missing=contents.missing,
            output=str(self.path),
            roots=self.roots_of(job),
            is_sealed=self.seal.exists(),
            is_finished=self.is_finished(contents),
            generation=contents.state.generation,
            checksums=tuple(sorted(checksum for note in notes for checksum in note.checksums)),
            first_records={row: key for note in notes for row, key in note.first_records.items()},
        )

    def roots_of(self, job: Job) -> tuple[str, ...]:
        relative = job.relative_root and address_under(self._parent, job.relative_root)
        return tuple(filter(None, [relative, job.root]))

    def way_to(self, root: str) -> str:
        """From the folder that holds the output. The root itself may be a link, and stays one."""
        folder, name = os.path.split(root)
        if name and not is_url(root):
            root = os.path.join(os.path.realpath(folder), name)
        return relative_address(root, self._parent) or ""

    @property
    def _parent(self) -> str:
        return str(self.path.resolve().parent)

    def is_finished(self, contents: Contents) -> bool:
        is_clean = contents.is_whole and not contents.unwanted
        return is_clean and self.seal.exists() and self.stored_summary() is not None

    def refuse_foreign_files(self) -> None:
        if isinstance(self.folder, Path) and self.folder.is_file():
            raise OutputError(f"{self.folder}: a file is in the way; name another output")
        if foreign := self._foreign_files():
            raise OutputError(
                f"{foreign[0]}: sichuan did not write this, and will not replace it; "
                "move it, or name another output"
            )

    def _foreign_files(self) -> list[Location]:
        """What stands where a job would write, and is not a job's."""
        taken = [path for path in (self.summary_file, self.report_file) if path.exists()]
        taken = [path for path in taken if not marked_sort(path)]
        if self.part_files() or (self.results != self.seal and self.results.is_file()):
            taken.append(self.results)
        # The files are looked at before the state, as another shard may be starting.
        if taken and (self.current().job or self._log.exists or self.stored_summary()):
            return []
        return taken

    def stored_summary(self) -> Summary | None:
        try:
            return migrations.summary_from(self.summary_file.read_bytes())
        except OSError:
            return None


def _unindexed(files: dict[str, Listed], believed: list[Segment], state: LogEntry) -> list[str]:
    """The parts to look into. Those that the log knows come first, and so win an overlap."""
    names = files.keys() - {name for segment in believed for name in segment.parts}
    logged = {name for segment in state.segments for name in segment.parts}
    return [*sorted(names & logged), *sorted(names - logged)]


def _may_be_a_part(path: Location, part: Part | None) -> bool:
    """Whether a job wrote this file under this name. Without a sound footer, that is assumed."""
    if (named_row := row_in_name(path.name)) is None:
        return False
    return part.is_named_for(named_row) if part else not is_foreign(path)


def _belongs(rows: Ranges, taken: Ranges, job: Job) -> bool:
    """Whether a part with these rows counts, beside the rows that other parts have `taken`."""
    if not rows:  # such a part is there only so that an empty output has columns
        return not job.live_rows
    if taken & rows or rows - [(0, job.rows)]:
        return False
    return bool(job.live_rows & rows)
