"""A row's result depends on nothing but its own record, in every format."""

import csv
import json
import random
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest

import sichuan
from sichuan.inputs.boards.arrow import boards as arrow_boards
from sichuan.packs.pack import read_pack
from sichuan.schemas.options import Profile, ReadOptions

from support import THREADS, lasting, results, run, write

BOARDS = ["DBA/C*A/CDB", "AB/BA", "AA", "A/A", "ABBA", "AA/BB", "A../..A", "11/22"]
ODD = [*" ,;|/[]{}\"'\n\r\t?★…0", "\r\n", "\\n", "\u200b", ", ", "-1", "A", "", ""]
SIDES = [None, None, None, 1, 2, 2, 3, 4, 0, -2]
LEGENDS = [
    ReadOptions(),
    ReadOptions(size=(2, 2)),
    ReadOptions(empty_code=(" ", "0"), wall_code=("|", "★")),
]


def odd_text(chance):
    rows = chance.choice(BOARDS).split("/")
    text = chance.choice(["/", "/", "", "\n", ";", " "]).join(
        chance.choice(["", "", "", " "]).join(row) for row in rows
    )
    text = chance.choice([text, text, text, json.dumps(rows)])
    for _ in range(chance.choice([0, 0, 1, 2])):
        spot = chance.choice([0, len(text), chance.randint(0, len(text))])
        text = text[:spot] + chance.choice(ODD) + text[spot:]
    return text


def odd_rows(chance):
    rows = chance.choice(
        [odd_text(chance).split("/"), list(chance.choice(BOARDS).replace("/", ""))]
    )
    return [None if chance.random() < 0.05 else row for row in rows]


def odd_cells(chance):
    cells = chance.choice([[1, 1], [1, 2, 2, 1], [1, 1, 2, 2], [1, 0, -1, 1, 2, 2], []])
    return [chance.choice([None, 2**40, -7]) if chance.random() < 0.05 else cell for cell in cells]


def odd_grid(chance):
    rows = [odd_cells(chance)] * chance.randint(0, 2)
    return [None if chance.random() < 0.05 else row for row in rows]


def records(make, count=400):
    chance = random.Random(make.__name__)
    return [
        {"id": f"r{n}", "board": make(chance), "m": chance.choice(SIDES), "n": chance.choice(SIDES)}
        for n in range(count)
    ]


