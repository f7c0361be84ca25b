"""Wiring a job together: input, an engine, and the output."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa

from sichuan.inputs.dataset import Dataset
from sichuan.inputs.field_checks import require_fields_to_agree, require_named_fields
from sichuan.inputs.files.addresses import is_within
from sichuan.inputs.opening import InputFiles, open_table
from sichuan.jobs.effects import Effects
from sichuan.jobs.engines import EngineOptions
from sichuan.jobs.inputs import Inputs, log_reading
from sichuan.jobs.pending import PendingRows, Watcher
from sichuan.outputs.output import Output
from sichuan.outputs.retry import unknown_rows
from sichuan.outputs.single_file import output_at, writer_for
from sichuan.outputs.store.storage import Location
from sichuan.outputs.writer import OutputChanged
from sichuan.schemas.errors import OutputError, UsageError
from sichuan.schemas.jobs.job import Mode
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.options import Profile


def run_job(
    inputs: Inputs,
    path: Location,
    options: EngineOptions,
    mode: Mode,
    shard: tuple[int, int] | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    if shard and mode.builds_on_output:
        raise UsageError("shards cannot append, sync or retry; leave out --shard")
    output = output_at(path)
    with options.start(path, shard) as engine:
        started = time.time()
        found = None
        while True:
            stored = output.stored()  # first, so that the input is no older than what it holds
            if not (found and any(file.copy for file in found.files)):  # a pipe is read only once
                found = _find(inputs, output)
            dataset = inputs.plan(found, stored, mode, is_shard=bool(shard))
            engine.check()
            rows = dataset.shard(*shard) if shard else None
            writer = writer_for(output)(output, dataset.job, stored, rows)
            with suppress(OutputChanged), writer:
                log_reading(found)
                pending = PendingRows(writer, mode, engine.name, started, watcher)
                pending.solve_missing(partial(engine.run, dataset))
                if mode.retry_unknown:
                    unknown = unknown_rows(writer)
                    at_hand = unknown & dataset.rows
                    selected = dataset.select(at_hand)
                    pending.retry(unknown, at_hand, selected.job, partial(engine.run, selected))
                summary = pending.finish()
                break
        engine.finished(pending.final_progress(summary))
        return summary


def dry_run(inputs: Inputs, path: Location, mode: Mode) -> Effects:
    """What the job would do. Nothing is written."""
    output = output_at(path)
    stored = output.stored()
    found = _find(inputs, output)
    job = inputs.plan(found, stored, mode).job
    output.refuse_foreign_files()
    log_reading(found)
    return Effects.of(stored, job)


def _find(inputs: Inputs, output: Output) -> InputFiles:
    found = inputs.find(output.written_paths)
    results = output.results.resolve()
    for file in found.files:
        if is_within(file.real, results):
            raise OutputError(f"{file.shown}: the output would replace this input; name another")
    return found


def run_in_memory(table: object, profile: Profile, keep: Sequence[str]) -> pa.Table:
    from sichuan.worker.threads import solve_in_memory

    source = open_table(table, profile, keep)
    require_named_fields([source])
    require_fields_to_agree(source)
    dataset = Dataset([source], keep)
    schema = dataset.schema
    tables = (solved.table.select(schema.names).cast(schema) for solved in solve_in_memory(dataset))
    return pa.Table.from_batches(tables, schema)
