"""How a job's producer and collector find each other, and learn that the job is over."""

import json
import secrets
import time
from dataclasses import dataclass
from typing import Any, Literal

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Unavailable
from sichuan.schemas.errors import JobError, UsageError

Role = Literal["producer", "collector"]
Note = dict[str, Any]

_HOLD = """
local token, identity = unpack(redis.call('HMGET', KEYS[1], 'token', 'identity'))
local newcomer = ARGV[4] == '1'
if token and token ~= ARGV[1] and not (newcomer and identity == ARGV[2]) then return 0 end
if newcomer then redis.call('DEL', KEYS[2]) end
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'identity', ARGV[2], 'note', ARGV[3])
redis.call('EXPIRE', KEYS[1], ARGV[5])
return 1
"""
_LEAVE = "if redis.call('HGET', KEYS[1], 'token') == ARGV[1] then redis.call('DEL', KEYS[1]) end"


@dataclass(frozen=True)
class Ending:
    reason: Literal["finished", "cancelled", "failed"]
    fingerprint: str | None = None
    message: str = ""
    exit_code: int = JobError.exit_code


class JobState:
    """The keys of one job's name."""

    def __init__(self, broker: Broker, name: str) -> None:
        self.broker, self.name, self._prefix = broker, name, keys.job(name)

    def key(self, part: str) -> str:
        return f"{self._prefix}:{part}"

    def look(self, role: Role) -> tuple[Note | None, Ending | None]:
        """The note of whoever holds a seat, and the job's ending if it has one."""
        with self.broker.redis() as client:
            note, ending = (
                client.pipeline().hget(self.key(role), "note").get(self.key("end")).execute()
            )
        return note and json.loads(note), ending and Ending(**json.loads(ending))

    def end(self, ending: Ending) -> None:
        with self.broker.redis() as client:
            client.set(self.key("end"), json.dumps(vars(ending)), ex=keys.END_SECONDS)

    def exists(self) -> bool:
        with self.broker.redis() as client:
            return next(client.scan_iter(self.key("*"), count=1000), None) is not None

    def clear(self, ending_too: bool = False) -> None:
        """Free the job's streams. Seats are left to their holders."""
        with self.broker.redis() as client:
            found = list(client.scan_iter(self.key("*" if ending_too else "*:*"), count=1000))
            if found:
                client.unlink(*found)
        self.broker.disappear(keys.JOBS, self.name)


class RoleLock:
    """The place of a job's one producer, or of its one collector.

    A newly started command takes over from one of the same `identity`, which is its own killed
    run. It waits for any other to lapse, and is refused if that does not happen.
    """

    def __init__(self, channel: JobState, role: Role, identity: str) -> None:
        self.token = secrets.token_hex(8)
        self.is_held = False
        self._channel, self._role, self._identity = channel, role, identity
        self._refused_since: float | None = None

    def hold(self, **note: Any) -> None:
        """Take or keep the seat, and leave a note for the other role."""
        channel, role = self._channel, self._role
        text = json.dumps(note | {"token": self.token, "protocol": keys.PROTOCOL})
        names = [channel.key(role), channel.key("end")]
        newcomer = int(not self.is_held)
        if channel.broker.run(
            _HOLD, names, self.token, self._identity, text, newcomer, keys.SEAT_SECONDS
        ):
            self.is_held = True
            channel.broker.appear(keys.JOBS, channel.name, keys.SEAT_SECONDS)
            return
        if self.is_held:
            self.is_held = False
            raise JobError(f"another {role} has taken over the job {channel.name!r}")
        self._refused_since = self._refused_since or time.monotonic()
        if time.monotonic() - self._refused_since > 1.5 * keys.SEAT_SECONDS:
            raise UsageError(
                f"the job {channel.name!r} already has a {role}; "
                "use another --job name, or cancel that job"
            )
        raise Unavailable(f"an earlier {role} of the job {channel.name!r} to go")

    def leave(self) -> None:
        self._channel.broker.run(_LEAVE, [self._channel.key(self._role)], self.token)

    def meet(self, other: Role) -> tuple[Note | None, Ending | None]:
        """The other role's note. Raises if the job was cancelled or has failed."""
        note, ending = self._channel.look(other)
        name = self._channel.name
        if ending and ending.reason == "cancelled":
            raise Ended(f"the job {name!r} was cancelled; the same command resumes it", ending)
        if ending and ending.reason == "failed":
            raise Ended(f"the {other} of the job {name!r} stopped: {ending.message}", ending)
        if note and note["protocol"] != keys.PROTOCOL:
            raise UsageError(
                f"the {other} of the job {name!r} speaks protocol {note['protocol']} and this "
                f"{self._role} speaks {keys.PROTOCOL}; install one version of sichuan everywhere"
            )
        return note, ending


class Ended(JobError):
    """Someone else ended the job."""

    def __init__(self, message: str, ending: Ending) -> None:
        super().__init__(message)
        self.exit_code = ending.exit_code
