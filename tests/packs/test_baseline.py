"""`validate --baseline`: what a change did to a pack."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import run, save

EASY, DEEP, CROSS, WALLED = "AA/BB", "ABBA/CDDC", "AB/BA", "A*A/BB."


def pack(**boards):
    save("levels/a.json", [{"id": name, "board": board} for name, board in boards.items()])


def take_baseline(*flags, code):
    Path("base.json").write_text(
        run("validate", "levels", "--format=json", *flags, code=code).stdout
    )


def review(*flags, code):
    return run("validate", "levels", "--baseline", "base.json", *flags, code=code).stdout


def changes(*flags, code):
    found = json.loads(review("--format=json", *flags, code=code))["changes"]
    return [(each["change"], each["id"]) for each in found]


@pytest.fixture
def _changed():
    pack(same="AA", old=WALLED, broken="AA./.BB", harder=EASY, gone="ABCCBA")
    take_baseline(code=1)
    pack(new="A.A", old=WALLED, broken=CROSS, harder=DEEP, same="AA")


@pytest.mark.usefixtures("_changed")
def test_text_lists_the_changes_and_only_the_new_faults():
    text = review(code=1)
    assert "deadlock" in text
    assert "walled" not in text
    assert text.splitlines()[-6:] == [
        'added   levels/a.json:1 "new": solved, waves 1, opening moves 1',
        'changed levels/a.json:1 "broken": solved -> impossible',
        'changed levels/a.json:1 "harder": still solved, waves 1 -> 2',
        'removed levels/a.json:1 "gone": solved, waves 3, opening moves 1',
        "since the baseline: 1 added, 2 changed, 1 removed",
        "5 levels checked: 1 with new faults, 1 fault that the baseline has too",
    ]


@pytest.mark.usefixtures("_changed")
def test_every_other_format_has_the_same(monkeypatch):
    report = json.loads(review("--format=json", "--report=a.html", code=1))
    known = [[f.get("known", False) for f in level["findings"]] for level in report["boards"]]
    assert (report["ok"], known) == (False, [[], [True], [False], [], []])
    assert report["changes"][2]["before"] == {"status": "solved", "waves": 1, "opening_moves": 2}
    assert "Removed since the baseline" in Path("a.html").read_text()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    annotations = review("--format=github", code=1)
    assert annotations.count("::error") == 1
    assert all("2 changed" in text for text in (annotations, Path("summary.md").read_text()))
    suite = ElementTree.fromstring(review("--format=junit", code=1))[0]
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["broken"]
    assert "solved -> impossible" in suite.find("system-out").text


def test_old_faults_pass_and_stay_in_the_next_baseline():
    pack(old=CROSS)
    take_baseline("--expect=2", code=1)
    assert "no level has changed" in review("--expect=2", code=0)
    Path("base.json").write_text(review("--format=json", code=0))
    review(code=0)
    review("--expect=3", code=1)
    pack(old=WALLED)
    review(code=1)


def test_a_warning_that_becomes_a_fault_is_new():
    pack(a=EASY, b=EASY)
    take_baseline(code=0)
    assert "duplicate_board" not in review(code=0)
    assert "duplicate_board" in review("--strict", code=1)


def test_a_level_without_a_name_is_known_by_its_board_and_then_by_its_place():
    save("levels/a.json", [CROSS, EASY, DEEP])
    take_baseline(code=1)
    save("levels/a.json", ["A.A", CROSS, "AB./.BA", DEEP])
    assert changes(code=0) == [("added", "a#1"), ("changed", "a#3")]
    save("levels/a.json", [DEEP, EASY])
    save("levels/b.json", [CROSS])
    assert changes(code=0) == []


@pytest.mark.parametrize("field", [{"ice": "10/00"}, {"gravity": "down"}])
def test_ice_and_rules_are_part_of_a_level(field):
    pack(a="AB/AB")
    take_baseline(code=0)
    save("levels/a.json", [{"id": "a", "board": "AB/AB"} | field])
    assert changes("--ignore=deadlock", "--ignore=no_solution", code=0) == [("changed", "a")]


def test_the_baseline_may_be_of_another_folder():
    pack(old=CROSS, other=EASY)
    shutil.copytree("levels", "main/levels")
    report = json.loads(run("validate", "main/levels", "--format=json", code=1).stdout)
    Path("base.json").write_text(json.dumps(report), "utf-16")  # as PowerShell's > writes it
    assert changes(code=0) == []


@pytest.mark.parametrize("content", [None, "", "[1]", '{"boards": [{}]}', '{"boards": 3}'])
def test_a_file_that_is_no_baseline_is_refused(content):
    pack(a=EASY)
    if content is not None:
        save("base.json", content)
    message = run("validate", "levels", "--baseline", "base.json", code=2).stderr
    assert "base.json: " in message
    assert "--format json" in message


def test_a_file_that_takes_the_broken_board_of_another_has_a_new_fault():
    save("levels/one.txt", CROSS), save("levels/two.txt", EASY)
    take_baseline(code=1)
    save("levels/one.txt", DEEP), save("levels/two.txt", CROSS)
    assert changes(code=1) == [("changed", "one"), ("changed", "two")]
