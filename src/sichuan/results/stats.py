"""Statistics over outputs, whole and by group, in memory that does not grow with the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.results.reader import OutputReader
from sichuan.results.summary import group_figures, summarise
from sichuan.results.tally import COLUMNS, Tally
from sichuan.schemas.columns import own_columns, plain_values, swept_columns
from sichuan.schemas.errors import UsageError
from sichuan.schemas.ordering import natural_order

MAX_GROUPS = 5000
Key = tuple[Any, ...]


@dataclass
class _Counted:
    """The tally of all rows, and of each group."""

    total: Tally = field(default_factory=Tally)
    groups: defaultdict[Key, Tally] = field(default_factory=lambda: defaultdict(Tally))

    def add(self, other: "_Counted") -> None:
        self.total.add(other.total)
        for key, tally in other.groups.items():
            self.groups[key].add(tally)


def statistics(outputs: Sequence[OutputReader], by: Sequence[str]) -> dict[str, Any]:
    """The summary of all the rows, with `groups` if `by` and `outputs` if there are several."""
    by = list(dict.fromkeys(by))
    whole, each = _Counted(), list[dict[str, Any]]()
    for results in outputs:
        counted = _count(results, by)
        stored = results.summary_so_far()
        counted.total.counts["releases"].update(stored.releases)
        counted.total.counts["seconds"].update(stored.stage_seconds)
        counted.total.add_examples(stored.examples)
        facts = results.job.shared_rules, stored.engine, stored.seconds, results.finished
        figures = _figures(counted, by, *facts)
        extent = {
            "expected_boards": results.job.live_rows.size,
            "missing_rows": results.missing.spans,
        }
        each.append({"output": str(results.output.path)} | extent | figures)
        whole.add(counted)
    if len(each) == 1:
        return each[0]
    rules, engine = (
        each[0][k] if all(e[k] == each[0][k] for e in each) else None for k in ("rules", "engine")
    )
    seconds, finished = sum(e["seconds"] or 0 for e in each), all(e["finished"] for e in each)
    return _figures(whole, by, rules, engine, seconds, finished) | {"outputs": each}


def _figures(counted: _Counted, by: Sequence[str], *facts: Any) -> dict[str, Any]:
    figures = summarise(counted.total, *facts).to_dict()
    if by:
        ordered = sorted(counted.groups.items(), key=lambda item: list(map(natural_order, item[0])))
        figures["groups"] = [
            {"key": dict(zip(by, key, strict=True))} | group_figures(t) for key, t in ordered
        ]
    return figures


def _count(results: OutputReader, by: Sequence[str]) -> _Counted:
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
    counted = _Counted()
    marked = [*swept_columns(results.schema), *own_columns(results.schema).values()]
    for batch in results.batches([*COLUMNS, *by, *marked], encoded=True):
        counted.total.add(Tally.of(batch))
        for key, rows in _groups(batch, by) if by else ():
            counted.groups[key].add(Tally.of(rows, listing=False))
            if len(counted.groups) > MAX_GROUPS:
                raise UsageError(
                    f"--by {' --by '.join(by)} makes over {MAX_GROUPS:,} groups; "
                    "use a coarser column, or query the rows with DuckDB or polars"
                )
    return counted


def _groups(batch: pa.RecordBatch, by: Sequence[str]) -> Iterator[tuple[Key, pa.RecordBatch]]:
    keys = [batch[name] if name in batch.schema.names else _sizes(batch) for name in by]
    keys = [key.dictionary_decode() if pa.types.is_dictionary(key.type) else key for key in keys]
    codes = np.zeros(len(batch), np.int64)
    for key in keys:
        own = key.dictionary_encode(null_encoding="encode").indices.to_numpy()
        codes = (
            pa.array(codes * len(batch) + own)
            .dictionary_encode()
            .indices.to_numpy()
            .astype(np.int64)
        )
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts, batch = np.cumsum(sizes) - sizes, batch.take(order)
    values = zip(*(plain_values(key.take(order[starts])) for key in keys), strict=True)
    for value, start, size in zip(values, starts, sizes, strict=True):
        yield value, batch.slice(start, size)


def _sizes(batch: pa.RecordBatch) -> pa.Array:
    height, width = (batch[side].cast(pa.string()) for side in ("height", "width"))
    return pc.binary_join_element_wise(height, width, "x")
