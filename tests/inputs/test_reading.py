"""Files that were once misread, each with its right value. Names and structure decide."""

import datetime
import json

import pandas as pd
import pyarrow as pa
import pytest

import sichuan

from support import results, run, save, write
from support.packs import findings, levels_of, outcomes, refusal, validated

CLASSIC = {"rules": "classic"}
UNITY = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!114 &1\nMonoBehaviour:\n  m_Name: One\n"
FROM_ZERO = [[0, 1, 2, 2], [1, 0, 3, 3], [4, 4, 5, 5], [6, 6, 7, 7]]


def solved(*names, **flags):
    sichuan.solve_files(names, "out", engine="threads", overwrite=True, **flags)
    return results("out")


def shapes(name, **flags):
    return [(len(level.rows), len(level.rows[0])) for level in levels_of(name, **flags)]


@pytest.mark.parametrize("broken", [{"id": 2, "bord": ["AB", "CD"]}, {"data": "ABCA"}, ""])
def test_the_most_broken_file_of_a_folder_is_not_passed_over(broken):
    save("in/1.json", {"id": 1, "board": ["AA"]})
    save("in/2.json", broken)
    done = run("validate", "in", code=1 if "data" in broken else 2)
    assert "2.json" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "content"), [("seeds.txt", "11\n22\n"), ("seeds.csv", "1,1\n"), ("a.json", "[[1, 1]]")]
)
def test_bare_boards_beside_parquet_stop_it(name, content):
    write("in/a.parquet", ["AA"])
    save("in/params.json", {"rows": 4, "cols": 4})
    save(f"in/{name}", content)
    assert f"in/{name}:1: a bare board stands beside Parquet" in refusal("in")
    assert len(levels_of("in", include=name)) == 2


def test_a_saved_hugging_face_dataset_is_not_read_with_its_cache():
    save("in/state.json", {"_data_files": [{"filename": "data.arrow"}]})
    for name in ("data", "cache-01234567"):
        with pa.ipc.new_stream(f"in/{name}.arrow", pa.schema({"board": pa.string()})) as writer:
            writer.write_table(pa.table({"board": ["AA"]}))
    assert "state.json: no level" in refusal("in")


def test_a_level_that_lists_no_obstacle_is_a_layout_too():
    save("in/1.json", {"level": 1, "stones": [{"row": 0, "col": 0}, {"row": 1, "col": 1}]})
    save("in/2.json", {"level": 2, "time": 50})
    flags = {"levels": "@", "size": "4x4", "field": "walls=stones", "deals": 5, "kinds": 2}
    assert [level.result.status for level in validated("in", **flags, **CLASSIC).levels] == [
        "layout"
    ] * 2


@pytest.mark.parametrize(
    ("name", "content", "flags", "sizes"),
    [
        (
            "a.csv",
            'sn,size,kinds,FixedGridMap\n1,"2,2",2,"1,1,2,2"\n2,"4,6",6,\n',
            {"field": "size=size"},
            [(2, 2), (4, 6)],
        ),
        (
            "a.ts",
            "export const LEVELS = [{id: 1, rows: 4, cols: 4, kinds: 4}];\n"
            "function swap(a, i, j) { [a[i], a[j]] = [a[j], a[i]]; }\n"
            "function near() { const directions = [[0, 1], [0, -1]]; return directions; }\n",
            {},
            [(4, 4)],
        ),
        ("a.json", [{"kinds": 2, "board": [[True, True, False]] * 2}], {}, [(2, 3)]),
    ],
)
def test_the_other_fields_of_a_layout_have_no_say(name, content, flags, sizes):
    levels = validated(save(name, content), deals=5, **CLASSIC, **flags).levels
    assert [(level.layout.height, level.layout.width) for level in levels] == sizes


def test_a_script_that_copies_its_levels_is_read_once_it_is_said_where_they_are():
    save(
        "a.js",
        "var maps = {one: {board: ['AA']}};\nvar all = [];\nfor (k in maps) all.push(maps[k]);",
    )
    assert "a.js:3: " in refusal("a.js")
    assert [level.id for level in levels_of("a.js", levels="maps")] == ["one"]


def test_levels_are_where_an_expression_says_and_inherit_from_there():
    worlds = [{"bends": 0, "rooms": [{"board": "A./.A"}, {"bord": "AA"}]}, {"rooms": ["BB"]}]
    save("a.json", {"worlds": worlds, "demo": ["AB", "BA"]})
    assert "--levels" in refusal("a.json")
    assert outcomes("a.json", levels="worlds[].rooms[]") == ["IMPOSSIBLE", "missing_board", "B"]
    assert "no level" in refusal("a.json", levels="wrolds")


