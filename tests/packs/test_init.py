"""`sichuan init`, and then a bare `validate`."""

import json
import os
import pty
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.config import Config
from sichuan.packs.init.pack import guess_pack
from sichuan.packs.init.toml import as_toml

from support import CASES, ROOT, SICHUAN, run, save
from support.packs import levels_of, validated, workbook

SETTINGS = Path("sichuan.toml")
ROUTES = "Which routes does the game allow?"
KINDS = "How many kinds of tile are dealt?"


def init(*packs):
    """The settings that it is sure of, and its questions, but for the two that all packs have."""
    guess = guess_pack(packs, lambda _: None)
    SETTINGS.write_text(as_toml(guess.top, guess.overrides))
    settings = tomllib.loads(SETTINGS.read_text())
    assert settings.pop("inputs") == list(packs)
    return settings, [choice.question for choice in guess.choices if choice.question != ROUTES]


def answer(*lines, **blanks):
    """Remove the # before these lines, as a user would."""
    text = SETTINGS.read_text()
    for line in lines:
        assert f"\n# {line}" in text, text
        text = text.replace(f"\n# {line}", f"\n{line}", 1)
    for key, value in blanks.items():
        text = re.sub(rf'\n# {key} = "\w+"', f"\n{key} = {json.dumps(value)}", text)
    SETTINGS.write_text(text)


def checked():
    return validated(*Config({}).inputs).levels


def picture(level):
    return "/".join(map("".join, (level.layout or level.board).symbols()))


def test_nested_counts():
    tiles = {"Normal": {"0": 8, "1": 8, "2": 8}}
    save("p/7.json", {"Level": 7, "GridHeight": 4, "GridWidth": 6, "Tiles": tiles, "Gravity": 2})
    settings, questions = init("p")
    fields = {"height": "GridHeight", "width": "GridWidth", "counts": "values(Tiles.Normal)"}
    assert settings == {"field": fields, "deals": 200}
    assert questions == ["What does the gravity 2 mean?"]
    answer('value.gravity.2 = "down"', 'rules = "classic"')
    (level,) = checked()
    assert (picture(level), level.deals["kinds"]) == ("/".join(["??????"] * 4), 3)
    assert level.rules.gravity == "down"


def test_listed_obstacles():
    stones = [{"row": 1, "col": 3}, {"row": 2, "col": 3}]
    save("p/9.json", {"level": 9, "stones": stones, "frozen": [{"row": 4, "col": 6}]})
    settings, questions = init("p")
    assert settings == {"field": {"ice": "frozen"}, "deals": 200}
    assert len(questions) == 4
    answer('field.walls = "stones"', "first-index = 1", 'rules = "classic"', size="4x6", kinds=4)
    (level,) = checked()
    assert (picture(level), level.layout.ice) == ("??*???/??*???/??????/??????", {(3, 5)})


@pytest.mark.parametrize(
    ("ending", "name", "size"),
    [("csv", "LevelSize", (4, 6)), ("xlsx", "reverse(numbers(LevelSize))", (6, 4))],
)
def test_a_table_with_notes_and_its_size_in_one_cell(ending, name, size):
    if ending == "csv":
        save("a.csv", '##var,sn,LevelSize,GoodKinds\n##type,int,string,int\n,1,"4,6",6\n')
    else:
        names = ["##var", "sn", "LevelSize", "GoodKinds"]
        workbook("a.xlsx", [names, ["##type", "int", "string", "int"], [None, 1, "4,6", 6]])
    settings, (question,) = init(f"a.{ending}")
    assert settings == {"field": {"id": "sn", "kinds": "GoodKinds"}, "deals": 200}
    assert "height first" in question
    answer('rules = "classic"', f'field.size = "{name}"')
    (level,) = checked()
    assert (level.name, level.size, level.deals["kinds"]) == ("1", size, 6)


CELLS = [{"r": r, "c": c, "type": 1 + r, "id": 2 * r + c} for r in (0, 1) for c in (0, 1)]
ASSET = "--- !u!114 &1\nMonoBehaviour:\n  m_Name: a\n  m_Size: {x: 2, y: 2}\n  m_Cells: %s\n"


