"""The steps that clear a board, or the reason that none do."""

from collections.abc import Iterable, Mapping
from typing import Any

from sichuan.core.proofs import reference
from sichuan.core.proofs.reference import Pair
from sichuan.schemas.board import TILE_SYMBOLS, WALL, Board
from sichuan.schemas.explanation import BlockedRoute, Reason, Step
from sichuan.schemas.rules import Rules


def moves_of(board: Board, result: Mapping[str, Any]) -> list[Pair]:
    """A solved board's moves, from its result columns."""
    if result.get("moves") is not None:
        return [((m["row1"], m["column1"]), (m["row2"], m["column2"])) for m in result["moves"]]
    tiles = board.tiles()
    pairs = (tiles[TILE_SYMBOLS.index(letter) + 1] for letter in result["answer"])
    return [(first, second) for first, second in pairs]


def steps_of(board: Board, result: Mapping[str, Any], rules: Rules) -> tuple[Step, ...]:
    steps = []
    for pair in moves_of(board, result):
        route = reference.open_route(board, *pair, rules)
        assert route, "the core made a move that the reference refuses"
        tile = board.symbol(board[pair[0]])
        board, fallen = reference.play_and_watch(board, pair, rules)
        steps.append(Step(tile, pair, route, tuple(fallen.items())))
    return tuple(steps)


def reason_for(board: Board, result: Mapping[str, Any], rules: Rules) -> Reason:
    """Why an impossible board is so."""
    tiles = board.tiles()
    if rules.gravity != "none" or any(len(cells) > 2 for cells in tiles.values()):
        if not result["opening_moves"]:
            return Reason("no_solution", "no move is possible on the opening board")
        return Reason("no_solution", "every way of playing ends with tiles that cannot be joined")
    if result.get("stuck"):
        tiles = {
            kind: cells
            for kind, cells in tiles.items()
            if TILE_SYMBOLS[kind - 1] in result["stuck"]
        }

    # For each pair, what stands on each of its routes that no wall closes.
    blockers: dict[int, list[set[int]]] = {}
    for kind, (a, b) in tiles.items():
        held = (
            {board[c] for c in reference.obstacles(board, r)}
            for r in reference.routes(board, a, b, rules)
        )
        blockers[kind] = [route for route in held if WALL not in route]
        if not blockers[kind]:
            routes = _blocked_routes(board, kind, (a, b), set(), rules)
            tile = board.symbol(kind)
            why = "crosses a wall" if routes else "needs a bend"
            return Reason(
                "walled", f"every route between the two {tile} tiles {why}", (tile,), (a, b), routes
            )

    knot = _stuck_among(set(tiles), blockers)
    for kind in sorted(knot, reverse=True):
        knot = _stuck_among(knot - {kind}, blockers) or knot
    names = tuple(board.symbol(kind) for kind in sorted(knot))
    pairs = {kind: (tiles[kind][0], tiles[kind][1]) for kind in sorted(knot)}
    return Reason(
        "deadlock",
        f"{_listed(names)} block each other",
        names,
        tuple(cell for pair in pairs.values() for cell in pair),
        tuple(
            r
            for kind, pair in pairs.items()
            for r in _blocked_routes(board, kind, pair, knot, rules)
        ),
    )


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
            c for c in reference.obstacles(board, route) if board[c] == WALL or board[c] in knot
        )
        blocked.append(BlockedRoute(board.symbol(kind), route, board.symbol(board[cell]), cell))
    return tuple(blocked)


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}"
