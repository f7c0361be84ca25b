"""A position under any rules: its tiles, and whether a route joins two of them.

Rows and columns count from 1 here, inside a ring that is empty or walled as the rules say. The
board is turned so that gravity, if there is any, points down. Tiles are numbered kind by kind.
"""

import numpy as np

from sichuan.core.boards import faults
from sichuan.core.boards.faults import record
from sichuan.core.native.intrinsics import bit_length, signed
from sichuan.core.native.jit import Pointer, Record, routine, step
from sichuan.core.native.memory import blank, layout
from sichuan.schemas.board import EMPTY, MAX_KINDS, MAX_SIDE, WALL
from sichuan.schemas.rules import GRAVITIES, Rules

TILES = MAX_SIDE * MAX_SIDE
LINES = MAX_SIDE + 2
NO_GRAVITY, _DOWN, _UP, _LEFT, _RIGHT = range(len(GRAVITIES))
_WIDEST_BITBOARD = 61  # with its ring, a line then fits the positive bits of a word

GAME = layout(
    bends=np.int64,
    outside=np.bool_,
    pairs_only=np.bool_,
    gravity=np.int64,
    budget=np.int64,
    steps=np.int64,
    chance=np.int64,  # the state of the random numbers for dealing
    height=np.int64,
    width=np.int64,
    large=np.bool_,  # too large for bitboards, so routes are walked
    # The cell at (row, column) is cell `origin + row * row_step + column * column_step` as given.
    origin=np.int64,
    row_step=np.int64,
    column_step=np.int64,
    kinds=np.int64,
    tiles=np.int64,
    walls=np.int64,
    left=np.int64,  # tiles on the board now
    moves=np.int64,
    value=(np.int32, MAX_KINDS + 1),  # per kind, in rising order: its number as given
    first=(np.uint16, MAX_KINDS + 2),  # per kind: its first tile
    left_of=(np.uint16, MAX_KINDS + 1),  # per kind: its tiles on the board now
    row_bits=(np.int64, LINES),
    column_bits=(np.int64, LINES),
    grid=(np.int16, (LINES, LINES)),  # EMPTY, WALL, or a tile's number plus 1
    # The grid by kinds, for vectors: 0 if empty, else the kind plus 1. A wall may look like a tile.
    faces=(np.uint8, (LINES, LINES)),
    opening=(np.int16, (LINES, LINES)),
    kind=(np.uint8, TILES),
    row=(np.uint8, TILES),
    column=(np.uint8, TILES),
    present=(np.uint8, TILES),
    reach=(np.int64, (TILES, 2)),  # per tile: the columns, and the rows, that it can slide to
    played=(np.uint16, TILES),  # the cells of the moves so far, as given, two to a move
    drawn=(np.int64, 1),  # the rank of a move drawn at random
    listed=(np.uint16, TILES),  # room for lists of tiles
    listed_of=(np.uint16, MAX_KINDS + 1),  # per kind: where its list ends
)


def new_game(rules: Rules) -> Record:
    game = blank(GAME)
    game["bends"], game["outside"], game["budget"] = rules.bends, rules.outside, rules.budget
    game["pairs_only"], game["gravity"] = rules.copies == 2, GRAVITIES.index(rules.gravity)
    return game


@routine
def load(game: Record, cells: Pointer, height: int, width: int, fault: Record) -> None:
    """Set up a board of numbers, or record its first fault."""
    _count_kinds(game, cells, height * width, width, fault)
    if not fault.cause:
        _check_pairs(game, cells, height * width, width, fault)
    if not fault.cause:
        set_up(game, cells, height, width)


@step
def _rank(game: Record, value: int) -> int:
    low, high = 0, game.kinds
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if game.value[middle] < value else (low, middle)
    return low


