"""Reading the state that earlier releases kept in an output. No other module knows its forms.

    state 1   .state/job.json, and for each part .state/part-N.json with its note and its run
    state 2   .state/job.json with each file's rows, .state/index*.json, and lock files
    none      an output that was copied without .state, of any release: it has only its parts

The first entry of the log takes over what these held, and then `remove_old_state` clears them.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sichuan.outputs.parts import spans
from sichuan.outputs.parts.part import Part, PartNote, open_part
from sichuan.outputs.stats.tally import Tally
from sichuan.outputs.store.index import Run, Runs
from sichuan.outputs.store.log import LogEntry
from sichuan.outputs.store.storage import Location, disk_errors, listing, open_file, write_text
from sichuan.readers.files.input_file import path_digest
from sichuan.schemas.columns import FORMAT
from sichuan.schemas.errors import OutputError, cause_of
from sichuan.schemas.job import STATE, Job
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import Rules
from sichuan.schemas.summary import Summary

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
        job = Job.from_dict(values)
    except _DAMAGED as error:
        raise OutputError(
            f"{place}: damaged ({cause_of(error)}); remove it, and solve again"
        ) from None
    if values.get("state", 1) == STATE:
        return job
    return replace(
        job, stamps={name: _current_stamp(job, name) for name in job.stamps}, discard_from=None
    )


def _current_stamp(job: Job, name: str) -> str:
    """A file's stamp with the digest of its path in a bucket, where an old stamp has the path."""
    path = os.path.normpath(f"{job.root.partition('://')[2]}/{name}")
    return job.stamps[name].replace(f":{path}", f":{path_digest(path)}")


def old_state(state: Location) -> LogEntry:
    """The job and its runs. The parts' footers give the rest again."""
    names = listing(state)
    if "job.json" not in names:
        return LogEntry()
    job = job_from((state / "job.json").read_bytes(), state / "job.json")
    if not job:
        return LogEntry()
    others = [name for name in names if name.endswith(".json") and name != "job.json"]
    runs = sum((_runs_in(state / name, job) for name in others), Runs())
    return LogEntry(job=job, runs=runs)


def _runs_in(path: Location, job: Job) -> Runs:
    """From an index or a part's note. One that is damaged, or is another job's, has none."""
    with suppress(*_DAMAGED):
        values = json.loads(path.read_bytes())
        if values.get("fingerprint", job.fingerprint) == job.fingerprint:
            periods = values["periods"] if "periods" in values else [values["period"]]
            return Runs.of(*(Run(values["engine"], tuple(period)) for period in periods))
    return Runs()


def remove_old_state(state: Location) -> None:
    """Leave only the version in `job.json`, which makes earlier releases refuse the output."""
    version = json.dumps({"format": FORMAT, "state": STATE})
    names = listing(state)
    if "job.json" not in names or names["job.json"].size != len(version):
        write_text(state / "job.json", version)
    for name in filter(_OLD_STATE.fullmatch, names):
        (state / name).unlink(missing_ok=True)


def old_notes(state: Location) -> list[Location]:
    return [state / name for name in listing(state) if re.fullmatch(r"part-\d+\.json", name)]


def note_of(part: Part, state: Location) -> PartNote:
    """The first release kept a part's note in another file."""
    if note := part.note:
        return note
    try:
        note = PartNote.from_dict(json.loads((state / f"{part.path.stem}.json").read_bytes()))
    except _DAMAGED:
        note = PartNote()
        with open_file(part.path) as file:
            for batch in open_part(file).iter_batches():
                note.tally.add(Tally.of(batch))
    note.tally.counts["releases"][FIRST_RELEASE] = part.rows.size
    return note


def spans_from_parts(job: Job, parts: Iterable[Location]) -> dict[str, Span]:
    """Each file's rows. The first release stored none, but a finished output's parts tell."""
    in_parts: dict[str, Span] = {}
    for path in parts:
        with disk_errors(path), open_file(path) as file:
            in_parts |= spans.spans_in(open_part(file).iter_batches(columns=spans.COLUMNS))
    return {name: job.spans.get(name) or in_parts.get(name, (0, 0)) for name in job.files}


def summary_from(text: bytes) -> Summary | None:
    with suppress(*_DAMAGED):
        values = json.loads(text)
        return Summary._from_dict({"releases": {FIRST_RELEASE: values["boards"]}} | values)
    return None


def job_of_parts(parts: list[Part], summary: Summary | None) -> Job:
    """As much of a job as its parts tell. It has no files, so it can be resumed but not added to.

    `summary` is that of an output which says that it is finished.
    """
    latest = max(parts, key=_recency)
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
        is_recovered=True,
        has_options="options" in stamp,
    )


def _recency(part: Part) -> tuple[int, int]:
    """A later part has a larger key, since a job's counts of rows and removed rows only grow."""
    return part.stamp.get("rows", 0), part.stamp.get("removed", 0)


def _options_in(stamp: dict[str, Any]) -> SolveOptions:
    """An old stamp has only the rules, or not even those."""
    if "options" in stamp:
        return SolveOptions.from_dict(stamp["options"])
    rule_values = stamp.get("rules") or {}
    return SolveOptions(Rules(**rule_values))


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
