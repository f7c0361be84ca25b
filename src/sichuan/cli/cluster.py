"""The commands that serve and watch a broker: `worker`, `status` and `cancel`."""

import json
import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from sichuan.cli import flags
from sichuan.core.native.runtime import usable_cores
from sichuan.report.words import counted, printable
from sichuan.schemas.errors import JobError
from sichuan.schemas.options import READ_FROM_VARIABLE

if TYPE_CHECKING:
    from sichuan.broker.connection import Broker

log = logging.getLogger("sichuan")


@contextmanager
def _connected(url: str) -> Iterator["Broker"]:
    from sichuan.broker.connection import Broker, Unavailable

    try:
        with closing(Broker(url)) as broker:
            yield broker
    except Unavailable as error:
        raise JobError(f"cannot reach {error}; check that it runs, and the URL") from None


@click.command()
@flags.broker()
@flags.number("--workers", 1, 4096, "Worker processes.  [default: one per core]")
@click.option(
    "--read-from",
    metavar="PLACE",
    multiple=True,
    help="A folder or URL prefix under which workers may open input themselves. Repeatable.",
)
@click.option("--events", is_flag=True, help="Send Celery's events, for Flower.")
@flags.wait
@flags.quiet
def worker(
    broker: str, workers: int | None, read_from: tuple[str, ...], events: bool, wait: float
) -> None:
    """Solve chunks for every job on a broker. On SIGTERM, stop within a few seconds.

    \b
    Example:
      sichuan worker --broker redis://localhost:6379 --read-from /shared/boards
    """
    from sichuan.readers.files.access import ReadAccess
    from sichuan.worker.process import LOG_FORMAT
    from sichuan.worker.supervisor import Supervisor, serve

    for handler in log.handlers:
        handler.setFormatter(LOG_FORMAT)
    places = read_from or os.environ.get(READ_FROM_VARIABLE, "").splitlines()
    for place in ReadAccess(places).prefixes:
        if "://" not in place and not os.path.exists(place):
            log.warning("--read-from %s: there is nothing there yet", place)
    stopping, count = threading.Event(), workers or usable_cores()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with _connected(broker) as connection:
        log.info("%s serving %s", counted(count, "worker"), connection.shown)
        supervisor = Supervisor(connection, count, places, ["--service", *["--events"] * events])
        serve(supervisor, connection, wait, stopping)


@click.command()
@flags.broker()
@flags.as_json
def status(broker: str, as_json: bool) -> None:
    """Show the jobs and workers of a broker.

    \b
    Example:
      sichuan status --broker redis://localhost:6379
    """
    from sichuan.broker.status import cluster_status
    from sichuan.report.terminal import cluster_text

    with _connected(broker) as connection:
        found = cluster_status(connection)
    click.echo(json.dumps(asdict(found), indent=1) if as_json else cluster_text(found))


@click.command()
@flags.job
@flags.broker()
def cancel(job: str, broker: str) -> None:
    """Stop a job and free its keys. Its output stays, and can be resumed.

    \b
    Example:
      sichuan cancel --job nightly --broker redis://localhost:6379
    """
    from sichuan.broker.status import cancel_job

    with _connected(broker) as connection:
        cancel_job(connection, job)
    click.echo(f"{printable(job)}: cancelled")
