"""The keys of a job, on a real Redis, with no process of ours."""

import random

import pytest

from sichuan.broker import keys
from sichuan.broker.connection import Unavailable
from sichuan.broker.messages import CollectorNote, Ending, ProducerNote
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.roles import Ended, JobState, RoleLock
from sichuan.schemas.errors import JobError, OutputError
from sichuan.schemas.jobs.chunks import ChunkResult
from sichuan.worker.renewal import Renewer

SPAN = (10, 20)


def offered(queue, data=b"boards"):
    queue.offer(SPAN, queue.blobs.put([data]))
    return queue


def whereabouts(queue):
    survey = queue.survey([SPAN])
    places = {"waiting": survey.waiting, "leased": survey.leases, "results": survey.results}
    return [name for name, spans in places.items() if SPAN in spans]


def test_a_chunk_is_somewhere_at_every_step_and_leaves_no_key(queue, server):
    assert whereabouts(offered(queue)) == ["waiting"]
    lease = queue.claim(SPAN, "one")
    assert (whereabouts(queue), queue.blobs.take(lease.blob)) == (["leased"], b"boards")
    queue.deliver(ChunkResult(SPAN, 1.0), b"part")
    assert whereabouts(queue) == ["leased", "results"]
    queue.release(lease, "solved")
    delivery = queue.next_delivery(timeout=1)
    assert (whereabouts(queue), queue.blobs.take(delivery.blob)) == (["results"], b"part")
    queue.acknowledge(delivery)
    assert (whereabouts(queue), server.client.keys()) == ([], [])


def test_a_doubled_task_finds_nothing_to_do(queue):
    lease = offered(queue).claim(SPAN, "one")
    assert queue.claim(SPAN, "two") is None
    queue.release(lease, "solved")
    assert queue.claim(SPAN, "two") is None
    assert whereabouts(queue) == []


def test_a_handback_reaches_the_producer_once(queue):
    queue.release(offered(queue).claim(SPAN, "one"), "raised", "KeyError")
    (found,) = queue.survey([SPAN]).handbacks
    assert (found.lease.worker, found.outcome, found.error) == ("one", "raised", "KeyError")
    assert queue.survey([SPAN]).handbacks == []


def test_every_key_expires(queue, server):
    lease = offered(queue).claim(SPAN, "one")
    queue.offer((20, 30), queue.blobs.put([b"more"]))
    queue.deliver(ChunkResult(SPAN, 1.0), b"part")
    queue.wake_producer()
    assert len(server.client.keys()) == 7
    assert all(0 < server.client.ttl(key) <= keys.DATA_SECONDS for key in server.client.scan_iter())
    assert Renewer(queue, lease).renew()


def test_a_lease_is_not_renewed_once_its_job_has_ended(queue, broker):
    lease = offered(queue).claim(SPAN, "one")
    JobState(broker, queue.name).end(Ending("cancelled"))
    assert not Renewer(queue, lease).renew()


def test_what_a_worker_hands_in_after_the_end_leaves_no_key(queue, broker, server):
    lease = offered(queue).claim(SPAN, "one")
    JobState(broker, queue.name).abort(Ending("cancelled"))
    queue.deliver(ChunkResult(SPAN, 1.0), b"part")
    for outcome in ("solved", "stopped"):
        queue.release(lease, outcome)
    assert server.client.keys("sichuan:job:*") == [b"sichuan:job:job:end"]


def test_the_late_news_of_an_earlier_run_does_not_end_this_one(broker):
    state = JobState(broker, "job")
    (producer := RoleLock(state, "producer", "", ProducerNote(revision="2"))).publish()
    state.end(Ending("finished", "1"))
    assert producer.meet("collector", CollectorNote) == (None, None)
    assert state.look("producer", ProducerNote)[1] is None


def test_a_blob_comes_back_whole_in_small_blocks_or_not_at_all(queue, server):
    data = random.Random(1).randbytes(3_000_000)
    blob = queue.blobs.put([data[:5], memoryview(data)[5:]])
    assert max(map(server.client.strlen, queue.blobs.keys_of(blob))) <= 1 << 19
    assert queue.blobs.take(blob) == data
    server.client.delete(queue.blobs.keys_of(blob := queue.blobs.put([data]))[2])
    with pytest.raises(Unavailable, match="lost"):
        queue.blobs.take(blob)
    assert server.client.keys() == []


def test_a_restarted_role_takes_over_and_a_stranger_waits(broker):
    state = JobState(broker, "job")
    first, again, stranger = (
        RoleLock(state, "producer", identity, ProducerNote(rows=rows))
        for rows, identity in enumerate(["here", "here", "elsewhere"])
    )
    first.publish()
    with pytest.raises(Unavailable, match="an earlier producer"):
        stranger.publish()
    again.publish()
    with pytest.raises(JobError, match="taken over"):
        first.publish()
    assert state.look("producer", ProducerNote)[0].rows == 1


def test_one_role_learns_why_the_other_stopped(broker):
    state = JobState(broker, "job")
    (producer := RoleLock(state, "producer", "", ProducerNote())).publish()
    (collector := RoleLock(state, "collector", "", CollectorNote())).publish()
    with pytest.raises(OutputError), collector:
        raise OutputError("out belongs to another job")
    with pytest.raises(Ended, match="stopped: out belongs") as raised:
        producer.meet("collector", CollectorNote)
    assert raised.value.exit_code == 2


def test_a_job_name_is_never_a_pattern(broker):
    offered(ChunkQueue(broker, keys.job_id("ab", "1")))
    for name in ("*", "a?", "ab:1", "[a]b"):
        JobState(broker, name).clear()
    assert len(broker.find_keys(keys.of_job("ab", "*"))) == 2


@pytest.mark.parametrize(
    ("revision", "renewals"), [("1", 30), ("2", 1), (None, keys.LEASE_SECONDS - 1)]
)
def test_a_lease_soon_ends_once_its_job_is_replaced_or_left(queue, broker, revision, renewals):
    if revision:
        RoleLock(JobState(broker, "job"), "producer", "", ProducerNote(revision=revision)).publish()
    lease = offered(queue).claim(SPAN, "one")
    renewer = Renewer(queue, lease)
    assert [renewer.renew() for _ in range(30)].count(True) == renewals
