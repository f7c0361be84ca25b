"""Tiled maps, XML, scripts and adapters."""

import base64
import gzip
import json
import struct
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

import sichuan
from sichuan import SichuanError
from sichuan.config import Config
from sichuan.packs.pack import read_pack

from support import ROOT, THREADS, results, run
from support.packs import validated

CROSS, PAIRS = [[1, 2], [2, 1]], [[1, 1], [2, 2]]
CELLS = struct.pack("<4I", 1, 2 | 1 << 31, 2, 1 | 3 << 29)

ADAPTERS = ROOT / "examples" / "adapters"


def read(name, text, **flags):
    Path(name).write_text(text)
    levels = read_pack([name], Config(flags).profile).levels
    return [(level.id, level.place, level.rows) for level in levels]


def tmx(data, attributes="", more=""):
    layer = f'<layer name="Tiles" width="2" height="2"><data {attributes}>{data}</data></layer>'
    return f'<map width="2" height="2" tilewidth="8">{more}<group>{layer}</group></map>'


def packed(data, compression=""):
    text = base64.b64encode(data).decode()
    return tmx(f"\n  {text}\n", f'encoding="base64" compression="{compression}"')


@pytest.mark.parametrize(
    "text",
    [
        tmx("\n1,2147483650,\n2,1\n", 'encoding="csv"'),
        tmx('<tile gid="1"/><tile gid="2"/><tile gid="2"/><tile gid="1"/>'),
        packed(CELLS),
        packed(zlib.compress(CELLS), "zlib"),
        packed(gzip.compress(CELLS, mtime=0), "gzip"),
        packed(pa.compress(CELLS, "zstd", asbytes=True), "zstd"),
    ],
    ids=["csv", "xml", "base64", "zlib", "gzip", "zstd"],
)
def test_a_tiled_map_is_one_level_in_every_encoding(text):
    assert read("hall.tmx", text) == [("hall", 1, CROSS)]


def test_the_properties_and_layers_of_a_map_are_fields():
    more = '<properties><property name="name" value="Hall"/></properties>'
    more += '<layer name="sky"><data encoding="csv">1,1,2,2</data></layer>'
    text = tmx("1,2,2,1", 'encoding="csv"', more)
    assert read("a.tmx", text, field=("board=sky",)) == [("Hall", 1, PAIRS)]
    assert read("a.tmx", text, field=("board=tiles",)) == [("Hall", 1, CROSS)]


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        (
            "<pack>\n<level id='a'><board><r>1 2</r><r>2 1</r></board></level>\n"
            "<level id='b'><data width='2'>1,1,2,2</data></level></pack>",
            [("a", 2, CROSS), ("b", 3, PAIRS)],
        ),
        ("<l id='1' map='AB/BA'><hint map='AA/BB'/></l>", [("1", 1, ["AB", "BA"])]),
        ("<maps><map width='2'>1,2,2,1</map></maps>", [("a", 1, CROSS)]),
        ("<p><level><name>x</name><grid>\n AB\n BA\n</grid></level></p>", [("x", 1, ["AB", "BA"])]),
        ("<p>\n<b>AA/BB</b>\n<b>A/A</b></p>", [("a#1", 2, ["AA", "BB"]), ("a#2", 3, ["A", "A"])]),
        (
            "<p><l id='1'><map><![CDATA[A/A]]></map></l><l id='2'/></p>",
            [("1", 1, ["A", "A"]), ("2", 1, None)],
        ),
        (
            "<g xmlns='u'><grid><r><c>1</c><c>2</c></r><r><c>2</c><c>1</c></r></grid></g>",
            [("a", 1, CROSS)],
        ),
    ],
)
def test_xml_gives_the_records_of_json(text, levels):
    assert read("a.xml", text) == levels


