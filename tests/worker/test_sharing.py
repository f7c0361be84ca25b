"""The order in which a worker serves the chunks of several jobs."""

import pytest

from sichuan.broker import keys
from sichuan.broker.messages import ProducerNote
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.roles import JobState, RoleLock
from sichuan.broker.sharing import Turns
from sichuan.inputs.chunks.access import ReadAccess
from sichuan.inputs.chunks.chunker import Chunk
from sichuan.inputs.chunks.payload import pack
from sichuan.jobs.inputs import Inputs
from sichuan.schemas.ranges import Ranges
from sichuan.worker.task import ChunkRunner

from support import EXAMPLES, write

SPANS = [(0, 5), (5, 10), (10, 15), (15, 20), (20, 25)]


@pytest.fixture
def submit(broker, compiled):
    dataset = Inputs([str(write("b.parquet", EXAMPLES * 5))]).open()

    def job(name, spans, running=0, **slicing):
        queue = ChunkQueue(broker, keys.job_id(name, "1"))
        for span in spans:
            chunk = Chunk(span, list(dataset.read(Ranges([span]))), **slicing)
            data = pack(chunk, dataset, dataset.job.stamped_schema, by_name=False, compress=False)
            queue.offer(span, queue.blobs.put(data))
        for span in spans[:running]:
            queue.claim(span, "another")
        note = ProducerNote(revision="1", out=spans)
        RoleLock(JobState(broker, name), "producer", "", note).publish()
        return queue

    return job


@pytest.fixture
def runner(broker):
    return ChunkRunner(broker, ReadAccess([]))


def test_a_job_with_nothing_running_goes_ahead_of_chunks_that_were_queued_first(submit, runner):
    hard, small = submit("hard", SPANS, running=2), submit("small", SPANS[:2])
    tasks = [(hard.job, span) for span in SPANS[2:]] + [(small.job, span) for span in SPANS[:2]]
    served = []
    for task in tasks:
        runner.run(*task, "me")
        for queue in (hard, small):
            if delivery := queue.count_results() and queue.next_delivery(1):
                served.append((queue.name, delivery.result.span[0]))
                queue.acknowledge(delivery)
    assert served == [("small", 0), ("small", 5), ("hard", 10), ("hard", 15), ("hard", 20)]


def test_of_two_idle_jobs_the_one_that_just_had_the_worker_for_longer_stands_back(submit, broker):
    hard, small, turns = submit("hard", SPANS), submit("small", SPANS), Turns(broker)

    def next_job():
        (queue, _), *_ = turns.chunks_in_turn(hard.job, SPANS[0])
        return queue.name

    assert next_job() == "hard"
    turns.charge(hard.job, 1000)
    assert next_job() == "small"
    turns.charge(small.job, 1)
    assert next_job() == "small"
    turns.charge(small.job, 2000)
    assert next_job() == "hard"


def test_a_long_chunk_is_handed_back_after_one_slice_if_another_job_has_no_worker(submit, runner):
    long = submit("long", [(0, 25)], slice_rows=2)
    submit("small", SPANS[:1])
    assert runner.run(long.job, (0, 25), "me") == "stopped: 2 boards"
    assert (
        runner.run(long.job, (0, 25), "me")
        == "took rows 0 to 4 of 'small' instead; solved: 5 boards"
    )


@pytest.mark.parametrize(
    ("mine", "rivals", "gives_way"), [(2, 1, False), (3, 1, True), (1, 3, False)]
)
def test_workers_move_until_each_job_has_about_as_many(submit, broker, mine, rivals, gives_way):
    job = submit("mine", SPANS, running=mine).job
    submit("rival", SPANS, running=rivals)
    submit("content", SPANS[:1], running=1)
    assert Turns(broker).must_give_way(job) == gives_way
