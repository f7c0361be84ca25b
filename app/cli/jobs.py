"""The commands that run a job: `solve`, and its halves `produce` and `collect`."""

import re
import signal
from pathlib import Path
from typing import Any

import click

from sichuan.cli import flags
from sichuan.config import Config
from sichuan.schemas.errors import UsageError
from sichuan.schemas.summary import Summary


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard {text}: write K/N with K from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


@click.command()
@flags.inputs
@flags.output
@flags.number("--workers", 0, 4096, "Local workers.  [default: one per core; none with --broker]")
@flags.broker(required=False)
@click.option(
    "--engine",
    type=click.Choice(["celery", "threads"]),
    help="threads needs no Redis.  [default: celery, if there is a Redis]",
)
@flags.keep
@click.option(
    "--shard", metavar="K/N", type=_shard, help="Solve only the Kth of N shares of the input."
)
@flags.overwrite
@flags.wait
@flags.quiet
@flags.shared(*flags.RULES, *flags.PLAYOUTS, *flags.READING)
def solve(
    inputs: tuple[str, ...],
    output: Path,
    workers: int | None,
    broker: str | None,
    engine: str | None,
    keep: tuple[str, ...],
    shard: tuple[int, int] | None,
    overwrite: bool,
    wait: float,
    **shared: Any,
) -> None:
    """Solve every board of the input, and write a row for each.

    INPUT is a file, a folder, a glob, a URL, or - for standard input. The same command resumes
    a job that was interrupted.

    \b
    Example:
      sichuan solve boards.parquet -o out --keep board
    """
    from sichuan import jobs

    given = click.get_current_context().get_parameter_source("broker")
    if engine == "threads" and given is click.core.ParameterSource.COMMANDLINE:
        raise UsageError("--engine threads uses no broker; leave out one of the two flags")
    named = jobs.Inputs(inputs, Config(shared).profile, keep)
    chosen = jobs.Engine(engine, workers, broker, wait)
    _print(jobs.solve(named, output, chosen, overwrite, shard), output)


@click.command()
@flags.inputs
@flags.job
@flags.broker()
@flags.keep
@flags.wait
@flags.quiet
@flags.shared(*flags.RULES, *flags.PLAYOUTS, *flags.READING)
def produce(
    inputs: tuple[str, ...],
    job: str,
    broker: str,
    keep: tuple[str, ...],
    wait: float,
    **shared: Any,
) -> None:
    """Queue the boards of a job, and stay until all are collected.

    \b
    Example:
      sichuan produce boards.parquet --job nightly --broker redis://localhost:6379
    """
    from sichuan import cluster, jobs
    from sichuan.report.words import counted, printable

    boards = cluster.produce(jobs.Inputs(inputs, Config(shared).profile, keep), job, broker, wait)
    click.echo(f"{printable(job)}: {counted(boards, 'board')} collected")


@click.command()
@flags.job
@flags.output
@flags.broker()
@flags.overwrite
@flags.wait
@flags.quiet
def collect(job: str, output: Path, broker: str, overwrite: bool, wait: float) -> None:
    """Write the results of a job that a producer queues.

    \b
    Example:
      sichuan collect --job nightly -o out --broker redis://localhost:6379
    """
    from sichuan import cluster

    def outlast_the_producer() -> None:
        """Compose stops every service when the first one ends, and that is the producer."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)

    _print(cluster.collect(job, output, broker, overwrite, wait, outlast_the_producer), output)


def _print(summary: Summary, path: Path) -> None:
    from sichuan.report.terminal import job_summary
    from sichuan.results.output import output_at

    output = output_at(path)
    places = (
        [output.results, output.summary_file, output.report_file]
        if summary.finished
        else [f"{output.parts_folder} (unfinished)"]
    )
    click.echo(job_summary(summary, places))
