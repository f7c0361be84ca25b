import itertools
import json
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sichuan.config import ConfigFile, Override
from sichuan.inputs.files.patterns import matches

from support import ANSWERS, CASES, EXAMPLES, ROOT, THREADS, results, run, write

PACK = ROOT / "examples" / "pack"
NASTY = '<b>&"%0A::error::x\n::stop-commands::\r\x1b[31m]]>'


def findings(*arguments, code=1, **options):
    checked = json.loads(
        run("validate", *arguments, "--format", "json", code=code, **options).stdout
    )
    assert checked["ok"] == (code == 0)
    return [[finding["code"] for finding in board["findings"]] for board in checked["boards"]]


def pack(text, name="pack.txt"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def test_a_finding_has_a_place_a_picture_and_a_repair():
    assert run("validate", pack("Level 1\nAA\n\nLevel 2\nAB\nBA\n"), code=1).stdout == (
        "read    2 levels in 1 file\n"
        "rules   friends\n"
        "\n"
        'pack.txt:4: impossible[deadlock] "Level 2": A and B block each other\n'
        "   [A][B]\n"
        "   [B][A]\n"
        "help: swapping row 1, column 1 with row 1, column 2 makes it solvable (AB)\n"
        "\n"
        "2 levels checked: 1 with faults\n"
    )


def test_the_example_pack_has_the_faults_that_it_says():
    expected = [
        [],
        [],
        ["deadlock"],
        [],
        ["walled"],
        [],
        ["unpaired_tile"],
        ["duplicate_board"],
        [],
    ]
    assert findings(cwd=PACK) == expected


def test_every_form_gives_its_answers():
    boards = json.loads(run("validate", CASES / "forms", "--format", "json", code=1).stdout)[
        "boards"
    ]
    assert [board["answer"] for board in boards] == ANSWERS * 13


def test_every_error_code_is_a_finding():
    lines = (CASES / "invalid.jsonl").read_text("utf-8").splitlines()
    assert findings(CASES / "invalid.jsonl") == [[json.loads(line)["error"]] for line in lines]
    assert "    A [★] A" in run("validate", CASES / "invalid.jsonl", code=1).stdout


def test_answers_ids_and_boards_are_compared():
    write(
        "p.parquet",
        [*EXAMPLES[:4], "CXX/C..", "YC/.C/Y.", "YC/YC"],
        id=[1, 2, 3, 4, 5, 6, 1],
        expected=["abcd", "NAYR", "IMPOSSIBLE", "IMPOSSIBLE", None, None, None],
    )
    assert findings("p.parquet") == [
        [],
        ["wrong_answer"],
        ["wrong_answer"],
        [],
        [],
        [],
        ["duplicate_id"],
    ]
    twins = pack("AAB/..B\nYY/X./X.\n")
    assert findings(twins, code=0) == findings(twins, "--strict") == [[], ["duplicate_board"]]
    assert findings(twins, "--gravity", "down", code=0) == [[], []]


def test_gates_catch_easy_levels_and_refuse_null_columns():
    levels = pack("AA/BB\nA/B/B/A\n")
    assert findings(levels, "--min-waves", 2, "--max-opening-moves", 1) == [
        ["too_few_waves", "too_many_opening_moves"],
        [],
    ]
    run("validate", levels, "--min-waves", 2, "--gravity", "down", code=2)
    run("validate", pack("AAAA"), "--min-waves", 2, "--rules", "classic", code=2)


def test_many_findings_take_a_line_each():
    lines = run("validate", pack("A/.\n" * 30), code=1).stdout.splitlines()
    assert all(
        line.startswith(f"pack.txt:{n}: invalid[unpaired_tile]")
        for n, line in enumerate(lines[3:33], 1)
    )


def test_a_pack_with_no_levels_is_exit_code_2():
    os.mkdir("empty")
    for arguments in (["empty"], [pack("\n")], [pack("id,board\n", "a.csv")], []):
        run("validate", *arguments, code=2)


def test_wider_rules_have_their_own_findings():
    levels = pack("AB.AB/*****/AB.AB\naA/..\nXXX/XXX\n")
    assert findings(levels, "--copies", "any") == [
        ["no_solution"],
        ["mixed_case"],
        ["looks_like_layout"],
    ]
    board = json.loads((CASES / "classic-8x18.jsonl").read_text().splitlines()[0])["board"]
    assert findings(pack(board), "--rules", "classic", "--gravity", "down", "--budget", 1) == [
        ["budget_exhausted"]
    ]


def test_layouts_are_dealt_and_held_to_a_gate():
    levels = pack('[{"grid": [[0, 0], [0, 0]], "kinds": 2}, {"grid": [[0, 0, 0]]}]', "a.json")
    flags = ["--deals", 3000, "--slot-code", 0, "--rules", "classic"]
    assert findings(levels, *flags, "--min-solvable", 0.9) == [
        ["too_few_solvable_deals"],
        ["odd_slots"],
    ]
    share, low, high = map(
        float, re.findall(r"(\d+\.\d)%", run("validate", levels, *flags, code=1).stdout)
    )
    assert low < share < high
    assert low < 100 / 3 < high  # of the three ways to pair four cells, one is crossed
    assert (
        "--kinds"
        in run("validate", pack("??/??"), "--deals", 5, "--rules", "classic", code=2).stderr
    )


def test_the_settings_file_gives_the_same_check_from_any_folder():
    pack("AA/..\n", "levels/easy/a.txt")
    pack("A0A/B0B/A0A\n", "levels/onet/b.txt")
    pack("A\n", "levels/drafts/c.txt")
    settings = """
        inputs = ["levels"]
        exclude = ["levels/drafts"]
        max-opening-moves = 1
        [[override]]
        path = "levels/onet/*"
        rules = "classic"
        empty-code = [0]
        max-opening-moves = 9
    """
    pack(settings, "sichuan.toml")
    assert findings(code=0) == findings(code=0, cwd="levels/onet") == [[], []]
    assert "using sichuan.toml" in run("validate").stderr
    assert findings("--max-opening-moves", 1) == [[], ["too_many_opening_moves"]]
    run("solve", "levels", "-o", "out", *THREADS)
    assert results("out")["rules"].to_pylist() == ["friends", "classic"]
    assert "2 proved" in run("verify", "levels", "--results", "out").stdout
    for text, words in (
        ("min-wave = 2", "did you mean min-waves"),
        ("bends = 7", "bends: 7"),
        ("x = ", "line 1"),
    ):
        pack(text + "\n", "sichuan.toml")
        assert words in run("validate", code=2).stderr


@pytest.mark.parametrize("style", ["text", "github", "junit", "json"])
def test_an_id_stays_plain_text(style):
    printed = run(
        "validate",
        pack(json.dumps({"id": NASTY, "board": "AB/BA"}), "a,b.json"),
        "--format",
        style,
        code=1,
    ).stdout
    commands = [line for line in printed.splitlines() if line.lstrip().startswith("::")]
    assert "\x1b" not in printed
    assert len(commands) == (style == "github")
    if style == "github":
        assert commands[0].startswith(
            '::error file=a%2Cb.json,line=1,title=deadlock in <b>&"%250A%3A%3Aerror'
        )
    if style == "junit":
        assert (
            ElementTree.fromstring(printed).find(".//testcase").get("name").startswith('<b>&"%0A')
        )
    if style == "json":
        assert json.loads(printed)["boards"][0]["id"] == NASTY


def test_explain_shows_moves_reasons_and_pictures():
    assert "   1. A  (1,3) > (2,3)" in run("explain", EXAMPLES[0]).stdout
    assert (
        "A: (1,1) > (1,2) > (2,2) is blocked by B at row 1, column 2"
        in run("explain", "AB/BA").stdout
    )
    levels = pack(
        json.dumps([{"id": NASTY, "board": EXAMPLES[0]}, {"id": "two", "board": "-A*A"}]), "a.json"
    )
    assert "--id" in run("explain", levels, code=2).stderr
    found = json.loads(run("explain", levels, "--id", "two", "--json").stdout)
    assert (found["reason"]["code"], found["repair"]["cells"]) == ("walled", [[0, 2]])
    run("explain", levels, "--id", NASTY, "--svg", "moves.svg")
    tags = [element.tag.partition("}")[2] for element in ElementTree.parse("moves.svg").iter()]
    assert (tags.count("polyline"), "b" in tags) == (4, False)


def test_no_command_writes_over_its_own_input():
    levels = pack("id,board\n1,AA\n", "p.csv")
    run("solve", levels, "-o", "out", "--engine", "threads")
    run("validate", levels, "--report", levels, code=2)
    run("explain", levels, "--svg", levels, code=2)
    run("generate", levels, "--count", 1, "--layout", levels, code=2)
    run("export", "out", "-o", levels, code=2)
    assert Path(levels).read_text() == "id,board\n1,AA\n"


def test_settings_that_do_nothing_are_refused():
    pack("AA\n")
    assert (
        "every level file is excluded" in run("validate", ".", "--exclude", "*.txt", code=2).stderr
    )
    assert (
        "--field gravity=NAME" in run("validate", ".", "--value", "gravity:4=left", code=2).stderr
    )
    pack('[[override]]\npath = "levles/*"\nmin-waves = 9\n', "sichuan.toml")
    assert "the override for levles/* matches no file" in run("validate", code=2).stderr


def test_overrides_are_found_by_name_as_if_each_were_tried():
    chance = random.Random("overrides")
    names = ["a", "b.txt", "c d", "*", "**", "?", "*.txt", "[ab]", "!a", "."]
    patterns = ["/".join(chance.choices(names, k=chance.randint(1, 3))) for _ in range(300)]
    overrides = [Override(chance.sample(patterns, 2), {}) for _ in range(200)]
    file = ConfigFile(Path(), overrides=overrides)
    for parts in itertools.product(["a", "b.txt", "c d"], repeat=3):
        path = "/".join(parts)
        tried = [index for index, each in enumerate(overrides) if matches(path, each.patterns)]
        assert file.matching(path) == tried != []
