"""The secret of a URL is in no file and no message, whichever command is given it."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from sichuan.cli import sichuan as command_line

from support import THREADS, save, snapshot
from support.cluster import Command, Redis
from support.forked import run_forked
from support.interview import answer

SECRET = "hunter2"


@pytest.mark.parametrize(
    "login", [f"key:{SECRET}", pytest.param(f"key:a/{SECRET}+b", marks=pytest.mark.slow)]
)
def test_no_command_writes_or_prints_a_secret(bucket, login, compiled):
    def url(key):
        return bucket.url(key, login)

    bucket.put("pack/a.txt", "AB/BA\n")
    save("mine.deals.toml", f'count = 1\nsolvable = "all"\nlayout = "{url("absent.txt")}"')
    with closing(Redis(password=SECRET)) as redis:
        job = ["--job", "j", "--broker", redis.url]
        worker = Command(["worker", "--workers", 1, *job[2:], "--read-from", url("in")])
        commands = [
            (0, "generate", url("in/a.parquet"), "--count", 3),
            (0, "generate", "b.txt", "--count", 1, "--layout", url("pack/a.txt")),
            (0, "solve", url("in"), "-o", url("out"), "--sync", *job),
            (0, "solve", url("in"), "-o", "one.parquet", "--json", *THREADS),
            (0, "solve", url("in"), "-o", "local", "--sync", "--dry-run"),
            (3, "produce", url("in"), *job, "--wait", 0.1),
            (2, "produce", url("in"), *job, url("x"), "--rules", url("x")),
            (3, "collect", "-o", url("other"), *job, "--wait", 0.1),
            (0, "status", "--json", *job[2:]),
            (0, "cancel", *job),
            (0, "verify", url("in"), "--results", url("out"), "--json"),
            (0, "stats", url("out"), "--json"),
            (0, "report", url("out"), "-o", url("page.html")),
            (0, "export", url("out"), "-o", url("rows.csv")),
            (0, "explain", url("pack/a.txt"), "--svg", url("a.svg"), "--json"),
            (1, "validate", url("pack"), "--report", "a.html", "--fixed", url("fixed.txt")),
            (1, "validate", url("pack"), "--format", "json"),
            (2, "validate", url("pack"), "--fix"),
            (2, "validate", url("pack"), "--baseline", url("main.json")),
            (2, "validate", url("pack"), "--adapter", url("mine.py")),
            (2, "validate", url("pack"), "--report", url("a.txt")),
            (2, "generate", "c.txt", "--count", 1, "--layout", url("pack/a.txt"), "--id", 7),
            (2, "solve", "mine.deals.toml", "-o", "dealt", *THREADS),
            (2, "solve", url("in") + "&no_such=option", "-o", "x", *THREADS),
            (2, "solve", url("in").replace("//", "/"), "-o", "x", *THREADS),
            (2, "init", url("absent")),
            (0, "init", url("pack")),
            (2, "validate"),
        ]
        with closing(worker):
            done = [run_forked(list(map(str, words)), 120) for _, *words in commands]
            done.append(subprocess.CompletedProcess("worker", 0, worker.said, ""))
    answer('rules = "friends"')
    commands.append((1, "validate"))
    done.insert(-1, run_forked(["validate"], 120))
    assert {"worker", *(name for _, name, *_ in commands)} == set(command_line.commands)
    for each, (code, *_) in zip(done, [*commands, [0]], strict=True):
        assert each.returncode == code, each
        assert SECRET not in each.stdout + each.stderr, each
    Path("mine.deals.toml").unlink()
    files = [*snapshot(".").items(), *((key, bucket.get(key)) for key in bucket.names(""))]
    assert [name for name, data in files if SECRET.encode() in data or SECRET in str(name)] == []
    assert "endpoint_override=127.0.0.1" in Path("sichuan.toml").read_text()
