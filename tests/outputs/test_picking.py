"""The flags of `export` that pick rows, and the packs that it writes."""

import datetime
import decimal
import hashlib
import json
import os
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.outputs.export.picking import Picks
from sichuan.outputs.reader import OutputReader
from sichuan.outputs.store.storage import locate
from sichuan.outputs.store.targets import Target
from sichuan.packs.exporting import export

from support import ROOT, THREADS, results, run, save, write
from support.boards import any_board
from support.forked import run_forked
from support.packs import levels_of

JAVA = ROOT / "examples" / "adapters" / "java_arrays.py"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Small boards, so that many are alike, and two that are invalid."""
    folder = tmp_path_factory.mktemp("picking")
    chance = random.Random(3)
    boards = [any_board(chance, 3, 3) for _ in range(6000)] + [["A"], ["A"]]
    path = write(folder / "a.parquet", boards, id=list(range(len(boards))))
    sichuan.solve_files(path, folder / "out", engine="threads", keep="board", hash=True)
    return folder / "out"


def exported(out, name="a.parquet", columns=(), adapter=None, **picks):
    target = Target(locate(str(name)), "rows", overwrite=True)
    export(OutputReader(locate(str(out))), target, Picks(**picks), columns, adapter)
    return pq.read_table(name) if str(name).endswith(".parquet") else name


def rows(out, **picks):
    return exported(out, **picks)["row"].to_pylist()


def first_of_each(found):
    firsts = {}
    for row in found:
        firsts.setdefault(row["board_hash"] or row["row"], row)
    return list(firsts.values())


def test_the_steps_run_in_their_order(out):
    everything = results(out).to_pylist()
    distinct = first_of_each(everything)
    assert rows(out, distinct=True) == [row["row"] for row in distinct]
    assert 100 < len(distinct) < len(everything) / 2
    passed = first_of_each(
        r for r in everything if r["solvable"] and r["id"] % 2 and r["waves"] > 1
    )
    picks = {"statuses": ["solved"], "where": "ID % 2 = 1 and waves > 1", "distinct": True}
    assert rows(out, **picks) == [row["row"] for row in passed]
    sample = exported(out, **picks, sample=20).to_pylist()
    assert len(sample) == 20
    assert sample == [row for row in passed if row in sample] != passed[:20]
    by_pairs = [row["row"] for row in sorted(sample, key=lambda row: row["pairs"])]
    assert rows(out, **picks, sample=20, sort_by="pairs", limit=7) == by_pairs[:7]
    hardest = sorted(sample, key=lambda row: (-row["waves"], row["opening_moves"]))
    assert rows(out, **picks, sample=20, hardest=5) == [row["row"] for row in hardest[:5]]


def test_a_sample_is_seeded_and_even(out):
    lots = sorted(range(6002), key=lambda row: hashlib.md5(f"0:{row}".encode()).digest()[::-1])
    assert rows(out, sample=3) == sorted(lots[:3])
    other = rows(out, sample=1000, seed=1)
    assert 450 < sum(row < 3001 for row in other) < 550


@pytest.mark.parametrize("limit", [0, 1, 5000, 10**9])
def test_a_limit_takes_the_first_rows(out, limit):
    assert rows(out, limit=limit) == list(range(min(limit, 6002)))


def test_sorting_changes_no_value_and_no_type():
    kept = {
        "when": pa.array([3, 1, 2], pa.timestamp("ns", "Asia/Seoul")),
        "day": [datetime.date(2020, 1, n) for n in (1, 2, 3)],
        "price": [decimal.Decimal(n) / 4 for n in (1, 2, 3)],
        "Waves": [1.5, None, float("inf")],
        "nested": [{"a": [1], "b": "x"}, None, {"a": [], "b": None}],
    }
    path = write("b.parquet", ["AA", "AABB", "ABBA"], **kept)
    sichuan.solve_files(path, "out", engine="threads", keep=list(kept), rules="classic")
    assert exported("out", sort_by="when").equals(exported("out").take([1, 2, 0]))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--where", "wavs > 3"], "on the columns row, "),
        (["--where", "waves >"], "syntax error"),
        (["--where", "true; drop table x"], "--where true; drop"),
        (["--where", "answer > 3"], "--where answer > 3: "),
        (["--where", "answer::int = 1"], "Could not convert"),
        (["--where", "id in (select 1 from read_csv('a.csv'))"], "disabled"),
        (["--columns", "id,bord"], "no column 'bord'; the columns are row, "),
    ],
)
def test_a_bad_pick_is_refused_and_writes_nothing(out, flags, words):
    save("a.csv", "id\n1\n")
    assert words in run("export", out, "-o", "b.csv", *flags, code=2).stderr
    assert not Path("b.csv").exists()


def test_distinct_needs_hashes_and_a_pack_needs_boards():
    sichuan.solve_files(write("b.parquet", ["AA"]), "out", engine="threads")
    assert "--hash" in run("export", "out", "-o", "a.csv", "--distinct", code=2).stderr
    assert "--keep board" in run("export", "out", "-o", "a.txt", code=2).stderr


def test_columns_and_a_short_sample(out):
    flags = ["--columns", "status, id", "--where", "status = 'invalid'", "--sample", 5]
    assert "only 2 rows passed" in run("export", out, "-o", "a.json", *flags).stderr
    expected = [{"status": "invalid", "id": row} for row in (6000, 6001)]
    assert json.loads(Path("a.json").read_text()) == expected


def test_text_and_an_adapter_give_the_same_boards_back(out):
    picks = {"statuses": ["solved"], "sample": 50}
    boards = exported(out, **picks)["board"].to_pylist()
    assert [level.rows for level in levels_of(exported(out, "a.txt", **picks))] == boards
    java = levels_of(exported(out, "Levels.java", adapter=str(JAVA), **picks), adapter=JAVA)
    as_typed = levels_of("a.txt")
    assert [level.parse().rows for level in java] == [level.parse().rows for level in as_typed]


def test_a_flat_board_is_written_in_its_rows_and_its_own_legend():
    path = write("b.parquet", ["AzABB."], width=[3])
    sichuan.solve_files(path, "out", engine="threads", keep="board", wall_code="z")
    assert levels_of(exported("out", "a.txt"), wall_code="z")[0].rows == ["A*A", "BB."]
    java = exported("out", "Levels.java", adapter=str(JAVA))
    assert levels_of(java, adapter=JAVA)[0].rows == [[1, -1, 1], [2, 2, 0]]


@pytest.mark.parametrize("field", ["ice", "gravity"])
def test_text_has_no_room_for_ice_or_rules(field):
    path = write("b.parquet", ["AA"], **{field: [{"ice": "00", "gravity": "down"}[field]]})
    sichuan.solve_files(path, "out", engine="threads", keep="board")
    assert "no place for the field" in run("export", "out", "-o", "a.txt", code=2).stderr


def test_picks_from_s3_are_those_from_a_disk(out, bucket):
    flags = ["--distinct", "--where", "waves between 2 and 3", "--sample", 50, "--columns", "id"]
    solving = ["--engine", "threads", "--hash"]
    run("solve", out.parent / "a.parquet", "-o", "s3://levels/out", *solving)
    run("export", "s3://levels/out", "-o", "s3.csv", *flags)
    run("export", out, "-o", "disk.csv", *flags)
    assert Path("s3.csv").read_text() == Path("disk.csv").read_text()
    assert len(Path("s3.csv").read_text().splitlines()) == 51


def solved_with(*flags, **columns):
    run("solve", write("b.parquet", ["AA"] * 2, **columns), "-o", "out", *flags, *THREADS)


def picked_by(condition, out="out", **options):
    run("export", out, "-o", "a.parquet", "--where", condition, **options)
    return pq.read_table("a.parquet")["row"].to_pylist()


def test_a_kept_name_that_is_a_results_in_another_case_gets_the_prefix():
    solved_with("--keep", "Status", Status=["live", "draft"])
    assert picked_by("input_Status = 'draft' and status = 'solved'") == [1]
    run("verify", "b.parquet", "--results", "out")


def test_of_two_names_that_differ_only_in_case_a_condition_tests_the_one_that_it_spells():
    solved_with("--keep", "Tier", "--keep", "tier", Tier=[1, 2], tier=[2, 1])
    assert (picked_by('"Tier" = 1'), picked_by("tier = 1")) == ([0], [1])
    said = run("export", "out", "-o", "a.csv", "--where", "Tier = tier", code=2).stderr
    assert "cannot tell the columns Tier and tier apart" in said


def test_a_condition_means_the_same_in_every_time_zone():
    made = [datetime.datetime(2026, 1, day, 3, tzinfo=datetime.UTC) for day in (1, 2)]
    solved_with("--keep", "made", made=made)
    assert picked_by("made >= '2026-01-02'", env=os.environ | {"TZ": "America/Denver"}) == [1]


@pytest.mark.parametrize("rest", ["limit 1", "order by 1", "from t", "; select 1"])
def test_a_condition_is_nothing_more(rest):
    solved_with()
    run("export", "out", "-o", "a.csv", "--where", f"waves > 0 {rest}", code=2)


@pytest.mark.parametrize("level_id", ["World 1/2", "-5", -5, 7, " a", "a:b", "#1", "AA", "Level 2"])
def test_an_id_reads_back_from_a_text_pack_or_is_refused(level_id):
    solved_with("--keep", "board", id=[level_id, level_id])
    done = run_forked(["export", "out", "-o", "a.txt"], 120)
    if done.returncode:
        assert "would not read back" in done.stderr
        assert level_id not in (7, "AA", "Level 2")
    else:
        sichuan.solve_files("a.txt", "again", engine="threads")
        assert results("again")["id"].to_pylist() == [str(level_id)] * 2


@pytest.mark.parametrize("field", [{"ice": ["00", "11"]}, {"gravity": [None, "down"]}])
def test_boards_are_not_exported_without_what_they_are_played_by(field):
    solved_with("--keep", "board", id=[1, 2], **field)
    export = ["export", "out", "-o", "a.json", "--columns", "id,board"]
    assert "would read back as other levels" in run(*export, code=2).stderr
    run(*export, "--where", "id = 1")


def test_only_a_file_of_the_same_sort_is_replaced_unasked():
    solved_with()
    run("generate", "boards.parquet", "--count", 1)
    assert "--overwrite" in run("export", "out", "-o", "boards.parquet", code=2).stderr
    for _ in range(2):
        run("export", "out", "-o", "rows.parquet")
    assert "--overwrite" in run("generate", "rows.parquet", "--count", 1, code=2).stderr


def test_a_condition_on_a_column_that_is_always_null_is_explained():
    run("solve", write("b.parquet", ["AA/AA"]), "-o", "out", "--rules", "classic", *THREADS)
    done = run("export", "out", "-o", "none.csv", "--where", "Waves > 5 and pairs = 2")
    assert "found nothing, and `waves` is null in every row of this job" in done.stderr
    assert done.stderr.count("is null in every row") == 1
    done = run("export", "out", "-o", "none.csv", "--where", "pairs > 5 or error is not null")
    assert "null" not in done.stderr


@pytest.mark.parametrize("ending", ["jsonl", "json"])
def test_json_holds_each_value_as_it_was(ending):
    kept = {
        "text": ['a"b\\c', "é\n\x01", None],
        "plain": ["a", "", None],
        "number": [-(2**63), 0, None],
        "real": [0.1, 1e300, None],
        "truth": [True, False, None],
        "lists": [[["a"], [], None], [], None],
        'a "record"': [{"x": 1, "y": ["\t"]}, {"x": None, "y": None}, None],
    }
    sichuan.solve_files(write("b.parquet", ["AA"] * 3, **kept), "out", engine="threads", keep=kept)
    for name, flags, count in (("all", [], 3), ("none", ["--status", "invalid"], 0)):
        run("export", "out", "-o", f"{name}.{ending}", *flags)
        text = Path(f"{name}.{ending}").read_text()
        rows = json.loads(text) if ending == "json" else list(map(json.loads, text.splitlines()))
        assert {key: [row[key] for row in rows] for key in kept} == {
            key: values[:count] for key, values in kept.items()
        }
