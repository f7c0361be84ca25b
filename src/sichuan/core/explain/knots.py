"""The knot of a board that has no solution: the few kinds and tiles that its proof rests on."""

from dataclasses import replace

import numpy as np

from sichuan.core.explain.evidence import find_proof
from sichuan.schemas.board import EMPTY, Board, listed
from sichuan.schemas.explanation import Reason
from sichuan.schemas.proofs import FROZEN, Lemma, Positions
from sichuan.schemas.rules import Rules

_BYTES = 1 << 24
_STEPS = 5000  # for each smaller board that is tried


def with_knot(reason: Reason, board: Board, rules: Rules) -> Reason:
    """A reason stays as it is if it names its tiles already, or if the proof is too large."""
    if reason.cells or (proof := find_proof(board, rules, _BYTES)) is None:
        return reason
    if isinstance(proof, list):
        return _pairing_knot(reason, board, replace(rules, budget=_STEPS), proof)
    return _shifting_knot(reason, board, proof)


def _pairing_knot(reason: Reason, board: Board, rules: Rules, proof: list[Lemma]) -> Reason:
    """Leave out every kind that the board is impossible without. That only frees the others."""
    tiles = board.tiles()
    stuck = {cell for lemma in proof for cell in lemma.stuck}
    for kind in sorted(tiles, key=lambda kind: (len(stuck.intersection(tiles[kind])), -kind)):
        rest = board.without(tiles[kind])
        if stuck.isdisjoint(tiles[kind]):
            board = rest
        elif isinstance(smaller := find_proof(rest, rules, _BYTES), list):
            board, proof, stuck = rest, smaller, {cell for lemma in smaller for cell in lemma.stuck}
    names = tuple(board.symbol(kind) for kind in tiles if not stuck.isdisjoint(tiles[kind]))
    chosen = {cell for lemma in proof for pair in lemma.pairs for cell in pair}
    paired = [board.symbol(kind) for kind in tiles if not chosen.isdisjoint(tiles[kind])]
    what = (
        f"however the tiles of {listed(paired)} are paired, some marked tiles"
        if paired
        else "the marked tiles"
    )
    message = f"the knot is {listed(names)}: {what} stay, even with every other kind gone"
    return replace(
        reason, message=f"{reason.message}; {message}", tiles=names, cells=tuple(sorted(stuck))
    )


def _shifting_knot(reason: Reason, board: Board, positions: Positions) -> Reason:
    """The kinds that no play touches, or else that none clears, or else that the longest leaves."""
    tiles, cells = board.tiles(), positions[:, :-1]
    ranks = np.where(cells > EMPTY, cells % FROZEN, 0).astype(np.uint8)
    left = np.array([(ranks == rank).sum(axis=1) for rank in range(1, len(tiles) + 1)])
    fewest, longest = left.min(axis=1), left.sum(axis=0).argmin()
    moves = (left[:, 0].sum() - left[:, longest].sum()) // 2
    in_knot, words = next(
        (kinds, words)
        for kinds, words in (
            (fewest == left[:, 0], "none removes a tile of"),
            (fewest > 0, "none clears"),
            (left[:, longest] > 0, "the longest leaves"),
        )
        if kinds.any()
    )
    kinds = [kind for kind, is_in in zip(tiles, in_knot, strict=True) if is_in]
    names = tuple(map(board.symbol, kinds))
    marked = sorted(cell for kind in kinds for cell in tiles[kind])
    message = f"no play gets beyond move {moves}, and {words} {listed(names)}"
    message = f"{reason.message}; {message}" if moves else reason.message
    return replace(reason, message=message, tiles=names, cells=tuple(marked))
