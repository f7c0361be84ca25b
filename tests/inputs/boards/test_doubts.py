"""Where two readings are plausible, a message names the flag, and the flag then works."""

import json
from pathlib import Path

import pytest

import sichuan

from support import THREADS, results, run, save, write
from support.packs import findings, levels_of, outcomes, refusal, workbook

CLASSIC = {"rules": "classic"}
CROSS, PAIRS = [1, 2, 2, 1], [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("MAP11PAM\nAABBCCDD\n", ["MAP11PAM", "AABBCCDD"]),
        ("AABBCCDD\nMAP11PAM\nEEFFGGHH\n", ["AABBCCDD", "MAP11PAM", "EEFFGGHH"]),
        ("#CASE22E\nACS.....\n", ["#CASE22E", "ACS....."]),
        ("AABB11\nCCDDEE\n", ["AABB11", "CCDDEE"]),
        ("FOREST\nAABBCC\n", ["FOREST", "AABBCC"]),
        ("Level 1\nMAP123\nAMPBBC\n", ["MAP123", "AMPBBC"]),
        ("Hall:\nEasy\nA..A\n", ["Easy", "A..A"]),
        ("MAP11PA\nAABBCCDD\n", ["MAP11PA", "AABBCCDD"]),
        ("LEVEL1\nAA\nBB\n", ["AA", "BB"]),
    ],
)
@pytest.mark.parametrize("flags", [{}, {"first_line": "row"}])
def test_a_line_with_the_width_and_symbols_of_a_row_is_a_row(text, rows, flags):
    assert [level.rows for level in levels_of(save("a.txt", text), **CLASSIC, **flags)] == [rows]


@pytest.mark.parametrize("title", ["Level1", "LEVEL1", "Forest", "forest", "map_01"])
def test_a_word_of_the_rows_width_is_a_doubt(title):
    save("a.txt", f"{title}\nAABBCC\n")
    assert "a.txt:1: " in (message := refusal("a.txt"))
    assert "--first-line title or --first-line row" in message
    assert [(v.id, v.rows) for v in levels_of("a.txt", first_line="title")] == [(title, ["AABBCC"])]
    assert [v.rows for v in levels_of("a.txt", first_line="row")] == [[title, "AABBCC"]]


def test_titles_need_no_empty_line_above_them():
    assert outcomes(save("a.txt", "Level1\nAA\nLevel2\nBB\nLevel3\n")) == [
        "A",
        "B",
        "missing_board",
    ]
    save("b.txt", "Level1\nAABBCC\nLevel2\nDDEEFF\n")
    assert outcomes("b.txt", first_line="title") == ["ABC", "DEF"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [{"id": "a", "board": ["A.", ".A"], "bends": 0}]),
        ("a.json", [{"id": "a", "board": ["AA"], "ice": ["11"]}]),
        ("a.json", [{"board": ["A.", ".A"], "Rules": "friends, bends 0, gravity down"}]),
        ("a.json", {"bends": 0, "worlds": [{"levels": [{"board": ["A.", ".A"]}]}]}),
        ("a.json", {"bends": 0, "levels": [["A.", ".A"]]}),
        ("a.jsonl", '{"board": "A./.A", "bends": 0}'),
        ("a.csv", "board,Bends\nA./.A,0\n"),
        ("a.csv", "board,ice\nAA,11\n"),
        ("a.xml", '<pack bends="0"><level board="A./.A"/></pack>'),
        ("a.js", "const bends = 0; export const levels = [{map: ['A.', '.A']}]"),
        ("a.js", "const board = [[1, 1]], ice = [[1, 1]]"),
        ("a.txt", "Level 1\nbends: 0\nA.\n.A\n"),
        ("bends=0/a.txt", "A.\n.A\n"),
        ("a.txt", "Level 1\nice: 11\nAA\n"),
        ("a.csv", "bends: 0\nA,.\n.,A\n"),
        ("a.csv", "Bends,0\nid,board\na,A./.A\n"),
        ("a.json", {"board": "A./.A", "settings": {"bends": 0, "seconds": 30}}),
        ("a.json", {"board": "A./.A", "settings": {"bends": 0, "skin": {"tiles": ["a.png"]}}}),
        ("a.json", {"rules": {"bends": 0}, "levels": [{"board": "A./.A", "bends": None}]}),
        ("a.json", {"ice": [[1, 1], [0, 0]], "levels": [{"board": "AA/.."}]}),
    ],
)
def test_a_field_plays_the_role_that_it_is_called_by(name, content):
    save(f"in/{name}", content)
    assert outcomes("in", include="*.js") == ["IMPOSSIBLE"]
    assert outcomes("in", include="*.js", field=["bends=", "ice=", "rules="]) == ["A"]
    sichuan.solve_files("in", "out", engine="threads", include="*.js")
    assert results("out")["solvable"].to_pylist() == [False]


