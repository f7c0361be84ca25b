"""Solving by the reference's rules alone, with no cleverness."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sichuan.core.proofs.reference import legal_moves, open_route, play
from sichuan.schemas.board import TILE_SYMBOLS, WALL, Board
from sichuan.schemas.results import NO_ANSWER
from sichuan.schemas.rules import Rules, is_monotone


class _Round(NamedTuple):
    """One removal of some of the pairs that are free."""

    removed: list[int]  # their kinds
    free: int  # how many pairs could have gone


def _rounds(board: Board, rules: Rules, at_most: int | None) -> Iterator[_Round]:
    """Remove the first `at_most` free pairs, or all of them, again and again."""
    left = board.tiles()
    while free := [kind for kind, (a, b) in left.items() if open_route(board, a, b, rules)]:
        removed = free[:at_most]
        yield _Round(removed, len(free))
        cells = [cell for kind in removed for cell in left.pop(kind)]
        board = board.without(cells)


def solve_in_order(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that `has_order`."""
    steps = list(_rounds(board, rules, at_most=1))
    waves = list(_rounds(board, rules, at_most=None))
    order = "".join(TILE_SYMBOLS[kind - 1] for step in steps for kind in step.removed)
    letters = (TILE_SYMBOLS[kind - 1] for kind in board.tiles())
    stuck = "".join(letter for letter in letters if letter not in order)
    return {
        "status": "impossible" if stuck else "solved",
        "solvable": not stuck,
        "answer": NO_ANSWER if stuck else order,
        **measurements(board, rules),
        "cleared": len(order),
        "stuck": stuck,
        "forced_moves": [step.free for step in steps].count(1),
        "waves": len(waves),
    }


def measurements(board: Board, rules: Rules) -> dict[str, int]:
    """The result columns that every valid board has."""
    return {
        "height": board.height,
        "width": board.width,
        "pairs": sum(map(len, board.tiles().values())) // 2,
        "walls": sum(row.count(WALL) for row in board.rows),
        "opening_moves": len(legal_moves(board, rules)),
    }


def is_solvable(board: Board, rules: Rules, positions: int = 10**9) -> bool | None:
    """Try every order of moves. None if that takes more than so many positions."""
    seen = {board}
    waiting = [board]
    while waiting:
        now = waiting.pop()
        tiles = now.tiles()
        if not tiles:
            return True
        moves = legal_moves(now, rules)
        last_pairs = [pair for pair in moves if list(pair) in tiles.values()]
        if last_pairs and is_monotone(rules):
            moves = last_pairs[:1]  # it has to go some time, and going blocks nothing
        for after in (play(now, pair, rules) for pair in moves):
            if after not in seen:
                seen.add(after)
                waiting.append(after)
        if len(seen) > positions:
            return None
    return False
