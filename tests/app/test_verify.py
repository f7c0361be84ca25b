import json
import shutil
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import sichuan
from sichuan.core.explain.evidence import find_proof
from sichuan.outputs.reader import OutputReader
from sichuan.outputs.store.storage import locate
from sichuan.verify import verify
from sichuan.verify.inputs import input_of

from support import EXAMPLES, cases, run, save, write


def solve_and_spoil(boards, spoil, **options):
    sichuan.solve_files(
        write("b.parquet", boards, tier=range(1, len(boards) + 1)),
        "out",
        engine="threads",
        **options,
    )
    table = pq.read_table("out/results.parquet")
    for part in Path("out/results.parquet").glob("part-*"):
        part.unlink()
    rows = table.to_pylist()
    spoil(rows)
    pq.write_table(
        pa.Table.from_pylist(rows, table.schema), "out/results.parquet/part-000000000000.parquet"
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda rows: rows[1].update(answer="NAYR"),
            "row 1 (b.parquet, board 2): answer is 'NAYR', but should be 'RYAN'",
        ),
        (lambda rows: rows[0].update(answer="CABD"), "CABD is legal but not the first"),
        (lambda rows: rows[2].update(answer="IMPOSSIBLE", status="impossible"), "should be 'MUZI'"),
        (lambda rows: rows[2].update(waves=9), "waves is 9"),
        (lambda rows: rows[2].update(source="c.parquet"), "source is 'c.parquet'"),
        (lambda rows: rows[2].update(source_row=0), "source_row is 0, but should be 2"),
        (lambda rows: rows[2].update(tier=0), "tier is 0"),
        (lambda rows: rows[2].update(message="hello"), "message is 'hello'"),
        (lambda rows: rows[2].update(win_rate=0.5), "win_rate is 0.5, but should be 1.0"),
        (lambda rows: rows[2].update(effort=0.5), "effort is 0.5"),
        (lambda rows: rows[2].update(status="fine"), "status is 'fine'"),
        (lambda rows: rows[2].update(status=None, pairs=None), "status is None"),
        (lambda rows: rows[2].update(row=None), "rows missing: 2"),
        (lambda rows: [row.update(row=None, solve_ns=1) for row in rows[1:3]], "missing: 1 to 2"),
        (lambda rows: rows[2].update(worker="nobody"), "summary.json: workers is"),
        (
            lambda rows: [row.update(status="unknown", error="worker_crashed") for row in rows],
            "since a worker crashed",
        ),
        (lambda rows: rows.pop(3), "rows missing: 3"),
        (lambda rows: rows.append(rows[1]), "rows there more than once: 1"),
        (lambda rows: rows.insert(0, rows.pop(2)), "rows out of order: 0 to 1"),
    ],
)
def test_a_spoiled_output_is_caught(spoil, words):
    solve_and_spoil(EXAMPLES, spoil, keep="tier", playouts=2)
    assert words in run("verify", "b.parquet", "--results", "out", code=1).stdout


def test_a_sound_output_passes_whole_or_sampled(sample):
    solve_and_spoil(
        [case["board"] for case in cases("friends.jsonl") + cases("invalid.jsonl")], len
    )
    assert (
        "213 of 213 rows checked: all correct"
        in run("verify", "b.parquet", "--results", "out").stdout
    )
    assert (
        "300 of 600,000 rows"
        in run("verify", sample[0], "--results", sample[1], "--sample", 300).stdout
    )


def test_searched_verdicts_are_replayed_and_proved_again():
    def spoil(rows):
        rows[0]["moves"].reverse()
        rows[1].update(status="impossible", solvable=False, answer="IMPOSSIBLE", moves=None)

    solve_and_spoil(
        ["ABBA/CCCC", "AAAA", "AB.AB/*****/AB.AB"], spoil, rules=sichuan.Rules(copies="any")
    )
    printed = run("verify", "b.parquet", "--results", "out", code=1).stdout
    for words in (
        "moves do not clear",
        "the board can be cleared",
        "1 proved, 0 unproved, 2 wrong",
    ):
        assert words in printed
    run("verify", "b.parquet", "--results", "out", "--rules", "classic", code=2)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rows: rows[0]["moves"][0].update(row1=None), "one of its moves holds a null"),
        (lambda rows: rows[0]["moves"].append(None), "one of its moves holds a null"),
        (lambda rows: rows[0]["moves"][0].update(row1=99), "its moves do not clear"),
        (lambda rows: rows[0].update(nodes=999), "nodes is 999"),
        (lambda rows: rows[1].update(moves=rows[0]["moves"]), "moves is [{"),
        (
            lambda rows: rows[0].update(
                status="unknown", solvable=None, moves=None, error="budget_exhausted"
            ),
            "status is 'unknown', but should be 'solved'",
        ),
    ],
)
def test_a_spoiled_search_is_caught(spoil, words):
    solve_and_spoil(["AAAA", "AB.AB/*****/AB.AB"], spoil, copies="any", gravity="down")
    assert words in run("verify", "b.parquet", "--results", "out", code=1).stdout


