"""The steps that clear a board, or the reason that none do."""

from dataclasses import replace

from sichuan.core.proofs import reference
from sichuan.core.proofs.reference import Pair
from sichuan.schemas.board import EMPTY, ROCK, TILE_SYMBOLS, Board, in_a_sentence
from sichuan.schemas.explanation import BlockedRoute, Reason, Step
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules, is_monotone

_Blockers = dict[int, list[set[int]]]  # for each pair, the kinds on each route that has no wall


def steps_of(board: Board, result: Result, rules: Rules) -> tuple[Step, ...]:
    steps = []
    for pair in reference.moves_of(board, result.answer, result.moves):
        route = reference.open_route(board, *pair, rules)
        assert route, "the core made a move that the reference refuses"
        tile = board.symbol(board[pair[0]])
        after, slides = reference.play_and_watch(board, pair, rules)
        thawed = sorted(board.ice - after.ice)
        steps.append(Step(tile, pair, route, tuple(slides), tuple(thawed)))
        board = after
    return tuple(steps)


def reason_for(board: Board, result: Result, rules: Rules) -> Reason:
    """Why an impossible board is so."""
    tiles = board.tiles()
    has_more_copies = any(len(cells) > 2 for cells in tiles.values())
    if not is_monotone(rules) or board.ice or has_more_copies:
        if not result.opening_moves:
            return Reason("no_solution", "no move is possible on the opening board")
        return Reason("no_solution", "every way of playing ends with tiles that cannot be joined")
    if result.stuck:
        tiles = {k: cells for k, cells in tiles.items() if TILE_SYMBOLS[k - 1] in result.stuck}
    pairs = {kind: (a, b) for kind, (a, b) in tiles.items()}
    return _why_stuck(replace(board, rows=board.kinds()), pairs, rules)


def _why_stuck(board: Board, pairs: dict[int, Pair], rules: Rules) -> Reason:
    """The first pair that walls keep apart, or else the fewest pairs that block each other."""
    blockers: _Blockers = {}
    for kind, pair in pairs.items():
        blockers[kind] = _kinds_on_routes(board, pair, rules)
        if not blockers[kind]:
            return _walled(board, kind, pair, rules)
    knot = _stuck_among(set(pairs), blockers)
    for kind in sorted(knot, reverse=True):
        knot = _stuck_among(knot - {kind}, blockers) or knot
    return _deadlock(board, {kind: pairs[kind] for kind in sorted(knot)}, rules)


def _kinds_on_routes(board: Board, pair: Pair, rules: Rules) -> list[set[int]]:
    """What stands on each of a pair's routes that no wall or rock closes."""
    unwalled = []
    for route in reference.routes(board, *pair, rules):
        held = {board[cell] for cell in reference.obstacles(board, route)}
        if all(each > EMPTY for each in held):
            unwalled.append(held)
    return unwalled


def _walled(board: Board, kind: int, pair: Pair, rules: Rules) -> Reason:
    routes = _blocked_routes(board, kind, pair, set(), rules)
    if not routes:
        why = "needs a bend"
    elif any(board[blocked.cell] == ROCK for blocked in routes):
        why = "crosses a wall or a rock"
    else:
        why = "crosses a wall"
    tile = board.symbol(kind)
    message = f"every route between the two {tile} tiles {why}"
    return Reason("walled", message, (tile,), pair, routes)


def _deadlock(board: Board, knot: dict[int, Pair], rules: Rules) -> Reason:
    names = tuple(map(board.symbol, knot))
    cells = tuple(cell for pair in knot.values() for cell in pair)
    blocked: list[BlockedRoute] = []
    for kind, pair in knot.items():
        blocked += _blocked_routes(board, kind, pair, set(knot), rules)
    message = f"{in_a_sentence(names, len(names))} block each other"
    return Reason("deadlock", message, names, cells, tuple(blocked))


def _stuck_among(kinds: set[int], blockers: _Blockers) -> set[int]:
    """What stays of these pairs when they are alone on the board."""
    while free := {kind for kind in kinds if any(map(kinds.isdisjoint, blockers[kind]))}:
        kinds = kinds - free
    return kinds


def _blocked_routes(
    board: Board, kind: int, pair: Pair, knot: set[int], rules: Rules
) -> tuple[BlockedRoute, ...]:
    """Each route of a pair, with the first wall, rock or tile of the knot that stands on it."""
    blocked = []
    for route in reference.routes(board, *pair, rules):
        obstacles = reference.obstacles(board, route)
        cell = next(cell for cell in obstacles if board[cell] < EMPTY or board[cell] in knot)
        blocked.append(BlockedRoute(board.symbol(kind), route, board.symbol(board[cell]), cell))
    return tuple(blocked)
