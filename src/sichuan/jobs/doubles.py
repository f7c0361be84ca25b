"""Refusing a new file whose rows the output may hold already, under another name."""

import logging
import os
from collections.abc import Sequence

from sichuan.jobs.changes import Changes
from sichuan.jobs.roots import may_come_twice
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.records import find_record
from sichuan.readers.sources import Source
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job, StoredJob
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)


def refuse_copies(
    stored: StoredJob, changes: Changes, new: Sequence[Source], held: dict[str, str]
) -> None:
    """A file may be a held one that was renamed or linked to, or whose folder was copied."""
    by_digest = {digest: name for name, digest in held.items()}
    # Of held files with one content, one that this input lacks is the likelier original.
    by_digest |= {digest: name for name, digest in held.items() if name not in changes.files}
    copies = [source for source in new if source.rows and source.digest in by_digest]
    for source in copies:
        _refuse_copy(stored, changes, source.file, by_digest[source.digest])
    if copies:
        words = "%s has the same content as %s, but counts as a new file"
        log.warning(words, copies[0].file.shown, by_digest[copies[0].digest])


def _refuse_copy(stored: StoredJob, changes: Changes, file: InputFile, original: str) -> None:
    problem = f"{file.shown} is the same as {original}, which it already holds"
    if changes.has_left(original):
        raise OutputError(
            f"{stored.output}: {problem}, and no row may come twice; "
            "use --sync over a folder above both names, or leave it out with --exclude"
        )
    is_link = os.path.realpath(file.path) == os.path.realpath(changes.root.address_of(original))
    is_namesake = os.path.basename(original) == os.path.basename(file.path)
    if is_link or (is_namesake and original not in changes.files):
        raise may_come_twice(stored, problem)


def refuse_compactions(stored: StoredJob, dataset: Dataset, new: Sequence[Source]) -> None:
    """A new file may have taken the place of some that have left, and whose rows stay."""
    files = [source.file for source in new if source.rows]
    _refuse_where_files_just_left(stored, dataset.job, files)
    _refuse_known_first_records(stored, dataset, files)


def _refuse_where_files_just_left(stored: StoredJob, job: Job, new: list[InputFile]) -> None:
    just_left = set(job.left) - set(job.left_before)
    first_by_folder = {os.path.dirname(name): name for name in sorted(just_left, reverse=True)}
    for file in new:
        if name := first_by_folder.get(os.path.dirname(file.name)):
            raise _compacted(stored, f"{file.shown} is new, and {name} has left the same folder")


def _refuse_known_first_records(stored: StoredJob, dataset: Dataset, new: list[InputFile]) -> None:
    job = dataset.job
    if not (wanted := _first_records_of_left_files(stored, job)):
        return
    files = {file.name: file for file in new if not file.sweep}
    if found := find_record(dataset, Ranges(job.spans[name] for name in files), wanted):
        new_name, name = found
        shown = files[new_name].shown
        raise _compacted(stored, f"{shown} holds the first record of {name}, which has left")


def _first_records_of_left_files(stored: StoredJob, job: Job) -> dict[str, str]:
    """The names of the files that have left, by the key of their first record."""
    by_first_row = {}
    for name in job.left:
        first, stop = job.spans.get(name, (0, 0))
        if first < stop:
            by_first_row[first] = name
    records = stored.first_records.items()
    return {key: by_first_row[row] for row, key in records if row in by_first_row}


def _compacted(stored: StoredJob, sign: str) -> OutputError:
    return OutputError(
        f"{stored.output}: {sign}, so after a compaction or a backfill its rows would come twice; "
        "use --sync over a folder above both, which removes the rows of files that have left, "
        "or add --keep-missing if this is an inbox"
    )
