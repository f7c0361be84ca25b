import csv
import json
import random
import uuid
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import binomtest

import sichuan
from sichuan.schemas.jobs.summary import solvability

from support import EXAMPLES, results, run, summary, write
from support.boards import any_board

HARDEST = "order by waves desc, opening_moves, row"


def mixed(count):
    chance = random.Random(count)
    return [
        any_board(chance, 5, 6) if chance.random() < 0.9 else chance.choice([["A"], ["A?"]])
        for _ in range(count)
    ]


def solve(boards, out="out", **columns):
    path = write("b.parquet", pa.array(boards, pa.list_(pa.string())), 500, **columns)
    sichuan.solve_files(path, out, engine="threads", keep=["board", *columns])


def query(text, where="true"):
    return duckdb.sql(
        f"with r as (from 'out/results.parquet/*.parquet' where {where}) {text}"
    ).fetchall()


def assert_counts(figures, where):
    counts = dict(query("select status, count(*) from r group by 1", where))
    statuses = ("solved", "impossible", "invalid", "unknown")
    assert [figures[name] for name in ("boards", *statuses)] == [
        sum(counts.values()),
        *(counts.get(s, 0) for s in statuses),
    ]
    if valid := figures["solved"] + figures["impossible"]:
        wilson = binomtest(figures["solved"], valid).proportion_ci(method="wilson")
        assert [figures["solvable_rate"], *figures["solvable_interval"]] == pytest.approx(
            [figures["solved"] / valid, *wilson]
        )
    else:
        assert figures["solvable_rate"] is figures["solvable_interval"] is None


def assert_spread(spread, column, where):
    histogram = query(f"select {column}, count(*) from r group by 1 order by 1", where)
    assert (spread or {}).get("histogram", []) == list(map(list, histogram))
    if histogram:
        ((mean, most, percentiles),) = query(
            f"select avg({column}), max({column}), "
            f"quantile_disc({column}, [0.5, 0.9, 0.99]) from r",
            where,
        )
        assert [spread[name] for name in ("mean", "max", "p50", "p90", "p99")] == pytest.approx(
            [mean, most, *percentiles]
        )


def assert_group(figures, where="true"):
    assert_counts(figures, where)
    assert figures["errors"] == dict(
        query("select error, count(*) from r where error notnull group by 1", where)
    )
    ((mean, most, percentiles),) = query(
        "select avg(solve_ns), max(solve_ns), quantile_disc(solve_ns, [0.5, 0.9, 0.99]) from r",
        where,
    )
    times = figures["solve_ns"]
    assert [times["mean"], times["max"]] == pytest.approx([mean, most])
    close = pytest.approx(percentiles, rel=0.01) if percentiles else [None] * 3
    assert [times["p50"], times["p90"], times["p99"]] == close
    for name in ("waves", "opening_moves", "forced_moves"):
        assert_spread(figures["difficulty"][name], name, f"{where} and solvable")


@pytest.mark.parametrize(
    "boards", [[], [["A"]] * 3, [["AA"]], mixed(3000), "resumed"], ids=lambda b: str(len(b))
)
def test_every_figure_agrees_with_duckdb_and_scipy(boards):
    if boards == "resumed":
        write("b.parquet", mixed(2000), 500)
        run("solve", "b.parquet", "-o", "out", "--shard", "2/4", "--engine", "threads")
        assert "unfinished (25%)" in run("stats", "out").stdout
        assert "wrote" in run("report", "out", "-o", "early.html").stdout
        sichuan.solve_files("b.parquet", "out", engine="threads")
    else:
        solve(boards)
    stats = json.loads(run("stats", "out", "--json", "--by", "status", "--by", "pairs").stdout)
    figures = summary("out")
    assert figures.items() <= stats.items()
    assert_group(figures)
    assert figures["workers"] == dict(query("select worker, count(*) from r group by 1"))
    assert_spread(figures["impossible_progress"]["cleared"], "cleared", "not solvable")
    assert [row["row"] for row in figures["hardest"]] == [
        r for (r,) in query(f"select row from r {HARDEST} limit 10", "solvable")
    ]
    assert [row["row"] for row in figures["slowest"]] == [
        r
        for (r,) in query("select row from r order by solve_ns desc, row limit 10", "pairs notnull")
    ]
    for name, column in (
        ("size", "height || 'x' || width"),
        ("pairs", "pairs"),
        ("walls", "walls"),
    ):
        assert (
            sum(group["boards"] for group in figures[f"by_{name}"])
            == figures["boards"] - figures["invalid"]
        )
        for group in figures[f"by_{name}"]:
            assert_counts(group, f"{column} = {group[name]!r}")
    assert sum(group["boards"] for group in stats["groups"]) == figures["boards"]
    for group in stats["groups"]:
        status, pairs = group["key"].values()
        assert_group(group, f"status = '{status}' and pairs is not distinct from {pairs or 'null'}")


