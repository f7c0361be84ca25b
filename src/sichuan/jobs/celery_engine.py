"""The producer in a thread and the collector here, over the protocol that a cluster uses."""

import hashlib
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Self

from sichuan import logs
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending
from sichuan.broker.roles import Ended, JobState, TakenOver
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import InputTouched, Receiver, collector_identity
from sichuan.readers.dataset import Dataset
from sichuan.results.storage import Location
from sichuan.schemas.errors import OutputInUse, SichuanError, cause_of
from sichuan.schemas.status import Progress
from sichuan.worker.supervisor import Supervisor

_MOST_PLACES = 100  # of more files that were named one by one, local workers get the folders


def default_job_name(broker: Broker, path: Location, shard: tuple[int, int] | None) -> str:
    """The same for every run into one output, unless another machine's output has that path too."""
    place = path.resolve()
    name = f"{place.name}-{_short_digest(str(place))}"
    if shard:
        name += "-{}of{}".format(*shard)
    with suppress(Unavailable):
        if JobState(broker, name).holder("collector") not in (None, collector_identity(path)):
            return f"{name}-{_short_digest(socket.gethostname())}"
    return name


def _short_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]


class CeleryEngine:
    """Runs a job on a broker, and tells that how the job ends."""

    name = "celery"

    def __init__(self, broker: Broker, job: str, path: Location, workers: int, wait: float) -> None:
        self._state = JobState(broker, job)
        self._identity = collector_identity(path)
        self._workers = workers
        self._receiver = Receiver(self._state, path, WaitLimit(wait))
        logs.add_fields(job=job)

    def __enter__(self) -> Self:
        self._receiver.lock.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        ending = _ending_for(error) if error else None
        with suppress(Unavailable, SichuanError):
            if ending and self._has_the_name():
                self._state.abort(ending)
        self._receiver.lock.__exit__(kind, error, traceback)

    def _has_the_name(self) -> bool:
        """If not, some other command's job has it, and is to be left alone."""
        if self._receiver.lock.is_held:
            return True
        return all(self._state.holder(role) is None for role in ("producer", "collector"))

    def run(self, dataset: Dataset, collector: Collector) -> None:
        with ExitStack() as stack:
            supervisor = Supervisor(self._state.broker, self._workers, _places_of(dataset))
            stack.enter_context(supervisor)
            from sichuan.producer.sender import Sender  # Celery loads while the workers start

            sender = Sender(self._state, self._identity, None, self._workers)
            sender.start_on(dataset)
            stack.enter_context(sender.lock)
            sending = stack.enter_context(ThreadPoolExecutor(1)).submit(sender.run)
            stack.callback(sender.stop)

            def check() -> None:
                supervisor.check()
                if sending.done():
                    sending.result()

            self._receiver.expect(dataset.job)
            while collector.needed:
                with suppress(InputTouched):  # a killed run's producer, until ours takes over
                    self._receiver.receive(collector, check)

    def finished(self, progress: Progress) -> None:
        """The output is complete, whether or not Redis is there to hear it."""
        with suppress(Unavailable, SichuanError):
            if self._has_the_name():
                self._state.finish(progress)


def _ending_for(error: BaseException) -> Ending | None:
    """None if the job has ended already, or goes on under another command."""
    if isinstance(error, Ended | TakenOver | OutputInUse):
        return None
    if isinstance(error, KeyboardInterrupt):
        return Ending("cancelled", message="its command was interrupted")
    return Ending("failed", message=cause_of(error))


def _places_of(dataset: Dataset) -> list[str]:
    files = [source.file for source in dataset.sources if source.file.origin]
    places = {file.origin for file in files}
    if len(places) > _MOST_PLACES:
        places = {file.origin if file.filesystem else file.root for file in files}
    return sorted(places)[:_MOST_PLACES]
