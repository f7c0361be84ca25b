"""The status of a broker for Prometheus, read afresh at each scrape."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily as Gauge

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.status import cluster_status
from sichuan.schemas.errors import SichuanError, UsageError, cause_of
from sichuan.schemas.jobs.status import State
from sichuan.schemas.results import STATUSES

log = logging.getLogger(__name__)

_JOB = "job_name"  # Prometheus keeps the label `job` for the target that it scrapes
_GAUGES = {  # by their names after `sichuan_`: what each says, and its labels
    "redis_up": ("1 if Redis answered, and else 0.", []),
    "workers": ("The live workers.", ["state"]),
    "job_state": ("1 for the state of a job.", [_JOB, "state"]),
    "job_boards_done": ("Boards with a result.", [_JOB, "status"]),
    "job_chunks": ("A job's chunks in Redis.", [_JOB, "stage"]),
    "job_boards": ("The boards of a job.", [_JOB]),
    "job_boards_per_second": ("A job's recent rate, or its mean once it has finished.", [_JOB]),
    "job_eta_seconds": ("The time that a job has left.", [_JOB]),
}
_Sample = tuple[str, list[str], float | None]  # a gauge, the values of its labels, and a figure


@contextmanager
def serving(broker: Broker, host: str, port: int) -> Iterator[None]:
    with suppress(Unavailable):
        broker.require_support()
    registry = CollectorRegistry()
    registry.register(_Scraper(broker))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise UsageError(
            f"cannot listen on {host}, port {port} ({cause_of(error)}); "
            "choose another --metrics-port or --metrics-host"
        ) from None
    with server:
        yield
        server.shutdown()


class _Scraper:
    """What prometheus-client calls a collector."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    def collect(self) -> list[Gauge]:
        gauges = {
            name: Gauge(f"sichuan_{name}", about, labels=labels)
            for name, (about, labels) in _GAUGES.items()
        }
        for name, labels, figure in _samples(self._broker):
            if figure is not None:
                gauges[name].add_metric(labels, figure)
        return list(gauges.values())


def _samples(broker: Broker) -> Iterator[_Sample]:
    try:
        status = cluster_status(broker)
    except (Unavailable, SichuanError) as error:
        log.warning("no metrics from %s", error)
        yield "redis_up", [], 0
        return
    yield "redis_up", [], 1
    compatible = [worker for worker in status.workers if worker.compatible]
    yield "workers", ["busy"], sum(bool(worker.solving) for worker in compatible)
    yield "workers", ["idle"], sum(not worker.solving for worker in compatible)
    yield "workers", ["incompatible"], len(status.workers) - len(compatible)
    for job in status.jobs:
        for state in get_args(State):
            yield "job_state", [job.name, state], int(job.state == state)
        for name in STATUSES:
            yield "job_boards_done", [job.name, name], getattr(job, name)
        for stage in ("waiting", "solving", "to_collect"):
            yield "job_chunks", [job.name, stage], getattr(job, f"chunks_{stage}")
        yield "job_boards", [job.name], job.boards
        yield "job_boards_per_second", [job.name], job.boards_per_second
        yield "job_eta_seconds", [job.name], job.eta_seconds
