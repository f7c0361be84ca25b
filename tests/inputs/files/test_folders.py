"""Each file under an input is read, is counted, or stops the command."""

import json
from xml.etree import ElementTree

import pytest

import sichuan

from support import THREADS, results, run, save, write
from support.packs import findings, levels_of, outcomes, refusal, validated

NOT_OPENED = (
    "a.png 1.txt.meta README.md README.txt LICENSE notes.txt package.json Levels.java a.log"
)
HOLD_NO_LEVEL = {
    "window.json": {"width": 800, "theme": {"dark": True}},
    "strings.xml": '<resources><string name="title">Onet</string></resources>',
    "words.csv": "key,english\nstart,Start the game\nquit,Leave\n",
    "empty.json": "",
    "empty.txt": "// nothing yet\n",
    "empty.csv": "",
}
EMPTY_TABLES = {"a.json": "[]", "a.csv": "id,board\n", "a.jsonl": "", "part-0.csv": ""}


def line_to_paste(message, key):
    return next(line[line.index(key) :] for line in message.splitlines() if key in line)


@pytest.mark.parametrize("name", NOT_OPENED.split())
def test_a_file_on_the_list_is_counted_whatever_it_holds(name):
    save("in/1.txt", "AA")
    path = save(f"in/{name}", "AB\nBA\n")
    pack = validated("in")
    assert (len(pack.levels), pack.reading.left_out["not_opened"]) == (1, [path])
    assert sichuan.solve_files("in", "out", engine="threads").boards == 1
    assert sichuan.solve_files("in", "out", engine="threads", append=True).boards == 1


@pytest.mark.parametrize("name", EMPTY_TABLES)
def test_an_empty_table_is_fine(name):
    save("in/1.txt", "AA")
    save(f"in/{name}", EMPTY_TABLES[name])
    assert outcomes("in") == ["A"]


def test_one_message_lists_the_files_that_stop_it_and_the_line_that_leaves_them_out():
    save("in/1.txt", "AA")
    names = [save(f"in/{name}", text) for name, text in HOLD_NO_LEVEL.items()]
    names += [save(f"in/{name}", "BB") for name in ("a.js", "b.ts", "c.asset", "d", "e [1].dat")]
    message = refusal("in")
    assert all(f"{name}:" in message for name in names)
    for flags in ({}, {"sync": True}):
        with pytest.raises(sichuan.SichuanError) as raised:
            sichuan.solve_files("in", "out", engine="threads", **flags)
        assert str(raised.value) == message
    save("sichuan.toml", line_to_paste(message, "exclude = "))
    assert outcomes("in") == ["A"]


def test_a_file_that_gives_no_level_stops_a_sync_before_any_row_goes():
    save("in/1.txt", "AA")
    save("in/2.txt", "BB")
    sichuan.solve_files("in", "out", engine="threads")
    save("in/2.txt", "")
    with pytest.raises(sichuan.SichuanError, match=r"2\.txt: it holds no level"):
        sichuan.solve_files("in", "out", engine="threads", sync=True)
    assert len(results("out")) == 2


def test_the_line_that_includes_files_of_unknown_names_reads_them():
    save("in/level1", "AA")
    save("in/levels.js", "export const levels = [{map: ['AB', 'BA']}];")
    save("sichuan.toml", line_to_paste(refusal("in"), "include = "))
    assert outcomes("in") == ["A", "IMPOSSIBLE"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("2.xml", '<level id="two"><board><row>AB</row><row>BA</row></board></level>'),
        ("_boss.txt", "AB\nBA\n"),
        ("_old/2.txt", "AB\nBA\n"),
    ],
)
def test_what_holds_a_level_is_read(name, text):
    save("in/1.txt", "AA")
    save(f"in/{name}", text)
    assert outcomes("in") == ["A", "IMPOSSIBLE"]


def test_beside_parquet_a_name_that_starts_with_an_underscore_is_not_read():
    write("in/day=1/a.parquet", ["AA"])
    write("in/_staging/b.parquet", ["BB"])
    for name in ("_SUCCESS", "_committed_1", "_started_1", "_metadata", "_temporary/0.txt"):
        save(f"text/{name}", "CC")
    save("text/1.txt", "DD")
    assert outcomes("in", "text") == ["A", "D"]
    assert validated("in").reading.left_out["underscore_beside_parquet"] == [
        "in/_staging/b.parquet"
    ]


def test_parquet_is_known_by_its_first_bytes():
    for name in ("a", "b.pq", "c.parq", "d.snappy", "e.parquet.gzip"):
        write(f"in/{name}", [name[0] * 2])
    assert outcomes("in") == list("ABCDE")
    write("in/f.parquet.bak", ["FF"])
    assert 'include = ["*.bak"]' in refusal("in")
    assert outcomes("in", include="*.bak") == list("ABCDEF")


