"""The plain, slow solver that the kernels are held to. It walks every route, cell by cell."""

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
from sichuan.schemas.results import NO_ANSWER, Move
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
    if not any(rows):
        return "missing_board"
    if len(rows) > MAX_SIDE or any(len(row) > MAX_SIDE for row in rows):
        return "too_large"
    if any(len(row) != len(rows[0]) for row in rows):
        return "ragged_rows"
    symbols = legend(case_sensitive, rocks)
    cells = [symbols.get(cell) if isinstance(cell, str) else cell for row in rows for cell in row]
    kinds = group_kinds(rules.group, not isinstance(rows[0], str), case_sensitive)
    tiles = Counter(kinds.get(cell, cell) for cell in cells if cell is not None and cell > EMPTY)
    if is_wide(rules) and len(tiles) + (rocks and ROCK in cells) > MAX_KINDS:
        return "too_large"
    highest = 2**31 - 1 if is_wide(rules) else LETTERS
    others = set(cells) - ({ROCK} if rocks else set())
    if any(cell is None or not WALL <= cell <= highest for cell in others):
        return "bad_character"
    height, width = len(rows), len(rows[0])
    fits_ice = not ice or (len("".join(ice)) == len(cells) and len(ice) in (1, height, len(cells)))
    fits_arrows = map_size(cycle_of(rules.gravity)) in (None, (height, width))
    if not (size[0] in (None, height) and size[1] in (None, width) and fits_ice and fits_arrows):
        return "size_mismatch"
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
        ring = int(rules.outside)
        rows = (r for r in range(-ring, board.height + ring) if c1 != c2 and r not in (r1, r2))
        columns = (c for c in range(-ring, board.width + ring) if r1 != r2 and c not in (c1, c2))
        detours = [(abs(r - r1) + abs(r - r2) + abs(c1 - c2), (r, c1), (r, c2)) for r in rows]
        detours += [(abs(c - c1) + abs(c - c2) + abs(r1 - r2), (r1, c), (r2, c)) for c in columns]
        for _, first, second in sorted(detours):
            yield a, first, second, b


def obstacles(board: Board, route: Route) -> Iterator[Cell]:
    """The cells between a route's ends that are not empty, in the order that it meets them."""
    rows, height, width = board.rows, board.height, board.width
    for (r, c), end in pairwise(route):
        down, right = (end[0] > r) - (end[0] < r), (end[1] > c) - (end[1] < c)
        while (r, c) != end:
            r, c = r + down, c + right
            if 0 <= r < height and 0 <= c < width and rows[r][c] and (r, c) != route[-1]:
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


def tracks(board: Board, rows: tuple[str, ...]) -> Iterator[list[Cell]]:
    """Each longest run of cells with one arrow and no wall or frozen tile, from its head back."""
    moving = {
        cell: ARROWS[rows[cell[0]][cell[1]]]
        for cell, held in board.cells()
        if rows[cell[0]][cell[1]] != NO_ARROW and held != WALL and cell not in board.ice
    }
    for (r, c), arrow in moving.items():
        if moving.get((r + arrow[0], c + arrow[1])) != arrow:
            track = []
            while moving.get((r, c)) == arrow:
                track.append((r, c))
                r, c = r - arrow[0], c - arrow[1]
            yield track


def play_and_watch(board: Board, pair: Pair, rules: Rules) -> tuple[Board, list[Pair]]:
    """The board after a move, and from where to where its pieces slid, one after another."""
    board, slides = board.without(pair), list[Pair]()
    cycle = arrows_of(rules.gravity, rules.margin, board.height, board.width)
    for rows in cycle[board.moves % len(cycle)] if cycle else ():
        moved = {}
        for track in tracks(board, rows):
            gaps = 0
            for index, cell in enumerate(track):
                if board[cell] == EMPTY:
                    gaps += rules.closing == "pack" or cell in pair
                elif gaps:
                    moved[cell] = track[index - gaps]
        landed = {target: board[source] for source, target in moved.items()}
        board = board.edited(dict.fromkeys(moved, EMPTY) | landed)
        slides += moved.items()
    return replace(board, moves=board.moves + 1), slides


def play(board: Board, pair: Pair, rules: Rules) -> Board:
    return play_and_watch(board, pair, rules)[0]


def moves_of(board: Board, answer: str | None, moves: Iterable[Move] | None) -> list[Pair]:
    """A solved board's moves, from its result."""
    if moves is not None:
        return [((move.row1, move.column1), (move.row2, move.column2)) for move in moves]
    tiles = board.tiles()
    return [(a, b) for a, b in (tiles[TILE_SYMBOLS.index(letter) + 1] for letter in answer or "")]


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


def solve_in_order(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that `has_order`."""
    tiles = board.tiles()

    def rounds(how_many: int | None) -> Iterator[tuple[list[int], int]]:
        """The kinds that each round removes, at most `how_many`, and how many were free."""
        now, left = board, dict(tiles)
        while free := [kind for kind, (a, b) in left.items() if open_route(now, a, b, rules)]:
            yield free[:how_many], len(free)
            now = now.without(cell for kind in free[:how_many] for cell in left.pop(kind))

    steps, waves = list(rounds(1)), list(rounds(None))
    order = "".join(TILE_SYMBOLS[kind - 1] for (kind,), _ in steps)
    stuck = "".join(TILE_SYMBOLS[kind - 1] for kind in tiles if TILE_SYMBOLS[kind - 1] not in order)
    return {
        "status": "impossible" if stuck else "solved",
        "solvable": not stuck,
        "answer": NO_ANSWER if stuck else order,
        **measurements(board, rules),
        "cleared": len(order),
        "stuck": stuck,
        "forced_moves": sum(free == 1 for _, free in steps),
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
    seen, waiting = {board}, [board]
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
