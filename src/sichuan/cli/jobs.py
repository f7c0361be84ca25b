"""The commands that run a job: `solve`, and its halves `produce` and `collect`."""

import json
import signal
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import Config
from sichuan.options import JOB
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import parse_shard
from sichuan.schemas.summary import Summary

if TYPE_CHECKING:
    from sichuan.jobs.inputs import Inputs
    from sichuan.outputs.store.storage import Location
    from sichuan.schemas.job import Mode


@click.command("solve")
@flags.inputs
@flags.output
@flags.number("--workers", 0, 4096, "Local workers.  [default: one per core; none with --broker]")
@flags.broker(required=False)
@flags.job(required=False)
@click.option(
    "--engine",
    type=click.Choice(["celery", "threads"]),
    help="threads needs no Redis.  [default: celery, if there is a Redis]",
)
@flags.keep
@click.option(
    "--shard", metavar="K/N", type=parse_shard, help="Solve only the Kth of N shares of the input."
)
@flags.mode()
@flags.as_json
@flags.wait
@flags.quiet
@flags.log_format
@flags.shared(JOB)
def solve_command(
    inputs: tuple[str, ...],
    output: "Location",
    workers: int | None,
    broker: str | None,
    job: str | None,
    engine: str | None,
    keep: tuple[str, ...],
    shard: tuple[int, int] | None,
    mode: "Mode",
    as_json: bool,
    wait: float,
    **shared: Any,
) -> None:
    """Solve every board of the input, and write a row for each.

    INPUT is a file, a folder, a glob, a URL, or - for standard input. The same command resumes
    a job that was interrupted.

    \b
    Example:
      sichuan solve boards.parquet -o out --keep board
      sichuan solve s3://bucket/boards -o s3://bucket/out --sync --json
    """
    from sichuan.jobs.engines import EngineOptions
    from sichuan.jobs.solve import run_job

    given = click.get_current_context().get_parameter_source("broker")
    if engine == "threads" and given is click.core.ParameterSource.COMMANDLINE:
        raise UsageError("--engine threads uses no broker; leave out one of the two flags")
    options = EngineOptions(engine, workers, broker, wait, job)
    _print(run_job(_named(inputs, shared, keep), output, options, mode, shard), output, as_json)


@click.command("produce")
@flags.inputs
@flags.job()
@flags.broker()
@flags.keep
@flags.mode(can_overwrite=False)
@flags.wait
@flags.quiet
@flags.log_format
@flags.shared(JOB)
def produce_command(
    inputs: tuple[str, ...],
    job: str,
    broker: str,
    keep: tuple[str, ...],
    mode: "Mode",
    wait: float,
    **shared: Any,
) -> None:
    """Queue the boards of a job, and stay until all are collected.

    \b
    Example:
      sichuan produce boards.parquet --job nightly --broker redis://localhost:6379
    """
    from sichuan.jobs import cluster
    from sichuan.report.words import counted
    from sichuan.schemas.text import printable

    boards = cluster.produce(_named(inputs, shared, keep), job, broker, wait, mode)
    click.echo(f"{printable(job)}: {counted(boards, 'board')} collected")


@click.command("collect")
@flags.job()
@flags.output
@flags.broker()
@flags.mode()
@flags.as_json
@flags.wait
@flags.quiet
@flags.log_format
def collect_command(
    job: str,
    output: "Location",
    broker: str,
    mode: "Mode",
    as_json: bool,
    wait: float,
) -> None:
    """Write the results of a job that a producer queues.

    \b
    Example:
      sichuan collect --job nightly -o out --broker redis://localhost:6379
    """
    from sichuan.jobs import cluster

    def outlast_the_producer() -> None:
        """Compose stops every service when the first one ends, and that is the producer."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)

    _print(cluster.collect(job, output, broker, mode, wait, outlast_the_producer), output, as_json)


def _named(inputs: tuple[str, ...], shared: dict[str, Any], keep: tuple[str, ...]) -> "Inputs":
    from sichuan.jobs.deals import TypedFlags
    from sichuan.jobs.inputs import Inputs

    return Inputs(inputs, Config(shared).profile, keep, TypedFlags.among(shared))


def _print(summary: Summary, path: "Location", as_json: bool) -> None:
    from sichuan.outputs.single_file import output_at
    from sichuan.report.terminal import job_summary

    output = output_at(path)
    done = [output.results, output.summary_file, output.report_file]
    places = done if summary.finished else [f"{output.parts_folder} (unfinished)"]
    click.echo(json.dumps(summary.to_dict(), indent=1) if as_json else job_summary(summary, places))
