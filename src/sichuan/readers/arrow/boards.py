"""Every Arrow form of a board column, turned into the three that the core takes.

`cells.read_rows` says what each value means. Values that it would leave as they are, or only fold,
stay in Arrow. Any other goes through it by itself, so no row depends on its neighbours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.readers.arrow.forms import cell_ends, ends_of, nesting, offsets, plain, to_int32
from sichuan.readers.arrow.legends import translated
from sichuan.readers.arrow.tables import without_tensors
from sichuan.readers.cells import Parsed, parse_board
from sichuan.readers.legend import legend_of
from sichuan.readers.values import as_side
from sichuan.schemas.board import BAD_SIZE, MAX_SIDE, MAX_STORED, UNUSABLE, Rows
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS, by_form, decoded, union_of
from sichuan.schemas.options import ReadOptions

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


_CORE_FORMS = ((0, "text"), (1, "text"), (1, "numbers"), (2, "numbers"))
_PIXELS = 16  # to each stored cell, or more, and a size is in pixels


class Sizes(NamedTuple):
    """The sizes that are stated beside some boards, as int32."""

    heights: pa.Array
    widths: pa.Array

    @property
    def is_stated(self) -> bool:
        return any(sides.null_count < len(sides) for sides in self)


def as_sides(column: pa.Array) -> pa.Array:
    """`as_side` for a whole column."""
    if column.null_count == len(column) and column.type == pa.int32():
        return column
    if pa.types.is_integer(column.type):
        sides = to_int32(column)
        return pc.if_else(pc.less(sides, 0), pa.scalar(BAD_SIZE, pa.int32()), sides)
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.storage
    column = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    texts = (
        column.dictionary.cast(pa.large_binary())
        if nesting(column.type)[1] == "text"
        else column.dictionary
    )
    return pa.array(map(as_side, decoded(texts.to_pylist())), pa.int32()).take(column.indices)


def plain_boards(column: pa.Array) -> pa.Array:
    return plain(without_tensors(column))


def without_pixels(sizes: Sizes, boards: pa.Array) -> Sizes:
    """The sizes, with nulls for those that cannot be meant as rows and columns of their board."""
    heights, widths = (sides.fill_null(1).to_numpy().astype(np.int64) for sides in sizes)
    is_other = (np.minimum(heights, widths) <= 0) | (np.maximum(heights, widths) > MAX_SIDE)
    if nesting(boards.type) in _CORE_FORMS:
        is_other |= heights * widths >= _PIXELS * np.diff(cell_ends(boards)[0])
    return Sizes(*(pc.if_else(is_other, None, sides) for sides in sizes))


def read_boards(
    column: pa.Array, options: ReadOptions, sizes: Sizes
) -> tuple[pa.Array, pa.Array | None]:
    """From `plain_boards` to the core's forms, and the defects of those that could not be read."""
    boards, is_odd, widths = column, np.ones(len(column), np.bool_), np.zeros(len(column), np.int64)
    if nesting(column.type) in _CORE_FORMS:
        if nesting(column.type)[1] == "text":
            boards = translated(column, legend_of(options).punctuation)
        is_odd, widths = _survey(boards, options, sizes)
    if not (is_odd.any() or widths.any()):
        return boards, None
    same = np.flatnonzero(~is_odd & (widths == 0))
    flat = np.flatnonzero(~is_odd & (widths > 0))
    odd = np.flatnonzero(is_odd)
    values = zip(*(each.take(odd).to_pylist() for each in (column, *sizes)), strict=True)
    parsed = [parse_board(decoded(value), options, *size) for value, *size in values]
    forms = [(odd[places], form) for places, form in by_form(boards_of([p.rows for p in parsed]))]
    if len(same):
        forms.append((same, boards.take(same)))
    if len(flat):
        forms.append((flat, _fold(boards.take(flat), widths[flat])))
    if not any(each.defect for each in parsed):
        return union_of(forms), None
    return union_of(forms), defects_of(parsed).take(pa.array(np.cumsum(is_odd) - 1, mask=~is_odd))


