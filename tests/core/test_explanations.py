import itertools
import random

import pytest

import sichuan
from sichuan.core.proofs import reference
from sichuan.schemas.board import EMPTY, WALL, Board

from support.boards import FRIENDS, any_board, shuffled
from support.reference import is_solvable, solve_in_order

CLASSIC = sichuan.Rules.named("classic")


def only(board, tiles):
    gone = [cell for cell, held in board.cells() if held > 0 and board.symbol(held) not in tiles]
    return board.edited(dict.fromkeys(gone, EMPTY))


def single_edits(board):
    for (a, first), (b, second) in itertools.combinations(board.cells(), 2):
        if WALL not in (first, second) and first != second:
            yield board.edited({a: second, b: first})
    yield from (board.edited({cell: EMPTY}) for cell, held in board.cells() if held == WALL)


@pytest.mark.parametrize(
    "rules", [FRIENDS, sichuan.Rules(bends=2), sichuan.Rules(bends=0)], ids=str
)
def test_each_reason_is_true_and_minimal_and_each_repair_works(rules):
    chance, seen = random.Random(1), set()
    for rows in (any_board(chance, 5, 8) for _ in range(250)):
        found, board = sichuan.explain(rows, rules=rules), Board.parse(rows)
        reason, repair = found.reason, found.repair
        if found.result.solvable:
            assert "".join(step.tile for step in found.steps) == found.result.answer
            continue
        seen |= {reason.code, repair and repair.edit}
        alone = (board.symbol(k) for k in board.tiles())
        walled = [tile for tile in alone if not is_solvable(only(board, [tile]), rules)]
        if walled:
            assert (reason.code, reason.tiles) == ("walled", (walled[0],))
        else:
            assert (reason.code, len(reason.tiles) > 1) == ("deadlock", True)
        assert not reference.legal_moves(only(board, reason.tiles), rules)
        for spared in reason.tiles:
            assert is_solvable(only(board, set(reason.tiles) - {spared}), rules)
        for blocked in reason.routes:
            assert blocked.cell in reference.obstacles(board, blocked.route)
            assert board.symbol(board[blocked.cell]) == blocked.blocker in ("*", *reason.tiles)
        if repair:
            edited = Board.parse(["".join(row) for row in repair.board])
            assert edited in set(single_edits(board))
            assert solve_in_order(edited, rules)["answer"] == repair.answer != "IMPOSSIBLE"
        elif board.height * board.width <= 12:
            assert not any(is_solvable(edit, rules) for edit in single_edits(board))
    assert {"walled", "deadlock", "move_tile", "swap_tiles"} <= seen
    assert rules != FRIENDS or {"remove_wall", None} <= seen


def test_a_reason_leaves_out_pairs_that_merely_wait():
    found = sichuan.explain(["CABC", "*BA*"])
    assert (found.result.stuck, found.reason.tiles) == ("ABC", ("A", "B"))


def test_a_searched_board_is_explained_and_repaired():
    chance, rules = random.Random(2), sichuan.Rules.named("classic", gravity="down", outside=False)
    found = [sichuan.explain(shuffled(chance, 3, 4, 6, 0, 4), rules=rules) for _ in range(30)]
    assert any(step.falls for explanation in found for step in explanation.steps)
    repaired = [explanation for explanation in found if explanation.repair]
    assert {explanation.reason.code for explanation in repaired} == {"no_solution"}
    for explanation in repaired:
        assert is_solvable(Board.parse(list(map("".join, explanation.repair.board))), rules)


def test_a_route_outside_the_board_has_cells_outside_it():
    assert sichuan.explain("A*A/***", rules=CLASSIC).steps[0].route == (
        (0, 0),
        (-1, 0),
        (-1, 2),
        (0, 2),
    )
