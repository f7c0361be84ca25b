"""Every Arrow form of a board column, turned into the three that the core takes.

`cells.read_board` says what each value means. Values that it would leave as they are, or only fold,
stay in Arrow. Any other goes through it by itself, so no row depends on its neighbours.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.forms import (
    cell_ends,
    ends_of,
    in_plain_types,
    nesting,
    offsets,
    to_int32,
)
from sichuan.inputs.boards.arrow.legends import translated
from sichuan.inputs.boards.arrow.tables import without_tensors
from sichuan.inputs.boards.cells import Parsed, parse_board
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_side
from sichuan.schemas.board import BAD_SIZE, MAX_SIDE, MAX_STORED, UNUSABLE, Rows
from sichuan.schemas.columns import (
    JOINED,
    NUMBERS,
    ROWS,
    by_form,
    decoded,
    defect_column,
    union_of_forms,
)
from sichuan.schemas.jobs.chunks import BOARD, DEFECT, NAMES
from sichuan.schemas.options import ReadOptions

Mask = NDArray[np.bool_]
Widths = NDArray[np.int64]  # at which each flat board is folded, and 0 for any other
Sizes = tuple[pa.Array, pa.Array]  # the heights and widths that are stated beside boards, as int32

_CORE_FORMS = ((0, "text"), (1, "text"), (1, "numbers"), (2, "numbers"))
_TEXTS = pa.list_(pa.string())
_PIXELS = 16  # a size with at least this area for each cell counts pixels
BLANKS = "\0blanks"  # whether each 0 of a board stands for a cell that was left blank


def as_sides(column: pa.Array) -> pa.Array:
    """`as_side` for a whole column."""
    if column.null_count == len(column):
        return pa.nulls(len(column), pa.int32())
    if pa.types.is_integer(column.type):
        sides = to_int32(column)
        return pc.if_else(pc.less(sides, 0), pa.scalar(BAD_SIZE, pa.int32()), sides)
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.storage
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    distinct = column.dictionary
    if nesting(column.type).leaf == "text":
        distinct = distinct.cast(pa.large_binary())  # it need not be UTF-8
    return pa.array(map(as_side, decoded(distinct.to_pylist())), pa.int32()).take(column.indices)


def without_pixels(sizes: Sizes, boards: pa.Array) -> Sizes:
    """The sizes, with nulls for those that cannot be meant as the rows and columns of a grid.

    A board of one row may be a flat one, whose size must be right.
    """
    heights, widths = (sides.fill_null(1).to_numpy().astype(np.int64) for sides in sizes)
    rows, cells = np.zeros((2, len(boards)), np.int64)
    for places, form in by_form(boards):
        rows[places], cells[places] = _rows_and_cells(in_plain_types(form))
    is_unfit = (np.minimum(heights, widths) <= 0) | (np.maximum(heights, widths) > MAX_SIDE)
    is_unfit |= heights * widths >= _PIXELS * cells
    return tuple(pc.if_else(is_unfit & (rows > 1), None, sides) for sides in sizes)


def _rows_and_cells(boards: pa.Array) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    stored = np.diff(cell_ends(boards)[0])
    if boards.type != JOINED:
        return np.diff(offsets(boards)), stored
    breaks = np.sum([pc.count_substring(boards, end).fill_null(0) for end in "/\r\n"], axis=0)
    return 1 + breaks, stored - breaks


def read_boards(column: pa.Array, options: ReadOptions, sizes: Sizes) -> dict[str, pa.Array]:
    """From any form to the core's, with the other columns of `columns_of`, if any."""
    boards = column = in_plain_types(without_tensors(column))
    if nesting(column.type) in ((0, "text"), (1, "text")):
        boards = translated(column, legend_of(options).punctuation)
    is_odd, widths = _survey(boards, options, sizes)
    if not is_odd.any() and not widths.any():
        return {BOARD: boards}
    unchanged = np.flatnonzero(~is_odd & (widths == 0))
    flat = np.flatnonzero(~is_odd & (widths > 0))
    odd = np.flatnonzero(is_odd)
    parsed = columns_of(_parse_each(column, odd, options, sizes))
    forms = [(odd[places], form) for places, form in by_form(parsed.pop(BOARD))]
    if len(unchanged):
        forms.append((unchanged, boards.take(unchanged)))
    if len(flat):
        forms.append((flat, _fold(boards.take(flat), widths[flat])))
    index_among_odd = pa.array(np.cumsum(is_odd) - 1, mask=~is_odd)
    others = {name: values.take(index_among_odd) for name, values in parsed.items()}
    return {BOARD: union_of_forms(forms)} | others


def _parse_each(
    column: pa.Array, places: NDArray[np.intp], options: ReadOptions, sizes: Sizes
) -> list[Parsed]:
    """The boards at some places, read one by one in Python."""
    columns = (each.take(places).to_pylist() for each in (column, *sizes))
    return [
        parse_board(decoded(value), options, height, width)
        for value, height, width in zip(*columns, strict=True)
    ]


