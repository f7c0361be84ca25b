"""A Redis connection whose every failure is either final or worth waiting out."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from sichuan.broker import keys
from sichuan.schemas.errors import UsageError, cause_of, redacted

Command = Sequence[object]

SOCKET_SECONDS = 8
# Every command that sichuan and Celery use, on a key K of the probe's own. The blocking ones find
# something to take unless Redis is full. Before 7.0.8, a timeout under 0.01 would block for good.
_COMMANDS = """MGET K K2, GETDEL K, SET K 1 EX 1, EXISTS K, UNLINK K, RPUSH K 1 1, LPUSH K 1,
EXPIRE K 1, BLMOVE K K LEFT LEFT 0.01, BLPOP K 0.01, BRPOP K 0.01, LPOP K, LLEN K, LRANGE K 0 1,
LREM K 1 1, SADD K 1, DEL K, ZADD K 1 1, ZRANGE K 0 1, ZREM K 1, ZREMRANGEBYSCORE K 0 1, HSET K 1 1,
HGET K 1, HMGET K 1, DEL K, GET K, SCAN 0 COUNT 1, TIME, PING, EVAL return 0, MULTI, EXEC"""
_EVENT_COMMAND = "PUBLISH K 1"
_IS_A_SENTINEL = "is a Sentinel, which sichuan cannot follow; name the primary server itself"
_FINAL = {
    "unknown command": "lacks a command ({}); use Redis 6.2 or later, with no command renamed",
    "CROSSSLOT|^MOVED|^CLUSTERDOWN|cluster mode": "is in cluster mode; use a Redis that is not",
    "DB index": "has no such database; correct the number at the end of the URL",
    "no permissions|NOPERM|can't (run|access)": (
        "denies something that sichuan needs ({}); give the user `~sichuan:* &* +@all -@dangerous`"
    ),
}


class Unavailable(Exception):
    """Redis is down, cut off, frozen or full. It may come back."""


class Full(Unavailable):
    """Redis answers, but will not store this much."""


class Broker:
    """A Redis server, named by a URL as redis-py or as Celery spells it."""

    def __init__(self, url: str) -> None:
        self.shown = redacted(url)
        self._is_supported = False
        if url.lower().startswith("sentinel"):
            raise UsageError(f"the broker {self.shown!r} {_IS_A_SENTINEL}")
        url = url.replace("redis+socket://", "unix://", 1).replace("virtual_host=", "db=")
        self.url = re.sub(r"(?<=ssl_cert_reqs=)CERT_(\w+)", lambda match: match[1].lower(), url)
        try:
            self.address: dict[str, Any] = dict(parse_url(self.url))
            self._client = redis.Redis.from_url(
                self.url,
                socket_timeout=SOCKET_SECONDS,
                socket_connect_timeout=SOCKET_SECONDS / 2,
                socket_read_size=1 << 20,
                retry=Retry(NoBackoff(), 0),
                protocol=2,
            )
            self._client.connection_pool.make_connection()
            has_login = {"password", "username"} & set(self.address)
            has_database = "path" in self.address or re.fullmatch(r"/?\d*/?", urlsplit(url).path)
            if ("@" in url and not has_login) or not has_database:
                raise ValueError
        except (ValueError, TypeError, redis.RedisError):
            # The library's message may quote the password.
            raise UsageError(
                f"the broker {self.shown!r} is not a Redis URL; use redis://[:PASSWORD@]HOST:PORT"
                "[/DATABASE], rediss:// for TLS, or unix:///PATH, with any / ? # @ in the password "
                "%-escaped, and a number for the database"
            ) from None

    @contextmanager
    def redis(self) -> Iterator[Any]:
        try:
            yield self._client
        except (redis.RedisError, OSError) as error:
            raise self.explained(error) from None

    def call(self, *command: object) -> Any:
        with self.redis() as client:
            return client.execute_command(*command)

    def pipeline(self, commands: Iterable[Command], raise_on_error: bool = True) -> list[Any]:
        """Several commands in one round trip. Other clients' commands may come between them."""
        with self.redis() as client:
            steps = client.pipeline(transaction=False)
            for command in commands:
                steps.execute_command(*command)
            return steps.execute(raise_on_error)

    def script(self, text: str, names: Sequence[str], *arguments: object) -> Any:
        return self.call("EVAL", text, len(names), *names, *arguments)

    def expire(self, names: Iterable[str], seconds: int) -> None:
        self.pipeline(("EXPIRE", name, seconds) for name in names)

    def find_keys(self, pattern: str) -> list[str]:
        with self.redis() as client:
            return [key.decode() for key in set(client.scan_iter(pattern, count=1000))]

    def explained(self, error: Exception) -> Exception:
        cause = cause_of(error).rpartition("caused error: ")[2].partition(", with args")[0]
        if password := self.address.get("password"):
            cause = cause.replace(password, "***")
        if isinstance(error, redis.AuthenticationError):
            return UsageError(
                f"Redis at {self.shown} refused the user or password; correct the broker's URL"
            )
        said = f"{getattr(error, 'status_code', None) or ''} {cause}".strip()
        for pattern, problem in _FINAL.items():
            if re.search(pattern, said):
                return UsageError(f"Redis at {self.shown} {problem.format(cause)}")
        if isinstance(error, redis.ReadOnlyError) or "READONLY" in said:  # as 6.2's scripts say it
            # After a failover, only a new connection looks the server's name up again.
            self._client.connection_pool.disconnect(inuse_connections=False)
        words = f"Redis at {self.shown} ({cause})"
        return Full(words) if "maxmemory" in cause else Unavailable(words)

    def require_support(self, events: bool = False) -> None:
        """Refuse at once a server that would fail later. Asking it with INFO is often denied."""
        if self._is_supported:
            return
        key = f"{keys.PREFIX}probe:{secrets.token_hex(4)}"
        listed = f"{_COMMANDS}, {_EVENT_COMMAND}" if events else _COMMANDS
        commands = re.sub(r"\bK", key, listed).split(",")
        replies = self.pipeline(map(str.split, commands), raise_on_error=False)
        errors = (self.explained(reply) for reply in replies if isinstance(reply, Exception))
        for error in errors:
            if isinstance(error, UsageError):
                self._refuse_a_sentinel()
                raise error
        self._is_supported = True

    def _refuse_a_sentinel(self) -> None:
        """It knows no command for data, and so would seem to be an old Redis."""
        with suppress(redis.RedisError, OSError):
            self._client.execute_command("SENTINEL", "MASTERS")
            raise UsageError(f"Redis at {self.shown} {_IS_A_SENTINEL}")

    def close(self) -> None:
        self._client.connection_pool.disconnect()
