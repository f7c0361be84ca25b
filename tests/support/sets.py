"""The search of sets, held to an exhaustive search on small boards under every rule that it covers.

python -m support.sets 200000
"""

import random
import sys
from collections import Counter
from unittest.mock import patch

import numpy as np

from sichuan import Rules
from sichuan.core.explain.evidence import find_proof, find_solution
from sichuan.core.proofs import checker, reference
from sichuan.core.solvers import wider_rules
from sichuan.schemas.board import EMPTY, Board
from sichuan.schemas.proofs import Diagram

_TURNED = str.maketrans("<>", "^v")
_NAMES = {"left": "up", "right": "down", "in-x": "in-y", "out-x": "out-y"}


def head_start(work):
    """With none, only sets are searched. With more than the budget, only moves are."""
    return patch.object(wider_rules, "HEAD_START", work)


def turned(rows):
    return list(map("".join, zip(*rows, strict=True)))


def any_case(chance):
    """A board, and rules that shift it along its long side."""
    width = chance.randint(3, 6)
    height = chance.randint(1, min(width, 4))
    pairs = max(1, min(8, height * width // 2 - chance.choice([0, 0, 0, 1, 2])))
    kinds = chance.randint(-(-pairs // 2), pairs)
    cells = ["ABCDEFGH"[pair % kinds] for pair in range(pairs) for _ in "ab"]
    closing = chance.choice(["pack", "pack", "step"])
    holes = chance.choice(["fill", "stop", "skip"])
    fillers = "*%" if closing == "step" and holes == "fill" else "..*%"
    cells += chance.choices(fillers, k=height * width - len(cells))
    chance.shuffle(cells)
    rows = ["".join(cells[row * width :][:width]) for row in range(height)]
    is_turned = height > 1 and chance.random() < 0.4
    name = chance.choice(list(_NAMES))
    gravity = _NAMES[name] if is_turned else name
    if "-" in name and chance.random() < 0.3:
        gravity += f"@{chance.randint(1, width - 1)}"
    if height > 1 and chance.random() < 0.3:
        arrows = ["<" + "".join(chance.choices("<<>>.", k=width - 1)) for _ in rows]
        gravity = "/".join(turned(arrows)).translate(_TURNED) if is_turned else "/".join(arrows)
    rules = Rules(
        bends=chance.choice([0, 1, 2, 2, 2]),
        outside=chance.random() < 0.5,
        copies="any",
        gravity=gravity,
        closing=closing,
        holes=holes,
        margin=int(height > 2 and chance.random() < 0.1),
    )
    return Board.parse(turned(rows) if is_turned else rows), rules


def sets_in_reach(board, rules):
    """The sets of removed tiles after one move or more, with each tile known by its first cell."""
    found = set()
    tiles = {cell: cell for cell, held in board.cells() if held > EMPTY}
    todo = [(board, tiles, frozenset())]
    while todo:
        position, origins, gone = todo.pop()
        for pair in reference.legal_moves(position, rules):
            removed = gone | {origins[cell] for cell in pair}
            if removed not in found:
                found.add(removed)
                after, slides = reference.play_and_watch(position, pair, rules)
                moved = {cell: origin for cell, origin in origins.items() if cell not in pair}
                arrivals = {to: moved.pop(start) for start, to in slides if start in moved}
                todo.append((after, moved | arrivals, removed))
    return found, frozenset(tiles) in found


def positions_in(diagram):
    counts = np.ones(1, np.int64)
    for level in reversed(diagram.levels):
        counts = np.diff(np.append(0, np.cumsum(counts[level.child]))[level.first_edge])
    return int(counts[0])


def compare(board, rules):
    """Return the verdict."""
    in_reach, is_solvable = sets_in_reach(board, rules)
    with head_start(0):
        proof = find_proof(board, rules, 1 << 10)
        if is_solvable:
            assert proof is None, (board, rules)
            moves = find_solution(board, rules)
            assert checker.clears(board, rules, moves), (board, rules)
            return "solved"
    if not isinstance(proof, Diagram):  # a margin can leave a map with no arrow
        assert rules.margin, (board, rules)
        assert proof is not None, (board, rules)
        return "searched by moves"
    assert positions_in(proof) == len(in_reach), (board, rules)
    assert checker.proves(board, rules, proof), (board, rules)
    return "impossible"


if __name__ == "__main__":
    chance = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    print(Counter(compare(*any_case(chance)) for _ in range(int(sys.argv[1]))))
