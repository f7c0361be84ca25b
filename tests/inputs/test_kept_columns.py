import datetime
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan

from support import results, run, write

FOREVER = datetime.datetime(9999, 12, 31)


def kept(*arrays):
    for number, array in enumerate(arrays):
        write(f"in/{number}.parquet", ["AA"] * len(array), x=array)
    sichuan.solve_files("in", "out", engine="threads", keep="x")
    return results("out")["x"]


@pytest.mark.parametrize(
    ("first", "second", "wider"),
    [
        (pa.array([9], pa.int32()), pa.array([10]), pa.int64()),
        (pa.array([9]), pa.array([0.5]), pa.float64()),
        (
            pa.array([["a"]]),
            pa.array([["b"]], pa.large_list(pa.large_string())),
            pa.list_(pa.string()),
        ),
        (pa.array([FOREVER], pa.timestamp("ms")), pa.array([FOREVER]), pa.timestamp("us")),
        (pa.array([None]), pa.array([True]), pa.bool_()),
    ],
)
def test_types_widen_without_a_notice(first, second, wider, caplog):
    column = kept(first, second)
    assert (column.type, column.to_pylist()) == (wider, first.to_pylist() + second.to_pylist())
    assert not caplog.text


@pytest.mark.parametrize(
    ("first", "second", "texts"),
    [
        (pa.array([2**53 + 1]), pa.array([0.5]), [str(2**53 + 1), "0.5"]),
        (pa.array([2**64 - 1], pa.uint64()), pa.array([-1]), [str(2**64 - 1), "-1"]),
        (pa.array([7]), pa.array(["x"]), ["7", "x"]),
    ],
)
def test_values_that_no_type_holds_become_strings_with_a_notice(first, second, texts, caplog):
    assert kept(first, second).to_pylist() == texts
    assert "so it is written as strings" in caplog.text


def test_a_timestamp_of_spark_comes_back_in_microseconds():
    table = pa.table({"board": ["AA"], "to": [FOREVER]})
    pq.write_table(table, "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    sichuan.solve_files("spark.parquet", "out", engine="threads", keep="to")
    assert results("out")["to"].equals(table["to"])


def test_ids_that_python_cannot_hold_stop_no_command():
    ids = pa.array([b"a", b"\xff", b"c"]).view(pa.string())
    tags = pa.ListArray.from_arrays([0, 1, 2, 3], ids)
    far = pa.array([[2**60]] * 3).cast(pa.list_(pa.timestamp("us")))
    write("b.parquet", ["AA"] * 3, id=ids, tags=tags, far=far)
    sichuan.solve_files("b.parquet", "out", engine="threads", keep=["tags", "far"])
    assert results("out")["id"].to_pylist() == ["a", "\\xff", "c"]
    assert results("out")["tags"][1].as_py() == ["\\xff"]
    for command in (
        ["validate", "b.parquet"],
        ["verify", "b.parquet", "--results", "out"],
        ["export", "out", "-o", "a.csv"],
        ["export", "out", "-o", "a.json"],
    ):
        run(*command)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,board\nLevel 1,AA\nLevel\u200b 1,B\u200bB.\n"),
        ("a.txt", "Level 1\nAA\n\u200b\nLevel\u200b 1\nBB.\u200b\n"),
        ("a.jsonl", '{"id": "Level 1", "board": "AA"}\n{"id": "Level\u200b 1", "board": "BB."}'),
    ],
)
def test_ids_stay_as_typed(name, text):
    Path(name).write_text(text)
    boards = json.loads(run("validate", name, "--format", "json").stdout)["boards"]
    assert [(b["id"], b["answer"]) for b in boards] == [("Level 1", "A"), ("Level\u200b 1", "B")]
