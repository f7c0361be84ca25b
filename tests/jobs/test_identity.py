"""However a file is named, linked, copied or moved, a sync gives a fresh job's rows, or stops."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.outputs.store.storage import locate
from sichuan.packs.pack import read_pack
from sichuan.schemas.options import Profile

from support import CASES, EXAMPLES, THREADS, results, run, save, snapshot, summary, write
from support.access import locked

OUTS = ["out", "out.parquet"]
FALLING = "CEB/ABA/FDD/EFC"  # impossible under the classic rules only if its tiles fall


def sync(*names, out="out", **flags):
    return sichuan.solve_files(names, out, engine="threads", **{"sync": True} | flags)


def rows(out="out"):
    table = results(out)
    return sorted(zip(table["source"].to_pylist(), table["answer"].to_pylist(), strict=True))


def stops(problem, *names, **flags):
    before = snapshot(".")
    with pytest.raises(sichuan.SichuanError, match=problem) as caught:
        sync(*names, **flags)
    assert (caught.value.exit_code, snapshot(".")) == (2, before)


@pytest.fixture
def _lake():
    write("lake/day=1/x.parquet", ["AA"])
    write("lake/day=2/x.parquet", ["BB"])


@pytest.mark.usefixtures("_lake")
@pytest.mark.parametrize("named", ["lake", "lake/*/*.parquet", "lake/**/x.parquet", "lake/day=*"])
@pytest.mark.parametrize("mode", [0, 0o400, 0o100], ids=["closed", "names only", "no names"])
def test_a_folder_that_cannot_be_read_stops_every_command(named, mode):
    sync(named)
    with locked("lake/day=2", mode):
        for command in (sync, lambda name: sync(name, out="new", sync=False)):
            with pytest.raises(sichuan.SichuanError, match=r"day=2.*Permission denied"):
                command(named)
        with pytest.raises(sichuan.SichuanError, match="Permission denied"):
            read_pack([named], lambda _: Profile())
    assert len(rows()) == 2


@pytest.mark.usefixtures("_lake")
@pytest.mark.parametrize("named", ["lake", "lake/*/*.parquet"])
def test_a_link_that_leads_nowhere_stops_it_too(named):
    Path("lake/day=2").rename("disk")
    Path("lake/day=2").symlink_to("../disk")
    sync(named)
    Path("disk").rename("unmounted")
    stops("day=2.*cannot be opened.*--exclude", named)
    assert "cannot be opened" in run("validate", named, code=2).stderr


@pytest.mark.usefixtures("_lake")
def test_such_a_folder_is_no_matter_if_it_is_excluded_or_cannot_match():
    Path("lake/lost+found").mkdir()
    with locked("lake/lost+found"):
        assert sync("lake", exclude="lost+found").boards == 2
        assert sync("lake/day=*/*.parquet").boards == 2


@pytest.mark.parametrize("out", OUTS)
@pytest.mark.parametrize("copy", ["copy", "project/inner"])
@pytest.mark.parametrize("new_name", ["boards.csv", "all.csv"])
def test_a_copied_project_is_a_project_of_its_own(out, copy, new_name):
    save("project/in/boards.csv", "board\nAA\n")
    sync("project/in", out=f"project/{out}")
    shutil.copytree(shutil.copytree("project", "between"), copy)
    with chdir(copy):
        Path("in/boards.csv").unlink()
        save(f"in/{new_name}", "board\nBB\n")
        sync("in", out=out)
        assert rows(out) == [(new_name, "B")]
    assert rows(f"project/{out}") == [("boards.csv", "A")]


@pytest.mark.parametrize("out", OUTS)
def test_an_output_may_move_alone(out):
    sync(save("project/boards.csv", "board\nAA\n"), out=f"project/{out}")
    Path("project", out).rename(out)
    sync(save("project/boards.csv", "board\nBB\n"), out=out)
    assert rows(out) == [("boards.csv", "B")]


def test_one_file_knows_its_input_without_showing_where_that_is(bucket):
    for board in ("AA", "BB"):
        bucket.put("private/a.txt", board)
        sync("s3://levels/private", out="r.parquet")
    assert rows("r.parquet") == [("a.txt", "B")]
    assert b"private" not in Path("r.parquet").read_bytes()


@pytest.mark.usefixtures("_lake")
@pytest.mark.parametrize("named", ["copy", "copy/day=1", "copy/day=1/x.parquet"])
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_changed_file_of_a_held_name_in_another_place_stops_it(named, is_moved):
    sync("lake")
    (shutil.move if is_moved else shutil.copytree)("lake", "copy")
    write("copy/day=1/x.parquet", ["CC"])
    stops("may be its .*lake/day=1/x.parquet in another place", named)


@pytest.mark.usefixtures("_lake")
@pytest.mark.parametrize(
    ("first", "then"), [("lake", "cur/day=1"), ("cur", "lake/day=1"), ("cur", "cur/day=1/../day=1")]
)
def test_a_folder_has_the_same_files_through_a_link(first, then):
    Path("cur").symlink_to("lake")
    write("lake/day=1/y.parquet", ["DD"])
    sync(first)
    write("lake/day=1/x.parquet", ["CC"])
    Path("lake/day=1/y.parquet").rename("lake/day=1/z.parquet")
    sync(then)
    assert rows() == [("day=1/x.parquet", "C"), ("day=1/z.parquet", "D"), ("day=2/x.parquet", "B")]


def test_a_link_that_is_turned_to_another_folder_gives_the_rows_of_that():
    for name, board in (("a", "AA"), ("b", "BB")):
        write(f"{name}/{name}.parquet", [board])
        Path("cur").unlink(missing_ok=True)
        Path("cur").symlink_to(name)
        sync("cur")
    assert rows() == [("b.parquet", "B")]


@pytest.mark.usefixtures("_lake")
def test_a_file_of_two_names_is_read_once_under_its_own():
    Path("lake/a-latest").symlink_to("day=1")
    Path("lake/a.parquet").symlink_to("day=2/x.parquet")
    said = run("solve", "lake/a-latest", "lake", "-o", "out", "--keep", "day", *THREADS).stderr
    assert "2 levels in 2 files; 2 other names lead to files that are read" in said
    assert results("out")["day"].to_pylist() == [1, 2]
    assert "2 levels checked" in run("validate", "lake").stdout


@pytest.mark.usefixtures("_lake")
def test_a_nightly_link_to_the_newest_folder_adds_each_once():
    sync("lake/day=1", "lake/day=2")
    for day in (2, 3, 4):
        write(f"lake/day={day + 1}/x.parquet", ["CC"])
        Path("lake/latest").unlink(missing_ok=True)
        Path("lake/latest").symlink_to(f"day={day}")
        sync("lake/latest", sync=False, append=True)
    assert [name for name, _ in rows()] == [f"day={day}/x.parquet" for day in (1, 2, 3, 4)]


def test_a_link_keeps_its_name_and_its_rows_go_with_it():
    write("blobs/7", ["AA"])
    write("lake/b.parquet", ["BB"])
    Path("lake/a.parquet").symlink_to("../blobs/7")
    sync("lake")
    assert rows() == [("a.parquet", "A"), ("b.parquet", "B")]
    assert sync("blobs/7").boards == 2
    Path("lake/a.parquet").unlink()
    assert sync("lake").boards == 1


def test_the_folder_above_a_link_is_above_where_that_leads():
    write("real/a.parquet", ["AA"])
    write("a.parquet", ["BB"])
    Path("real/inner").mkdir()
    Path("link").symlink_to("real/inner")
    sync("link/../a.parquet")
    assert rows() == [("a.parquet", "A")]


@pytest.mark.parametrize("merged", ["in/all.parquet", "in/2026/all.parquet"])
def test_an_append_stops_once_the_sources_of_a_compaction_have_left(merged):
    def append(**flags):
        return sync("in", sync=False, append=True, **flags)

    write("in/a.parquet", ["AA"], id=["a"])
    write("in/b.parquet", ["BB"], id=["b"])
    append()
    write(merged, ["BB", "AA"], id=["b", "a"])
    append()
    append(exclude=write("in/c.parquet", ["CC"], id=["c"]).name)
    for name in "ab":
        Path(f"in/{name}.parquet").unlink()
    stops(r"all\.parquet holds the first record of a.*--sync", "in", sync=False, append=True)
    assert sync("in").boards == 3


def test_files_that_expire_are_searched_for_but_not_on_every_night(monkeypatch):
    read, real = [], ParquetSource.read
    monkeypatch.setattr(
        ParquetSource, "read", lambda s, *a: read.append(s.file.name) or real(s, *a)
    )
    for day in range(8):
        write(f"in/day={day}/a.parquet", ["AA"], id=[day])
        shutil.rmtree(f"in/day={day - 4}", ignore_errors=True)
        read.clear()
        sync("in", sync=False, append=True)
    assert set(read) == {"day=6/a.parquet", "day=7/a.parquet"}


@pytest.mark.parametrize("out", OUTS)
def test_a_column_that_was_added_to_the_results_is_not_lost(out):
    sync(write("in/a.parquet", ["AA", "BB"]).parent, out=out)
    file = out if out.endswith(".parquet") else "out/results.parquet/part-000000000000.parquet"
    pq.write_table(pq.read_table(file).append_column("mine", pa.array([1, 2])), file)
    write("in/b.parquet", ["CC"])
    stops("a column that the job did not write|sichuan did not write this", "in", out=out)


def test_a_sync_takes_new_reading_flags_and_solves_again_the_files_that_they_change():
    save("in/a.txt", "AXXA")
    save("in/b.txt", "BXXB")
    sync("in")
    stops("--wall-code was not set.*--sync", "in", sync=False, append=True, wall_code="X")
    assert sync("in/a.txt", wall_code="X").last_run["solved"] == 1
    assert rows() == [("a.txt", "IMPOSSIBLE"), ("b.txt", "XB")]
    run("verify", "in", "--results", "out")
    assert sync("in", wall_code="X").last_run["solved"] == 1
    assert sync("in").last_run["solved"] == 2
    stops("no columns for the ice, rocks, rules or games", "in", rock_code="X")


def test_a_field_that_is_turned_on_again_or_a_folder_that_is_renamed_counts():
    write("gravity=none/a.parquet", [FALLING])

    def is_solvable(folder, **flags):
        return sync(folder, rules="classic", **flags).solved == 1

    assert is_solvable("gravity=none")
    Path("gravity=none").rename("gravity=down")
    stops("a.parquet has changed", "gravity=down", sync=False, rules="classic")
    assert not is_solvable("gravity=*")
    assert is_solvable("gravity=*", field="gravity=")
    assert not is_solvable("gravity=*")


@pytest.mark.parametrize("flags", [{}, {"retry_unknown": True}])
def test_a_file_that_now_gives_other_rows_stops_a_resume_and_is_replaced_by_a_sync(flags):
    save("in/a.txt", "AA\n\nBB\n\nCC\n")
    sync("in", sync=False, shard="1/2")
    (entry,) = Path("out/.state/log").iterdir()  # as if another release had read it otherwise
    state = json.loads(entry.read_text())
    state["job"] |= {"rows": 4, "spans": {"a.txt": [0, 4]}, "settings_stamps": {}}
    entry.write_text(json.dumps(state))
    stops("a.txt gave 4 rows, and now gives 3", "in", sync=False, **flags)
    assert sync("in").boards == 3


@pytest.mark.parametrize("out", OUTS)
def test_a_dry_run_says_what_a_sync_then_does(out):
    for name in "abc":
        write(f"in/{name}.parquet", [name * 2] * 2)
    solve = ["solve", "in", "-o", out, "--sync", *THREADS]
    assert run(*solve, "--dry-run").stdout.count("would solve") == 3
    assert not Path(out).exists()
    run(*solve)
    Path("in/a.parquet").rename("in/d.parquet")
    write("in/b.parquet", ["EE"])
    before = snapshot(".")
    assert json.loads(run(*solve, "--dry-run", "--json").stdout) == {
        "solve": {"d.parquet": 2},
        "replace": {"b.parquet": 1},
        "remove": {"a.parquet": 2},
    }
    assert snapshot(".") == before
    assert "s for 3 of them (threads" in run(*solve).stdout
    last = json.loads(run("stats", out, "--json").stdout)["last_run"]
    assert (last["solved"], last["removed"], last["seconds"] > 0) == (3, 4, True)
    assert run(*solve, "--dry-run").stdout == "nothing would change\n"
    assert "speed" not in run(*solve).stdout


@pytest.mark.parametrize("name", ["b.parquet", "b.txt"])
def test_shards_are_even_whatever_the_row_groups(name):
    write("b.parquet", EXAMPLES * 6)
    save("b.txt", "\n\n".join(EXAMPLES * 6))
    done = [sync(name, sync=False, shard=(k, 3)).last_run["solved"] for k in (2, 3, 1)]
    assert (done, summary("out")["boards"]) == ([10, 10, 10], 30)
    run("verify", name, "--results", "out")


def test_an_output_that_was_half_sharded_by_row_groups_is_finished_by_the_other_shard():
    shutil.copytree(CASES / "sharded-by-0.3", Path(), dirs_exist_ok=True)
    assert len(rows()) == 1
    assert sync("boards.parquet", sync=False, shard="2/2").finished
    run("verify", "boards.parquet", "--results", "out")


def test_generated_boards_come_in_row_groups_that_workers_open_by_name(sample):
    footer = pq.read_metadata(sample[0])
    assert max(footer.row_group(n).num_rows for n in range(footer.num_row_groups)) == 1 << 16


def test_a_later_pattern_takes_a_file_back_as_in_git():
    for name in ("keep", "drop"):
        save(f"in/sub/{name}.txt", "AA")
    save("in/a.csv", "board\nBB\n")
    for named, first in (("in", "sub/*"), ("in/sub", "*.txt")):
        sync(named, sync=False, overwrite=True, exclude=[first, "!sub/keep.txt"])
        assert [Path(name).name for name, answer in rows() if answer == "A"] == ["keep.txt"]


def test_the_files_that_macos_puts_beside_parts_are_ignored():
    sync(write("b.parquet", EXAMPLES))
    save("out/results.parquet/._part-000000000000.parquet", b"\0\5\26\7")
    assert sync(write("b.parquet", ["AA"])).boards == 1


def test_a_link_that_is_turned_beside_another_input_leaves_no_rows_behind():
    write("extra/e.parquet", ["EE"])
    for name in "abc":
        write(f"{name}/{name}.parquet", [name.upper() * 2])
        Path("cur").unlink(missing_ok=True)
        Path("cur").symlink_to(name)
        sync("cur", "extra")
    assert rows() == [("cur/c.parquet", "C"), ("extra/e.parquet", "E")]


@pytest.mark.parametrize(
    "typo", [{"field": "walls=blockd"}, {"field": "walls=blocked", "value": "gravity:1=down"}]
)
def test_a_sync_refuses_a_mistyped_field_as_a_fresh_job_does(typo):
    save("l.json", '[{"id": "x", "board": ["A.A"], "blocked": [[0, 1, 0]]}]')
    sync("l.json", field="walls=blocked")
    stops("no input has that field|no field gives", "l.json", **typo)


@pytest.mark.parametrize(("folder", "keep"), [("day=1", "day"), ("gravity=down", ())])
def test_a_sync_by_a_path_that_leaves_out_a_folders_field_stops(folder, keep):
    sync(write(f"{folder}/a.parquet", ["AA"]).parent, keep=keep)
    Path("cur").symlink_to(folder)
    stops("from the name of a folder", "cur", keep=keep)


@pytest.mark.parametrize("first", ["more", "s3://levels/lake"])
def test_a_sync_over_a_disk_and_a_bucket_removes_the_rows_of_both(bucket, first):
    for name in "ab":
        bucket.put(f"lake/{name}.txt", name.upper() * 2)
    for name in "cd":
        save(f"more/{name}.txt", name.upper() * 2)
    sync(first)
    sync("s3://levels/lake", "more")
    locate("s3://levels/lake/b.txt").unlink()
    Path("more/d.txt").unlink()
    sync("s3://levels/lake", "more")
    assert sorted(answer for _, answer in rows()) == ["A", "C"]


@pytest.mark.parametrize("between", [[], ["in/day=2"]])
def test_a_compaction_is_found_by_its_first_source_and_after_other_appends(between):
    write("in/day=1/a.parquet", ["AA"], id=["a"])
    sync("in")
    write("in/day=1/all.parquet", ["AA", "BB"], id=["a", "b"])
    write("in/day=2/c.parquet", ["CC"], id=["c"])
    sync("in", sync=False, append=True)
    Path("in/day=1/a.parquet").unlink()
    for name in between:
        sync(name, sync=False, append=True)
    stops("all.parquet holds the first record of day=1/a", "in", sync=False, append=True)


@pytest.mark.parametrize("kept", [[1, 2], [0, 1]])
def test_one_file_that_has_lost_its_first_or_last_rows_gets_them_back(kept):
    sync(write("b.parquet", ["AA", "BB", "CC"]), out="r.parquet")
    pq.write_table(pq.read_table("r.parquet").take(kept), "r.parquet")
    assert sync("b.parquet", out="r.parquet").boards == 3
    assert [answer for _, answer in rows("r.parquet")] == ["A", "B", "C"]


@pytest.mark.parametrize(("named", "exclude"), [("lake/*/*.txt", ()), ("lake", "table")])
def test_a_table_that_cannot_be_read_is_no_matter_if_it_is_left_out(named, exclude):
    save("lake/table/_delta_log/00000000000000000000.json", "damaged")
    save("lake/a/a.txt", "AA")
    assert sync(named, exclude=exclude).boards == 1
    stops("lake/table", "lake")


def test_a_password_that_may_end_at_either_of_two_signs_is_refused_unseen():
    stops("^s3://levels/lake: .* write each other @ as %40$", "s3://key:SEC@RET/TAIL@levels/lake")


def test_under_a_root_that_is_a_link_a_file_gets_the_name_of_a_fresh_job():
    write("disk/a.parquet", ["AA"])
    Path("in/day=2").mkdir(parents=True)
    Path("in/day=3").symlink_to("../disk")
    Path("cur").symlink_to("in")
    sync("cur", keep="day")
    Path("in/day=2/z.parquet").symlink_to("../day=3/a.parquet")
    sync("in", keep="day")
    assert (rows(), results("out")["day"].to_pylist()) == ([("day=2/z.parquet", "A")], [2])