def test_unknown_boards_widen_the_interval_both_ways():
    low, high = (binomtest(hits, 100).proportion_ci(method="wilson") for hits in (60, 70))
    assert solvability(60, 30, 10) == {
        "solvable_rate": 0.6,
        "solvable_interval": pytest.approx([low[0], high[1]]),
    }


def test_rows_are_grouped_by_a_column_of_uuids():
    makers = [uuid.UUID(int=number) for number in (1, 2, 1)]
    solve([["AA"]] * 3, maker=pa.array([each.bytes for each in makers], pa.uuid()))
    groups = json.loads(run("stats", "out", "--by", "maker", "--json").stdout)["groups"]
    assert [(group["key"]["maker"], group["boards"]) for group in groups] == [
        (str(makers[0]), 2),
        (str(makers[1]), 1),
    ]


def test_outputs_stand_side_by_side():
    solve([["AA"], ["A*A"]], "old", maker=["\x1b[31m", "b"])
    solve([["AA"], ["BB"]], "new.parquet", maker=["b", "b"])
    printed = run("stats", "old", "new.parquet", "--by", "maker", "--by", "size").stdout
    lines = [line.split()[:5] for line in printed.splitlines()]
    assert ["solvable", "50.0%", "100.0%"] in lines
    assert lines[-3:] == [
        ["\\x1b[31m", "1x2", "old", "1", "1"],
        ["b", "1x2", "new.parquet", "2", "2"],
        ["b", "1x3", "old", "1", "0"],
    ]
    both = json.loads(run("stats", "old", "new.parquet", "--json").stdout)
    assert (both["solved"], [output["solved"] for output in both["outputs"]]) == (3, [1, 2])
    assert "--keep colour" in run("stats", "old", "--by", "colour", code=2).stderr
    assert "no results here" in run("stats", "b.parquet", code=2).stderr


@pytest.mark.parametrize("target", ["hard.parquet", "hard.csv", "hard.jsonl", "hard"])
def test_an_export_holds_the_hardest_rows_and_is_valid_input(target):
    solve([[row.replace(".", "-") for row in board] for board in mixed(1500)])
    run("export", "out", "-o", target, "--status", "solved", "--hardest", 40)
    sichuan.solve_files(target, "again", engine="threads", keep="row")
    again = results("again").to_pydict()
    assert list(zip(map(int, again["input_row"]), again["answer"], strict=True)) == query(
        f"select row, answer from r {HARDEST} limit 40", "solvable"
    )


def test_the_hardest_are_found_across_parts(sample):
    Path("out").symlink_to(sample[1])
    assert "--keep board" in run("export", "out", "-o", "hard.parquet", "--hardest", 3000).stderr
    assert pq.read_table("hard.parquet")["row"].to_pylist() == [
        r for (r,) in query(f"select row from r {HARDEST} limit 3000", "solvable")
    ]
    run("export", "out", "-o", "out/results.parquet/more.parquet", code=2)


def test_text_in_a_csv_is_never_a_formula_and_reads_back_as_it_was():
    ids = ["=1+1", " +x", "\n-x", "@x", "'=x"]
    sichuan.solve_files(
        write("b.parquet", EXAMPLES, id=ids, **{"=y": ids}),
        "out",
        engine="threads",
        keep=["board", "=y"],
    )
    run("export", "out", "-o", "all.csv")
    with open("all.csv", newline="") as file:
        assert not [
            cell
            for row in csv.reader(file)
            for cell in row
            if cell.lstrip().startswith(tuple("=+-@"))
        ]
    sichuan.solve_files("all.csv", "again", engine="threads")
    assert results("again")["id"].to_pylist() == ids
