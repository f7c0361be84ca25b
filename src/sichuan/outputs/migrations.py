"""Reading the state that earlier releases kept in an output. No other module knows its forms.

    state 1   .state/job.json, and for each part .state/part-N.json with its note and its run
    state 2   .state/job.json with each file's rows, .state/index*.json, and lock files
    state 3   the log, whose jobs know only where their root was, and shard by row groups
    none      an output that was copied without .state, of any release: it has only its parts

Release 0.2 wrote a figure of random play as `play_NAME` if a kept column had its name. That needs
no migration: the column's mark says what it holds, and all code finds those columns by their marks.

The first entry of the log takes over what these held, and then `remove_old_state` clears them.
"""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.inputs.files.addresses import path_digest
from sichuan.inputs.files.input_file import folder_fields
from sichuan.inputs.files.urls import is_url
from sichuan.outputs.parts.part import Part, note_in, read_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.stats.tally import Tally
from sichuan.outputs.store.index import Run
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import Location, atomic_write, listing
from sichuan.schemas.columns import FORMAT, numbers
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.jobs.job import (
    OTHER_DOUBTS,
    STATE,
    UNASKED_FIELDS,
    ZERO_AS_A_KIND,
    Job,
    StoredJob,
    has_other_rows,
)
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import Rules

FIRST_RELEASE = "0.1.0"  # its parts and summaries name no release
_DAMAGED = (OSError, ValueError, KeyError, TypeError)
_OLD_STATE = re.compile(r"index.*\.json|.*\.lock|.*\.lease")


def require_known_version(state: Location, output: object) -> None:
    with suppress(*_DAMAGED):
        _refuse_newer(json.loads((state / "job.json").read_bytes()), output)


def _refuse_newer(values: dict[str, Any], output: object) -> None:
    if values["format"] > FORMAT or values.get("state", 1) > STATE:
        raise OutputError(f"{output}: a newer sichuan wrote it; upgrade to open it")


def job_from(text: bytes, place: object) -> Job | None:
    """From `job.json`, or from the footer of an output that is one file."""
    try:
        values = json.loads(text)
        _refuse_newer(values, place)
        if "files" not in values:  # it only says the version, and the log has the rest
            return None
        return upgraded_job(values)
    except _DAMAGED as error:
        raise OutputError(
            f"{place}: damaged ({cause_of(error)}); remove it, and solve again"
        ) from None


def upgraded_job(values: dict[str, Any]) -> Job:
    job = Job.from_dict(values)
    state = values.get("state", 1)
    if state < 3:
        stamps = {name: _current_stamp(job, name) for name in job.stamps}
        job = replace(job, stamps=stamps, discard_from=None)
    if state < 4:
        folders = {name: folder_fields(f"{job.root}/{name}") for name in job.files}
        job = replace(
            job, folder_fields=folders, shards_whole_groups=True, waived=_waived(job.schema)
        )
        if not (job.root.startswith("/") or is_url(job.root)):  # that of an output in one file
            job = replace(job, root="", relative_root=job.root)
    return job


def _waived(schema: pa.Schema) -> tuple[str, ...]:
    """What an earlier release did not ask. Release 0.3 put a mark on its column `error`."""
    if b"sichuan.doubts" in (schema.field("error").metadata or {}):
        return (ZERO_AS_A_KIND,)
    return ZERO_AS_A_KIND, OTHER_DOUBTS, UNASKED_FIELDS


def _current_stamp(job: Job, name: str) -> str:
    """A file's stamp with the digest of its path in a bucket, where an old stamp has the path."""
    path = os.path.normpath(f"{job.root.partition('://')[2]}/{name}")
    return job.stamps[name].replace(f":{path}", f":{path_digest(path)}")


def old_state(state: Location) -> LogEntry:
    """The job and its runs. The parts' footers give the rest again."""
    names = listing(state)
    path = state / "job.json"
    job = job_from(path.read_bytes(), path) if path.name in names else None
    if not job:
        return LogEntry()
    others = [name for name in names if name.endswith(".json") and name != path.name]
    return LogEntry(job=job, runs=sum((_runs_in(state / name, job) for name in others), Run()))


def _runs_in(path: Location, job: Job) -> Run:
    """From an index or a part's note. One that is damaged, or is another job's, has none."""
    with suppress(*_DAMAGED):
        values = json.loads(path.read_bytes())
        if values.get("fingerprint", job.fingerprint) == job.fingerprint:
            periods = values["periods"] if "periods" in values else [values["period"]]
            return Run(values["engine"], Ranges(map(tuple, periods)))
    return Run()


def remove_old_state(state: Location) -> None:
    """Leave only the version in `job.json`, which makes earlier releases refuse the output."""
    version = json.dumps({"format": FORMAT, "state": STATE}).encode()
    names = listing(state)
    if "job.json" not in names or (state / "job.json").read_bytes() != version:
        with atomic_write(state / "job.json") as file:
            file.write(version)
    for name in filter(_OLD_STATE.fullmatch, names):
        (state / name).unlink(missing_ok=True)


