"""Redis as people run it: shared with other programs, replicated, restricted, far away or old."""

import shlex
import subprocess
from pathlib import Path

import pytest

import sichuan
from sichuan.broker.server import require_server

from support import (
    ANSWERS,
    EXAMPLES,
    ROOT,
    free_port,
    lasting,
    results,
    run,
    summary,
    wait_until,
    write,
)
from support.cluster import Cluster, patched

slow = pytest.mark.slow
# Redis 6.0 lacks these two.
OLD = ["--rename-command", "BLMOVE", "", "--rename-command", "GETDEL", ""]


def user(rules):
    return ["--user", "limited", "on", ">pw", *rules.split()]


def as_limited(cluster):
    return cluster.redis.url.replace("://", "://limited:pw@")


def test_one_process_runs_one_job_after_another(cluster):
    cluster.worker()
    for out in ("first", "second"):
        sichuan.solve_files(write("b.parquet", EXAMPLES), out, broker=cluster.redis.url)
        assert results(out)["answer"].to_pylist() == ANSWERS


@pytest.mark.parametrize("backend", [pytest.param(None, marks=slow), "django-db"])
def test_the_celery_variables_of_another_program_are_ignored(cluster, backend):
    theirs = cluster.other_redis()
    Path("their_config.py").write_text("raise SystemExit('this is not for sichuan')")
    names = ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND")
    environment = {f"CELERY_{name}": f"redis+socket://{theirs.socket}" for name in names}
    environment |= {"CELERY_CONFIG_MODULE": "their_config", "PYTHONPATH": str(Path.cwd())}
    environment |= {"CELERY_LOADER": "their_config:Loader"}
    if backend:
        environment["CELERY_RESULT_BACKEND"] = backend
    before = theirs.client.info("stats")["total_connections_received"]
    boards = write("b.parquet", EXAMPLES)
    cluster.start("solve", boards, "-o", "out", "--workers", 1, **environment).ends()
    assert results("out")["answer"].to_pylist() == ANSWERS
    assert theirs.client.info("stats")["total_connections_received"] == before


@slow
def test_a_job_runs_on_redis_6_2(compiled, needs, monkeypatch):
    if not (folder := ROOT / "build" / "redis-6.2" / "bin").is_dir():
        needs.lacks("Redis 6.2 is not installed under build/redis-6.2")
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    with Cluster() as cluster:
        assert cluster.redis.client.info()["redis_version"].startswith("6.2.")
        cluster.worker(1, "--events")
        for command in cluster.job(write("b.parquet", EXAMPLES), "out"):
            command.ends()
        assert [job["state"] for job in cluster.status()["jobs"]] == ["finished"]
    assert results("out")["answer"].to_pylist() == ANSWERS


@slow
def test_tls_takes_a_url_as_celery_users_write_it(compiled, needs, tmp_path):
    needs("openssl")
    subprocess.run([ROOT / "docker" / "make-tls.sh", "127.0.0.1"], check=True, capture_output=True)
    port, files = free_port(), [f"{tmp_path}/tls/redis.{ending}" for ending in ("crt", "key")]
    tls = ["--tls-port", str(port), "--bind", "127.0.0.1", "--tls-auth-clients", "no"]
    with Cluster(*tls, "--tls-cert-file", files[0], "--tls-key-file", files[1]):
        url = f"rediss://127.0.0.1:{port}?ssl_cert_reqs=CERT_REQUIRED"
        assert "CERTIFICATE_VERIFY_FAILED" in run("status", "--broker", url, code=3).stderr
        flags = ["--workers", 1, "--broker", f"{url}&ssl_ca_certs={files[0]}"]
        run("solve", write("b.parquet", EXAMPLES), "-o", "out", *flags)
    assert results("out")["answer"].to_pylist() == ANSWERS


@slow
def test_every_role_follows_a_failover(cluster, sample):
    address, successor = cluster.link(), cluster.other_redis()
    way = {"SICHUAN_BROKER": address.url}
    cluster.worker(**way, **patched("time.sleep(0.3)"))
    roles = [
        cluster.start("produce", sample[0], "--job", "j", **way),
        cluster.start("collect", "--job", "j", "-o", "out", **way),
    ]
    wait_until(lambda: cluster.keys("*:lease:*"))
    # Connections that are open stay with the old primary.
    cluster.redis.client.replicaof("127.0.0.1", cluster.link(successor).port)
    address.server = successor
    for command in roles:
        command.ends()
    assert cluster.redis.client.info("errorstats")["errorstat_READONLY"]["count"] > 0
    assert lasting("out").equals(lasting(sample[1]))


