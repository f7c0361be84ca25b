"""A chunk of boards to its result rows. Both engines run this, so it knows nothing of Redis."""

import time
from typing import cast

import numpy as np
import pyarrow as pa

from sichuan.core.native.memory import column
from sichuan.core.solvers.batch import crashed_board, solve_boards
from sichuan.results.ranking import GALLERY, hardness, highest
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, WIDTH, Batch, ChunkResult
from sichuan.schemas.columns import ABSENT, decoded, numbers, plain_values, repeated
from sichuan.schemas.results import IMPOSSIBLE, SOLVED
from sichuan.schemas.summary import Example

_MOST_PAIRS_SHOWN = 300
_SHOWN = ("row", "status", "answer", "opening_moves", "waves", "nodes", "moves")


def solve_chunk(chunk: Batch, worker: str) -> ChunkResult:
    started, count = time.thread_time(), len(chunk)
    passing = dict(zip(chunk.table.schema.names, chunk.table.columns, strict=True))
    boards, *beside = (passing.pop(name, None) for name in (BOARD, HEIGHT, WIDTH, DEFECT))
    if chunk.condemned:
        verdicts = crashed_board(chunk.options)
    else:
        verdicts = solve_boards(boards, chunk.options, chunk.case_sensitive, *beside)
    origin = {
        "row": column(np.arange(chunk.first_row, chunk.first_row + count), None),
        "source": repeated(chunk.source, count),
        "source_row": column(np.arange(chunk.source_row, chunk.source_row + count), None),
        "worker": repeated(worker, count),
    }
    table = pa.record_batch(origin | verdicts | passing)
    examples = _examples(chunk, table)
    seconds = {"read": chunk.read_seconds, "solve": time.thread_time() - started}
    return ChunkResult(chunk.first_row, table, examples, seconds, chunk.checksums)


def _examples(chunk: Batch, results: pa.RecordBatch) -> list[Example]:
    """The hardest solved boards and the first impossible ones, since a report has no input."""
    status = results["status"].indices.to_numpy()
    small = numbers(results["pairs"]) <= _MOST_PAIRS_SHOWN
    hardest = highest(np.where(small & (status == SOLVED), hardness(results), ABSENT), GALLERY)
    picked = [*hardest, *np.flatnonzero(small & (status == IMPOSSIBLE))[:GALLERY]]
    shown = {name: results[name] for name in _SHOWN if name in results.schema.names}
    ids, boards = results["id"] if "id" in results.schema.names else None, chunk.table[BOARD]
    return [
        cast(Example, {name: values[index].as_py() for name, values in shown.items()})
        | {
            "id": None if ids is None else plain_values(ids.slice(index, 1))[0],
            "board": decoded(boards[index].as_py()),
            "case_sensitive": chunk.case_sensitive,
        }
        for index in picked
    ]
