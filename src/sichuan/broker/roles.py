"""How a job's producer and collector find each other, and learn that the job is over."""

import secrets
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Literal, NamedTuple, Self, TypeVar, get_args

from msgspec.json import decode

from sichuan.broker import keys, roster
from sichuan.broker.blobs import Blobs
from sichuan.broker.connection import Broker, Command, Unavailable
from sichuan.broker.messages import CollectorNote, Ending, ProducerNote, RoleNote, encode
from sichuan.schemas.errors import (
    GaveUp,
    InputError,
    JobError,
    OutputError,
    SichuanError,
    UsageError,
)
from sichuan.schemas.jobs.status import Progress

Role = Literal["producer", "collector"]
N = TypeVar("N", bound=RoleNote)

# The keys are this role's lock, the other's, the job's ending and its progress. The last two go
# when a new run begins.
_HOLD = """
local token, note, identity, seconds, may_take_over, begins_run = unpack(ARGV)
local held_token, held_identity = unpack(redis.call('HMGET', KEYS[1], 'token', 'identity'))
local is_ours = held_token == token or (may_take_over == '1' and held_identity == identity)
if held_token and not is_ours then return 0 end
local was_deserted = redis.call('EXISTS', KEYS[2]) == 0
redis.call('HSET', KEYS[1], 'token', token, 'identity', identity, 'note', note)
redis.call('EXPIRE', KEYS[1], seconds)
if begins_run == '1' and (redis.call('DEL', KEYS[3]) == 1 or was_deserted) then
    redis.call('DEL', KEYS[4])
end
return 1
"""
_LEAVE = "if redis.call('HGET', KEYS[1], 'token') == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Ended(JobError):
    """Someone else ended the job."""

    def __init__(self, message: str, ending: Ending) -> None:
        super().__init__(message)
        self.exit_code = ending.exit_code


class TakenOver(JobError):
    """A restart of this command has its role now."""


class Glance(NamedTuple):
    """What Redis has of a job: the notes of its roles, its ending and its progress."""

    producer: ProducerNote | None
    collector: CollectorNote | None
    ending: Ending | None
    progress: Progress | None


def glances(broker: Broker, names: Collection[str]) -> dict[str, Glance]:
    """A role says how its job ended before it leaves, so the roles are read first."""
    commands: list[Command] = []
    for name in names:
        commands += [("HGET", keys.of_job(name, role), "note") for role in get_args(Role)]
        commands += [("GET", keys.of_job(name, part)) for part in ("end", "progress")]
    replies = iter(broker.pipeline(commands))
    return {
        name: Glance(
            _note(next(replies), ProducerNote),
            _note(next(replies), CollectorNote),
            decode(next(replies) or "null", type=Ending | None),
            decode(next(replies) or "null", type=Progress | None),
        )
        for name in names
    }


def _note(text: bytes | None, kind: type[N]) -> N | None:
    """Of a note in another protocol, only the number can be read."""
    if not text:
        return None
    spoken = decode(text)["protocol"]
    return decode(text, type=kind) if spoken == keys.PROTOCOL else kind(protocol=spoken)


class JobState:
    """The keys of one job's name."""

    def __init__(self, broker: Broker, name: str) -> None:
        self.broker = broker
        self.name = name
        self.blobs = Blobs(broker, self.key("notes"))  # what is too large for a note

    def key(self, part: str) -> str:
        return keys.of_job(self.name, part)

    def look(self, role: Role, kind: type[N]) -> tuple[N | None, Ending | None]:
        """The note of whoever has a role, and the job's ending if it has one."""
        commands = ("HGET", self.key(role), "note"), ("GET", self.key("end"))
        text, ending = self.broker.pipeline(commands)
        note = _note(text, kind)
        if not ending or (note and note.protocol != keys.PROTOCOL):
            return note, None
        return note, decode(ending, type=Ending)

    def holder(self, role: Role) -> str | None:
        """The identity of whoever has a role."""
        identity = self.broker.call("HGET", self.key(role), "identity")
        return None if identity is None else identity.decode()

    def report(self, progress: Progress) -> None:
        self._keep_for_a_day("progress", progress)

    def end(self, ending: Ending) -> None:
        self._keep_for_a_day("end", ending)
        roster.remember_job(self.broker, self.name)

    def finish(self, progress: Progress, revision: str | None = None) -> None:
        self.report(progress)
        self.end(Ending("finished", revision))

    def forget_ending(self) -> None:
        self.broker.call("UNLINK", self.key("end"))

    def _keep_for_a_day(self, part: str, message: object) -> None:
        self.broker.call("SET", self.key(part), encode(message), "EX", keys.HISTORY_SECONDS)

    def clear(self) -> None:
        """Free the job's chunks and results. They expire anyway, so this never raises."""
        with suppress(Unavailable, SichuanError):
            self.broker.expire(self.broker.find_keys(self.key("*:*")), 0)
            roster.remove(self.broker, keys.JOBS, self.name)

    def abort(self, ending: Ending) -> None:
        """End the job and free its keys."""
        self.clear()  # first, in case Redis is full
        self.end(ending)
        self.clear()  # what workers handed in meanwhile

    def pass_on(self, error: SichuanError) -> None:
        with suppress(Unavailable, SichuanError):
            self.end(Ending("failed", None, str(error), error.exit_code))