@pytest.mark.parametrize(
    ("name", "content", "fields"),
    [
        ("a.xml", "<l r='2' c='2' t='1,1,2,2'/>", {"board": "t", "height": "r", "width": "c"}),
        ("a.json", [{"rows": 2, "cols": 2, "kinds": 2, "t": [1, 1, 2, 2]}], {"board": "t"}),
        ("a.csv", "rows,cols,kinds,t\n2,2,2,AA/BB\n", {"board": "t"}),
        ("a.json", [{"lines": [{"n": 0, "v": [k, k]} for k in (1, 2)]}], {"board": "lines[].v"}),
        (
            "a.yaml",
            json.dumps([{"numRows": 2, "numCols": 2, "pieces": CELLS}]),
            {
                "board": "pieces[].{row: r, col: c, kind: type}",
                "height": "numRows",
                "width": "numCols",
            },
        ),
        (
            "a.asset",
            ASSET % "01000000010000000200000002000000",
            {"board": "m_Cells", "height": "m_Size.y", "width": "m_Size.x"},
        ),
        (
            "a.js",
            "export const stages = [{no: 1, shape: [[1, 1], [2, 2]]}];",
            {"board": "shape", "id": "no"},
        ),
    ],
)
def test_a_board_under_any_name_and_in_any_form_is_found(name, content, fields):
    save(f"p/{name}", content)
    settings, questions = init("p")
    assert (settings["field"], questions) == (fields, [])
    assert [level.result.answer for level in checked()] == ["AB"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,rows,cols,typeNum\n1,2,2,2\n2,2,4,2\n"),
        (
            "a.xml",
            '<a><l id="1" xSize="2" ySize="2" pictures="2"/>'
            '<l id="2" xSize="4" ySize="2" pictures="2"/></a>',
        ),
        (
            "a.json",
            [
                {
                    "id": 1,
                    "board": {"rows": 2, "cols": 2},
                    "tiles": {"cat": 2, "dog": 2},
                    "obstacles": {"ice": [{"x": 0, "y": 1}]},
                },
                {"id": 2, "board": {"rows": 2, "cols": 4}, "tiles": {"cat": 4, "dog": 4}},
            ],
        ),
    ],
)
def test_every_layout_is_found(name, content):
    init(save(name, content))
    answer('rules = "classic"')
    found = [(level.name, picture(level), level.deals["kinds"]) for level in checked()]
    assert found == [("1", "??/??", 2), ("2", "????/????", 2)]


def test_the_field_of_a_board_is_not_taken_for_its_name():
    save("p/1.json", {"id": 1, "tileData": [[1, 1], [2, 2]]})
    save("p/2.json", {"id": 2, "tileData": []})
    assert init("p") == ({"field": {"board": "tileData"}}, [])
    assert [(level.id, level.result.error) for level in checked()] == [
        (1, None),
        (2, "missing_board"),
    ]


def test_cells_may_be_pairs_in_either_order():
    init(save("a.json", {"id": 1, "board": "A.A/BB.", "blocked": [[1, 0]]}))
    answer('field.walls = "blocked[*].{row: [1], col: [0]}"')
    assert list(map(picture, checked())) == ["A*A/BB."]


def test_a_size_line_may_have_the_width_first():
    init(save("a.txt", "3 2\nAA.\nBB.\n"))
    answer('field.height = ""', 'field.width = ""')
    assert list(map(picture, checked())) == ["AA./BB."]


def test_nothing_is_fixed_while_a_choice_is_open():
    init(save("a.json", "[[1, 2, 1, 2], [0, 0, 0, 0]]"))
    assert "is not answered" in run("validate", code=1).stderr
    assert "answer it, or delete it" in run("validate", "--fix", code=2).stderr
    answer('rules = "classic"', "empty-code = [0]")
    assert "not answered" not in run("validate", "--fix").stderr
    assert Path("a.json").read_text() == "[[1, 2, 1, 2], [0, 0, 0, 0]]"


def test_a_column_of_parquet_is_found():
    pq.write_table(pa.table({"puzzle": [["AA", "BB"]], "tags": [["easy"]]}), "a.parquet")
    assert init("a.parquet") == ({"field": {"board": "puzzle"}}, [])


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ({"a": 2, "b": 3, "t": [1, 1, 2, 2, 3, 3]}, "Which fields are the height and the width?"),
        ([{"first": "AA/BB", "second": "AB/AB", "id": 1}], "Which field is the board?"),
        ({"board": [[0, 1, 1, 0], [1, 1, 1, 1], [0, 1, 1, 0]], "kinds": 2}, "Which is the slot?"),
        ({"board": [[1, 9, 1], [2, 2, 0]]}, "What is 9 on a board?"),
        ({"board": "A@A/B@B"}, "What is @ on a board?"),
        ({"board": "AA/BB", "mode": 3}, "Does mode say how tiles shift"),
        ({"board": "AA/BB", "spots": [[0, 1], [1, 1], [1, 0]]}, "Does the field spots matter?"),
        ({"board": "AA/BB", "locks": [[0, 1], [0, 0]]}, "What are the cells in the field locks?"),
        ({"rows": 2, "cols": 2, "stars": 3}, KINDS),
        ({"size": [3, 2], "tiles": [1, 2, 3, 2, 1, 3]}, "the height first, or the width?"),
        ({"grid": [[1, 9, 2], [2, 9, 1]]}, "What is 9 on a board?"),
        ({"board": "AA/BB", "dir": "down"}, "Does dir say how tiles shift"),
        ({"rows": 2, "cols": 4, "kinds": 2, "blockedCells": [0, 3]}, "blockedCells matter?"),
        ({"rows": 2, "cols": 4, "kinds": 2, "rockCount": 3}, "rockCount matter?"),
    ],
)
def test_what_the_files_do_not_tell_is_a_choice_and_no_setting(content, question):
    settings, questions = init(save("a.json", content))
    assert settings.keys() <= {"field", "deals"}
    assert settings.get("field", {}).keys() <= {"board"}
    assert any(question in each for each in questions), questions


