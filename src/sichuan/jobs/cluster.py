"""The producer and the collector of a job, each as a command of its own."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import CollectorNote, Holdings, Plan
from sichuan.broker.roles import JobState
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.receiver import InputTouched, Receiver
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.files.discovery import root_of
from sichuan.jobs.inputs import Inputs, log_reading
from sichuan.jobs.pending import PendingRows
from sichuan.outputs.output import Output
from sichuan.outputs.retry import unknown_rows
from sichuan.outputs.single_file import output_at, writer_for
from sichuan.outputs.store.lease import EVERY_ROW, OutputLease
from sichuan.outputs.store.storage import Location
from sichuan.outputs.writer import OutputChanged
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.jobs.job import Mode, StoredJob
from sichuan.schemas.jobs.status import Progress
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.ranges import Ranges


def produce(planner: "Planner", name: str, url: str, wait: float) -> int:
    """Return the number of the job's boards, once all are collected."""
    from sichuan.producer.sender import Sender

    with closing(Broker(url)) as broker:
        state = JobState(broker, name)
        whole = planner.whole
        identity = whole.job.fingerprint if whole else ascii(root_of(planner.found.files))
        sender = Sender(state, identity, wait, planner=planner.plan)
        if whole:
            log_reading(planner.found)
            sender.start_on(whole)
            sender.leave_finished()
        with sender.lock:
            sender.run()
        return planner.boards


def tell_collector(name: str, url: str, error: SichuanError, wait: float) -> None:
    """End the job's collector with an error that keeps its producer from starting."""
    deadline = time.monotonic() + wait
    with suppress(SichuanError), closing(Broker(url)) as broker:
        state = JobState(broker, name)
        while not _has_told(state, error) and time.monotonic() < deadline:
            time.sleep(0.1)


def _has_told(state: JobState, error: SichuanError) -> bool:
    """Another producer's job is left alone. So is one that has finished, and has no collector."""
    with suppress(Unavailable):
        collector, ending = state.look("collector", CollectorNote)
        has_finished = ending is not None and ending.reason == "finished"
        if state.holder("producer") is None and (collector or not has_finished):
            state.pass_on(error)
        return collector is not None
    return False


class Planner:
    """Only the producer has the input, so it says what becomes of the collector's output."""

    def __init__(self, inputs: Inputs, mode: Mode) -> None:
        self._inputs = inputs
        self._mode = mode
        self.found = inputs.find()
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
            rows = dataset.rows & holdings.unknown
            selected = dataset.select(rows)
            return selected, Plan(selected.job.to_dict(), mode, rows.spans)
        if not self.whole:
            log_reading(self.found)
        return dataset, Plan(dataset.job.to_dict(), mode)


def collect(
    name: str, path: Location, url: str, mode: Mode, wait: float, safe: Callable[[], None]
) -> Summary:
    """`safe` is called once the output is complete, before the producer is told."""
    output = output_at(path)
    OutputLease(output.open_log(), path).outwait(EVERY_ROW)
    with closing(Broker(url)) as broker:
        receiver = Receiver(JobState(broker, name), path, WaitLimit(wait))
        with receiver.lock:
            receiver.take_the_role()
            while True:
                with suppress(InputTouched, OutputChanged):
                    summary, progress = _fill(output, receiver, mode)
                    break
            safe()
            receiver.announce_finish(progress)
        return summary


def _fill(output: Output, receiver: Receiver, mode: Mode) -> tuple[Summary, Progress]:
    stored = output.stored()
    job, plan = receiver.meet_producer(stored, mode)
    with writer_for(output)(output, job, stored) as writer:
        pending = PendingRows(writer, plan.mode, "celery", time.time())
        pending.solve_missing(receiver.receive)
        if plan.mode.retry_unknown and (unknown := unknown_rows(writer)):
            job, plan = receiver.meet_producer(output.stored(), mode, unknown)
            pending.retry(unknown, Ranges(plan.retried), job, receiver.receive)
        summary = pending.finish()
        return summary, pending.final_progress(summary)
