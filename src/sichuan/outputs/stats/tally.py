"""Counts over result rows, as a value that adds up across chunks, parts and jobs."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.outputs.stats.ranking import GALLERY, hardest_first, hardness, highest
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.columns import (
    ABSENT,
    PLAY_FIGURES,
    marked_results,
    numbers,
    plain_values,
    swept_columns,
)
from sichuan.schemas.jobs.summary import Example, FirstError
from sichuan.schemas.results import IMPOSSIBLE, INVALID, SOLVED, STATUSES, UNKNOWN

DIFFICULTY_COLUMNS = ("waves", "opening_moves", "forced_moves")
SIZE_BASE = MAX_SIDE + 1  # a size is counted as height * SIZE_BASE + width
PLAY_SCALE = 10**6  # sums are whole numbers, so that their order is no matter
SWEPT = "swept "  # "swept KEY" names a histogram of texts, each "STATUS JSON-VALUE"
_NAMING = ("row", "id", "source", "source_row", "status")
_SHAPE = ("height", "width", "pairs", "walls")
_FIGURES = (*_SHAPE, *DIFFICULTY_COLUMNS, "nodes", "solve_ns")
TALLIED_COLUMNS = (*_NAMING, *_FIGURES, "cleared", "worker", "error", "message", "win_rate")
_MOST_LISTED = 10  # of the slowest boards, and of the hardest
_MOST_BINS = 1 << 17  # values that lie farther apart are counted by sorting

# Times are counted by the leading bits of their float32 form: 64 buckets to each doubling, so a
# bucket's middle is within 0.8% of all that it holds.
_DROPPED_BITS = 17


@dataclass
class Tally:
    """Histograms and leading rows of some results."""

    # Histograms by name. Those of size, pairs and walls count `value * 4 + status`.
    counts: defaultdict[str, Counter[Any]] = field(default_factory=lambda: defaultdict(Counter))
    longest_ns: int = 0
    first_errors: dict[str, FirstError] = field(default_factory=dict)  # by code
    slowest: list[dict[str, Any]] = field(default_factory=list)
    hardest: list[dict[str, Any]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    @classmethod
    def of(cls, results: pa.RecordBatch, listing: bool = True) -> Self:
        """Count some rows. Without `listing`, it names none as slowest, hardest or first error."""
        tally = cls()
        status = _status_codes(results["status"])
        solved = np.flatnonzero(status == SOLVED)
        tally.counts["status"] = _histogram(status)
        tally.counts["errors"] = _texts(results["error"])
        tally.counts["workers"] = _texts(results["worker"])
        tally._count_shapes(results, status)
        for name in DIFFICULTY_COLUMNS:
            tally.counts[name] = _histogram(numbers(results[name]).take(solved))
        tally._count_progress(results, np.flatnonzero(status == IMPOSSIBLE))
        if "nodes" in results.schema.names:
            tally.counts["nodes"] = _log_histogram(numbers(results["nodes"])[solved])
        tally._count_plays(results, solved)
        tally._count_sweeps(results, status)
        times = numbers(results["solve_ns"])
        tally._count_times(times, results["solve_ns"].null_count)
        if listing and not results["row"].null_count:  # a null was put there by hand
            valid = np.flatnonzero(status != INVALID)
            errors = tally.counts["errors"]
            tally.first_errors = {code: _first_error(results, code) for code in errors}
            tally.slowest = _top_rows(results, times.take(valid), valid)
            tally.hardest = _top_rows(results, hardness(results).take(solved), solved)
        return tally

    def _count_shapes(self, results: pa.RecordBatch, status: NDArray[np.int8]) -> None:
        height, width, pairs, walls = (numbers(results[name]) for name in _SHAPE)
        shapes = {"size": height * SIZE_BASE + width, "pairs": pairs, "walls": walls}
        for name, values in shapes.items():
            self.counts[name] = _by_status(values, status, self.counts["status"])

    def _count_progress(self, results: pa.RecordBatch, impossible: NDArray[np.intp]) -> None:
        """How far the impossible boards got, in pairs and in tenths of their pairs."""
        cleared = numbers(results["cleared"])[impossible]
        pairs = numbers(results["pairs"])[impossible]
        self.counts["cleared"] = _histogram(cleared)
        self.counts["tenths"] = _histogram(10 * cleared // pairs)

    def _count_plays(self, results: pa.RecordBatch, solved: NDArray[np.intp]) -> None:
        if "win_rate" in results.schema.names:
            rates = numbers(results["win_rate"])[solved]
            self.counts["win_rate"] = _histogram(np.rint(100 * rates).astype(np.int64))
        columns = marked_results(results.schema)
        if "effort" not in columns:
            return
        effort = numbers(results[columns["effort"]])[solved]
        self.counts["effort"] = _log_histogram(np.rint(effort))
        for name in PLAY_FIGURES:
            values = results[columns.get(name, name)].drop_null().to_numpy()
            self.counts["sums"][name] = int(np.rint(PLAY_SCALE * values).sum())
        self.counts["sums"]["played"] = len(values)  # a board has all these figures, or none

    def _count_sweeps(self, results: pa.RecordBatch, status: NDArray[np.int8]) -> None:
        for name, key in swept_columns(results.schema).items():
            values = results[name].dictionary_encode()
            spelled = list(map(json.dumps, values.dictionary.to_pylist()))
            for code, count in _histogram(numbers(values.indices) * len(STATUSES) + status).items():
                value, status_code = divmod(code, len(STATUSES))
                self.counts[SWEPT + key][f"{status_code} {spelled[value]}"] = count

    def _count_times(self, times: NDArray[np.int64], nulls: int) -> None:
        self.counts["solve_ns"] = _log_histogram(times)
        self.counts["sums"]["solve_ns"] = int(times.sum()) - nulls * ABSENT
        self.longest_ns = int(times.max(initial=0))

    def by_status(self) -> dict[str, int]:
        return {status: self.counts["status"][code] for code, status in enumerate(STATUSES)}

    def add(self, other: "Tally") -> None:
        for name, histogram in other.counts.items():
            self.counts[name].update(histogram)
        self.longest_ns = max(self.longest_ns, other.longest_ns)
        by_time = sorted(
            self.slowest + other.slowest, key=lambda row: (-row["solve_ns"], row["row"])
        )
        self.slowest = by_time[:_MOST_LISTED]
        self.hardest = sorted(self.hardest + other.hardest, key=hardest_first)[:_MOST_LISTED]
        self.add_examples(other.examples)
        for code, error in other.first_errors.items():
            earlier = self.first_errors.get(code, error)
            self.first_errors[code] = min(earlier, error, key=lambda found: found["row"])

    def add_examples(self, examples: list[Example]) -> None:
        both = sorted(self.examples + examples, key=lambda example: example["row"])
        solved = [example for example in both if example["status"] == "solved"]
        others = [example for example in both if example["status"] != "solved"]
        self.examples = sorted(solved, key=hardest_first)[:GALLERY] + others[:GALLERY]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"counts": {name: list(c.items()) for name, c in self.counts.items()}}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        counts = {name: Counter(dict(pairs)) for name, pairs in values["counts"].items()}
        return cls(**{**values, "counts": defaultdict(Counter, counts)})


def bucket_bounds(bucket: int) -> tuple[int, int]:
    """The least and the greatest whole number in a bucket of a logarithmic histogram."""
    low, high = (np.array([bucket, bucket + 1], np.int32) << _DROPPED_BITS).view(np.float32)
    return math.ceil(low), math.ceil(high) - 1


def _histogram(values: NDArray[Any]) -> Counter[Any]:
    """How often each value occurs, leaving out the negative ones, which stand for null."""
    if not len(values):
        return Counter()
    low, high = int(values.min()), int(values.max())
    if high < 0:
        return Counter()
    if low == high:
        return Counter({high: len(values)})
    if high - low > _MOST_BINS:
        keys, counts = np.unique(values, return_counts=True)
    else:
        bins = np.bincount(np.subtract(values, low, dtype=np.intp))
        used = np.flatnonzero(bins)
        keys = used + low
        counts = bins[used]
    return Counter({k: n for k, n in zip(keys.tolist(), counts.tolist(), strict=True) if k >= 0})


def _by_status(
    values: NDArray[Any], status: NDArray[np.int8], totals: Counter[int]
) -> Counter[Any]:
    if len(values) and values.min() == values.max() >= 0:  # as in most generated sets
        return Counter({int(values[0]) * len(STATUSES) + code: n for code, n in totals.items()})
    return _histogram(values * len(STATUSES) + status)


def _log_histogram(values: NDArray[Any]) -> Counter[Any]:
    return _histogram(values.astype(np.float32).view(np.int32) >> _DROPPED_BITS)


def _encoded(column: pa.Array) -> pa.DictionaryArray:
    return column if pa.types.is_dictionary(column.type) else column.dictionary_encode()


def _status_codes(column: pa.Array) -> NDArray[np.int8]:
    column = _encoded(column)
    names = column.dictionary.to_pylist()
    indices = numbers(column.indices)
    if tuple(names) == STATUSES and not column.null_count:
        return indices
    # Any other word, or a null, was put there by hand. `verify` names its row.
    codes = [STATUSES.index(name) if name in STATUSES else UNKNOWN for name in [*names, None]]
    return np.array(codes, np.int8).take(indices)


def _texts(column: pa.Array) -> Counter[Any]:
    if column.null_count == len(column):
        return Counter()
    column = _encoded(column)
    names = column.dictionary.to_pylist()
    return Counter({names[i]: count for i, count in _histogram(numbers(column.indices)).items()})


def _first_error(results: pa.RecordBatch, code: str) -> FirstError:
    errors = _encoded(results["error"])
    index = int(np.argmax(numbers(errors.indices) == errors.dictionary.index(code).as_py()))
    return results.select(list(FirstError.__annotations__)).slice(index, 1).to_pylist()[0]


def _top_rows(
    results: pa.RecordBatch, scores: NDArray[np.int64], among: NDArray[np.intp]
) -> list[dict[str, Any]]:
    """Of the rows at the indices `among`, which have these scores, the highest."""
    columns = {name: name for name in (*_NAMING, *_FIGURES) if name in results.schema.names}
    if effort := marked_results(results.schema).get("effort"):
        columns["effort"] = effort
    rows = pc.take(results.select(list(columns.values())), among[highest(scores, _MOST_LISTED)])
    return [
        dict(zip(columns, row, strict=True))
        for row in zip(*map(plain_values, rows.columns), strict=True)
    ]
