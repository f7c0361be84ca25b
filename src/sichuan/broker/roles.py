"""How a job's producer and collector find each other, and learn that the job is over."""

import secrets
import threading
import time
from contextlib import suppress
from typing import Literal, Self, TypeVar

from msgspec.json import decode

from sichuan.broker import keys, roster
from sichuan.broker.blobs import Blobs
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, Note, encode
from sichuan.schemas.errors import (
    GaveUp,
    InputError,
    JobError,
    OutputError,
    SichuanError,
    UsageError,
)

Role = Literal["producer", "collector"]
N = TypeVar("N", bound=Note)

_HOLD = """
local token, identity = unpack(redis.call('HMGET', KEYS[1], 'token', 'identity'))
local newcomer = ARGV[4] == '1'
if token and token ~= ARGV[1] and not (newcomer and identity == ARGV[2]) then return 0 end
redis.call('HSET', KEYS[1], 'token', ARGV[1], 'identity', ARGV[2], 'note', ARGV[3])
redis.call('EXPIRE', KEYS[1], ARGV[5])
if newcomer then redis.call('DEL', KEYS[2]) end
return 1
"""
_LEAVE = "if redis.call('HGET', KEYS[1], 'token') == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Ended(JobError):
    """Someone else ended the job."""

    def __init__(self, message: str, ending: Ending) -> None:
        super().__init__(message)
        self.exit_code = ending.exit_code


class JobState:
    """The keys of one job's name."""

    def __init__(self, broker: Broker, name: str) -> None:
        self.broker, self.name = broker, name
        self.blobs = Blobs(broker, keys.of_job(name, "notes"))  # what is too large for a note

    def look(self, role: Role, kind: type[N]) -> tuple[N | None, Ending | None]:
        """The note of whoever has a role, and the job's ending if it has one."""
        with self.broker.redis() as client:
            steps = client.pipeline(transaction=False).hget(keys.of_job(self.name, role), "note")
            note, ending = steps.get(keys.of_job(self.name, "end")).execute()
        if note and (spoken := decode(note)["protocol"]) != keys.PROTOCOL:
            return kind(protocol=spoken), None
        return note and decode(note, type=kind), ending and decode(ending, type=Ending)

    def end(self, ending: Ending) -> None:
        with self.broker.redis() as client:
            client.set(keys.of_job(self.name, "end"), encode(ending), ex=keys.END_SECONDS)

    def find_keys(self, pattern: str) -> set[bytes]:
        with self.broker.redis() as client:
            return set(client.scan_iter(keys.of_job(self.name, pattern), count=1000))

    def clear(self) -> None:
        """Free the job's chunks and results. They expire anyway, so this never raises."""
        with suppress(Unavailable, SichuanError), self.broker.redis() as client:
            client.unlink(*self.find_keys("*:*"), keys.of_job(self.name, ""))
            roster.remove(self.broker, keys.JOBS, self.name)

    def pass_on(self, error: SichuanError) -> None:
        with suppress(Unavailable, SichuanError):
            self.end(Ending("failed", None, str(error), error.exit_code))


class RoleLock:
    """The place of a job's one producer, or of its one collector. A thread keeps renewing it.

    A newly started command takes over from one of the same `identity`, which is its own killed
    run. It waits for any other to lapse, and is refused if that does not happen.
    """

    def __init__(self, state: JobState, role: Role, identity: str, note: Note) -> None:
        self.state, self._role, self._identity, self._note = state, role, identity, note
        self._token, self._is_held = secrets.token_hex(8), False
        self._refused_since: float | None = None
        self._left, self._writing = threading.Event(), threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """An error that waiting cannot cure ends the other role too."""
        state = self.state
        self._left.set()
        if isinstance(error, InputError | OutputError | UsageError | GaveUp) and self._is_held:
            state.pass_on(error)
        elif error is None or isinstance(error, Ended):
            state.clear()
        with self._writing, suppress(Unavailable, SichuanError), state.broker.redis() as client:
            client.eval(_LEAVE, 1, keys.of_job(state.name, self._role), self._token)

    def _keep(self) -> None:
        while not self._left.wait(1):
            with suppress(Unavailable, SichuanError):
                if self._is_held:
                    self.publish(announce=True)

    def publish(self, announce: bool = False) -> None:
        """Take or keep the lock, with the note as it is now."""
        broker, name, role = self.state.broker, self.state.name, self._role
        broker.require_support()
        with self._writing, broker.redis() as client:
            names, is_new = (keys.of_job(name, role), keys.of_job(name, "end")), not self._is_held
            values = self._token, self._identity, encode(self._note), int(is_new), keys.LOCK_SECONDS
            if self._left.is_set() or client.eval(_HOLD, 2, *names, *values):
                self._is_held = True
                if (announce or is_new) and not self._left.is_set():
                    roster.announce(broker, keys.JOBS, name, keys.LOCK_SECONDS)
                return
        if self._is_held:
            raise JobError(f"another {role} has taken over the job {name!r}")
        self._refused_since = self._refused_since or time.monotonic()
        if time.monotonic() - self._refused_since > 1.5 * keys.LOCK_SECONDS:
            raise UsageError(
                f"the job {name!r} already has a {role}; use another --job name, or cancel that job"
            )
        raise Unavailable(f"an earlier {role} of the job {name!r} to go")

    def meet(self, other: Role, kind: type[N]) -> tuple[N | None, Ending | None]:
        """The other role's note. Raises if the job was cancelled or has failed."""
        (note, ending), name = self.state.look(other, kind), self.state.name
        if ending and ending.reason == "cancelled":
            raise Ended(f"the job {name!r} was cancelled; the same command resumes it", ending)
        if ending and ending.reason == "failed":
            raise Ended(f"the {other} of the job {name!r} stopped: {ending.message}", ending)
        if note and note.protocol != keys.PROTOCOL:
            raise UsageError(
                f"the {other} of the job {name!r} speaks protocol {note.protocol} and this "
                f"{self._role} speaks {keys.PROTOCOL}; install one version of sichuan everywhere"
            )
        return note, ending
