"""Making and unmaking a whole move: remove the pair, thaw, and shift."""

from sichuan.core.boards.moves import move_of, tiles_in
from sichuan.core.boards.position import (
    CELLS,
    CHANGES,
    cell_of,
    flip,
    held_at,
    is_fixed,
    remove_pair,
    restart,
    restore_pair,
    toggle_occupied,
)
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.schemas.board import EMPTY

_THAWED = 0  # in the log, in place of the cell that a piece slid to


@routine
def play(position: Struct, move: int) -> None:
    position.changes_before[position.moves] = before = position.changes
    a, b = tiles_in(move)
    remove_pair(position, a, b)
    flip(position.gone, a)
    flip(position.gone, b)
    first, second = cell_of(position, a), cell_of(position, b)
    if position.has_ice:
        _thaw_round(position, first)
        _thaw_round(position, second)
    _shift(position, first, second)
    position.work += 2 + position.changes - before


@inline
def _shift(position: Struct, first: int, second: int) -> None:
    """Make the passes whose turn it is, after a move has emptied these two cells."""
    # The opening may have gaps anywhere. Once a single pass has packed it, only moves make gaps.
    is_packed = position.is_fixed_by_set and position.moves > 1
    for index in range(position.passes):
        if position.cycle == 1 or position.shift_of[index] == (position.moves - 1) % position.cycle:
            arrows = pointer(position.arrows, index * CELLS)
            is_behind = (second - first) * arrows[first] > 0
            rear, front = (first, second) if is_behind else (second, first)
            if position.by_steps or is_packed:
                _step_up(position, arrows, rear)
                _step_up(position, arrows, front)
            else:
                _pack_tracks(position, arrows)


@routine
def unplay(position: Struct) -> None:
    """Take back the last `play`."""
    last = position.moves - 1
    before = position.changes_before[last]
    position.oldest_change = max(position.oldest_change, position.changes - CHANGES)
    if before < position.oldest_change:
        _replay(position, last)
        return
    position.work += 2 + position.changes - before
    while position.changes > before:
        position.changes -= 1
        change = signed(pointer(position.log, 0)[position.changes & (CHANGES - 1)])
        source, target = change >> 16, change & 0xFFFF
        if target == _THAWED:
            flip(position.fixed, source)
        else:
            _move_piece(position, target, source)
    flip(position.gone, position.played[2 * last])
    flip(position.gone, position.played[2 * last + 1])
    restore_pair(position)


@inline
def _replay(position: Struct, moves: int) -> None:
    """Make the first so many moves again from the opening, where the log is too short to undo."""
    restart(position)
    for index in range(moves):
        play(position, move_made(position, index))


@inline
def move_made(position: Struct, index: int) -> int:
    return move_of(position.played[2 * index], position.played[2 * index + 1])


@inline
def _log_change(position: Struct, source: int, target: int) -> None:
    pointer(position.log, 0)[position.changes & (CHANGES - 1)] = source << 16 | target
    position.changes += 1


@routine
def _thaw_round(position: Struct, cell: int) -> None:
    for beside in (cell - 1, cell + 1, cell - position.stride, cell + position.stride):
        if held_at(position, beside) > EMPTY and is_fixed(position, beside):
            flip(position.fixed, beside)
            _log_change(position, beside, _THAWED)


@inline
def _move_piece(position: Struct, source: int, target: int) -> None:
    grid = pointer(position.grid, 0)
    faces = pointer(position.faces, 0)
    held = held_at(position, source)
    grid[target] = held
    faces[target] = faces[source]
    grid[source] = faces[source] = EMPTY
    if held > EMPTY:
        pointer(position.cell, 0)[held - 1] = target
    toggle_occupied(position, source)
    toggle_occupied(position, target)


@inline
def is_skipped(position: Struct, cell: int) -> bool:
    return position.skips_holes and position.is_hole[cell] != 0


@inline
def _behind(position: Struct, arrows: Pointer, cell: int) -> int:
    """The cell behind one that is no hole, or has an arrow, past the holes that are skipped."""
    arrow = signed(arrows[cell])
    cell -= arrow
    while is_skipped(position, cell) and arrows[cell] == arrow:
        cell -= arrow
    return cell


@inline
def _step_up(position: Struct, arrows: Pointer, gap: int) -> None:
    """Move each piece that is behind a cell in its track on by one."""
    arrow = signed(arrows[gap])
    while arrow:
        cell = _behind(position, arrows, gap)
        if arrows[cell] != arrow or is_fixed(position, cell):
            return
        if held_at(position, cell) != EMPTY:
            _move_piece(position, cell, gap)
            _log_change(position, cell, gap)
        elif not position.by_steps:  # the track is packed, so the rest of it is empty too
            return
        gap = cell


@routine
def _pack_tracks(position: Struct, arrows: Pointer) -> None:
    """Slide every piece as far along its track as it can go."""
    position.work += position.cells >> 1
    for start in range(position.cells):
        arrow = signed(arrows[start])
        if arrow and arrows[start + arrow] != arrow:
            _pack_track(position, arrows, start)


@inline
def _pack_track(position: Struct, arrows: Pointer, start: int) -> None:
    arrow = signed(arrows[start])
    cell = head = _behind(position, arrows, start) if is_skipped(position, start) else start
    while arrows[cell] == arrow:
        if is_fixed(position, cell):
            head = _behind(position, arrows, cell)
        elif held_at(position, cell) != EMPTY:
            if cell != head:
                _move_piece(position, cell, head)
                _log_change(position, cell, head)
            head = _behind(position, arrows, head)
        cell -= arrow


@inline
def is_tail(position: Struct, tile: int) -> bool:
    """Whether no piece stands straight behind a tile in the first pass."""
    arrows = pointer(position.arrows, 0)
    cell = cell_of(position, tile)
    arrow = signed(arrows[cell])
    behind = _behind(position, arrows, cell)
    is_last = (arrow == 0) | (arrows[behind] != arrow)
    return is_last | (held_at(position, behind) == EMPTY) | is_fixed(position, behind)
