"""JSON and text that Arrow reads a column at a time give the rows that their records give."""

import json
import random
import shutil
from pathlib import Path

import pytest

import sichuan
from sichuan.inputs.formats import lines as lines_reader
from sichuan.inputs.formats.documents import json as json_reader
from sichuan.inputs.formats.documents import uniform
from sichuan.inputs.formats.documents.uniform import lines_as_columns, list_as_columns
from sichuan.inputs.formats.text import levels as text_reader
from sichuan.schemas.options import ReadOptions

from support import THREADS, lasting, run

BOARDS = [
    ['"AB/AB"', '"AB/BA"', '"A B / A B"', '"1 2/1 2"', '"AB\\/AB"', '"é/é"'],
    ['["AB", "AB"]', '["AB","BA"]', '["A A", ""]', '["AA"]', '["A/A", "BB"]', '["AA", null]'],
    ["[[1, 2], [1, 2]]", "[[1, null], [1, 0]]", "[[1, 1]]", "[[1, 9999999999], []]", "[[]]"],
]
FIELDS = {
    "id": [["1", "2"], ['"a"', '""', '"\\u00e9"'], ["1.10", "2.5"], ['"2020-01-01"'], ["true"]],
    "name": [['"n"', "null"]],
    "tag": [["1"], ['"x"', "null"], ["[1]"], ['{"a": 1}'], ["1.50"], ["null"], ["false"]],
    "height": [["2"], ["2", "1", "600"], ['"2"']],
    "width": [["2"], ["2", "-1"]],
    "gravity": [['"down"', '"none"', '"sideways"', '""']],
    "ice": [['"10/00"'], ['["10", "00"]']],
    "empty": [["0"]],
    "settings": [['{"gravity": "up"}']],
    "levels": [['["AA/BB"]'], ["3"]],
}
ODD_VALUES = ["null", "[]", '""', "7", "1e400", '"\\ud800"', "{}", "[" * 70 + "]" * 70, "NaN", "01"]


def any_records(chance):
    """Records of the same fields, of which one may be odd."""
    pools = {chance.choice(["board", "board", "Grid", "tiles"]): chance.choice(BOARDS)}
    pools |= {name: chance.choice(FIELDS[name]) for name in FIELDS if chance.random() < 0.2}
    records = [[(name, chance.choice(pools[name])) for name in pools] for _ in range(80)]
    if chance.random() < 0.5:
        odd = chance.choice(records)
        name, value = odd.pop(chance.randrange(len(odd)))
        others = [name, name.upper(), "other"]
        odd += [(chance.choice(others), chance.choice([value, *ODD_VALUES])) for _ in range(2)]
        del odd[len(odd) - chance.choice([0, 1, 1, 2]) :]
    lines = ["{" + ", ".join(f'"{name}": {value}' for name, value in r) + "}" for r in records]
    return lines, "tag" in pools


def outcome(name, **flags):
    shutil.rmtree("out", ignore_errors=True)
    try:
        sichuan.solve_files(name, "out", engine="threads", **flags)
    except sichuan.SichuanError as error:
        return str(error)
    return lasting("out")


@pytest.mark.parametrize("ending", ["jsonl", "json"])
def test_columns_give_the_rows_of_records(ending, rounds, monkeypatch):
    chance = random.Random(ending)
    as_columns = lines_as_columns if ending == "jsonl" else list_as_columns
    monkeypatch.setattr(uniform, "_PIECE", 500)
    taken = 0
    for _ in range(count := rounds(200)):
        lines, has_tag = any_records(chance)
        text = "\n".join(lines) if ending == "jsonl" else "[" + ",\n".join(lines) + "]"
        Path(name := f"b.{ending}").write_text(text)
        flags = {"keep": ["tag"] * has_tag + ["board"] * (chance.random() < 0.3)}
        flags |= chance.choice([{}, {}, {}, {"size": "2x2"}, {"id_column": "nothing"}])
        taken += as_columns(text, ReadOptions()) is not None
        monkeypatch.setattr(json_reader, "WORTH_COLUMNS", 0)
        by_columns = outcome(name, **flags)
        monkeypatch.setattr(json_reader, "WORTH_COLUMNS", len(text))
        assert by_columns == outcome(name, **flags), (flags, text)
    assert taken > count / 5