def test_fields_play_their_roles_in_parquet_and_in_memory():
    table = {"board": ["A./.A", "AA", "AB"], "bends": [0, None, None], "ice": [None, "11", None]}
    table["rules"] = [None, None, "classic, gravity in-x, margin 1, group AB"]
    found = sichuan.solve_table(table)
    assert found["solvable"].to_pylist() == [False, False, True]
    assert found["rules"][2].as_py() == table["rules"][2]
    assert outcomes(write("a.parquet", table.pop("board"), **table))[:2] == ["IMPOSSIBLE"] * 2


def test_a_rule_that_stands_over_no_level_of_a_text_is_a_doubt():
    assert "--field gravity=" in refusal(save("a.txt", "gravity: down\n\nAA\n\nBB\n"))
    assert outcomes("a.txt", field="gravity=") == ["A", "B"]


@pytest.mark.parametrize(
    ("field", "value", "flags"),
    [("bends", 0, {"bends": 2}), ("rules", "friends, bends 0", {"bends": 2})],
)
def test_a_field_beside_a_flag_for_the_same_rule_is_a_doubt(field, value, flags):
    save("a.json", [{"board": "A./.A", field: value}])
    assert f"--field {field}={field} for the field, or --field {field}= " in refusal(
        "a.json", **flags
    )
    assert outcomes("a.json", field=f"{field}={field}", **flags) == ["IMPOSSIBLE"]
    assert outcomes("a.json", field=f"{field}=", **flags) == ["A"]
    assert outcomes("a.json", bends=0) == outcomes("a.json", **CLASSIC) == ["IMPOSSIBLE"]
    with pytest.raises(sichuan.SichuanError, match="say which counts"):
        sichuan.solve_table({"board": ["AA"], field: [value]}, **flags)


def test_the_number_0_is_a_doubt_beside_another_code_for_empty():
    flags = {"empty_code": -1, **CLASSIC}
    for name in (save("a.csv", "0,1,-1\n1,0,-1\n"), write("a.parquet", [[[0, 1, -1], [1, 0, -1]]])):
        assert outcomes(name, **flags) == ["ambiguous_cell"]
        (level,) = levels_of(name, tile_code=0, **flags)
        assert (level.parse().symbols()[0], len(level.parse().tiles())) == (("0", "1", "."), 2)
        assert outcomes(name, empty_code=[-1, 0]) == ["A"]
    assert outcomes(save("b.csv", "0,,0\n1,1,\n"), tile_code=0) == ["AZ"]
    assert outcomes(save("c.csv", "1,,1\n2,*,2\n"), empty_code=-1, wall_code=0, bends=0) == [
        "IMPOSSIBLE"
    ]
    assert sichuan.solve([[0, 0]], empty_code=9).error == "ambiguous_cell"
    assert sichuan.solve([[0, 0, 26, 26]], tile_code=0).error == "bad_character"


