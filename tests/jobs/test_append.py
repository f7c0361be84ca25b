import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.inputs import opening

from support import ANSWERS, CASES, EXAMPLES, STORED, THREADS, results, run, summary, write


def append(*names, out="out", **flags):
    return sichuan.solve_files(names, out, engine="threads", append=True, **flags)


def origins(out="out"):
    rows = results(out).to_pydict()
    assert rows["row"] == list(range(len(rows["row"])))
    return list(zip(rows["source"], rows["answer"], strict=True))


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_new_files_follow_the_last_row_and_old_rows_stay(out):
    write("in/m.parquet", EXAMPLES)
    append("in", out=out)
    before = results(out)
    write("in/a.parquet", ["BB"])
    Path("in/z.csv").write_text("board\nCC")
    assert append("in", out=out).boards == 7
    assert results(out)[:5].equals(before)
    assert origins(out)[5:] == [("a.parquet", "B"), ("z.csv", "C")]
    assert "holds every file" in run("solve", "in", "-o", out, "--append", *THREADS).stderr
    assert "already finished" in run("solve", "in", "-o", out, *THREADS).stderr
    assert "7 of 7 rows checked: all correct" in run("verify", "in", "--results", out).stdout
    assert json.loads(run("stats", out, "--json").stdout)["solved"] == 6


def test_a_night_opens_only_its_new_files_and_no_old_part(monkeypatch):
    for index in range(30):
        append(write(f"in/{index}.parquet", ["AA"] * (index + 1)).parent)
    opened, real = [], opening.open_source
    monkeypatch.setattr(opening, "open_source", lambda f, *a: opened.append(f.name) or real(f, *a))
    monkeypatch.setattr("sichuan.outputs.output.Part.at", opened.append)
    assert append(write("in/new.parquet", ["BB"]).parent).boards == 466
    assert opened == ["new.parquet"]


def test_a_file_that_has_left_keeps_its_rows_and_one_that_has_changed_is_refused():
    append(write("in/a.parquet", ["AA"]), write("in/b.parquet", ["BB"]))
    Path("in/a.parquet").unlink()
    append(write("in/c.parquet", ["CC"]).parent, keep_missing=True)
    assert origins() == [("a.parquet", "A"), ("b.parquet", "B"), ("c.parquet", "C")]
    assert "rows 0: not checked" in run("verify", "in", "--results", "out", code=1).stdout
    assert "not in this input" in run("solve", "in", "-o", "out", *THREADS, code=2).stderr
    write("in/b.parquet", ["DD"])
    write("in/d.parquet", ["EE"])
    with pytest.raises(sichuan.SichuanError, match=r"b\.parquet has changed"):
        append("in")
    assert (len(origins()), Path("out/results.parquet/_SUCCESS").exists()) == (3, True)


def test_a_second_folder_or_a_wider_glob_renames_nothing():
    write("in/1/b.parquet", ["AA"])
    write("in/2/b.parquet", ["AA"])
    write("in/3/b.parquet", ["CC"])
    for names in (["in/1"], ["in/1", "in/2"], ["in/*/*.parquet"], ["in"], ["in/3"], ["."]):
        append(*names)
    assert origins() == [("b.parquet", "A"), ("../2/b.parquet", "A"), ("../3/b.parquet", "C")]


def test_an_input_that_has_moved_is_followed_and_a_copy_is_refused():
    append(write("in/a.parquet", ["AA"]).parent)
    write("in/b.parquet", ["BB"])
    shutil.copytree("in", "copy")
    with pytest.raises(sichuan.SichuanError, match=r"copy/a\.parquet may be its .*in/a\.parquet"):
        append("copy")
    shutil.rmtree("in")
    append("copy")
    assert origins() == [("a.parquet", "A"), ("b.parquet", "B")]
    Path("copy/a.parquet").rename("copy/renamed.parquet")
    with pytest.raises(sichuan.SichuanError, match=r"renamed\.parquet is the same as a"):
        append("copy")


@pytest.mark.parametrize(
    ("columns", "flags", "problem"),
    [
        ({"id": ["x"]}, {}, "its column 'id' holds string, and the output's int32"),
        ({"id": [True]}, {}, "its column 'id' holds bool"),
        ({"id": [2**40]}, {}, "its column 'id' holds int64"),
        ({"id": [2]}, {"bends": 2}, "--bends was 1 and is now 2"),
        ({"id": [2]}, {"case_sensitive": True}, "--case-sensitive"),
        ({"id": [2], "tier": [1]}, {"keep": "tier"}, "--keep"),
    ],
)
def test_what_does_not_fit_is_refused_before_anything_changes(columns, flags, problem):
    append(write("in/a.parquet", ["AA"], id=pa.array([1], pa.int32())))
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    with pytest.raises(sichuan.SichuanError, match=problem):
        append(write("in/b.parquet", ["BB"], **columns), **flags)
    assert {path: path.read_bytes() for path in before} == before


def test_an_output_keeps_its_columns():
    append(write("in/a.parquet", ["AA"], tier=pa.array([1], pa.int8())), keep="tier")
    with pytest.raises(sichuan.SichuanError, match=r"without a column for its id.*--field id="):
        append(write("in/b.parquet", ["BB"], tier=[2], id=["x"]), keep="tier")
    append("in/b.parquet", keep="tier", field="id=")
    append(write("in/c.parquet", ["CC"]), keep="tier")
    assert results("out")["tier"].combine_chunks().equals(pa.array([1, 2, None], pa.int8()))
    assert "id" not in results("out").schema.names


