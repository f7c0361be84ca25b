"""Result rows to finished parts, with their tallies, so that the collector need only store them."""

import itertools
import time
from collections.abc import Iterator
from typing import cast

import numpy as np
import pyarrow as pa

from sichuan.results.parts import RELEASE, PartNote, in_row_groups, with_dictionaries, write_part
from sichuan.results.ranking import GALLERY, hardness, highest
from sichuan.results.tally import Tally
from sichuan.schemas.chunks import BOARD, ICE, Batch, Blocks, ChunkResult
from sichuan.schemas.columns import (
    ABSENT,
    decoded,
    numbers,
    own_columns,
    plain_values,
)
from sichuan.schemas.results import IMPOSSIBLE, SOLVED
from sichuan.schemas.rules import stored_values
from sichuan.schemas.summary import Example
from sichuan.worker.solving import SolvedBatch

_PART_BYTES = 1 << 25
_MOST_PAIRS_SHOWN = 300
_SHOWN = ("row", "status", "answer", "opening_moves", "waves", "nodes", "moves")


def encode_parts(
    batches: Iterator[SolvedBatch], schema: pa.Schema
) -> Iterator[tuple[ChunkResult, Blocks]]:
    """One part, or several if it would be very large. `schema` is the job's stamped one."""
    for first in batches:
        yield _encode_part(itertools.chain([first], batches), schema)


def _encode_part(batches: Iterator[SolvedBatch], schema: pa.Schema) -> tuple[ChunkResult, Blocks]:
    sink, note, results = pa.BufferOutputStream(), PartNote(), list[ChunkResult]()
    counts, physical = note.tally.counts, with_dictionaries(schema)

    def rows() -> Iterator[pa.RecordBatch]:
        for solved in batches:
            results.append(solved.result)
            note.checksums.update(solved.checksums)
            if solved.first_record:
                note.first_records[solved.batch.first_row] = solved.first_record
            table = solved.table.select(schema.names).cast(physical)
            note.tally.add_examples(_examples(solved.batch, table))
            read = solved.read_seconds
            counts["seconds"].update({"read": read, "solve": solved.result.seconds - read})
            yield table
            if sink.tell() > _PART_BYTES:
                return

    def tables() -> Iterator[pa.Table]:
        for table in in_row_groups(rows()):
            started = time.thread_time()
            for batch in table.to_batches():
                note.tally.add(Tally.of(batch))
            counts["releases"][RELEASE] += len(table)
            yield table
            counts["seconds"].update({"write": time.thread_time() - started})

    write_part(sink, schema, tables(), note)
    span, seconds = (results[0].span[0], results[-1].span[1]), sum(r.seconds for r in results)
    return ChunkResult(span, seconds), [memoryview(sink.getvalue()).cast("B")]


def _examples(batch: Batch, results: pa.RecordBatch) -> list[Example]:
    """The hardest solved boards and the first impossible ones, since a report has no input."""
    status = results["status"].indices.to_numpy()
    small = numbers(results["pairs"]) <= _MOST_PAIRS_SHOWN
    hardest = highest(np.where(small & (status == SOLVED), hardness(results), ABSENT), GALLERY)
    picked = [*hardest, *np.flatnonzero(small & (status == IMPOSSIBLE))[:GALLERY]]
    shown = {name: results[name] for name in _SHOWN if name in results.schema.names}
    if effort := own_columns(results.schema).get("effort"):
        shown |= {"effort": results[effort], "win_rate": results["win_rate"]}
    ids = results["id"] if "id" in results.schema.names else None
    grids = {"board": BOARD, "ice": ICE} if ICE in batch.table.schema.names else {"board": BOARD}

    def example(index: int) -> Example:
        values = {name: column[index].as_py() for name, column in shown.items()}
        values |= {name: decoded(batch.table[own][index].as_py()) for name, own in grids.items()}
        values["id"] = None if ids is None else plain_values(ids.slice(index, 1))[0]
        read = {
            "case_sensitive": batch.case_sensitive,
            "rules": stored_values(batch.rules_of(index)),
        }
        return cast(Example, values | read)

    return list(map(example, picked))
