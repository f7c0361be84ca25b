"""A Delta table stands for the files of its latest version."""

import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import sichuan
from sichuan.inputs.files import delta
from sichuan.inputs.files.discovery import find_files
from sichuan.schemas.options import Profile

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
    DeltaTable("lake").create_checkpoint()
    DeltaTable("lake").delete("id = 2")
    for path in filter(Path.is_file, Path("lake").rglob("*")):
        bucket.put(str(path), path.read_bytes())
    assert synced(bucket.url("lake")) == [(1, "a")]


@pytest.mark.parametrize("named", [".", "../../link", "../../links", "../../links/*/*.parquet"])
def test_a_partition_has_the_tables_rows_however_it_is_reached(named):
    add([1, 2], "a")
    DeltaTable("lake").delete("id = 2")
    Path("link").symlink_to("lake/day=a")
    Path("links/files").mkdir(parents=True)
    for file in Path("lake/day=a").iterdir():
        Path("links/files", file.name).symlink_to(file.resolve())
    with chdir("lake/day=a"):
        assert synced(named) == [(1, "a")]


def test_partitions_that_are_named_one_by_one_read_the_log_once_and_need_only_their_own_files(
    monkeypatch,
):
    for day in ("1", "10", "2"):
        add([1], day)
    next(Path("lake/day=10").iterdir()).unlink()
    opened, real, seen = [], delta.live_files, {}
    monkeypatch.setattr(delta, "live_files", lambda *table: opened.append(table) or real(*table))
    for day in ("1", "2"):
        assert len(find_files(f"lake/day={day}", lambda _: Profile(), seen=seen).files) == 1
    with pytest.raises(sichuan.SichuanError, match="the Delta table has this file"):
        find_files("lake/day=10", lambda _: Profile(), seen=seen)
    assert len(opened) == 1


def test_a_partition_may_have_a_name_that_starts_as_those_of_markers_do():
    rows = pa.table({"board": ["AA"], "_started_on": ["monday"]})
    write_deltalake("lake", rows, partition_by=["_started_on"])
    assert sichuan.solve_files("lake", "out", engine="threads").boards == 1


def test_a_table_that_has_lost_all_its_files_says_so():
    add([1], "a")
    shutil.rmtree("lake/day=a")
    assert "the Delta table has this file" in run("solve", "lake", "-o", "out", code=2).stderr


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