def save(name, rows):
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    if name.endswith(".csv"):
        with open(name, "w", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in cells:
            book.active.append(row)
        book.save(name)
    elif name.endswith((".json", ".jsonl")):
        lines = list(map(json.dumps, rows))
        Path(name).write_text(
            f"[{','.join(lines)}]" if name.endswith(".json") else "\n".join(lines)
        )
    elif name.endswith(".arrow"):
        table = pa.Table.from_pylist(rows)
        with pa.ipc.new_file(name, table.schema) as file:
            file.write_table(table)
    else:
        columns = pa.Table.from_pylist(rows).to_pydict()
        write(name, columns.pop("board"), 50, **columns)
    return name


def verdicts(name, options=LEGENDS[0]):
    levels = read_pack([name], lambda _: Profile(options)).solve()
    return {v.id: (v.result.answer or v.result.error, v.result.height) for v in levels}


@pytest.mark.parametrize("options", LEGENDS, ids=["plain", "size", "legend"])
@pytest.mark.parametrize("make", [odd_text, odd_rows, odd_cells, odd_grid])
def test_a_record_gives_one_result_in_every_format_and_beside_any_other(make, options):
    rows = records(make)
    if make is odd_rows:  # in JSON, a list of joined boards is several levels
        rows = [row for row in rows if "\n" not in "".join(filter(None, row["board"]))]
    expected = verdicts(save("a.jsonl", rows), options)
    assert len({answer for answer, _ in expected.values()}) > 3
    some = random.Random(1).sample(rows, 60)
    for name in ("a.parquet", "a.arrow", "a.json", *["a.csv", "a.xlsx"] * (make is odd_text)):
        assert verdicts(save(name, rows), options) == expected, name
        assert verdicts(save(name, some), options).items() <= expected.items(), name


@pytest.mark.parametrize("sides", [("m", "n"), ("height", "width")])
@pytest.mark.parametrize("make", [odd_text, odd_rows, odd_grid])
def test_a_row_by_itself_gives_what_it_gives_in_a_table(make, sides, rounds):
    table = pa.Table.from_pylist(records(make, rounds(150))).rename_columns(["id", "board", *sides])
    columns = ["answer", "error", "message", "height"]
    alone = [sichuan.solve_table(table.slice(n, 1)).select(columns) for n in range(len(table))]
    assert pa.concat_tables(alone).equals(sichuan.solve_table(table).select(columns))


def test_a_line_of_text_gives_one_result_beside_any_other():
    chance = random.Random(2)
    blocks = [f"Level {n}\nAA/{odd_text(chance)}".replace("\r", "") for n in range(300)]
    blocks = [block for block in blocks if block.count("\n") == 1 and not set(block) & set("[{")]
    found = []
    for some in (blocks, chance.sample(blocks, 50)):
        Path("a.txt").write_text("\n\n".join(some))
        found.append(verdicts("a.txt"))
    assert found[1].items() < found[0].items()


def test_odd_rows_are_the_same_on_each_engine_in_shards_and_to_verify():
    save("a.parquet", records(odd_text))
    run("solve", "a.parquet", "-o", "whole", "--engine", "celery", "--workers", 1)
    for shard in ("2/3", "3/3", "1/3"):
        run("solve", "a.parquet", "-o", "shards", "--shard", shard, *THREADS)
    assert lasting("shards").equals(lasting("whole"))
    run("verify", "a.parquet", "--results", "whole")


@pytest.mark.parametrize(
    "columns",
    [
        {"board": ["AA/BB", "AB/BA", None, "A?A"], "m": [2, 2, 2, 1]},
        {"board": ["AA\r\nBB", "AB\nBA\n"], "height": [480, 480], "width": [640, 640]},
        {"board": ["AABB", "ABBA"], "height": [2, 2], "width": [2, 2]},
        {"board": [["AA", "BB"], ["A.", ".A"]], "m": [2, 2], "n": [2, 2]},
        {"board": [[1, 1, 2, 2]], "width": [2]},
        {"board": [[[1, 1], [2, 2]]]},
    ],
)
def test_clean_columns_make_no_python_object_for_a_board(columns, monkeypatch):
    monkeypatch.delattr(arrow_boards, "parse_board")
    assert sichuan.solve_table(columns)["status"][0].as_py() == "solved"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"board": ["A A", "AA;BB"]}, ["A", "AB"]),
        ({"board": ["A A", "AA;BB", '["CC"]']}, ["A", "AB", "C"]),
        ({"board": ["DBAC*ACDB"], "height": [3], "width": [3]}, ["ABCD"]),
        ({"board": ["DBAC*ACDB"], "rows": ["3"], "cols": ["3"]}, ["ABCD"]),
        ({"board": ["AB/AB", "A/A"], "height": [480, 48], "width": [640, 64]}, ["AB", "A"]),
        (
            {"board": ["AA"] * 3, "m": [1.5, 1, float("nan")], "n": [2, 1e30, 2]},
            ["size_mismatch", "size_mismatch", "A"],
        ),
        ({"board": ["AA"], "m": [2**40]}, ["size_mismatch"]),
        ({"board": ["AA"], "n": ["a name"]}, ["A"]),
        ({"board": ["AA", "[A]]", "BB"]}, ["A", "bad_character", "B"]),
        ({"board": [[1, 1], [1, 1]], "width": [2, None]}, ["A", "size_mismatch"]),
        ({"board": [[[1.0, 1.0]], [[1.0, 1.5]]]}, ["A", "bad_character"]),
    ],
)
def test_odd_parquet_rows_have_their_right_values(columns, expected):
    sichuan.solve_files(
        write("b.parquet", columns.pop("board"), **columns), "out", engine="threads"
    )
    assert [row["answer"] or row["error"] for row in results("out").to_pylist()] == expected


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("a.jsonl", '{"board":["AA"]}\n{"board":["AB",null]}\n{"board":["BB"]}', "ragged_rows"),
        ("a.jsonl", '{"board":["AA"]}\n{"board":["AB"\n{"board":["BB"]}', "bad_record"),
        ("a.json", '[{"board":"AA"}, {"board":[1, 1]}, {"board":"BB"}]', "size_mismatch"),
        ("a.json", '[{"board":"AA"}, {"board":"AA", "m":[1, 1]}, {"board":"BB"}]', "size_mismatch"),
        ("a.csv", "board,m,n\nAA,1,2\nAA,one,2\nBB,1,2\n", "size_mismatch"),
        ("a.csv", "id,board\n1,AA\n2,A,A\n3,BB\n", "bad_record"),
        ("a.txt", "[AA]\n[A]]\n[BB]\n", "bad_character"),
    ],
)
def test_a_bad_value_costs_only_its_own_row(name, text, error):
    Path(name).write_text(text)
    sichuan.solve_files(name, "out", engine="threads")
    assert results("out").select(["answer", "error"]).to_pydict() == {
        "answer": ["A", None, "B"],
        "error": [None, error, None],
    }


@pytest.mark.parametrize(
    "board",
    ["[A]]", ["AB", None], [1, 1], "[" * 99 + "]", {"a": 1}, 7, "." * (2 << 20)],
    ids=lambda board: repr(board)[:12],
)
def test_solve_raises_nothing_for_any_value(board):
    assert sichuan.solve(board).status == "invalid"
