"""The rows of each input file, as an output's own rows tell them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sichuan.schemas.columns import numbers
from sichuan.schemas.ranges import Span

COLUMNS = ["row", "source", "source_row"]


def spans_in(batches: Iterable[pa.RecordBatch]) -> dict[str, Span]:
    """From each file's first row to the last that is there."""
    spans: dict[str, Span] = {}
    for batch in filter(len, batches):
        rows = numbers(batch["row"])
        firsts = rows - numbers(batch["source_row"])  # for each row, the first of its file
        lasts = [*np.flatnonzero(np.diff(firsts)).tolist(), len(batch) - 1]  # of each file here
        for last in lasts:
            name = batch["source"][last].as_py()
            first, _ = spans.get(name, (int(firsts[last]), 0))
            spans[name] = first, int(rows[last]) + 1
    return spans