def test_odd_kept_types_and_a_lost_state_raise_no_alarm():
    boards = [case["board"] for case in cases("classic-8x18.jsonl")[:20]]
    table = pa.table({"board": boards, "at": pa.array(range(20), pa.timestamp("s"))})
    feather.write_feather(table, "b.feather")
    flags = {"rules": "classic", "gravity": "down", "budget": 1, "playouts": 3}
    sichuan.solve_files("b.feather", "out", engine="threads", keep="at", **flags)
    before = run("verify", "b.feather", "--results", "out").stdout
    shutil.rmtree("out/.state")
    assert run("verify", "b.feather", "--results", "out").stdout == before


def test_a_spoiled_summary_is_caught():
    sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="threads")
    path = Path("out/summary.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"solvable_rate": 1.0}))
    printed = run("verify", "b.parquet", "--results", "out", "--sample", 1, code=1).stdout
    assert "summary.json: solvable_rate is 1.0, but should be 0.8" in printed


def test_unknown_rows_are_counted_apart_and_are_not_called_correct():
    boards = [case["board"] for case in cases("classic-8x18.jsonl")[:30]]
    found = sichuan.solve_files(
        write("b.parquet", boards), "out", engine="threads", rules="classic", budget=20
    )
    counts = json.loads(
        run("verify", "b.parquet", "--results", "out", "--strict", "--json", code=1).stdout
    )
    assert 0 < counts["unknown"] == found.unknown == 30 - counts["proved"]
    assert "all correct" not in run("verify", "b.parquet", "--results", "out").stdout


@pytest.mark.slow
def test_a_verdict_whose_proof_is_too_large_is_unproved():
    # Its 50 spare pairs leave in any order, but the solver need try only one.
    board = [[1, 2, -1, *(3 + n // 2 for n in range(100))], [2, 1, *[-1] * 101]]
    sichuan.solve_files(write("b.parquet", [board]), "out", engine="threads", gravity="down")
    printed = run("verify", "b.parquet", "--results", "out", "--strict", code=1).stdout
    assert "0 proved, 1 unproved, 0 wrong" in printed
    assert "all correct" not in printed


def appended(*names, **flags):
    for name in names:
        save(f"in/{name}.csv", f"id,board,tier\n{name}1,AA,1\n{name}2,AB/BA,2\n")
        sichuan.solve_files("in", "out", engine="threads", append=True, keep="tier", **flags)


def verified(*flags, code=0):
    return run("verify", "in", "--results", "out", *flags, code=code).stdout


@pytest.mark.parametrize("flags", [[], ["--strict"], ["--sample", 3]])
def test_rows_whose_boards_have_left_are_unproved(flags):
    appended("a", "b")
    Path("in/a.csv").unlink()
    said = verified(*flags, code=1)
    assert "rows 0 to 1: not checked" in said
    assert "all correct" not in said
    assert " 0 unproved" not in verified(*flags, "--allow-unproved")


@pytest.mark.parametrize("more", ["in/c.csv", "in/a.csv"])
def test_boards_that_have_no_rows_are_a_problem(more):
    appended("a", "b")
    save(more, "id,board,tier\na1,AA,1\na2,AB/BA,2\nnew,AA,3\n")
    assert Path(more).name in verified("--allow-unproved", code=1)


def test_an_output_that_is_not_finished_fails():
    appended("a")
    Path("out/results.parquet/_SUCCESS").unlink()
    save("out/summary.json", json.loads(Path("out/summary.json").read_text()) | {"solved": 2})
    assert "out is not finished" in verified(code=1)


@pytest.mark.parametrize("flags", [{}, {"rules": "classic", "empty_code": "A"}])
def test_without_its_state_an_output_is_checked_by_its_own_rows(flags):
    appended("b", "a", **flags)
    shutil.rmtree("out/.state")
    assert "4 of 4 rows checked: all correct" in verified()
    part = "out/results.parquet/part-000000000002.parquet"
    table = pq.ParquetFile(part).read()
    pq.write_table(
        table.set_column(table.num_columns - 1, "tier", table["tier"].take([1, 0])), part
    )
    assert "row 2 (a.csv, board 1): tier is" in verified(code=1)


def test_its_options_are_the_outputs_and_not_those_of_a_settings_file():
    save("in/draft.csv", "board\nAA\n")
    appended("a", exclude="draft.csv")
    save("sichuan.toml", 'rules = "classic"\nempty_code = ["A"]\ncase_sensitive = true')
    assert "all correct" in verified()


def test_a_sweep_of_budgets_is_verified():
    deals = 'solvable = "any"\ncount = 4\nrules = "classic"\nbudget = [1, 1000]'
    sichuan.solve_files(save("in/a.deals.toml", deals), "out", engine="threads")
    assert "8 of 8 rows" in verified()


def test_a_retry_that_had_nothing_to_do_raises_no_alarm():
    appended("a", rules="classic")
    appended("a", rules="classic", retry_unknown=True, budget=9000)
    assert "all correct" in verified()


def test_a_board_whose_evidence_has_no_room_is_played_out(monkeypatch):
    path = write("b.parquet", ["AB*CCDD/BA*****"])
    sichuan.solve_files(path, "out", engine="threads", gravity="down")
    monkeypatch.setattr("sichuan.verify.audit.find_proof", partial(find_proof, most_bytes=10))
    output = OutputReader(locate("out"))
    found = verify(input_of(output, [str(path)], {}), output, None, 0, lambda _: None)
    assert (found.counts["proved"], found.counts["unproved"]) == (1, 0)
