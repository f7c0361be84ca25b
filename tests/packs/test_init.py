"""`sichuan init`, and then a bare `validate`."""

import json
import os
import pty
import shutil
import subprocess
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.config import Config
from sichuan.packs.init import attempts

from support import CASES, ROOT, SICHUAN, run, save
from support.interview import SETTINGS, answer, checked, codes, init, picture
from support.packs import levels_of, workbook

UNITY = "--- !u!114 &1\nMonoBehaviour:\n  m_Name: a\n"


def test_nested_counts_that_are_a_sum_and_a_code_for_the_shift():
    tiles = {"Normal": {"0": 7, "1": 8, "2": 8}, "Gold": {"0": 1}}
    save("p/7.json", {"Level": 7, "GridHeight": 4, "GridWidth": 6, "Tiles": tiles, "Gravity": 2})
    settings, questions = init("p")
    assert settings == {"field": {"height": "GridHeight", "width": "GridWidth"}}
    assert "What does the gravity 2 mean?" in questions
    answer('value.gravity.2 = "down"', 'field.counts = "totals(Tiles.Normal, Tiles.Gold)"')
    (level,) = checked()
    assert (picture(level), level.deals["kinds"]) == ("/".join(["??????"] * 4), 3)
    assert (level.rules.gravity, codes(level)) == ("down", [])


def test_listed_obstacles_in_a_folder_where_a_level_has_none():
    stones = [{"row": 1, "col": 3}, {"row": 2, "col": 3}]
    save("p/1.json", {"level": 1, "stones": stones, "frozen": [{"row": 4, "col": 6}]})
    save("p/2.json", {"level": 2, "time": 50})
    settings, questions = init("p")
    assert settings == {}
    assert any("until a tile beside it leaves" in each for each in questions)
    answer('field.walls = "stones"', 'field.ice = "frozen"', "first-index = 1", 'levels = "@"')
    SETTINGS.write_text(SETTINGS.read_text().replace("8x12", "4x6"))
    first, second = checked()
    assert (picture(first), first.layout.ice) == ("??*???/??*???/??????/??????", {(3, 5)})
    assert picture(second) == "/".join(["??????"] * 4)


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
    assert init(f"a.{ending}")[0] == {"field": {"id": "sn"}}
    answer(f'field.size = "{name}"', 'field.kinds = "GoodKinds"')
    (level,) = checked()
    assert (level.name, level.size, level.deals["kinds"]) == ("1", size, 6)


CELLS = [{"r": r, "c": c, "type": 1 + r, "id": 2 * r + c} for r in (0, 1) for c in (0, 1)]
PACKED = "  m_Size: {x: 2, y: 2}\n  m_Cells: 01000000010000000200000002000000\n"


@pytest.mark.parametrize(
    ("name", "content", "board"),
    [
        ("a.xml", "<l r='2' c='2' t='1,1,2,2'/>", "t"),
        ("a.json", [{"rows": 2, "cols": 2, "kinds": 2, "t": [1, 1, 2, 2]}], "t"),
        ("a.json", {"time": 90, "shape": ["AA", "BB"]}, "shape"),
        ("a.csv", "rows,cols,kinds,t\n2,2,2,AA/BB\n", "t"),
        ("a.json", [{"lines": [{"n": 0, "v": [k, k]} for k in (1, 2)]}], "lines[].v"),
        (
            "a.yaml",
            json.dumps([{"numRows": 2, "numCols": 2, "pieces": CELLS}]),
            "pieces[].{row: r, col: c, kind: type}",
        ),
        ("a.asset", UNITY + PACKED, "m_Cells"),
        ("a.js", "export const rooms = [{no: 1, shape: [[1, 1], [2, 2]]}];", "shape"),
    ],
)
def test_a_board_under_any_name_and_in_any_form_is_offered(name, content, board):
    save(f"p/{name}", content)
    assert "board" not in init("p")[0].get("field", {})
    answer(f'field.board = "{board}"')
    assert [(picture(level) in ("AA/BB", "11/22"), codes(level)) for level in checked()] == [
        (True, [])
    ]


