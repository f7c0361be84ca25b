"""The chunks that are out, on a real Redis, with the test in the place of workers and collector."""

from contextlib import closing

import pytest

from sichuan.broker import keys, roster
from sichuan.broker.messages import WorkerInfo
from sichuan.broker.tasks import TaskSender
from sichuan.jobs.inputs import Inputs
from sichuan.producer.window import Window
from sichuan.producer.workers import Workers
from sichuan.schemas.jobs.chunks import ChunkResult, Pace
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import Rules

from support import write

ROWS = Ranges([(0, 1000)])
TEN_A_SECOND = Pace(boards=100, seconds=10)


@pytest.fixture
def window(broker, queue, tmp_path):
    profile = Profile(solve=SolveOptions(Rules.named("classic")))
    dataset = Inputs([str(write("b.parquet", ["AA"] * ROWS.size))], lambda _: profile).open()
    roster.announce_worker(broker, WorkerInfo("one", "0", 2, (str(tmp_path),)))
    workers = Workers(broker, starting=0)
    workers.refresh()
    with closing(TaskSender(broker)) as tasks:
        yield Window(dataset, queue, tasks, workers, pulse=lambda: None)


def step(window, needed=ROWS, pace=TEN_A_SECOND):
    """What waits after one round of the producer."""
    window.reconcile(window.survey(), needed)
    while window.has_room:
        window.send_next(pace)
    return sorted(window.survey().waiting)


def test_two_workers_get_four_chunks_and_a_fifth_when_one_is_delivered(window, queue, server):
    first, *others = step(window)
    assert (len(others), server.client.llen(keys.TASKS)) == (3, 4)
    lease = queue.claim(first, "one")
    assert step(window) == others
    queue.deliver(ChunkResult(first, 1.0), b"part")
    queue.release(lease, "solved")
    *same, fifth = step(window)
    assert (same, fifth[0]) == (others, others[-1][1])


def test_parts_that_nobody_collects_close_the_window(window, queue):
    delivered = 0
    while waiting := step(window):
        lease = queue.claim(waiting[0], "one")
        queue.deliver(ChunkResult(lease.span, 1.0), b"part")
        queue.release(lease, "solved")
        delivered += 1
    assert delivered == 8


def test_only_the_rows_that_a_worker_did_not_deliver_go_out_again(window, queue):
    (_, stop), *others = step(window)
    lease = queue.claim((0, stop), "one")
    queue.deliver(ChunkResult((0, 7), 1.0), b"part")
    queue.release(lease, "stopped")
    (first, end), *same = step(window)
    assert (first, same) == (7, others)
    assert end <= stop


def test_chunks_that_redis_lost_go_out_again(window, server):
    sent = step(window)
    server.client.flushall()
    again = step(window)
    assert len(again) == len(sent)
    assert not Ranges(again) - sent


def test_a_chunk_that_is_no_longer_needed_is_withdrawn(window, queue):
    first, *_ = step(window)
    assert first not in step(window, ROWS - [first])
    assert queue.claim(first, "one") is None


def test_a_task_is_replaced_only_when_it_is_missing_twice(window, server):
    step(window)
    server.client.rpop(keys.TASKS)
    lengths = []
    for _ in range(3):
        window.keep_waiting(window.survey())
        lengths.append(server.client.llen(keys.TASKS))
    assert lengths == [3, 4, 4]


def test_rows_that_a_worker_could_not_open_are_sent_as_data(window, queue):
    def names_the_file(span):
        lease = queue.claim(span, "one")
        data = bytes(queue.blobs.take(lease.blob))
        queue.release(lease, "unreadable", "no such file")
        return b"_Named" in data

    quick = Pace(boards=1e6, seconds=1e6 / 3000)
    assert [names_the_file(step(window, pace=quick)[0]) for _ in range(2)] == [True, False]


def test_making_room_takes_back_what_waits_and_leaves_what_is_leased(window, queue, server):
    first, *others = step(window)
    queue.claim(first, "one")
    window.make_room()
    survey = window.survey()
    assert (survey.waiting, list(survey.leases)) == (set(), [first])
    assert len(server.client.keys("*:blob:*:0")) == 1
    assert step(window) == others
