"""The plain, slow solver that the kernels are held to. It walks every route, cell by cell."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from typing import Any

from sichuan.schemas.board import (
    EMPTY,
    LETTERS,
    MAX_KINDS,
    MAX_SIDE,
    TILE_SYMBOLS,
    WALL,
    Board,
    Cell,
    StoredBoard,
    legend,
    split_rows,
)
from sichuan.schemas.results import NO_ANSWER, Move
from sichuan.schemas.rules import Rules, is_wide

Route = tuple[Cell, ...]  # its two ends, with its corners between them
Pair = tuple[Cell, Cell]


def error_of(
    stored: StoredBoard,
    rules: Rules,
    case_sensitive: bool = False,
    size: tuple[int | None, int | None] = (None, None),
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
    symbols = legend(case_sensitive)
    cells = [symbols.get(cell) if isinstance(cell, str) else cell for row in rows for cell in row]
    tiles = [cell for cell in cells if cell is not None and cell > EMPTY]
    if is_wide(rules) and len(set(tiles)) > MAX_KINDS:
        return "too_large"
    highest = 2**31 - 1 if is_wide(rules) else LETTERS
    if any(cell is None or not WALL <= cell <= highest for cell in cells):
        return "bad_character"
    if size[0] not in (None, len(rows)) or size[1] not in (None, len(rows[0])):
        return "size_mismatch"
    if not tiles:
        return "no_tiles"
    counts = [tiles.count(kind) for kind in set(tiles)]
    if any(count % 2 or (rules.copies == 2 and count != 2) for count in counts):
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
    if _is_buried(board, a, b) or _is_buried(board, b, a):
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


def falls(board: Board, rules: Rules) -> dict[Cell, Cell]:
    """Where gravity takes each tile that moves."""
    if rules.gravity == "none":
        return {}
    rows, columns = range(board.height), range(board.width)
    if rules.gravity in ("down", "up"):
        lines = [[(r, c) for r in rows] for c in columns]
    else:
        lines = [[(r, c) for c in columns] for r in rows]
    moved = {}
    for line in lines:
        gaps: list[Cell] = []
        for cell in reversed(line) if rules.gravity in ("down", "right") else line:
            if board[cell] == WALL:
                gaps = []
            elif board[cell] == EMPTY:
                gaps.append(cell)
            elif gaps:
                moved[cell] = gaps.pop(0)
                gaps.append(cell)
    return moved


def play_and_watch(board: Board, pair: Pair, rules: Rules) -> tuple[Board, dict[Cell, Cell]]:
    """The board after a move, and the falls that the move caused."""
    board = board.edited(dict.fromkeys(pair, EMPTY))
    moved = falls(board, rules)
    landed = {target: board[source] for source, target in moved.items()}
    return board.edited(dict.fromkeys(moved, EMPTY) | landed), moved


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
        if not (inside and a != b and board[a] == board[b] > 0 and open_route(board, a, b, rules)):
            return False
        board = play(board, (a, b), rules)
    return not board.tiles()


def has_order(board: Board, rules: Rules) -> bool:
    """Whether a board is letters in pairs without gravity, so that its answer is an order."""
    in_pairs = all(len(cells) == 2 for cells in board.tiles().values())
    return in_pairs and rules.gravity == "none" and board.is_lettered()


def solve_in_order(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that `has_order`."""
    tiles = board.tiles()

    def rounds(how_many: int | None) -> Iterator[tuple[list[int], int]]:
        """The kinds that each round removes, at most `how_many`, and how many were free."""
        now, left = board, dict(tiles)
        while free := [kind for kind, (a, b) in left.items() if open_route(now, a, b, rules)]:
            yield free[:how_many], len(free)
            now = now.edited({cell: EMPTY for kind in free[:how_many] for cell in left.pop(kind)})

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
        last_pairs = [pair for pair in moves if len(tiles[now[pair[0]]]) == 2]
        if last_pairs and rules.gravity == "none":
            moves = last_pairs[:1]  # it has to go some time, and going blocks nothing
        for after in (play(now, pair, rules) for pair in moves):
            if after not in seen:
                seen.add(after)
                waiting.append(after)
        if len(seen) > positions:
            return None
    return False