def test_a_column_of_parquet_is_offered():
    pq.write_table(pa.table({"puzzle": [["AA", "BB"]], "tags": [["easy"]]}), "a.parquet")
    init("a.parquet")
    answer('field.board = "puzzle"')
    assert list(map(picture, checked())) == ["AA/BB"]


def test_a_level_whose_board_is_empty_stays():
    save("p/1.json", {"id": 1, "tileData": [[1, 1], [2, 2]]})
    save("p/2.json", {"id": 2, "tileData": []})
    init("p")
    answer('field.board = "tileData"')
    assert [(level.id, codes(level)) for level in checked()] == [(1, []), (2, ["missing_board"])]


def test_a_mark_on_the_tiles_is_ice_or_else_a_fault():
    tiles = [{"row": 0, "col": c, "type": 1, "frozen": True} for c in (0, 1)]
    save("a.json", [{"rows": 1, "cols": 2, "tiles": tiles}])
    init()
    answer('field.ice = "tiles[?frozen].{row: row, col: col}"')
    assert list(map(codes, checked())) == [["no_solution"]]
    init()
    answer('field.ice = ""', "ignore-field = []")
    assert list(map(codes, checked())) == [["unread_field"]]


def test_obstacles_in_a_text_are_read_or_else_a_fault():
    save("a.csv", 'sn,rows,cols,kinds,Obstacle_Stay\n1,2,3,2,\n2,2,3,2,"1_1,2_3"\n')
    init()
    answer('field.walls = ""', "ignore-field = []")
    assert list(map(codes, checked())) == [[], ["unread_field"]]
    init()
    answer('field.walls = "pairs(Obstacle_Stay)[*].{row: [0], col: [1]}"', "first-index = 1")
    assert list(map(picture, checked())) == ["???/???", "*??/??*"]


def test_a_field_of_any_name_may_give_the_shift():
    levels = [
        {"movement": ["static"], "board": ["AA"]},
        {"movement": ["down"], "board": "CEB/ABA/FDD/EFC"},
    ]
    save("a.json", levels)
    init()
    answer('field.gravity = "movement"')
    assert list(map(codes, checked())) == [[], ["no_solution"]]


def test_a_name_that_only_resembles_one_is_a_choice():
    save(
        "a.json", [{"board": ["BBDA", "CCAD"], "slideInFrom": "left", "unfrozen": ["1000", "1100"]}]
    )
    assert init()[0] == {}
    answer('field.ice = ""', 'field.gravity = ""')
    (level,) = checked()
    assert (level.ice, level.rules.gravity) == (None, "none")


