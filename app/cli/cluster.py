"""The commands that serve and watch a broker: `worker`, `status` and `cancel`."""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from sichuan.cli import flags
from sichuan.core.native.runtime import usable_cores
from sichuan.schemas.errors import JobError

if TYPE_CHECKING:
    from sichuan.broker.connection import Broker


@contextmanager
def _connected(url: str) -> Iterator["Broker"]:
    from sichuan.broker.connection import Broker, Unavailable

    try:
        with closing(Broker(url)) as broker:
            yield broker
    except Unavailable as trouble:
        raise JobError(f"cannot reach {trouble}; check that it runs, and the URL") from None


@click.command()
@flags.broker()
@flags.number("--workers", 1, 4096, "Worker processes.  [default: one per core]")
@flags.wait
@flags.quiet
def worker(broker: str, workers: int | None, wait: float) -> None:
    """Solve chunks for every job on a broker. On SIGTERM, finish the current ones and stop.

    \b
    Example:
      sichuan worker --broker redis://localhost:6379
    """
    from sichuan.worker.supervisor import serve

    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with _connected(broker) as connection:
        serve(connection, workers or usable_cores(), wait, stopping)


@click.command()
@flags.broker()
@flags.as_json
def status(broker: str, as_json: bool) -> None:
    """Show the jobs and workers of a broker.

    \b
    Example:
      sichuan status --broker redis://localhost:6379
    """
    from sichuan.broker import overview
    from sichuan.report.terminal import cluster_status

    with _connected(broker) as connection:
        found = overview.status(connection)
    click.echo(json.dumps(found, indent=1) if as_json else cluster_status(found))


@click.command()
@flags.job
@flags.broker()
def cancel(job: str, broker: str) -> None:
    """Stop a job and free its keys. Its output stays, and can be resumed.

    \b
    Example:
      sichuan cancel --job nightly --broker redis://localhost:6379
    """
    from sichuan.broker import overview
    from sichuan.report.words import printable

    with _connected(broker) as connection:
        overview.cancel(connection, job)
    click.echo(f"{printable(job)}: cancelled")
