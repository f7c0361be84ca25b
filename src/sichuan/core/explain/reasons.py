"""The steps that clear a board, or the reason that none do."""

from dataclasses import replace

from sichuan.core.proofs import reference
from sichuan.core.proofs.reference import Pair
from sichuan.schemas.board import EMPTY, ROCK, TILE_SYMBOLS, Board, listed
from sichuan.schemas.explanation import BlockedRoute, Reason, Step
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules, is_monotone


def steps_of(board: Board, result: Result, rules: Rules) -> tuple[Step, ...]:
    steps = []
    for pair in reference.moves_of(board, result.answer, result.moves):
        route = reference.open_route(board, *pair, rules)
        assert route, "the core made a move that the reference refuses"
        tile = board.symbol(board[pair[0]])
        frozen, (board, slides) = board.ice, reference.play_and_watch(board, pair, rules)
        steps.append(Step(tile, pair, route, tuple(slides), tuple(sorted(frozen - board.ice))))
    return tuple(steps)


def reason_for(board: Board, result: Result, rules: Rules) -> Reason:
    """Why an impossible board is so."""
    tiles, board = board.tiles(), replace(board, rows=board.kinds())
    if not is_monotone(rules) or board.ice or any(len(cells) > 2 for cells in tiles.values()):
        if not result.opening_moves:
            return Reason("no_solution", "no move is possible on the opening board")
        return Reason("no_solution", "every way of playing ends with tiles that cannot be joined")
    if result.stuck:
        tiles = {k: cells for k, cells in tiles.items() if TILE_SYMBOLS[k - 1] in result.stuck}

    # For each pair, what stands on each of its routes that no wall closes.
    blockers: dict[int, list[set[int]]] = {}
    for kind, (a, b) in tiles.items():
        held = (
            {board[c] for c in reference.obstacles(board, r)}
            for r in reference.routes(board, a, b, rules)
        )
        blockers[kind] = [route for route in held if min(route, default=EMPTY) >= EMPTY]
        if not blockers[kind]:
            routes = _blocked_routes(board, kind, (a, b), set(), rules)
            tile = board.symbol(kind)
            rock = " or a rock" * any(board[blocked.cell] == ROCK for blocked in routes)
            why = f"crosses a wall{rock}" if routes else "needs a bend"
            return Reason(
                "walled", f"every route between the two {tile} tiles {why}", (tile,), (a, b), routes
            )

    knot = _stuck_among(set(tiles), blockers)
    for kind in sorted(knot, reverse=True):
        knot = _stuck_among(knot - {kind}, blockers) or knot
    names = tuple(board.symbol(kind) for kind in sorted(knot))
    pairs = {kind: (tiles[kind][0], tiles[kind][1]) for kind in sorted(knot)}
    cells = tuple(cell for pair in pairs.values() for cell in pair)
    blocked = (r for k, pair in pairs.items() for r in _blocked_routes(board, k, pair, knot, rules))
    message = f"{listed(names, len(names))} block each other"
    return Reason("deadlock", message, names, cells, tuple(blocked))


def _stuck_among(kinds: set[int], blockers: dict[int, list[set[int]]]) -> set[int]:
    """What stays of these pairs when they are alone on the board."""
    while free := {kind for kind in kinds if any(map(kinds.isdisjoint, blockers[kind]))}:
        kinds = kinds - free
    return kinds


def _blocked_routes(
    board: Board, kind: int, pair: Pair, knot: set[int], rules: Rules
) -> tuple[BlockedRoute, ...]:
    blocked = []
    for route in reference.routes(board, *pair, rules):
        cell = next(
            c for c in reference.obstacles(board, route) if board[c] < EMPTY or board[c] in knot
        )
        blocked.append(BlockedRoute(board.symbol(kind), route, board.symbol(board[cell]), cell))
    return tuple(blocked)
