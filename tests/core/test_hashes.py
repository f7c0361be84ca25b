import itertools
import random

import numpy as np
import pyarrow as pa
import pytest

import sichuan
from sichuan.schemas.board import Board
from sichuan.schemas.rules.shifts import arrows_of, cycle_of, map_size

from support import THREADS, results, run, save, write
from support.packs import findings
from support.rules import any_case

# Each is how a mirror moves a grid, and what it makes of the arrows.
TURN = (lambda grid: grid.T, str.maketrans("^v<>", "<>^v"))
FLIP = (lambda grid: grid[::-1], str.maketrans("^v", "v^"))
FLOP = (lambda grid: grid[:, ::-1], str.maketrans("<>", "><"))
MIRRORS = [
    steps for count in range(4) for steps in itertools.combinations([TURN, FLIP, FLOP], count)
]
PINNED = [
    "b3e416a387a74b1240391981e937907c",
    "ff416c59546c3b30ed714c2bd6373094",
    "0266b995e37fd0aeff347f80a1fb6a38",
]


def mirrored(rows, steps, are_arrows=False):
    grid = np.array(list(map(list, rows)))
    for move, arrows in steps:
        grid = np.char.translate(move(grid), arrows) if are_arrows else move(grid)
    return ["".join(row) for row in grid]


def keeps_arrows(steps, board, rules):
    def passes(rows):
        cycle = arrows_of(rules.gravity, rules.margin, len(rows), len(rows[0]))
        return [list(each) for shift in cycle for each in shift]

    return [mirrored(rows, steps, True) for rows in passes(board)] == passes(mirrored(board, steps))


def plain_form(board, ice):
    """The board without its lettering: which cells hold one kind, and which are frozen."""
    parsed = Board.parse(board, ice=ice)
    others = tuple(tuple(min(held, 1) for held in row) for row in parsed.rows)
    return others, frozenset(map(frozenset, parsed.tiles().values())), parsed.ice


def hashes(boards, **flags):
    return sichuan.solve_table(boards, hash=True, **flags)["board_hash"].to_pylist()


def test_boards_share_a_hash_exactly_if_one_is_the_other_relettered_or_fairly_mirrored(rounds):
    chance, rows, classes = random.Random(25), [], []
    for _ in range(rounds(600)):
        board, ice, rules = any_case(chance)
        has_map = map_size(cycle_of(rules.gravity)) is not None
        mirrors = [steps for steps in MIRRORS if not (has_map and TURN in steps)]
        for steps in mirrors:
            letters = str.maketrans("ABCDEFG", "".join(chance.sample("ABCDEFGHXYZ", 7)))
            image = [row.translate(letters) for row in mirrored(board, steps)]
            frost = mirrored(ice, steps) if ice else None
            fits = [each for each in MIRRORS if not (has_map and TURN in each)]
            if has_map and len(board) == len(board[0]):
                fits = MIRRORS
            fair = [each for each in fits if keeps_arrows(each, image, rules)]
            forms = {plain_form(mirrored(image, m), frost and mirrored(frost, m)) for m in fair}
            rows.append({"board": image, "ice": frost, "rules": str(rules)})
            classes.append((rules, frozenset(forms)))
    found = hashes(pa.Table.from_pylist(rows), rock_code="%", budget=1)
    assert None not in found
    assert len(set(found)) == len(set(classes)) == len(set(zip(found, classes, strict=True)))
    assert len(rows) / 8 < len(set(found)) < len(rows) / 1.5


def test_hashes_never_change():
    assert hashes(["DBA/C*A/CDB", "AB/BA", "AA", "AB"]) == [*PINNED, None]
    shifting = {"board": ["AB%/BA."], "ice": ["010/000"]}
    assert hashes(shifting, rules="classic", gravity="down", rock_code="%") == [
        "8c4adcf902a44f2c2c42d46afcc5032d"
    ]


def test_the_form_of_a_board_and_the_budget_are_no_matter_but_the_rules_are():
    forms = [["AB.", "A*B"], "ba./b*a", [[7, 2_000_000_000, 0], [7, -1, 2_000_000_000]]]
    found = {hashes([board], bends=2, budget=n)[0] for n, board in enumerate(forms, 1)}
    assert len(found) == 1
    others = [{}, {"bends": 0}, {"rules": "classic"}, {"bends": 2, "holes": "stop"}]
    assert len(found | {hashes(forms[:1], **flags)[0] for flags in others}) == 5
    assert len(set(hashes(["ABCC", "AACC", "CCBB"], copies="any", group="AB"))) == 1


def test_the_hash_is_what_validate_finds_duplicates_by():
    boards = ["AAB/..B", "XYY/X..", "..B/AAB", "B../BAA"]
    save("pack.json", boards)
    first, mirror, upside_down, both = hashes(boards, gravity="down")
    assert first == mirror != upside_down == both
    assert findings("pack.json", gravity="down") == [[], ["duplicate_board"]] * 2


@pytest.mark.parametrize("engine", [THREADS, ["--engine", "celery", "--workers", 1]])
def test_a_job_stores_hashes_and_verify_checks_them(engine, compiled):
    write("b.parquet", ["AB/BA", "BA/AB", "A"], board_hash=["x", "y", "z"])
    solve = ["solve", "b.parquet", "-o", "out", "--keep", "board_hash", *engine]
    run(*solve, "--hash")
    rows = results("out").to_pydict()
    assert rows["board_hash"] == [PINNED[1], PINNED[1], None]
    assert rows["input_board_hash"] == ["x", "y", "z"]
    run("verify", "b.parquet", "--results", "out")
    assert "--hash was true" in run(*solve, code=2).stderr
