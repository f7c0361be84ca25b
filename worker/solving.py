"""Stored rows to result rows. Every engine runs this, so it knows nothing of Redis."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sichuan.core.native.memory import column
from sichuan.core.solvers.batch import ResultColumns, crashed_board, solve_boards
from sichuan.core.solvers.limit import Limit
from sichuan.inputs.boards.arrow.tile_names import with_tile_names
from sichuan.inputs.decoder import Decoder
from sichuan.inputs.first_records import first_record
from sichuan.inputs.sources import Stored
from sichuan.schemas.columns import REPLAY_COLUMNS, SEARCH_COLUMNS, marked_results, repeated
from sichuan.schemas.jobs.chunks import (
    BOARD,
    DEFECT,
    GAME,
    HEIGHT,
    ICE,
    NAMES,
    WIDTH,
    Batch,
    ChunkResult,
)
from sichuan.schemas.jobs.job import Checksum
from sichuan.schemas.results import INVALID


@dataclass(frozen=True)
class SolvedBatch:
    """A batch with its result rows, which end early if the time was up."""

    batch: Batch
    table: pa.RecordBatch
    result: ChunkResult
    checksums: Sequence[Checksum]
    read_seconds: float
    first_record: str | None  # if the batch begins its file


def solve_rows(
    rows: Iterable[tuple[Decoder, Stored]],
    schema: pa.Schema,
    worker: str,
    limit: Limit,
    condemned: bool = False,
) -> Iterator[SolvedBatch]:
    """Solve the rows of a chunk, or as many as the limit allows, and at least one."""
    deadline = time.monotonic() + limit.seconds
    started = time.thread_time()
    for decoder, stored in rows:
        limit.check()
        batch = decoder.decode(stored, schema)
        read_seconds = time.thread_time() - started
        table = _solve_batch(batch, schema, worker, limit, condemned)
        span = batch.first_row, batch.first_row + len(table)
        result = ChunkResult(span, time.thread_time() - started, worker)
        record = first_record(decoder, stored)
        yield SolvedBatch(batch, table, result, stored.checksums, read_seconds, record)
        limit.seconds = deadline - time.monotonic()
        if span != batch.span or limit.seconds <= 0:
            return
        started = time.thread_time()


def verdicts_of(batch: Batch, limit: Limit | None = None) -> ResultColumns:
    """Every result column that depends on the boards alone."""
    given = batch.columns
    verdicts = solve_boards(
        given[BOARD],
        batch.options,
        batch.case_sensitive,
        heights=given.get(HEIGHT),
        widths=given.get(WIDTH),
        defects=given.get(DEFECT),
        limit=limit,
        ice=given.get(ICE),
        rules=batch.rules,
    )
    if GAME in given:
        from sichuan.core.explain.replays import replay_columns  # other jobs start sooner without

        verdicts |= replay_columns(batch, verdicts["status"].indices.to_numpy() != INVALID)
    return with_tile_names(verdicts, given[NAMES]) if NAMES in given else verdicts


def _solve_batch(
    batch: Batch, schema: pa.Schema, worker: str, limit: Limit, condemned: bool
) -> pa.RecordBatch:
    verdicts = crashed_board(batch.options) if condemned else verdicts_of(batch, limit)
    names = marked_results(schema)
    verdicts = {names.get(name, name): values for name, values in verdicts.items()}
    count = len(verdicts["status"])
    # A sweep may set the default rules beside wider ones, and a crash leaves a game unplayed.
    for name, kind in (*SEARCH_COLUMNS, *REPLAY_COLUMNS.items()):
        if name in schema.names and name not in verdicts:
            verdicts[name] = pa.nulls(count, kind)
    origin = {
        "row": column(np.arange(batch.first_row, batch.first_row + count), None),
        "source": repeated(batch.source, count),
        "source_row": column(np.arange(batch.source_row, batch.source_row + count), None),
        "worker": repeated(worker, count),
    }
    kept = {name: values[:count] for name, values in batch.columns.items() if name in schema.names}
    return pa.record_batch(origin | verdicts | kept)
