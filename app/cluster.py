"""Wiring the roles of a job to Redis, in one process or each in its own."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Ending, ProducerNote
from sichuan.broker.roles import JobState
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import InputTouched, Receiver
from sichuan.filling import fill
from sichuan.readers.dataset import Dataset, Inputs
from sichuan.results.output import output_at
from sichuan.results.writer import OutputWriter, require_no_writer
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary
from sichuan.worker.supervisor import Supervisor

_MOST_PLACES = 100  # of more files that were named one by one, local workers get the folders


def solve_through_redis(
    dataset: Dataset, path: Path, broker: Broker, workers: int, wait: float, collector: Collector
) -> None:
    """The producer in a thread and the collector here, over the protocol that a cluster uses."""
    state = JobState(broker, f"{path.name}-{secrets.token_hex(4)}")
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor(broker, workers, _places_of(dataset)))
        from sichuan.producer.sender import Sender  # Celery loads while the workers start

        stack.push(lambda _, error, __: _cancel(state) if error else None)
        sender, receiver = (
            Sender(dataset, state, None, workers),
            Receiver(state, path, WaitLimit(wait)),
        )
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


def produce(inputs: Inputs, name: str, url: str, wait: float) -> int:
    """Return the number of boards, once all are collected."""
    from sichuan.producer.sender import Sender

    with closing(Broker(url)) as broker:
        state = JobState(broker, name)
        try:
            dataset = inputs.open()
        except SichuanError as error:
            with suppress(Unavailable, SichuanError):
                if not state.look("producer", ProducerNote)[0]:
                    state.pass_on(error)
            raise
        with (sender := Sender(dataset, state, wait)).lock:
            sender.run()
        return dataset.job.rows


def collect(
    name: str, path: Path, url: str, overwrite: bool, wait: float, safe: Callable[[], None]
) -> Summary:
    """`safe` is called once the output is complete, before the producer is told."""
    require_no_writer(output := output_at(path))
    with closing(Broker(url)) as broker:
        receiver, summary = Receiver(JobState(broker, name), path, WaitLimit(wait)), None
        with receiver.lock:
            while not summary:
                job = receiver.meet_producer()
                writer = OutputWriter(
                    output, job, Ranges([(0, job.rows)]), overwrite, receiver.first_changed
                )
                with suppress(InputTouched):
                    summary = fill(writer, "celery", time.time(), receiver.receive)
            safe()
            receiver.announce_finish(job)
        return summary