@pytest.mark.parametrize("board", ["1001/2200", "XX00/00XX"])
def test_0_in_a_text_with_no_empty_cell_is_a_doubt(board):
    def pairs(**flags):
        return sichuan.solve(board, **CLASSIC, **flags).pairs

    assert outcomes(save("a.txt", board), **CLASSIC) == ["ambiguous_cell"]
    assert (pairs(), pairs(empty_code=0), pairs(tile_code=0)) == (None, 2, 4)
    assert sichuan.solve(f"{board}/....", **CLASSIC).pairs == 4
    assert sichuan.solve("ABCDEFGHIJKLMNOPQRSTUVWXYZ0" * 2, **CLASSIC).pairs == 27


def test_a_letter_in_both_cases_is_a_doubt_if_the_board_is_valid_either_way():
    save("a.txt", "Aa/aA\nAa/..\nAA/aa/Bb\n")
    assert outcomes("a.txt", copies="any") == ["ambiguous_cell", "A", "solved"]
    assert outcomes("a.txt", copies="any", case_sensitive=True)[0] == "IMPOSSIBLE"
    assert outcomes("a.txt", copies="any", case_sensitive=False)[0] == "solved"


def test_a_doubt_costs_only_its_row_on_either_engine():
    write("b.parquet", ["AA", "aA/Aa", "00", "BB"])
    for out, engine in (("one", THREADS), ("two", ["--engine", "celery", "--workers", 1])):
        run("solve", "b.parquet", "-o", out, "--rules", "classic", *engine)
        assert results(out)["error"].to_pylist() == [None, "ambiguous_cell", "ambiguous_cell", None]
    run("verify", "b.parquet", "--results", "two", "--strict")


@pytest.mark.parametrize(
    "cells",
    [
        [{"x": 1, "y": 0}],
        [{"row": 0, "col": 1}, {"row": 1, "col": 1}, {"row": 1, "col": 2}],
        [[0, 1]],
        [[0, 1, 2]],
        ["0,1", "1,2"],
        "0,1; 1,2",
        {"x": 1, "y": 0},
        [{"pos": {"x": 1, "y": 0}, "hits": 2}],
        [{"posX": 1, "posY": 0}],
        ".x./...",
        [[0, 1, 0], [0, 0, 0]],
        ["010", "000"],
        "010/000",
        [0, 1, 0, 0, 0, 0],
        {"stones": [[0, 1, 0], [0, 0, 0]]},
        json.dumps([[0, 1, 0], [0, 0, 0]]),
    ],
    ids=str,
)
def test_a_field_of_cells_that_nothing_reads_is_a_fault(cells):
    level = {"id": "a", "board": [[1, 0, 1], [2, 2, 0]], "stars": [10, 20, 30], "tags": ["Easy"]}
    save("a.json", [level | {"obstacles": cells}])
    assert findings("a.json") == [["unread_field"]]
    assert findings("a.json", ignore_field="obstacles") == [[]]
    assert findings(save("b.json", [level | {"hint": cells, "solution": cells}])) == [[]]


def test_the_obstacles_of_a_layout_are_not_dealt_over_unseen():
    obstacles = [{"x": 1, "y": 0}, {"x": 1, "y": 1}]
    save("a.json", [{"id": "a", "rows": 2, "cols": 3, "kinds": 2, "obstacles": obstacles}])
    assert findings("a.json", deals=5, **CLASSIC) == [["unread_field"]]
    assert findings(write("b.parquet", ["A.A"], stones=[["010"]])) == [["unread_field"]]


def layer(name, data):
    return {"type": "tilelayer", "name": name, "width": 2, "height": 2, "data": data}


def tiled(*layers):
    grid = {"width": 2, "height": 2, "tilewidth": 8, "tileheight": 8}
    return save("a.tmj", {"type": "map", "layers": layers} | grid)


