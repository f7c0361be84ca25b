"""The checker takes sound evidence, and no damaged evidence that would prove something false."""

import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import sichuan
from sichuan import Rules
from sichuan.core.explain.evidence import find_proof, find_solution
from sichuan.core.proofs import checker
from sichuan.core.proofs.orders import columns_of, default_columns
from sichuan.schemas.board import Board
from sichuan.schemas.columns import JOINED, ROWS
from sichuan.schemas.proofs import Lemma

from support import cases
from support.boards import any_board, assert_as_reference, shuffled, solved
from support.reference import solve_in_order

CLASSIC = Rules.named("classic")
DOWN = replace(CLASSIC, gravity="down")


def impossible(rules, count, shape=(4, 5, 10, 0, 5)):
    chance = random.Random(str(rules))
    boards = [shuffled(chance, *shape) for _ in range(200 * count)]
    rows = zip(boards, solved(boards, rules), strict=True)
    found = [Board.parse(board) for board, row in rows if row["solvable"] is False]
    assert len(found) >= count
    return found[:count]


def solvable_neighbour(board, rules, chance):
    while True:
        a, b = chance.sample([cell for cell, _ in board.cells()], 2)
        if len(find_solution(other := board.edited({a: board[b], b: board[a]}), rules)):
            return other


@pytest.mark.parametrize(("label", "rules"), [("classic", CLASSIC), ("classic_gravity_down", DOWN)])
def test_full_size_verdicts_are_proved(label, rules):
    boards = [Board.parse(c["board"]) for c in cases("classic-8x18.jsonl") if c[label] is False]
    proofs = [(board, find_proof(board, rules, 1 << 22)) for board in boards]
    found = [(board, proof) for board, proof in proofs if proof is not None]
    assert len(found) >= len(boards) * (1 if rules == CLASSIC else 0.7) > 0
    assert all(checker.proves(board, rules, proof) for board, proof in found)


def test_no_damaged_lemmas_prove_a_solvable_board_impossible():
    chance, rules, refused = random.Random(1), replace(CLASSIC, outside=False), 0

    def damaged(lemmas):
        for at, (pairs, stuck) in enumerate(lemmas):
            fewer = tuple(chance.sample(stuck, len(stuck) - 1))
            for changed in (
                [],
                [Lemma(pairs, fewer)],
                [Lemma(pairs[1:], stuck)],
                [Lemma(pairs, ())],
            ):
                yield [*lemmas[:at], *changed, *lemmas[at + 1 :]]

    for board in impossible(rules, 25):
        proof, other = find_proof(board, rules), solvable_neighbour(board, rules, chance)
        assert checker.proves(board, rules, proof)
        assert not checker.proves(board, replace(rules, gravity="down"), proof)
        assert not checker.proves(board, rules, proof[:-1])
        for lemmas in (proof, *damaged(proof)):
            assert not checker.proves(other, rules, lemmas)
            refused += not checker.proves(board, rules, lemmas)
    assert refused > 100


def test_each_step_of_a_small_proof_is_needed():
    cross = Board.parse(["AB", "BA"])
    cells = tuple(cell for cell, _ in cross.cells())
    assert checker.proves(cross, CLASSIC, [Lemma((), cells)])
    for wrong in (cells[1:], (), (*cells, (5, 5))):
        assert not checker.proves(cross, CLASSIC, [Lemma((), wrong)])
    assert not checker.proves(cross, CLASSIC, [])
    # Pairs that no solution could use prove nothing of the board.
    row, nonsense = Board.parse(["AAAA"]), (((0, 0), (0, 2)), ((0, 0), (0, 3)))
    assert not checker.proves(row, CLASSIC, [Lemma(nonsense, ((0, 0),)), Lemma((), ((0, 0),))])


def test_no_tally_of_positions_proves_a_solvable_board_impossible():
    chance, rules = random.Random(2), replace(DOWN, outside=False, gravity="down,left")
    for board in impossible(rules, 25, (3, 4, 6, 0, 4)):
        proof, other = find_proof(board, rules), solvable_neighbour(board, rules, chance)
        assert checker.proves(board, rules, proof)
        assert not checker.proves(other, rules, proof)
    assert not checker.proves(Board.parse(["AA"]), DOWN, np.array([[2]]))


def test_a_knot_is_impossible_by_itself():
    for board in impossible(CLASSIC, 10, (6, 8, 24, 0, 16)):
        reason = sichuan.explain(list(map("".join, board.symbols())), rules=CLASSIC).reason
        others = [
            c
            for k, cells in board.tiles().items()
            if board.symbol(k) not in reason.tiles
            for c in cells
        ]
        assert {board.symbol(board[cell]) for cell in reason.cells} == set(reason.tiles)
        assert not len(find_solution(board.without(others), CLASSIC))


def test_easy_boards_are_not_left_unknown():
    boards = [case["board"] for case in cases("easy-but-unknown.jsonl")]
    assert [sichuan.solve(b, rules=CLASSIC, budget=50_000).status for b in boards] == ["solved"] * 7


def test_a_won_play_never_stands_beside_unknown():
    boards = [case["board"] for case in cases("classic-8x18.jsonl")[:40]]
    rows = solved(boards, replace(DOWN, budget=1), JOINED, playouts=3)
    assert {(row["status"], row["win_rate"] > 0) for row in rows} == {
        ("solved", True),
        ("unknown", False),
    }
    for board, row in zip(boards, rows, strict=True):
        moves = np.array([list(move.values()) for move in row["moves"] or ()]).reshape(-1, 4)
        assert checker.clears(Board.parse(board), DOWN, moves) == bool(row["solvable"])


@pytest.mark.parametrize("rules", [CLASSIC, DOWN], ids=str)
def test_the_budget_bounds_the_work_on_a_large_board(rules):
    grid = np.random.default_rng(1).permutation(np.arange(10_000) // 2 % 150 + 1).reshape(100, 100)
    found = sichuan.solve(grid, rules=replace(rules, budget=1))
    assert (found.status, found.nodes < 500) == ("unknown", True)


def test_the_checker_of_many_boards_agrees_with_the_reference(rounds):
    chance = random.Random(5)
    boards = [any_board(chance, 12) for _ in range(rounds(1500))]
    rows = default_columns(pa.array(boards, ROWS), case_sensitive=False).to_pylist()
    assert {row["status"] for row in rows} == {"solved", "impossible"}
    for board, row in zip(boards, rows, strict=True):
        assert_as_reference(board, row)


def test_the_checker_of_orders_agrees_with_the_reference_under_any_routes_and_ice(rounds):
    chance = random.Random(6)
    for _ in range(rounds(1000)):
        rows = any_board(chance, 7, 12)
        ice = ["".join(chance.choices("0001", k=len(row))) for row in rows]
        rows = [row.replace("*", "%", 1) for row in rows]
        board = Board.parse(rows, ice=chance.choice([ice, []]))
        rules = Rules(bends=chance.randint(0, 2), outside=chance.random() < 0.5)
        assert columns_of(board, rules) == solve_in_order(board, rules), (board, rules)