@pytest.mark.parametrize(
    ("name", "text", "levels"),
    [
        (
            "a.js",
            "const A = 1, T = {B: 0x2};\nconst one = [[A, T.B], [2, +1]];\n"
            "module.exports = [\n{id: 'x', map: one, on() {}}, // [9]\n"
            "{'id': `y`, map: [[1,1],[2,2],]}]",
            [("x", 4, CROSS), ("y", 5, PAIRS)],
        ),
        (
            "a.js",
            "(function () { var step = [0, 1], all = [];\n"
            "all.push({board: ['AB', \"BA\"]});\nall.push({board: [[1, 1], [2, 2]]}); })()",
            [("a#1", 2, ["AB", "BA"]), ("a#2", 3, PAIRS)],
        ),
        (
            "a.js",
            "var maps = [];\nmaps[0] = [[1, 2], [2, 1]];\nmaps[1] = [[1, 1], [2, 2]];",
            [("a#1", 2, CROSS), ("a#2", 3, PAIRS)],
        ),
        (
            "a.js",
            "const levels = [], size = {w: 9};\nlet map = [[1, 1], [2, 2]]; levels.push(map);\n"
            "let next = [[1, 2], [2, 1]]; levels.push(next)",
            [("a#1", 2, PAIRS), ("a#2", 3, CROSS)],
        ),
        (
            "a.js",
            "a = [{map: [[1, 1], [2, 2]]}].concat([\n{map: mirror(x)}])",
            [("a#1", 1, PAIRS), ("a#2", 2, None)],
        ),
        (
            "a.js",
            "const P = {n: 2, levels: [{map: [[1, 1], [2, 2]]},\n...more()]}, ui = {w: P.n};\n"
            "G.prototype = {init() { const c = [...P.levels2]; this.x = {map: [[1, 2], [2, 1]]} }}",
            [("a#1", 1, PAIRS), ("a#2", 2, None)],
        ),
        ("a.js", "const width = 2, board = [1, 2, 2, 1]", [("a", 1, CROSS)]),
        (
            "a.ts",
            "enum K { A = 1, B }\nconst base = {width: 2} as const;\n"
            "class G { static L: X[] = Object.freeze([{...base, data: [K.A, K.B, 2, 1]}]) }",
            [("a", 3, CROSS)],
        ),
    ],
)
def test_a_script_gives_the_records_of_json(name, text, levels):
    assert read(name, text) == levels


def test_a_cell_that_only_running_would_tell_is_no_tile():
    Path("a.js").write_text("import {X} from 'x'; export default [{board: [[X, X], [1, 1]]}]")
    assert "bad_character" in run("validate", "a.js", "--rules", "classic", code=1).stdout


def test_a_map_beside_the_levels_does_not_hide_them():
    assert len(read("a.json", '{"map": [[1, 1]], "levels": [[[1, 2], [2, 1]], [[1, 1]]]}')) == 2


LAUGHS = "var a0 = [1, 1];" + "".join(f"var a{n + 1} = [a{n}, a{n}, a{n}];" for n in range(40))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "AA">]><a>&b;</a>', "entities such as 'b'"),
        ("a.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a>A&b;A</a>', "entities such as 'b'"),
        ("a.xml", "<a>" * 10**5, "nest more than 64"),
        ("a.xml", "<a>\n<b></a>", "a.xml:2: this is not XML (mismatched tag"),
        ("a.xml", "<a board='AA'><board>BB</board></a>", "both an attribute and an element"),
        ("a.xml", "<l r='2' c='3' t='1,1,2,2,3,3'/>", "`sichuan init`"),
        ("a.json", '[{"nRows": 4, "nCols": 4, "types": 3}]', "`sichuan init`"),
        ("a.js", "var a = " + "[" * 10**5 + "]" * 10**5, "nest more than 64"),
        ("a.js", "var a = 1;\nvar b = [[1, 1] [", "this is not valid code"),
        ("a.js", "var a = [[1, , 1]]", "a hole between commas"),
        ("a.js", "var a = {x: {board: 'AA'}, x: {board: 'BB'}}", "occurs twice"),
        ("a.js", "play()", "no level is found"),
        ("a.js", LAUGHS, "over 1,500,000 values"),
        ("a.tmx", tmx("<chunk>1</chunk>"), "an infinite map"),
        ("a.tmx", packed(b"no", "zlib"), "the layer 'Tiles' is damaged"),
        ("a.tmj", '{"type": "map", "layers": [3]}', "no whole Tiled map"),
        ("a.tmj", '{"type": "map", "orientation": "hexagonal", "layers": []}', "hexagonal"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(name, text, words):
    with pytest.raises(SichuanError, match=name) as refusal:
        read(name, text)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,rows,cols,kinds\nx,2,3,2\n"),
        ("a.csv", "id;height;width;kinds\nx;2;3;2\n"),
        ("a.jsonl", '{"id": "x", "height": 2, "width": 3, "kinds": 2, "stars": [9, 20]}\n'),
        ("a.json", '{"x": {"rows": 2, "cols": 3, "counts": [4, 2]}}'),
        ("a.xml", '<levels><level id="x" rows="2" cols="3" kinds="2"/></levels>'),
    ],
)
def test_parameters_are_a_layout_in_any_format(name, text):
    Path(name).write_text(text)
    printed = run("validate", name, "--rules", "classic", "--deals", 9, "--format", "json").stdout
    (board,) = json.loads(printed)["boards"]
    assert (board["id"], board["height"], board["width"], board["deals"]["kinds"]) == ("x", 2, 3, 2)


