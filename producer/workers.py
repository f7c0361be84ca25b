"""What the producer knows of the workers: how many there are, and which files they can open."""

import time
from collections.abc import Sequence

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker
from sichuan.broker.messages import WorkerInfo
from sichuan.broker.sharing import demands
from sichuan.inputs.chunks.access import is_under

_UNKNOWN_SECONDS = 3  # for which a new worker may take tasks before it is known to be alive


class Workers:
    """The live workers of a broker, and `starting` more that this command has started."""

    def __init__(self, broker: Broker, starting: int) -> None:
        self._unable: dict[str, float] = {}  # those that failed to open a file, and when
        self._broker = broker
        self._starting = starting
        self._jobs: list[str] = []
        self._live: Sequence[WorkerInfo] = ()

    def refresh(self) -> None:
        self._live = roster.workers(self._broker)
        self._jobs = roster.jobs(self._broker)

    @property
    def are_shared(self) -> bool:
        return len(self._jobs) > 1

    def are_busy(self) -> bool:
        """Whether any holds a lease, which shows that it is alive."""
        return any(demand.running for demand in demands(self._broker, self._jobs))

    @property
    def slots(self) -> int:
        return max(sum(worker.slots for worker in self._live), self._starting, 1)

    @property
    def window(self) -> int:
        """Chunks out at once: one for each worker, and enough ready that none has to wait."""
        return self.slots + self.slots // 2 + 1

    def note_unable(self, worker: str) -> None:
        self._unable[worker] = time.monotonic()

    def can_open(self, location: str | None) -> bool:
        """Whether all can, since any of them may take the task."""
        is_recent = time.monotonic() < max(self._unable.values(), default=0) + _UNKNOWN_SECONDS
        if not location or is_recent or any(w.name in self._unable for w in self._live):
            return False
        return all(is_under(location, places) for places in {w.read_from for w in self._live})

    def why_none_works(self) -> str:
        shown = self._broker.shown
        if self._live:
            return f"a free worker (those at {shown} take no tasks)"
        if others := set(roster.protocols(self._broker, keys.WORKERS).values()) - {keys.PROTOCOL}:
            spoken = f"protocol {min(others)}, not {keys.PROTOCOL}"
            return f"a worker of this version: those at {shown} speak {spoken}"
        if self._starting:
            return "a worker to start"
        return f"a worker (start one with `sichuan worker --broker {shown}`)"
