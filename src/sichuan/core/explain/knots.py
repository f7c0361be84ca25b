"""The knot of a board that has no solution: the few kinds and tiles that its proof rests on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sichuan.core.explain.evidence import find_proof
from sichuan.core.proofs.checker import game_of, ranked_grid
from sichuan.core.proofs.diagrams import is_turned
from sichuan.schemas.board import EMPTY, Board, Cell, in_a_sentence
from sichuan.schemas.explanation import Reason
from sichuan.schemas.proofs import Diagram, Lemma, TilesLeft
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
    if isinstance(proof, Diagram):
        return _shifting_knot(reason, board, _tiles_left_in_diagram(board, rules, proof))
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


def _tiles_left_in_diagram(board: Board, rules: Rules, diagram: Diagram) -> TilesLeft:
    """Of its positions, the one with fewest tiles of each kind, and the one with fewest in all."""
    grid = ranked_grid(board)
    rows = grid.T if is_turned(game_of(rules, grid)) else grid
    ranks = np.arange(1, len(board.tiles()) + 1)
    of_kind = rows == ranks[:, None, None]
    opening = of_kind.sum(axis=(1, 2))
    if not len(diagram.levels[0].gone):
        return opening[:, None]
    removed = [_most_removed(diagram, wanted) for wanted in [*of_kind, rows > EMPTY]]
    return np.array([opening, *((of_kind & ~gone).sum(axis=(1, 2)) for gone in removed)]).T


def _most_removed(diagram: Diagram, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The removed tiles of the position in which most of the wanted ones are gone."""
    bits = 2 << np.arange(wanted.shape[1])
    scores = []  # per level and edge: the most that can be gone from there down
    best = np.zeros(1, np.int64)
    for level, mask in zip(diagram.levels[::-1], wanted[::-1] @ bits, strict=True):
        scores.append(np.bitwise_count(level.gone & mask) + best[level.child])
        best = np.maximum.reduceat(scores[-1], level.first_edge[:-1])
    node = 0
    removed = []
    for level, score in zip(diagram.levels, scores[::-1], strict=True):
        first, stop = level.first_edge[node : node + 2]
        edge = first + score[first:stop].argmax()
        removed.append(level.gone[edge] & bits != 0)
        node = level.child[edge]
    return np.array(removed)


def _shifting_knot(reason: Reason, board: Board, left: TilesLeft) -> Reason:
    tiles = board.tiles()
    totals = left.sum(axis=0)
    moves = (totals[0] - totals.min()) // 2
    in_knot, words = _kinds_that_stay(left)
    kinds = [kind for kind, is_in in zip(tiles, in_knot, strict=True) if is_in]
    names = tuple(map(board.symbol, kinds))
    marked = sorted(cell for kind in kinds for cell in tiles[kind])
    message = f"no play gets beyond move {moves}, and {words} {in_a_sentence(names)}"
    message = f"{reason.message}; {message}" if moves else reason.message
    return replace(reason, message=message, tiles=names, cells=tuple(marked))


def _kinds_that_stay(left: TilesLeft) -> tuple[NDArray[np.bool_], str]:
    """Which kinds make the knot, and the words for why."""
    fewest = left.min(axis=1)
    untouched = fewest == left[:, 0]
    if untouched.any():
        return untouched, "none removes a tile of"
    if fewest.any():
        return fewest > 0, "none clears"
    furthest = left.sum(axis=0).argmin()
    return left[:, furthest] > 0, "the longest leaves"
