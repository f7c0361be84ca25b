"""Following a job from outside: its name, state, metrics and logs."""

import json
import signal
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

import sichuan
from sichuan.broker.messages import CollectorNote
from sichuan.broker.roles import JobState, RoleLock
from sichuan.collector.receiver import collector_identity
from sichuan.schemas.jobs.rate import Rate
from sichuan.schemas.results import STATUSES

from support import ENDLESS, EXAMPLES, THREADS, free_port, run, save, summary, wait_until, write
from support.cluster import patched

# Rows from 5 on wait until the test lets them go.
HELD = "while rows[0] >= 5 and not os.path.exists('go'): time.sleep(0.02)"


def job_named(cluster, name):
    return wait_until(lambda: sichuan.status(cluster.redis.url).job(name))


def scrape(port):
    with urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        families = list(text_string_to_metric_families(page.read().decode()))
    assert all(family.name.startswith("sichuan_") for family in families)
    samples = (sample for family in families for sample in family.samples)
    return {(s.name.removeprefix("sichuan_"), *s.labels.values()): s.value for s in samples}


def test_the_metrics_follow_a_job_and_end_as_its_summary(cluster):
    name, port = 'a "b"\n\\', free_port()
    server = cluster.start("status", "--metrics-port", port)
    cluster.worker(**patched(HELD))
    write("in/1.parquet", [*EXAMPLES[:4], "A?"])
    run("solve", "in", "-o", "out", *THREADS)
    write("in/2.parquet", EXAMPLES)
    solve = cluster.start("solve", "in", "-o", "out", "--append", "--job", name)
    server.says("serving the metrics")
    (listening,) = (c for c in psutil.Process(server.process.pid).net_connections() if not c.raddr)
    assert listening.laddr.ip == "127.0.0.1"

    wait_until(lambda: scrape(port).get(("job_chunks", name, "solving")))
    wait_until(lambda: scrape(port)["workers", "busy"] and job_named(cluster, name).done)
    during = scrape(port)
    assert [during["job_boards_done", name, status] for status in STATUSES] == [3, 1, 1, 0]
    assert (during["job_state", name, "running"], during["job_boards", name]) == (1, 10)

    save("go", "")
    solve.ends()
    after, figures = scrape(port), summary("out")
    assert [after["job_boards_done", name, s] for s in STATUSES] == [figures[s] for s in STATUSES]
    assert after["job_boards", name] == figures["boards"] == 10
    assert after["job_boards_per_second", name] == figures["boards_per_second"]
    assert (after["job_state", name, "finished"], after["job_state", name, "running"]) == (1, 0)
    assert after["job_eta_seconds", name] == 0

    assert "choose another --metrics-port" in cluster.start(*server.arguments).ends(2)
    cluster.redis.kill()
    assert scrape(port) == {("redis_up",): 0}
    server.process.terminate()
    server.ends()


def test_a_named_job_is_followed_to_each_of_its_three_ends(cluster):
    url, boards = cluster.redis.url, write("b.parquet", EXAMPLES)
    with pytest.raises(sichuan.SichuanError, match="there is no job 'nightly'"):
        sichuan.cancel("nightly", url)

    def start():
        solve = cluster.start("solve", boards, "-o", "out", "--job", "nightly")
        wait_until(lambda: job_named(cluster, "nightly").chunks_waiting)
        assert job_named(cluster, "nightly").state == "running"
        return solve

    solve = start()
    assert sichuan.cancel("nightly", url)
    solve.ends(3)
    assert job_named(cluster, "nightly").state == "cancelled"

    solve = start()
    broken = cluster.worker(**patched("raise MemoryError('no room')"))
    solve.ends(3)
    failed = job_named(cluster, "nightly")
    assert (failed.state, failed.done, failed.eta_seconds) == ("failed", 0, None)
    assert "MemoryError: no room" in failed.message
    broken.kill()

    solve = start()
    cluster.worker()
    wait_until(lambda: job_named(cluster, "nightly").state == "finished")
    assert summary("out")["boards"] == 5
    solve.ends()
    assert not sichuan.cancel("nightly", url)
    (job,) = cluster.status()["jobs"]
    assert (job["state"], job["done"], job["solved"], job["impossible"]) == ("finished", 5, 4, 1)
    assert cluster.redis.client.ttl("sichuan:job:nightly:end") > 23 * 3600


def test_every_run_into_one_output_has_one_name_and_counts_its_own_workers(cluster):
    url = cluster.redis.url
    cluster.worker()
    write("in/1.parquet", EXAMPLES)
    sichuan.solve_files("in", "out", engine="threads")
    for number, output in enumerate(["out", "in/../out"], 2):
        write(f"in/{number}.parquet", EXAMPLES)
        said = run("solve", "in", "-o", output, "--append", "--broker", url).stdout
    assert "(celery, 1 worker)" in said
    assert len(summary("out")["workers"]) == 2
    sichuan.solve_files("in", "other/out", broker=url)
    sichuan.solve_files("in", "out", broker=url, job="nothing to do")
    with pytest.raises(sichuan.SichuanError):
        sichuan.solve_files("missing", "out", broker=url, job="no input")
    jobs = [(job.name[:4], job.state, job.done) for job in sichuan.status(url).jobs]
    finished = ("out-", "finished", 15)
    assert jobs == [("no i", "failed", None), ("noth", "finished", 15), finished, finished]


