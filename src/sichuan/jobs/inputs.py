"""From what a user names as the input of a job to its dataset."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sichuan.deals.files import TypedFlags, read_deals
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.field_checks import require_fields_to_agree, require_named_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import InputFiles
from sichuan.jobs.changes import has_other_folders, rewritten_files
from sichuan.jobs.manifest import Manifest
from sichuan.report.reading import reading_lines
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.job import OTHER_DOUBTS, UNASKED_FIELDS, Job, Mode, StoredJob, has_changed
from sichuan.schemas.options import Profile, ProfileByPath

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """Some names, and the options of each file that they stand for."""

    names: Sequence[str]
    profile_for: ProfileByPath = lambda _: Profile()
    keep: Sequence[str] = ()
    typed: TypedFlags = field(default_factory=TypedFlags)  # to hold against a deals file's keys

    def find(self, without: Sequence[str] = ()) -> InputFiles:
        found = InputFiles(self.names, self.profile_for, self.keep, without)
        found.files = [
            read_deals(file, self.typed) if file.format_by_name == "deals" else file
            for file in found.files
        ]
        _require_one_effort(found.files)
        return found

    def open(self, found: InputFiles | None = None) -> Dataset:
        """The files as a job of their own."""
        sources = (found or self.find()).open_all()
        require_named_fields(sources)
        return _checked(Dataset(sources, self.keep))

    def plan(
        self, found: InputFiles, stored: StoredJob | None, mode: Mode, is_shard: bool = False
    ) -> Dataset:
        """The files as the job that an output is to have, given the one that it has."""
        has_state = stored is not None and bool(stored.job.files)
        if mode.retry_unknown and not mode.takes_new_files and not has_state:
            raise UsageError(
                "the output has no job's state to retry; solve without --retry-unknown first"
            )
        if stored and _builds_on(stored, mode):
            return _checked(Manifest(stored, found, mode).dataset(self.keep))
        dataset = self.open(found)
        if not stored:
            return dataset
        return Dataset(dataset.sources, self.keep, job=_next_job(stored, dataset, mode, is_shard))


def _next_job(stored: StoredJob, dataset: Dataset, mode: Mode, is_shard: bool) -> Job:
    """The dataset's job, marked to resume the stored one or to start afresh."""
    afresh = replace(dataset.job, is_afresh=True)
    # One shard never starts a finished job again, which would undo the others' work.
    if mode.overwrite and stored.is_sealed and not is_shard:
        return afresh
    problem = _why_another_job(stored, dataset)
    if not problem:
        return _resuming(stored.job, dataset.job)
    if mode.overwrite:
        return afresh
    was = stored.job
    if was.is_recovered and (mode.takes_new_files or was.rows > dataset.job.rows):
        # Starting afresh would lose the rows of files that have left.
        raise stored.other_job(problem, "restore its .state from a copy, or name another output")
    raise stored.other_job(problem, "name another output, or use --overwrite")


def _resuming(was: Job, job: Job) -> Job:
    """An output keeps its columns, and all that says how its rows were made."""
    job = replace(job, schema=was.schema, waived=was.waived)
    if was.is_recovered:
        return job
    return replace(
        job,
        settings_stamps=was.settings_stamps,
        folder_fields=was.folder_fields,
        shards_whole_groups=was.shards_whole_groups,
    )


def _checked(dataset: Dataset) -> Dataset:
    for source in dataset.sources:
        require_fields_to_agree(source)
    return dataset


def log_reading(found: InputFiles) -> None:
    for line in reading_lines(found.reading()):
        log.info("%s", line)


def _builds_on(stored: StoredJob, mode: Mode) -> bool:
    """Whether the job depends on what the output holds."""
    if mode.overwrite or stored.job.is_recovered:
        return False
    return mode.builds_on_output or stored.job.has_a_history or OTHER_DOUBTS in stored.job.waived


def _why_another_job(stored: StoredJob, dataset: Dataset) -> str | None:
    """Why the output is not this dataset's. None if it is."""
    job = dataset.job
    was = stored.job
    if was.is_recovered:
        has_its_rows = job.rows == was.rows if was.has_options else job.rows >= was.rows
        if job.fingerprint != was.fingerprint or not has_its_rows or was.gaps:
            return _why_not_its_parts(was, job)
    elif problem := next(job.differences_from(was), None):
        return problem
    elif was.gaps:
        return "it has been synced"
    moved = [source.file.name for source in dataset.sources if has_other_folders(was, source.file)]
    return next(map(has_changed, moved or rewritten_files(stored, dataset.sources)), None)


def _why_not_its_parts(was: Job, job: Job) -> str:
    problem = "it has lost its state, and its parts are of other files or flags"
    unasked = {flag.partition("=")[0] for flag in job.flags.get("field", ()) if "=" in flag}
    if UNASKED_FIELDS not in was.waived or not unasked:
        return problem
    return f"{problem} (--field {min(unasked)}= reads as the release that began it did)"


def _require_one_effort(files: Sequence[InputFile]) -> None:
    by_effort = {}
    for file in files:
        options = file.profile.solve
        by_effort[options.rules.budget, options.playouts, options.seed, options.hash] = file
    if len(by_effort) > 1:
        first, second, *_ = (file.shown for file in by_effort.values())
        raise UsageError(
            f"a job has one budget, one seed and one number of play-outs, and hashes all boards "
            f"or none, but {first} and {second} differ in those; solve them apart"
        )
