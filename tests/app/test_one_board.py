"""`solve` has a way of its own into the core, and must give what `solve_table` gives."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import sichuan
from sichuan.schemas.results import Result

from support.rules import any_case

NUMBERS = {".": 0, "*": -1, "%": -3} | {letter: kind for kind, letter in enumerate("ABCDEFG", 1)}


def any_board(chance):
    """A board in some form, which may be broken or in doubt, and the keywords that it needs."""
    rows, _, rules = any_case(chance)
    rows = [row.replace("%", chance.choice("..*%")) for row in rows]
    rules = chance.choice([rules, rules, replace(rules, budget=1), None, "classic"])
    if rules is None:  # two of each letter, on a board that is large enough for 0 to be a doubt
        cells = list("AABBCCDDEEFFGG"[: 2 * chance.randint(1, 7)].ljust(16, chance.choice(".*")))
        chance.shuffle(cells)
        rows = ["".join(cells[at : at + 4]) for at in range(0, 16, 4)]
    keywords = {"rules": rules, "case_sensitive": chance.choice([None, None, True, False])}
    if chance.random() < 0.3:
        grid = [[NUMBERS[cell] for cell in row] for row in rows]
        if chance.random() < 0.2:
            grid[-1][-1] = chance.choice([5, 27, 300, -2, 2**40])
        return chance.choice([grid, np.array(grid)]), keywords
    if chance.random() < 0.4:
        old, new = chance.choice(["Aa", "Ba", "A0", ".0", "A?", "Aé", "A ", ("A", ""), "A/"])
        rows = [row.replace(old, new, chance.choice([1, 9])) for row in rows]
    return chance.choice([rows, "/".join(rows), tuple(rows)]), keywords


def in_a_table(board, keywords):
    (row,) = sichuan.solve_table([board], **keywords).to_pylist()
    return replace(Result._from_row(row), solve_ns=None)


def alone(board, keywords):
    return replace(sichuan.solve(board, **keywords), solve_ns=None)


@pytest.mark.parametrize("threads", [1, 4])
def test_one_board_gets_the_row_that_a_table_gives_it(threads, rounds):
    chance = random.Random(threads)
    cases = [any_board(chance) for _ in range(rounds(2500))]
    expected = [in_a_table(*case) for case in cases]
    with ThreadPoolExecutor(threads) as pool:
        found = list(pool.map(alone, *zip(*cases * threads, strict=True)))
    for case, one, other in zip(cases * threads, found, expected * threads, strict=True):
        assert one == other, case
    assert {result.status for result in found} == {"solved", "impossible", "invalid", "unknown"}
    assert {"ambiguous_cell", "ragged_rows", "unpaired_tile"} <= {each.error for each in found}


@pytest.mark.parametrize("gravity", ["none", "down", "in-x"])
def test_a_search_that_outlasts_its_brief_try_gives_the_same_row(gravity):
    shape = {"size": "6x14", "pairs": 42, "kinds": 30, "walls": 0, "solvable": "any"}
    keywords = {"rules": "classic", "gravity": gravity}
    boards = sichuan.generate(40, rules="classic", **shape)["board"].to_pylist()
    found = [alone(board, keywords) for board in boards]
    assert found == [in_a_table(board, keywords) for board in boards]
    assert gravity != "in-x" or max(result.nodes for result in found) > 4096
