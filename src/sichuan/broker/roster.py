"""Who is alive. Each entry has the time at which it lapses, by the server's clock."""

import json

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Broker
from sichuan.broker.messages import WorkerInfo, encode

# The first key is a roster. The others are Celery's, which expire only because of this.
_ANNOUNCE = """
local now = tonumber(redis.call('TIME')[1])
redis.call('ZADD', KEYS[1], now + 1 + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('EXPIRE', KEYS[1], ARGV[2] + 10)
for number = 2, #KEYS do redis.call('EXPIRE', KEYS[number], ARGV[3]) end
"""
_ALIVE = "return redis.call('ZRANGE', KEYS[1], '(' .. redis.call('TIME')[1], '+inf', 'BYSCORE')"


def announce_worker(broker: Broker, info: WorkerInfo) -> None:
    _announce(broker, keys.WORKER_INFO, encode(info), keys.LEASE_SECONDS)
    _announce(broker, keys.WORKERS, _entry(info.name), keys.LEASE_SECONDS)


def announce_job(broker: Broker, name: str) -> None:
    _announce(broker, keys.JOBS, _entry(name), keys.LOCK_SECONDS)


def remember_job(broker: Broker, name: str) -> None:
    _announce(broker, keys.HISTORY, json.dumps(name), keys.HISTORY_SECONDS)


def _entry(name: str) -> str:
    return json.dumps([name, keys.PROTOCOL])


def _announce(broker: Broker, roster: str, entry: str | bytes, seconds: int) -> None:
    broker.script(_ANNOUNCE, [roster, *keys.CELERY_KEYS], entry, seconds, keys.DATA_SECONDS)


def remove(broker: Broker, roster: str, name: str) -> None:
    broker.call("ZREM", roster, _entry(name))


def protocols(broker: Broker, roster: str) -> dict[str, int]:
    """The protocol that each worker, or each job, speaks."""
    return dict(map(json.loads, broker.script(_ALIVE, [roster])))


def jobs(broker: Broker) -> list[str]:
    """Those that speak this protocol."""
    spoken = protocols(broker, keys.JOBS)
    return [name for name in spoken if spoken[name] == keys.PROTOCOL]


def remembered_jobs(broker: Broker) -> list[str]:
    return list(map(json.loads, broker.script(_ALIVE, [keys.HISTORY])))


def workers(broker: Broker) -> list[WorkerInfo]:
    """Those that speak this protocol."""
    alive = protocols(broker, keys.WORKERS)
    infos = (decode(text, type=WorkerInfo) for text in broker.script(_ALIVE, [keys.WORKER_INFO]))
    return [info for info in infos if info.name in alive]
