"""Seeded random rules with small boards, and the fast solver held to an exhaustive search on them.

python -m support.rules 200000
"""

import random
import sys
from collections import Counter

import numpy as np
import pyarrow as pa

from sichuan import Rules
from sichuan.core.explain.evidence import find_proof
from sichuan.core.proofs import checker, orders, reference
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.board import Board
from sichuan.schemas.columns import ROWS
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import Move

from support.reference import is_solvable, measurements, solve_in_order

NAMES = ["none", "down", "up", "left", "right", "in-x", "out-x", "in-y", "out-y"]


def any_rules(chance, height, width):
    def one_pass():
        if chance.random() < 0.2:
            arrows = chance.sample("^v<>.", chance.choice([2, 3, 5]))
            return "/".join("".join(chance.choices(arrows, k=width)) for _ in range(height))
        name = chance.choice(NAMES)
        return name + f"@{chance.randint(0, 5)}" * ("-" in name and chance.random() < 0.3)

    closing = chance.choice(["pack", "pack", "step"])
    passes = [1] if closing == "step" else [1, 1, 2]
    shifts = range(chance.choice([1, 1, 1, 2, 3]))
    gravity = ",".join("+".join(one_pass() for _ in range(chance.choice(passes))) for _ in shifts)
    return Rules(
        bends=chance.choice([0, 1, 1, 2, 2]),
        outside=chance.random() < 0.4,
        copies="any",
        gravity=gravity if chance.random() < 0.8 else "none",
        closing=closing,
        holes=chance.choice(["fill", "fill", "stop", "skip"]),
        margin=int(chance.random() < 0.1),
    )


def any_case(chance):
    """A board with its ice and rules."""
    height, width = chance.randint(1, 4), chance.randint(3, 5)
    pairs = max(1, min(7, height * width // 2 - chance.choice([0, 0, 1, 2, 3])))
    kinds = chance.randint(-(-pairs // 3), pairs)
    cells = ["ABCDEFG"[pair % kinds] for pair in range(pairs) for _ in "ab"]
    cells += chance.choices("...*%", k=height * width - len(cells))
    chance.shuffle(cells)
    ice = chance.choices("000001", k=len(cells)) if chance.random() < 0.3 else []
    board, ice = (
        ["".join(c[r * width :][:width]) for r in range(height)] if c else [] for c in (cells, ice)
    )
    return board, ice, any_rules(chance, height, width)


def solve_cases(cases, playouts=0):
    boards, ice, rules = zip(*cases, strict=True)
    own = BoardRules(rules, np.arange(len(rules)), rocks=True)
    options = SolveOptions(playouts=playouts)
    columns = solve_boards(pa.array(boards, ROWS), options, ice=pa.array(ice, ROWS), rules=own)
    return pa.table(columns).to_pylist()


def compare(seed, count):
    """Each verdict is the reference's, with moves that replay or a proof that the checker takes."""
    chance = random.Random(seed)
    cases = [any_case(chance) for _ in range(count)]
    rows = solve_cases(cases)
    for case, row in zip(cases, rows, strict=True):
        board, rules = Board.parse(case[0], ice=case[1]), case[2]
        assert row["solvable"] == is_solvable(board, rules), case
        assert measurements(board, rules).items() <= row.items(), case
        assert measurements(board, rules) == checker.measure_plainly(board, rules), case
        if reference.has_order(board, rules):
            assert solve_in_order(board, rules).items() <= row.items(), case
            assert solve_in_order(board, rules) == orders.columns_of(board, rules), case
        assert checker.has_no_win(board, rules, lambda: None) != row["solvable"], case
        if row["solvable"]:
            moves = [Move(**move) for move in row["moves"]]
            assert reference.clears(board, reference.moves_of(board, None, moves), rules), case
            assert checker.clears(board, rules, np.array(moves)), case
        else:
            assert checker.proves(board, rules, find_proof(board, rules, 1 << 20)), case
    return Counter(row["status"] for row in rows)


if __name__ == "__main__":
    batches = range(int(sys.argv[1]) // 1000)
    print(dict(sum((compare(f"long {batch}", 1000) for batch in batches), Counter())))
