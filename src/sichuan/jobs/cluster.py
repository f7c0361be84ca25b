"""Wiring the roles of a job to Redis, in one process or each in its own."""

import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, ProducerNote
from sichuan.broker.roles import JobState
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import InputTouched, Receiver
from sichuan.jobs.filling import Filling
from sichuan.jobs.inputs import Inputs, announce, goes_on
from sichuan.readers.dataset import Dataset
from sichuan.readers.files.discovery import root_of
from sichuan.results.locks import require_no_writer
from sichuan.results.output import output_at
from sichuan.results.storage import Location
from sichuan.results.writer import OutputWriter
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.job import Mode, StoredJob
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


def produce(inputs: Inputs, name: str, url: str, wait: float, append: bool) -> int:
    """Return the number of the job's boards, once all are collected."""
    from sichuan.producer.sender import Sender

    def reopen(stored: StoredJob | None, asked_to_append: bool) -> Dataset | None:
        mode = Mode(append=append or asked_to_append)
        if not whole or (stored and goes_on(stored, mode)):
            dataset = inputs.open(files, stored, mode)
            if not whole:
                announce(files)
            return dataset
        return None if whole is sender.dataset else whole

    with closing(Broker(url)) as broker:
        state = JobState(broker, name)
        try:
            files = inputs.find()
            # An append opens only what the collector turns out to lack.
            whole = None if append else inputs.open(files)
        except SichuanError as error:
            with suppress(Unavailable, SichuanError):
                if not state.look("producer", ProducerNote)[0]:
                    state.pass_on(error)
            raise
        identity = whole.job.fingerprint if whole else ascii(root_of(files.files))
        with (sender := Sender(state, identity, wait, reopen=reopen)).lock:
            if whole:
                announce(files)
                sender.start_on(whole)
            sender.run()
        return sender.dataset.job.rows


def collect(
    name: str, path: Location, url: str, mode: Mode, wait: float, safe: Callable[[], None]
) -> Summary:
    """`safe` is called once the output is complete, before the producer is told."""
    require_no_writer(output := output_at(path))
    with closing(Broker(url)) as broker:
        receiver, summary = Receiver(JobState(broker, name), path, WaitLimit(wait)), None
        with receiver.lock:
            receiver.take_the_role()
            while not summary:
                stored = None if mode.overwrite else output.stored()
                job, filling = receiver.meet_producer(stored, mode.append), Filling("celery")
                writer = OutputWriter(output, job, mode, receiver.first_changed, stored)
                with suppress(InputTouched), writer:
                    filling.solve_missing(writer, receiver.receive)
                    summary = filling.finish(writer)
            safe()
            receiver.announce_finish(job)
        return summary
