"""Wiring the roles of a job to Redis, in one process or each in its own."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, Holdings, Plan, ProducerNote
from sichuan.broker.roles import JobState
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import InputTouched, Receiver
from sichuan.jobs.filling import Filling
from sichuan.jobs.inputs import Inputs, announce
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.discovery import root_of
from sichuan.results.lease import EVERY_ROW, Lease
from sichuan.results.output import Output
from sichuan.results.retry import unknown_rows
from sichuan.results.single_file import output_at
from sichuan.results.storage import Location
from sichuan.results.writer import OutputChanged, OutputWriter
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.job import Mode, StoredJob
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary
from sichuan.worker.supervisor import Supervisor

_MOST_PLACES = 100  # of more files that were named one by one, local workers get the folders


def solve_through_redis(
    path: Location,
    broker: Broker,
    workers: int,
    wait: float,
    dataset: Dataset,
    collector: Collector,
) -> None:
    """The producer in a thread and the collector here, over the protocol that a cluster uses."""
    state = JobState(broker, f"{path.name}-{secrets.token_hex(4)}")
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor(broker, workers, _places_of(dataset)))
        from sichuan.producer.sender import Sender  # Celery loads while the workers start

        stack.push(lambda _, error, __: _cancel(state) if error else None)
        sender, receiver = Sender(state, "", None, workers), Receiver(state, path, WaitLimit(wait))
        sender.start_on(dataset)
        stack.enter_context(sender.lock)
        stack.enter_context(receiver.lock)
        sending = stack.enter_context(ThreadPoolExecutor(1)).submit(sender.run)
        stack.callback(sender.stop)

        def check() -> None:
            supervisor.check()
            if sending.done():
                sending.result()

        receiver.expect(dataset.job)
        receiver.receive(collector, check)


def _places_of(dataset: Dataset) -> list[str]:
    files = [source.file for source in dataset.sources if source.file.origin]
    if len(places := {file.origin for file in files}) > _MOST_PLACES:
        places = {file.origin if file.filesystem else file.root for file in files}
    return sorted(places)[:_MOST_PLACES]


def _cancel(state: JobState) -> None:
    """No command can resume a job of this name, so its workers need not go on."""
    state.clear()
    with suppress(Unavailable, SichuanError):
        state.end(Ending("cancelled"))


def produce(inputs: Inputs, name: str, url: str, wait: float, mode: Mode) -> int:
    """Return the number of the job's boards, once all are collected."""
    from sichuan.producer.sender import Sender

    with closing(Broker(url)) as broker:
        state = JobState(broker, name)
        try:
            planner = _Planner(inputs, mode)
        except SichuanError as error:
            with suppress(Unavailable, SichuanError):
                if not state.look("producer", ProducerNote)[0]:
                    state.pass_on(error)
            raise
        whole = planner.whole
        identity = whole.job.fingerprint if whole else ascii(root_of(planner.found.files))
        with (sender := Sender(state, identity, wait, planner=planner.plan)).lock:
            if whole:
                announce(planner.found)
                sender.start_on(whole)
            sender.run()
        return planner.boards


class _Planner:
    """Only the producer has the input, so it says what becomes of the collector's output."""

    def __init__(self, inputs: Inputs, mode: Mode) -> None:
        self._inputs, self._mode, self.found = inputs, mode, inputs.find()
        # An append or a sync opens only what the collector turns out to lack.
        self.whole = None if mode.builds_on_output else inputs.open(self.found)
        self.boards = self.whole.job.rows if self.whole else 0

    def plan(self, holdings: Holdings) -> tuple[Dataset, Plan]:
        stored = StoredJob.from_dict(holdings.stored) if holdings.stored else None
        mode = self._mode | holdings.mode
        dataset = self._inputs.plan(
            self.found, stored, Mode(retry_unknown=True) if holdings.unknown else mode
        )
        self.boards = dataset.job.live_rows.size
        if holdings.unknown:
            selected = dataset.select(rows := dataset.rows & holdings.unknown)
            return selected, Plan(selected.job.to_dict(), mode, rows.spans)
        if not self.whole:
            announce(self.found)
        return dataset, Plan(dataset.job.to_dict(), mode)


def collect(
    name: str, path: Location, url: str, mode: Mode, wait: float, safe: Callable[[], None]
) -> Summary:
    """`safe` is called once the output is complete, before the producer is told."""
    output = output_at(path)
    Lease(output.open_log(), path).outwait(EVERY_ROW)
    with closing(Broker(url)) as broker:
        receiver, summary = Receiver(JobState(broker, name), path, WaitLimit(wait)), None
        with receiver.lock:
            receiver.take_the_role()
            while not summary:
                with suppress(InputTouched, OutputChanged):
                    summary = _fill(output, receiver, mode)
            safe()
            receiver.announce_finish()
        return summary


def _fill(output: Output, receiver: Receiver, mode: Mode) -> Summary:
    job, plan = receiver.meet_producer(stored := output.stored(), mode)
    with OutputWriter(output, job, stored) as writer:
        filling = Filling(writer, stored, plan.mode, "celery", time.time())
        filling.solve_missing(receiver.receive)
        if plan.mode.retry_unknown and (unknown := unknown_rows(writer)):
            job, plan = receiver.meet_producer(output.stored(), mode, unknown)
            filling.retry(unknown, Ranges(plan.retried), job, receiver.receive)
        return filling.finish()
