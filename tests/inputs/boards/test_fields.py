"""Expressions, sizes in one field, listed cells, walls and rocks, and notes under a header."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan

from support import run, save
from support.packs import findings, levels_of, outcomes, refusal, validated

NESTED = {"GridHeight": 4, "GridWidth": 6, "Tiles": {"Normal": {"0": 8, "1": 8, "2": 8}}}
STONES = {
    "level": 9,
    "stones": [{"row": 1, "col": 3}, {"row": 2, "col": 3}],
    "frozen": [{"row": 4, "col": 6}],
}


def listed(*rows, first=0, axes=("row", "col"), kind="kind"):
    return [
        {axes[0]: r, axes[1]: c, kind: symbol}
        for r, row in enumerate(rows, first)
        for c, symbol in enumerate(row, first)
        if symbol != "."
    ]


def as_json(*records):
    return save("pack.json", json.dumps(records))


def as_json_lines(*records):
    return save("pack.jsonl", "\n".join(map(json.dumps, records)))


def as_yaml(*records):
    import yaml

    return save("pack.yaml", yaml.safe_dump(list(records)))


def as_script(*records):
    return save("pack.js", f"export const levels = {json.dumps(records)};")


def as_csv(*records):
    def cell(value):
        text = json.dumps(value) if isinstance(value, list | dict) else str(value)
        return '"' + text.replace('"', '""') + '"'

    rows = [list(records[0]), *(list(map(cell, record.values())) for record in records)]
    return save("pack.csv", "\n".join(map(",".join, rows)))


def as_parquet(*records):
    pq.write_table(pa.Table.from_pylist(list(records)), "pack.parquet")
    return "pack.parquet"


in_every_format = pytest.mark.parametrize(
    "pack", [as_json, as_json_lines, as_yaml, as_script, as_csv, as_parquet]
)


@in_every_format
def test_an_expression_gives_the_counts_of_a_layout(pack):
    name = pack({"Level": 7, **NESTED, "Gravity": 2})
    field = ["height=GridHeight", "width=GridWidth", "counts=values(Tiles.Normal)"]
    flags = {"value": "gravity:2=down", "rules": "classic", "deals": 5}
    (level,) = validated(name, field=field, **flags).levels
    assert (level.name, level.layout.height, level.layout.width) == ("7", 4, 6)
    assert (level.deals["kinds"], level.rules.gravity, level.passes) == (3, "down", True)


@in_every_format
def test_an_expression_gives_the_board_and_the_id(pack):
    def level(name, *rows):
        return {"meta": {"name": name}, "lines": [{"n": 1, "cells": row} for row in rows]}

    name = pack(level("a", [1, 1], [2, 2]), level("b", [1, 2], [2, 1]))
    field = ["board=lines[].cells", "id=meta.name"]
    assert [each.id for each in levels_of(name, field=field)] == ["a", "b"]
    assert outcomes(name, field=field) == ["AB", "IMPOSSIBLE"]
    assert findings(name, field=field) == [[], ["deadlock"]]


@in_every_format
def test_listed_obstacles_make_a_layout(pack):
    flags = {"field": ["rocks=stones", "ice=frozen"], "size": "4x6", "first_index": 1}
    (level,) = validated(pack(STONES), **flags, rules="classic", kinds=4, deals=5).levels
    assert list(map("".join, level.layout.symbols())) == ["??%???", "??%???", "??????", "??????"]
    assert (level.layout.ice, level.deals["count"]) == ({(3, 5)}, 5)


@in_every_format
@pytest.mark.parametrize(("axes", "kind"), [(("row", "column"), "kind"), (("y", "x"), "id")])
def test_a_board_may_list_its_tiles(pack, axes, kind):
    tiles = listed("AB.", "B.A", axes=axes, kind=kind)
    name = pack({"id": 1, "height": 2, "width": 3, "tiles": tiles})
    assert [each.rows for each in levels_of(name)] == [["AB.", "B.A"]]


@in_every_format
def test_walls_are_laid_over_the_board(pack):
    name = pack({"board": "A.A", "solid": "010"}, {"board": "A.A", "solid": "000"})
    assert outcomes(name, field="walls=solid") == ["IMPOSSIBLE", "A"]


def test_a_job_reads_such_fields_too():
    records = [{"id": 5, "dims": "1x4", "tiles": listed("ABBA"), "cold": [{"row": 0, "col": 0}]}]
    flags = {"field": ["size=dims", "ice=cold"]}
    table = sichuan.solve_table(pa.Table.from_pylist(records), **flags)
    assert table.select(["id", "status"]).to_pylist() == [{"id": 5, "status": "solved"}]
    words = "--field size=dims --field ice=cold"
    run(*f"solve {as_parquet(*records)} -o out --engine threads --keep board {words}".split())
    run("verify", "pack.parquet", "--results", "out")
    assert [each.ice for each in levels_of("out/results.parquet")] == [["1000"]]


@pytest.mark.parametrize("size", ["2x3", "2,3", " 2 X 3 ", "2×3", [2, 3], "(2, 3)"])
def test_one_field_may_hold_the_size(size):
    name = as_json({"dims": size, "board": [1, 1, 2, 2, 3, 3]})
    assert levels_of(name, field="size=dims")[0].rows == [[1, 1, 2], [2, 3, 3]]


def test_a_pack_may_give_the_size_and_the_walls_of_all_its_levels():
    levels = [{"tiles": listed("A.A")}, {"tiles": listed("AA"), "solid": "000"}]
    pack = {"dims": "1x3", "solid": [{"x": 1, "y": 0}], "levels": levels}
    found = levels_of(save("a.json", json.dumps(pack)), field=["size=dims", "walls=solid"])
    assert [each.rows for each in found] == [["A*A"], ["AA."]]


def test_a_layout_that_lists_no_obstacle_is_all_slots():
    name = as_json(STONES, {"level": 10, "stones": []}, {"level": 11})
    found = levels_of(name, field="walls=stones", size="4x4")
    assert [sum(row.count(-2) for row in each.rows) for each in found] == [14, 16, 16]


def test_an_object_of_obstacles_is_not_taken_for_a_level():
    size = {"rows": 2, "cols": 3}
    name = as_json(size | {"more": {"ice": [{"x": 0, "y": 1}]}}, size)
    assert [each.ice for each in levels_of(name, field="ice=more.ice")] == [["000", "100"], None]
    name = as_json(size | {"more": {"cold": [{"x": 0, "y": 1}]}}, size)
    assert "no input has that field" in refusal(name, field="ice=cold")


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"tiles": listed("AA", first=1)}, "size_mismatch", "--first-index 1"),
        ({"tiles": listed("AA") + listed("B")}, "bad_record", "row 0, column 0 is listed twice"),
        ({"tiles": listed("AA", kind="type")}, "bad_record", "no `kind` or `id`"),
        ({"tiles": listed([0, 0])}, "ambiguous_cell", "--tile-code 0"),
        ({"tiles": [*listed("A"), {"row": "top", "col": 1, "kind": "A"}]}, "bad_record", "item 2"),
        ({"tiles": ["AA"], "solid": "10"}, "ambiguous_cell", "its walls: row 1, column 1"),
        ({"tiles": ["AA"], "solid": "000"}, "size_mismatch", "its walls: the grid is 1 x 3"),
        ({"tiles": ["AA"], "solid": [[0, -1]]}, "bad_character", "write 1 for a wall"),
        ({"tiles": listed("AA"), "width": 999}, "too_large", "128"),
        ({"tiles": listed("AA"), "width": None}, "size_mismatch", "--size"),
    ],
)
def test_a_bad_list_costs_only_its_row(fields, error, words):
    size = {"height": 1, "width": 2}
    name = as_json(size | {"tiles": listed("AA"), "solid": "00"}, size | fields)
    good, bad = levels_of(name, field="walls=solid")
    assert (good.defect, bad.defect.error) == (None, error)
    assert words in bad.defect.message


def test_a_listed_kind_0_may_be_a_tile_beside_empty_cells():
    name = as_json({"height": 1, "width": 3, "tiles": listed([0, ".", 0])})
    assert outcomes(name, tile_code=0) == ["Z"]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("values(Tiles.Nromal)", "null for every level"),
        ("cards[].amuont", "null for every level"),
        ("values(Tiles", "no JMESPath expression"),
    ],
)
def test_an_expression_that_finds_nothing_is_refused(expression, words):
    name = as_json({"board": "AA", "cards": [{"amount": 2}], **NESTED})
    assert words in refusal(name, field=f"counts={expression}")


def test_an_expression_that_fails_on_one_level_costs_that_row():
    name = as_json({"board": "AA", "cold": {"a": "00"}}, {"board": "AA", "cold": 7})
    assert outcomes(name, field="ice=values(cold)") == ["A", "bad_record"]


def test_a_field_comes_before_an_expression_of_its_name():
    name = as_json({"a.b": "AA", "a": {"b": "BB"}})
    assert outcomes(name, field="board=a.b") == ["A"]


def test_cells_beside_those_that_an_expression_reads_are_still_reported():
    layers = {"main": "AA/BB", "frost": "10/00"}
    name = as_json({"id": 1, "layers": layers})
    assert findings(name, field="board=layers.main") == [["unread_field"]]
    assert findings(name, field=["board=layers.main", "ice=layers.frost"]) == [[]]


def test_a_mark_on_a_listed_tile_is_reported_until_it_is_read():
    tiles = listed("ABBA")
    tiles[0]["frozen"] = True
    name = as_json({"height": 1, "width": 4, "tiles": tiles})
    assert findings(name) == [["unread_field"]]
    assert findings(name, field="ice=tiles[?frozen]") == [[]]


def test_rows_that_start_with_two_hashes_are_notes():
    name = save("a.csv", '##var,sn,LevelSize,GoodKinds\n##type,int,string,int\n,1,"4,6",6\n')
    (level,) = levels_of(name, field=["size=LevelSize", "kinds=GoodKinds", "id=sn"])
    assert (level.id, level.size, level.value("kinds"), level.place) == ("1", (4, 6), "6", 3)
    assert "sichuan init" in refusal(".")


def test_notes_are_left_out_of_a_long_table_but_walls_are_not():
    rows = "".join(f"{n},AA/BB\n" for n in range(20_000))
    assert len(levels_of(save("a.csv", f"id,board\n{rows}##old,AB/BA\n{rows}"))) == 40_000
    assert outcomes(save("b.csv", "board,id\n##/AA,1\n")) == ["A"]


def test_a_note_that_holds_a_board_gets_a_warning(caplog):
    name = save("a.csv", "shape,board\n## Boss,AB/BA\n##/##,AA/BB\n")
    assert outcomes(name) == ["AB"]
    assert "a.csv:2: this row holds a board, but ## makes it a note" in caplog.text


def test_a_field_that_an_expression_looks_into_has_no_role_of_its_own():
    name = as_json({"rows": [{"cells": [1, 1]}, {"cells": [2, 2]}]})
    assert outcomes(name, field="board=rows[].cells") == ["AB"]


def test_an_expression_may_read_the_whole_record_and_may_overflow():
    name = as_json({"board": "AA", "g": "down", "d": "up", "w": "2"}, {"board": "AA", "w": "inf"})
    assert levels_of(name, field="gravity=@.g || d")[0].rules.gravity == "down"
    assert outcomes(name, field="width=ceil(to_number(w))") == ["A", "bad_record"]


def test_a_place_on_a_map_is_no_board():
    (level,) = levels_of(as_json({"height": 4, "width": 4, "kinds": 4, "map": {"x": 1, "y": 2}}))
    assert (level.rows, level.size) == (None, (4, 4))
