"""What workers are sent, what they may open, and how people watch them."""

import os
import re
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.outputs.parts.part import stamp_of
from sichuan.schemas.release import RELEASE

from support import (
    ANSWERS,
    ENDLESS,
    EXAMPLES,
    free_port,
    lasting,
    results,
    run,
    summary,
    wait_until,
    write,
)
from support.cluster import on_start, patched

slow = pytest.mark.slow


@pytest.mark.slow
def test_a_worker_that_can_open_the_input_is_sent_only_its_name(cluster, sample):
    received = {}
    for name, flags in (("named", ["--read-from", sample[0].parent]), ("sent", [])):
        worker, before = cluster.worker(1, *flags), cluster.bytes_received()
        wait_until(cluster.workers_present)
        run("solve", sample[0], "-o", name, "--broker", cluster.redis.url)
        assert lasting(name).equals(lasting(sample[1]))
        parts = sum(part.stat().st_size for part in Path(name).glob("results.parquet/*"))
        received[name] = cluster.bytes_received() - before - parts
        worker.process.terminate()
        worker.ends()
    assert received["named"] < sample[0].stat().st_size / 10 < received["sent"] / 5


@slow
def test_workers_with_and_without_the_input_serve_one_job(cluster, sample):
    dawdling = patched("time.sleep(0.2)")
    cluster.worker(1, "--read-from", sample[0].parent, **dawdling)
    cluster.worker(**dawdling)
    wait_until(lambda: cluster.workers_present() == 2)
    cluster.start("solve", sample[0], "-o", "out").ends()
    assert len(summary("out")["workers"]) == 2
    assert lasting("out").equals(lasting(sample[1]))


@slow
def test_a_worker_with_another_file_at_that_path_is_sent_the_bytes(cluster):
    other = write("other/b.parquet", ["BB"] * 5).resolve()
    cluster.worker(
        1,
        "--read-from",
        ".",
        **on_start(
            "from sichuan.inputs.chunks.access import ReadAccess\n"
            f"ReadAccess.file = lambda self, _, real=ReadAccess.file: real(self, '{other}')"
        ),
    )
    wait_until(cluster.workers_present)
    cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out").ends()
    assert results("out")["answer"].to_pylist() == ANSWERS


@slow
@pytest.mark.parametrize("flags", [[], ["--read-from", "."]])
def test_one_huge_row_group_is_shared_and_tiny_files_are_gathered(cluster, flags):
    cluster.worker(2, *flags)
    wait_until(lambda: cluster.workers_present() == 2)
    write("huge.parquet", EXAMPLES * 400_000, row_group_size=2_000_000)
    for index in range(2000):
        write(f"tiny/{index:04}.parquet", EXAMPLES)
    for name, copies in (("huge.parquet", 400_000), ("tiny", 2000)):
        cluster.start("solve", name, "-o", f"{name}-out").ends()
        assert results(f"{name}-out")["answer"].to_pylist() == ANSWERS * copies
    assert len(summary("huge.parquet-out")["workers"]) == 2
    assert len(list(Path("tiny-out/results.parquet").glob("part-*"))) < 10


@slow
@pytest.mark.parametrize("engine", ["celery", "threads"])
def test_slow_boards_after_many_easy_ones_are_spread_over_all_workers(compiled, engine):
    """The slow boards must take far longer than the 0.75 s that the last slice may be allowed."""
    deal = "--rules classic --size 6x14 --pairs 42 --kinds 21 --walls 0 --count 60"
    run("generate", "slow.parquet", *deal.split())
    slow_boards = pq.read_table("slow.parquet")["board"].to_pylist()
    write("b.parquet", [["AB"]] * 100_000 + slow_boards)
    flags = ["--rules", "classic", "--playouts", 8000, "--workers", 3, "--engine", engine]
    run("solve", "b.parquet", "-o", "out", *flags)
    shares = pc.value_counts(results("out")["worker"][100_000:]).field("counts").to_pylist()
    assert len(shares) == 3
    assert max(shares) <= 36


