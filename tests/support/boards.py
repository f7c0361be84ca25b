"""Seeded random boards, and what the reference solver says of them."""

from string import ascii_uppercase

import pyarrow as pa

from sichuan.core.proofs import reference
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.board import Board
from sichuan.schemas.columns import ROWS
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules

from support.reference import solve_in_order

FRIENDS = Rules()


def shuffled(chance, height, width, pairs, walls=0, kinds=None):
    letters = chance.sample(ascii_uppercase, min(kinds or pairs, 26))
    cells = [letters[pair % len(letters)] for pair in range(pairs) for _ in "ab"] + ["*"] * walls
    cells += ["."] * (height * width - len(cells))
    chance.shuffle(cells)
    return ["".join(cells[row * width : (row + 1) * width]) for row in range(height)]


def any_board(chance, largest, most_pairs=26, kinds=None):
    height = chance.randint(1, largest)
    width = chance.randint(1 + (height == 1), largest)
    most = min(most_pairs, height * width // 2)
    pairs = chance.choice([most, chance.randint(1, most)])
    walls = int((height * width - 2 * pairs) * chance.choice([0, 0, 0.01, 0.1, 0.4]))
    return shuffled(chance, height, width, pairs, walls, kinds and chance.randint(1, kinds))


def solved(boards, rules=FRIENDS, form=ROWS, **options):
    array = boards if isinstance(boards, pa.Array) else pa.array(boards, form)
    settings = SolveOptions(rules, options.pop("playouts", 0), options.pop("seed", 0))
    table = pa.table(solve_boards(array, settings, **options))
    table.validate(full=True)
    return table.to_pylist()


def assert_as_reference(stored, row, rules=FRIENDS):
    if error := reference.error_of(stored, rules):
        assert (row["status"], row["error"], row["answer"]) == ("invalid", error, None), stored
    else:
        expected = solve_in_order(Board.parse(stored), rules)
        assert {name: row[name] for name in expected} == expected, stored
