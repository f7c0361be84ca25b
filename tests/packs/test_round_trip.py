"""What sichuan writes, it reads back as the same boards, under the same rule and legend flags."""

import random
from collections import Counter

import pytest

import sichuan
from sichuan.cli import sichuan as command_line
from sichuan.schemas.board import EMPTY, ROCK, WALL

from support import save
from support.packs import levels_of, validated

TABLES = ["parquet", "csv", "tsv", "json", "jsonl"]
LEGENDS = [
    {},
    {"empty_code": ["0"]},
    {"empty_code": ["9"], "wall_code": ["7"]},
    {"empty_code": ["-1"], "wall_code": ["0"]},
    {"empty_code": ["-1"], "wall_code": ["-2"], "tile_code": ["0"]},
    {"empty_code": ["#", "300"], "wall_code": [".", "1"]},
    {"empty_code": ["x"], "wall_code": ["B"], "rock_code": ["R", "5"]},
    {"empty_code": [" "], "wall_code": ["|", "★"]},
]
ROUNDS = 6


def command(*words, **flags):
    """Run one in this process, and return its exit code."""
    for name, values in flags.items():
        values = values if isinstance(values, list) else [values]
        words += tuple(f"--{name.replace('_', '-')}={value}" for value in values)
    return command_line.main(list(map(str, words)), standalone_mode=False) or 0


def up_to_lettering(level):
    order = {}
    rows = level.parse().rows
    return [[order.setdefault(c, len(order) + 1) if c > 0 else c for c in row] for row in rows]


def as_played(level):
    board = level.parse()
    return str(level.id), board.symbols(), board.ice | board.idle_ice, level.rules


def any_recipe(chance):
    kinds = chance.choice([1, 2, 3, 4, 5, 6, 24, 26, 27, 35, 36, 37, 100, 255])
    pairs, walls = kinds * chance.choice([1, 1, 2]), chance.choice([0, 0, 3])
    cells = 2 * pairs + walls + chance.choice([0, 0, 5])
    width = chance.choice([w for w in (1, 2, 3, 8, 16, 64, 128) if w <= cells <= 128 * w])
    size = f"{-(-cells // width)}x{width}"
    return {
        "kinds": kinds,
        "pairs": pairs,
        "walls": walls,
        "size": size,
        "seed": chance.randrange(99),
    }


@pytest.mark.parametrize("legend", LEGENDS, ids=str)
def test_generated_boards_read_back(legend, rounds):
    chance = random.Random(str(legend))
    for _ in range(rounds(2 * ROUNDS)):
        recipe = any_recipe(chance) | {"rules": "classic", "solvable": "any", "count": 3}
        command("generate", "plain.parquet", **recipe)
        expected = list(map(up_to_lettering, levels_of("plain.parquet", rules="classic")))
        for ending in [*TABLES, "txt"]:
            command("generate", f"a.{ending}", "--overwrite", **recipe, **legend)
            levels = levels_of(f"a.{ending}", rules="classic", **legend)
            assert [level.defect for level in levels] == [None] * 3, (recipe, ending)
            assert list(map(up_to_lettering, levels)) == expected, (recipe, ending)