def test_several_layers_that_hold_tiles_are_a_doubt():
    tiled(layer("Floor", [5] * 4), layer("Tiles", PAIRS), layer("Unused", [0] * 4))
    assert "(Floor and Tiles); say which is the board, as with --field board=Tiles" in refusal(
        "a.tmj"
    )
    assert findings("a.tmj", field="board=Tiles") == [[]]
    assert outcomes(tiled(layer("Unused", [0] * 4), layer("Tiles", CROSS))) == ["IMPOSSIBLE"]
    tiled(layer("Tiles", [1, 0, 0, 1]), layer("Walls", [0, 9, 9, 0]))
    assert findings("a.tmj", field="board=Tiles") == [["unread_field"]]
    assert outcomes(tiled(layer("Tiles", PAIRS), layer("Ice", [9] * 4))) == ["IMPOSSIBLE"]


def test_layers_of_one_name_go_by_their_groups():
    boards = {"Easy": PAIRS, "Hard": CROSS}
    tiled(*({"type": "group", "name": n, "layers": [layer("Tiles", boards[n])]} for n in boards))
    assert "--field board=Hard/Tiles" in refusal("a.tmj", field="board=Tiles")
    assert outcomes("a.tmj", field="board=Hard/Tiles") == ["IMPOSSIBLE"]
    assert findings("a.tmj", field="board=Easy/Tiles") == [[]]
    assert "Tiles#2" in refusal(tiled(layer("Tiles", PAIRS), layer("Tiles", CROSS)))
    assert outcomes("a.tmj", field="board=Tiles#2") == ["IMPOSSIBLE"]


