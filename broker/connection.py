"""A Redis connection whose every failure is either final or worth waiting out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from sichuan.broker import keys
from sichuan.schemas.errors import UsageError, cause_of, redacted

SOCKET_SECONDS = 8

# Scripts start with this. One clock, the server's, decides what has lapsed.
NOW = "local time = redis.call('TIME'); local now = time[1] + time[2] / 1e6\n"
_APPEAR = (
    NOW
    + """
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('EXPIRE', KEYS[1], 2 * ARGV[2])
"""
)
_PRESENT = (
    NOW
    + """
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
return redis.call('ZRANGE', KEYS[1], 0, -1)
"""
)


class Unavailable(Exception):
    """Redis is down, cut off, frozen or full. It may come back."""


class Refused(Unavailable):
    """Redis answers, but will not store this much."""


class Broker:
    def __init__(self, url: str) -> None:
        self.url = url.replace("redis+socket://", "unix://", 1)
        self.shown = redacted(url)
        try:
            self._address: dict[str, Any] = dict(parse_url(self.url))
            self._client = redis.Redis.from_url(
                self.url,
                socket_timeout=SOCKET_SECONDS,
                socket_connect_timeout=SOCKET_SECONDS / 2,
                socket_read_size=1 << 20,
                retry=Retry(NoBackoff(), 0),
                protocol=2,
            )
            self._client.connection_pool.make_connection()
            if "@" in self.url and not ({"password", "username"} & set(self._address)):
                raise ValueError
        except (ValueError, TypeError):
            # The library's message may quote the password.
            raise UsageError(
                f"the broker {self.shown!r} is not a Redis URL; use redis://[:PASSWORD@]HOST:PORT, "
                "rediss:// for TLS, or unix:///PATH, with any / ? # @ in the password %-escaped"
            ) from None

    @contextmanager
    def redis(self) -> Iterator[Any]:
        try:
            yield self._client
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError):
            raise UsageError(
                f"Redis at {self.shown} refused the user or password; correct the broker's URL"
            ) from None
        except (redis.RedisError, OSError) as error:
            raise self.unavailable(error) from None

    def unavailable(self, error: Exception) -> Unavailable:
        cause = cause_of(error).rpartition("caused error: ")[2]
        if password := self._address.get("password"):
            cause = cause.replace(password, "***")
        kind = Refused if isinstance(error, redis.ResponseError) else Unavailable
        return kind(f"Redis at {self.shown} ({cause})")

    def run(self, script: str, names: list[str], *arguments: Any) -> Any:
        with self.redis() as client:
            return client.eval(script, len(names), *names, *arguments)

    def appear(self, roll: str, name: str, seconds: float) -> None:
        """Stand on the roll of workers or of jobs for a while."""
        self.run(_APPEAR, [roll], _entry(name), seconds)

    def disappear(self, roll: str, name: str) -> None:
        with self.redis() as client:
            client.zrem(roll, _entry(name))

    def present(self, roll: str) -> dict[str, int]:
        """Who is on a roll, each with the protocol that it speaks."""
        return dict(json.loads(entry) for entry in self.run(_PRESENT, [roll]))

    def close(self) -> None:
        self._client.connection_pool.disconnect()

    @property
    def celery_url(self) -> str:
        """The same address as Celery spells it. Left alone, Celery would not check certificates."""
        address = self._address
        user, password = (
            quote(address.get(part) or "", safe="") for part in ("username", "password")
        )
        login, database = f"{user}:{password}@" if user or password else "", address.get("db", 0)
        if "path" in address:
            return f"redis+socket://{login}{address['path']}?virtual_host={database}"
        host = address.get("host", "localhost")
        location = (
            f"{login}{f'[{host}]' if ':' in host else host}:{address.get('port', 6379)}/{database}"
        )
        if not self.url.startswith("rediss"):
            return f"redis://{location}"
        tls = {name: value for name, value in address.items() if name.startswith("ssl_")}
        return f"rediss://{location}?{urlencode({'ssl_cert_reqs': 'required'} | tls)}"


def let_celery_keys_expire(steps: Any) -> Any:
    for key in (keys.TICKETS, *keys.CELERY_BINDINGS):
        steps.expire(key, keys.DATA_SECONDS)
    return steps


def _entry(name: str) -> str:
    return json.dumps([name, keys.PROTOCOL])
