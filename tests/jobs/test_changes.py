"""What becomes of an output when its input, or a part of it, changes."""

import json
import os
import random
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.outputs.writer import OutputWriter

from support import ANSWERS, CASES, EXAMPLES, THREADS, lasting, results, run, write

SOLVE = ["solve", "b.parquet", "-o", "out", *THREADS]


def write_long(middle, name="b.parquet", **options):
    """Whatever the middle board is, the size, the footer and both ends of the file stay."""
    chance = random.Random(0)
    boards = ["".join(chance.sample("AABBCCDDEEFFGGHH", 16)) for _ in range(20_000)]
    boards[8200] = middle
    pq.write_table(pa.table({"board": boards}), name, compression="none", **options)


@pytest.mark.parametrize("out", ["out", "r.parquet"])
def test_an_edit_in_the_middle_of_a_file_is_noticed_even_with_the_old_time(out):
    solve = ["solve", "b.parquet", "-o", out, *THREADS]
    write_long("ABCC/BADD")
    before = os.stat("b.parquet")
    run(*solve)
    write_long("AACC/BBDD")
    os.utime("b.parquet", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "b.parquet has changed" in run(*solve, code=2).stderr
    run(*solve, "--overwrite")
    assert results(out)["answer"][8200].as_py() == "ABCD"


def test_a_touched_file_is_read_again_once_and_an_untouched_one_never():
    write_long("AACC/BBDD")
    run(*SOLVE)
    said = [run(*SOLVE).stderr]
    Path("b.parquet").touch()
    said += [run(*SOLVE).stderr, run(*SOLVE).stderr]
    assert all("already finished" in words for words in said)
    assert ["reading the input again" in words for words in said] == [False, True, False]


def test_a_page_that_fails_its_checksum_ends_the_job():
    write_long("AACC/BBDD", write_page_checksum=True)
    Path("b.parquet").write_bytes(
        Path("b.parquet").read_bytes().replace(b"AACC/BBDD", b"ABCC/BADD")
    )
    assert "b.parquet: cannot be read" in run(*SOLVE, code=2).stderr


def in_two_parts():
    write("b.parquet", EXAMPLES * 2, row_group_size=5)
    for shard in ("1/2", "2/2"):
        run(*SOLVE, "--shard", shard)


@pytest.mark.parametrize("with_state", [True, False])
def test_every_command_says_which_rows_are_missing_and_solve_solves_them(with_state):
    in_two_parts()
    Path("out/results.parquet/part-000000000005.parquet").unlink()
    if not with_state:
        shutil.rmtree("out/.state")
    figures = json.loads(run("stats", "out", "--json").stdout)
    assert (figures["finished"], figures["boards"], figures["missing_rows"]) == (
        False,
        5,
        [[5, 10]],
    )
    for command in (["stats"], ["export", "-o", "a.csv", "--partial"], ["report", "-o", "a.html"]):
        assert "rows missing: 5 to 9" in run(*command, "out").stderr
    assert "Rows missing: 5 to 9" in Path("a.html").read_text()
    assert "rows missing: 5 to 9" in run("verify", "b.parquet", "--results", "out", code=1).stdout
    assert "resuming: 5 of 10" in run(*SOLVE).stderr
    assert results("out")["answer"].to_pylist() == ANSWERS * 2


def test_a_part_that_is_deleted_during_the_job_is_solved_again(monkeypatch):
    write_part, deleted = OutputWriter.write_part, []

    def write_and_delete_the_first(writer, first_row, data):
        write_part(writer, first_row, data)
        deleted.append(deleted or writer.output.part_file(first_row).unlink())

    monkeypatch.setattr(OutputWriter, "write_part", write_and_delete_the_first)
    assert sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads").finished
    assert (results("out")["answer"].to_pylist(), len(deleted)) == (ANSWERS, 2)


def test_an_output_without_its_state_is_recognised_by_its_parts():
    in_two_parts()
    before = results("out")
    shutil.rmtree("out/.state")
    assert "belongs to another job" in run(*SOLVE, "--bends", 2, code=2).stderr
    assert "already finished" in run(*SOLVE).stderr
    assert results("out").equals(before)
    shutil.rmtree("out/.state")
    run(*SOLVE, "--bends", 2, "--overwrite")
    assert "moves" in results("out").schema.names


def test_a_released_output_resumes_without_its_state():
    shutil.copytree(CASES / "format-1", Path(), dirs_exist_ok=True)
    shutil.rmtree("half-finished/.state")
    summary = sichuan.solve_files("boards.parquet", "half-finished", engine="threads", keep="tier")
    assert (summary.solved, summary.releases["0.1.0"]) == (4, 3)
    assert lasting("half-finished").equals(lasting("finished"))


def test_an_output_may_have_a_colon_in_its_name():
    write("b.parquet", EXAMPLES)
    for out in ("out-2026-12-25T15:30", "a:b.parquet"):
        run("solve", "b.parquet", "-o", out, *THREADS)
        for command in (
            ["stats"],
            ["report"],
            ["export", "-o", "c:d.parquet"],
            ["export", "-o", "c:d.csv", "--overwrite"],
            ["verify", "b.parquet", "--results"],
        ):
            run(*command, out)


@pytest.mark.parametrize("engine", ["threads", "celery"])
def test_no_row_comes_from_a_file_that_changed_in_the_middle_of_a_row_group(engine, compiled):
    plain = {"compression": "none", "use_dictionary": False, "row_group_size": 2_000_000}
    for name, board in (("b.parquet", "AABB"), ("other.parquet", "ABAB")):
        pq.write_table(pa.table({"board": pa.repeat(board, 2_000_000)}), name, **plain)

    def overwrite_in_place(done, _):
        with open("b.parquet", "r+b") as file:
            file.write(Path("other.parquet").read_bytes() if done else b"")

    with pytest.raises(sichuan.SichuanError, match="changed while the job ran"):
        sichuan.solve_files(
            "b.parquet", "out", engine=engine, workers=1, progress=overwrite_in_place
        )
    assert results("out")["status"].unique().to_pylist() == ["solved"]
