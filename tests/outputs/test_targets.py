"""No command replaces a file unasked, unless sichuan wrote it."""

import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sichuan

from support import EXAMPLES, THREADS, run, save, write

WRITERS = [
    ["generate", "--count", 2, "mine.parquet"],
    ["generate", "--count", 2, "mine.txt"],
    ["export", "out", "-o", "mine.parquet"],
    ["export", "out", "-o", "mine.csv"],
    ["report", "out", "-o", "mine.html"],
    ["validate", "in", "--report", "mine.html"],
    ["validate", "in", "--fixed", "mine.json"],
    ["explain", "AA", "--svg", "mine.svg"],
]


@pytest.fixture(autouse=True)
def _an_output():
    save("in/a.csv", "id,board\na1,AA\na2,BB\n")
    sichuan.solve_files("in", "out", engine="threads", append=True)


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: f"{command[0]} {command[-1]}")
def test_somebodys_file_needs_overwrite_and_our_own_does_not(command):
    target = Path(command[-1])
    write(target, ["mine"]) if target.suffix == ".parquet" else save(target, "mine")
    before = target.read_bytes()
    assert f"{target}: another file is there" in run(*command, code=2).stderr
    assert target.read_bytes() == before
    run(*command, "--overwrite")
    assert target.read_bytes() != before
    run(*command)


def test_an_adapter_replaces_nothing_either():
    save("mine.py", "def write(path, levels): path.write_text(str(len(levels)))")
    generate = ["generate", "levels.dat", "--adapter", "mine.py", "--count"]
    for count, code in ((2, 0), (2, 0), (3, 2)):
        run(*generate, count, code=code)
    assert Path("levels.dat").read_text() == "2"


@pytest.mark.parametrize("target", ["in/a.csv", "link.csv"])
def test_an_export_never_replaces_the_input(target):
    Path("link.csv").symlink_to("in/a.csv")
    text = save("in/a.csv", "id,board\na1,AA\na2,BB\na3,CC\n") and Path("in/a.csv").read_text()
    assert "the job's input" in run("export", "out", "-o", target, "--overwrite", code=2).stderr
    assert Path("in/a.csv").read_text() == text


def test_an_unfinished_output_is_exported_only_in_part():
    Path("out/results.parquet/_SUCCESS").unlink()
    assert "use --partial" in run("export", "out", "-o", "a.csv", code=3).stderr
    assert "wrote 2 rows" in run("export", "out", "-o", "a.csv", "--partial").stdout


def test_one_file_tells_neither_where_its_input_is_nor_its_boards():
    sichuan.solve_files(
        os.path.abspath(write("b.parquet", EXAMPLES)), "o.parquet", engine="threads"
    )
    footer = repr(pq.read_metadata("o.parquet").metadata)
    assert [told for told in (os.getcwd(), "DBA", "NRYN") if told in footer] == []
    assert "already finished" in run("solve", "b.parquet", "-o", "o.parquet", *THREADS).stderr


def test_a_file_that_cannot_be_written_is_named_with_its_cause():
    shutil.copy("in/a.csv", "plain")
    said = run("export", "out", "-o", "plain/rows.csv", code=3).stderr
    assert "plain" in said
    assert "standard output" not in said
    said = run("stats", "x" * 300, code=3).stderr
    assert "xxx" in said
    assert "File name too long" in said


def test_an_edited_copy_of_our_parquet_is_somebodys_own():
    run("generate", "ours.parquet", "--count", 2)
    pq.write_table(pq.read_table("ours.parquet").take([1, 0]), "mine.parquet")
    run("generate", "mine.parquet", "--count", 2, code=2)


def test_a_job_does_not_replace_a_page_that_has_taken_the_place_of_its_report():
    save("out/report.html", "mine")
    save("in/b.csv", "id,board\nb1,CC\n")
    assert "was not written" in run("solve", "in", "-o", "out", "--sync", *THREADS).stderr
    assert Path("out/report.html").read_text() == "mine"
