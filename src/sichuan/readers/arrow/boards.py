"""Every Arrow form of a board column, turned into the three that the core takes.

`cells.read_rows` says what each value means. Values that it would leave as they are, or only fold,
stay in Arrow. Any other goes through it by itself, so no row depends on its neighbours.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.readers.arrow.forms import cell_ends, ends_of, nesting, offsets, plain, to_int32
from sichuan.readers.arrow.legends import relabel, translated
from sichuan.readers.arrow.tables import without_tensors
from sichuan.readers.cells import as_side, punctuation_codes, read_level
from sichuan.schemas.board import BAD_SIZE, MAX_STORED, UNUSABLE
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS, by_form, decoded, union_of
from sichuan.schemas.level import Level, Rows
from sichuan.schemas.options import ReadOptions

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


class Sizes(NamedTuple):
    """The sizes that are stated beside some boards, as int32. `ColumnMap` explains `checked`."""

    heights: pa.Array
    widths: pa.Array
    checked: bool


def as_sides(column: pa.Array) -> pa.Array:
    """`as_side` for a whole column."""
    if column.null_count == len(column) and column.type == pa.int32():
        return column
    if pa.types.is_integer(column.type):
        sides = to_int32(column)
        return pc.if_else(pc.less(sides, 0), pa.scalar(BAD_SIZE, pa.int32()), sides)
    column = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    texts = (
        column.dictionary.cast(pa.large_binary())
        if nesting(column.type)[1] == "text"
        else column.dictionary
    )
    return pa.array(map(as_side, decoded(texts.to_pylist())), pa.int32()).take(column.indices)


def read_boards(
    column: pa.Array, options: ReadOptions, sizes: Sizes
) -> tuple[pa.Array, pa.Array | None]:
    """The boards in the standard legend, and the defects of those that could not be read."""
    (depth, leaf), column = nesting(column.type), plain(without_tensors(column))
    boards, loose, widths = column, np.ones(len(column), np.bool_), np.zeros(len(column), np.int64)
    if (depth, leaf) in ((0, "text"), (1, "text"), (1, "numbers"), (2, "numbers")):
        boards = translated(column, punctuation_codes(options)) if leaf == "text" else column
        ends, cells = cell_ends(boards)
        loose = (np.diff(ends) > MAX_STORED) | (
            leaf == "text" and _punctuated(cells, ends, not depth)
        )
        is_stated = min(sizes.heights.null_count, sizes.widths.null_count) < len(column)
        if options.size or is_stated or (depth, leaf) == (1, "numbers"):
            widths, unusual = _folding(boards, np.diff(ends), options, sizes)
            loose |= unusual
        if leaf == "numbers" and cells.null_count:  # these are blank cells
            nulls = np.flatnonzero(cells[ends[0] : ends[-1]].is_null()) + ends[0]
            loose[np.searchsorted(ends, nulls, "right") - 1] = True
    if not (loose.any() or widths.any()):
        return relabel(boards, options), None
    same, flat, odd = (
        np.flatnonzero(m) for m in (~loose & (widths == 0), ~loose & (widths > 0), loose)
    )
    stated = zip(
        sizes.heights.take(odd).to_pylist(), sizes.widths.take(odd).to_pylist(), strict=True
    )
    values = zip(column.take(odd).to_pylist(), stated, strict=True)
    levels = [_read_alone(value, options, size, sizes.checked) for value, size in values]
    forms = [(odd[places], form) for places, form in by_form(boards_of([v.rows for v in levels]))]
    forms += [(same, boards.take(same))] if len(same) else []
    forms += [(flat, _fold(boards.take(flat), widths[flat]))] if len(flat) else []
    defects = None
    if any(level.defect for level in levels):
        defects = defects_of(levels).take(pa.array(np.cumsum(loose) - 1, mask=~loose))
    return relabel(union_of(forms), options), defects


def _read_alone(
    value: Any, options: ReadOptions, size: tuple[int | None, int | None], checked: bool
) -> Level:
    level = read_level(value := decoded(value), options, 0, size=size)
    rows, (height, width) = level.rows or [], size
    fits = height in (None, len(rows)) and all(width in (None, len(row)) for row in rows)
    if checked or options.size or (fits and len(set(map(len, rows))) == 1):
        return level
    return read_level(value, options, 0)


def boards_of(boards: Sequence[Rows], text: pa.DataType = ROWS) -> pa.Array:
    """Boards that `read_rows` gave, as a column."""
    numbered = np.array([isinstance((rows or " ")[0], list) for rows in boards], np.bool_)
    forms = ((np.flatnonzero(~numbered), text), (np.flatnonzero(numbered), NUMBERS))
    return union_of([(at, pa.array([boards[i] for i in at.tolist()], form)) for at, form in forms])


def defects_of(levels: Sequence[Level]) -> pa.Array:
    return pa.array([level.defect and level.defect.to_json() for level in levels], pa.string())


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
    stated = options.size or [sides.fill_null(UNUSABLE).to_numpy() for sides in sizes[:2]]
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
