"""Wiring the roles of a job to Redis, in one process or each in its own."""

import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sichuan.broker.channel import Ended, Ending, JobState, RoleLock
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.server import private_server
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.collector.receiver import Receiver
from sichuan.filling import fill
from sichuan.readers.dataset import Dataset, Inputs
from sichuan.results.output import Output, output_at
from sichuan.results.writer import OutputWriter, require_no_writer
from sichuan.schemas.errors import InputError, OutputError, SichuanError
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.summary import Summary
from sichuan.worker.supervisor import Supervisor


def solve_through_redis(
    dataset: Dataset,
    output: Output,
    collector: Collector,
    url: str | None,
    workers: int,
    wait: float,
) -> None:
    """The producer in a thread and the collector here, over the protocol that a cluster uses."""
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Broker(url or stack.enter_context(private_server()))))
        channel = JobState(broker, f"{output.path.name}-{secrets.token_hex(4)}")
        if url:
            stack.callback(_quietly, lambda: channel.clear(ending_too=True))
        supervisor = stack.enter_context(Supervisor(broker, workers))
        from sichuan.producer.sender import Sender  # Celery loads while the workers start

        sender = Sender(dataset, channel, wait, alone=False)
        sending = stack.enter_context(ThreadPoolExecutor(1)).submit(sender.run)
        stack.callback(sender.stop)

        def check() -> None:
            supervisor.check()
            if sending.done():
                sending.result()

        Receiver(channel, output, WaitLimit(wait)).receive(dataset.job, collector, check)


def produce(inputs: Inputs, name: str, url: str, wait: float) -> int:
    """Return the number of boards, once all are collected."""
    from sichuan.producer.sender import Sender

    with closing(Broker(url)) as broker:
        channel = JobState(broker, name)
        try:
            dataset = inputs.open()
        except SichuanError as error:
            _pass_on(error, channel, only_if_no_producer=True)
            raise
        sender = Sender(dataset, channel, wait, alone=True)
        with _seated(sender.seat, channel):
            sender.run()
            _quietly(channel.clear)
        return dataset.job.rows


def collect(
    name: str, path: Path, url: str, overwrite: bool, wait: float, safe: Callable[[], None]
) -> Summary:
    """`safe` is called once the output is complete, before the producer is told."""
    output = output_at(path)
    require_no_writer(output)
    with closing(Broker(url)) as broker:
        channel = JobState(broker, name)
        receiver = Receiver(channel, output, WaitLimit(wait))
        with _seated(receiver.seat, channel):
            job = receiver.meet_producer()
            writer = OutputWriter(
                output,
                job,
                Ranges([(0, job.rows)]),
                overwrite,
                lambda checksums: checksums[0].source,
            )
            summary = fill(
                writer, "celery", time.time(), lambda collector: receiver.receive(job, collector)
            )
            safe()
            receiver.announce_finish(job)
            _quietly(channel.clear)
        return summary


@contextmanager
def _seated(seat: RoleLock, channel: JobState) -> Iterator[None]:
    """Leave the seat at the end. An error that waiting cannot cure ends the other role too."""
    try:
        yield
    except Ended:
        _quietly(channel.clear)
        raise
    except (InputError, OutputError) as error:
        _pass_on(error, channel)
        raise
    finally:
        _quietly(seat.leave)


def _pass_on(error: SichuanError, channel: JobState, only_if_no_producer: bool = False) -> None:
    with suppress(Unavailable, SichuanError):
        if not (only_if_no_producer and channel.look("producer")[0]):
            channel.end(Ending("failed", None, str(error), error.exit_code))


def _quietly(tidy: Callable[[], None]) -> None:
    """Keys expire by themselves, so tidying them is never worth an error."""
    with suppress(Unavailable, SichuanError):
        tidy()
