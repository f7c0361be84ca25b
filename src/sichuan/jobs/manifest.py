"""The next step of a stored job: which of its files stay, which go, and which rows new ones get."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from sichuan.inputs.dataset import Dataset
from sichuan.inputs.flags import settings_stamp
from sichuan.inputs.opening import InputFiles
from sichuan.inputs.sources import Source
from sichuan.jobs.changes import Changes
from sichuan.jobs.doubles import refuse_copies, with_compactions
from sichuan.jobs.flags import next_flags
from sichuan.outputs import migrations
from sichuan.schemas.errors import OutputError
from sichuan.schemas.jobs.job import (
    UNASKED_FIELDS,
    Job,
    Mode,
    StoredJob,
    has_changed,
    has_left,
    has_other_rows,
    is_new,
)
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)
T = TypeVar("T")


class Manifest:
    """The files of a stored job, held against those of an input."""

    def __init__(self, stored: StoredJob, found: InputFiles, mode: Mode) -> None:
        self._stored = stored
        self._mode = mode
        self._changes = Changes(stored, found, mode)

    def dataset(self, keep: Sequence[str]) -> Dataset:
        """The files that have rows to be solved, in the job as it will be stored."""
        stored = self._stored
        changes = self._changes
        mode = self._mode
        spans = migrations.counted_spans(stored, self._rows_in)
        job = replace(stored.job, spans=spans, identity=stored.job.fingerprint)
        held = self._synced(job) if mode.sync else self._held(job)
        new_names = (name for name in changes.files if name not in held.files)
        new = list(filter(None, map(changes.open, new_names)))
        if new and not mode.takes_new_files:
            raise stored.other_job(is_new(new[0].file.name))
        changes.found.stop_at_unread_files()
        refuse_copies(changes, new, held)
        job = self._with_settings(self._with_files(held, new), held, keep)
        if mode.sync:
            self._require_each_input(job)
        if mode.takes_new_files and not mode.keep_missing:
            job = with_compactions(changes, job, keep)
        changes.found.stop_at_unread_files()
        dataset = Dataset(self._sources_of(job), keep, job=job)
        self._require_missing_rows(dataset)
        for source in new:
            if problem := _misfit(dataset, source):
                raise OutputError(f"{source.file.shown}: {problem}")
        return dataset

    def _sources_of(self, job: Job) -> list[Source]:
        opened = self._changes.opened
        sources = {name: opened[name] for name in job.files if name in opened}
        for name, source in sources.items():
            if source.rows != job.rows_of(name):
                raise self._stored.other_job(has_other_rows(name, job.rows_of(name), source.rows))
        return list(sources.values())

    def _synced(self, job: Job) -> Job:
        """The job without the files that have changed, or have left the input."""
        changes = self._changes
        removed = {*changes.changed, *filter(changes.is_gone, changes.absent)}
        return replace(
            job,
            files={name: digest for name, digest in job.files.items() if name not in removed},
            spans={name: span for name, span in job.spans.items() if name not in removed},
            gaps=tuple(Ranges([*job.gaps, *(job.spans[name] for name in removed)])),
        )

    def _require_each_input(self, job: Job) -> None:
        """Each INPUT needs a file of the job. Before rows are removed, an empty one will not do."""
        files = self._changes.files
        names = [name for name in job.files if name in files]
        removes_rows = job.gaps != self._stored.job.gaps
        if removes_rows:
            names = [name for name in names if job.rows_of(name)]
        self._changes.found.require_each_to_have({files[name].real for name in names})

    def _held(self, job: Job) -> Job:
        """The job with all its files, unless an append that was cut short must start again."""
        changes = self._changes
        restart = self._restart_row([*changes.changed, *changes.absent], job.spans)
        if restart is not None:
            job = self._cut_back(job, restart)
        for name in changes.changed:
            if name in job.files:
                raise self._stored.other_job(has_changed(name))
        if changes.absent and not self._mode.builds_on_output:
            raise self._stored.other_job(has_left(changes.absent[0]))
        return job

    def _restart_row(self, changed_or_absent: list[str], spans: dict[str, Span]) -> int | None:
        """The row from which an append starts again, if it must.

        It must if a file that was never solved whole, perhaps as it was damaged, has changed or
        left. No finished night is ever taken back.
        """
        if not self._mode.append:
            return None
        stored = self._stored
        affected = [spans[name] for name in changed_or_absent if name in stored.job.spans]
        unfinished = [span for span in affected if stored.missing & [span]]
        if not unfinished:
            return None
        first, _ = min(unfinished)
        if not stored.rows & [(first, stored.job.rows)]:  # nothing from there on is solved
            return first
        settled = stored.job.settled
        # The rows of a finished file that has changed or left could not be made again.
        finished = set(affected) - set(unfinished)
        if settled is None or first < settled or any(start >= settled for start, _ in finished):
            return None
        log.warning("the last append was cut short and its files have changed, so it starts again")
        return settled

    def _cut_back(self, job: Job, row: int) -> Job:
        """The job without the files whose rows start at `row` or later."""
        spans = {name: (first, stop) for name, (first, stop) in job.spans.items() if first < row}
        dropped = self._stored.job.spans.keys() - spans.keys()
        kept = itertools.takewhile(lambda name: name not in dropped, job.files)
        return replace(
            job,
            files={name: job.files[name] for name in kept},
            spans=spans,
            rows=row,
            gaps=tuple(Ranges(job.gaps) & [(0, row)]),
            discard_from=row,
        )

    def _rows_in(self, name: str) -> int | None:
        """Those that a held file gave, if it is here as it was."""
        if name not in self._changes.files or name in self._changes.changed:
            return None
        source = self._changes.open(name)
        return source.rows if source else 0

    def _with_files(self, held: Job, new: list[Source]) -> Job:
        """New files get rows after all that were ever used. Those with rows to solve are opened."""
        files = dict(held.files)
        spans = dict(held.spans)
        rows = held.rows
        for source in new:
            files[source.file.name] = source.digest
            spans[source.file.name] = rows, rows + source.rows
            rows += source.rows
        self._open_held_files(held)
        opened = self._changes.opened
        stamps = {name: source.stamp for name, source in opened.items()}
        settings_stamps = {name: settings_stamp(source.file) for name, source in opened.items()}
        folder_fields = {source.file.name: source.file.partitions for source in new}
        starts_an_append = bool(new) and not self._stored.missing
        job = replace(
            held,
            files=files,
            spans=spans,
            rows=rows,
            stamps=_of(files, held.stamps | stamps),
            root=self._changes.root,
            settings_stamps=_of(files, held.settings_stamps | settings_stamps),
            folder_fields=_of(files, held.folder_fields | folder_fields),
            searched=_of(held.files, held.searched),
            settled=self._stored.job.rows if starts_an_append else held.settled,
        )
        return self._with_left_files(job) if self._mode.takes_new_files else job

    def _open_held_files(self, held: Job) -> None:
        """A sync or an append needs only those with missing rows. Others may need every board."""
        needs_all = self._mode.retry_unknown or not self._mode.takes_new_files
        for name, span in held.spans.items():
            if name in self._changes.files and (needs_all or self._stored.missing & [span]):
                self._changes.open(name)

    def _with_left_files(self, job: Job) -> Job:
        """Note the files that have left the input, but keep their rows."""
        absent = (name for name in self._changes.absent if name in job.files)
        left = tuple(filter(self._changes.has_left, absent))
        left_before = job.left if self._stored.is_finished else job.left_before
        return replace(job, left=left, left_before=left_before)

    def _with_settings(self, job: Job, held: Job, keep: Sequence[str]) -> Job:
        changes = self._changes
        files = {name: file for name, file in changes.files.items() if name in job.files}
        flags = next_flags(
            self._stored, held, files, changes.opened, list(job.files), keep, self._mode
        )
        first = next(iter(changes.files.values()))
        options = first.profile.solve
        budgets = tuple(sorted({*job.all_budgets, options.rules.budget}))
        return replace(
            job, flags=flags, options=options, budgets=budgets, patterns=first.options.patterns
        )

    def _require_missing_rows(self, dataset: Dataset) -> None:
        """Every row that is missing must be in the input."""
        job = dataset.job
        if lost := (self._stored.missing & job.live_rows) - dataset.rows:
            names = (name for name in job.files if lost & [job.spans[name]])
            raise OutputError(
                f"{self._stored.output} lacks rows of {next(names, 'a file')}, "
                "which has left; put it back, or remove its rows with --sync"
            )


def _of(files: Iterable[str], values: dict[str, T]) -> dict[str, T]:
    return {name: values[name] for name in files if name in values}


def _misfit(dataset: Dataset, source: Source) -> str | None:
    """What keeps a new file's values out of the output's columns, if anything does."""
    advice = "change that, or name another output"
    for kept in dataset.left_out:
        if source not in kept.columns:
            continue
        if kept.is_swept:
            return f"it sweeps {kept.name}, for which the output has no column; {advice}"
        if _needs_a_column(kept.name, dataset, source):
            problem = f"the output was started without a column for its {kept.name}"
            return f"{problem}; leave that out with --field {kept.name}=, or name another output"
    for name, kept in dataset.kept.items():
        wanted = dataset.schema.field(name).type
        if kind := kept.misfit(source, wanted):
            return f"its column {name!r} holds {kind}, and the output's {wanted}; {advice}"
    return None


def _needs_a_column(field: str, dataset: Dataset, source: Source) -> bool:
    """Whether it would be wrong to drop a field of a new file in silence."""
    if field == "id":
        return source.has_named and source.file.options.id_column != ""
    return UNASKED_FIELDS not in dataset.job.waived
