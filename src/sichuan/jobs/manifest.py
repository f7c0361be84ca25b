"""The next step of a stored job: which of its files stay, which go, and which rows new ones get."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace

from sichuan.inputs import InputFiles
from sichuan.jobs.changes import Changes
from sichuan.jobs.doubles import refuse_compactions, refuse_copies
from sichuan.jobs.flags import next_flags
from sichuan.readers.dataset import Dataset
from sichuan.readers.sources import Source
from sichuan.schemas.columns import doubts_cells
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job, Mode, StoredJob, has_changed, has_left, is_new
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)


class Manifest:
    """The files of a stored job, held against those of an input."""

    def __init__(self, stored: StoredJob, found: InputFiles, mode: Mode) -> None:
        self._stored, self._found, self._mode = stored, found, mode
        self._changes = Changes(stored, found, mode)

    def dataset(self, keep: Sequence[str]) -> Dataset:
        """The files that have rows to be solved, in the job as it will be stored."""
        stored, changes, mode = self._stored, self._changes, self._mode
        job = replace(stored.job, spans=self._spans(), identity=stored.job.fingerprint)
        held = self._synced(job) if mode.sync else self._held(job)
        new = [s for s in map(changes.open, [n for n in changes.files if n not in held.files]) if s]
        if new and not mode.takes_new_files:
            raise stored.other_job(is_new(new[0].file.name))
        refuse_copies(stored, changes, new, held.files)
        job = self._with_settings(self._with_files(held, new), held, keep)
        if mode.sync:
            self._require_each_input(job)
        sources = [
            changes.opened[name]
            for name in job.files
            if name in changes.opened and name in job.spans
        ]
        dataset = Dataset(sources, keep, job=job)
        self._require_missing_rows(dataset)
        for source in new:
            if problem := _misfit(dataset, source):
                raise OutputError(f"{source.file.shown}: {problem}")
        if not mode.keep_missing:
            refuse_compactions(stored, dataset, new)
        return dataset

    def _synced(self, job: Job) -> Job:
        """The job without the files that have changed, or have left the input."""
        changes = self._changes
        gone = [] if self._mode.keep_missing else filter(changes.is_in_scope, changes.absent)
        removed = {*changes.changed, *gone}
        if unplaced := removed - job.spans.keys():
            raise OutputError(
                f"{self._stored.output}: an earlier release left it unfinished, and the rows of "
                f"{min(unplaced)} are not known; put that file back as it was, and run this again"
            )
        return replace(
            job,
            files={name: digest for name, digest in job.files.items() if name not in removed},
            spans={name: span for name, span in job.spans.items() if name not in removed},
            gaps=tuple(Ranges([*job.gaps, *(job.spans[name] for name in removed)])),
        )

    def _require_each_input(self, job: Job) -> None:
        """Where rows are to go, a file that holds none does not show that an input is there."""
        files, removes_rows = self._changes.files, job.gaps != self._stored.job.gaps
        names = (name for name in job.files if name in files)
        counted = (n for n in names if not removes_rows or Ranges([job.spans.get(n, (0, 1))]))
        self._found.require_each_to_have({files[name].path for name in counted})

    def _held(self, job: Job) -> Job:
        """The job with all its files, unless an append that was cut short must start again."""
        changes = self._changes
        if (
            cut := self._unfinished_from([*changes.changed, *changes.absent], job.spans)
        ) is not None:
            spans = {name: span for name, span in job.spans.items() if span[0] < cut}
            kept = itertools.takewhile(
                lambda n: n in spans or n not in self._stored.job.spans, job.files
            )
            files, gaps = {name: job.files[name] for name in kept}, Ranges(job.gaps) & [(0, cut)]
            job = replace(
                job, files=files, spans=spans, rows=cut, gaps=tuple(gaps), discard_from=cut
            )
        for name in (name for name in changes.changed if name in job.files):
            raise self._stored.other_job(has_changed(name))
        if changes.absent and not self._mode.builds_on_output:
            raise self._stored.other_job(has_left(changes.absent[0]))
        return job

    def _unfinished_from(self, strays: list[str], spans: dict[str, Span]) -> int | None:
        """The row from which to start again, if a file that was never solved whole, perhaps as it
        was damaged, has changed or left. No finished night is ever taken back."""
        stored, job = self._stored, self._stored.job
        known = [spans[name] for name in strays if name in job.spans and self._mode.append]
        if not (first := min((span for span in known if stored.missing & [span]), default=None)):
            return None
        if not stored.rows & [(first[0], job.rows)]:
            return first[0]
        if job.settled is None or first[0] < job.settled:
            return None
        if any(span[0] >= job.settled and not stored.missing & [span] for span in known):
            return None  # that file's rows could not be made again
        log.warning("the last append was cut short and its files have changed, so it starts again")
        return job.settled

    def _spans(self) -> dict[str, Span]:
        """Where the output does not know them, they are counted up to a file that is absent."""
        job, changes = self._stored.job, self._changes
        spans, countable = dict(job.spans), changes.files.keys() - set(changes.changed)
        for names, edge, way in ((job.files, 0, 1), (reversed(job.files), job.rows, -1)):
            at: int | None = edge
            for name in names:
                if name not in spans and at is not None and name in countable:
                    other = at + way * getattr(changes.open(name), "rows", 0)
                    spans[name] = min(at, other), max(at, other)
                at = spans[name][way > 0] if name in spans else None
        return spans

    def _with_files(self, held: Job, new: list[Source]) -> Job:
        """New files get rows after all that were ever used. Those with rows to solve are opened."""
        stored, changes, mode = self._stored, self._changes, self._mode
        files, spans, rows = dict(held.files), dict(held.spans), held.rows
        for source in new:
            files[source.file.name], spans[source.file.name] = (
                source.digest,
                (rows, rows + source.rows),
            )
            rows += source.rows
        is_lazy = mode.takes_new_files and not mode.retry_unknown  # others may need every board
        for name in (name for name in held.spans if name in changes.files):
            if not is_lazy or stored.missing & [spans[name]]:
                changes.open(name)
        stamps = held.stamps | {name: source.stamp for name, source in changes.opened.items()}
        job = replace(
            held,
            files=files,
            spans=spans,
            rows=rows,
            stamps={name: stamps.get(name, "") for name in files},
            root=changes.root.address,
            settled=held.settled if stored.missing or not new else stored.job.rows,
        )
        if not mode.takes_new_files:
            return job
        left = tuple(name for name in changes.absent if name in files and changes.has_left(name))
        return replace(
            job, left=left, left_before=held.left if stored.is_finished else held.left_before
        )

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
        job = dataset.job
        if lost := (self._stored.missing & job.live_rows) - dataset.rows:
            gone = (name for name in job.files if name not in self._changes.files)
            name = next((n for n in gone if n not in job.spans or lost & [job.spans[n]]), "a file")
            raise OutputError(
                f"{self._stored.output} lacks rows of {name}, which has left; "
                "put it back, or remove its rows with --sync"
            )


def _misfit(dataset: Dataset, source: Source) -> str | None:
    """What keeps a new file's values out of the output's columns, if anything does."""
    advice = "change that, or name another output"
    for kept in (kept for kept in dataset.left_out if source in kept.columns):
        if kept.is_swept:
            return f"it sweeps {kept.name}, for which the output has no column; {advice}"
        has_ids = source.has_named and source.file.options.id_column != ""
        if has_ids if kept.name == "id" else doubts_cells(dataset.schema):
            problem = f"the output was started without a column for its {kept.name}"
            return f"{problem}; leave that out with --field {kept.name}=, or name another output"
    for name, kept in dataset.kept.items():
        if kind := kept.misfit(source, wanted := dataset.schema.field(name).type):
            return f"its column {name!r} holds {kind}, and the output's {wanted}; {advice}"
    return None
