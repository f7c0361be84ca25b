import re
import signal
from pathlib import Path

import pytest

from sichuan.broker import keys

from support import ANSWERS, EXAMPLES, lasting, results, run, wait_until, write
from support.cluster import Cluster, patched


@pytest.mark.slow
def test_roles_start_in_any_order_say_what_they_wait_for_and_leave_only_expiring_keys(cluster):
    collector = cluster.start("collect", "--job", "a:b *", "-o", "out")
    collector.says("waiting for a producer")
    producer = cluster.start("produce", write("b.parquet", EXAMPLES), "--job", "a:b *")
    producer.says("waiting for a worker")
    (job,) = cluster.status()["jobs"]
    assert (job["name"], job["boards"], job["done"], job["chunks_waiting"]) == ("a:b *", 5, 0, 1)
    cluster.worker()
    assert "5 boards collected" in producer.ends()
    collector.ends()
    assert results("out")["answer"].to_pylist() == ANSWERS
    assert "1 live worker" in run("status", "--broker", cluster.redis.url).stdout
    name = "sichuan:job:a%3Ab%20%2A"
    assert sorted(cluster.keys()) == [f"{name}:end", f"{name}:progress"]
    wait_until(lambda: all(cluster.redis.client.ttl(key) != -1 for key in cluster.keys("*")))

    for command in cluster.job("b.parquet", "out", name="a:b *"):
        said = command.ends()
    assert "already finished" in said
    for command in cluster.job(write("c.parquet", ["AA"]), "out", name="a:b *"):
        assert "belongs to another job" in command.ends(2)


@pytest.mark.slow
def test_a_short_job_is_not_starved_by_a_long_one_and_cancel_frees_that_one(cluster, sample):
    cluster.worker(**patched("time.sleep(1.5 * (len(rows) > 5))"))
    long_job = cluster.job(sample[0], "long", name="long")
    wait_until(lambda: cluster.keys("*:lease:*"))
    run("solve", write("b.parquet", EXAMPLES), "-o", "short", "--broker", cluster.redis.url)
    assert results("short")["answer"].to_pylist() == ANSWERS
    assert not Path("long/summary.json").exists()
    run("cancel", "--job", "long", "--broker", cluster.redis.url)
    for command in long_job:
        assert "was cancelled" in command.ends(3)
    wait_until(lambda: all(key.endswith((":end", ":progress")) for key in cluster.keys("*:job:*")))
    assert all(cluster.redis.client.ttl(key) != -1 for key in cluster.keys("*"))
    run("cancel", "--job", "other", "--broker", cluster.redis.url, code=2)
    cluster.worker()
    for command in cluster.job(sample[0], "long", name="long"):
        command.ends()
    assert lasting("long").equals(lasting(sample[1]))


@pytest.mark.slow
def test_waiting_behind_a_live_worker_does_not_count_against_the_limit(cluster):
    stall = (
        "pauses = vars(hook).setdefault('pauses', iter([8, 3]))\n"
        "if batch.options.rules.bends == 2: time.sleep(next(pauses, 600))"
    )
    cluster.worker(**patched(stall))
    cluster.job(write("hard.parquet", ["AA"] * 50), "hard", "--rules", "classic", name="hard")
    wait_until(lambda: cluster.keys("*:lease:*"))
    small = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "small", "--wait", 3)
    assert "busy with other jobs" in small.ends()
    wait_until(lambda: all((job["done"] or 0) > 1 for job in cluster.status()["jobs"]))
    (hard,) = (job for job in cluster.status()["jobs"] if job["name"] == "hard")
    assert (hard["done"], hard["state"]) == (2, "running")
    assert 0 < hard["boards_per_second"] < 1
    assert re.search(r"hard +running +2 +50 +0\.\d+ +\d+ min", cluster.start("status").ends())