def _survey(boards: pa.Array, options: ReadOptions, sizes: Sizes) -> tuple[Mask, Counts]:
    """Which boards must be read one by one, and the width at which each other one is folded."""
    depth, leaf = nesting(boards.type)
    ends, cells = cell_ends(boards)
    is_odd, widths = np.diff(ends) > MAX_STORED, np.zeros(len(boards), np.int64)
    if leaf == "text":
        is_odd |= _punctuated(cells, ends, joined=depth == 0)
    elif cells.null_count:  # these are blank cells
        nulls = np.flatnonzero(cells[ends[0] : ends[-1]].is_null()) + ends[0]
        is_odd[np.searchsorted(ends, nulls, "right") - 1] = True
    if options.size or sizes.is_stated or (depth, leaf) == (1, "numbers"):
        widths, misfits = _folding(boards, np.diff(ends), options, sizes)
        is_odd |= misfits
    return is_odd, widths


def boards_of(boards: Sequence[Rows], text: pa.DataType = ROWS) -> pa.Array:
    """Boards that `read_rows` gave, as a column."""
    numbered = np.array([isinstance((rows or " ")[0], list) for rows in boards], np.bool_)
    forms = ((np.flatnonzero(~numbered), text), (np.flatnonzero(numbered), NUMBERS))
    return union_of([(at, pa.array([boards[i] for i in at.tolist()], form)) for at, form in forms])


def defects_of(boards: Sequence[Parsed]) -> pa.Array:
    return pa.array([each.defect and each.defect.to_json() for each in boards], pa.string())


def _punctuated(texts: pa.Array, ends: NDArray[np.int32], joined: bool) -> Mask:
    from sichuan.core.boards.checks import find_punctuation  # only now is Numba needed
    from sichuan.core.native.memory import frozen
    from sichuan.core.native.simd import BLOCK

    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    found = np.zeros(len(ends) - 1, np.bool_)
    data = np.pad(data, (0, BLOCK)) if len(data) <= BLOCK else data
    find_punctuation(frozen(data), frozen(ends), int(joined), found)
    return found | (joined and (data.take(ends[:-1], mode="clip") < ord(" ")) & (np.diff(ends) > 0))


def _folding(
    boards: pa.Array, cells: NDArray[np.int32], options: ReadOptions, sizes: Sizes
) -> tuple[Counts, Mask]:
    """The width of each flat board that fits its size, and which others a size may bear on."""
    stated = options.size or [sides.fill_null(UNUSABLE).to_numpy() for sides in sizes]
    heights, widths = (np.broadcast_to(sides, len(boards)).astype(np.int64) for sides in stated)
    sized = (heights != UNUSABLE) | (widths != UNUSABLE)
    if boards.type in (ROWS, NUMBERS):
        rows = np.diff(offsets(boards))
        as_cells = (
            (boards.type == ROWS) & (widths > 1) & ((rows == heights * widths) | (cells <= rows))
        )
        return np.zeros_like(widths), sized & ((rows == 1) | as_cells)
    flat = np.ones(len(boards), np.bool_)
    if boards.type == JOINED:
        has_rows = pc.match_substring_regex(boards, r"[/\r\n][^/\r\n]")
        flat = sized & (cells > 0) & ~has_rows.fill_null(False).to_numpy(zero_copy_only=False)
    widths = np.where(widths == UNUSABLE, cells // np.maximum(heights, 1) * sized, widths)
    heights = np.where(heights == UNUSABLE, cells // np.maximum(widths, 1), heights)
    fits = flat & (heights > 0) & (heights * widths == cells) & (cells > 0)
    if boards.type == JOINED and fits.any():
        fits &= ~np.isin(
            np.frombuffer(boards.buffers()[2], np.uint8).take(offsets(boards)[1:] - 1),
            list(b"/\r\n"),
        )
    return widths * fits, flat & ~fits


def _fold(flat: pa.Array, widths: Counts) -> pa.Array:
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
