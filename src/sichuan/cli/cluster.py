"""The commands that serve and watch a broker: `worker`, `status` and `cancel`."""

import json
import logging
import os
import signal
import threading
from contextlib import closing
from dataclasses import asdict

import click

from sichuan import api, logs
from sichuan.cli import flags
from sichuan.core.native.runtime import usable_cores
from sichuan.report.words import counted
from sichuan.schemas.errors import UsageError
from sichuan.schemas.text import printable

log = logging.getLogger("sichuan")


@click.command("worker")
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
@flags.log_format
def worker_command(
    broker: str, workers: int | None, read_from: tuple[str, ...], events: bool, wait: float
) -> None:
    """Solve chunks for every job on a broker. On SIGTERM, stop within a few seconds.

    \b
    Example:
      sichuan worker --broker redis://localhost:6379 --read-from /shared/boards
    """
    from sichuan.broker.status import connected
    from sichuan.inputs.chunks.access import ReadAccess, places_in_environment
    from sichuan.worker.supervisor import Supervisor, serve

    logs.set_format(logs.current_format(), with_time=True)
    places = read_from or places_in_environment()
    for place in ReadAccess(places).prefixes:
        if "://" not in place and not os.path.exists(place):
            log.warning("--read-from %s: there is nothing there yet", place)
    count = workers or usable_cores()
    stopping = _on_sigterm()
    with connected(broker) as connection:
        log.info("%s serving %s", counted(count, "worker"), connection.shown)
        supervisor = Supervisor(connection, count, places, is_service=True, sends_events=events)
        serve(supervisor, connection, wait, stopping)


def _on_sigterm() -> threading.Event:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    return stopping


@click.command("status")
@flags.broker()
@flags.as_json
@flags.number("--metrics-port", 1, 65535, "Stay, and serve the status for Prometheus on this port.")
@click.option("--metrics-host", metavar="ADDRESS", help="Where to serve it.  [default: 127.0.0.1]")
@flags.log_format
def status_command(
    broker: str, as_json: bool, metrics_port: int | None, metrics_host: str | None
) -> None:
    """Show the workers of a broker, and its jobs of the last day.

    \b
    Example:
      sichuan status --broker redis://localhost:6379
      sichuan status --broker redis://localhost:6379 --metrics-port 9464
    """
    from sichuan.report.cluster import cluster_text

    if metrics_host and not metrics_port:
        raise UsageError("--metrics-host goes with --metrics-port; add that")
    if metrics_port and as_json:
        raise UsageError("--metrics-port prints no status; leave out one of it and --json")
    if metrics_port:
        _serve_metrics(broker, metrics_host or "127.0.0.1", metrics_port)
        return
    found = api.status(broker)
    click.echo(json.dumps(asdict(found), indent=1) if as_json else cluster_text(found))


def _serve_metrics(url: str, host: str, port: int) -> None:
    from sichuan.broker.connection import Broker
    from sichuan.report.metrics import serving

    stopping = _on_sigterm()
    with closing(Broker(url)) as broker, serving(broker, host, port):
        log.info("serving the metrics of %s on %s, port %d", broker.shown, host, port)
        stopping.wait()


@click.command("cancel")
@flags.job()
@flags.broker()
def cancel_command(job: str, broker: str) -> None:
    """Stop a job and free its keys. Its output stays, and can be resumed.

    \b
    Example:
      sichuan cancel --job nightly --broker redis://localhost:6379
    """
    outcome = "cancelled" if api.cancel(job, broker) else "it had ended already"
    click.echo(f"{printable(job)}: {outcome}")