def old_notes(state: Location) -> list[Location]:
    return [state / name for name in listing(state) if re.fullmatch(r"part-\d+\.json", name)]


def note_of(part: Part, state: Location) -> PartNote:
    """The first release kept a part's note in another file."""
    if note := note_in(part.footer):
        return note
    try:
        note = PartNote.from_dict(json.loads((state / f"{part.path.stem}.json").read_bytes()))
    except _DAMAGED:
        note = PartNote()
        with read_part(part.path) as stored:
            for batch in stored.iter_batches():
                note.tally.add(Tally.of(batch))
    note.tally.counts["releases"][FIRST_RELEASE] = part.rows.size
    return note


def _lacks_spans(job: Job) -> bool:
    """The first release did not store which rows each file has."""
    return job.is_recovered or not job.files.keys() <= job.spans.keys()


def with_spans(job: Job, parts: Iterable[Location], are_all: bool) -> Job:
    """Where the job does not know better, a file spans from its first row to the last there is."""
    if not _lacks_spans(job):
        return job
    spans = dict.fromkeys(job.files, (0, 0)) if are_all else {}
    for path in parts:
        with read_part(path) as part:
            for batch in part.iter_batches(columns=["row", "source", "source_row"]):
                spans |= _spans_in(batch)
    return replace(job, spans=spans | job.spans)


def _spans_in(batch: pa.RecordBatch) -> dict[str, Span]:
    rows = numbers(batch["row"])
    firsts = rows - numbers(batch["source_row"])  # for each row, the first of its file
    lasts = [*np.flatnonzero(np.diff(firsts)).tolist(), len(batch) - 1]  # of each file here
    return {batch["source"][at].as_py(): (int(firsts[at]), int(rows[at]) + 1) for at in lasts}


def counted_spans(stored: StoredJob, rows_in: Callable[[str], int | None]) -> dict[str, Span]:
    """For an unfinished output. `rows_in` is None for a file that has changed or is absent.

    One such file has the rows that the others leave.
    """
    job = stored.job
    if not _lacks_spans(job):
        return job.spans
    counts = {name: job.rows_of(name) if name in job.spans else rows_in(name) for name in job.files}
    unknown = [name for name, rows in counts.items() if rows is None]
    rest = job.rows - sum(filter(None, counts.values()))
    if len(unknown) > 1:
        raise OutputError(
            f"{stored.output}: an earlier release left it unfinished, and the rows of {unknown[0]} "
            "are not known; put that file back as it was, and run this again"
        )
    if rest < 0 or (rest and not unknown):
        raise stored.other_job(has_other_rows("its input", job.rows, job.rows - rest))
    edges = accumulate((rest if rows is None else rows for rows in counts.values()), initial=0)
    return dict(zip(counts, pairwise(edges), strict=True))


def summary_from(text: bytes) -> Summary | None:
    with suppress(*_DAMAGED):
        values = json.loads(text)
        return Summary._from_dict({"releases": {FIRST_RELEASE: values["boards"]}} | values)
    return None


def job_of_parts(parts: list[Part], summary: Summary | None) -> Job:
    """As much of a job as its parts tell. It has no files, so it can be resumed but not added to.

    `summary` is that of an output which says that it is finished.
    """
    # A job's counts of rows and of removed rows only grow.
    latest = max(parts, key=lambda part: (part.stamp.get("rows", 0), part.stamp.get("removed", 0)))
    stamp = latest.stamp
    present = Ranges(span for part in parts for span in part.rows)
    rows, gaps = _rows_and_gaps(stamp, present, summary)
    return Job(
        files={},
        flags=stamp.get("flags", {}),
        options=_options_in(stamp),
        schema=latest.schema,
        rows=rows,
        gaps=tuple(gaps),
        identity=stamp["fingerprint"],
        budgets=tuple(stamp.get("budgets", ())),
        waived=tuple(stamp.get("waived", _waived(latest.schema))),
        is_recovered=True,
        has_options="options" in stamp,
    )


def _options_in(stamp: dict[str, Any]) -> SolveOptions:
    """An old stamp has only the rules, or not even those."""
    if "options" in stamp:
        return SolveOptions.from_dict(stamp["options"])
    return SolveOptions(Rules(**(stamp.get("rules") or {})))


def _rows_and_gaps(
    stamp: dict[str, Any], present: Ranges, summary: Summary | None
) -> tuple[int, Ranges]:
    """How many row numbers a job has used, and which of them a sync has removed."""
    rows = stamp.get("rows") or max((stop for _, stop in present), default=0)
    if summary and summary.boards == present.size:
        return rows, Ranges([(0, rows)]) - present  # a sync that only removes parts leaves no stamp
    if summary and "rows" not in stamp:
        rows = max(rows, summary.boards)
    return rows, Ranges(map(tuple, stamp.get("gaps", ())))
