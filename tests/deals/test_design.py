"""What designers ask: how levels play, levels made to order, repairs, and findings in CI."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sichuan

from support import THREADS, results, run, summary, write

CLASSIC = ["--rules", "classic"]


def pack(levels, name="pack.json"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(levels if isinstance(levels, str) else json.dumps(levels))
    return name


def checked(*arguments, code=0):
    return json.loads(run("validate", *arguments, "--format", "json", code=code).stdout)["boards"]


def codes(*arguments, code=0):
    return [[f["code"] for f in board["findings"]] for board in checked(*arguments, code=code)]


def test_plays_are_measured_as_they_are_defined():
    def played(board, **flags):
        found = sichuan.solve(board, playouts=4000, **flags)
        return found.win_rate, found.reshuffles, found.dead_rate, found.effort

    assert played("AABB") == (1, 0, 0, 4 / 2 + 2 / 1)
    # However many draws it takes to part the crossed pairs, they are one reshuffle.
    assert played("AB/BA") == (0, 1, 0, 4 / 2 + 2 / 1)
    assert played("BBA*A") == (0, 0, 1, 4 / 1)


def test_play_has_gates_and_a_kept_column_gives_way():
    levels = pack("AABB\n\nA.AB/.*BA/..A.\n", "a.txt")
    rates = [board["win_rate"] for board in checked(levels, "--copies", "any", "--playouts", 500)]
    assert rates[0] == 1 > rates[1] > 0
    gates = ["--copies", "any", "--min-win-rate", 1, "--max-reshuffles", 0]
    assert codes(levels, *gates, "--playouts", 500, code=1)[1][0] == "win_rate_too_low"
    assert "add --playouts" in run("validate", levels, *gates, code=2).stderr
    stuck = ["--deals", 99, "--kinds", 2, "--playouts", 5, "--max-reshuffles", 0.1]
    assert codes(pack("??/??", "b.txt"), *stuck, code=1) == [["too_many_reshuffles"]]

    write("b.parquet", ["AABB", "AA", "A"], effort=["x", "y", "z"])
    run("solve", "b.parquet", "-o", "out", "--keep", "effort", "--playouts", 9, *THREADS)
    assert results("out").select(["input_effort", "effort"]).to_pydict() == {
        "input_effort": ["x", "y", "z"],
        "effort": [4, 2, None],
    }
    assert summary("out")["play"] == {"win_rate": 1, "reshuffles": 0, "dead_rate": 0, "effort": 3}
    assert re.search(r"mean effort +3.0", run("stats", "out").stdout)
    run("verify", "b.parquet", "--results", "out", "--strict")
    run("export", "out", "-o", "sorted.jsonl", "--sort-by", "effort")
    rows = map(json.loads, Path("sorted.jsonl").read_text().splitlines())
    assert [row["input_effort"] for row in rows] == ["y", "x", "z"]
    assert "input_effort" in run("export", "out", "-o", "a.csv", "--sort-by", "x", code=2).stderr


def test_strict_makes_every_warning_a_fault_unless_it_is_ignored():
    flags = [pack("????", "a.txt"), *CLASSIC, "--deals", 50, "--kinds", 3]
    assert codes(*flags) == codes(*flags, "--strict", code=1) == [["fewer_kinds"]]
    assert codes(*flags, "--strict", "--ignore", "fewer_kinds") == [[]]
    assert (
        "did you mean fewer_kinds"
        in run("validate", *flags, "--ignore", "few_kinds", code=2).stderr
    )
    hopeless = [pack("?*?/***/?*?", "b.txt"), "--deals", 50]
    assert codes(*hopeless, code=1) == [["no_solvable_deal", "dead_ends"]]
    assert codes(*hopeless, "--ignore", "no_solvable_deal") == [["dead_ends"]]


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ([8], 1),
        ([6, 2], 2),
        ({"a": 4, "b": 4}, 2),
        (2, 4),
        ("4,2,2", 3),
        ([4, 2], "bad_counts"),
        ([5, 3], "unpaired_tile"),
        ("many", "bad_counts"),
    ],
)
def test_counts_give_the_tiles_of_each_kind(counts, outcome):
    levels = pack([{"rows": 2, "cols": 4, "counts": counts}])
    (board,) = checked(levels, *CLASSIC, "--deals", 20, code=int(isinstance(outcome, str)))
    assert (
        board["findings"][0]["code"] if "deals" not in board else board["deals"]["kinds"]
    ) == outcome


def test_generated_boards_have_the_counts_ice_rocks_and_rules_of_their_layout():
    shapes = [
        {"id": "a", "board": ["??"]},
        {"id": "b", "board": ["??R?", "????", "?.??"], "frost": ["0000", "0100", "0000"]}
        | {"mode": 3, "counts": [6, 4]},
    ]
    flags = [
        *CLASSIC,
        "--field",
        "ice=frost",
        "--field",
        "gravity=mode",
        "--value",
        "gravity:3=in-x",
    ]
    asked = ["--layout", pack(shapes), "--count", 30, "--rock-code", "R", *flags]
    assert "--id" in run("generate", "new.json", *asked, code=2).stderr
    assert "no place for" in run("generate", "new.txt", *asked, "--id", "b", code=2).stderr
    run("generate", "new.json", *asked, "--id", "b")
    for level in json.loads(Path("new.json").read_text()):
        assert sorted("".join(level["board"])) == list("%.AAAAAABBBB")
        assert (level["frost"], level["mode"]) == (shapes[1]["frost"], 3)
    found = checked("new.json", *flags, "--rock-code", "%")
    assert {(b["status"], b["rules"]) for b in found} == {("solved", "classic, gravity in-x")}


def test_the_kinds_and_counts_of_a_layout_always_count():
    levels = pack([{"board": ["????"] * 3, "kinds": 2, "counts": {"hints": 3}}])
    dealing = [levels, *CLASSIC, "--deals", 9]
    assert "--field counts=" in checked(*dealing, code=1)[0]["findings"][0]["help"]
    assert checked(*dealing, "--field", "counts=")[0]["deals"]["kinds"] == 2
    generate = [
        "generate",
        "a.json",
        "--count",
        1,
        "--layout",
        levels,
        *CLASSIC,
        "--field",
        "counts=",
    ]
    for flags, rows in (([], None), (["--field", "kinds="], ["CCCA", "BCAA", "BBAB"])):
        run(*generate, "--solvable", "any", "--overwrite", *flags)
        board = json.loads(Path("a.json").read_text())[0]["board"]
        assert board == rows if rows else set("".join(board)) == {"A", "B"}


def test_kinds_run_along_a_ramp_and_ids_start_where_they_are_told():
    flags = {"rules": "classic", "size": "4x6", "pairs": 12, "walls": 0}
    table = sichuan.generate(5, kinds="2..10", first_id=7, **flags).to_pydict()
    assert table["id"] == [7, 8, 9, 10, 11]
    assert [len(set("".join(board))) for board in table["board"]] == [2, 4, 6, 8, 10]
    assert table["board"][2] == sichuan.generate(10, kinds=6, **flags)["board"][9].as_py()


def test_a_win_rate_is_met_on_fresh_seeds_or_the_miss_is_told():
    flags = {"rules": "classic", "size": "6x6", "pairs": 18, "walls": 0, "kinds": 9}
    table = sichuan.generate(6, win_rate="1..0.5", **flags)
    assert table == sichuan.generate(6, win_rate="1..0.5", **flags)
    rates = sichuan.solve_table(table, rules="classic", playouts=4000, seed=99)["win_rate"]
    assert rates.to_pylist() == pytest.approx([1, 0.9, 0.8, 0.7, 0.6, 0.5], abs=0.06)
    easy = ["--count", 1, "--size", "2x2", "--pairs", 2, "--walls", 0, "--win-rate", 0.5]
    done = run("generate", "a.json", *easy, *CLASSIC, code=1)
    assert "the nearest to a win rate of 0.50 is 1.00" in done.stderr
    assert "every play" in run("generate", "a.json", *easy, code=2).stderr


@pytest.mark.parametrize("ending", ["json", "jsonl", "csv", "parquet", "txt"])
def test_a_fixed_pack_passes_under_the_same_flags(ending):
    boards = [[1, 2, 9, 2, 1, 9], [1, 1, 9, 2, 2, 7], [1, 7, 1, 7, 7, 7]] * 11
    levels = [{"id": f"n{n}", "width": 3, "data": b, "time": n} for n, b in enumerate(boards)]
    flags = ["--empty-code", 9, "--wall-code", 7]
    lines = run("validate", pack(levels), *flags, "--fixed", f"new.{ending}", code=1).stdout
    assert lines.count("makes it solvable") == 22
    assert [board["id"] for board in checked(f"new.{ending}", *flags)] == [
        f"n{n}" for n in range(33)
    ]
    if ending == "json":
        fixed = json.loads(Path("new.json").read_text())
        assert fixed[1:3] == [levels[1], levels[2] | {"data": [1, 9, 1, 7, 7, 7]}]
    assert "would replace" in run("validate", "pack.json", "--fixed", "pack.json", code=2).stderr


def test_github_gets_every_finding_and_paths_from_the_root(monkeypatch):
    Path(".git").mkdir()
    pack([{"id": "```<b>", "board": "AB/BA"}] * 30, "game/levels/a.json")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(Path("step.md").resolve()))
    printed = run("validate", "levels", "--format", "github", cwd="game", code=1).stdout
    assert printed.splitlines()[2].startswith("::error file=game/levels/a.json,line=1,")
    title, *lines = Path("step.md").read_text().splitlines()
    assert title.startswith("### sichuan: 30 levels checked")
    assert sum("impossible[deadlock]" in line for line in lines) == 30
    assert all(line.startswith("    ") for line in lines if line)
    junit = ElementTree.fromstring(run("validate", "game", "--format", "junit", code=1).stdout)
    assert len({case.get("name") for case in junit.iter("testcase")}) == 30


def test_explain_draws_a_layout():
    printed = run("explain", pack([{"rows": 2, "cols": 3, "kinds": 2}]), "--svg", "a.svg").stdout
    assert printed.startswith("layout: it has 6 slots")
    assert printed.count("?") == Path("a.svg").read_text().count('class="slot"') == 6
