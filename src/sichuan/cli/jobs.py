"""The commands that run a job: `solve`, and its halves `produce` and `collect`."""

import json
import signal
from typing import TYPE_CHECKING, Any

import click

from sichuan.cli import flags
from sichuan.config import Config
from sichuan.options import JOB
from sichuan.schemas.errors import SichuanError, UsageError
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.options import parse_shard

if TYPE_CHECKING:
    from sichuan.jobs.inputs import Inputs
    from sichuan.outputs.store.storage import Location
    from sichuan.schemas.jobs.job import Mode

_HAS_STARTED = "sichuan.has_started"  # from then on, the producer passes its errors on itself
_COLLECTOR_STARTS_WITHIN = 60  # seconds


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
@click.option("--dry-run", is_flag=True, help="List the files to solve, replace and remove.")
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
    dry_run: bool,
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
    from sichuan.jobs import solve
    from sichuan.jobs.engines import EngineOptions

    given = click.get_current_context().get_parameter_source("broker")
    if engine == "threads" and given is click.core.ParameterSource.COMMANDLINE:
        raise UsageError("--engine threads uses no broker; leave out one of the two flags")
    options = EngineOptions(engine, workers, broker, wait, job)
    named = _named(inputs, shared, keep)
    if not dry_run:
        _print(solve.run_job(named, output, options, mode, shard), output, as_json)
    elif shard or mode.retry_unknown:
        raise UsageError("--dry-run lists whole files; leave out --shard and --retry-unknown")
    else:
        _print_effects(solve.dry_run(named, output, mode).by_verb(), as_json)


class _Produce(click.Command):
    """An error in its flags or its input ends the collector too, which would wait in vain."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        try:
            return super().make_context(info_name, list(args), parent, **extra)
        except (click.UsageError, SichuanError) as error:
            extra |= {"resilient_parsing": True, "ignore_unknown_options": True}
            _tell_collector(super().make_context(info_name, args, parent, **extra), error)
            raise

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except SichuanError as error:
            if not context.meta.get(_HAS_STARTED):
                _tell_collector(context, error)
            raise


def _tell_collector(context: click.Context, error: click.UsageError | SichuanError) -> None:
    from sichuan.jobs import cluster

    given = context.params
    told = error if isinstance(error, SichuanError) else UsageError(error.format_message())
    if given.get("job") and given.get("broker"):
        wait = _COLLECTOR_STARTS_WITHIN if given.get("tell_collector") else 0
        cluster.tell_collector(given["job"], given["broker"], told, wait)


@click.command("produce", cls=_Produce)
@flags.inputs
@flags.job()
@flags.broker()
@flags.keep
@flags.mode(can_overwrite=False)
@click.option(
    "--tell-collector",
    is_flag=True,
    help="If it cannot start, wait up to a minute for the collector, and pass the error on.",
)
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
    tell_collector: bool,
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

    planner = cluster.Planner(_named(inputs, shared, keep), mode)
    click.get_current_context().meta[_HAS_STARTED] = True
    boards = cluster.produce(planner, job, broker, wait)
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
    from sichuan.deals.files import TypedFlags
    from sichuan.jobs.inputs import Inputs

    return Inputs(inputs, Config(shared).profile, keep, TypedFlags.among(shared))


def _print(summary: Summary, path: "Location", as_json: bool) -> None:
    from sichuan.outputs.single_file import output_at
    from sichuan.report.terminal import job_summary

    output = output_at(path)
    done = [output.results, output.summary_file, output.report_file]
    places = done if summary.finished else [f"{output.parts_folder} (unfinished)"]
    click.echo(json.dumps(summary.to_dict(), indent=1) if as_json else job_summary(summary, places))


def _print_effects(files: dict[str, dict[str, int]], as_json: bool) -> None:
    from sichuan.report.terminal import effects_text

    click.echo(json.dumps(files, indent=1) if as_json else effects_text(files))
