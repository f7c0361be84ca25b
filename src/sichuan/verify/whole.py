"""Checking an output as a whole: its columns, that each row is there once, and its summary."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from sichuan.core.proofs.audit import difference
from sichuan.outputs.figures import statistics_of
from sichuan.outputs.reader import OutputReader
from sichuan.schemas.columns import numbers, result_schema
from sichuan.schemas.errors import cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.release import RELEASE
from sichuan.schemas.summary import Summary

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
    seen, doubled, disorder = Ranges(), Ranges(), Ranges()
    highest = -1
    for first, stop in _runs_of_rows(results):
        run = Ranges([(first, stop)])
        if first < highest:
            disorder |= run - seen
        doubled |= seen & run
        seen |= run
        highest = max(highest, stop - 1)
    everything = results.job.live_rows
    faults = {
        "missing": everything - seen,
        "there more than once": doubled,
        "not in the input": seen - everything,
        "out of order": disorder,
    }
    return ((f"rows {fault}: {rows}", rows.size) for fault, rows in faults.items() if rows)


def _runs_of_rows(results: OutputReader) -> Iterator[Span]:
    """The runs of consecutive row numbers, in the order in which they are stored."""
    for batch in results.batches(["row"]):
        rows = numbers(batch["row"])
        if len(rows) == 0:
            continue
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
    exempt = _may_differ(stored, counted, results.summary, results.job.all_budgets)
    for name in stored:
        if name in counted and name not in exempt and not _agree(stored[name], counted[name]):
            yield f"{file.name}: {difference(name, stored[name], counted[name])}"


def _may_differ(
    stored: dict[str, Any], counted: dict[str, Any], summary: Summary, budgets: list[int]
) -> set[str]:
    """The figures of a sound summary that need not be what the rows add up to now."""
    names = {"examples"}
    if _is_of_another_budget(stored.get("rules"), counted["rules"], budgets):
        names.add("rules")
    if set(summary.releases) != {RELEASE}:
        names.update(_VARY_BY_RELEASE)
    return names


def _is_of_another_budget(stored: Any, rules: Any, budgets: list[int]) -> bool:
    """A retry that finds nothing to do leaves the summary as it is."""
    return bool(rules) and any(stored == rules | {"budget": budget} for budget in budgets)


def _agree(stored: object, counted: object) -> bool:
    if isinstance(stored, dict) and isinstance(counted, dict):
        has_same_keys = stored.keys() == counted.keys()
        return has_same_keys and all(_agree(stored[key], counted[key]) for key in stored)
    if isinstance(stored, list) and isinstance(counted, list):
        return len(stored) == len(counted) and all(map(_agree, stored, counted))
    if isinstance(stored, float) and isinstance(counted, float):
        return bool(np.isclose(stored, counted, rtol=1e-9, atol=0))
    return stored == counted