def test_a_map_without_tile_sizes_is_still_tileds():
    layers = (("Floor", "5,5,5,5"), ("Tiles", "1,2,2,1"))
    layer = '<layer name="%s" width="2" height="2"><data encoding="csv">%s</data></layer>'
    save("a.tmx", f'<map width="2" height="2">{"".join(layer % each for each in layers)}</map>')
    assert "several layers hold tiles (Floor and Tiles)" in refusal("a.tmx")


@pytest.mark.parametrize(
    ("name", "content", "flags", "expected"),
    [
        ("a.asset", UNITY + "  board: [AA]\n--- !u!114 &2\nMonoBehaviour:\n  volume: 1\n", {}, "A"),
        ("a.yaml", "board:\n  A B\n  B A\n", {}, "IMPOSSIBLE"),
        ("a.yaml", "board: >\n  A B\n  B A\nid: a\n", {}, "IMPOSSIBLE"),
        ("a.yaml", 'board: "A B\n  B A"\n', {}, "IMPOSSIBLE"),
        ("a.yaml", "board: 'A B\n\n  B A'\n", {}, "IMPOSSIBLE"),
        ("a.yaml", "board:\n  - A A -\n  - - B B\n", {}, "bad_character"),
        ("a.asset", UNITY + "  board:\n  - row: 0102\n  - row: 0201\n", {}, "IMPOSSIBLE"),
        (
            "a.asset",
            UNITY + "  width: 3\n  board: 010000000000000001000000\n  blocked: 000100\n",
            {"field": "walls=blocked"},
            "IMPOSSIBLE",
        ),
        ("a.txt", "1.000000000000000000e+00 1.000000000000000000e+00\n", {}, "A"),
        ("a.json", [{"id": ["a"], "width": [2], "board": [1, 1, 2, 2]}], {}, "AB"),
        ("a.json", [{"width": 2, "height": 2, "board": []}], {}, "missing_board"),
    ],
)
def test_one_level_as_some_program_saved_it(name, content, flags, expected):
    assert outcomes(save(name, content), **flags) == [expected]


def test_a_bracket_in_a_comment_is_no_value():
    assert outcomes(save("a.json", "[\n[[1,1]], // [a]\n[[2,2]]\n]\n")) == ["A", "B"]


def test_quotes_as_spark_escapes_them_are_named_as_the_cause():
    assert "backslash" in refusal(save("a.csv", 'id,board\na,"[\\"AA\\",\\"BB\\"]"\n'))


def test_zero_is_a_doubt_where_it_could_as_well_be_a_kind():
    for name in (save("a.json", [{"board": FROM_ZERO}]), write("a.parquet", [FROM_ZERO])):
        assert outcomes(name) == solved(name)["error"].to_pylist() == ["ambiguous_cell"]
        assert outcomes(name, tile_code=0) == ["IMPOSSIBLE"]
        assert solved(name, empty_code=0)["solvable"].to_pylist() == [True]
    assert sichuan.solve(FROM_ZERO).error == "ambiguous_cell"
    assert "0 is empty" in run("validate", save("small.txt", "1 0 1")).stdout


@pytest.mark.parametrize(
    "level",
    [
        {"board": FROM_ZERO, "empty": 0},
        {"board": [[cell or None for cell in row] for row in FROM_ZERO]},
        {"board": FROM_ZERO[:3]},
        {"board": [*FROM_ZERO, [0, 0, 8, 8]]},
        {"board": [*FROM_ZERO, [0, -1, 8, 8]]},
    ],
)
def test_zero_is_empty_if_a_field_says_so_or_no_kind_could_be_like_it(level):
    assert solved(save("a.json", [level]))["solvable"].to_pylist() == [True]
    assert sichuan.solve_table([level])["solvable"].to_pylist() == [True]


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl", "txt"])
def test_what_is_written_with_zeros_reads_back_without_a_flag(ending):
    solved(save("a.json", [{"id": "a", "board": FROM_ZERO}]), empty_code=0, keep="board")
    run("export", "out", "-o", f"exported.{ending}", "--columns", "id,board")
    run("validate", "a.json", "--empty-code", 0, "--fixed", f"fixed.{ending}")
    assert outcomes(f"exported.{ending}", f"fixed.{ending}") == outcomes("a.json", empty_code=0) * 2
    sizes = ["--size", "10x14", "--pairs", 69, "--kinds", 69, "--walls", 0, "--count", 2]
    run("generate", f"made.{ending}", *sizes, "--rules", "classic")
    assert "ambiguous_cell" not in outcomes(f"made.{ending}", budget=1, **CLASSIC)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_the_labels_that_pandas_writes_are_no_tiles(name):
    frame = pd.DataFrame([[1, 2, 3, 4], [2, 1, 4, 3], [5, 5, 6, 6], [7, 7, 8, 8]])
    frame.to_csv(name) if name == "a.csv" else frame.to_excel(name)
    assert (shapes(name), outcomes(name, **CLASSIC)) == ([(4, 4)], ["IMPOSSIBLE"])


