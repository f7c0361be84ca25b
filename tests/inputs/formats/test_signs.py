"""In a folder, an ordinary file needs no flag, and a level is never taken for one."""

import random
import string

import openpyxl
import pytest

from sichuan.inputs.formats.text.signs import first_sign_in

from support import save
from support.packs import outcomes, refusal

PROSE = "This is the first level\nand it is a small one\nso try it now\n"


@pytest.fixture(autouse=True)
def one_level():
    save("in/1.txt", "AA")


def sheets(**rows_by_title):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in rows_by_title.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.txt", "Our pack\n====\n\nVersion 1.2\n\nInstall\n---\nCopy it to the game.\n"),
        ("requirements.txt", "numpy==1.26\npandas>=2\nrequests\n"),
        ("robots.txt", "User-agent: *\nDisallow: /\n"),
        ("CMakeLists.txt", "project(game)\nadd_executable(game main.c)\n"),
        ("TODO.txt", "TODO\n- fix level 3\n- add music\n- more tiles\n"),
        ("package.json", {"files": ["dist", "src"], "dependencies": {"grid": "^4.0.0"}}),
        ("tsconfig.json", {"compilerOptions": {"lib": ["DOM", "ES6"]}}),
        ("schema.json", {"enum": ["SOURCE", "TARGET"], "kinds": ["ipv4", "ipv6"]}),
        ("en.json", {"title": "Onet", "board": "Board", "map": "World map"}),
        ("theme.json", {"colour": [255, 255, 255, 255], "frame": [0, 0, 32, 32]}),
        ("events.jsonl", '{"event": "start"}\n{"event": "end"}\n'),
        ("screen.xml", '<Screen><Grid id="main"/></Screen>'),
        ("scores.csv", "player,score,stars,time\nann,100,3,3\nbob,90,2,50\n"),
        ("draw.js", "let x = 0, y = 0;\nconst names = {name: 'name'}; line.setDash([5, 5]);\n"),
        ("game.py", "import os\nx = 0\ny = 0\nbest = None\nlast = None\nline(pen, (0, 0), (0, 9))"),
        ("Game.cs", "class G { void F() { for (int x = 0; x < 3; x++) { int y = 0; } } }"),
        ("index.html", '<html><body><img width="32" height="32" src="a.png"></body></html>'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_ordinary_file_needs_no_flag(name, content):
    save(f"in/{name}", content)
    assert outcomes("in") == ["A"]


@pytest.mark.parametrize(
    ("name", "content", "outcome"),
    [
        ("a.txt", f"{PROSE}A,B\nB,A\n", "IMPOSSIBLE"),
        ("a.txt", f"{PROSE}AB // the top row\nBA // the last row\n", "IMPOSSIBLE"),
        ("a.txt", f"{PROSE}ABC\nABD\n", "unpaired_tile"),
        ("a.json", {"data": "AB|BA"}, "IMPOSSIBLE"),
        ("a.json", {"data": "[[1, 2], [2, 1]]"}, "IMPOSSIBLE"),
        ("a.json", {"data": "abba", "width": 2}, "IMPOSSIBLE"),
        ("a.json", {"map": [[1, 2], [3, 4]]}, "unpaired_tile"),
        ("a.json", {"map": ["ABC", "AB"]}, "ragged_rows"),
        ("a.json", {"map": ["A@B", "B@A"]}, "bad_character"),
        ("a.json", {"levels": [{"map": "abc/abd"}]}, "unpaired_tile"),
        ("a.json", {"levels": [["AB", "CD"]]}, "unpaired_tile"),
        ("a.json", ["abc", "abd"], "unpaired_tile"),
        ("a.xml", "<level><board>AB<br/>BA</board></level>", "IMPOSSIBLE"),
    ],
    ids=str,
)
def test_a_level_is_read_however_it_is_spelled_or_mistyped(name, content, outcome):
    save(f"in/{name}", content)
    assert outcomes("in") == ["A", outcome]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.prefab", "board:\n  - [A, B]\n  - [B, A]\n"),
        ("a.py", "import os\nLEVEL = ((1, 2, 3), (3, 2, 1))\n"),
        ("a.java", "int[][] one = new int[][]{new int[]{1, 2}, new int[]{2, 1}};"),
        ("a.kt", "val one = arrayOf(intArrayOf(1, 2), intArrayOf(2, 1))"),
        ("a.js", "export const one = [ // the first\n[1, 2], [2, 1]];"),
        ("a.js", "export const one = [['bamboo', 'dot'], ['dot', 'bamboo']];"),
        ("a.js", "export const one = ['1 2', '2 1'];"),
        ("a.js", "export const one = [{x: 0, y: 0, kind: 1}, {x: 1, y: 0, kind: 1}];"),
        ("a.xml", '<level name="a"><row n="1">AB</row><row n="2">BA</row></level>'),
        ("a.csv", "bamboo,dot\ndot,bamboo\n"),
        ("a.csv", "level,x,y,tile\none,0,1,bamboo\none,2,1,bamboo\n"),
    ],
)
def test_a_level_that_cannot_be_read_stops_the_command(name, content):
    save(f"in/{name}", content)
    assert refusal("in").startswith(f"in/{name}")


@pytest.mark.parametrize("kinds", [string.ascii_uppercase, string.ascii_letters, "123456789"])
@pytest.mark.parametrize("empty", "._0")
def test_no_board_in_source_code_is_overlooked(kinds, empty):
    dice = random.Random(0)
    for _ in range(100):
        cells = [*dice.choices(kinds, k=10) * 2, *empty * 3, "#"]
        dice.shuffle(cells)
        rows = ["".join(cells[start : start + 6]) for start in range(0, 24, 6)]
        assert first_sign_in(f"one = {rows}") == first_sign_in(f"one = '{'/'.join(rows)}'") == 1


def test_a_sheet_of_short_notes_is_no_board():
    notes = [["Notes"], ["TODO"], ["check level one"]]
    assert outcomes(sheets(First=["AB", "AB"], Notes=notes)) == ["AB"]


def test_a_sheet_whose_tiles_are_words_is_no_sheet_of_notes():
    words = [["Bamboo", "Dot"], ["Dot", "Bamboo"]]
    assert refusal(sheets(First=["AB", "AB"], Second=words)).startswith("a.xlsx:Second")