@pytest.mark.parametrize(
    ("arguments", "missing"),
    [
        (["produce", "b.parquet", "--job", "j"], "a collector"),
        (["collect", "--job", "j", "-o", "out"], "a producer"),
        (["solve", "b.parquet", "-o", "out"], "a worker"),
        (["solve", "b.parquet", "-o", "out"], "Redis"),
        (["worker", "--workers", 1], "Redis"),
    ],
)
def test_waiting_ends_with_exit_code_3(cluster, arguments, missing):
    write("b.parquet", EXAMPLES)
    if missing == "Redis":
        cluster.redis.kill()
    assert f"of waiting for {missing}" in cluster.start(*arguments, "--wait", 2).ends(3)


@pytest.mark.slow
def test_a_stalled_collector_bounds_what_redis_holds(cluster):
    write("b.parquet", EXAMPLES * 400_000, row_group_size=40_000)
    producer, collector = cluster.job("b.parquet", "out")
    wait_until(lambda: cluster.keys("*:chunk:*"))
    collector.process.send_signal(signal.SIGSTOP)
    said_at_the_start = producer.said.count("waiting for a collector")
    cluster.worker()
    wait_until(lambda: producer.said.count("waiting for a collector") > said_at_the_start)
    (job,) = cluster.status()["jobs"]
    assert (job["chunks_waiting"], job["chunks_solving"]) == (0, 0)
    assert 0 < job["chunks_to_collect"] <= 5
    collector.process.send_signal(signal.SIGCONT)
    producer.ends()
    assert results("out")["answer"].to_pylist() == ANSWERS * 400_000


def test_an_output_has_one_writer(cluster):
    cluster.job(write("b.parquet", EXAMPLES), "out")
    wait_until(lambda: cluster.keys("*:chunk:*"))
    for command in (["collect", "--job", "other"], ["solve", "b.parquet"]):
        assert "another process is writing" in cluster.start(*command, "-o", "out").ends(3)


@pytest.mark.slow
def test_a_job_name_has_one_producer_and_one_collector(cluster):
    first = cluster.job(write("a.parquet", ["AA"]), "out")
    first[0].says("waiting for a worker")
    second = cluster.job(write("b.parquet", ["BB"]), "elsewhere")
    assert "already has a producer" in second[0].ends(2)
    assert "already has a collector" in second[1].ends(2)
    cluster.worker()
    for command in first:
        command.ends()
    assert results("out")["answer"].to_pylist() == ["A"]


@pytest.mark.slow
def test_a_worker_of_another_protocol_says_so(cluster, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from sichuan.broker import keys\n"
        "keys.PROTOCOL, keys.QUEUE, keys.WORKER_INFO = 99, '99:tasks', 'sichuan:99:workers'\n"
        "keys.TASKS = 'sichuan:99:tasks'"
    )
    worker = cluster.worker(PYTHONPATH=str(tmp_path))
    solve = cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out")
    worker.says(f"it speaks protocol {keys.PROTOCOL} and this worker speaks 99")
    solve.says(f"speak protocol 99, not {keys.PROTOCOL}")
    assert [worker["compatible"] for worker in cluster.status()["workers"]] == [False]


@pytest.mark.slow
def test_passwords_appear_nowhere(compiled, tmp_path):
    with Cluster(password="hunter2") as cluster:
        url, boards = cluster.redis.url, write("b.parquet", EXAMPLES)
        worker = cluster.worker()
        said = [cluster.start("solve", boards, "-o", "out").ends()]
        assert "hunter2" not in str([child.cmdline() for child in worker.children()])
        said.append(run("status", "--broker", url.replace("hunter2", "hunter22"), code=2).stderr)
        said += [
            run("status", "--broker", bad, code=2).stderr
            for bad in ("rdis://:hunter2@x", ":hunter2@x", "redis://:hunter2/x@y")
        ]
        said.append(run("status", "--broker", url, url, code=2).stderr)
        cluster.redis.kill()
        said.append(run("status", "--broker", url, code=3).stderr)
        worker.says("waiting for Redis")
        assert "hunter2" not in str([*said, worker.said])
    assert not any(
        b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )
