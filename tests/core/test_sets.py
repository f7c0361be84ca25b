"""The search of sets of positions, and the checker of its diagrams."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import sichuan
from sichuan import Rules
from sichuan.core.explain.evidence import find_proof
from sichuan.core.explain.knots import with_knot
from sichuan.core.proofs import checker
from sichuan.schemas.board import Board
from sichuan.schemas.explanation import Reason
from sichuan.schemas.proofs import Diagram, Level

from support.sets import any_case, compare, head_start, positions_in

LEFT = Rules(bends=2, outside=True, copies="any", gravity="left")


def deals(count, height, width, seed):
    chance = random.Random(seed)
    tiles = [tile // 4 + 1 for tile in range(height * width)]
    shuffles = (chance.sample(tiles, len(tiles)) for _ in range(count))
    return [np.reshape(each, (height, width)).tolist() for each in shuffles]


def solved(boards, rules):
    results = sichuan.solve_table(pa.table({"board": boards}), rules=rules)
    return results.select(["status", "nodes", "moves"]).to_pylist()


def proved_cases(count, seed):
    """Impossible boards that allow a few moves, with their rules and proofs."""
    chance = random.Random(seed)
    while count:
        board, rules = any_case(chance)
        with head_start(0):
            proof = find_proof(board, rules, 1 << 10)
        if proof is not None and positions_in(proof) > 2:
            count -= 1
            yield board, rules, proof


def with_level(proof, row, level):
    return Diagram([*proof.levels[:row], level, *proof.levels[row + 1 :]])


def test_verdicts_and_counts_of_positions_are_those_of_an_exhaustive_search():
    chance = random.Random(1)
    verdicts = Counter(compare(*any_case(chance)) for _ in range(600))
    assert min(verdicts["solved"], verdicts["impossible"]) > 100


@pytest.mark.parametrize("gravity", ["left", "in-x", "right"])
def test_both_searches_agree_on_larger_boards(gravity):
    boards = deals(60, 6, 8, seed=2)
    rules = replace(LEFT, gravity=gravity, outside=False)
    with head_start(0):
        by_sets = [row["status"] for row in solved(boards, rules)]
    with head_start(1 << 60):
        assert [row["status"] for row in solved(boards, rules)] == by_sets
    assert set(by_sets) == {"solved", "impossible"}


def test_a_result_does_not_depend_on_the_boards_before_it():
    boards = deals(8, 9, 16, seed=3)
    rules = replace(LEFT, budget=50_000)
    results = solved(boards, rules)
    assert solved(boards[::-1], rules)[::-1] == results
    assert {row["status"] for row in results} > {"unknown"}


def test_a_proof_that_lacks_an_edge_is_refused():
    for board, rules, proof in proved_cases(25, seed=4):
        for row, (first_edge, gone, child) in enumerate(proof.levels):
            for edge in range(min(len(gone), 4)):
                firsts = first_edge - (first_edge > edge)
                level = Level(firsts, np.delete(gone, edge), np.delete(child, edge))
                assert not checker.proves(board, rules, with_level(proof, row, level))


def test_a_proof_with_a_changed_edge_is_refused():
    chance = random.Random(5)
    for board, rules, proof in proved_cases(60, seed=5):
        for row, level in enumerate(proof.levels):
            gone = level.gone.copy()
            gone[chance.randrange(len(gone))] ^= 2 << chance.randrange(3)
            changed = with_level(proof, row, level._replace(gone=gone))
            assert not checker.proves(board, rules, changed)


def test_a_proof_does_not_hold_under_rules_that_clear_the_board():
    board = Board.parse(["ABCB", "CDAD"])
    rules = replace(LEFT, outside=False)
    with head_start(0):
        proof = find_proof(board, rules)
    assert checker.proves(board, rules, proof)
    assert not checker.proves(board, LEFT, proof)


def test_the_knot_of_a_diagram_is_that_of_its_positions():
    reason = Reason("no_solution", "no play clears it")
    for board, rules, _ in proved_cases(40, seed=6):
        with head_start(0):
            by_sets = with_knot(reason, board, rules)
        with head_start(1 << 60):
            by_moves = with_knot(reason, board, rules)
        assert by_sets.message.split(", and")[0] == by_moves.message.split(", and")[0]
        if "none removes" in by_moves.message:
            assert by_sets == by_moves
