"""A Delta table stands for the files of its latest version."""

import sys
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import sichuan

from support import THREADS, results, run


def add(ids, day, table="lake", **options):
    rows = pa.table({"id": ids, "board": ["AA"] * len(ids), "day": [day] * len(ids)})
    write_deltalake(table, rows, mode="append", partition_by=["day"], **options)


def synced(name="lake"):
    sichuan.solve_files(name, "out", engine="threads", sync=True, keep="day")
    return sorted(tuple(row.values()) for row in results("out").select(["id", "day"]).to_pylist())


def test_deletes_and_compactions_are_followed():
    add([1, 2], "a b")
    add([3], "a b")
    add([4], "10:00")
    assert synced() == [(1, "a b"), (2, "a b"), (3, "a b"), (4, "10:00")]
    DeltaTable("lake").delete("id = 2")
    DeltaTable("lake").optimize.compact()
    assert synced() == [(1, "a b"), (3, "a b"), (4, "10:00")]
    run("verify", "lake", "--results", "out")
    (folder,) = Path("lake").glob("day=a*")
    assert sichuan.solve_files(folder, "one", engine="threads").boards == 2


def test_a_table_may_be_in_a_bucket(bucket):
    add([1, 2], "a")
    DeltaTable("lake").delete("id = 2")
    for path in filter(Path.is_file, Path("lake").rglob("*")):
        bucket.put(str(path), path.read_bytes())
    assert synced(bucket.url("lake")) == [(1, "a")]


def test_a_file_that_the_table_lacks_is_no_reason_to_drop_its_rows():
    add([1], "a")
    add([2], "b")
    next(Path("lake/day=b").iterdir()).unlink()
    assert "the Delta table has this file" in run("solve", "lake", "-o", "out", code=2).stderr


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"delta.enableDeletionVectors": "true"}, "deletion vectors"),
        ({"delta.columnMapping.mode": "name"}, "column mapping"),
    ],
)
def test_what_changes_the_meaning_of_the_files_is_refused_by_name(settings, name):
    add([1], "a", configuration=settings)
    assert f"uses {name}" in run("solve", "lake", "-o", "out", *THREADS, code=2).stderr


def test_without_the_extra_it_is_named(monkeypatch):
    add([1], "a")
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(sichuan.SichuanError, match=r"install sichuan\[delta\]"):
        synced()


def test_an_append_refuses_a_compaction_whose_old_files_are_not_vacuumed():
    add([1], "a")
    add([2], "a")
    run("solve", "lake", "-o", "out", "--append", *THREADS)
    DeltaTable("lake").optimize.compact()
    assert "come twice" in run("solve", "lake", "-o", "out", "--append", *THREADS, code=2).stderr
