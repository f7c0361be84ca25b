"""Checking an output as a whole: its columns, that each row is there once, and its summary."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from sichuan.core.proofs.audit import difference
from sichuan.results.parts import RELEASE
from sichuan.results.reader import OutputReader
from sichuan.results.stats import statistics
from sichuan.schemas.columns import numbers, result_schema
from sichuan.schemas.errors import cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges

_LISTS = ("slowest", "hardest")  # whose entries hold more in a later release


def column_problems(results: OutputReader) -> Iterator[str]:
    """Parquet may store a kept column in another type, and its values are compared anyway."""
    ours = result_schema(SolveOptions(), None, [])
    for name in (ours if results.job.is_recovered else results.job.schema).names:
        if name not in results.schema.names:
            yield f"the column {name} is missing"
        elif (
            name in ours.names
            and (found := results.schema.field(name).type) != ours.field(name).type
        ):
            yield f"the column {name} holds {found}, but should hold {ours.field(name).type}"


def coverage_problems(results: OutputReader) -> Iterator[tuple[str, int]]:
    """Each with its number of rows."""
    seen, doubled, highest, disorder = Ranges(), Ranges(), -1, Ranges()
    for batch in results.batches(["row"]):
        rows = numbers(batch["row"])
        for run in np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1) if len(rows) else ():
            span = [(int(run[0]), int(run[-1]) + 1)]
            disorder |= (Ranges(span) - seen) if run[0] < highest else ()
            doubled = doubled | (seen & span)
            seen = seen | span
            highest = max(highest, int(run[-1]))
    everything = results.job.live_rows
    faults = {
        "missing": everything - seen,
        "there more than once": doubled,
        "not in the input": seen - everything,
        "out of order": disorder,
    }
    return ((f"rows {fault}: {rows}", rows.size) for fault, rows in faults.items() if rows)


def summary_problems(results: OutputReader) -> Iterator[str]:
    """Each figure of the summary that is not what the rows add up to."""
    file = results.output.summary_file
    if not results.summary:
        if results.finished and file.exists():
            yield f"{file.name} cannot be read"
        elif results.finished:
            yield f"{file.name} is not there"
        return
    try:
        counted = json.loads(json.dumps(statistics([results], [])))
    except (ValueError, TypeError, LookupError) as error:
        yield f"the rows cannot be added up as {file.name} has them ({cause_of(error)})"
        return
    stored = json.loads(file.read_bytes())
    if _is_of_another_budget(stored.get("rules"), counted["rules"], results.job.all_budgets):
        del counted["rules"]
    is_current = set(results.summary.releases) == {RELEASE}
    for name in (name for name in stored if name in counted and name != "examples"):
        if (is_current or name not in _LISTS) and not _agree(stored[name], counted[name]):
            yield f"{file.name}: {difference(name, stored[name], counted[name])}"


def _is_of_another_budget(stored: Any, rules: Any, budgets: list[int]) -> bool:
    """A retry that finds nothing to do leaves the summary as it is."""
    return bool(rules) and any(stored == rules | {"budget": budget} for budget in budgets)


def _agree(stored: object, counted: object) -> bool:
    if isinstance(stored, dict) and isinstance(counted, dict):
        return stored.keys() == counted.keys() and all(
            _agree(stored[k], counted[k]) for k in stored
        )
    if isinstance(stored, list) and isinstance(counted, list):
        return len(stored) == len(counted) and all(map(_agree, stored, counted))
    if isinstance(stored, float) and isinstance(counted, float):
        return bool(np.isclose(stored, counted, rtol=1e-9, atol=0))
    return stored == counted