def any_text(chance):
    """Boards as a program writes them, with one odd line among the later ones."""
    rows = ["AB", "BA", "AB", "1.1", "*A*A", "22"] + ["MAP1", "ABCDEFGH" * 2] * chance.randint(0, 1)
    boards = [chance.choices(rows[: chance.choice([3, 99])], k=2) for _ in range(40)]
    form = chance.choice(["{1}/{2}", "{1}\n{2}\n", "Level {0}\n{1}\n{2}\n"])
    lines = "\n".join(form.format(n, *board) for n, board in enumerate(boards)).split("\n")
    odd = ["", "AA", "Forest:", "gravity: down", "// so", "2 2", "AA/BB", "Level 7", "[[1, 1]]"]
    lines.insert(chance.randint(len(lines) // 2, len(lines)), chance.choice(odd))
    return "\n".join(lines) + chance.choice(["", "\n"])


def test_tidy_text_gives_the_rows_of_its_lines(rounds, monkeypatch):
    chance = random.Random("text")
    monkeypatch.setattr(lines_reader, "_BLOCK", 1)
    monkeypatch.setattr(text_reader, "BLOCKS_AT_ONCE", 13)
    for _ in range(rounds(150)):
        Path("b.txt").write_text(text := any_text(chance))
        flags = chance.choice([{}, {"keep": "board"}])
        monkeypatch.setattr(text_reader, "WORTH_COLUMNS", 0)
        by_columns = outcome("b.txt", **flags)
        monkeypatch.setattr(text_reader, "WORTH_COLUMNS", 2 * len(text))
        assert by_columns == outcome("b.txt", **flags), (flags, text)


@pytest.mark.parametrize(
    "odd", ['{"board": "AA/BB"} {"board": "AA/BB"}', '{"board": "AA/BB"\n"id": 1}', "", "[]"]
)
def test_only_a_record_on_each_line_goes_through_arrow(odd):
    good = '{"board": "AA/BB"}\n'
    assert len(lines_as_columns(good * 2, ReadOptions())) == 2
    assert lines_as_columns(f"{good}{odd}\n{good}", ReadOptions()) is None


def test_megabytes_of_records_go_through_arrow():
    lines = [json.dumps({"id": number, "board": ["AB", "AB"]}) for number in range(70_000)]
    by_lines = lines_as_columns("\n".join(lines), ReadOptions())
    assert by_lines["id"].to_pylist() == list(range(70_000))
    assert list_as_columns(f"[{', '.join(lines)}]\n", ReadOptions()) == by_lines


@pytest.mark.parametrize("tag", ["a}, {b", [{"a": 1}, {"a": 2}]])
def test_a_list_is_never_cut_inside_a_record(tag, monkeypatch):
    monkeypatch.setattr(uniform, "_PIECE", 1)
    records = [{"board": "AB/AB", "tag": tag}] * 3
    assert list_as_columns(json.dumps(records), ReadOptions()) is None
    lines = "\n".join(map(json.dumps, records))
    assert lines_as_columns(lines, ReadOptions()).to_pylist() == records


def test_a_bad_line_far_down_is_named_by_its_number():
    lines = [json.dumps({"id": number, "board": ["AB", "AB"]}) for number in range(70_000)]
    lines[69_000] = "{oops"
    Path("b.jsonl").write_text("\n".join(lines))
    table = outcome("b.jsonl")
    assert table["status"].to_pylist().count("solved") == 69_999
    assert table["message"][69_000].as_py().startswith("line 69001 is no whole JSON value")


@pytest.mark.parametrize("ending", ["jsonl", "json", "txt", "csv", "yaml"])
def test_blank_lines_by_the_million_are_refused(ending):
    Path(f"b.{ending}").write_text("\n" * 3_000_000 + '{"board": "AA/BB"}')
    done = run("solve", f"b.{ending}", "-o", "out", *THREADS, code=2)
    assert "blank lines stand in a row" in done.stderr


@pytest.mark.parametrize("step", ["[@, @]", "[@, @][]", "{a: @, b: @}", "to_string([@])"])
@pytest.mark.parametrize("flag", ["--levels=", "--field=counts="])
def test_an_expression_that_doubles_at_each_step_is_refused(flag, step):
    Path("b.json").write_text('[{"board": "AA/BB"}]')
    done = run("validate", "b.json", flag + " | ".join(["[`1`]", *[step] * 60]), code=2)
    assert "gives over 100 times as much as it reads" in done.stderr
