from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter

import sichuan

from support import THREADS, results, run, write


def solve(inputs):
    sichuan.solve_files(inputs, "out", engine="threads", overwrite=True)
    return results("out")["answer"].to_pylist()


def touch(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def test_a_month_in_a_folder_is_no_height_but_a_size_there_folds_a_flat_board():
    write("dates/y=2026/m=12/d=25/a.parquet", ["DBA/C*A/CDB", "ABBA" + "." * 20])
    write("sizes/height=2/width=2/a.parquet", ["ABBA"])
    assert solve(["dates", "sizes"]) == ["ABCD", "BA", "IMPOSSIBLE"]


def test_a_file_without_rows_may_have_any_columns():
    write("in/a.parquet", ["AA"])
    write("in/b.parquet", pa.array([], pa.float64()))
    assert solve("in") == ["A"]


@pytest.mark.parametrize("named", ["t", "t/data", "t/data/day=1", "t/**/*.parquet", "."])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/a", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused_by_its_name(log, kind, named):
    touch(f"t/{log}")
    file = write("t/data/day=1/a.parquet", ["AA"])
    with pytest.raises(sichuan.SichuanError, match=f"{kind} table.*export its current rows"):
        solve(named)
    assert solve(file) == ["A"]


def test_earlier_outputs_are_passed_over_unless_they_are_named():
    write("in/a.parquet", ["AA"])
    for out in ("in/old", "in/one.parquet"):
        sichuan.solve_files("in/a.parquet", out, engine="threads", keep="board")
    assert "files are of an earlier output" in run("solve", "in", "-o", "new", *THREADS).stderr
    assert len(results("new")) == len(solve("in/*.parquet")) == 1
    assert solve(["in/old/results.parquet", "in/one.parquet"]) == ["A", "A"]


def test_a_link_back_up_is_not_followed_and_globs_reach_any_depth():
    for name in ("in/a/x.parquet", "in/a-b/x.parquet", "in/a/deep/y.parquet"):
        write(name, [Path(name).parent.name[-1] * 2])
    Path("in/a/up").symlink_to("..")
    assert (solve("in"), solve("in/**/*.parquet")) == (["P", "A", "B"], ["B", "P", "A"])
    assert solve("in/?/x.parquet") == ["A"]


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("a.lua", "const a = ['AA']", "source code"),
        ("a.png", "AA", "a picture"),
        ("a", '<map width="2">\nAA\n</map>', "XML or HTML"),
        ("a.txt", "<!-- mine -->\n<?xml version='1.0'?>", "XML or HTML"),
    ],
)
def test_a_file_that_is_something_else_is_refused_by_its_right_name(name, text, what):
    with pytest.raises(sichuan.SichuanError, match=f"{name}: this is {what}"):
        solve(touch(name, text))


@pytest.mark.parametrize("name", ["a.npz", "a.bin"])
def test_an_archive_is_refused_with_the_way_to_read_it(name):
    np.savez("a.npz", np.zeros(1))
    with pytest.raises(sichuan.SichuanError, match="--adapter"):
        solve(Path("a.npz").rename(name))


def test_a_formula_counts_only_with_a_calculated_value():
    def workbook(**value):
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, [2, 0])
            sheet.write_formula(0, 2, "=1+1", **value)
        return "a.xlsx"

    assert solve(workbook(value=2)) == ["B"]
    with pytest.raises(sichuan.SichuanError, match="C1: this formula has no value"):
        solve(workbook())
