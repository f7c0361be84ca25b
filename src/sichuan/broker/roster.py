"""Who is alive. Each entry has the time at which it lapses, by the server's clock."""

import json

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Broker
from sichuan.broker.messages import WorkerInfo, encode


def announce(
    broker: Broker, roster: str, name: str, seconds: float, info: WorkerInfo | None = None
) -> None:
    with broker.redis() as client:
        steps, lapse = client.pipeline(transaction=False), client.time()[0] + 1 + seconds
        entries = {roster: json.dumps([name, keys.PROTOCOL])} | (
            {keys.WORKER_INFO: encode(info).decode()} if info else {}
        )
        for key, entry in entries.items():
            steps.zadd(key, {entry: lapse}).expire(key, 2 * seconds)
        for key in keys.CELERY_KEYS:
            steps.expire(key, keys.DATA_SECONDS)
        steps.execute()


def remove(broker: Broker, roster: str, name: str) -> None:
    with broker.redis() as client:
        client.zrem(roster, json.dumps([name, keys.PROTOCOL]))


def protocols(broker: Broker, roster: str) -> dict[str, int]:
    """The protocol that each worker, or each job, speaks."""
    return dict(map(json.loads, _alive(broker, roster)))


def workers(broker: Broker) -> list[WorkerInfo]:
    """Those that speak this protocol."""
    infos, alive = _alive(broker, keys.WORKER_INFO), protocols(broker, keys.WORKERS)
    return [
        info for info in (decode(text, type=WorkerInfo) for text in infos) if info.name in alive
    ]


def _alive(broker: Broker, roster: str) -> list[bytes]:
    with broker.redis() as client:
        client.zremrangebyscore(roster, "-inf", client.time()[0])
        return client.zrange(roster, 0, -1)