def _survey(boards: pa.Array, options: ReadOptions, sizes: Sizes) -> tuple[Mask, Widths]:
    """Which boards are odd, so must be read one by one, and the widths at which others fold."""
    widths = np.zeros(len(boards), np.int64)
    depth, leaf = nesting(boards.type)
    if (depth, leaf) not in _CORE_FORMS:
        return np.ones(len(boards), np.bool_), widths
    ends, cells = cell_ends(boards)
    is_odd = np.diff(ends) > MAX_STORED
    if leaf == "text":
        is_odd |= _punctuated(cells, ends, joined=depth == 0)
    elif cells.null_count:  # these are blank cells
        nulls = np.flatnonzero(cells[ends[0] : ends[-1]].is_null()) + ends[0]
        is_odd[np.searchsorted(ends, nulls, "right") - 1] = True
    is_stated = any(sides.null_count < len(sides) for sides in sizes)
    if options.size or is_stated or (depth, leaf) == (1, "numbers"):
        widths, misfits = _folding(boards, np.diff(ends), options, sizes)
        is_odd |= misfits
    return is_odd, widths


def board_column_of(boards: Sequence[Rows]) -> pa.Array:
    """Boards that `read_board` gave, as a column."""
    numbered = np.array([isinstance(rows[0], list) if rows else False for rows in boards], np.bool_)
    forms = ((np.flatnonzero(~numbered), _TEXTS), (np.flatnonzero(numbered), NUMBERS))
    return union_of_forms(
        [(at, pa.array([boards[i] for i in at.tolist()], form)) for at, form in forms]
    )


def columns_of(boards: Sequence[Parsed], name: str = BOARD) -> dict[str, pa.Array]:
    """The boards under that name, and what else has been found out as they were read."""
    columns = {
        name: board_column_of([each.rows for each in boards]),
        DEFECT: defect_column(each.defect for each in boards),
    }
    if any(each.names for each in boards):
        columns[NAMES] = pa.array([each.names for each in boards], _TEXTS)
    if any(each.has_blanks for each in boards):
        columns[BLANKS] = pa.array([each.has_blanks for each in boards])
    return columns


def _punctuated(texts: pa.Array, ends: NDArray[np.int32], joined: bool) -> Mask:
    """Which text boards hold punctuation that the core does not read."""
    from sichuan.core.boards.checks import find_punctuation  # only now is Numba needed
    from sichuan.core.native.memory import read_only
    from sichuan.core.native.simd import BLOCK

    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    found = np.zeros(len(ends) - 1, np.bool_)
    data = np.pad(data, (0, BLOCK)) if len(data) <= BLOCK else data
    find_punctuation(read_only(data), read_only(ends), int(joined), found)
    if joined:  # and those that start with a line break, or another control character
        first_bytes = data.take(ends[:-1], mode="clip")
        found |= (first_bytes < ord(" ")) & (np.diff(ends) > 0)
    return found


def _folding(
    boards: pa.Array, cells: NDArray[np.int32], options: ReadOptions, sizes: Sizes
) -> tuple[Widths, Mask]:
    """The width of each flat board that fits its size, and which others a size may bear on."""
    stated = options.size or [sides.fill_null(UNUSABLE).to_numpy() for sides in sizes]
    heights, widths = (np.broadcast_to(sides, len(boards)).astype(np.int64) for sides in stated)
    is_sized = (heights != UNUSABLE) | (widths != UNUSABLE)
    if boards.type in (ROWS, NUMBERS):
        rows = np.diff(offsets(boards))
        may_be_flat = rows == 1
        if boards.type == ROWS:  # each of its texts may be a cell
            may_be_flat |= (widths > 1) & ((rows == heights * widths) | (cells <= rows))
        return np.zeros_like(widths), is_sized & may_be_flat
    is_flat = np.ones(len(boards), np.bool_)
    if boards.type == JOINED:
        is_flat = is_sized & (cells > 0) & ~_have_several_rows(boards)
    # A side that is not stated follows from the other.
    widths = np.where(widths == UNUSABLE, cells // np.maximum(heights, 1), widths)
    heights = np.where(heights == UNUSABLE, cells // np.maximum(widths, 1), heights)
    fits = is_flat & is_sized & (heights > 0) & (heights * widths == cells) & (cells > 0)
    if boards.type == JOINED and fits.any():
        last_bytes = np.frombuffer(boards.buffers()[2], np.uint8).take(offsets(boards)[1:] - 1)
        fits &= ~np.isin(last_bytes, list(b"/\r\n"))
    return np.where(fits, widths, 0), is_flat & ~fits


def _have_several_rows(texts: pa.Array) -> Mask:
    found = pc.match_substring_regex(texts, r"[/\r\n][^/\r\n]")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def _fold(flat: pa.Array, widths: Widths) -> pa.Array:
    """Cut each flat board into rows of its width."""
    ends = offsets(flat)
    heights = np.diff(ends) // widths
    row_ends = ends_of(np.repeat(widths, heights))
    if flat.type == JOINED:
        buffers = [None, row_ends.buffers()[1], flat.buffers()[2]]
        rows = pa.Array.from_buffers(JOINED, len(row_ends) - 1, buffers)
    else:
        rows = pa.ListArray.from_arrays(row_ends, flat.values)
    return pa.ListArray.from_arrays(ends_of(heights), rows)
