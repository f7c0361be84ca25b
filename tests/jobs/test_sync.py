"""An output follows a lake that is compacted, backfilled and expired."""

import gzip
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.inputs import opening

from support import CASES, EXAMPLES, STORED, THREADS, results, run, save, summary, write
from support.lake import history

A, B = "id,board\na1,AA\na2,BB\n", "id,board\nb1,CC\n"


def solve(*names, out="out", **flags):
    return sichuan.solve_files(names or "in", out, engine="threads", **flags)


def rows(out="out", columns=("row", "id")):
    return [tuple(row.values()) for row in results(out).select(columns).to_pylist()]


def ids(out="out"):
    return sorted(results(out)["id"].to_pylist())


@pytest.fixture
def _two_files():
    save("in/a.csv", A)
    save("in/b.csv", B)
    solve(append=True)


def compact():
    shutil.rmtree("in")
    write("in/all.parquet", ["CC", "AA", "BB"], id=["b1", "a1", "a2"])


def zip_one():
    Path("in/a.csv").unlink()
    save("in/a.csv.gz", gzip.compress(A.encode()))


def backfill():
    Path("in/a.csv").unlink()
    save("in/a-v2.csv", "id,board\na1,DD\na2,BB\n")


def compact_elsewhere():
    shutil.rmtree("in")
    write("in/2026/all.parquet", [["BB"], ["CC"], ["AA"]], id=["a2", "b1", "a1"])


@pytest.mark.usefixtures("_two_files")
@pytest.mark.parametrize("change", [compact, zip_one, backfill, compact_elsewhere])
def test_an_append_refuses_what_would_come_twice_and_a_sync_gives_it_once(change):
    change()
    with pytest.raises(sichuan.SichuanError, match=r"come twice; use --sync.*--keep-missing"):
        solve(append=True)
    assert rows() == [(0, "a1"), (1, "a2"), (2, "b1")]
    assert solve(sync=True).boards == 3
    assert ids() == ["a1", "a2", "b1"]
    assert "all correct" in run("verify", "in", "--results", "out").stdout


@pytest.mark.usefixtures("_two_files")
def test_a_file_that_left_on_an_earlier_night_is_known_by_its_first_record():
    Path("in/a.csv").unlink()
    solve(append=True)
    solve(save("in/c.csv", "id,board\na1,DD\nc2,AA\n"), append=True)
    save("in/d.jsonl", '{"id": "d1", "board": "EE"}\n{"id": "a1", "board": "AA"}')
    with pytest.raises(sichuan.SichuanError, match=r"d\.jsonl holds the first record of a\.csv"):
        solve(append=True)


@pytest.mark.usefixtures("_two_files")
def test_files_that_a_shell_has_listed_cannot_hide_a_compaction():
    compact()
    with pytest.raises(sichuan.SichuanError, match="use --sync over a folder above both"):
        solve("in/all.parquet", sync=True)


@pytest.mark.usefixtures("_two_files")
@pytest.mark.parametrize("flag", ["append", "sync"])
def test_an_inbox_keeps_the_rows_of_files_that_have_left(flag):
    shutil.rmtree("in")
    save("in/c.csv", "id,board\nc1,DD\n")
    solve(keep_missing=True, **{flag: True})
    assert ids() == ["a1", "a2", "b1", "c1"]


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_a_rewritten_file_gets_new_rows_and_one_that_has_left_loses_its_own(out):
    for name, text in (("a", A), ("b", B), ("c", "id,board\nc1,AB/BA\n")):
        save(f"in/{name}.csv", text)
    solve(out=out, append=True)
    save("in/a.csv", "id,board\na3,DD\n")
    said = run("solve", "in", "-o", out, "--append", *THREADS, code=2).stderr
    assert "a.csv has changed since (--sync replaces its rows)" in said
    Path("in/c.csv").unlink()
    said = run("solve", "in", "-o", out, "--sync", *THREADS).stderr
    assert "removing 1 row of 1 file that left: c.csv" in said
    assert "replacing 2 rows of 1 file that changed: a.csv" in said
    assert rows(out) == [(2, "b1"), (4, "a3")]
    assert json.loads(run("stats", out, "--json").stdout)["impossible"] == 0
    save("in/b.csv", A)
    for flags in ([], ["--append"], ["--bends", 2]):
        assert "--overwrite" not in run("solve", "in", "-o", out, *flags, *THREADS, code=2).stderr


@pytest.mark.parametrize("named", ["in/day=2", "in/day=2/*.parquet", "in/*=2"])
def test_a_sync_looks_only_under_its_inputs(named):
    for name in ("day=1/a", "day=2/a", "day=2/b", "day=22/a"):
        write(f"in/{name}.parquet", ["AA"], id=[name])
    solve(sync=True)
    for name in ("day=1/a", "day=2/b", "day=22/a"):
        Path(f"in/{name}.parquet").unlink()
    solve(named, sync=True)
    assert ids() == ["day=1/a", "day=2/a", "day=22/a"]


