"""The rules in plain, slow Python, which the kernels are held to. It walks routes cell by cell."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

from sichuan.schemas.board import (
    EMPTY,
    LETTERS,
    MAX_KINDS,
    MAX_SIDE,
    ROCK,
    TILE_SYMBOLS,
    WALL,
    Board,
    Cell,
    Ice,
    StoredBoard,
    group_kinds,
    legend,
    split_rows,
)
from sichuan.schemas.results import Move
from sichuan.schemas.rules import Rules, is_monotone, is_wide
from sichuan.schemas.rules.shifts import ARROWS, NO_ARROW, arrows_of, cycle_of, map_size

Route = tuple[Cell, ...]  # its two ends, with its corners between them
Pair = tuple[Cell, Cell]


def error_of(
    stored: StoredBoard,
    rules: Rules,
    case_sensitive: bool = False,
    size: tuple[int | None, int | None] = (None, None),
    rocks: bool = False,
    ice: Ice = None,
) -> str | None:
    """The first error code that applies to a stored board."""
    rows: list[Any] = split_rows(stored) if isinstance(stored, str) else stored or []
    rows = [row or () for row in rows]
    if error := _shape_error(rows):
        return error
    symbols = legend(case_sensitive, rocks)
    cells = [symbols.get(cell) if isinstance(cell, str) else cell for row in rows for cell in row]
    numbered = not isinstance(rows[0], str)
    kinds = group_kinds(rules.group, numbered, case_sensitive)
    tiles = Counter(kinds.get(cell, cell) for cell in cells if cell is not None and cell > EMPTY)
    return (
        _cell_error(set(cells), len(tiles), rules, rocks)
        or _size_error(len(rows), len(rows[0]), size, ice, rules)
        or _pairing_error(tiles, rules)
    )


def _shape_error(rows: list[Any]) -> str | None:
    if not any(rows):
        return "missing_board"
    if len(rows) > MAX_SIDE or any(len(row) > MAX_SIDE for row in rows):
        return "too_large"
    if any(len(row) != len(rows[0]) for row in rows):
        return "ragged_rows"
    return None


def _cell_error(values: set[int | None], kinds: int, rules: Rules, rocks: bool) -> str | None:
    if rocks and ROCK in values:
        values = values - {ROCK}
        kinds += 1  # rocks count as one
    if is_wide(rules) and kinds > MAX_KINDS:
        return "too_large"
    highest = 2**31 - 1 if is_wide(rules) else LETTERS
    if any(value is None or not WALL <= value <= highest for value in values):
        return "bad_character"
    return None


def _size_error(
    height: int, width: int, stated: tuple[int | None, int | None], ice: Ice, rules: Rules
) -> str | None:
    stated_height, stated_width = stated
    cells = height * width
    fits_stated = stated_height in (None, height) and stated_width in (None, width)
    fits_ice = not ice or (len("".join(ice)) == cells and len(ice) in (1, height, cells))
    fits_arrows = map_size(cycle_of(rules.gravity)) in (None, (height, width))
    return None if fits_stated and fits_ice and fits_arrows else "size_mismatch"


def _pairing_error(tiles: Counter[int], rules: Rules) -> str | None:
    if not tiles:
        return "no_tiles"
    if any(count % 2 or (rules.copies == 2 and count != 2) for count in tiles.values()):
        return "unpaired_tile"
    return None


def routes(board: Board, a: Cell, b: Cell, rules: Rules) -> Iterator[Route]:
    """Every route between two cells, open or not, those with fewer bends first."""
    (r1, c1), (r2, c2) = a, b
    if r1 == r2 or c1 == c2:
        yield a, b
    elif rules.bends >= 1:
        yield a, (r1, c2), b
        yield a, (r2, c1), b
    if rules.bends == 2:
        for _, first, second in sorted(_detours(board, a, b, rules)):
            yield a, first, second, b


def _detours(board: Board, a: Cell, b: Cell, rules: Rules) -> Iterator[tuple[int, Cell, Cell]]:
    """The length and the two corners of each route with two bends."""
    (r1, c1), (r2, c2) = a, b
    ring = 1 if rules.outside else 0
    for r in range(-ring, board.height + ring):
        if c1 != c2 and r not in (r1, r2):
            yield abs(r - r1) + abs(r - r2) + abs(c1 - c2), (r, c1), (r, c2)
    for c in range(-ring, board.width + ring):
        if r1 != r2 and c not in (c1, c2):
            yield abs(c - c1) + abs(c - c2) + abs(r1 - r2), (r1, c), (r2, c)


def _sign(number: int) -> int:
    if number == 0:
        return 0
    return 1 if number > 0 else -1


def obstacles(board: Board, route: Route) -> Iterator[Cell]:
    """The cells between a route's ends that are not empty, in the order that it meets them."""
    rows = board.rows
    height, width = board.height, board.width
    for (r, c), (end_row, end_column) in pairwise(route):
        down, right = _sign(end_row - r), _sign(end_column - c)
        while r != end_row or c != end_column:
            r, c = r + down, c + right
            is_inside = 0 <= r < height and 0 <= c < width
            if is_inside and rows[r][c] != EMPTY and (r, c) != route[-1]:
                yield r, c


