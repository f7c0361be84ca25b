"""Looking at a broker from outside, and cancelling a job."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, RoleNote
from sichuan.broker.queue import leases
from sichuan.broker.roles import Glance, JobState, glances
from sichuan.broker.sharing import demand_of
from sichuan.schemas.errors import JobError, UsageError
from sichuan.schemas.jobs.status import ClusterStatus, JobStatus, Solving, State, WorkerStatus

_DESERTED = "its producer and its collector have left; the same commands resume it"


@contextmanager
def connected(url: str) -> Iterator[Broker]:
    """For a command that does not wait for Redis."""
    try:
        with closing(Broker(url)) as broker:
            yield broker
    except Unavailable as error:
        raise JobError(f"cannot reach {error}; check that it runs, and the URL") from None


def cluster_status(broker: Broker) -> ClusterStatus:
    found = glances(broker, sorted(_job_names(broker)))
    still_listed = _job_names(broker)  # one that Redis lost meanwhile would seem to have failed
    jobs = [_job(broker, name, glance) for name, glance in found.items() if name in still_listed]
    return ClusterStatus(jobs, sum(job.chunks_waiting for job in jobs), _workers(broker))


def _job_names(broker: Broker) -> set[str]:
    return {*roster.remembered_jobs(broker), *roster.protocols(broker, keys.JOBS)}


def _workers(broker: Broker) -> list[WorkerStatus]:
    held = [(lease.worker, Solving(queue.name, *lease.span)) for queue, lease in leases(broker)]
    infos = {info.name: info for info in roster.workers(broker)}
    return [
        WorkerStatus(
            name=name,
            compatible=spoken == keys.PROTOCOL,
            release=infos[name].release if name in infos else None,
            read_from=infos[name].read_from if name in infos else (),
            solving=[rows for worker, rows in held if worker == name],
        )
        for name, spoken in sorted(roster.protocols(broker, keys.WORKERS).items())
    ]


def _job(broker: Broker, name: str, glance: Glance) -> JobStatus:
    state, message = _state(glance)
    boards = glance.producer.rows if glance.producer else None
    job = JobStatus(name=name, state=state, message=message, boards=boards)
    if progress := glance.progress:
        has_an_end_in_sight = state in ("running", "finished") and not message
        job = JobStatus(
            name=name,
            state=state,
            message=message,
            boards=progress.boards,
            done=progress.done,
            boards_per_second=progress.boards_per_second,
            eta_seconds=progress.eta_seconds if has_an_end_in_sight else None,
            **progress.counts,
        )
    if state != "running":
        return job
    demand = demand_of(broker, name, glance.producer)
    return replace(
        job,
        chunks_waiting=len(demand.waiting),
        chunks_solving=demand.running,
        chunks_to_collect=demand.queue.count_results(),
    )


def _state(glance: Glance) -> tuple[State, str | None]:
    if glance.ending:
        return glance.ending.reason, glance.ending.message or None
    if glance.producer:
        return "running", None if glance.collector else "waiting for a collector"
    if glance.collector:
        return "running", "waiting for a producer"
    return "failed", _DESERTED


def cancel_job(broker: Broker, name: str) -> bool:
    """False if it has said how it ended. One whose roles are silent may only be cut off."""
    job = JobState(broker, name)
    if name not in roster.remembered_jobs(broker) and not broker.find_keys(job.key("*")):
        raise UsageError(f"there is no job {name!r} at {broker.shown}; `sichuan status` lists them")
    _, ending = job.look("producer", RoleNote)
    if ending:
        job.clear()
        return False
    job.abort(Ending("cancelled"))
    return True
