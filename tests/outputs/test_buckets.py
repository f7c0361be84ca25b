"""An output in a bucket keeps every promise of one on disk."""

import errno
import json
import os
import signal
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

import sichuan

from support import ANSWERS, ENDLESS, EXAMPLES, THREADS, results, run, wait_until, write
from support.cluster import Command
from support.nights import stormy_nights

OUT = "s3://levels/out"
SOLVE = ["solve", "b.parquet", "-o", OUT, *THREADS]


def answers(bucket):
    return bucket.results("out")["answer"].to_pylist()


@pytest.mark.parametrize(
    "bucket", ["moto", pytest.param("seaweedfs", marks=pytest.mark.slow)], indirect=True
)
def test_shards_fill_it_and_every_command_reads_it(bucket):
    write("b.parquet", EXAMPLES * 2, row_group_size=5)
    assert "rows still missing: 5 to 9" in run(*SOLVE, "--shard", "1/2").stderr
    assert not bucket.names("out/results.parquet/_SUCCESS")
    said = run("solve", "b.parquet", "-o", bucket.url("out"), "--shard", "2/2", *THREADS)
    assert f"{OUT}/summary.json" in said.stdout
    assert answers(bucket) == ANSWERS * 2
    assert bucket.names("out/results.parquet/_SUCCESS")
    assert json.loads(run("stats", OUT, "--json", "--by", "waves").stdout)["solved"] == 8
    run("report", OUT, "-o", "page.html")
    run("export", OUT, "-o", "s3://levels/solved.csv", "--status", "solved")
    assert bucket.get("solved.csv").count(b"\n") == 9
    assert "all correct" in run("verify", "b.parquet", "--results", OUT).stdout
    assert "belongs to another job" in run(*SOLVE, "--bends", 2, code=2).stderr
    assert sorted(os.listdir()) == ["b.parquet", "page.html"]
    assert not any(b"hunter2" in bucket.get(name) for name in bucket.names("out/"))


@pytest.mark.slow
def test_shards_may_start_and_end_together(bucket, compiled, request):
    write("b.parquet", EXAMPLES * 4, row_group_size=5)
    shards = [Command([*SOLVE, "--shard", f"{index}/4"]) for index in range(1, 5)]
    for shard in shards:
        request.addfinalizer(shard.close)
    for shard in shards:
        shard.ends()
    assert answers(bucket) == ANSWERS * 4
    assert bucket.names("out/results.parquet/_SUCCESS")
    assert json.loads(bucket.get("out/summary.json"))["boards"] == 20


def test_a_login_needs_only_what_is_under_the_input_and_the_output(bucket):
    sync = ["solve", "s3://levels/in", "-o", OUT, "--sync", *THREADS]
    bucket.allowed = "in/|out/"
    for board in ("AA", "BB"):
        bucket.put("in/a.txt", board)
        run(*sync)
    assert answers(bucket) == ["B"]
    run("verify", "s3://levels/in", "--results", OUT)
    assert "cannot be read" in run("solve", "s3://levels/other", "-o", "o", code=2).stderr


def test_one_file_may_be_in_a_bucket_too(bucket):
    sichuan.solve_files(
        write("b.parquet", EXAMPLES), Path("s3://levels/r.parquet"), engine="threads"
    )
    files = [name for name in bucket.names("") if not name.endswith("/")]
    assert files == ["r.parquet", "r.report.html", "r.summary.json"]
    Path("r.parquet").write_bytes(bucket.get("r.parquet"))
    assert results("r.parquet")["answer"].to_pylist() == ANSWERS


@pytest.mark.slow
def test_a_resume_costs_a_listing_and_reads_no_part(bucket):
    write("b.parquet", EXAMPLES * 12, row_group_size=5)

    def solve(shard=None):
        return sichuan.solve_files("b.parquet", OUT, engine="threads", shard=shard)

    for shard in range(1, 6):
        solve((shard, 12))
    bucket.requests.clear()
    assert solve().finished
    assert not [
        line for line in bucket.requests if "part-" in line and line.startswith(("GET", "HEAD"))
    ]
    assert answers(bucket) == ANSWERS * 12


