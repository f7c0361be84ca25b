import gzip
import random
import re
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest

import sichuan
from sichuan.config import Config
from sichuan.inputs.formats import lines
from sichuan.packs.pack import read_pack
from sichuan.schemas.results import ERRORS

from support import ANSWERS, CASES, EXAMPLES, THREADS, results, run, save
from support.packs import levels_of, workbook

FORMS = sorted((CASES / "forms").iterdir())


def read(path, **flags):
    levels = read_pack([str(path)], Config(flags).profile).solve()
    return [(level.id, level.result.answer or level.result.error) for level in levels]


def read_text(name, text, **flags):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(name, **flags)


def answers(found):
    return [answer for _, answer in found]


def text_of(form):
    return form.read_text("cp949" if "korean" in form.name else "utf-8-sig")


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name)
def test_every_form_gives_its_answers_however_it_is_saved(form):
    expected, text = read(form), text_of(form)
    assert answers(expected) == ANSWERS
    sichuan.solve_files(form, "out", engine="threads")
    assert (
        list(zip(*results("out").select(["id", "answer"]).to_pydict().values(), strict=True))
        == expected
    )
    # With no Korean in it, a file's curly quotes could be of either code page.
    code_page = "cp1252" if "pasted" in form.name else "cp949"
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", code_page, "cp1252"):
        for end in ("\n", "\r\n", "\r"):
            if text.encode(encoding, "ignore").decode(encoding) == text:
                assert read_text(form.name, text.replace("\n", end).encode(encoding)) == expected
    assert read_text(f"{form.name}.gz", gzip.compress(text.encode())) == expected
    assert answers(read_text("no-ending", text)) == ANSWERS


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "My pack\n\n NAME ; Grid \n007;AA\n;\n1.10;BB\n", [("007", "A"), ("1.10", "B")]),
        ("a.csv", "sep=|\nid|board\nx|AA\ny|\n", [("x", "A"), ("y", "missing_board")]),
        ("a.csv", "id,rows,cols,data\nx,2,2,AABB\n", [("x", "AB")]),
        ("a.csv", "x,AA/BB\ny,AB/BA\n", [("x", "AB"), ("y", "IMPOSSIBLE")]),
        ("a.csv", "A,,A\n,,\nB,B,*\n", [("a", "AB")]),
        ("a.csv", "1,0,1\n2,2,0\n\n1,-1,1\n", [("a#1", "AB"), ("a#2", "IMPOSSIBLE")]),
        ("a.csv", "id,board\nÜbung Größe,AA\n".encode("cp1252"), [("Übung Größe", "A")]),
        ("a.tsv", 'board\tid\n"[[1, 1]]"\tx\n', [("x", "A")]),
        (
            "a.txt",
            "# my levels\nTutorial\nAA\n\nThe Long Hall:\nB..B // easy\n",
            [("Tutorial", "A"), ("The Long Hall", "B")],
        ),
        (
            "a.txt",
            "Level 1\nAA\nLevel 2\n\nLevel 3\n\nBB\n",
            [("Level 1", "A"), ("Level 2", "missing_board"), ("Level 3", "B")],
        ),
        ("a.txt", "# # #\nA . A\n", [("a", "A")]),
        ("a.txt", "2 3\n1 0 1\n2 2 0\n", [("a", "AB")]),
        ("a.txt", "1 1\n2 2\n", [("a", "AB")]),
        ("a.txt", "3 2\nAA\nBB\n", [("a", "size_mismatch")]),
        ("a.txt", "AA\nB/B\nfirst: C/C\n", [("a#1", "A"), ("a#2", "B"), ("first", "C")]),
        (
            "a.txt",
            "board = [\n 'AA',\n 'BB'\n]\n[AB, BA]\n",
            [("a#1", "AB"), ("a#2", "IMPOSSIBLE")],
        ),
        (
            "a.csv",
            "m,n,board\n1,2,AA\n2,2,\n",
            [("a#1", "A"), ("a#2", "missing_board")],
        ),
        (
            "a.json",
            '{"id": NaN, "m": "2", "n": "2", "data": ["14", "14", "0", "-1"]}',
            [("NaN", "N")],
        ),
        (
            "a.txt",
            "a: ABAB\nLevel 2: B/B\nLevel 3: CC\nd: AB/Ba A\n",
            [("a", "IMPOSSIBLE"), ("Level 2", "B"), ("Level 3", "C"), ("d", "ragged_rows")],
        ),
        ("a.txt", "# # # #\n# A A #\n# AB B#\n", [("a", "ragged_rows")]),
        ("a.txt", "AABB\nCc Dd\nEEFF\n", [("a", "ragged_rows")]),
        (
            "a.txt",
            "# Level 1 is easy\nLevel 1 [new]\nDifficulty: easy\nAA\n\n[Forest]\nBB\n",
            [("Level 1 [new]", "A"), ("Forest", "B")],
        ),
        (
            "a.csv",
            "Level 1,\nA,A\nLevel 2,\nLevel 3,\nB,B\n",
            [("Level 1", "A"), ("Level 2", "missing_board"), ("Level 3", "B")],
        ),
        ("a.csv", "a,A/A\nmap,B/B\n", [("a", "A"), ("map", "B")]),
        (
            "a.json",
            '[{"levels": [{"id": 1, "grid": "AA"}]}, {"levels": [{"id": 2, "gird": "BB"}]}]',
            [(1, "A"), (2, "missing_board")],
        ),
        (
            "a.json",
            '{"levels": {"a": {"board": "AA"}, "b": {"bord": 1}, "c": ["CC"]}}',
            [("a", "A"), ("b", "missing_board"), ("c", "C")],
        ),
        ("a.json", '{"map": "noon", "levels": [{"id": 1, "board": "AA"}]}', [(1, "A")]),
        ("a.json", '{"id": 1, "grid": [["b1", "b2"], ["b2", "b1"]]}', [(1, "bad_character")]),
        ("a.txt", "{{1,1},{2,2}}", [("a", "AB")]),
        ("a.json", '[["AA"], ["AB", "BA"]]', [("a#1", "A"), ("a#2", "IMPOSSIBLE")]),
        ("a.json", '{"one": ["AA"], "two": [[2, 2]]}', [("one", "A"), ("two", "B")]),
        (
            "a.json",
            '{"tags": ["x"], "data": [{"id": "//", "map": "AA"}, {"id": 1.10}]}',
            [("//", "A"), ("1.10", "missing_board")],
        ),
        (
            "a.jsonl",
            '{"id": "x"}\n\n{"board": "AA",}\n"B/B"\n',
            [("x", "missing_board"), ("a#2", "A"), ("a#3", "B")],
        ),
    ],
)
def test_levels_are_read_as_people_mean_them(name, text, expected):
    assert read_text(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "words", "flags", "settled"),
    [
        ("a.txt", "2 2\n1 1\n3 3\n", "a.txt:1: .*--first-line", {"first_line": "size"}, "AC"),
        ("a.txt", "Easy\nA..A\n", "a.txt:1: .*--first-line", {"first_line": "title"}, "A"),
        ("a.json", '\n{"data": [1, 1, 2, 2]}', "a.json:2: .*--size", {"size": (2, 2)}, "AB"),
        ("a.csv", "grid,map\nAA,BB\n", "a.csv:2: .*--board-column", {"board_column": "map"}, "B"),
        ("a.csv", "key,puzzle\nx1,AA/BB\n", "'key', 'puzzle'", {"board_column": "puzzle"}, "AB"),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(name, text, words, flags, settled):
    with pytest.raises(sichuan.SichuanError, match=words):
        read_text(name, text)
    assert answers(read(name, **flags)) == [settled]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", "[" * 100_000, "nest more than 64"),
        ("a.json", '{"map": "noon", "items": [{"board": "AA"}]}', "'items' holds levels"),
        ("a.json", '{"levels": [["AA"]], "c": "C/C"}', "'c' holds a grid outside the levels"),
        ("a.json", '{"a": ["AA"],\n"a": ["BB"]}', "occurs twice"),
        ("a.json", '[{"board": "AA"},\n{"board" "BB"}]', "a.json:2: this is not JSON"),
        ("a.csv", 'id,board\n1,"AA\n2,BB\n', "a.csv:2: a quote is never closed"),
        ("a.csv", "id,board\n1,AA,BB\n", "a.csv:2: this row has 3 cells"),
        ("a.csv", "id\n001\n002\n", "there is no board column; the columns are 'id'"),
        ("a.xlsx", b"PK\x03\x04 no", "cannot be read as xlsx"),
        ("a.txt.gz", gzip.compress(b"AA\n" * 999, mtime=0)[:-9], "cannot be read"),
        ("a.txt", bytes(range(256)), "not text"),
        ("a.txt", "\n\n", "holds no level"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(name, text, words):
    with pytest.raises(sichuan.SichuanError, match=words):
        read_text(name, text)


def test_a_pack_with_its_own_legend_is_read_with_flags():
    assert answers(read_text("a.txt", "1 9 1\n3 z 3\n", empty_code=("9",), wall_code=("z",))) == [
        "IMPOSSIBLE"
    ]
    assert answers(read_text("a.txt", "A□□A\nB00B\n", empty_code=("□", "0"))) == ["AB"]
    assert answers(read_text("a.txt", "AABB\nABBA\n", size=(2, 2))) == ["AB", "IMPOSSIBLE"]


def test_a_workbook_holds_a_board_to_a_row_or_a_level_to_a_sheet():
    book = openpyxl.Workbook()
    for row in (["My pack"], [], ["Level", "Board"], [7, "AA\nBB"]):
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.create_sheet("Notes").append(["Ask the team about these"])
    sheet = book.create_sheet("Hall")
    sheet["B2"], sheet["D2"], sheet["C4"], sheet["D4"] = "A", "A", "B", "B"
    book.save("pack.xlsx")
    assert read("pack.xlsx") == [("007", "AB"), ("Hall", "AB")]
    assert [level.place for level in read_pack(["pack.xlsx"], Config({}).profile).levels] == [
        "Sheet!B4",
        "Hall!B2",
    ]


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_files_and_streams_are_read(writer):
    table = pa.table({"board": EXAMPLES})
    with writer("pack.arrow", table.schema) as file:
        file.write_table(table)
    assert read("pack.arrow") == [(f"pack#{n}", answer) for n, answer in enumerate(ANSWERS, 1)]


def test_standard_input_and_mixed_folders_are_read():
    run("solve", "-", "-o", "piped", *THREADS, input="\n".join(EXAMPLES))
    assert results("piped")["answer"].to_pylist() == ANSWERS
    run("solve", CASES / "forms", "-o", "mixed", "--exclude", "*.json", "--keep", "board", *THREADS)
    assert results("mixed")["answer"].to_pylist() == ANSWERS * 11


def test_findings_have_the_line_of_their_level():
    places = {
        form.name: read_pack([str(form)], Config({}).profile).levels[1].place for form in FORMS
    }
    names = ("blocks.txt", "excel-korean.csv", "levels.jsonl", "nested-grids.json")
    assert [places[name] for name in names] == [5, 7, 2, 6]


def slow_unless_among(forms, *names):
    return [pytest.param(f, marks=() if f.name in names else pytest.mark.slow) for f in forms]


@pytest.mark.parametrize(
    "form", slow_unless_among(FORMS, "blocks.txt", "levels.csv", "flat.json"), ids=lambda f: f.name
)
def test_a_damaged_file_gives_levels_or_a_clear_error(form):
    chance, text, refusals, found = random.Random(form.name), text_of(form), [], []
    pieces = [
        *"[]{}\"',;:/\\\n\t #*-0919Aaé\0",
        "\n\n",
        "null",
        "1e999",
        "9" * 30,
        "board",
        "2 2\n",
        "\\ud800",
    ]
    for _ in range(100):
        damaged = list(text)
        for _ in range(chance.randint(1, 6)):
            spot = chance.randrange(len(text))
            damaged[spot : spot + chance.choice([0, 1, 1, 9])] = chance.choice(["", *pieces])
        try:
            found += answers(read_text(form.name, "".join(damaged)))
        except sichuan.SichuanError as error:
            refusals.append(str(error))
    assert all(message.startswith(form.name) and "; " in message for message in refusals)
    assert set(found) > set(ANSWERS)
    assert all(answer in ERRORS or re.fullmatch("[A-Z]+", answer) for answer in found)


def calls_to_read(name, text):
    levels_of(save(name, text))  # which loads the reader
    count = []
    sys.setprofile(lambda *_: count.append(None))
    try:
        levels_of(name)
    finally:
        sys.setprofile(None)
    return len(count)


@pytest.mark.parametrize(
    "unit", ["AB/BA\n", "2 2\nAB\nBA\n", "Level 1\nA A\n\n", "[AB, BA]\n", "AB\n"]
)
@pytest.mark.slow
def test_the_text_parser_does_ten_times_the_work_for_ten_times_the_text(unit):
    assert calls_to_read("a.txt", unit * 3000) < 11 * calls_to_read("a.txt", unit * 300)


@pytest.mark.parametrize(
    ("name", "first", "blank", "last"),
    [
        ("a.txt", "\nAA\n", "\n", "BB\n"),
        ("a.csv", "\nA,A\n", " \n", "B,B\n"),
        ("a.csv", "id,board\na,AA\n", ",\n", "b,BB\n"),
    ],
)
def test_blank_lines_are_counted_but_not_read_one_by_one(name, first, blank, last):
    assert calls_to_read(name, first + blank * 1_000_000 + last) < 500_000
    assert [level.place for level in levels_of(name)] == [2, 1_000_003]


def test_a_run_of_blank_rows_inside_a_grid_keeps_its_height():
    rows = [["A", "B"], [], [], [], ["A", "B"]]
    found = levels_of(save("a.csv", "A,B\n,\n , \n,\nA,B\n,\n,\n"), workbook("a.xlsx", rows))
    assert [level.rows for level in found] == [["AB", "..", "..", "..", "AB"]] * 2


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name)
def test_a_file_is_read_alike_wherever_its_blocks_end(form, monkeypatch):
    whole = [(level.id, level.place, level.rows) for level in levels_of(form)]
    monkeypatch.setattr(lines, "_BLOCK", 5)
    assert [(level.id, level.place, level.rows) for level in levels_of(form)] == whole


def test_a_title_or_a_sheet_without_a_board_is_told(caplog):
    found = read_text("a.txt", "Dark Cave\n\nIce Lake\nAA\n\nAB BA\n")
    assert answers(found) == ["A", "bad_character"]
    assert "a.txt:1: 'Dark Cave'" in caplog.text
    book = openpyxl.Workbook()
    book.active.append(["A", "A"])
    for row in (["Symbol", "Meaning"], ["A", "an apple"]):
        (book["Legend"] if "Legend" in book else book.create_sheet("Legend")).append(row)
    book.save("c.xlsx")
    assert answers(read("c.xlsx")) == ["A"]
    assert "no level is on 1 sheet (c.xlsx:Legend)" in run("validate", "c.xlsx").stdout
    book.active["C1"] = "=A1"
    book.save("c.xlsx")
    with pytest.raises(sichuan.SichuanError, match="C1: this formula has no value"):
        read("c.xlsx")
    with pytest.raises(sichuan.SichuanError, match="no id column 'nme'"):
        read_text("d.json", '{"name": "x", "board": "AA"}', id_column="nme")


@pytest.mark.parametrize(
    "rows", [[["key", "puzzle"], ["x1", "BB"]], [["title", "puzzle"], ["The first", "BB/CC"]]]
)
def test_a_sheet_that_may_hold_a_level_is_never_passed_over(rows):
    book = openpyxl.Workbook()
    book.active.append(["A", "A"])
    sheet = book.create_sheet("Two")
    for row in rows:
        sheet.append(row)
    book.save("a.xlsx")
    with pytest.raises(sichuan.SichuanError, match="Two!A1: there is no board column"):
        read("a.xlsx")


def test_a_level_on_the_default_sheet_is_named_after_its_file():
    book = openpyxl.Workbook()
    book.active.title = "Sheet1"
    book.active.append(["A", "A"])
    book.save("hall.xlsx")
    assert read("hall.xlsx") == [("hall", "A")]


def test_a_line_of_spaces_parts_two_grids_and_a_size_may_be_typed_in_full_width():
    Path("a.csv").write_text("A,A\n  \nB,B\n")
    Path("b.csv").write_text("board,m,n\nCC,\uff11,\uff12\n", "utf-8")
    sichuan.solve_files(["a.csv", "b.csv"], "out", engine="threads")
    assert results("out")["answer"].to_pylist() == ["A", "B", "C"]