class RoleLock:
    """The place of a job's one producer, or of its one collector. A thread keeps renewing it.

    A newly started command takes over from one of the same `identity`, which is its own killed
    run. It waits for any other to lapse, and is refused if that does not happen.
    """

    def __init__(self, state: JobState, role: Role, identity: str, note: RoleNote) -> None:
        self.state = state
        self.is_held = False
        self.begins_run = True  # unless the other role of the same command has
        self._role = role
        self._identity = identity
        self._note = note
        self._token = secrets.token_hex(8)
        self._refused_since: float | None = None
        self._is_taken_over = False
        self._left = threading.Event()
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """An error that waiting cannot cure ends the other role too."""
        self._left.set()
        with self._writing, suppress(Unavailable, SichuanError):
            if self.is_held and not self._is_taken_over:
                self._wind_up(error)
            self.state.broker.script(_LEAVE, [self.state.key(self._role)], self._token)

    def _wind_up(self, error: BaseException | None) -> None:
        if isinstance(error, InputError | OutputError | UsageError | GaveUp):
            self.state.pass_on(error)
        elif error is None or isinstance(error, Ended):
            self.state.clear()

    def _keep(self) -> None:
        while not self._left.wait(keys.LOCK_SECONDS / 3):
            with suppress(Unavailable, SichuanError):
                if self.is_held:
                    self.publish(announce=True)

    def publish(self, announce: bool = False, may_take_over: bool = True) -> None:
        """Take or keep the lock, with the note as it is now."""
        broker, name = self.state.broker, self.state.name
        broker.require_support()
        with self._writing:
            if self._left.is_set():
                return
            is_newcomer = not self.is_held
            if not self._hold(is_newcomer and may_take_over, is_newcomer and self.begins_run):
                raise self._refusal()
            self.is_held = True
            if announce or is_newcomer:
                roster.announce_job(broker, name)
                roster.remember_job(broker, name)

    def _hold(self, may_take_over: bool, begins_run: bool) -> bool:
        other = "collector" if self._role == "producer" else "producer"
        names = list(map(self.state.key, [self._role, other, "end", "progress"]))
        holder = self._token, encode(self._note), self._identity, keys.LOCK_SECONDS
        return self.state.broker.script(_HOLD, names, *holder, int(may_take_over), int(begins_run))

    def _refusal(self) -> Exception:
        name = self.state.name
        role = self._role
        if self.is_held:
            self._is_taken_over = True
            return TakenOver(f"another {role} has taken over the job {name!r}")
        self._refused_since = self._refused_since or time.monotonic()
        if time.monotonic() - self._refused_since > 1.5 * keys.LOCK_SECONDS:
            return UsageError(
                f"the job {name!r} already has a {role}; use another --job name, or cancel that job"
            )
        return Unavailable(f"an earlier {role} of the job {name!r} to go")

    def meet(self, other: Role, kind: type[N]) -> tuple[N | None, Ending | None]:
        """The other role's note. Raises if the job was cancelled or has failed."""
        name = self.state.name
        note, ending = self.state.look(other, kind)
        if ending and ending.reason == "cancelled":
            raise Ended(f"the job {name!r} was cancelled; the same command resumes it", ending)
        if ending and ending.reason == "failed":
            raise Ended(f"the {other} of the job {name!r} stopped: {ending.message}", ending)
        if ending and ending.revision != self._note.revision:
            self.state.forget_ending()  # the late news of an earlier run would stop the workers
            ending = None
        if note and note.protocol != keys.PROTOCOL:
            raise UsageError(
                f"the {other} of the job {name!r} speaks protocol {note.protocol} and this "
                f"{self._role} speaks {keys.PROTOCOL}; install one version of sichuan everywhere"
            )
        return note, ending