def test_the_documented_acl_is_enough(compiled):
    with Cluster(*user("~sichuan:* &* +@all -@dangerous")) as cluster:
        way = {"SICHUAN_BROKER": as_limited(cluster)}
        cluster.worker(1, "--events", **way)
        cluster.start("solve", write("b.parquet", EXAMPLES), "-o", "out", **way).ends()
        assert "1 live worker" in cluster.start("status", **way).ends()
        # The libraries do without these two. Redis 6.2 counts all of CLIENT as dangerous.
        assert {entry["object"] for entry in cluster.redis.client.acl_log()} <= {"info", "client"}
    assert results("out")["answer"].to_pylist() == ANSWERS


@slow
@pytest.mark.parametrize("role", ["solve", "worker"])
def test_a_job_finishes_over_two_megabits_a_second(cluster, role):
    run("generate", "b.parquet", "--count", 150_000 if role == "worker" else 80_000)
    run("solve", "b.parquet", "-o", "expected", "--engine", "threads")
    slowly = {role: {"SICHUAN_BROKER": cluster.link(bytes_per_second=250_000).url}}
    cluster.worker(**slowly.get("worker", {}))
    wait_until(cluster.workers_present)
    cluster.start("solve", "b.parquet", "-o", "out", "--wait", 10, **slowly.get("solve", {})).ends()
    assert lasting("out").equals(lasting("expected"))


@slow
@pytest.mark.parametrize(
    "options",
    [
        ["--proto-max-bulk-len", "1mb", "--client-query-buffer-limit", "1mb"],
        ["--maxmemory", "6mb"],
        ["--maxmemory", "6mb", "--maxmemory-policy", "volatile-lru"],
    ],
    ids=["short values", "little memory", "evicting"],
)
def test_a_job_finishes_on_a_small_redis(sample, options):
    with Cluster(*options) as cluster:
        cluster.worker()
        cluster.start("solve", sample[0], "-o", "out").ends()
    assert lasting("out").equals(lasting(sample[1]))


@pytest.mark.parametrize(
    ("options", "url", "words"),
    [
        (OLD, "{}", "use Redis 6.2 or later"),
        (["--cluster-enabled", "yes"], "{}", "is in cluster mode"),
        (user("~sichuan:* &* +@all -eval"), "{limited}", "'eval'"),
        (user("~sichuan:* &* +@all -@transaction"), "{limited}", "'multi'"),
        (user("~other:* &* +@all"), "{limited}", "denies something that sichuan needs"),
        ([], "{}?db=99", "no such database"),
    ],
    ids=["6.0", "cluster mode", "denied command", "no transactions", "denied keys", "database"],
)
def test_an_unfit_redis_is_refused_by_name(options, url, words):
    write("b.parquet", EXAMPLES)
    with Cluster(*options) as cluster:
        flags = ["--broker", url.format(cluster.redis.url, limited=as_limited(cluster))]
        for command in ("solve b.parquet -o out", "worker", "collect --job j -o out"):
            assert words in run(*command.split(), *flags, "--wait", 20, code=2).stderr


def test_a_plain_solve_runs_in_threads_if_the_installed_redis_is_too_old(compiled, monkeypatch):
    (old := Path("redis-server")).write_text(
        f'#!/bin/sh\nexec {require_server()} "$@" {shlex.join(OLD)}\n'
    )
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    said = run("solve", write("b.parquet", EXAMPLES), "-o", "out").stderr
    assert "--engine threads" in said
    assert "6.2 or later" in said
    assert summary("out")["engine"] == "threads"


@slow
def test_a_redis_too_small_for_the_list_of_files_is_named_as_the_cause(compiled):
    Path("in").mkdir()
    for index in range(4000):
        Path(f"in/{index:0200}.txt").write_text("AA")
    with Cluster("--maxmemory", "3500000") as cluster:
        producer = cluster.start("produce", "in", "--job", "j", "--wait", 30)
        producer.says("waiting for a collector")
        assert "maxmemory" in cluster.start("collect", "--job", "j", "-o", "out", "--wait", 5).ends(
            3
        )
