"""Every field of a level is used, or named, and what a level says of itself is checked."""

import json
import os
from pathlib import Path

import pytest

import sichuan
from sichuan.packs.pack import read_pack
from sichuan.packs.repair.in_place import fix_in_place
from sichuan.schemas.options import Profile

from support import THREADS, run, save, write
from support.access import locked
from support.packs import findings, validated

FALLING = {"rules": "classic", "gravity": "down"}


def test_the_fields_that_nothing_reads_are_named():
    tiles = [{"row": 0, "col": c, "type": 1, "frozen": False} for c in (0, 1)]
    save("a.json", [{"id": 1, "rows": 1, "cols": 2, "tiles": tiles, "author": "me", "movement": 0}])
    flags = ["--field", "board=tiles[].{row: row, col: col, kind: type}"]
    line = "unused  author, movement, tiles[].frozen"
    assert (
        line
        in run("validate", "a.json", *flags, "--strict-fields", "--ignore-field", "author").stdout
    )
    assert line in run("solve", "a.json", "-o", "out", *flags, *THREADS).stderr
    read = json.loads(run("validate", "a.json", *flags, "--format", "json").stdout)["read"]
    assert read["unused"] == ["author", "movement", "tiles[].frozen"]
    write("b.parquet", ["AA"], seed=[1], day=[2])
    assert (
        "unused  seed\n" in run("solve", "b.parquet", "-o", "b", "--keep", "day", *THREADS).stderr
    )


@pytest.mark.parametrize(
    ("more", "found"), [({"hp": [1, 2]}, True), ({"hp": [1, 1]}, False), ({"x2": [True] * 2}, True)]
)
def test_a_further_key_of_a_listed_cell_counts_if_it_is_true_or_differs(more, found):
    ((key, values),) = more.items()
    tiles = [{"row": 0, "col": c, "kind": 1, key: values[c]} for c in (0, 1)]
    assert findings(save("a.json", {"rows": 1, "cols": 2, "tiles": tiles})) == [
        ["unread_field"] * found
    ]


def test_a_flat_list_as_long_as_the_board_counts():
    assert findings(save("a.json", {"board": "AA/BB", "depth": [3, 1, 4, 2]})) == [["unread_field"]]


def test_under_strict_fields_any_value_counts():
    level = {"rows": 4, "cols": 4, "kinds": 4, "hint": "left", "status": "new"}
    values = [[5, 6, 9], "x", 0.5, None, "", 0, False, []]
    save("a.json", [level | {"blocked": value} for value in values])
    flags = {"deals": 2, "rules": "classic"}
    assert (
        findings("a.json", **flags)
        == findings("a.json", strict_fields=True, ignore_field="blocked", **flags)
        == [[]] * 8
    )
    assert findings("a.json", strict_fields=True, **flags) == [["unread_field"]] * 3 + [[]] * 5


@pytest.mark.parametrize(
    ("stated", "is_right"),
    [
        ("GARBAGE", False),
        ([[9, 9, 9, 9]], False),
        ([[0, 0, 0, 1]], False),
        ([[0, 0, 0, 1], [1, 0, 1, 1]], True),
        ([[[0, 0], [0, 1]], [[1, 0], [1, 1]]], True),
        ("solved", True),
        (True, True),
        (False, False),
        ("IMPOSSIBLE", False),
    ],
)
def test_a_stated_answer_is_checked_where_ours_is_null(stated, is_right):
    save("a.json", [{"board": "AA/AA", "expected": stated}])
    assert findings("a.json", **FALLING) == [[] if is_right else ["wrong_answer"]]


def test_the_moves_that_were_exported_are_a_right_answer():
    moves = [move._asdict() for move in sichuan.solve("AAB/AAB", **FALLING).moves]
    save("a.json", [{"board": "AAB/AAB", "answer": moves}, {"board": "AB/BA", "answer": False}])
    assert findings("a.json", **FALLING) == [[], []]


def against_baseline(before, after):
    save("base.json", run("validate", save("a.json", before), "--format", "json", code=1).stdout)
    run("validate", "a.json", "--baseline", "base.json")
    run("validate", save("a.json", after), "--baseline", "base.json", code=1)


def test_a_baseline_does_not_excuse_another_level_under_a_known_name():
    before = [{"id": 1, "board": "AB/BA"}, {"id": 2, "board": "CC./DD."}]
    against_baseline(before, [{"id": 1, "board": "CD./DC*"}])


@pytest.mark.parametrize("name", ["more", "stones"])
def test_a_baseline_does_not_excuse_another_unread_field(name):
    level = {"id": 1, "board": "AA/BB", "stones": "10/00"}
    against_baseline([level], [level | {name: "00/01"}])


def test_a_level_with_an_unread_field_is_not_repaired():
    text = Path(save("a.json", [{"board": "AB/BA", "portals": "10/01"}])).read_text()
    run("validate", "a.json", "--fix", code=1)
    assert Path("a.json").read_text() == text


@pytest.mark.parametrize("trouble", ["read-only", "hard link"])
def test_no_file_is_repaired_unless_all_can_be(trouble):
    names = [save(f"in/{name}.txt", "AB\nBA\n") for name in "ab"]
    os.chmod(names[1], 0o444) if trouble == "read-only" else os.link(names[1], "other.txt")
    assert trouble in run("validate", "in", "--fix", code=2).stderr
    assert [Path(name).read_text() for name in names] == ["AB\nBA\n"] * 2


def test_a_later_folder_that_cannot_be_written_to_leaves_every_file_as_it_was():
    names = [save(f"in/{folder}/1.txt", "AB\nBA\n") for folder in "ab"]
    pack = read_pack(["in"], lambda _: Profile())
    levels = validated("in").levels
    with locked("in/b", 0o500), pytest.raises(sichuan.SichuanError, match="cannot be written"):
        fix_in_place(pack.files, levels)
    assert [Path(name).read_text() for name in names] == ["AB\nBA\n"] * 2
    assert sorted(os.listdir("in/a")) == ["1.txt"]


def test_a_repair_is_given_in_the_packs_own_symbols():
    (level,) = validated(save("a.json", [[[7, 12], [12, 7]]])).levels
    assert level.repair.message.endswith("(7, 12)")
