"""Looking at a broker from outside, and cancelling a job."""

from typing import Any

from sichuan.broker import keys
from sichuan.broker.channel import Ending, JobState
from sichuan.broker.connection import Broker
from sichuan.broker.stream import Stream
from sichuan.schemas.errors import UsageError


def status(broker: Broker) -> dict[str, Any]:
    workers = sorted(broker.present(keys.WORKERS).items())
    jobs = [_job_status(broker, name) for name in sorted(broker.present(keys.JOBS))]
    return {
        "jobs": jobs,
        "queue_depth": sum(job["chunks_waiting"] for job in jobs),
        "workers": [
            {"name": name, "compatible": spoken == keys.PROTOCOL} for name, spoken in workers
        ],
    }


def _job_status(broker: Broker, name: str) -> dict[str, Any]:
    channel = JobState(broker, name)
    (producer, ending), (collector, _) = channel.look("producer"), channel.look("collector")
    state = (
        "waiting for a producer"
        if not producer
        else "waiting for a collector"
        if not collector
        else "running"
    )
    known = (collector or {}) | (producer or {})
    survey = Stream(broker, name, known.get("fingerprint") or "").survey()
    return {
        "name": name,
        "state": ending.reason if ending else state,
        "boards": known.get("rows"),
        "done": known.get("done"),
        "boards_per_second": known.get("rate"),
        "chunks_waiting": len(survey.waiting),
        "chunks_solving": len(survey.solving),
        "chunks_to_collect": len(survey.done),
    }


def cancel(broker: Broker, name: str) -> None:
    channel = JobState(broker, name)
    if not channel.exists():
        raise UsageError(f"there is no job {name!r} at {broker.shown}; `sichuan status` lists them")
    channel.end(Ending("cancelled"))
    channel.clear()
