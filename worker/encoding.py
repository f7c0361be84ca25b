"""Result rows to finished parts, with their tallies, so that the collector need only store them."""

import itertools
import time
from collections.abc import Iterator
from typing import cast

import numpy as np
import pyarrow as pa

from sichuan.outputs.parts.part import in_row_groups, with_dictionaries, write_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.stats.ranking import GALLERY, hardness, highest
from sichuan.outputs.stats.tally import Tally
from sichuan.schemas.columns import ABSENT, decoded, marked_results, numbers, plain_values
from sichuan.schemas.jobs.chunks import BOARD, ICE, Batch, ChunkResult, PartBytes
from sichuan.schemas.jobs.summary import Example
from sichuan.schemas.release import RELEASE
from sichuan.schemas.results import IMPOSSIBLE, SOLVED
from sichuan.schemas.rules import stored_values
from sichuan.worker.solving import SolvedBatch

_PART_BYTES = 1 << 25
_PART_SECONDS = 2.5  # so that a long chunk shows its progress, and a kill loses little
_MOST_PAIRS_SHOWN = 300
_SHOWN = ("row", "status", "answer", "opening_moves", "waves", "nodes", "moves")


def encode_parts(
    batches: Iterator[SolvedBatch], schema: pa.Schema
) -> Iterator[tuple[ChunkResult, PartBytes]]:
    """One part, or several if it would be large or late. `schema` is the job's stamped one."""
    due = time.monotonic() + _PART_SECONDS
    for first in batches:
        yield _encode_part(itertools.chain([first], batches), schema, due)
        due = time.monotonic() + _PART_SECONDS


def _encode_part(
    batches: Iterator[SolvedBatch], schema: pa.Schema, due: float
) -> tuple[ChunkResult, PartBytes]:
    """One part, of as many batches as come before it is full or `due`."""
    sink = pa.BufferOutputStream()
    note = PartNote()
    results: list[ChunkResult] = []
    physical = with_dictionaries(schema)

    def rows() -> Iterator[pa.RecordBatch]:
        for solved in batches:
            results.append(solved.result)
            table = solved.table.select(physical.names).cast(physical)
            _note_batch(note, solved, table)
            yield table
            if sink.tell() > _PART_BYTES or time.monotonic() > due:
                return

    write_part(sink, schema, _counted(in_row_groups(rows()), note.tally), note)
    span = results[0].span[0], results[-1].span[1]
    seconds = sum(each.seconds for each in results)
    result = ChunkResult(span, seconds, results[0].worker, note.tally.by_status())
    return result, memoryview(sink.getvalue()).cast("B")


def _note_batch(note: PartNote, solved: SolvedBatch, table: pa.RecordBatch) -> None:
    """Note what cannot be told from the rows later."""
    note.checksums.update(solved.checksums)
    if solved.first_record:
        note.first_records[solved.batch.first_row] = solved.first_record
    note.tally.add_examples(_examples(solved.batch, table))
    solve_seconds = solved.result.seconds - solved.read_seconds
    note.tally.counts["seconds"].update({"read": solved.read_seconds, "solve": solve_seconds})


def _counted(tables: Iterator[pa.Table], tally: Tally) -> Iterator[pa.Table]:
    """Tally each row group, and time that together with its writing."""
    for table in tables:
        started = time.thread_time()
        for batch in table.to_batches():
            tally.add(Tally.of(batch))
        tally.counts["releases"][RELEASE] += len(table)
        yield table
        tally.counts["seconds"].update({"write": time.thread_time() - started})


def _examples(batch: Batch, results: pa.RecordBatch) -> list[Example]:
    """The hardest solved boards and the first impossible ones, since a report has no input."""
    status = results["status"].indices.to_numpy()
    small = numbers(results["pairs"]) <= _MOST_PAIRS_SHOWN
    hardest = highest(np.where(small & (status == SOLVED), hardness(results), ABSENT), GALLERY)
    picked = [*hardest, *np.flatnonzero(small & (status == IMPOSSIBLE))[:GALLERY]]
    shown = {name: results[name] for name in _SHOWN if name in results.schema.names}
    if effort := marked_results(results.schema).get("effort"):
        shown |= {"effort": results[effort], "win_rate": results["win_rate"]}
    ids = results["id"] if "id" in results.schema.names else None
    grids = {"board": BOARD, "ice": ICE} if ICE in batch.table.schema.names else {"board": BOARD}

    def example(index: int) -> Example:
        values = {name: column[index].as_py() for name, column in shown.items()}
        for name, column in grids.items():
            values[name] = decoded(batch.table[column][index].as_py())
        values["id"] = None if ids is None else plain_values(ids.slice(index, 1))[0]
        values["case_sensitive"] = batch.case_sensitive
        values["rules"] = stored_values(batch.rules_of(index))
        return cast(Example, values)

    return list(map(example, picked))