def test_a_spark_stream_is_refused_by_name():
    for name in ("kept", "failed"):
        write(f"stream/part-0-{name}.parquet", ["AA"])
    save("stream/_spark_metadata/0", "v1\n")
    assert "stream: this is a Spark stream, whose _spark_metadata" in refusal("stream")


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("./drafts", "AC"),
        ("/drafts/", "AC"),
        ("drafts", "A"),
        ("world2/drafts", "AB"),
        ('*.txt", "!1.txt', "A"),
    ],
)
def test_the_patterns_of_a_settings_file_are_those_of_gitignore(pattern, left, monkeypatch):
    for name, board in (("1", "AA"), ("drafts/2", "BB"), ("world2/drafts/3", "CC")):
        save(f"pack/{name}.txt", board)
    save("pack/sichuan.toml", f'exclude = ["{pattern}"]')
    assert outcomes("pack") == list(left)
    monkeypatch.chdir("pack")
    assert outcomes(".") == list(left)


def test_a_flag_excludes_at_any_depth_unless_it_is_anchored():
    for name, board in (("1", "AA"), ("drafts/2", "BB"), ("w/drafts/3", "CC")):
        save(f"pack/{name}.txt", board)
    patterns = ("drafts", "w/drafts", "./drafts", "./pack/drafts", "pack/*/drafts/*.txt")
    assert ["".join(outcomes("pack", exclude=each)) for each in patterns] == [
        "A",
        "AB",
        "AC",
        "AC",
        "AB",
    ]


def test_each_file_has_the_nearest_settings_file_or_else_that_of_the_current_folder(monkeypatch):
    for folder in ("here", "own", "own/deeper", "bare"):
        save(f"{folder}/1.txt", "A.\n.A\n")
    save("here/sichuan.toml", "bends = 2")
    save("own/sichuan.toml", "bends = 0")
    monkeypatch.chdir("here")
    assert [level.rules.bends for level in levels_of(".", "../own", "../bare")] == [2, 0, 0, 2]
    assert outcomes("../own/1.txt") == ["IMPOSSIBLE"]


def test_validate_goes_by_the_numbers_in_names_and_a_job_does_not():
    names = [save(f"in/level{number}.txt", "AA" + "." * number) for number in (1, 10, 2)]
    for inputs in (["in"], ["in/*.txt"], names):
        assert [level.id for level in levels_of(*inputs)] == ["level1", "level2", "level10"]
    sichuan.solve_files("in", "out", engine="threads")
    assert results("out")["id"].to_pylist() == ["level1", "level10", "level2"]


def test_validate_and_solve_say_what_they_read():
    save(
        "in/a.json", [{"board": [[1, 0, 1, 9]], "mode": "down"}, {"board": [[2, 2]], "mode": "up"}]
    )
    save("in/a.json.meta", "guid: 1")
    save("in/a.png", b"\x89PNG")
    flags = ["--rules", "classic", "--field", "gravity=mode", "--empty-code", 0, "--wall-code", 9]
    lines = [
        "read    2 levels in 1 file; 2 other files were not opened (.meta, .png)",
        'rules   classic; gravity from the field "mode"; 0 is empty, 9 is a wall',
    ]
    assert run("validate", "in", *flags).stdout.splitlines()[:2] == lines
    said = run("solve", "in", "-o", "out", *flags, *THREADS).stderr
    assert said.splitlines()[:2] == [f"sichuan: {line}" for line in lines]
    read = json.loads(run("validate", "in", *flags, "--format", "json").stdout)["read"]
    assert (read["levels"], read["files"], read["rules"][0]["fields"]) == (
        2,
        1,
        {"gravity": "mode"},
    )


def test_expect_fails_unless_there_are_so_many_levels():
    save("in/a.txt", "AA\n\nBB.\n")
    run("validate", "in", "--expect", 2)
    for style in ("text", "json", "github", "junit"):
        printed = run("validate", "in", "--expect", 3, "--format", style, code=1).stdout
        assert "2 levels found, and --expect is 3" in printed
    assert ElementTree.fromstring(printed).get("failures") == "1"
    save("in/sichuan.toml", "expect = 1")
    assert "2 levels found under in, and" in run("validate", "in", code=1).stdout


def test_a_layout_none_of_whose_deals_is_solved_is_a_fault():
    assert "no_solvable_deal" in findings(save("a.txt", "?*?"), deals=20, kinds=1)[0]
    hard = {"rules": "classic", "gravity": "down", "budget": 1, "deals": 3, "kinds": 12}
    (level,) = validated(save("b.txt", "??????\n" * 8), **hard).levels
    assert (level.deals["unknown"], level.passes) == (3, False)