@step
def _count_kinds(game: Record, cells: Pointer, size: int, width: int, fault: Record) -> None:
    game.kinds = game.walls = 0
    for cell in range(size):
        held = cells[cell]
        game.walls += held == WALL
        if held < WALL and not fault.cause:
            record(fault, faults.BAD_NUMBER, cell // width, cell % width, held, 0)
        if held <= EMPTY:
            continue
        kind = _rank(game, held)
        if kind == game.kinds or game.value[kind] != held:
            if game.kinds == MAX_KINDS:
                record(fault, faults.TOO_MANY_KINDS, cell // width, cell % width, 0, 0)
                return
            for later in range(game.kinds, kind, -1):
                game.value[later] = game.value[later - 1]
                game.left_of[later] = game.left_of[later - 1]
            game.value[kind], game.left_of[kind] = held, 0
            game.kinds += 1
        game.left_of[kind] += 1


@step
def _check_pairs(game: Record, cells: Pointer, size: int, width: int, fault: Record) -> None:
    if not game.kinds:
        record(fault, faults.NO_TILES, 0, 0, 0, 0)
    for kind in range(game.kinds):
        count, value = game.left_of[kind], game.value[kind]
        if count % 2 or (game.pairs_only and count > 2 and not fault.cause):
            cell = 0
            while cell < size and cells[cell] != value:
                cell += 1
            record(fault, faults.UNPAIRED, cell // width, cell % width, value, count)
            if count % 2:
                return


@routine
def set_up(game: Record, cells: Pointer, height: int, width: int) -> None:
    """Lay out a board whose kinds have been counted."""
    sideways = game.gravity >= _LEFT
    game.height, game.width = (width, height) if sideways else (height, width)
    game.row_step, game.column_step = (1, width) if sideways else (width, 1)
    game.origin = -game.row_step - game.column_step
    if game.gravity == _UP or game.gravity == _LEFT:
        game.origin += (game.height + 1) * game.row_step
        game.row_step = -game.row_step
    game.large = max(height, width) > _WIDEST_BITBOARD

    game.first[0] = 0
    for kind in range(game.kinds):
        game.first[kind + 1] = game.first[kind] + game.left_of[kind]
        game.left_of[kind] = 0
    game.tiles = game.first[game.kinds]
    for row in range(game.height + 2):
        for column in range(game.width + 2):
            held = EMPTY if game.outside else WALL
            if 0 < row <= game.height and 0 < column <= game.width:
                held = cells[given_cell(game, row, column)]
            if held > EMPTY:
                kind = _rank(game, held)
                game.left_of[kind] += 1
                held = signed(game.first[kind] + game.left_of[kind])
                game.kind[held - 1] = kind
            game.opening[row, column] = held
    restart(game)


@routine
def restart(game: Record) -> None:
    """Go back to the opening position."""
    game.left = game.moves = 0
    for kind in range(game.kinds):
        game.left_of[kind] = 0
    for row in range(game.height + 2):
        game.row_bits[row] = -1 << ((game.width + 2) & 63)
    for column in range(game.width + 2):
        game.column_bits[column] = -1 << ((game.height + 2) & 63)
    for row in range(game.height + 2):
        for column in range(game.width + 2):
            held = game.grid[row, column] = game.opening[row, column]
            game.faces[row, column] = held
            if held == WALL:
                toggle(game, row, column)
            elif held != EMPTY:
                game.row[held - 1], game.column[held - 1] = row, column
                put_back(game, held - 1)


@step
def given_cell(game: Record, row: int, column: int) -> int:
    return game.origin + row * game.row_step + column * game.column_step


@step
def tiles_of(game: Record, kind: int) -> tuple[int, int]:
    return signed(game.first[kind]), signed(game.first[kind + 1])


@step
def place_of(game: Record, tile: int) -> tuple[int, int]:
    return signed(game.row[tile]), signed(game.column[tile])


@step
def toggle(game: Record, row: int, column: int) -> None:
    game.row_bits[row] ^= 1 << (column & 63)
    game.column_bits[column] ^= 1 << (row & 63)


@step
def take(game: Record, tile: int) -> None:
    """Lift a tile off the board. It remembers its cell."""
    row, column = place_of(game, tile)
    toggle(game, row, column)
    game.grid[row, column] = game.faces[row, column] = EMPTY
    game.present[tile] = False
    game.left_of[game.kind[tile]] -= 1
    game.left -= 1


@step
def put_back(game: Record, tile: int) -> None:
    row, column = place_of(game, tile)
    toggle(game, row, column)
    game.grid[row, column], game.faces[row, column] = tile + 1, game.kind[tile] + 1
    game.present[tile] = True
    game.left_of[game.kind[tile]] += 1
    game.left += 1


@step
def note_move(game: Record, a: int, b: int) -> None:
    first = given_cell(game, *place_of(game, a))
    second = given_cell(game, *place_of(game, b))
    game.played[2 * game.moves] = min(first, second)
    game.played[2 * game.moves + 1] = max(first, second)
    game.moves += 1


@step
def _free_run(line: int, position: int) -> int:
    """The bits round `position`, itself included, up to the nearest occupied one on each side."""
    after, before = line & (-2 << position), line & ~(-1 << position)
    return ((after & -after) - 1) & (-1 << bit_length(before))


@step
def look(game: Record, tile: int) -> None:
    """Note how far a tile can slide. `joined` needs this for both tiles."""
    row, column = place_of(game, tile)
    game.reach[tile, 0] = _free_run(game.row_bits[row], column & 63)
    game.reach[tile, 1] = _free_run(game.column_bits[column], row & 63)


@step
def joined(game: Record, a: int, b: int) -> bool:
    """Whether a route joins two tiles: both slide one way, and a straight line crosses between."""
    columns = game.reach[a, 0] & game.reach[b, 0]
    rows = game.reach[a, 1] & game.reach[b, 1]
    if not (columns | rows | game.large):
        return False
    return _crossing(game, a, b, columns, rows)


@routine
def _crossing(game: Record, a: int, b: int, columns: int, rows: int) -> bool:
    (r1, c1), (r2, c2) = place_of(game, a), place_of(game, b)
    if game.bends == 0 and r1 != r2 and c1 != c2:
        return False
    if game.large:
        return _walk(game, r1, c1, r2, c2, False) or _walk(game, c1, r1, c2, r2, True)
    if game.bends < 2:
        columns &= 1 << c1 | 1 << c2
        rows &= 1 << r1 | 1 << r2
    if columns and r1 != r2:
        for row in range(min(r1, r2) + 1, max(r1, r2)):
            columns &= ~game.row_bits[row]
        if columns:
            return True
    if rows and c1 != c2:
        for column in range(min(c1, c2) + 1, max(c1, c2)):
            rows &= ~game.column_bits[column]
        return rows != 0
    return False


@step
def _is_free(game: Record, line: int, place: int, turned: bool) -> bool:
    return (game.grid[place, line] if turned else game.grid[line, place]) == EMPTY


@routine
def _walk(game: Record, line1: int, place1: int, line2: int, place2: int, turned: bool) -> bool:
    """`_crossing` cell by cell. The tiles slide along rows, or along columns if `turned`."""
    if line1 == line2:
        return False
    low, high = 0, (game.height if turned else game.width) + 1
    for line, place in ((line1, place1), (line2, place2)):
        start = stop = place
        while start > low and _is_free(game, line, start - 1, turned):
            start -= 1
        while stop < high and _is_free(game, line, stop + 1, turned):
            stop += 1
        low, high = max(low, start), min(high, stop)
    for place in range(low, high + 1):
        if game.bends == 2 or place in (place1, place2):
            line = min(line1, line2) + 1
            while line < max(line1, line2) and _is_free(game, line, place, turned):
                line += 1
            if line == max(line1, line2):
                return True
    return False