@pytest.mark.parametrize("out", ["out", "out.parquet"])
@pytest.mark.parametrize("damaged_group", [0, 3])
@pytest.mark.parametrize("is_replaced", [True, False])
def test_a_damaged_new_file_can_be_replaced_or_dropped(out, damaged_group, is_replaced):
    append(write("in/a.parquet", ["AA"]).parent, out=out)
    bad = write("in/b.parquet", ["BB"] * 160_000, row_group_size=40_000)
    data = bad.read_bytes()
    at = pq.read_metadata(bad).row_group(damaged_group).column(0).data_page_offset
    bad.write_bytes(data[:at] + bytes(12) + data[at + 12 :])
    write("in/c.parquet", ["CC"])
    with pytest.raises(sichuan.SichuanError, match="cannot be read"):
        append("in", out=out, workers=1)
    assert not Path("out/results.parquet/_SUCCESS").exists()
    write(bad, ["DD"]) if is_replaced else bad.unlink()
    assert append("in", out=out).boards == 2 + is_replaced
    assert [answer for _, answer in origins(out)] == ["A", *"D" * is_replaced, "C"]


def test_a_link_or_a_file_that_has_moved_and_changed_is_never_added_again():
    append(write("in/a.parquet", ["AA"]).parent)
    Path("in/latest.parquet").symlink_to("a.parquet")
    assert append("in/latest.parquet").boards == 1
    shutil.rmtree("in")
    with pytest.raises(sichuan.SichuanError, match=r"may be its .*a\.parquet in another place"):
        append(write("moved/a.parquet", ["AA", "BB"]).parent)
    Path("in").symlink_to("moved")
    with pytest.raises(sichuan.SichuanError, match=r"a\.parquet has changed"):
        append("moved")
    assert sichuan.solve_files("moved", "out", engine="threads", sync=True).boards == 2


def test_the_folder_of_one_night_may_be_named_and_the_first_deleted():
    append(write("in/day=1/b.parquet", ["AA"]).parents[1], keep="day")
    append(write("in/day=2/b.parquet", ["BB"]).parent, keep="day")
    assert results("out")["day"].to_pylist() == [1, 2]
    append("in/day=1", out="other")
    shutil.rmtree("in/day=1")
    assert append("in/day=2", out="other").boards == 2


def test_a_sweep_is_appended_only_where_its_keys_have_columns():
    Path("a.deals.toml").write_text("solvable = 1\ncount = 2\nbends = 2")
    Path("b.deals.toml").write_text("solvable = 1\ncount = 2\nbends = [2, 0]")
    append("a.deals.toml")
    with pytest.raises(sichuan.SichuanError, match="it sweeps bends"):
        append("b.deals.toml")


def test_a_deleted_part_is_solved_again_while_its_file_is_there():
    for name in "abc":
        append(write(f"in/{name}.parquet", [name * 2]).parent)
    for row in (0, 1):
        Path(f"out/results.parquet/part-{row:012}.parquet").unlink()
    Path("in/a.parquet").rename("a.parquet")
    with pytest.raises(sichuan.SichuanError, match=r"lacks rows of a\.parquet"):
        append("in")
    Path("a.parquet").rename("in/a.parquet")
    assert append("in").finished
    assert [answer for _, answer in origins()] == ["A", "B", "C"]


def test_an_empty_first_night_is_no_obstacle():
    append(write("in/a.parquet", pa.array([], pa.string())).parent)
    append(write("in/b.parquet", ["BB"]).parent)
    assert origins() == [("b.parquet", "B")]


@pytest.mark.parametrize("out", ["finished", "half-finished", "single.parquet"])
@pytest.mark.parametrize("release", STORED)
def test_a_stored_output_can_be_appended_to(release, out):
    shutil.copytree(CASES / release, "old")
    write("new/b.parquet", ["AA"], tier=results(f"old/{out}")["tier"][:1])
    found = append("old/boards.parquet", "new", out=f"old/{out}", keep="tier")
    assert (found.boards, found.solved, found.finished) == (7, 5, True)
    assert [answer for _, answer in origins(f"old/{out}")] == [*ANSWERS, None, "A"]
    assert origins(f"old/{out}")[-1][0] == "../new/b.parquet"


def test_overwrite_starts_again_from_the_first_night():
    append(first := write("in/a.parquet", ["AA"]))
    append(write("in/b.parquet", ["BB"]))
    assert (
        "leave one out"
        in run("solve", first, "-o", "out", "--append", "--overwrite", code=2).stderr
    )
    run("solve", first, "-o", "out", "--overwrite", *THREADS)
    assert (origins(), summary("out")["boards"]) == ([("a.parquet", "A")], 1)


@pytest.mark.slow
@pytest.mark.parametrize("told", [("produce", "collect"), ("produce",), ("collect",)])
def test_a_cluster_appends(cluster, told):
    cluster.worker()
    flags = {role: ["--append"] * (role in told) for role in ("produce", "collect")}
    for name in "ba":
        write(f"in/{name}.parquet", [name * 2])
        producer = cluster.start("produce", "in", "--job", "j", *flags["produce"])
        collector = cluster.start(
            "collect", "--job", "j", "-o", "out", "-q", "--json", *flags["collect"]
        )
        producer.ends()
        assert json.loads(collector.ends()) == summary("out")
    assert origins() == [("b.parquet", "B"), ("a.parquet", "A")]
