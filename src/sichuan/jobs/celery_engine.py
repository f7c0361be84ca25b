"""The producer in a thread and the collector here, over the protocol that a cluster uses."""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from sichuan import logs
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, ProducerNote
from sichuan.broker.roles import Ended, JobState, TakenOver
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import InputTouched, Receiver, collector_identity
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.files.addresses import path_digest
from sichuan.outputs.store.storage import Location
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.schemas.jobs.status import Progress
from sichuan.worker.supervisor import Supervisor

_MOST_PLACES = 100  # of more files that were named one by one, local workers get the folders


def job_name(
    asked: str | None, broker: Broker, path: Location, shard: tuple[int, int] | None
) -> str:
    """Each shard is a job of its own. By default, every run into one output has one name."""
    place = path.resolve()
    name = asked or f"{place.name}-{path_digest(str(place))[:8]}"
    if shard:
        name += "-{}of{}".format(*shard)
    with suppress(Unavailable):
        holder = JobState(broker, name).holder("collector")
        if not asked and holder not in (None, collector_identity(path)):
            # Another machine has an output of its own at the same path.
            return f"{name}-{path_digest(socket.gethostname())[:8]}"
    return name


class CeleryEngine:
    """Runs a job on a broker, and tells that how the job ends."""

    name = "celery"

    def __init__(self, broker: Broker, job: str, path: Location, workers: int, wait: float) -> None:
        self._state = JobState(broker, job)
        self._identity = collector_identity(path)
        self._workers = workers
        self._receiver = Receiver(self._state, path, WaitLimit(wait))
        logs.add_fields(job=job)

    @contextmanager
    def listed(self) -> Iterator[None]:
        """The job is listed at once, unless a run into the same output may still be alive."""
        with self._receiver.lock:
            self._try_for_the_name(may_take_over=False)
            try:
                yield
            except (Ended, TakenOver):  # it has ended already, or goes on under another command
                raise
            except BaseException as error:
                ending = Ending("failed", message=cause_of(error))
                if isinstance(error, KeyboardInterrupt):
                    ending = Ending("cancelled", message="its command was interrupted")
                if self._try_for_the_name(may_take_over=False):
                    with suppress(Unavailable, SichuanError):
                        self._state.abort(ending)
                raise

    def _try_for_the_name(self, may_take_over: bool) -> bool:
        """False if some other command's job has it, or Redis does not answer."""
        try:
            self._receiver.lock.publish(may_take_over=may_take_over)
        except (Unavailable, SichuanError):
            return False
        return True

    def check(self) -> None:
        if self._receiver.lock.is_held:
            with suppress(Unavailable):
                self._receiver.lock.meet("producer", ProducerNote)

    def run(self, dataset: Dataset, collector: Collector) -> None:
        self._receiver.take_the_role()
        with ExitStack() as stack:
            supervisor = Supervisor(self._state.broker, self._workers, _places_of(dataset))
            stack.enter_context(supervisor)
            from sichuan.producer.sender import Sender  # Celery loads while the workers start

            sender = Sender(self._state, self._identity, None, self._workers)
            sender.lock.begins_run = False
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
        if self._try_for_the_name(may_take_over=True):
            with suppress(Unavailable, SichuanError):
                self._state.finish(progress)


def _places_of(dataset: Dataset) -> list[str]:
    files = [source.file for source in dataset.sources if source.file.origin]
    places = {file.origin for file in files}
    if len(places) > _MOST_PLACES:
        places = {file.origin if file.filesystem else file.root for file in files}
    return sorted(places)[:_MOST_PLACES]
