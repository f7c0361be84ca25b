"""Looking at a broker from outside, and cancelling a job."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, RoleNote, decode_if_any
from sichuan.broker.queue import leases
from sichuan.broker.roles import JobState
from sichuan.broker.sharing import demands
from sichuan.schemas.errors import JobError, UsageError
from sichuan.schemas.status import ClusterStatus, JobStatus, Progress, Solving, State, WorkerStatus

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
    found = _jobs(broker, sorted(_job_names(broker)))
    still_listed = _job_names(broker)  # one that Redis lost meanwhile would seem to have failed
    jobs = [job for job in found if job.name in still_listed]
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


def _jobs(broker: Broker, names: list[str]) -> list[JobStatus]:
    """A role says how its job ended before it leaves, so the roles are read first."""
    with broker.redis() as client:
        steps = client.pipeline(transaction=False)
        for name in names:
            steps.hget(keys.of_job(name, "producer"), "note")
            steps.hget(keys.of_job(name, "collector"), "note")
            steps.get(keys.of_job(name, "end"))
            steps.get(keys.of_job(name, "progress"))
        replies = iter(steps.execute())
    jobs = {}
    for name in names:
        producer = decode_if_any(next(replies), RoleNote)
        collector = decode_if_any(next(replies), RoleNote)
        ending = decode_if_any(next(replies), Ending)
        progress = decode_if_any(next(replies), Progress)
        jobs[name] = _job(name, producer, collector, ending, progress)
    running = [name for name, job in jobs.items() if job.state == "running"]
    for demand in demands(broker, running):
        jobs[demand.queue.name] = replace(
            jobs[demand.queue.name],
            chunks_waiting=len(demand.waiting),
            chunks_solving=demand.running,
            chunks_to_collect=demand.queue.count_results(),
        )
    return list(jobs.values())


def _job(
    name: str,
    producer: RoleNote | None,
    collector: RoleNote | None,
    ending: Ending | None,
    progress: Progress | None,
) -> JobStatus:
    state, message = _state(producer, collector, ending)
    if not progress:
        boards = producer.rows if producer else None
        return JobStatus(name=name, state=state, message=message, boards=boards)
    has_an_end_in_sight = state in ("running", "finished") and not message
    return JobStatus(
        name=name,
        state=state,
        message=message,
        boards=progress.boards,
        done=progress.done,
        boards_per_second=progress.boards_per_second,
        eta_seconds=progress.eta_seconds if has_an_end_in_sight else None,
        **progress.counts,
    )


def _state(
    producer: RoleNote | None, collector: RoleNote | None, ending: Ending | None
) -> tuple[State, str | None]:
    if ending:
        return ending.reason, ending.message or None
    if producer and collector:
        return "running", None
    if producer:
        return "running", "waiting for a collector"
    if collector:
        return "running", "waiting for a producer"
    return "failed", _DESERTED


def cancel_job(broker: Broker, name: str) -> bool:
    """False if it has said how it ended. One whose roles are silent may only be cut off."""
    job = JobState(broker, name)
    if name not in roster.remembered_jobs(broker) and not job.find_keys("*"):
        raise UsageError(f"there is no job {name!r} at {broker.shown}; `sichuan status` lists them")
    _, ending = job.look("producer", RoleNote)
    if ending:
        job.clear()
        return False
    job.abort(Ending("cancelled"))
    return True
