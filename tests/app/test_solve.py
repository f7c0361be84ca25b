import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from sichuan.core.native.runtime import usable_cores

from support import (
    ANSWERS,
    EXAMPLES,
    SICHUAN,
    THREADS,
    alive,
    cases,
    lasting,
    results,
    run,
    summary,
    wait_until,
    write,
)
from support.cluster import Command, patched

CELERY = ["--engine", "celery"]


def test_both_engines_give_the_same_rows_and_every_reader_opens_them(sample):
    boards, expected = sample
    printed = run("solve", boards, "-o", "out", *CELERY).stdout
    assert "600,000: 360,000 solved, 240,000 impossible" in printed
    assert "\x1b" not in printed
    assert lasting("out").equals(lasting(expected))
    assert (summary("out")["engine"], summary(expected)["engine"]) == ("celery", "threads")
    path, rows = "out/results.parquet", list(range(600_000))
    assert len(os.listdir(path)) > 2
    assert results("out")["row"].to_pylist() == rows
    assert pd.read_parquet(path)["row"].tolist() == rows
    assert pl.read_parquet(path)["row"].to_list() == rows
    assert duckdb.sql(f"select row from '{path}'").fetchnumpy()["row"].tolist() == rows


@pytest.mark.parametrize("rules", [[], ["--rules", "classic", "--gravity", "up", "--playouts", 3]])
def test_good_and_bad_boards_go_through_celery_as_through_threads(rules):
    labelled = cases("friends.jsonl") + cases("invalid.jsonl")
    write("b.parquet", [case["board"] for case in labelled], n=[case.get("n") for case in labelled])
    run("solve", "b.parquet", "-o", "threads", *THREADS, *rules)
    printed = run("solve", "b.parquet", "-o", "celery", *CELERY, *rules).stdout
    assert lasting("celery").equals(lasting("threads"))
    assert "3 missing_board, first in b.parquet, board 201" in printed
    if not rules:
        assert results("celery")["answer"].to_pylist() == [case.get("answer") for case in labelled]


@pytest.mark.parametrize(
    ("how", "code"),
    [(signal.SIGINT, 130), (signal.SIGKILL, -9), (None, 0)],
)
@pytest.mark.slow
def test_however_a_job_ends_it_leaves_nothing_running_and_resumes(sample, tmp_path, how, code):
    boards, expected = sample
    slow = patched("time.sleep(0.1 if rows.start < 500_000 else 3)") if how else {}
    command = Command(["solve", boards, "-o", "out", "--workers", 1, *CELERY], slow)
    try:
        family = wait_until(lambda: len(found := command.children()) >= 3 and found)
        folder = Path(next(p for p in family if "guard.py" in str(p.cmdline())).cmdline()[4])
        assert folder.is_dir()
        if how:
            wait_until(lambda: list(Path("out/results.parquet").glob("part-*")))
            command.process.send_signal(how)
        command.ends(code)
    finally:
        command.close()
    wait_until(lambda: not alive(family) and not folder.exists())
    again = run("solve", boards, "-o", "out", *THREADS)
    assert ("resuming" if how else "already finished") in again.stderr
    assert lasting("out").equals(lasting(expected))
    assert summary("out")["difficulty"] == summary(expected)["difficulty"]


def test_an_output_of_another_job_is_refused_and_only_our_files_are_overwritten():
    write("b.parquet", EXAMPLES)
    run("solve", "b.parquet", "-o", "out", *THREADS)
    Path("out/notes.txt").write_text("mine")
    assert (
        "--bends was 1 and is now 2"
        in run("solve", "b.parquet", "-o", "out", "--bends", 2, *THREADS, code=2).stderr
    )
    write("b.parquet", EXAMPLES[:2])
    assert (
        "b.parquet has changed" in run("solve", "b.parquet", "-o", "out", *THREADS, code=2).stderr
    )
    run("solve", "b.parquet", "-o", "out", "--overwrite", *THREADS)
    assert (len(results("out")), Path("out/notes.txt").read_text()) == (2, "mine")


def test_a_job_may_be_moved_with_its_input():
    run("solve", write("here/b.parquet", EXAMPLES), "-o", "here/out", *THREADS)
    shutil.copytree("here", "there", copy_function=shutil.copy)
    assert "already finished" in run("solve", "there/b.parquet", "-o", "there/out", *THREADS).stderr


@pytest.mark.parametrize(("file", "out"), [("out/summary.json", "out"), ("c.parquet", "c.parquet")])
def test_a_file_that_sichuan_did_not_write_is_never_replaced(file, out):
    write("b.parquet", EXAMPLES)
    before = write(file, EXAMPLES).read_bytes()
    assert (
        "did not write this"
        in run("solve", "b.parquet", "-o", out, "--overwrite", *THREADS, code=2).stderr
    )
    assert Path(file).read_bytes() == before


def test_one_file_can_be_the_output(sample):
    boards, expected = sample
    run("solve", boards, "-o", "r.parquet", *THREADS)
    assert sorted(os.listdir()) == ["r.parquet", "r.report.html", "r.summary.json"]
    assert lasting("r.parquet").equals(lasting(expected))
    assert "already finished" in run("solve", boards, "-o", "r.parquet", *THREADS).stderr
    run("solve", write("b.parquet", EXAMPLES), "-o", "r.parquet", *THREADS, code=2)
    run("solve", "b.parquet", "-o", "r.parquet", "--overwrite", *THREADS)
    assert results("r.parquet")["answer"].to_pylist() == ANSWERS