@pytest.mark.slow
@pytest.mark.parametrize(("how", "state"), [("SIGTERM", "cancelled"), ("SIGKILL", "failed")])
def test_a_job_whose_command_is_ended_does_not_stay_running(cluster, how, state):
    solve = cluster.start(
        "solve", write("b.parquet", ["AAAA"]), "-o", "out", "--job", "j", *ENDLESS
    )
    wait_until(lambda: job_named(cluster, "j").chunks_waiting)
    solve.process.send_signal(signal.Signals[how])
    wait_until(lambda: job_named(cluster, "j").state != "running")
    assert job_named(cluster, "j").state == state


def test_each_role_logs_one_json_object_a_line(cluster):
    flags = ["--log-format", "json"]
    worker = cluster.worker(1, *flags)
    worker.says("serving")
    boards = write("b.parquet", EXAMPLES)
    broker = ["--broker", cluster.redis.url, *flags]
    said = run("solve", boards, "-o", "out", "--job", "j", *broker).stderr
    said += run("produce", "no\nfile", "--job", "p", *broker, code=2).stderr
    said += run("collect", "--job", "c", "-o", "new", "--wait", 0.2, *broker, code=3).stderr
    said += run("collect", "--job", "c", *broker, code=2).stderr
    lines = list(map(json.loads, (said + worker.said).splitlines()))
    assert all(line["time"].endswith("+00:00") and line["message"] for line in lines)
    assert {(line["role"], line.get("job"), line["level"]) for line in lines} >= {
        ("solve", "j", "info"),
        ("producer", "p", "error"),
        ("collector", "c", "error"),
        ("worker", "j", "info"),
    }


def test_the_time_left_forgets_the_start_and_follows_a_change_of_pace():
    now, done = 0, 500
    rate = Rate(done, clock=lambda: now)
    assert rate.seconds_for(1000) is None
    for seconds, per_second in ((5, 0), (25, 10), (90, 40)):
        for _ in range(seconds):
            now, done = now + 1, done + per_second
            rate.update(done)
        assert rate.seconds_for(1000) == (1000 / per_second if per_second else None)


def test_a_job_is_listed_and_can_be_cancelled_while_it_reads_its_input(cluster):
    url, boards = cluster.redis.url, write("b.parquet", EXAMPLES)
    sichuan.solve_files(boards, "out", engine="threads")
    sichuan.solve_files(boards, "out", broker=url, job="j")
    waiting = (
        "import os, time\ndef read(path):\n    while not os.path.exists('go'): time.sleep(0.02)"
    )
    adapter = save("slow.py", waiting + "\n    yield {'board': 'AA'}")
    flags = ["--job", "j", "--overwrite", "--adapter", adapter]
    solve = cluster.start("solve", save("a.txt", "AA"), "-o", "out", *flags)
    wait_until(lambda: job_named(cluster, "j").state == "running")
    assert job_named(cluster, "j").done is None
    assert sichuan.cancel("j", url)
    save("go", "")
    assert "was cancelled" in solve.ends(3)
    assert (job_named(cluster, "j").state, summary("out")["boards"]) == ("cancelled", 5)


def test_a_rerun_that_has_nothing_left_to_do_finishes_a_killed_runs_job(broker, server):
    sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads")
    identity = collector_identity(Path("out"))
    RoleLock(JobState(broker, "j"), "collector", identity, CollectorNote()).publish()
    sichuan.solve_files("b.parquet", "out", broker=server.url, job="j")
    assert sichuan.status(server.url).job("j").state == "finished"


@pytest.mark.slow
def test_shards_are_jobs_of_their_own_and_a_waiting_collector_keeps_its_name(cluster):
    boards = write("b.parquet", EXAMPLES * 2, row_group_size=5)
    shards = [
        cluster.start("solve", boards, "-o", "out", "--job", "s", "--shard", f"{n}/2")
        for n in (1, 2)
    ]
    cluster.worker()
    for shard in shards:
        shard.ends()
    jobs = [(job["name"], job["state"], job["done"]) for job in cluster.status()["jobs"]]
    assert jobs == [("s-1of2", "finished", 5), ("s-2of2", "finished", 5)]
    cluster.start("collect", "--job", "c", "-o", "a").says("waiting for a producer")
    assert "already has a collector" in cluster.start(
        "solve", boards, "-o", "b", "--job", "c"
    ).ends(2)
    assert job_named(cluster, "c").state == "running"


def test_a_finished_job_stays_finished_until_a_collector_asks_for_it_again(cluster):
    def state():
        return sichuan.status(cluster.redis.url).job("j").state

    cluster.worker()
    produce = ["produce", write("b.parquet", ["AA"]), "--job", "j"]
    for out in ("out", "again"):
        producer = cluster.start(*produce)
        cluster.start("collect", "--job", "j", "-o", out).ends()
        producer.ends()
        cluster.start(*produce, "--wait", 0.2).ends(3)
        cluster.start(*produce, "--keep", "nope").ends(2)
        assert state() == "finished"
    write("b.parquet", ["BB"])
    cluster.start(*produce, "--wait", 0.2).ends(3)
    assert state() == "failed"


@pytest.mark.parametrize("flags", [["--keep", "nope"], ["--rules", "nope"], ["--nope"]])
def test_a_producer_that_cannot_start_tells_a_collector_that_comes_later(cluster, flags):
    file = write("b.parquet", ["AA"])
    producer = cluster.start("produce", file, "--job", "j", "--tell-collector", *flags)
    wait_until(lambda: sichuan.status(cluster.redis.url).job("j"))
    assert "nope" in cluster.start("collect", "--job", "j", "-o", "out").ends(2)
    producer.ends(2)