@pytest.mark.parametrize(
    ("content", "lines", "sizes"),
    [
        (
            {"data": [{"Time": 90 - n, "CountIDs": [n] * 4} for n in (4, 6, 8)]},
            ['field.counts = "CountIDs"', 'size = "8x12"'],
            [(8, 12)] * 3,
        ),
        (
            {"levels": [{"x": 4, "y": 2 + n, "shapes": 3, "type": 1 + n // 2} for n in range(4)]},
            ['field.height = "y"', 'field.width = "x"', 'field.kinds = "shapes"'],
            [(2, 4), (3, 4), (4, 4), (5, 4)],
        ),
        (
            [{"x": 4, "y": 2 + n, "shapes": 3} for n in range(2)],
            ['field.height = "y"', 'field.width = "x"', 'field.kinds = "shapes"'],
            [(2, 4), (3, 4)],
        ),
        (
            [{"id": 1, "rows": 4, "cols": 4}, {"id": 2, "rows": 4, "cols": 6}],
            ["kinds = 8"],
            [(4, 4), (4, 6)],
        ),
        (
            [{"id": n, "gridSize": n, "tileTypes": n} for n in (4, 6)],
            ['field.height = "gridSize"', 'field.width = "gridSize"'],
            [(4, 4), (6, 6)],
        ),
        (
            [{"id": 1, "kinds": 2, "shape": [".##.", "####", ".##."]}],
            ['slot-code = ["#"]'],
            [(3, 4)],
        ),
    ],
)
def test_a_table_of_parameters_gives_a_layout_for_each_row(content, lines, sizes):
    save("a.json", content)
    assert init()[0].get("field", {}).keys() <= {"kinds"}
    answer(*lines)
    levels = checked()
    assert all(level.is_layout for level in levels)
    assert [
        level.profile.read.size or (level.layout.height, level.layout.width) for level in levels
    ] == sizes


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ({"a": 2, "b": 3, "t": [1, 1, 2, 2, 3, 3]}, "the height"),
        ([{"first": "AA/BB", "second": "AB/AB", "id": 1}], "Which field holds the board"),
        ({"board": [[0, 1, 1, 0], [1, 1, 1, 1], [0, 1, 1, 0]], "kinds": 2}, "Which is the slot?"),
        ({"board": [[1, 9, 1], [2, 2, 0]]}, "What is 9 on a board?"),
        ({"grid": [[1, 9, 2], [2, 9, 1]]}, "What is 9 on a board?"),
        ([{"board": [[0, 0, 1], [2, 2, 1]]}, {"board": [[1, 0, 1]]}], "What is 0 on a board?"),
        ({"board": "A@A/B@B"}, "What is @ on a board?"),
        ({"board": [["cat", "dog"], ["cat", "dog"]]}, "the name of a tile?"),
        ({"board": "AA/BB", "mode": 3}, "how tiles shift"),
        ({"board": "AA/BB", "spots": [[0, 1], [1, 1], [1, 0]]}, "marks walls"),
        ({"rows": 2, "cols": 2, "stars": 3}, "What is dealt"),
        ({"size": [3, 2], "tiles": [1, 2, 3, 2, 1, 3]}, "the height"),
        ({"rows": 2, "cols": 4, "kinds": 2, "blockedCells": [0, 3, 5]}, "no matter to a verdict"),
    ],
)
def test_what_the_files_do_not_tell_is_a_choice_and_no_setting(content, question):
    settings, questions = init(save("a.json", content))
    assert settings == {}
    assert any(question in each for each in questions), questions


def test_each_symbol_has_an_answer_of_its_own():
    init(save("a.json", {"board": [[1, 9, 1, -1], [2, 2, 0, -1]]}))
    answer("wall-code = [0]", 'code.-1 = "empty"', 'code.9 = "wall"')
    assert list(map(picture, checked())) == ["1*1./22*."]


def test_a_size_line_may_have_the_width_first():
    init(save("a.txt", "3 2\nAA.\nBB.\n"))
    answer('field.height = ""', 'field.width = ""')
    assert list(map(picture, checked())) == ["AA./BB."]


@pytest.mark.parametrize("flags", [[], ["--strict"], ["--fix"], ["a.json", "--format", "json"]])
def test_nothing_is_checked_while_a_choice_is_open(flags):
    init(save("a.json", "[[1, 1]]"))
    for text in (SETTINGS.read_text(), SETTINGS.read_text().replace("\n\n", "\n").strip()):
        SETTINGS.write_text(text)
        done = run("validate", *flags, code=2)
        assert ("while a choice is open" in done.stderr, done.stdout) == (True, "")
    init("a.json")
    answer()
    run("validate", *flags)


PACKS = [*CASES.glob("packs/*"), *CASES.glob("forms/*")]
PACKS += [ROOT / "examples" / name for name in ("pack", "sample", "heart.txt", "shape.txt")]


@pytest.mark.parametrize("pack", sorted(PACKS), ids=lambda pack: pack.name)
def test_every_pack_of_ours_gives_its_levels(pack):
    (shutil.copytree if pack.is_dir() else shutil.copy)(pack, pack.name)
    plain = levels_of(pack.name)
    assert init(pack.name)[0].keys() <= {"override"}
    answer()
    assert [level.where for level in levels_of(*Config({}).inputs)] == [
        each.where for each in plain
    ]


def test_each_sort_of_file_gets_its_own_settings_and_the_rest_are_named():
    save("p/a.csv", "name,puzzle\none,AA/BB\n")
    save("p/b.js", "export const levels = [{id: 'two', map: ['CC', 'DD']}];\nexplode();")
    save("p/game.js", "start();")
    save("p/sounds.json", {"volume": {"music": "loud"}})
    save("p/icon.png", b"\x89PNG")
    assert init("p")[0] == {"include": ["*.js"], "override": [{"path": "*.csv"}]}
    answer('exclude = ["./p/game.js", "*.json"]', 'field.board = "puzzle"')
    assert [level.id for level in checked()] == ["one", "two"]


def game():
    save("levels/one.asset", UNITY + "  Rows: 4\n  Cols: 4\n  TypeCount: 4\n")
    save(
        "art/atlas.json",
        {"frames": [{"frame": {"x": at, "y": at, "w": 128, "h": 128}} for at in (0, 128, 384)]},
    )


def test_in_a_whole_game_the_one_likely_folder_is_offered():
    game()
    init()
    answer('inputs = ["levels"]')
    assert list(map(picture, checked())) == ["????/????/????/????"]


def test_of_several_likely_folders_one_is_chosen_before_anything_else_is_asked():
    game()
    save("demo/a.txt", "AA\nBB\n")
    assert "run `sichuan init`" in run("init", ".").stdout
    assert SETTINGS.read_text().count("# CHOICE:") == 1
    answer('inputs = ["levels"]')
    run("init")
    answer()
    assert "1 level checked" in run("validate").stdout
    assert "exists already" in run("init", ".", code=2).stderr


def test_a_doubt_of_a_reader_is_a_choice():
    _, (question,) = init(save("a.txt", "Easy\nAABB\nCCDD\n"))
    assert "a.txt:1" in question
    answer('first-line = "title"')
    assert [level.id for level in checked()] == ["Easy"]


def test_names_stay_text():
    name = 'x"\nseed = 5 #\x7f'
    settings, _ = init(save("a.json", [{"id": 1, name: "AA/BB", "mode\nseed = 6": "\n"}]))
    answer()
    assert (settings, tomllib.loads(SETTINGS.read_text())["field"]["board"]) == ({}, name)


def test_the_command_draws_the_first_level_and_replaces_no_file():
    save("p/a.json", {"id": "first", "board": "AA*/BB.", "frost": "100/000"})
    shown = run("init", "p").stdout
    assert '"first" at p/a.json:1' in shown
    assert "(A) A  *\n    B  B  .\n" in shown
    written = SETTINGS.read_text()
    assert all("#" in line for line in written.splitlines() if line)
    assert "exists already" in run("init", "p", code=2).stderr
    assert SETTINGS.read_text() == written


def test_a_folder_without_levels_gets_no_file():
    save("p/notes.md", "Nothing yet.")
    with pytest.raises(sichuan.SichuanError, match="no levels found"):
        init("p")


def test_on_a_terminal_it_asks():
    Path("a.txt").write_text("????\n????\n")
    ours, theirs = pty.openpty()
    os.write(ours, b"1\nmany\n2\n1\n")
    done = subprocess.run([*SICHUAN, "init", "a.txt"], stdin=theirs, stdout=theirs, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0
    settings = tomllib.loads(SETTINGS.read_text())
    assert (settings["kinds"], settings["rules"]) == (2, "classic")
    assert "CHOICE" not in SETTINGS.read_text()


def test_a_shape_of_several_symbols_becomes_a_layout():
    init(save("a.json", {"kinds": 2, "board": [[1, 1, 1, 2], [1, 1, 1, 0]]}))
    answer("empty-code = [0]", 'code.1 = "slot"', 'code.2 = "wall"')
    assert [(picture(level), level.deals["count"]) for level in checked()] == [("???*/???.", 200)]


def test_a_script_of_parameters_is_found_among_a_games_clutter():
    levels = [{"id": n, "row": 2, "col": 4, "typeNum": 2, "blocks": [0, 7]} for n in (1, 2)]
    save("assets/Config.ts", f"export const CONFIG = {json.dumps(levels)};")
    save("assets/Game.ts", "const DIRS = [[0, 1], [1, 0], [0, -1], [-1, 0]];")
    save("settings/project.json", {"screen": {"width": 720, "height": 1280}})
    frame = {"frame": {"x": 0, "y": 0, "w": 64, "h": 64}, "sourceSize": {"w": 64, "h": 64}}
    save("art/atlas.json", {"frames": {"a.png": frame, "b.png": frame}})
    init()
    answer('inputs = ["assets"]', 'field.walls = "cells(blocks, col)"', 'field.height = "row"')
    assert list(map(picture, checked())) == ["*???/???*"] * 2


def test_a_field_that_has_a_rules_name_may_list_cells():
    holes = [{"row": 0, "col": 0}, {"row": 0, "col": 1}]
    init(save("a.json", [{"width": 2, "height": 2, "kinds": 1, "holes": holes}]))
    answer('field.walls = "holes"')
    assert list(map(picture, checked())) == ["**/??"]
    init("a.json")
    answer('field.walls = ""', "ignore-field = []")
    assert list(map(codes, checked())) == [["unread_field"]]


def test_a_sheet_may_have_captions_above_its_header_and_types_below():
    rows = [["关卡", "行", "列", "种类"], ["id", "h", "w", "kindNum"], ["int"] * 4, [1, 2, 4, 2]]
    init(workbook("a.xlsx", rows))
    answer('field.height = "h"', 'field.width = "w"', 'field.kinds = "kindNum"')
    assert [(level.id, picture(level)) for level in checked()] == [("1", "????/????")]


@pytest.mark.parametrize("fields", [{"puzzle": "AA/BB"}, {"h": 2, "w": 2, "icons": 1}])
def test_levels_in_two_lists_are_not_narrowed_to_one(fields):
    easy, hard, last = ([{"id": name} | fields for name in names] for names in ("ab", "c", "d"))
    save("p/1.json", {"easy": easy, "hard": hard})
    save("p/2.json", {"easy": last})
    init("p")
    answer()
    assert [level.id for level in checked()] == ["a", "b", "c", "d"]


def test_levels_that_the_likeliest_list_lacks_are_offered():
    bonus = {"id": "c", "puzzle": "AA/BB"}
    init(save("a.json", {"easy": [bonus | {"id": "a"}, bonus | {"id": "b"}], "bonus": bonus}))
    answer('levels = ""')
    assert [level.id for level in checked()] == ["a", "b", "c"]


@pytest.mark.parametrize("board", ["board", "puzzle"])
def test_a_large_pack_is_opened_once_and_its_rare_fields_are_asked_about(board, monkeypatch):
    levels = [{"id": number, board: "AA/BB", "frost": "", "mode": 1} for number in range(3000)]
    levels[2222] |= {"frost": "10/00", "boss": True}
    levels[2999]["mode"] = 7
    save("levels/a.json", levels)
    save("sounds/a.json", {"volume": "loud"})
    opened = Mock(wraps=attempts.open_source)
    monkeypatch.setattr(attempts, "open_source", opened)
    init()
    assert [call.args[0].shown for call in opened.call_args_list].count("levels/a.json") == 1
    assert "What does the gravity 7 mean?" in SETTINGS.read_text()
    answer('field.ice = "frost"')
    assert "boss" in tomllib.loads(SETTINGS.read_text())["ignore-field"]
    assert [level.id for level in checked() if level.ice or codes(level)] == [2222]


def test_a_symbol_of_one_level_among_many_is_asked_about():
    _, questions = init(save("a.json", [*["AA/BB"] * 2222, "A@A", "AA"]))
    assert any("What is @ on a board?" in each for each in questions)


@pytest.mark.parametrize("board", ["board", "puzzle"])
def test_a_name_in_parquet_is_no_id_and_so_is_unused(board):
    pq.write_table(pa.table({board: [["AA", "BB"]], "name": ["one"]}), "a.parquet")
    init("a.parquet")
    answer()
    assert list(map(codes, checked())) == [[]]
