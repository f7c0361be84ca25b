"""Looking at a broker from outside, and cancelling a job."""

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker
from sichuan.broker.messages import CollectorNote, Ending, ProducerNote
from sichuan.broker.queue import leases
from sichuan.broker.roles import JobState
from sichuan.schemas.errors import UsageError
from sichuan.schemas.status import ClusterStatus, JobStatus, Solving, WorkerStatus


def cluster_status(broker: Broker) -> ClusterStatus:
    held = [(lease.worker, Solving(queue.name, *lease.span)) for queue, lease in leases(broker)]
    infos = {info.name: info for info in roster.workers(broker)}
    workers = [
        WorkerStatus(
            name=name,
            compatible=spoken == keys.PROTOCOL,
            release=infos[name].release if name in infos else None,
            read_from=infos[name].read_from if name in infos else (),
            solving=[rows for worker, rows in held if worker == name],
        )
        for name, spoken in sorted(roster.protocols(broker, keys.WORKERS).items())
    ]
    jobs = [
        _job_status(JobState(broker, name)) for name in sorted(roster.protocols(broker, keys.JOBS))
    ]
    return ClusterStatus(jobs, sum(job.chunks_waiting for job in jobs), workers)


def _job_status(job: JobState) -> JobStatus:
    producer, ending = job.look("producer", ProducerNote)
    collector, _ = job.look("collector", CollectorNote)
    absent, known = "collector" if producer else "producer", collector or CollectorNote()
    with job.broker.redis() as client:
        results = sum(map(client.llen, job.find_keys("*:results")))
    return JobStatus(
        name=job.name,
        state=ending.reason
        if ending
        else "running"
        if producer and collector
        else f"waiting for a {absent}",
        boards=(producer or known).rows,
        done=known.done,
        boards_per_second=known.rate,
        chunks_waiting=len(job.find_keys("*:chunk:*")),
        chunks_solving=len(job.find_keys("*:lease:*")),
        chunks_to_collect=results,
    )


def cancel_job(broker: Broker, name: str) -> None:
    if not (job := JobState(broker, name)).find_keys("*"):
        raise UsageError(f"there is no job {name!r} at {broker.shown}; `sichuan status` lists them")
    job.clear()  # first, in case Redis is full
    job.end(Ending("cancelled"))
