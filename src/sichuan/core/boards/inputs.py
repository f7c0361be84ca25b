"""A batch of boards as the searches take it: cells as numbers, with their ice and rules."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.checks import byte_legend, overrule
from sichuan.core.boards.loading import check, set_up
from sichuan.core.boards.programs import program_of
from sichuan.core.boards.shapes import Bytes, Records, Shapes, bytes_of, offsets_of
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Record, inline
from sichuan.core.native.memory import frozen
from sichuan.schemas.board import group_kinds
from sichuan.schemas.chunks import BoardRules

Numbers = NDArray[np.int32]
NO_ICE = -1


class Boards(NamedTuple):
    """The cells of all the boards, their programs and their ice, and where each board's start."""

    cells: Numbers
    shapes: Records
    programs: Bytes
    program_at: Numbers
    ice: Bytes
    ice_at: Numbers


def boards_of(
    found: Shapes, case_sensitive: bool, rules: BoardRules, ice: pa.Array | None
) -> Boards:
    numbered = found.cells.dtype != np.uint8
    cells = found.cells if numbered else byte_legend(case_sensitive, rules.rocks).take(found.cells)
    for face, kind in group_kinds(rules.distinct[0].group, numbered, case_sensitive).items():
        cells = np.where(cells == face, np.int32(kind), cells)
    programs = pa.array([program_of(own, rules.rocks) for own in rules.distinct], pa.binary())
    frost, ice_at = np.zeros(1, np.uint8), np.full(len(found.shapes), NO_ICE, np.int32)
    if ice is not None:
        frost, starts = bytes_of(ice.values), offsets_of(ice.values).take(offsets_of(ice)[:-1])
        ice_at = np.where(_ice_fits(found.shapes, ice), starts, ice_at)
    at = offsets_of(programs).take(rules.indices)
    return Boards(frozen(cells), found.shapes, bytes_of(programs), at, frozen(frost), ice_at)


def _ice_sizes(ice: pa.Array) -> tuple[Numbers, Numbers]:
    """Its rows, and its cells."""
    return np.diff(offsets_of(ice)), np.diff(offsets_of(ice.values).take(offsets_of(ice)))


def _ice_fits(shapes: Records, ice: pa.Array) -> NDArray[np.bool_]:
    (rows, cells), height = _ice_sizes(ice), shapes["height"].astype(np.int32)
    return (cells == height * shapes["width"]) & ((rows == height) | (rows == 1) | (rows == cells))


def check_ice(found: Shapes, ice: pa.Array) -> None:
    """Fault the boards whose ice is of another size."""
    rows, cells = _ice_sizes(ice)
    wrong = (cells > 0) & ~_ice_fits(found.shapes, ice)
    sizes = {"row": found.shapes["height"], "column": found.shapes["width"], "value": rows}
    overrule(found, wrong, faults.WRONG_ICE, sizes | {"count": cells // np.maximum(rows, 1)})


@inline
def load(position: Record, boards: Boards, board: int, fault: Record) -> None:
    """Set up one of the boards, or record its first fault."""
    shape, ice_at = boards.shapes[board], boards.ice_at[board]
    cells, ice = pointer(boards.cells, shape.start), pointer(boards.ice, ice_at)
    check(position, pointer(boards.programs, boards.program_at[board]), cells, shape, fault)
    if not fault.cause:
        set_up(position, cells, signed(shape.height), signed(shape.width), ice, ice_at != NO_ICE)
