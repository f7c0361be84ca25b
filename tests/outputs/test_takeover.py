"""A command that is killed or frozen at any change to an output does no harm to the next."""

import shutil
import signal
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import sichuan

from support import ANSWERS, EXAMPLES, THREADS, results, run, wait_until, write
from support.cluster import Command
from support.forked import run_forked


def frozen_before(moment, only, arguments):
    program = [sys.executable, "-m", "support.halting", "SIGSTOP", str(moment), only]
    command = Command([*arguments, *THREADS], program=program)
    wait_until(lambda: psutil.Process(command.process.pid).status() == psutil.STATUS_STOPPED)
    return closing(command)


def thawed(command):
    command.process.send_signal(signal.SIGCONT)
    return command.ends(3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("out", "moment", "only"),
    [
        ("out", 1, "part-"),  # as it removes the old part
        ("out", 3, "part-"),  # as it stores its own
        ("out", 3, "_SUCCESS"),
        ("out", 3, "summary.json"),
        ("out.parquet", 1, "'out.parquet'"),
    ],
)
def test_a_frozen_writer_changes_nothing_on_a_disk(out, moment, only):
    sichuan.solve_files(write("a.parquet", ["AA"] * 9), out, engine="threads")
    with frozen_before(moment, only, ["solve", "a.parquet", "-o", out, "--overwrite"]) as first:
        second = run("solve", write("b.parquet", EXAMPLES), "-o", out, "--overwrite", *THREADS)
        assert "took over" in second.stderr
        before = results(out)
        assert "took it over" in thawed(first)
    assert results(out).equals(before)
    assert before["answer"].to_pylist() == ANSWERS
    run("verify", "b.parquet", "--results", out)


@pytest.mark.slow
@pytest.mark.parametrize("bucket", ["seaweedfs"], indirect=True)
@pytest.mark.parametrize("moment", [2, 3], ids=["a part is rewritten", "a part is added"])
def test_a_frozen_writer_changes_nothing_in_a_bucket(bucket, moment):
    sync = ["solve", "in", "-o", "s3://levels/out", "--sync"]
    for name in "abc":
        write(f"in/{name}.parquet", [name * 2])
    run(*sync, *THREADS)
    write("in/a.parquet", ["DD"])
    with frozen_before(moment, "part-", sync) as first:
        write("in/a.parquet", ["EE"])
        write("in/b.parquet", ["FF"])
        assert "took over" in run(*sync, *THREADS).stderr
        before = bucket.results("out")
        assert "took it over" in thawed(first)
    assert bucket.results("out").equals(before)
    assert before["answer"].to_pylist() == ["C", "E", "F"]
    run("verify", "in", "--results", "s3://levels/out")


@pytest.mark.parametrize("only", ["report.html", "summary.json", "o."])
@pytest.mark.slow
def test_a_kill_anywhere_in_an_overwrite_of_one_file_is_resumed(only):
    solve = ["solve", str(write("b.parquet", EXAMPLES)), "-o", "o.parquet", "--overwrite", *THREADS]
    for moment in range(1, 200):
        sichuan.solve_files(
            write("a.parquet", ["AA"]), "o.parquet", engine="threads", overwrite=True
        )
        if not run_forked(solve, 120, halt=(signal.SIGKILL, moment, only)).returncode:
            break
        sichuan.solve_files("b.parquet", "o.parquet", engine="threads", overwrite=True)
        assert results("o.parquet")["answer"].to_pylist() == ANSWERS
        assert Path("o.report.html").exists()
    assert 1 < moment < 199


def test_what_a_superseded_writer_left_is_ignored_and_then_removed():
    sichuan.solve_files(write("in/a.parquet", ["AA"]).parent, "out", engine="threads")
    stale = Path("out/results.parquet/part-000000000000.parquet")
    shutil.copy(stale, "stale")
    sichuan.solve_files(write("in/a.parquet", ["BB"]).parent, "out", engine="threads", sync=True)
    shutil.copy("stale", stale)
    assert "wrote 1 row" in run("export", "out", "-o", "rows.csv").stdout
    run("solve", "in", "-o", "out", "--sync", *THREADS)
    assert results("out")["answer"].to_pylist() == ["B"]


@pytest.mark.parametrize("name", ["part-000000000000 (1).parquet", "part-000000000007.parquet"])
def test_a_copied_part_is_an_error_that_names_it(name):
    sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads")
    shutil.copy("out/results.parquet/part-000000000000.parquet", f"out/results.parquet/{name}")
    for command in (["stats"], ["export", "-o", "a.csv"], ["solve", "b.parquet", *THREADS, "-o"]):
        assert f"{name}: this is no part" in run(*command, "out", code=2).stderr


def test_a_report_that_fails_costs_no_result(monkeypatch, caplog):
    monkeypatch.setattr("sichuan.jobs.pending.job_report", lambda _: 1 / 0)
    assert sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads").finished
    assert "report.html was not written" in caplog.text
    assert Path("out/results.parquet/_SUCCESS").exists()
    run("report", "out")
    assert Path("out/report.html").exists()
