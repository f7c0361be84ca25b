"""Rules for each level, ice, rocks and groups, through every command."""

import json
from pathlib import Path

import pytest

import sichuan

from support import THREADS, cases, lasting, results, run, write

CASES = cases("shifts.jsonl")
FIELDS = [f"--field={role}={role}" for role in ("gravity", "closing", "bends", "outside", "ice")]
FLAGS = ["--copies", "any", "--rock-code", "%", *FIELDS]


def test_one_job_mixes_rules_on_both_engines_and_is_proved():
    Path("a.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    names = ("gravity", "closing", "bends", "outside", "ice")
    write("a.parquet", [c["board"] for c in CASES], **{n: [c[n] for c in CASES] for n in names})
    run("solve", "a.jsonl", "-o", "one", *FLAGS, *THREADS)
    run("solve", "a.parquet", "-o", "two", *FLAGS, "--engine", "celery", "--workers", 1)
    assert results("one")["solvable"].to_pylist() == [case["solvable"] for case in CASES]
    assert lasting("one").drop_columns(["id", "source"]) == lasting("two").drop_columns("source")
    assert "415 proved" in run("verify", "a.parquet", "--results", "two", "--strict").stdout
    groups = json.loads(run("stats", "one", "--by", "rules", "--json").stdout)["groups"]
    assert len(groups) == len({tuple(case[n] for n in names[:4]) for case in CASES})
    boards = json.loads(run("validate", "a.jsonl", *FLAGS, "--format", "json", code=1).stdout)
    for case, board in zip(CASES, boards["boards"], strict=True):
        assert board["solvable"] == case["solvable"]
        if repair := board.get("repair"):
            rules = {name: case[name] for name in names}
            rows = list(map("".join, repair["board"]))
            assert sichuan.solve(rows, copies="any", rock_code="%", **rules).solvable


def test_a_field_outranks_the_flags_and_a_bad_one_costs_its_row():
    table = {"board": ["AA"] * 4, "mode": ["4", None, "dwon", "in-x@1"]}
    flags = {"gravity": "up", "field": {"gravity": "mode"}, "value": {"gravity": {4: "left"}}}
    found = sichuan.solve_table(table, **flags).to_pydict()
    assert [r and r.removeprefix("friends, gravity ") for r in found["rules"]] == [
        "left",
        "up",
        None,
        "in-x@1",
    ]
    assert found["error"] == [None, None, "bad_rules", None]
    assert "did you mean down" in found["message"][2]
    with pytest.raises(sichuan.SichuanError, match="no input has that field"):
        sichuan.solve_table(table, field="gravity=moed")


def test_a_role_can_be_turned_off():
    Path("a.json").write_text('[{"id": 7, "board": ["AA"], "width": 80}]')
    run("validate", "a.json", code=1)
    printed = run("validate", "a.json", "--field=width=", "--field=id=", "--format=json").stdout
    assert json.loads(printed)["boards"][0]["id"] == "a"
    table = {"id": [7], "board": ["AA"], "n": [80]}
    found = sichuan.solve_table(table, field=["id=", "width="])
    assert ("id" in found.column_names, found["status"].to_pylist()) == (False, ["solved"])


def test_a_map_or_ice_of_another_size_is_a_size_mismatch():
    assert sichuan.solve("AA/BB", gravity="vvv/vvv").error == "size_mismatch"
    assert sichuan.solve("AA/BB", ice="010").error == "size_mismatch"


def test_a_group_is_one_kind_and_keeps_its_faces():
    found = sichuan.explain("AXXB", group="AB")
    assert (found.result.answer, found.board, found.groups) == (
        "XA",
        (tuple("AXXB"),),
        (("A", "B"),),
    )
    assert sichuan.solve([[35, 36]], rules="classic", group="35,36").solvable
    assert sichuan.solve("ABC", group="ABC", copies="any").error == "unpaired_tile"


def test_an_explanation_shows_ice_rocks_and_arrows():
    Path("a.json").write_text('{"board": ["R.B.", "AAB."], "ice": ["0000", "0010"]}')
    flags = ["--rock-code", "R", "--field", "ice=ice", "--gravity", "vv../vv..", "--svg", "a.svg"]
    printed = run("explain", "a.json", *flags).stdout
    for words in (" %  .  B", "A (B)", "v  v  .  .", "which thaws 1 tile and shifts 1 tile"):
        assert words in printed
    svg = Path("a.svg").read_text()
    assert [svg.count(f'class="{name}"') for name in ("ice", "rock", "arrow")] == [1, 2, 8]


@pytest.mark.parametrize(
    ("gravity", "twins"),
    [("none", 3), ("down", 1), ("in-x", 3), ("in-x@1", 1), ("left+up", 0), ("down,left", 0)],
)
def test_a_mirror_is_a_duplicate_only_if_it_keeps_the_arrows(gravity, twins):
    rows = ["AAB.", "..B*"]
    views = ["/".join(row[::x] for row in rows[::y]) for x in (1, -1) for y in (1, -1)]
    Path("a.txt").write_text("\n".join(views))
    printed = run("validate", "a.txt", "--gravity", gravity).stdout
    assert printed.count("duplicate_board") == twins * (2 if twins == 1 else 1)


@pytest.mark.parametrize("gravity", ["in-x", "out", "down,left,up,right", "left+up"])
def test_generated_boards_are_solvable_under_any_shift(gravity):
    rules = sichuan.Rules.named("classic", gravity=gravity, outside=False)
    table = sichuan.generate(40, rules=rules, size="4x5", pairs=9, walls=1, kinds=7, solvable=0.5)
    assert sichuan.solve_table(table, rules=rules)["solvable"].to_pylist() == [True, False] * 20