def test_tiles_in_an_object_layer_are_not_dropped():
    objects = [
        {"gid": kind, "x": 8 * (i % 2), "y": 8 + 8 * (i // 2)} for i, kind in enumerate(CROSS)
    ]
    placed = {"type": "objectgroup", "name": "Placed", "objects": objects}
    assert "(Tiles and Placed)" in refusal(tiled(layer("Tiles", PAIRS), placed))
    assert outcomes("a.tmj", field="board=Placed") == ["IMPOSSIBLE"]
    objects[0]["x"] = 3
    assert "snap them to the grid" in refusal(tiled(placed))
    tmx = '<object gid="1" x="0" y="8"/><object gid="1" x="8" y="8"/>'
    tmx = f"<objectgroup>{tmx}</objectgroup>"
    assert outcomes(
        save("b.tmx", f'<map width="2" height="1" tilewidth="8" tileheight="8">{tmx}</map>')
    ) == ["A"]


@pytest.mark.parametrize(
    "extra",
    [
        {"bonus": ["AB", "BA"]},
        {"bonus": "AB/BA"},
        {"bonus": [{"rows": 4, "cols": 4, "kinds": 4}]},
        {"extra": [{"puzzle": [[1, 2], [2, 1]]}]},
        {"levels": [{"board": "AA", "variants": [{"board": "AB/BA"}]}]},
    ],
)
def test_a_grid_beside_the_records_of_json_is_a_doubt(extra):
    save("a.json", {"levels": [{"board": "AA"}], "tags": ["new", "hot"]} | extra)
    assert "--levels" in refusal("a.json")
    assert outcomes("a.json", levels="levels") == ["A"]


def test_a_group_that_is_called_ice_keeps_its_levels_at_any_depth():
    worlds = {"fire": {"easy": [{"board": "A/A"}]}, "ice": {"easy": [{"board": "B/B"}]}}
    assert outcomes(save("a.json", worlds)) == ["A", "B"]


def test_a_level_above_a_header_is_a_doubt():
    assert "--board-column" in refusal(save("a.csv", "x,AB/BA\nid,board\ny,AA\n"))
    assert outcomes("a.csv", board_column="board") == ["A"]


def test_merged_cells_each_hold_their_value():
    assert outcomes(workbook("a.xlsx", ["A*B", "A*B", "C*C"], ["B1:B3"])) == ["IMPOSSIBLE"]
    (level,) = levels_of(workbook("b.xlsx", [["Level 1"], "A*.A", "B..B"], ["A1:D1", "B2:C3"]))
    assert level.rows == ["A**A", "B**B"]
    rows = [["board", "bends"], ["A./.A", 0], ["B./.B", None]]
    assert outcomes(workbook("c.xlsx", rows, ["B2:B3"])) == ["IMPOSSIBLE"] * 2


def test_a_strict_workbook_is_read():
    usual, strict = "schemas.openxmlformats.org", "purl.oclc.org/ooxml"
    edits = [
        (f"{usual}/spreadsheetml/2006/main", f"{strict}/spreadsheetml/main"),
        (f"{usual}/officeDocument/2006/relationships", f"{strict}/officeDocument/relationships"),
    ]
    assert (
        sichuan.solve_files(workbook("a.xlsx", ["AA"], edits=edits), "o", engine="threads").solved
        == 1
    )


def test_a_formula_without_a_value_is_refused_whatever_its_prefix():
    edits = [
        (r"<worksheet xmlns=", "<worksheet xmlns:x="),
        (r"<(/?)(worksheet|sheetData|row|c|f|v|is|t)\b(?=[ >/])", r"<\1x:\2"),
    ]
    workbook("a.xlsx", [[1, "=1+1", 1, 2]], edits=edits)
    assert "a.xlsx:Sheet!B1: this formula has no value yet" in refusal("a.xlsx")


def test_rows_may_each_be_wrapped_in_an_object():
    rows = [{"row": [4, 2, 1]}, {"row": [3, -1, 1]}, {"row": [3, 4, 2]}]
    assert outcomes(save("a.json", [{"board": rows}]), write("a.parquet", [rows])) == ["ABCD"] * 2
    assert outcomes(save("b.json", {"data": [{"board": "AA"}, {"board": "BB"}]})) == ["A", "B"]


def test_flat_boards_under_one_size_are_a_level_each():
    save("a.json", {"width": 2, "height": 2, "levels": [PAIRS, CROSS]})
    assert outcomes("a.json") == ["AB", "IMPOSSIBLE"]


def test_an_adapter_imports_what_is_installed():
    save("a.json", [{"id": "a", "board": ["AA"], "ice": ["11"]}, {"id": "b", "board": ["BB"]}])
    source = """import pandas, pyarrow, scipy.linalg
assert pyarrow.array(pandas.Series([float("nan")])).null_count == 1  # as it is for a Series
def read(path): return pandas.read_json(path).to_dict("records")"""
    flags = ["--adapter", save("mine.py", source), "--format", "json"]
    boards = json.loads(run("validate", "a.json", *flags, code=1, cwd=Path.cwd()).stdout)["boards"]
    assert [board["solvable"] for board in boards] == [False, True]
    run("validate", "a.json", *flags, code=1)  # here pyarrow has looked for pandas already


def test_a_grid_past_the_limit_costs_only_its_row():
    save("a.csv", "A,B\n" * 40_000 + "Level 2\nC,C\n")
    assert outcomes("a.csv") == ["too_large", "C"]


@pytest.mark.parametrize("levels", [["AABB", "ABBA"], [{"board": "AABB"}, {"board": CROSS}]])
def test_the_size_of_a_pack_folds_its_flat_boards(levels):
    save("a.json", {"width": 2, "height": 2, "levels": levels})
    assert outcomes("a.json") == ["AB", "IMPOSSIBLE"]


@pytest.mark.parametrize(
    ("name", "content", "outcome"),
    [
        ("a.json", {"one": "AB/AB", "two": "ABC/AB"}, "ragged_rows"),
        ("a.json", {"levels": {"one": "AB/AB", "two": "abc/abd"}}, "unpaired_tile"),
        ("a.js", "const one = ['AB', 'AB'], two = [[1, 2], [3, 4]];", "unpaired_tile"),
        ("a.js", "const one = ['AB', 'AB'], two = 'AB/BA';", "IMPOSSIBLE"),
        ("a.js", "const maps = {one: {map: 'AB/AB'}, two: make(2)};", "bad_character"),
        ("a.js", "a = [{map: 'AB/AB'}, {map: 'AA', get bends() { return n; }}];", "bad_rules"),
    ],
    ids=str,
)
def test_an_odd_level_beside_a_good_one_is_not_dropped(name, content, outcome):
    assert outcomes(save(name, content)) == ["AB", outcome]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Level1\nA.\n.A\nLevel2\nbends: 0\nB.\n.B\n"),
        ("a.csv", "Level 1\nA,.\n.,A\nLevel 2\nbends: 0\nB,.\n.,B\n"),
    ],
)
def test_a_rule_is_that_of_the_title_above_it(name, text):
    assert outcomes(save(name, text)) == ["A", "IMPOSSIBLE"]


