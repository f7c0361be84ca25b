"""The checker: whether some evidence proves a verdict. It trusts nothing that it is given.

docs/algorithm.md says why these checks are enough.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.core.native.memory import read_only
from sichuan.core.proofs import diagrams, plain
from sichuan.core.proofs.plain import Game, Grid, Numbers
from sichuan.schemas.board import EMPTY, MAX_SIDE, WALL, Board, Cell
from sichuan.schemas.proofs import FROZEN, Diagram, Lemma, Proof
from sichuan.schemas.rules import Rules, is_monotone
from sichuan.schemas.rules.shifts import ARROWS, arrows_of

UnorderedPair = frozenset[Cell]

_LAYER_BYTES = 1 << 27
_MOST_POSITIONS = 5_000_000  # in all layers: a minute or two
_BLOCK_BYTES = 1 << 24
_UNWATCHED = np.zeros((0, 4), np.int64)
_USUAL_MOVES = 32  # few positions have more


def game_of(rules: Rules, opening: Grid) -> Game:
    arrows = _arrows(rules, *opening.shape)
    holes = opening == EMPTY
    if rules.holes == "stop":
        arrows = np.where(holes[..., None], np.int8(0), arrows)
    skipped = holes & (rules.holes == "skip")
    by_steps = rules.closing == "step"
    return Game(rules.bends, int(rules.outside), by_steps, arrows, skipped, _UNWATCHED)


@functools.lru_cache(256)
def _arrows(rules: Rules, height: int, width: int) -> Numbers:
    cycle = arrows_of(rules.gravity, rules.margin, height, width)
    turns = max(len(cycle), 1)
    most_passes = max(map(len, cycle), default=0)
    arrows = np.zeros((turns, most_passes, height, width, 2), np.int8)
    for turn, shift in enumerate(cycle):
        for index, rows in enumerate(shift):
            arrows[turn, index] = [[ARROWS.get(arrow, (0, 0)) for arrow in row] for row in rows]
    return arrows


def ranked_grid(board: Board) -> Grid:
    grid = ranked(np.array(board.kinds()))
    for cell in board.ice:
        grid[cell] += FROZEN
    return grid


def ranked(kinds: Numbers) -> Grid:
    """A valid board, with its kinds numbered from 1 in their order."""
    ranks = np.searchsorted(np.unique(kinds[kinds > EMPTY]), kinds) + 1
    return np.where(kinds > EMPTY, ranks, kinds).astype(np.int16)


def joined(grid: Grid, kinds: Grid, game: Game) -> Numbers:
    """The pairs of cells of one kind, by their numbers, that a route joins on the grid."""
    links = np.empty(grid.size + FROZEN, np.int64)
    pairs = np.empty((64, 2), np.int64)  # enough for most boards
    count = plain.count_joined(grid, kinds, game, links, pairs)
    if count > len(pairs):
        pairs = np.empty((count, 2), np.int64)
        plain.count_joined(grid, kinds, game, links, pairs)
    return pairs[:count]


def measure_plainly(board: Board, rules: Rules) -> dict[str, int]:
    """The result columns that every valid board has."""
    grid = ranked_grid(board)
    return {
        "height": board.height,
        "width": board.width,
        "pairs": int((grid > EMPTY).sum()) // 2,
        "walls": int((grid == WALL).sum()),
        "opening_moves": len(joined(grid, grid, game_of(rules, grid))),
    }


def proves(
    board: Board, rules: Rules, proof: Proof, check: Callable[[], None] = lambda: None
) -> bool:
    """Whether the evidence shows that a board cannot be cleared."""
    if isinstance(proof, list):
        return refute(board, rules, proof)
    if not isinstance(proof, Diagram):
        return has_no_win(board, rules, check)
    grid = ranked_grid(board)
    game = game_of(rules, grid)
    return diagrams.is_closed(grid, game, joined(grid, grid, game), proof, check)


def play_and_watch(
    grid: Grid, pair: tuple[Cell, Cell], game: Game, moves: int
) -> tuple[tuple[Cell, Cell], ...]:
    """Make a legal move, after so many others. Return from where to where pieces slid, in turn."""
    turns, passes, *_ = game.arrows.shape
    slides = np.zeros((1 + passes * grid.size, 4), np.int64)
    plain.play_one(grid, *pair, game._replace(slides=slides), moves % turns)
    return tuple([((r1, c1), (r2, c2)) for r1, c1, r2, c2 in slides[1 : slides[0, 0] + 1].tolist()])


def replay(grids: Numbers, rules: Rules, moves: Numbers, spans: Numbers) -> Numbers:
    """Make each grid's span of the moves, until one is illegal. Count those that were made.

    A move is the row and the column of two cells.
    """
    made = np.empty(len(grids), np.int64)
    moves = read_only(np.asarray(moves, np.int32).view())
    step = len(grids) if rules.holes == "fill" else 1  # or each has holes of its own
    for alike in (slice(first, first + step) for first in range(0, len(grids), step)):
        game = game_of(rules, grids[alike.start])
        plain.replay_each(grids[alike], moves, spans[alike], game, made[alike])
    return made


def clears(board: Board, rules: Rules, moves: Numbers) -> bool:
    """Whether the moves are all legal, and leave no tile."""
    grids = ranked_grid(board)[None]
    moves = np.ascontiguousarray(moves.clip(-1, MAX_SIDE))
    (made,) = replay(grids, rules, moves, np.array([[0, len(moves)]], np.int32))
    return bool(made == len(moves) and grids.max() <= EMPTY)


def has_no_win(board: Board, rules: Rules, check: Callable[[], None]) -> bool:
    """Whether every way of playing ends with tiles left. False too if there are too many ways.

    This needs no evidence, and holds only the positions after one number of moves at a time.
    `check` is called often, and may raise to stop it.
    """
    opening = ranked_grid(board)
    game = game_of(rules, opening)
    layer = _as_keys(opening[None])
    positions = 0
    for move in range(int((opening > EMPTY).sum()) // 2):
        grids = np.frombuffer(layer.buffers()[1], np.int16, len(layer) * opening.size)
        grids = grids.reshape(-1, *opening.shape).copy()
        layer = _distinct(_successors(grids, game, move % len(game.arrows)), check)
        positions += len(layer)
        if layer.nbytes > _LAYER_BYTES or positions > _MOST_POSITIONS:
            return False
        if len(layer) == 0:
            return True
    return False


def _distinct(blocks: Iterator[Numbers], check: Callable[[], None]) -> pa.Array:
    """The keys of some grids, each once. It stops early once they are too many for a layer."""
    keys = []
    for grids in blocks:
        check()
        keys.append(pc.unique(_as_keys(grids)))
        if sum(each.nbytes for each in keys[1:]) > _LAYER_BYTES // 2:
            keys = [pc.unique(pa.chunked_array(keys))]
            if keys[0].nbytes > _LAYER_BYTES:
                break
    return keys[0] if len(keys) == 1 else pc.unique(pa.chunked_array(keys))


def _successors(grids: Numbers, game: Game, turn: int) -> Iterator[Numbers]:
    """The grid after each legal move of each of these, a block at a time."""
    _, height, width = grids.shape
    links = np.empty(height * width + FROZEN, np.int64)
    room = min(_USUAL_MOVES * len(grids), _BLOCK_BYTES // grids[0].nbytes)
    while len(grids):
        after = np.empty((room, height, width), np.int16)
        pairs = np.empty((room, 2), np.int64)
        done, made = plain.play_each(grids, game, turn, links, pairs, after)
        yield after[:made]
        grids = grids[done:]
        if not done:  # one position has more moves than there was room for
            room *= 2


def _as_keys(grids: Numbers) -> pa.Array:
    """Each grid's bytes, which a set compares whole."""
    _, height, width = grids.shape
    kind = pa.binary(height * width * grids.itemsize)
    return pa.Array.from_buffers(kind, len(grids), [None, pa.py_buffer(grids)])