@pytest.mark.parametrize("orient", ["columns", "split", "records", "index"])
def test_a_table_of_pandas_has_a_level_in_each_row(orient):
    frame = pd.DataFrame({"id": ["a", "b"], "board": ["AA/BB"] * 2, "ice": ["11/11", "00/00"]})
    frame.to_json("a.json", orient=orient)
    found = solved("a.json").select(["id", "solvable"]).to_pydict()
    assert found == {"id": ["a", "b"], "solvable": [False, True]}


def test_an_index_that_counts_evenly_is_a_column():
    frame = pd.DataFrame({"board": ["AA", "BB", "CC"]}, pd.RangeIndex(101, 107, 2, name="id"))
    frame.to_parquet("a.parquet", row_group_size=2)
    frame.to_feather("a.feather")
    for table in (solved("a.parquet"), solved("a.feather"), sichuan.solve_table(frame)):
        assert table["id"].to_pylist() == [101, 103, 105]
    assert "id" not in sichuan.solve_table(pa.table(frame).slice(1)).schema.names


def test_a_projection_keeps_its_nulls():
    save(
        "a.json",
        {"width": 2, "slots": [{"type": kind} for kind in (1, None, None, 2, 2, None, None, 1)]},
    )
    assert shapes("a.json", field="board=slots[].type") == [(4, 2)]
    assert findings("a.json", field="board=slots[].type") == [[]]


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [("gbk", ["第一关", "森林", "奖励关卡"]), ("cp1251", ["Первый уровень", "Тёмный лес"])],
)
def test_titles_keep_their_letters(encoding, titles):
    save("a.txt", "".join(f"{title}\nAA\nBB\n\n" for title in titles).encode(encoding))
    assert [level.id for level in levels_of("a.txt")] == titles


def test_a_size_in_pixels_has_one_verdict():
    write("a.parquet", ["AA/BB"], height=[8], width=[8])
    save("a.json", {"board": "AA/BB", "height": 8, "width": 8})
    assert outcomes("a.parquet", "a.json") == ["AB", "AB"]


def test_kept_columns_keep_their_types_where_boards_are_put_together():
    made = [datetime.datetime(2026, 1, 1)]
    write("a.parquet", ["AABB"], dims=["2x2"], made=made, tags=[["x"]])
    found = solved("a.parquet", field="size=dims", keep=["made", "tags"])
    assert (found["made"].to_pylist(), found["tags"].to_pylist()) == (made, [["x"]])


def test_tiles_may_have_names():
    board = [["cat", "1m", None], ["1m", "cat", ""]]
    save("a.json", [{"board": board}, {"board": [["$", "🐟", "🐟"]]}])
    assert "holds 'cat'" in (printed := run("validate", "a.json", code=1).stdout)
    assert "--named-tiles" in printed
    printed = run("validate", "a.json", "--named-tiles", "--fixed", "b.json", code=1).stdout
    assert "1m and cat block each other" in printed
    assert "[cat][ 1m]" in printed
    assert "tile $ at row 1, column 1" in solved("a.json", named_tiles=True)["message"][1].as_py()
    assert "cat" in json.dumps([level.fields for level in levels_of("b.json", named_tiles=True)])
    assert outcomes("a.json", named_tiles=True, group="1,2", **CLASSIC)[0] == "ambiguous_cell"


@pytest.mark.parametrize(
    "bonus", ["AB\nBA\n", "1 2/2 1", ["A B", "B A"], ["1,2", "2,1"], [[1.0], [1.0]]]
)
def test_a_grid_outside_the_levels_stops_it_however_it_is_spelled(bonus):
    assert "'bonus' holds a grid" in refusal(save("a.json", {"bonus": bonus, "levels": ["AA/BB"]}))


def test_an_object_of_lists_is_a_table():
    save("a.json", {"id": ["a", "b"], "board": ["AA/BB", "AB/BA"]})
    assert outcomes("a.json") == ["AB", "IMPOSSIBLE"]


def test_a_name_that_only_starts_like_one_on_the_list_is_read():
    for name in ("todo_5", "notice_board", "credits_level"):
        save(f"in/{name}.txt", "AA")
    assert outcomes("in") == ["A"] * 3
