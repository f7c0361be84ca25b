"""Refusing files whose rows the output may hold already, from files that have left."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sichuan.inputs.dataset import Dataset
from sichuan.inputs.first_records import find_records
from sichuan.inputs.sources import Source
from sichuan.jobs.changes import Changes
from sichuan.schemas.errors import OutputError
from sichuan.schemas.jobs.job import Job, StoredJob

log = logging.getLogger(__name__)

_FOR_AN_INBOX = "add --keep-missing if this is an inbox"


def refuse_copies(changes: Changes, new: Sequence[Source], held: Job) -> None:
    """A new file may be a held one that was renamed."""
    # Of held files with one content, one that has left is the likelier original.
    by_digest = {held.files[name]: name for name in sorted(held.files, key=changes.has_left)}
    copies = [source for source in new if source.rows and source.digest in by_digest]
    for source in copies:
        if changes.has_left(original := by_digest[source.digest]):
            sign = f"{source.file.shown} is the same as {original}, which has left"
            raise _twice(changes.stored, sign, "leave it out with --exclude")
    if copies:
        words = "%s has the same content as %s, but counts as a new file"
        log.warning(words, copies[0].file.shown, by_digest[copies[0].digest])


def with_compactions(changes: Changes, job: Job, keep: Sequence[str]) -> Job:
    """The job, knowing which files hold the first record of another.

    That matters only once a file has left. Each is then searched on two runs at most.
    """
    if not job.left:
        return job
    stored = changes.stored
    by_first_row = {first: name for name, (first, stop) in job.spans.items() if first < stop}
    wanted = defaultdict[str, list[str]](list)
    for row in stored.first_records.keys() & by_first_row.keys():
        wanted[stored.first_records[row]].append(by_first_row[row])
    names = [name for name in by_first_row.values() if name not in job.searched]
    sources = [changes.open(name) for name in names if name in changes.files and wanted]
    dataset = Dataset([each for each in sources if each and not each.file.sweep], keep, job=job)
    found = find_records(dataset, wanted)
    _refuse_compactions(stored, job, job.searched | found)
    # The first records of this run's files are not known yet, so those files are searched again.
    held = {name: each for name, each in found.items() if job.spans[name][0] < stored.job.rows}
    return replace(job, searched=job.searched | held)


def _refuse_compactions(stored: StoredJob, job: Job, holds: dict[str, list[str]]) -> None:
    """A file may have taken the place of some that have left, and whose rows stay."""
    left = set(job.left)
    just_left = left - set(job.left_before)
    by_folder = {os.path.dirname(name): name for name in sorted(just_left, reverse=True)}
    for name, (first, stop) in job.spans.items():
        is_new = stored.job.rows <= first < stop
        if is_new and (gone := by_folder.get(os.path.dirname(name))):
            raise _twice(stored, f"{name} is new, and {gone} has left the same folder")
        for gone in holds.get(name, ()):
            if gone != name and gone in left:
                raise _twice(stored, f"{name} holds the first record of {gone}, which has left")


def _twice(stored: StoredJob, sign: str, or_else: str = _FOR_AN_INBOX) -> OutputError:
    return OutputError(
        f"{stored.output}: {sign}, so after a renaming, a compaction or a backfill its rows would "
        "come twice; use --sync over a folder above both, which removes the rows of files that "
        f"have left, or {or_else}"
    )
