"""Refusing a new file whose rows the output may hold already, under another name."""

import logging
import os
from collections.abc import Sequence

from sichuan.jobs.changes import Changes
from sichuan.jobs.roots import may_come_twice
from sichuan.readers.dataset import Dataset
from sichuan.readers.records import find_record
from sichuan.readers.sources import Source
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import StoredJob
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)


def refuse_copies(
    stored: StoredJob, changes: Changes, new: Sequence[Source], held: dict[str, str]
) -> None:
    """A file may be a held one that was renamed or linked to, or whose folder was copied."""
    by_digest = {digest: name for name, digest in held.items()}
    by_digest |= {digest: name for name, digest in held.items() if name not in changes.files}
    twins = [(s.file, by_digest[s.digest]) for s in new if s.rows and s.digest in by_digest]
    for file, name in twins:
        problem = f"{file.shown} is the same as {name}, which it already holds"
        is_link = os.path.realpath(file.path) == os.path.realpath(changes.root.address_of(name))
        is_namesake = os.path.basename(name) == os.path.basename(file.path)
        if changes.has_left(name):
            raise OutputError(
                f"{stored.output}: {problem}, and no row may come twice; "
                "use --sync over a folder above both names, or leave it out with --exclude"
            )
        if is_link or (is_namesake and name not in changes.files):
            raise may_come_twice(stored, problem)
    for file, name in twins[:1]:
        log.warning("%s has the same content as %s, but counts as a new file", file.shown, name)


def refuse_compactions(stored: StoredJob, dataset: Dataset, new: Sequence[Source]) -> None:
    """A new file may have taken the place of some that have left, and whose rows stay."""
    job, new = dataset.job, [source for source in new if source.rows]
    just_left = set(job.left) - set(job.left_before)
    by_folder = {os.path.dirname(name): name for name in sorted(just_left, reverse=True)}
    for file in (source.file for source in new):
        if name := by_folder.get(os.path.dirname(file.name)):
            raise _compacted(stored, f"{file.shown} is new, and {name} has left the same folder")
    starts = {
        job.spans[name][0]: name for name in job.left if Ranges([job.spans.get(name, (0, 0))])
    }
    wanted = {key: starts[row] for row, key in stored.first_records.items() if row in starts}
    files = {source.file.name: source.file for source in new if not source.file.sweep}
    rows = Ranges(job.spans[name] for name in files)
    if wanted and (found := find_record(dataset, rows, wanted)):
        shown, name = files[found[0]].shown, found[1]
        raise _compacted(stored, f"{shown} holds the first record of {name}, which has left")


def _compacted(stored: StoredJob, sign: str) -> OutputError:
    return OutputError(
        f"{stored.output}: {sign}, so after a compaction or a backfill its rows would come twice; "
        "use --sync over a folder above both, which removes the rows of files that have left, "
        "or add --keep-missing if this is an inbox"
    )