def any_level(chance, number, legend, has_fields):
    """A record in the pack's own legend. Some are impossible, so that they get repairs."""
    recipe = any_recipe(chance)
    height, width = map(int, recipe["size"].split("x"))
    codes = {code.upper() for codes in legend.values() for code in codes}
    is_text = recipe["kinds"] < 24 and chance.random() < 0.6
    if is_text:
        tiles = [t for t in chance.sample("ACDEFGHIJKLMNOPQSTUVWXYZ1234", 28) if t not in codes]
        fit = [[c for c in legend.get(f, []) if len(c) == 1] for f in ("empty_code", "wall_code")]
        empty, wall = (own[0] if own else usual for own, usual in zip(fit, ".*", strict=True))
    else:
        tiles = [t for t in range(1, 400) if str(t) not in codes]
        tiles[:0] = [0] if "tile_code" in legend else []
        fit = [
            [int(c) for c in legend.get(f, []) if c.lstrip("-").isdigit()]
            for f in ("empty_code", "wall_code")
        ]
        empty, wall = (
            own[0] if own else usual for own, usual in zip(fit, (EMPTY, WALL), strict=True)
        )
    cells = [tiles[pair % recipe["kinds"]] for pair in range(recipe["pairs"]) for _ in "ab"]
    cells += [wall] * recipe["walls"]
    cells += [empty] * (height * width - len(cells))
    if len(cells) <= 32:  # a large shuffle would take long to repair
        chance.shuffle(cells)
    rows = [cells[at : at + width] for at in range(0, len(cells), width)]
    names = [f"n{number}", f"Level {number}", f"={number}+1", f"MAP{number}", f"Île {number}"]
    level = {
        "id": chance.choice(names[: 5 if has_fields else 2]),
        "board": ["".join(r) for r in rows] if is_text else rows,
    }
    if not is_text:
        level["empty"] = 0
    if has_fields and len(cells) <= 64 and chance.random() < 0.8:
        level["ice"] = [[int(chance.random() < 0.1) for _ in row] for row in rows]
    if has_fields and chance.random() < 0.5:
        level["gravity"] = chance.choice(["down", "in-x@1", "left+up", ["down", "none"]])
    return level


@pytest.mark.parametrize("legend", LEGENDS, ids=str)
@pytest.mark.parametrize("has_fields", [pytest.param(False, marks=pytest.mark.slow), True])
def test_exported_and_fixed_packs_read_back(legend, has_fields):
    chance = random.Random(f"{legend} {has_fields}")
    flags = {"rules": "classic", "budget": 20, **legend}
    save("pack.json", [any_level(chance, n, legend, has_fields) for n in range(ROUNDS)])
    pack = validated("pack.json", **flags)
    assert "invalid" not in Counter(level.result.status for level in pack.levels)

    sichuan.solve_files("pack.json", "out", engine="threads", keep="board", **flags)
    for ending in TABLES:
        command("export", "out", "-o", f"export.{ending}")
        found = levels_of(f"export.{ending}", **flags)
        assert list(map(as_played, found)) == list(map(as_played, pack.levels)), ending

    expected = [
        (name, level.repair.board if level.repair else symbols, ice, rules)
        for level, (name, symbols, ice, rules) in ((v, as_played(v)) for v in pack.levels)
    ]
    for ending in TABLES if has_fields else [*TABLES, "txt"]:
        command("validate", "pack.json", "--fixed", f"fixed.{ending}", **flags)
        assert list(map(as_played, levels_of(f"fixed.{ending}", **flags))) == expected, ending


@pytest.mark.parametrize(
    "rows", [["Abba", "CDCD"], ["MAP1", "PAM1"], ["2x2", "x.."], ["AABBCCDD" * 2] * 2, None]
)
def test_a_fixed_text_has_no_row_that_reads_as_something_else(rows):
    flags = {"rules": "classic", "case_sensitive": False}
    expected = [
        level.rows or None
        for level in levels_of(save("a.json", [{"board": rows}, {"board": "AA"}]), **flags)
    ]
    command(
        "validate",
        "a.json",
        "--fixed",
        "b.txt",
        "--no-case-sensitive",
        "--ignore=no_solution",
        "--ignore=deadlock",
        rules="classic",
    )
    assert [level.rows or None for level in levels_of("b.txt", **flags)] == expected


@pytest.mark.parametrize("field", [{"ice": ["10"]}, {"gravity": "down"}])
def test_a_format_with_no_room_for_ice_or_rules_is_refused(field):
    save("a.json", [{"board": ["??"]} | field])
    for words in (
        ["validate", "a.json", "--fixed", "b.txt"],
        ["generate", "b.txt", "--count=1", "--layout=a.json"],
    ):
        with pytest.raises(sichuan.SichuanError, match="plain text has no place for the field"):
            command(*words)


def test_rocks_read_back_under_the_code_that_made_them():
    flags = {"rules": "classic", "rock_code": ["5"]}
    command(
        "generate",
        "a.csv",
        count=2,
        kinds=40,
        layout=save("l.json", [[[5] + [1] * 80]]),
        solvable="any",
        **flags,
    )
    for level in levels_of("a.csv", **flags):
        assert (level.parse().rows[0].count(ROCK), len(level.parse().tiles())) == (1, 40)
