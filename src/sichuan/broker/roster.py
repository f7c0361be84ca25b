"""Who is alive. Each entry has the time at which it lapses, by the server's clock."""

import json
from typing import Any

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Broker
from sichuan.broker.messages import WorkerInfo, encode


def announce_worker(broker: Broker, info: WorkerInfo) -> None:
    entries = {keys.WORKERS: _entry(info.name), keys.WORKER_INFO: encode(info).decode()}
    _announce(broker, entries, keys.LEASE_SECONDS)


def announce_job(broker: Broker, name: str) -> None:
    _announce(broker, {keys.JOBS: _entry(name)}, keys.LOCK_SECONDS)


def remember_job(broker: Broker, name: str) -> None:
    _announce(broker, {keys.HISTORY: json.dumps(name)}, keys.HISTORY_SECONDS)


def _entry(name: str) -> str:
    return json.dumps([name, keys.PROTOCOL])


def _announce(broker: Broker, entries: dict[str, str], seconds: int) -> None:
    with broker.redis() as client:
        lapse = _now(client) + 1 + seconds
        steps = client.pipeline(transaction=False)
        for roster, entry in entries.items():
            steps.zadd(roster, {entry: lapse}).expire(roster, seconds + keys.LEASE_SECONDS)
        for key in keys.CELERY_KEYS:
            steps.expire(key, keys.DATA_SECONDS)
        steps.execute()


def remove(broker: Broker, roster: str, name: str) -> None:
    with broker.redis() as client:
        client.zrem(roster, _entry(name))


def protocols(broker: Broker, roster: str) -> dict[str, int]:
    """The protocol that each worker, or each job, speaks."""
    return dict(map(json.loads, _alive(broker, roster)))


def jobs(broker: Broker) -> list[str]:
    """Those that speak this protocol."""
    return [
        name for name, spoken in protocols(broker, keys.JOBS).items() if spoken == keys.PROTOCOL
    ]


def remembered_jobs(broker: Broker) -> list[str]:
    return list(map(json.loads, _alive(broker, keys.HISTORY)))


def workers(broker: Broker) -> list[WorkerInfo]:
    """Those that speak this protocol."""
    infos = [decode(text, type=WorkerInfo) for text in _alive(broker, keys.WORKER_INFO)]
    alive = protocols(broker, keys.WORKERS)
    return [info for info in infos if info.name in alive]


def _alive(broker: Broker, roster: str) -> list[bytes]:
    with broker.redis() as client:
        steps = client.pipeline(transaction=False).zremrangebyscore(roster, "-inf", _now(client))
        _, entries = steps.zrange(roster, 0, -1).execute()
    return entries


def _now(client: Any) -> int:
    seconds, _ = client.time()
    return seconds
