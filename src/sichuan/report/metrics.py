"""The status of a broker for Prometheus, read afresh at each scrape."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily as Gauge

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.status import cluster_status
from sichuan.schemas.errors import SichuanError, UsageError, cause_of
from sichuan.schemas.results import STATUSES
from sichuan.schemas.status import JobStatus, State, WorkerStatus

log = logging.getLogger(__name__)

_JOB = "job_name"  # Prometheus keeps the label `job` for the target that it scrapes
_FIGURES = {
    "boards": "The boards of a job.",
    "boards_per_second": "A job's recent rate, or its mean rate once it has finished.",
    "eta_seconds": "The time that a job has left.",
}
_STAGES = "waiting", "solving", "to_collect"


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
        try:
            status = cluster_status(self._broker)
        except (Unavailable, SichuanError) as error:
            log.warning("no metrics from %s", error)
            return [_up(0)]
        return [_up(1), _workers(status.workers), *_jobs(status.jobs)]


def _up(value: int) -> Gauge:
    return Gauge("sichuan_redis_up", "1 if Redis answered, and else 0.", value)


def _workers(workers: list[WorkerStatus]) -> Gauge:
    def state_of(worker: WorkerStatus) -> str:
        if not worker.compatible:
            return "incompatible"
        return "busy" if worker.solving else "idle"

    gauge = Gauge("sichuan_workers", "The live workers.", labels=["state"])
    counts = Counter(map(state_of, workers))
    for state in ("busy", "idle", "incompatible"):
        gauge.add_metric([state], counts[state])
    return gauge


def _jobs(jobs: list[JobStatus]) -> Iterator[Gauge]:
    states = Gauge("sichuan_job_state", "1 for the state of a job.", labels=[_JOB, "state"])
    done = Gauge("sichuan_job_boards_done", "Boards with a result.", labels=[_JOB, "status"])
    chunks = Gauge("sichuan_job_chunks", "A job's chunks in Redis.", labels=[_JOB, "stage"])
    for job in jobs:
        for state in get_args(State):
            states.add_metric([job.name, state], 1 if job.state == state else 0)
        for status in STATUSES:
            done.add_metric([job.name, status], getattr(job, status))
        for stage in _STAGES:
            chunks.add_metric([job.name, stage], getattr(job, f"chunks_{stage}"))
    yield from (states, done, chunks)
    yield from (_figure(name, jobs) for name in _FIGURES)


def _figure(name: str, jobs: list[JobStatus]) -> Gauge:
    """A job for which it is not known has no sample."""
    gauge = Gauge(f"sichuan_job_{name}", _FIGURES[name], labels=[_JOB])
    for job in jobs:
        if (value := getattr(job, name)) is not None:
            gauge.add_metric([job.name], value)
    return gauge