def test_a_missing_bucket_or_a_denied_write_is_refused_before_any_solving(bucket):
    write("b.parquet", ["AAAA"])
    said = run("solve", "b.parquet", "-o", "s3://absent/out", *THREADS, *ENDLESS, code=2).stderr
    assert "s3://absent/out" in said
    assert "NoSuchBucket" in said
    denial = {"Effect": "Deny", "Principal": "*", "Action": "s3:PutObject", "Resource": "*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [denial]})
    bucket.s3.put_bucket_policy(Bucket="levels", Policy=policy)
    assert "the store refuses" in run(*SOLVE, *ENDLESS, code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        SOLVE,
        ["solve", "s3://levels/in", "-o", "out"],
        ["stats", OUT],
        ["validate", "s3://levels/a.txt"],
    ],
    ids=["output", "input", "stats", "validate"],
)
def test_a_store_that_is_down_is_exit_code_3(bucket, command):
    write("b.parquet", EXAMPLES)
    bucket.link.cut()
    assert "out of reach" in run(*command, code=3).stderr


@pytest.mark.slow
def test_a_store_that_falls_silent_is_exit_code_3_too(bucket, sample, request):
    with socket.create_server(("127.0.0.1", 0), backlog=100) as silent:
        command = Command(["solve", sample[0], "-o", OUT, *THREADS])
        request.addfinalizer(command.close)
        wait_until(lambda: bucket.names("out/.state/job.json"))
        bucket.link.cut()
        bucket.link.server = SimpleNamespace(socket=silent.getsockname())
        assert "out of reach" in command.ends(3, seconds=90)


@pytest.mark.slow
def test_a_second_command_is_refused_and_a_killed_one_is_succeeded_at_once(bucket, request):
    write("b.parquet", ["AAAA"])
    first = Command([*SOLVE, *ENDLESS])
    request.addfinalizer(first.close)
    wait_until(lambda: bucket.names("out/.state/job.json"))
    for flags in (ENDLESS, ["--overwrite"]):
        assert "another process is writing" in run(*SOLVE, *flags, code=3).stderr
    first.kill()
    assert "took over" in run(*SOLVE, "--overwrite").stderr
    assert len(bucket.names("out/.state/log/")) == 1


@pytest.mark.slow
def test_a_command_that_was_frozen_past_its_lease_writes_no_more(bucket, request):
    run("generate", "b.parquet", "--count", 3_000_000, "--size", "4x4", "--pairs", 4)
    frozen = Command([*SOLVE, "--workers", 3])
    request.addfinalizer(frozen.close)
    wait_until(lambda: bucket.names("out/.state/job.json"))
    frozen.process.send_signal(signal.SIGSTOP)
    assert "took over" in run(*SOLVE, "--workers", 1).stderr
    frozen.process.send_signal(signal.SIGCONT)
    frozen.ends(3)
    assert bucket.results("out")["row"].to_pylist() == list(range(3_000_000))


def test_a_mounted_store_needs_neither_hard_links_nor_the_fsync_of_a_folder(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSYS, "refused")

    def sync_files_only(descriptor, real=os.fsync):
        if os.path.isdir(descriptor):
            raise OSError(errno.EPERM, "refused")
        real(descriptor)

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    monkeypatch.setattr(os, "fsync", sync_files_only)
    sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ANSWERS


@pytest.mark.slow
@pytest.mark.parametrize("bucket", ["moto", "seaweedfs"], indirect=True)
def test_kills_and_outages_in_appends_and_retries_lose_and_double_nothing(bucket, compiled):
    struck = stormy_nights(bucket, faults=12, seed=1)
    assert {fault for fault, _ in struck} == {"kill", "outage"}