@pytest.mark.parametrize(
    "pool", ["prefork", *(pytest.param(pool, marks=slow) for pool in ("threads", "solo"))]
)
def test_a_stock_celery_worker_completes_a_job(cluster, sample, pool):
    cluster.celery("worker", "--pool", pool, "--concurrency", 2)
    cluster.start("solve", sample[0], "-o", "out").ends()
    assert lasting("out").equals(lasting(sample[1]))


def test_a_pool_of_green_threads_is_refused_by_name(cluster):
    assert "the gevent pool cannot" in cluster.celery("worker", "--pool", "gevent").ends(2)


@slow
def test_a_worker_is_replaced_during_a_job(cluster, sample):
    old = cluster.worker(**patched("time.sleep(0.5)"))
    solve = cluster.start("solve", sample[0], "-o", "out")
    wait_until(lambda: cluster.keys("*:lease:*"))
    old.process.terminate()
    old.ends()
    cluster.worker()
    solve.ends()
    assert lasting("out").equals(lasting(sample[1]))


@slow
def test_flower_shows_the_tasks_and_the_worker(cluster, browser):
    url = f"http://127.0.0.1:{(port := free_port())}"
    cluster.celery("flower", "--address=127.0.0.1", f"--port={port}").says("Connected to")
    cluster.worker(1, "--events")
    wait_until(cluster.workers_present)
    cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out").ends()
    page = browser.new_page()
    page.route(lambda asked: not asked.startswith(url), lambda route: route.abort())
    page.goto(f"{url}/tasks")
    page.locator("tbody tr", has_text="sichuan.solve_chunk").get_by_role("link").nth(1).click()
    for words in ("SUCCESS", re.compile(r"out-\w+:\w+.,\s+0,\s+5"), "solved: 5 boards"):
        page.get_by_text(words).first.wait_for()
    page.goto(f"{url}/workers")
    assert "Online" in page.locator("tbody tr", has_text="sichuan@").inner_text()
    page.close()


def test_the_log_and_status_say_what_a_worker_is_doing(cluster):
    worker = cluster.worker()
    cluster.job(write("b.parquet", ["AAAA"]), "out", *ENDLESS, name="nightly")
    worker.says("is solving the job 'nightly'")
    assert all(re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ", s) for s in worker.said.splitlines())
    wait_until(cluster.workers_present)
    (found,) = cluster.status()["workers"]
    assert found["release"] == RELEASE
    assert found["solving"] == [{"job": "nightly", "first": 0, "stop": 1}]
    assert f"{RELEASE}  nightly, rows 0" in run("status", "--broker", cluster.redis.url).stdout


def test_parts_and_the_summary_name_the_release(sample):
    assert summary(sample[1])["releases"] == {RELEASE: 600_000}
    part = next(sample[1].glob("results.parquet/part-*"))
    assert stamp_of(pq.read_metadata(part).metadata)["releases"] == [RELEASE]


@slow
def test_a_worker_reads_a_bucket_with_its_own_credentials(cluster, bucket):
    bucket.put("in/b.parquet", write("b.parquet", EXAMPLES).read_bytes())
    cluster.worker(1, "--read-from", bucket.url("in", "worker:hunter3"))
    wait_until(cluster.workers_present)
    with cluster.redis.client.monitor() as monitor:
        cluster.start("solve", bucket.url("in"), "-o", "out").ends()
        cluster.redis.client.echo("the end")
        commands = "".join(iter(lambda: monitor.next_command()["command"], "ECHO the end"))
    assert results("out")["answer"].to_pylist() == ANSWERS
    assert "s3://levels/in/b.parquet" in commands
    assert "PAR1" in commands
    assert "DBA/C*A/CDB" not in commands.partition("s3://levels/in/b.parquet")[0]
    assert not re.search("hunter|endpoint_override", commands)


def test_a_path_that_is_not_utf_8_goes_through_celery(compiled):
    try:
        (folder := Path(os.fsdecode(b"caf\xe9"))).mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    write("b.parquet", EXAMPLES).rename(folder / "b.parquet")
    sichuan.solve_files(folder, "out", engine="celery", workers=1, wait=20)
    assert results("out")["answer"].to_pylist() == ANSWERS
