"""From a board of numbers to a position, or to its first fault."""

from sichuan.core.boards import faults
from sichuan.core.boards.faults import record_fault
from sichuan.core.boards.position import cell_words, flip, restart
from sichuan.core.boards.programs import MAP_HEIGHT, MAP_WIDTH, load_rules
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.schemas.board import EMPTY, MAX_KINDS, ROCK, VACATED, WALL

_WIDEST_BITBOARD = 61  # with its ring, a line then fits the positive bits of a word
_FROZEN, _VACATED = ord("1"), ord(VACATED)


@routine
def check_board(
    position: Struct, program: Pointer, cells: Pointer, shape: Struct, fault: Struct
) -> None:
    """Take a board's rules and count its kinds, or record its first fault."""
    width = signed(shape.width)
    size = shape.height * width
    load_rules(position, program)
    _count_kinds(position, cells, size, width, fault)
    if fault.cause:
        return
    map_height, map_width = program[MAP_HEIGHT], program[MAP_WIDTH]
    if map_height and (map_height != shape.height or map_width != width):
        record_fault(fault, faults.WRONG_ARROWS, shape.height, width, map_height, map_width)
    else:
        _check_pairs(position, cells, size, width, fault)


@routine
def _rank(position: Struct, value: int) -> int:
    """The kind that a tile's number has, or would have, among those counted so far."""
    low, high = 0, position.kinds
    while low < high:
        middle = (low + high) >> 1
        if position.value[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _count_kinds(position: Struct, cells: Pointer, size: int, width: int, fault: Struct) -> None:
    position.kinds = position.walls = has_rocks = 0
    for cell in range(size):
        held = signed(cells[cell])
        position.walls += held == WALL
        if held == ROCK and position.allows_rocks:
            has_rocks = 1
        elif not WALL <= held <= position.highest:
            if not fault.cause:
                record_fault(
                    fault, faults.BAD_NUMBER, cell // width, cell % width, held, held > EMPTY
                )
        elif held > EMPTY:
            _count_tile(position, held)
        if position.kinds + has_rocks > MAX_KINDS:
            record_fault(fault, faults.TOO_MANY_KINDS, cell // width, cell % width, 0, 0)
            return


@inline
def _count_tile(position: Struct, value: int) -> None:
    """Count one tile. A new kind is put in its place among the others."""
    kind = _rank(position, value)
    if kind == position.kinds or position.value[kind] != value:
        for later in range(position.kinds, kind, -1):
            position.value[later] = position.value[later - 1]
            position.left_of[later] = position.left_of[later - 1]
        position.value[kind] = value
        position.left_of[kind] = 0
        position.kinds += 1
    position.left_of[kind] += 1


@inline
def _check_pairs(position: Struct, cells: Pointer, size: int, width: int, fault: Struct) -> None:
    """Record the first kind of an odd count or, if there is none, the first of too many copies."""
    if not position.kinds:
        record_fault(fault, faults.NO_TILES, 0, 0, 0, 0)
    for kind in range(position.kinds):
        count = position.left_of[kind]
        value = position.value[kind]
        if count % 2 or (position.pairs_only and count > 2 and not fault.cause):
            cell = 0
            while cell < size and cells[cell] != value:
                cell += 1
            record_fault(fault, faults.UNPAIRED, cell // width, cell % width, value, count)
            if count % 2:
                return


@routine
def set_up(
    position: Struct, cells: Pointer, height: int, width: int, ice: Pointer, is_iced: bool
) -> None:
    """Lay out a board whose kinds have been counted. `ice` has a "1" for each frozen cell."""
    position.height, position.width = height, width
    position.stride = width + 2
    position.cells = (height + 2) * (width + 2)
    position.large = max(height, width) > _WIDEST_BITBOARD
    position.has_ice = False
    position.first[0] = 0
    for kind in range(position.kinds):
        position.first[kind + 1] = position.first[kind] + position.left_of[kind]
        position.left_of[kind] = 0
    position.tiles = position.first[position.kinds]
    for word in range(cell_words(position)):
        position.fixed_at_opening[word] = 0
    for cell in range(position.cells, 64 * cell_words(position)):
        position.faces[cell] = EMPTY
    _lay_opening(position, cells, height, width, ice, is_iced)
    # One pass keeps the order of each track. But a cycle, a second pass and a thaw all make a
    # tile's place depend on when each of the others left.
    position.is_fixed_by_set = position.passes == position.cycle == 1 and not position.has_ice
    restart(position)


@inline
def _lay_opening(
    position: Struct, cells: Pointer, height: int, width: int, ice: Pointer, is_iced: bool
) -> None:
    """Put the given cells inside their ring, and number the tiles."""
    cell = given = 0
    for row in range(height + 2):
        for column in range(width + 2):
            held = EMPTY if position.outside else WALL
            mark = 0
            if 0 < row <= height and 0 < column <= width:
                held = cells[given]
                mark = signed(ice[given]) if is_iced else 0
                given += 1
            is_frozen = held > EMPTY and mark == _FROZEN
            position.is_hole[cell] = held == EMPTY and mark != _VACATED
            if held > EMPTY:
                kind = _rank(position, held)
                position.left_of[kind] += 1
                held = signed(position.first[kind] + position.left_of[kind])
                position.kind[held - 1] = kind
            if held == WALL or is_frozen:
                flip(position.fixed_at_opening, cell)
            position.has_ice |= is_frozen
            position.opening[cell] = held
            position.row_of[cell], position.column_of[cell] = row, column
            cell += 1
