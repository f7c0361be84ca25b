"""Keeping the lease on a chunk. That works during a long board, as the core releases the GIL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sichuan.broker import keys
from sichuan.broker.connection import Unavailable
from sichuan.broker.messages import ChunkLease
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.roles import glances
from sichuan.core.solvers.limit import Limit
from sichuan.schemas.errors import SichuanError

# For how many renewals, at one a second, a worker carries on with a job that nobody looks after.
_WHEN_REPLACED = 2
_WHEN_DESERTED = keys.LEASE_SECONDS


class Renewer:
    """Renews one lease for as long as its job goes on."""

    def __init__(self, queue: ChunkQueue, lease: ChunkLease) -> None:
        self._queue = queue
        self._lease = lease
        self._unwatched = 0  # renewals in a row

    def renew(self) -> bool:
        """False once the job has ended, been replaced by another of its name, or long been left."""
        name = self._queue.name
        job = glances(self._queue.broker, [name])[name]
        notes = filter(None, (job.producer, job.collector))
        revisions = {note.revision for note in notes if note.protocol == keys.PROTOCOL}
        is_watched = revisions & {"", self._queue.revision}  # a role that plans has none yet
        self._unwatched = 0 if is_watched else self._unwatched + 1
        if job.ending or self._unwatched >= (_WHEN_REPLACED if revisions else _WHEN_DESERTED):
            return False
        self._queue.renew(self._lease)
        return True


@contextmanager
def renewing(queue: ChunkQueue, lease: ChunkLease) -> Iterator[Limit]:
    """The limit is stopped when the chunk is no longer wanted."""
    limit = Limit()
    done = threading.Event()
    renewer = Renewer(queue, lease)

    def keep_renewing() -> None:
        while not done.wait(1):
            with suppress(Unavailable, SichuanError):
                if not renewer.renew():
                    limit.stop()

    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield limit
    finally:
        done.set()
        thread.join()