# The settings and the questions for each pack that has any.
EXPECTED = {
    "few_slots.txt": ({"deals": 200}, 1),
    "fixed_tile_help.json": ({}, 3),
    "layout_missing_row.json": ({"slot-code": [1], "deals": 200}, 1),
    "padded.txt": ({"slot-code": [1], "empty-code": [0], "deals": 200}, 1),
    "params_only.json": ({"deals": 200}, 0),
    "pixel_size_layout.json": (
        {"field": {"height": "row", "width": "col"}, "slot-code": [1], "deals": 200},
        1,
    ),
    "stuck_layout.txt": ({"deals": 200}, 1),
    "weak_repair.txt": ({"copies": "any"}, 0),
    "zero_generate.txt": ({"empty-code": [0]}, 1),
    "flat.json": ({}, 2),
    "nested-grids.json": ({}, 2),
    "heart.txt": ({"deals": 200}, 1),
    "shape.txt": ({"deals": 200}, 1),
}
PACKS = [*CASES.glob("packs/*"), *CASES.glob("forms/*")]
PACKS += [ROOT / "examples" / name for name in ("pack", "sample", "heart.txt", "shape.txt")]


@pytest.mark.parametrize("pack", sorted(PACKS), ids=lambda pack: pack.name)
def test_every_pack_of_ours_gives_its_levels(pack):
    (shutil.copytree if pack.is_dir() else shutil.copy)(pack, pack.name)
    plain = levels_of(pack.name)
    settings, questions = init(pack.name)
    assert (settings, len(questions)) == EXPECTED.get(pack.name, ({}, 0))
    found = levels_of(*Config({}).inputs)
    assert [level.where for level in found] == [level.where for level in plain]
    if not settings.keys() & {"slot-code", "empty-code", "field"}:
        assert [level.rows for level in found] == [level.rows for level in plain]


def test_each_sort_of_file_gets_its_own_settings_and_the_rest_are_named():
    save("p/a.csv", "name,puzzle\none,AA/BB\n")
    save("p/b.js", "export const levels = [{id: 'two', map: ['CC', 'DD']}];\nexplode();")
    save("p/game.js", "start();")
    save("p/Levels.java", "class Levels { int[][] a = {{1, 2}, {2, 1}}; }")
    save("p/icon.png", b"\x89PNG")
    settings, (question,) = init("p")
    override = {"path": "*.csv", "field": {"board": "puzzle"}}
    assert settings == {"include": ["*.js"], "override": [override]}
    assert "Levels.java" in question
    answer('exclude = ["*.java"]')
    assert [level.id for level in checked()] == ["one", "two"]


def test_a_doubt_of_a_reader_is_a_choice():
    _, (question,) = init(save("a.txt", "Easy\nAABB\nCCDD\n"))
    assert "a.txt:1" in question
    answer('first-line = "title"')
    assert [level.id for level in checked()] == ["Easy"]


def test_names_stay_text():
    name = 'x"\nseed = 5 #\x7f'
    settings, _ = init(save("a.json", [{"id": 1, name: "AA/BB", "mode\nseed = 6": "\n"}]))
    assert settings == {"field": {"board": name}}


def test_the_command_draws_the_first_level_and_replaces_no_file():
    save("p/a.json", {"id": "first", "board": "AA*/BB.", "frost": "100/000"})
    shown = run("init", "p").stdout
    assert '"first" at p/a.json:1' in shown
    assert "(A) A  *\n    B  B  .\n" in shown
    written = SETTINGS.read_text()
    assert all("#" in line for line in written.splitlines() if line)
    assert "exists already" in run("init", "p", code=2).stderr
    assert SETTINGS.read_text() == written
    assert 'ice from the field "frost"' in run("validate").stdout


def test_a_folder_without_levels_gets_no_file():
    save("p/notes.md", "Nothing yet.")
    with pytest.raises(sichuan.SichuanError, match="no levels found"):
        init("p")


def test_on_a_terminal_it_asks():
    save("a.txt", "????\n????\n")
    ours, theirs = pty.openpty()
    os.write(ours, b"1\nmany\n2\n1\n")
    done = subprocess.run([*SICHUAN, "init", "a.txt"], stdin=theirs, stdout=theirs, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0
    settings = tomllib.loads(SETTINGS.read_text())
    assert settings == {"inputs": ["a.txt"], "deals": 200, "kinds": 2, "rules": "classic"}
    assert "CHOICE" not in SETTINGS.read_text()
