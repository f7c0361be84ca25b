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

from sichuan.results.ranking import GALLERY, hardest_first, hardness, highest
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.columns import (
    ABSENT,
    PLAY_FIGURES,
    numbers,
    own_columns,
    plain_values,
    swept_columns,
)
from sichuan.schemas.results import IMPOSSIBLE, INVALID, SOLVED, STATUSES, UNKNOWN
from sichuan.schemas.summary import Example, FirstError

DIFFICULTY = ("waves", "opening_moves", "forced_moves")
SIZE_BASE = MAX_SIDE + 1  # a size is counted as height * SIZE_BASE + width
LISTED = 10
PLAY_SCALE = 10**6  # sums are whole numbers, so that their order is no matter
SWEPT = "swept "  # and a key, names a histogram of "STATUS JSON-VALUE"
_NAMING = ("row", "id", "source", "source_row", "status")
_FIGURES = ("height", "width", "pairs", "walls", *DIFFICULTY, "nodes", "solve_ns")
COLUMNS = (*_NAMING, *_FIGURES, "cleared", "worker", "error", "message", "win_rate")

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
        tally = cls()
        status = _status_codes(results["status"])
        counts, solved = tally.counts, np.flatnonzero(status == SOLVED)
        counts["status"] = _histogram(status)
        counts["errors"], counts["workers"] = _texts(results["error"]), _texts(results["worker"])
        height, width, pairs, walls = (numbers(results[name]) for name in _FIGURES[:4])
        shapes = {"size": height * SIZE_BASE + width, "pairs": pairs, "walls": walls}
        for name, values in shapes.items():
            counts[name] = _by_status(values, status, counts["status"])
        for name in DIFFICULTY:
            counts[name] = _histogram(numbers(results[name]).take(solved))
        stuck = np.flatnonzero(status == IMPOSSIBLE)
        cleared = numbers(results["cleared"])[stuck]
        counts["cleared"] = _histogram(cleared)
        counts["tenths"] = _histogram(10 * cleared // pairs[stuck])
        if "nodes" in results.schema.names:
            counts["nodes"] = _log_histogram(numbers(results["nodes"])[solved])
        if "win_rate" in results.schema.names:
            rates = numbers(results["win_rate"])[solved]
            counts["win_rate"] = _histogram(np.rint(100 * rates).astype(np.int64))
        if "effort" in (own := own_columns(results.schema)):
            counts["effort"] = _log_histogram(np.rint(numbers(results[own["effort"]])[solved]))
            for name in PLAY_FIGURES:
                values = results[own.get(name, name)].drop_null().to_numpy()
                counts["sums"][name] = int(np.rint(PLAY_SCALE * values).sum())
            counts["sums"]["played"] = len(values)
        for name, key in swept_columns(results.schema).items():
            values = results[name].dictionary_encode()
            spelled = list(map(json.dumps, values.dictionary.to_pylist()))
            for code, count in _histogram(numbers(values.indices) * len(STATUSES) + status).items():
                value, own = divmod(code, len(STATUSES))
                counts[SWEPT + key][f"{own} {spelled[value]}"] = count
        times = numbers(results["solve_ns"])
        counts["solve_ns"] = _log_histogram(times)
        counts["sums"]["solve_ns"] = int(times.sum()) + results["solve_ns"].null_count
        tally.longest_ns = int(times.max(initial=0))
        if listing:
            valid = np.flatnonzero(status != INVALID)
            tally.first_errors = {code: _first_error(results, code) for code in counts["errors"]}
            tally.slowest = _listed(results, times.take(valid), valid)
            tally.hardest = _listed(results, hardness(results).take(solved), solved)
        return tally

    def add(self, other: "Tally") -> None:
        for name, histogram in other.counts.items():
            self.counts[name].update(histogram)
        self.longest_ns = max(self.longest_ns, other.longest_ns)
        by_time = sorted(
            self.slowest + other.slowest, key=lambda row: (-row["solve_ns"], row["row"])
        )
        self.slowest = by_time[:LISTED]
        self.hardest = sorted(self.hardest + other.hardest, key=hardest_first)[:LISTED]
        self.add_examples(other.examples)
        for code, error in other.first_errors.items():
            earlier = self.first_errors.get(code, error)
            self.first_errors[code] = min(earlier, error, key=lambda found: found["row"])

    def add_examples(self, examples: list[Example]) -> None:
        both = sorted(self.examples + examples, key=lambda example: example["row"])
        solved = sorted((e for e in both if e["status"] == "solved"), key=hardest_first)
        self.examples = solved[:GALLERY] + [e for e in both if e["status"] != "solved"][:GALLERY]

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
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, ABSENT)
    if high < 0 or low == high:
        return Counter({high: len(values)} if high >= 0 else {})
    if high - low > 1 << 17:
        keys, counts = np.unique(values, return_counts=True)
    else:
        counts = np.bincount(np.subtract(values, low, dtype=np.intp))
        keys = np.flatnonzero(counts)
        keys, counts = keys + low, counts[keys]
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
    names, indices = column.dictionary.to_pylist(), numbers(column.indices)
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


def _listed(
    results: pa.RecordBatch, scores: NDArray[np.int64], among: NDArray[np.intp]
) -> list[dict[str, Any]]:
    names = [name for name in (*_NAMING, *_FIGURES) if name in results.schema.names]
    effort = own_columns(results.schema).get("effort")
    rows = pc.take(
        results.select([*names, *filter(None, [effort])]), among[highest(scores, LISTED)]
    )
    names += ["effort"] * bool(effort)
    return [
        dict(zip(names, row, strict=True))
        for row in zip(*map(plain_values, rows.columns), strict=True)
    ]
