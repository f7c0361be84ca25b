"""Statistics over outputs, whole and by group, in memory that does not grow with the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.outputs.reader import OutputReader
from sichuan.outputs.stats.summary import group_figures, summarise
from sichuan.outputs.stats.tally import TALLIED_COLUMNS, Tally
from sichuan.schemas.columns import marked_results, plain_values, swept_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.ordering import natural_order

MAX_GROUPS = 5000
Key = tuple[Any, ...]
Tallies = defaultdict[Key, Tally]  # of each group, and of all rows
_ALL_ROWS: Key = ()


def statistics_of(outputs: Sequence[OutputReader], by: Sequence[str]) -> dict[str, Any]:
    """The summary of all the rows, with `groups` if `by` and `outputs` if there are several."""
    by = list(dict.fromkeys(by))
    whole = Tallies(Tally)
    each = []
    for results in outputs:
        counted = _count(results, by)
        each.append(_figures_of_output(results, counted, by))
        for key, tally in counted.items():
            whole[key].add(tally)
    if len(each) == 1:
        return each[0]
    summary = summarise(
        whole[_ALL_ROWS],
        rules=_shared(each, "rules"),
        engine=_shared(each, "engine"),
        seconds=sum(figures["seconds"] or 0 for figures in each),
        finished=all(figures["finished"] for figures in each),
    )
    return _figures(summary, whole, by) | {"outputs": each}


def _shared(each: list[dict[str, Any]], name: str) -> Any:
    """A value on which all outputs agree, or else None."""
    first = each[0][name]
    return first if all(figures[name] == first for figures in each) else None


def _figures_of_output(
    results: OutputReader, counted: Tallies, by: Sequence[str]
) -> dict[str, Any]:
    """`counted` gains from the stored summary what the rows themselves do not tell."""
    stored = results.summary_so_far()
    total = counted[_ALL_ROWS]
    total.counts["releases"].update(stored.releases)
    total.counts["seconds"].update(stored.stage_seconds)
    total.add_examples(stored.examples)
    rules = results.job.shared_rules
    summary = summarise(total, rules, stored.engine, stored.seconds, results.finished)
    summary = replace(summary, last_run=stored.last_run, last_run_workers=stored.last_run_workers)
    return {
        "output": str(results.output.path),
        "expected_boards": results.job.live_rows.size,
        "missing_rows": results.missing.spans,
        **_figures(summary, counted, by),
    }


def _figures(summary: Summary, counted: Tallies, by: Sequence[str]) -> dict[str, Any]:
    figures = summary.to_dict()
    if by:
        keys = sorted(filter(None, counted), key=lambda key: list(map(natural_order, key)))
        figures["groups"] = [
            {"key": dict(zip(by, key, strict=True))} | group_figures(counted[key]) for key in keys
        ]
    return figures


def _require_columns(results: OutputReader, by: Sequence[str]) -> None:
    for name in by:
        if name not in (*results.schema.names, "size"):
            raise UsageError(
                f"{results.output.path} has no column {name!r}; use size or one of "
                f"{', '.join(results.schema.names)}, or solve again with --keep {name}"
            )
        if name in results.schema.names and pa.types.is_nested(results.schema.field(name).type):
            raise UsageError(
                f"--by {name}: it holds lists or records; use a column of plain values"
            )


def _count(results: OutputReader, by: Sequence[str]) -> Tallies:
    _require_columns(results, by)
    counted = Tallies(Tally)
    marked = [*swept_columns(results.schema), *marked_results(results.schema).values()]
    for batch in results.batches([*TALLIED_COLUMNS, *by, *marked], encoded=True):
        counted[_ALL_ROWS].add(Tally.of(batch))
        for key, rows in _groups(batch, by):
            counted[key].add(Tally.of(rows, listing=False))
            if len(counted) - 1 > MAX_GROUPS:
                raise UsageError(
                    f"--by {' --by '.join(by)} makes over {MAX_GROUPS:,} groups; "
                    "use a coarser column, or query the rows with DuckDB or polars"
                )
    return counted


def _groups(batch: pa.RecordBatch, by: Sequence[str]) -> Iterator[tuple[Key, pa.RecordBatch]]:
    """The rows of each combination of values in the columns `by`."""
    if not by:
        return
    keys = {f"key {name}": _key_column(batch, name) for name in by}
    places = pa.table(keys | {"place": np.arange(len(batch))})
    groups = places.group_by(list(keys), use_threads=False).aggregate([("place", "list")])
    values = zip(*(plain_values(groups[key].combine_chunks()) for key in keys), strict=True)
    members = groups["place_list"].combine_chunks()
    grouped = batch.take(members.values)
    for value, (start, stop) in zip(values, pairwise(members.offsets.to_pylist()), strict=True):
        yield value, grouped[start:stop]


def _key_column(batch: pa.RecordBatch, name: str) -> pa.Array:
    if name not in batch.schema.names:  # which only `size` may be
        height, width = (batch[side].cast(pa.string()) for side in ("height", "width"))
        return pc.binary_join_element_wise(height, width, "x")
    column = batch[name]
    if isinstance(column, pa.ExtensionArray):  # such as UUIDs, by which Arrow cannot group
        return pa.array(plain_values(column))
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
