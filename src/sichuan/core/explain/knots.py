"""The knot of a board that has no solution: the few kinds and tiles that its proof rests on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sichuan.core.explain.evidence import find_proof
from sichuan.schemas.board import EMPTY, Board, Cell, in_a_sentence
from sichuan.schemas.explanation import Reason
from sichuan.schemas.proofs import FROZEN, Lemma, Positions
from sichuan.schemas.rules import Rules

_BYTES = 1 << 24
_STEPS = 5000  # for each smaller board that is tried


def with_knot(reason: Reason, board: Board, rules: Rules) -> Reason:
    """Add the knot to a reason, unless it names its tiles already or the proof is too large."""
    if reason.cells:
        return reason
    proof = find_proof(board, rules, _BYTES)
    if proof is None:
        return reason
    if isinstance(proof, list):
        return _pairing_knot(reason, board, replace(rules, budget=_STEPS), proof)
    return _shifting_knot(reason, board, proof)


def _pairing_knot(reason: Reason, board: Board, rules: Rules, proof: list[Lemma]) -> Reason:
    proof = _smallest_proof(board, rules, proof)
    stuck = _stuck_in(proof)
    names = _kinds_among(board, stuck)
    paired = _kinds_among(board, {cell for lemma in proof for pair in lemma.pairs for cell in pair})
    what = "the marked tiles"
    if paired:
        what = f"however the tiles of {in_a_sentence(paired)} are paired, some marked tiles"
    message = f"the knot is {in_a_sentence(names)}: {what} stay, even with every other kind gone"
    return replace(
        reason, message=f"{reason.message}; {message}", tiles=names, cells=tuple(sorted(stuck))
    )


def _smallest_proof(board: Board, rules: Rules, proof: list[Lemma]) -> list[Lemma]:
    """Take off each kind without which the board is still impossible, and prove what is left.

    Taking a kind off only frees the others, so that also proves the whole board impossible.
    """
    tiles = board.tiles()
    stuck = _stuck_in(proof)
    for kind in sorted(tiles, key=lambda kind: (len(stuck.intersection(tiles[kind])), -kind)):
        rest = board.without(tiles[kind])
        if stuck.isdisjoint(tiles[kind]):
            board = rest
            continue
        smaller = find_proof(rest, rules, _BYTES)
        if isinstance(smaller, list):
            board, proof = rest, smaller
            stuck = _stuck_in(proof)
    return proof


def _stuck_in(proof: list[Lemma]) -> set[Cell]:
    return {cell for lemma in proof for cell in lemma.stuck}


def _kinds_among(board: Board, cells: set[Cell]) -> tuple[str, ...]:
    """The names of the kinds that have a tile on one of these cells."""
    tiles = board.tiles()
    return tuple(board.symbol(kind) for kind in tiles if not cells.isdisjoint(tiles[kind]))


def _shifting_knot(reason: Reason, board: Board, positions: Positions) -> Reason:
    tiles = board.tiles()
    cells = positions[:, :-1]
    ranks = np.where(cells > EMPTY, cells % FROZEN, 0).astype(np.uint8)
    left = np.array([(ranks == rank).sum(axis=1) for rank in range(1, len(tiles) + 1)])
    totals = left.sum(axis=0)
    moves = (totals[0] - totals.min()) // 2
    in_knot, words = _kinds_that_stay(left)
    kinds = [kind for kind, is_in in zip(tiles, in_knot, strict=True) if is_in]
    names = tuple(map(board.symbol, kinds))
    marked = sorted(cell for kind in kinds for cell in tiles[kind])
    message = f"no play gets beyond move {moves}, and {words} {in_a_sentence(names)}"
    message = f"{reason.message}; {message}" if moves else reason.message
    return replace(reason, message=message, tiles=names, cells=tuple(marked))


def _kinds_that_stay(left: NDArray[np.int64]) -> tuple[NDArray[np.bool_], str]:
    """Which kinds make the knot, and the words for why.

    `left` counts the tiles of each kind in each position that play can reach, the opening first.
    """
    fewest = left.min(axis=1)
    untouched = fewest == left[:, 0]
    if untouched.any():
        return untouched, "none removes a tile of"
    if fewest.any():
        return fewest > 0, "none clears"
    furthest = left.sum(axis=0).argmin()
    return left[:, furthest] > 0, "the longest leaves"