@pytest.mark.parametrize("left_behind", [None, "README.md", "notes.txt", "no folder"])
def test_an_input_that_holds_nothing_is_refused(left_behind):
    solve(write("in/1/a.parquet", ["AA"]).parent, write("in/2/a.parquet", ["BB"]).parent, sync=True)
    shutil.rmtree("in/2")
    if left_behind != "no folder":
        Path("in/2").mkdir()
    if left_behind and "." in left_behind:
        save(f"in/2/{left_behind}", "This folder is where the share is mounted.")
    with pytest.raises(sichuan.SichuanError, match=r"in/2: no (levels found|such file)"):
        solve("in/1", "in/2", sync=True)
    assert summary("out")["boards"] == 2


def test_unchanged_files_are_not_opened(monkeypatch):
    for index in range(20):
        write(f"in/{index}.parquet", EXAMPLES)
    solve(sync=True)
    write("in/7.parquet", ["AA"])
    opened, real = [], opening.open_source
    monkeypatch.setattr(opening, "open_source", lambda f, *a: opened.append(f.name) or real(f, *a))
    assert solve(sync=True).boards == 96
    assert opened == ["7.parquet"]


def test_a_folders_value_is_cast_to_the_outputs_type():
    for month in ("12", "01"):
        write(f"in/month={month}/a.parquet", ["AA"], id=[month])
        solve(append=True, keep="month")
    assert results("out")["month"].to_pylist() == [12, 1]
    run("verify", "in", "--results", "out")
    write("in/month=may/a.parquet", ["BB"])
    with pytest.raises(sichuan.SichuanError, match="its column 'month' holds string"):
        solve(append=True, keep="month")


def test_folders_in_the_path_as_typed_count():
    for day in ("2026-12-01", "2026-12-02"):
        solve(write(f"in/dt={day}/a.parquet", ["AA"], id=[day]).parent, append=True, keep="dt")
    assert results("out")["dt"].to_pylist() == ["2026-12-01", "2026-12-02"]
    run("verify", "in", "--results", "out")


@pytest.mark.parametrize("out", ["finished", "half-finished", "single.parquet"])
@pytest.mark.parametrize("release", STORED)
def test_a_stored_output_can_be_synced(release, out):
    shutil.copytree(CASES / release, "old")
    out, tier = f"old/{out}", results(f"old/{out}")["tier"][:1]
    names = ["old/boards.parquet", write("old/more.parquet", ["BB"], tier=tier)]
    assert solve(*names, out=out, keep="tier", sync=True).boards == 7
    write("old/boards.parquet", ["AA"], tier=tier)
    assert solve(*names, out=out, keep="tier", sync=True).finished
    assert rows(out, ["row", "answer"]) == [(6, "B"), (7, "A")]
    run("verify", *names, "--results", out)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 20))]
)
def test_after_any_history_the_rows_are_those_of_a_fresh_job(seed):
    assert history(seed).total() >= 6


@pytest.mark.slow
@pytest.mark.parametrize("told", ["produce", "collect"])
def test_a_cluster_syncs_and_retries(cluster, told):
    def night(*flags, budget):
        own = {role: flags * (role == told) for role in ("produce", "collect")}
        rules = ["--rules", "classic", "--budget", budget]
        producer = cluster.start("produce", "in", "--job", "j", *rules, *own["produce"])
        collector = cluster.start("collect", "--job", "j", "-o", "out", *own["collect"])
        collector.ends()
        assert "40 boards collected" in producer.ends()
        return summary("out")["unknown"]

    cluster.worker()
    Path("in").mkdir()
    for seed in (1, 2):
        deal = {"rules": "classic", "size": "6x14", "pairs": 42, "walls": 0, "solvable": "any"}
        pq.write_table(sichuan.generate(40, seed=seed, **deal), "in/a.parquet")
        assert night("--sync", budget=1) > 0
    assert night("--retry-unknown", budget=2_000_000) == 0
    assert results("out")["row"].to_pylist() == list(range(40, 80))
    run("verify", "in", "--results", "out", "--strict")


def test_a_changed_adapter_changes_its_files():
    save("in/a.dat", "")
    for board in ("AA", "AB/BA"):
        save("mine.py", f"def read(path): yield {{'board': {board!r}}}")
        run("solve", "in/a.dat", "-o", "out", "--sync", "--adapter", "mine.py", *THREADS)
    assert results("out")["status"].to_pylist() == ["impossible"]


def test_a_kept_folder_that_is_renamed_gives_its_new_value():
    solve(write("in/dt=1/a.parquet", ["AA"]).parent, sync=True, keep="dt")
    Path("in/dt=1").rename("in/dt=2")
    solve(sync=True, keep="dt")
    assert results("out")["dt"].to_pylist() == [2]


@pytest.mark.usefixtures("_two_files")
def test_files_that_were_all_emptied_cost_no_rows():
    save("in/a.csv", "id,board\n")
    save("in/b.csv", "id,board\n")
    with pytest.raises(sichuan.SichuanError, match="no levels found"):
        solve(sync=True)
    assert len(ids()) == 3


def test_a_hidden_folder_is_under_no_input_but_its_own():
    solve(Path(save("in/a.csv", A)).parent, Path(save("in/.more/b.csv", B)).parent, sync=True)
    assert solve(sync=True).boards == 3


@pytest.mark.usefixtures("_two_files")
def test_an_output_that_has_lost_its_state_is_not_advised_to_start_again():
    shutil.rmtree("out/.state")
    Path("in/a.csv").unlink()
    with pytest.raises(sichuan.SichuanError, match=r"restore its \.state from a copy, or name"):
        solve(append=True)
