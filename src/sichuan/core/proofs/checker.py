"""The checker: whether some evidence proves a verdict. It trusts nothing that it is given.

docs/algorithm.md says why these checks are enough.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.core.proofs import plain
from sichuan.core.proofs.plain import Game, Grid, Numbers
from sichuan.schemas.board import EMPTY, WALL, Board, Cell
from sichuan.schemas.proofs import FROZEN, Lemma, Positions, Proof
from sichuan.schemas.rules import Rules, is_monotone
from sichuan.schemas.rules.shifts import ARROWS, arrows_of

Pair = frozenset[Cell]


@functools.lru_cache(256)
def game_of(rules: Rules, height: int, width: int) -> Game:
    cycle = arrows_of(rules.gravity, rules.margin, height, width)
    arrows = np.zeros((len(cycle) or 1, max(map(len, cycle), default=0), height, width, 2), np.int8)
    for turn, shift in enumerate(cycle):
        for index, rows in enumerate(shift):
            arrows[turn, index] = [[ARROWS.get(arrow, (0, 0)) for arrow in row] for row in rows]
    return Game(rules.bends, int(rules.outside), rules.closing == "step", arrows)


def grid_of(board: Board) -> Grid:
    """A valid board, with its kinds numbered from 1 in their order."""
    kinds = np.array(board.kinds())
    ranks = np.searchsorted(np.unique(kinds[kinds > EMPTY]), kinds) + 1
    grid = np.where(kinds > EMPTY, ranks, kinds).astype(np.int16)
    for cell in board.ice:
        grid[cell] += FROZEN
    return grid


def joined(grid: Grid, kinds: Grid, game: Game) -> Numbers:
    """The pairs of cells of one kind, by their numbers, that a route joins on the grid."""
    links, pairs = np.empty(grid.size + FROZEN, np.int64), np.empty((64, 2), np.int64)
    if (count := plain.count_joined(grid, kinds, game, links, pairs)) > len(pairs):
        plain.count_joined(grid, kinds, game, links, pairs := np.empty((count, 2), np.int64))
    return pairs[:count]


def measure(board: Board, rules: Rules) -> dict[str, int]:
    """The result columns that every valid board has."""
    grid = grid_of(board)
    return {
        "height": board.height,
        "width": board.width,
        "pairs": int((grid > EMPTY).sum()) // 2,
        "walls": int((grid == WALL).sum()),
        "opening_moves": len(joined(grid, grid, game_of(rules, *grid.shape))),
    }


def proves(board: Board, rules: Rules, proof: Proof) -> bool:
    """Whether the evidence shows that a board cannot be cleared."""
    if isinstance(proof, list):
        return refute(board, rules, proof)
    return is_closed(board, rules, proof)


def clears(board: Board, rules: Rules, moves: Numbers) -> bool:
    """Whether moves, each the row and column of two cells, are all legal and leave no tile."""
    grid = grid_of(board)
    if (moves < 0).any() or (moves >= 2 * grid.shape).any():
        return False
    made = plain.replay(grid, np.array(moves, np.int64, order="C"), game_of(rules, *grid.shape))
    return made == len(moves) and bool(grid.max() <= EMPTY)


def is_closed(board: Board, rules: Rules, positions: Positions) -> bool:
    """Whether the positions hold the opening and no win, and no move leads out of them."""
    opening, game = grid_of(board), game_of(rules, board.height, board.width)
    grids = np.ascontiguousarray(positions[:, :-1]).reshape(-1, *opening.shape)
    turns, held = positions[:, -1].copy(), _as_keys(positions)

    def are_held(grids: Numbers, turns: Numbers) -> bool:
        keys = _as_keys(np.column_stack([grids.reshape(len(grids), opening.size), turns]))
        return not pc.is_in(keys, held).false_count

    has_tiles = (grids.max(axis=(1, 2)) > EMPTY).all()
    is_in_cycle = ((turns >= 0) & (turns < len(game.arrows))).all()
    if not (has_tiles and is_in_cycle and are_held(opening[None], np.zeros(1, np.int16))):
        return False
    room, links = max(len(positions), 1024), np.empty(opening.size + FROZEN, np.int64)
    while len(grids):
        after, then = np.empty((room, *opening.shape), np.int16), np.empty(room, np.int16)
        pairs = np.empty((room, 2), np.int64)
        done, made = plain.play_each(grids, turns, game, links, pairs, after, then)
        if not are_held(after[:made], then[:made]):
            return False
        grids, turns, room = grids[done:], turns[done:], room if done else 2 * room
    return True


def _as_keys(positions: Positions) -> pa.Array:
    """Each position's bytes, which a set compares whole."""
    data = pa.py_buffer(np.ascontiguousarray(positions, np.int16))
    return pa.Array.from_buffers(pa.binary(2 * positions.shape[1]), len(positions), [None, data])


def refute(board: Board, rules: Rules, lemmas: Sequence[Lemma]) -> bool:
    """Whether each lemma follows from the board and those before it, and the last has no pairs."""
    opening, game, tiles = grid_of(board), game_of(rules, board.height, board.width), board.tiles()
    kinds = np.where(opening > FROZEN, opening - FROZEN, opening)
    own_kind = {cell: frozenset(cells) for cells in tiles.values() for cell in cells}
    nogoods = defaultdict[Pair | None, list[set[Pair]]](list)  # under each of their pairs

    def implied(pair: Pair) -> set[Pair]:
        """In a kind of four, to pair two is to pair the other two."""
        return {pair, kind - pair} if len(kind := own_kind[min(pair)]) == 4 else {pair}

    def ways_out(stuck: set[Cell]) -> Iterator[Pair]:
        """The pairs with which one of these tiles could be the first of them to leave."""
        grid = opening.copy()
        for cell in own_kind.keys() - stuck:
            grid[cell] = EMPTY
        frozen = {cell for cell in board.ice if _beside(cell) & own_kind.keys() <= stuck}
        for numbers in joined(grid, kinds, game).tolist():
            pair = frozenset(divmod(number, board.width) for number in numbers)
            if pair & stuck and not pair & frozen:
                yield pair

    for lemma in lemmas:
        given, stuck = set(map(frozenset, lemma.pairs)), set(lemma.stuck)
        are_pairs = all(len(pair) == 2 and pair <= own_kind.get(min(pair), set()) for pair in given)
        if not (are_pairs and stuck and stuck <= own_kind.keys()):
            return False
        pairs = {each for pair in given for each in implied(pair)}
        for way in ways_out(stuck):
            is_taken = any(len(way & pair) == 1 for pair in pairs)
            both = pairs | implied(way)
            earlier = (nogood for pair in (*implied(way), *pairs, None) for nogood in nogoods[pair])
            if not (is_taken or any(nogood <= both for nogood in earlier)):
                return False
        for pair in given or [None]:
            nogoods[pair].append(given)
    return is_monotone(rules) and bool(lemmas) and not lemmas[-1].pairs


def _beside(cell: Cell) -> set[Cell]:
    return {(cell[0] + down, cell[1] + right) for down, right in ARROWS.values()}