@pytest.mark.parametrize(
    ("name", "text", "role"),
    [
        ("a.txt", "bends: 0\nAA\n\nBB\n", "bends"),
        ("a.txt", "bends: 0\nLevel1\nAA\nLevel2\nBB\n", "bends"),
        ("a.txt", "bends: 0\nForest\nAA\n\nCave\nBB\n", "bends"),
        ("a.txt", "Level 1\nbends: 0\nbends: 2\nAA\n", "bends"),
        ("a.txt", "Level 1\nAA\nice:\n11\n", "ice"),
        ("a.csv", "bends: 0\nLevel 1\nA,A\nLevel 2\nB,B\n", "bends"),
    ],
)
def test_a_rule_whose_level_is_unclear_is_a_doubt(name, text, role):
    assert f"--field {role}=" in refusal(save(name, text))
    assert outcomes(name, field=f"{role}=")[0] == "A"


def test_a_heading_about_the_rules_is_no_rule():
    assert outcomes(save("a.csv", "Rules: see the wiki\nid,board\na,AA\n")) == ["A"]


def test_a_wall_before_an_empty_space_starts_no_comment():
    (level,) = levels_of(save("a.txt", "# AA#\n#BB #\n"), empty_code=" ")
    assert len(level.rows) == 2


def test_two_columns_called_board_are_to_be_renamed():
    assert refusal(save("a.csv", "board,board\nAA,BB\n")).endswith("rename one")


def test_layers_whose_names_differ_in_case_are_told_apart():
    assert "--field board=tiles" in refusal(tiled(layer("Tiles", PAIRS), layer("tiles", CROSS)))
    assert outcomes("a.tmj", field="board=tiles") == ["IMPOSSIBLE"]


def test_the_rules_of_the_boards_layer_count():
    rules = {"properties": [{"name": "bends", "value": 0}]}
    assert outcomes(tiled(layer("Tiles", [1, 0, 0, 1]) | rules)) == ["IMPOSSIBLE"]


def test_shapes_on_a_map_are_an_unread_field_and_labels_are_not():
    for drawn, found in (({"width": 8}, ["unread_field"]), ({"text": {"text": "Hi"}}, [])):
        objects = {"type": "objectgroup", "name": "Walls", "objects": [{"x": 0, "y": 0} | drawn]}
        assert findings(tiled(layer("Tiles", PAIRS), objects)) == [found]


@pytest.mark.parametrize(("name", "text"), [("a.js", "maps['a'] = %s;"), ("a.json", "[%s]")])
def test_a_map_inside_another_file_is_still_one_level(name, text):
    save(name, text % Path(tiled(layer("Floor", [5] * 4), layer("Tiles", CROSS))).read_text())
    assert "--field board=Tiles" in refusal(name)
    assert outcomes(name, field="board=Tiles") == ["IMPOSSIBLE"]
