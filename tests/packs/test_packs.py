"""Small packs, each after a fault that a public one showed."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sichuan

from support import CASES, THREADS, results, run, summary

PACKS = CASES / "packs"
DEALT = "--slot-code 1 --deals 2000 --kinds 8"


def validate(name, flags="", code=0, style="json"):
    arguments = ["--rules", "classic", *flags.split(), "--format", style]
    return run("validate", PACKS / name, *arguments, code=code)


def boards(name, flags="", code=0):
    return json.loads(validate(name, flags, code).stdout)["boards"]


def codes(board):
    return [finding["code"] for finding in board["findings"]]


@pytest.mark.parametrize("name", ["pixel_size_layout.json", "layout_missing_row.json"])
def test_the_stated_size_of_a_layout_is_checked(name):
    (board,) = boards(name, DEALT, code=1)
    assert (board["error"], codes(board)) == ("size_mismatch", ["size_mismatch"])


def test_a_size_in_pixels_does_not_fold_a_flat_board():
    flags = "--field height=row --field width=col"
    assert "size_mismatch" in validate("pixel_size_layout.json", DEALT, code=1).stdout
    (board,) = boards("pixel_size_layout.json", f"{DEALT} {flags}")
    assert board["deals"]["unsolvable_rate"] == pytest.approx(0.34, abs=0.04)


def test_zeros_in_a_layout_are_a_doubt():
    few = DEALT.replace("2000", "50")
    assert codes(boards("padded.txt", f"{few} --gravity down", code=1)[0]) == ["ambiguous_cell"]
    (board,) = boards("padded.txt", f"{DEALT} --gravity down --empty-code 0")
    assert board["deals"]["unsolvable_rate"] == pytest.approx(0.4, abs=0.04)
    generate = ["generate", "a.txt", "--layout", PACKS / "zero_generate.txt", "--count", 1]
    assert "--empty-code 0" in run(*generate, "--slot-code", 1, code=2).stderr
    run(*generate, "--slot-code", 1, "--empty-code", 0)
    assert Path("a.txt").read_text().count(".") == 12


def test_the_deals_of_a_layout_are_played():
    (board,) = boards("stuck_layout.txt", "--deals 500 --kinds 4 --playouts 200")
    deals = board["deals"]
    assert deals["win_rate"] == pytest.approx(0.95, abs=0.02)
    assert 1 - deals["win_rate"] <= deals["reshuffles"] < 0.1
    assert (deals["dead_rate"], deals["effort"] > 8) == (0, True)


def test_a_size_and_kinds_are_a_layout():
    (board,) = boards("params_only.json", "--deals 100")
    assert (board["status"], board["height"], board["width"]) == ("layout", 4, 4)
    assert (board["deals"]["kinds"], board["deals"]["count"]) == (4, 100)


def test_a_rule_field_counts_unless_it_is_turned_off():
    found = boards("gravity_field.json", code=1)
    assert [board["solvable"] for board in found] == [True, False, True]
    assert found[1]["rules"] == "classic, gravity down"
    assert "rules" not in boards("gravity_field.json", "--field gravity=", code=1)[1]


@pytest.mark.parametrize(
    ("name", "flags", "solvable"),
    [
        ("ring_gravity.txt", "--gravity down --margin 1", [False]),
        ("ring_gravity.txt", "--gravity down", [True]),
        ("js_wrapper.js", "", [False, True]),
        ("ts_table.ts", "", [False]),
        ("xml_comment_first.xml", "--field board=Row", [False]),
        ("xml_no_prolog.xml", "", [False]),
        ("tiled_flipped.tmj", "", [True]),
        ("mixed_folder", "", [True, False]),
        ("flat_lines.txt", "--size 2x2", [False, True]),
    ],
)
def test_a_pack_gives_its_verdicts(name, flags, solvable):
    found = boards(name, flags, code=int(not all(solvable)))
    assert [board["solvable"] for board in found] == solvable


def test_a_layer_of_ice_is_no_level_of_its_own():
    (board,) = boards("tiled_two_layers.json", "--field ice=ice")
    assert (board["opening_moves"], board["answer"]) == (1, "BA")


def test_every_format_says_what_was_read():
    shutil.copytree(PACKS / "mixed_folder", "pack")
    Path("pack/notes.md").touch()
    for style in ("text", "github", "junit"):
        printed = run("validate", "pack", "--format", style, "--report", "p.html", code=1).stdout
        for text in (printed, Path("p.html").read_text()):
            assert "2 levels in 2 files; 1 other file was not opened (.md)" in text
    printed = json.loads(run("validate", "pack", "--format", "json", code=1).stdout)
    assert printed["read"]["left_out"]["not_opened"] == ["pack/notes.md"]


def test_a_script_in_a_folder_is_read_only_when_it_is_included():
    shutil.copytree(PACKS / "mixed_folder", "pack")
    shutil.copy(PACKS / "js_wrapper.js", "pack")
    assert 'include = ["*.js"]' in run("validate", "pack", code=2).stderr
    assert "2 levels checked" in run("validate", "pack", "--exclude", "*.js", code=1).stdout
    assert "4 levels checked" in run("validate", "pack", "--include", "*.js", code=1).stdout
    Path("sichuan.toml").write_text('include = ["pack/*.js"]')
    assert "4 levels checked" in run("validate", code=1).stdout


def test_lines_that_could_each_be_a_board_are_a_doubt():
    Path("a.txt").write_text(("AABBCCDD" * 8 + "\n") * 9)
    validate = ["validate", "a.txt", "--rules", "classic"]
    assert "give --size" in run(*validate, code=2).stderr
    assert "9 levels checked" in run(*validate, "--size", "8x8").stdout
    assert "1 level checked" in run(*validate, "--first-line", "row").stdout


def test_effort_says_which_board_is_the_hardest():
    flags = ["--rules", "classic", "--playouts", 500, *THREADS]
    run("solve", PACKS / "hardest.txt", "-o", "out", *flags)
    assert [row["id"] for row in summary("out")["hardest"]] == ["big", "tiny"]
    assert results("out")["effort"][0].as_py() == 2
    run("export", "out", "-o", "hardest.json", "--hardest", 1)
    assert json.loads(Path("hardest.json").read_text())[0]["id"] == "big"


def test_a_repair_is_one_that_most_plays_win():
    repair = boards("weak_repair.txt", code=1)[0]["repair"]
    rows = list(map("".join, repair["board"]))
    rate = sichuan.solve(rows, rules="classic", playouts=2000, seed=9).win_rate
    assert rate > 0.5
    assert repair["win_rate"] == pytest.approx(rate, abs=0.1)


def test_every_unpaired_kind_is_named():
    (finding,) = boards("many_unpaired.txt", code=1)[0]["findings"]
    assert finding["message"].startswith("tile A at")
    assert "B, C, D, E and F" in finding["message"]
    assert len(finding["cells"]) == 6
    (finding,) = boards("fixed_tile_help.json", "--slot-code 1 --deals 10", code=1)[0]["findings"]
    assert finding["message"].endswith("a partner for the pinned 2")
    assert "--copies" not in finding["help"]


def test_a_layout_says_when_it_holds_fewer_kinds():
    assert "only 4 kinds" in validate("few_slots.txt", "--deals 50 --kinds 23", style="text").stdout


def test_the_figures_of_a_layout_are_in_every_format():
    flags = "--deals 200 --kinds 4 --playouts 5"
    (line,) = validate("stuck_layout.txt", flags, style="text").stdout.splitlines()[3:-1]
    assert "won at random" in line
    assert line in validate("stuck_layout.txt", flags, style="github").stdout
    junit = ElementTree.fromstring(validate("stuck_layout.txt", flags, style="junit").stdout)
    assert junit.findtext(".//testcase/system-out") == line