def refute(board: Board, rules: Rules, lemmas: Sequence[Lemma]) -> bool:
    """Whether each lemma follows from the board and those before it, and the last has no pairs."""
    checker = _LemmaChecker(board, rules)
    if not all(checker.accept(lemma) for lemma in lemmas):
        return False
    return is_monotone(rules) and bool(lemmas) and not lemmas[-1].pairs


class _LemmaChecker:
    """Checks the lemmas about one board in turn, and remembers those that hold."""

    def __init__(self, board: Board, rules: Rules) -> None:
        self._board = board
        self._opening = ranked_grid(board)
        self._game = game_of(rules, self._opening)
        self._kinds = np.where(self._opening > FROZEN, self._opening - FROZEN, self._opening)
        # For each tile, all the tiles of its kind.
        self._kind_of = {cell: frozenset(kind) for kind in board.tiles().values() for cell in kind}
        # Each nogood is filed under each of its pairs, and the empty one under None.
        self._nogoods = defaultdict[UnorderedPair | None, list[set[UnorderedPair]]](list)

    def accept(self, lemma: Lemma) -> bool:
        """Whether a lemma follows. If so, later ones may rest on it."""
        given = set(map(frozenset, lemma.pairs))
        stuck = set(lemma.stuck)
        are_tiles = bool(stuck) and stuck <= self._kind_of.keys()
        if not (are_tiles and all(map(self._is_pair, given))):
            return False
        pairs = {each for pair in given for each in self._implied(pair)}
        if not all(self._is_ruled_out(move, pairs) for move in self._first_moves(stuck)):
            return False
        for pair in given or [None]:
            self._nogoods[pair].append(given)
        return True

    def _is_pair(self, cells: UnorderedPair) -> bool:
        return len(cells) == 2 and cells <= self._kind_of.get(min(cells), set())

    def _implied(self, pair: UnorderedPair) -> set[UnorderedPair]:
        """In a kind of four, to pair two is to pair the other two."""
        kind = self._kind_of[min(pair)]
        return {pair, kind - pair} if len(kind) == 4 else {pair}

    def _first_moves(self, stuck: set[Cell]) -> Iterator[UnorderedPair]:
        """The pairs with which one of these tiles could be the first of them to leave."""
        tiles = self._kind_of.keys()
        grid = self._opening.copy()
        for cell in tiles - stuck:
            grid[cell] = EMPTY
        still_frozen = {cell for cell in self._board.ice if (_beside(cell) & tiles) <= stuck}
        for numbers in joined(grid, self._kinds, self._game).tolist():
            pair = frozenset(divmod(number, self._board.width) for number in numbers)
            if pair & stuck and not pair & still_frozen:
                yield pair

    def _is_ruled_out(self, move: UnorderedPair, pairs: set[UnorderedPair]) -> bool:
        """Whether `pairs` give one of its tiles another partner, or complete a nogood with it."""
        if any(len(move & pair) == 1 for pair in pairs):
            return True
        implied = self._implied(move)
        together = pairs | implied
        nogoods = (nogood for pair in (*implied, *pairs, None) for nogood in self._nogoods[pair])
        return any(nogood <= together for nogood in nogoods)


def _beside(cell: Cell) -> set[Cell]:
    row, column = cell
    return {(row + down, column + right) for down, right in ARROWS.values()}
