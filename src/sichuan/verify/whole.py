"""Checking an output as a whole: its columns, that each row is there once, and its summary."""

import json
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from sichuan.outputs.figures import statistics_of
from sichuan.outputs.reader import OutputReader
from sichuan.schemas.columns import numbers, result_schema
from sichuan.schemas.errors import cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.release import RELEASE
from sichuan.verify.audit import difference

_VARY_BY_RELEASE = ("slowest", "hardest")  # their entries hold more in a later release


def column_problems(results: OutputReader) -> Iterator[str]:
    """Columns that are missing, and standard ones of another type.

    Parquet may store a kept column in another type, and its values are compared anyway.
    """
    standard = result_schema(SolveOptions(), None, [])
    expected = standard if results.job.is_recovered else results.job.schema
    for name in expected.names:
        if name not in results.schema.names:
            yield f"the column {name} is missing"
        elif name in standard.names:
            found = results.schema.field(name).type
            right = standard.field(name).type
            if found != right:
                yield f"the column {name} holds {found}, but should hold {right}"


def coverage_problems(results: OutputReader) -> Iterator[tuple[str, int]]:
    """The ways in which rows are not there once and in order, each with its number of rows."""
    runs = list(_runs_of_rows(results))
    seen = Ranges(runs)
    doubled = _behind(sorted(runs))
    everything = results.job.live_rows
    faults = {
        "missing": everything - seen,
        "there more than once": doubled,
        "not in the input": seen - everything,
        "out of order": _behind(runs) - doubled,
    }
    return ((f"rows {fault}: {rows}", rows.size) for fault, rows in faults.items() if rows)


def _behind(runs: list[Span]) -> Ranges:
    """The rows that come after one that is as high, or higher."""
    reached = accumulate((stop for _, stop in runs), max)
    later = zip(runs[1:], reached, strict=False)
    return Ranges((first, min(stop, reach)) for (first, stop), reach in later)


def _runs_of_rows(results: OutputReader) -> Iterator[Span]:
    """The runs of consecutive row numbers, in the order in which they are stored."""
    for batch in results.batches(["row"]):
        rows = numbers(batch["row"])
        run_starts = np.flatnonzero(np.diff(rows) != 1) + 1
        for run in np.split(rows, run_starts):
            yield int(run[0]), int(run[-1]) + 1


def summary_problems(results: OutputReader) -> Iterator[str]:
    """Each figure of the summary that is not what the rows add up to."""
    file = results.output.summary_file
    if not results.summary:
        if results.finished:
            yield f"{file.name} cannot be read" if file.exists() else f"{file.name} is not there"
        return
    try:
        counted = json.loads(json.dumps(statistics_of([results], [])))
    except (ValueError, TypeError, LookupError) as error:
        yield f"the rows cannot be added up as {file.name} has them ({cause_of(error)})"
        return
    stored = json.loads(file.read_bytes())
    exempt = {"examples"}
    if set(results.summary.releases) != {RELEASE}:
        exempt.update(_VARY_BY_RELEASE)
    # A retry that finds nothing to do leaves the summary with an earlier budget.
    rules = counted["rules"]
    if rules and stored.get("rules") in (rules | {"budget": n} for n in results.job.all_budgets):
        exempt.add("rules")
    for name in stored:
        if name in counted and name not in exempt and not _agree(stored[name], counted[name]):
            yield f"{file.name}: {difference(name, stored[name], counted[name])}"


def _agree(stored: object, counted: object) -> bool:
    if isinstance(stored, dict) and isinstance(counted, dict):
        has_same_keys = stored.keys() == counted.keys()
        return has_same_keys and all(_agree(stored[key], counted[key]) for key in stored)
    if isinstance(stored, list) and isinstance(counted, list):
        return len(stored) == len(counted) and all(map(_agree, stored, counted))
    if isinstance(stored, float) and isinstance(counted, float):
        return bool(np.isclose(stored, counted, rtol=1e-9, atol=0))
    return stored == counted