def open_route(board: Board, a: Cell, b: Cell, rules: Rules) -> Route | None:
    if a in board.ice or b in board.ice or _is_buried(board, a, b) or _is_buried(board, b, a):
        return None
    for route in routes(board, a, b, rules):
        if next(obstacles(board, route), None) is None:
            return route
    return None


def _is_buried(board: Board, cell: Cell, partner: Cell) -> bool:
    """Whether no route can even leave a cell, which saves walking them all."""
    r, c = cell
    inner = 0 < r < board.height - 1 and 0 < c < board.width - 1
    neighbours = (r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)
    return inner and all(board[other] != EMPTY and other != partner for other in neighbours)


def legal_moves(board: Board, rules: Rules) -> list[Pair]:
    pairs = (pair for cells in board.tiles().values() for pair in combinations(cells, 2))
    return [pair for pair in pairs if open_route(board, *pair, rules)]


def tracks(board: Board, rows: tuple[str, ...], holes: str) -> Iterator[list[Cell]]:
    """Each longest run of cells with one arrow and no wall or frozen tile, from its head back.

    `holes` is the rule that says whether a hole is part of a track, ends it, or is left out.
    """
    moving = {
        (r, c): ARROWS[rows[r][c]]
        for (r, c), held in board.cells()
        if rows[r][c] != NO_ARROW and held != WALL and (r, c) not in board.ice
    }
    if holes == "stop":
        moving = {cell: arrow for cell, arrow in moving.items() if not board.is_hole(cell)}
    for (r, c), arrow in moving.items():
        down, right = arrow
        is_head = moving.get((r + down, c + right)) != arrow
        if is_head:
            track = []
            while moving.get((r, c)) == arrow:
                track.append((r, c))
                r, c = r - down, c - right
            yield [cell for cell in track if holes == "fill" or not board.is_hole(cell)]


def play_and_watch(board: Board, pair: Pair, rules: Rules) -> tuple[Board, list[Pair]]:
    """The board after a move, and from where to where its pieces slid, one after another."""
    board = board.without(pair)
    cycle = arrows_of(rules.gravity, rules.margin, board.height, board.width)
    passes = cycle[board.moves % len(cycle)] if cycle else ()
    slides: list[Pair] = []
    for rows in passes:
        moved = dict(_slides(board, rows, pair, rules))
        landed = {target: board[source] for source, target in moved.items()}
        board = board.edited(dict.fromkeys(moved, EMPTY) | landed)
        slides += moved.items()
    return replace(board, moves=board.moves + 1), slides


def _slides(board: Board, rows: tuple[str, ...], removed: Pair, rules: Rules) -> Iterator[Pair]:
    """From where to where each piece slides in the pass that has these rows of arrows."""
    for track in tracks(board, rows, rules.holes):
        gaps = 0
        for index, cell in enumerate(track):
            if board[cell] != EMPTY:
                if gaps:
                    yield cell, track[index - gaps]
            elif rules.closing == "pack" or cell in removed:
                gaps += 1


def play(board: Board, pair: Pair, rules: Rules) -> Board:
    after, _ = play_and_watch(board, pair, rules)
    return after


def moves_of(board: Board, answer: str | None, moves: Iterable[Move] | None) -> list[Pair]:
    """A solved board's moves, from its result."""
    if moves is not None:
        return [move.cells for move in moves]
    tiles = board.tiles()
    pairs = (tiles[TILE_SYMBOLS.index(letter) + 1] for letter in answer or "")
    return [(a, b) for a, b in pairs]


def clears(board: Board, moves: list[Pair], rules: Rules) -> bool:
    """Whether every move is legal in its turn, and no tile is left at the end."""
    for a, b in moves:
        inside = all(0 <= r < board.height and 0 <= c < board.width for r, c in (a, b))
        if not (inside and a != b and _match(board, a, b) and open_route(board, a, b, rules)):
            return False
        board = play(board, (a, b), rules)
    return not board.tiles()


def _match(board: Board, a: Cell, b: Cell) -> bool:
    kinds = dict(board.groups)
    return kinds.get(board[a], board[a]) == kinds.get(board[b], board[b]) > EMPTY


def has_order(board: Board, rules: Rules) -> bool:
    """Whether a board is letters in pairs that do not shift, so that its answer is an order."""
    in_pairs = all(len(cells) == 2 for cells in board.tiles().values())
    return in_pairs and is_monotone(rules) and board.is_lettered()