@pytest.mark.slow
def test_four_shards_give_the_rows_and_counts_of_one_job(sample):
    pq.write_table(pq.read_table(sample[0]), "boards.parquet", row_group_size=50_000)
    solve = ["solve", "boards.parquet", "-o", "out", "--workers", "1", "--shard"]
    assert (
        "rows still missing: 0 to 149,999; 300,000 to 599,999" in run(*solve, "2/4", *CELERY).stderr
    )
    assert not Path("out/summary.json").exists()
    others = [
        subprocess.Popen([*SICHUAN, *solve, f"{k}/4", *THREADS], stdout=subprocess.DEVNULL)
        for k in (1, 3, 4)
    ]
    assert [process.wait() for process in others] == [0, 0, 0]
    assert lasting("out").equals(lasting(sample[1]))
    for name in ("boards", "solved", "solvable_interval", "by_size", "difficulty", "examples"):
        assert summary("out")[name] == summary(sample[1])[name]


def test_a_disk_that_takes_no_more_is_exit_code_3_and_leaves_nothing_half_written(sample):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    shutil.copytree(sample[1], "out")
    first, *later = sorted(Path("out/results.parquet").glob("part-*"))
    for part in later:
        part.unlink()
    before = first.read_bytes()
    assert (
        "cannot be written"
        in run("solve", sample[0], "-o", "out", *THREADS, code=3, preexec_fn=limit).stderr
    )
    assert not list(Path("out").rglob("*.tmp"))
    assert list(Path("out/results.parquet").iterdir()) == [first]
    assert first.read_bytes() == before
    assert "resuming" in run("solve", sample[0], "-o", "out", *THREADS).stderr
    assert lasting("out").equals(lasting(sample[1]))


def test_without_a_server_the_default_falls_back_and_celery_does_not():
    write("b.parquet", EXAMPLES)
    bare = os.environ | {"PATH": ""}
    assert (
        "redis-server" in run("solve", "b.parquet", "-o", "out", *CELERY, env=bare, code=2).stderr
    )
    assert "--engine threads" in run("solve", "b.parquet", "-o", "out", env=bare).stderr


def test_workers_that_cannot_start_end_the_job(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif 'sichuan.worker.process' in sys.orig_argv: os._exit(1)"
    )
    broken = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run("solve", write("b.parquet", EXAMPLES), "-o", "out", *CELERY, env=broken, code=3)
    assert "on starting, 5 times in a row" in done.stderr


def test_slow_boards_spread_over_every_worker():
    write("b.parquet", [case["board"] for case in cases("classic-8x18.jsonl")[:200]])
    run(
        "solve",
        "b.parquet",
        "-o",
        "out",
        "--rules",
        "classic",
        "--playouts",
        50,
        "--workers",
        3,
        *THREADS,
    )
    assert len(summary("out")["workers"]) == 3


def test_a_container_limit_lowers_the_number_of_workers(tmp_path):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == unlimited
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1


@pytest.mark.parametrize(
    ("out", "rows"), [("r.parquet", "r.parquet"), ("out", "out/results.parquet")]
)
def test_an_output_never_replaces_its_own_input(out, rows):
    run("solve", write("b.parquet", EXAMPLES), "-o", out, "--keep", "board", *THREADS)
    run("solve", rows, "-o", out, "--overwrite", *THREADS, code=2)
    assert results(out)["answer"].to_pylist() == ANSWERS


def test_what_an_earlier_single_file_left_behind_misleads_no_later_job():
    write("b.parquet", EXAMPLES[:4], row_group_size=2)
    solve = ["solve", "b.parquet", "-o", "r.parquet", *THREADS]
    run(*solve, "--shard", "1/2")
    theirs = write("r.parquet", ["mine"]).read_bytes()
    run(*solve, code=2)
    assert Path("r.parquet").read_bytes() == theirs
    Path("r.parquet").unlink()
    shutil.rmtree(".r.parquet.job/.state")
    write("b.parquet", ["ZZ"] * 4)
    for _ in range(2):
        run(*solve)
        assert results("r.parquet")["answer"].to_pylist() == ["Z"] * 4
        Path("r.parquet").unlink()


def test_a_late_shard_does_not_undo_the_others():
    for shard in ("2/2", "1/2"):
        run(
            "solve",
            write("b.parquet", EXAMPLES),
            "-o",
            "out",
            "--shard",
            shard,
            "--overwrite",
            *THREADS,
        )
    assert results("out")["answer"].to_pylist() == ANSWERS


def test_an_output_inside_its_input_is_passed_over(tmp_path):
    write("data/b.parquet", EXAMPLES)
    for source, out in ((f"file://{tmp_path}/data", "data/out"), ("data/*.parquet", "data")):
        run("solve", source, "-o", out, *THREADS)
        assert "already finished" in run("solve", source, "-o", out, *THREADS).stderr


def test_a_temporary_folder_of_any_name_will_do(tmp_path):
    (folder := tmp_path / "ws@tmp %41").mkdir()
    run("solve", "-", "-o", "out", *CELERY, input="AA", env=os.environ | {"TMPDIR": str(folder)})
    assert not list(folder.iterdir())
