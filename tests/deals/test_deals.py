import json
from pathlib import Path

import pytest

import sichuan

from support import THREADS, lasting, results, run, summary

SWEEP = """
count = 40
rules = "classic"
solvable = "any"
size = "4x6"
walls = 0
pairs = [10, 12]
kinds = [3, 5]
"""


def deals(text, name="s.deals.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def test_a_sweep_gives_the_boards_of_generate_with_the_last_key_changing_fastest():
    run("solve", deals(SWEEP), "-o", "out", "--keep", "board", *THREADS)
    found, flags = results("out"), {"solvable": "any", "size": "4x6", "walls": 0}
    assert found.schema.names[-3:] == ["board", "input_pairs", "kinds"]
    for index, (pairs, kinds) in enumerate([(10, 3), (10, 5), (12, 3), (12, 5)]):
        boards = sichuan.generate(40, rules="classic", pairs=pairs, kinds=kinds, **flags)
        own = found[40 * index : 40 * (index + 1)]
        alone = sichuan.solve_table(boards, rules="classic")
        assert own.select(["id", "board"]).to_pydict() == boards.to_pydict()
        assert own["status"].equals(alone["status"])
        assert set(zip(own["input_pairs"].to_pylist(), own["kinds"].to_pylist(), strict=True)) == {
            (pairs, kinds)
        }
    groups = json.loads(run("stats", "out", "--by", "kinds", "--json").stdout)["groups"]
    swept = summary("out")["sweeps"]["kinds"]
    assert [(g["key"]["kinds"], g["solved"]) for g in groups] == [
        (g["kinds"], g["solved"]) for g in swept
    ]
    assert "Solvable by kinds" in Path("out/report.html").read_text()
    assert (
        "160 of 160 rows checked: all correct"
        in run("verify", "s.deals.toml", "--results", "out").stdout
    )


def test_every_engine_and_any_shards_make_the_same_rows():
    deals(
        'count = 300\nsize = ["4x4", "5x5"]\npairs = 4\n'
        "walls = 2\nsolvable = [0.5, 1]\nbends = [1, 2]"
    )
    run("solve", "s.deals.toml", "-o", "celery", "--workers", 2)
    for shard in ("2/3", "1/3", "3/3"):
        found = sichuan.solve_files(".", "shards", engine="threads", shard=shard)
    assert lasting("celery").equals(lasting("shards"))
    assert [group["solvable_rate"] for group in found.sweeps["solvable"]] == [0.5, 1]
    assert (found.boards, found.rules, list(found.sweeps)) == (
        2400,
        None,
        ["size", "solvable", "bends"],
    )
    assert (
        "all correct"
        in run("verify", "s.deals.toml", "--results", "shards", "--sample", 200).stdout
    )


def test_a_comment_changes_nothing_and_a_key_makes_another_job():
    solve = ["solve", deals("solvable = 1\ncount = 5"), "-o", "out", *THREADS]
    run(*solve)
    deals("# five boards\r\nsolvable = 'all'\r\ncount = 5\r\nseed = 0\r\n")
    assert "already finished" in run(*solve).stderr
    deals("solvable = 1\ncount = 5\nseed = 1")
    assert "s.deals.toml has changed" in run(*solve, code=2).stderr


def test_a_layout_is_found_beside_the_file():
    Path(deals('solvable = 1\ncount = 3\nlayout = "shape.txt"', "sets/s.deals.toml")).with_name(
        "shape.txt"
    ).write_text("??*\n??.")
    sichuan.solve_files("sets/s.deals.toml", "out", engine="threads")
    assert (
        results("out").select(["width", "pairs", "walls"]).to_pylist()
        == [{"width": 3, "pairs": 2, "walls": 1}] * 3
    )


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("count = 5\nkind = 3", {}, "'kind' is no setting; did you mean kinds?"),
        ("count = 5\nunique = true", {}, "remove `unique`"),
        ("count = 5", {}, 'add solvable = "any"'),
        ("size = '4x4'", {}, "--count is missing"),
        ("count = 5\nkinds = []", {}, "kinds must have at least one value"),
        ("count = 5\nseed = [1, 1]", {}, "none twice"),
        ("count = 5\nsize = '4x4'\npairs = [2, 9]", {}, "with pairs = 9: 9 pairs and 6 walls need"),
        ("count = 5\ngravity = 'donw'", {}, "gravity cannot be 'donw'; did you mean down"),
        ("count = 5\nsize = 4x4", {}, "line 2"),
        ("count = 5\n[sweep]\nkinds = 2", {}, "'sweep' is no setting"),
        (f"count = 1\nseed = {list(range(99))}\nwalls = {list(range(99))}", {}, "over 5,000"),
        ("count = 5\nbends = 0", {"rules": "classic"}, "not those of the command"),
        ("count = 5\nrules = 'classic'", {"rules": "friends"}, "not those of the command"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_mistake_is_refused_before_anything_is_solved(text, flags, words):
    with pytest.raises(sichuan.SichuanError) as raised:
        sichuan.solve_files(deals(text), "out", engine="threads", **flags)
    assert str(raised.value).startswith("s.deals.toml: ")
    assert words in str(raised.value)
    assert not Path("out").exists()


@pytest.mark.parametrize("flag", ["--rules=friends", "--bends=1", "--no-outside", "--bends=0"])
def test_a_typed_rule_that_the_file_contradicts_is_refused_even_at_its_default(flag):
    refused = run("solve", deals(SWEEP), "-o", "out", flag, *THREADS, code=2)
    assert "not those of the command" in refused.stderr


@pytest.mark.parametrize("rules", ["", "rules = 'friends'"])
def test_typed_default_rules_suit_a_file_that_names_no_others(rules):
    name = deals(f"count = 5\nsolvable = 1\n{rules}")
    run("solve", name, "-o", "out", "--rules", "friends", *THREADS)
    assert len(results("out")) == 5


def test_validate_passes_over_a_deals_file():
    Path("a.txt").write_text("AA")
    assert "only a job" in run("validate", deals("count = 5"), code=2).stderr
    assert "1 level" in run("validate", ".").stdout
