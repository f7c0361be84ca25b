"""A batch of boards as the searches take it: cells as numbers, with their ice and rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.checks import byte_legend, record_wrong_size
from sichuan.core.boards.loading import check_board, set_up
from sichuan.core.boards.programs import program_of
from sichuan.core.boards.shapes import Bytes, Records, Shapes, bytes_of, offsets_of
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, Struct, inline, kernel
from sichuan.core.native.memory import read_only, scratch
from sichuan.schemas.board import group_kinds, ice_fits
from sichuan.schemas.jobs.chunks import BoardRules

Int32s = NDArray[np.int32]
NO_ICE = -1


class Boards(NamedTuple):
    """The boards of a batch, in flat arrays that a kernel can take."""

    cells: Int32s
    shapes: Records  # per board: its size, and where it starts in `cells`
    programs: Bytes
    program_at: Int32s  # per board: where its rules start in `programs`
    ice: Bytes
    ice_at: Int32s  # per board: where it starts in `ice`, or NO_ICE


def flatten_boards(
    measured: Shapes, case_sensitive: bool, rules: BoardRules, ice: pa.Array | None
) -> Boards:
    programs = pa.array([program_of(each, rules.rocks) for each in rules.distinct], pa.binary())
    ice_cells, ice_at = _flatten_ice(measured.shapes, ice)
    return Boards(
        cells=as_kinds(measured.cells, case_sensitive, rules.distinct[0].group, rules.rocks),
        shapes=measured.shapes,
        programs=bytes_of(programs),
        program_at=offsets_of(programs).take(rules.indices),
        ice=read_only(ice_cells),
        ice_at=ice_at,
    )


def as_kinds(
    cells: Bytes | Int32s, case_sensitive: bool, groups: Sequence[str], rocks: bool
) -> Int32s:
    """Cells as numbers, with all the tiles of a group as one kind."""
    numbered = cells.dtype != np.uint8
    if numbered:
        kinds = np.asarray(cells, np.int32)
    else:
        kinds = scratch(len(cells), np.int32)
        _look_up(read_only(cells), byte_legend(case_sensitive, rocks), kinds)
    for face, kind in group_kinds(groups, numbered, case_sensitive).items():
        kinds = np.where(kinds == face, np.int32(kind), kinds)
    return read_only(kinds)


@kernel
def _look_up(symbols: Bytes, legend: Int32s, numbers: Int32s) -> None:
    """NumPy's `take` would first copy each symbol into eight bytes."""
    for index in range(len(symbols)):
        numbers[index] = legend[symbols[index]]


def _flatten_ice(shapes: Records, ice: pa.Array | None) -> tuple[Bytes, Int32s]:
    """The ice of all the boards, and where each board's starts."""
    nowhere = np.full(len(shapes), NO_ICE, np.int32)
    if ice is None:
        return np.zeros(1, np.uint8), nowhere
    starts = offsets_of(ice.values).take(offsets_of(ice)[:-1])
    return bytes_of(ice.values), np.where(_ice_fits(shapes, ice), starts, nowhere)


def _ice_sizes(ice: pa.Array) -> tuple[Int32s, Int32s]:
    """For each board, how many rows its ice has, and how many cells."""
    return np.diff(offsets_of(ice)), np.diff(offsets_of(ice.values).take(offsets_of(ice)))


def _ice_fits(shapes: Records, ice: pa.Array) -> NDArray[np.bool_]:
    height = shapes["height"].astype(np.int32)
    return ice_fits(*_ice_sizes(ice), height, height * shapes["width"])


def check_ice(measured: Shapes, ice: pa.Array) -> None:
    """Fault the boards whose ice is of another size."""
    rows, cells = _ice_sizes(ice)
    wrong = (cells > 0) & ~_ice_fits(measured.shapes, ice)
    sizes = {
        "row": measured.shapes["height"],
        "column": measured.shapes["width"],
        "value": rows,
        "count": cells // np.maximum(rows, 1),
    }
    record_wrong_size(measured, wrong, faults.WRONG_ICE, sizes)


@inline
def program_for(boards: Boards, board: int) -> Pointer:
    return pointer(boards.programs, boards.program_at[board])


@inline
def load_board(position: Struct, boards: Boards, board: int, fault: Struct) -> None:
    """Set up one of the boards, or record its first fault."""
    shape = boards.shapes[board]
    cells = pointer(boards.cells, shape.start)
    check_board(position, program_for(boards, board), cells, shape, fault)
    if not fault.cause:
        ice_at = boards.ice_at[board]
        ice = pointer(boards.ice, ice_at)
        set_up(position, cells, signed(shape.height), signed(shape.width), ice, ice_at != NO_ICE)