def test_the_settings_beside_boards_are_no_layout():
    text = '{"settings": {"rows": 2, "cols": 2, "kinds": 2}, "levels": [[[1, 2], [2, 1]]]}'
    assert [rows for _, _, rows in read("a.json", text)] == [CROSS]


@pytest.mark.parametrize(
    ("adapter", "name", "flags", "statuses"),
    [
        ("java_arrays", "Levels.java", [], ["solved", "impossible"]),
        ("coordinates", "levels.xy", [], ["solved", "solved"]),
        ("shapes_and_rules", "shapes.map", ["--deals", 20], ["layout", "layout"]),
    ],
)
def test_each_example_adapter_reads_its_sample(adapter, name, flags, statuses):
    flags = [*flags, "--adapter", ADAPTERS / f"{adapter}.py", "--rules", "classic"]
    done = run("validate", ADAPTERS / name, *flags, "--format", "json", code=len(set(statuses)) - 1)
    boards = json.loads(done.stdout)["boards"]
    assert [board["status"] for board in boards] == statuses
    assert all(isinstance(board["place"], int) for board in boards)
    assert adapter != "shapes_and_rules" or boards[1]["rules"] == "classic, gravity in-x"


def test_the_example_adapters_for_assets_and_for_lists_in_a_cell():
    flags = {"include": "*.asset", "rules": "classic", "deals": 5}
    found = validated(ADAPTERS / "unity", adapter=ADAPTERS / "unity_shapes.py", **flags).levels
    assert [(each.id, each.rows[1], each.deals["kinds"]) for each in found] == [
        ("Level1", "?..?", 3),
        ("Level2", "?..?", 4),
    ]
    flags = {"adapter": ADAPTERS / "cell_lists.py", "first_index": 1, "field": "size=size"}
    found = validated(ADAPTERS / "cell_lists.csv", **flags).levels
    assert [each.rows for each in found] == [[[3, 3], [5, 5]], [[1, 0, 2], [2, 1, 0]]]


def test_an_adapter_runs_only_by_its_flag_and_its_faults_have_its_line():
    Path("pack").mkdir()
    Path("pack/a.dat").write_text("AB/BA")
    adapter = Path("mine.py")
    source = (
        "def read(path):\n    print('hello')\n    yield {'board': path.read_text(), 'bends': %s}\n"
    )
    adapter.write_text(source % 2)
    run("solve", "pack", "-o", "out", "--adapter", adapter, "--json")
    assert results("out")["rules"].to_pylist() == ["friends, bends 2"]
    run("verify", "pack", "--results", "out", "--adapter", adapter, "--strict")
    run("verify", "pack", "--results", "out", code=2)
    adapter.write_text(source % 0)
    again = run("solve", "pack", "-o", "out", "--adapter", adapter, *THREADS, code=2)
    assert ("has changed" in again.stderr, again.stdout) == (True, "")
    adapter.write_text(source % "1 / 0")
    with pytest.raises(
        SichuanError, match=r"mine.py:3: the adapter raised ZeroDivisionError as it read pack/a.dat"
    ):
        sichuan.solve_files("pack", "other", engine="threads", adapter=adapter)
    Path("sichuan.toml").write_text('adapter = "mine.py"')
    assert "only its flag may run" in run("validate", "pack", code=2).stderr


def test_a_number_of_a_script_is_no_board():
    Path("n.js").write_text("const size = 5;")
    assert not validated("n.js", field="board=size").passes


def test_layers_whose_fields_would_share_a_name_are_refused():
    layers = [{"name": name, "data": [1, 1]} for name in ("a", "a", "a#1")]
    with pytest.raises(sichuan.SichuanError, match="two layers go by one name"):
        read("m.tmj", json.dumps({"type": "map", "width": 2, "height": 1, "layers": layers}))
