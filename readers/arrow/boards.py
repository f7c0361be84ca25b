"""Every Arrow form of a board column, turned into the three that the core takes."""

import functools
import itertools
import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.readers.cells import as_number, read_rows
from sichuan.schemas import board
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS, decoded
from sichuan.schemas.level import Rows
from sichuan.schemas.options import ReadOptions

log = logging.getLogger(__name__)

_TEXTS = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view")
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


def nesting(column_type: pa.DataType) -> tuple[int, str]:
    """How many lists deep a type goes, and whether it then holds text, numbers, null or other."""
    if isinstance(column_type, _LISTS):
        depth, leaf = nesting(column_type.value_type)
        return depth + 1, leaf
    if pa.types.is_dictionary(column_type):
        return nesting(column_type.value_type)
    if str(column_type) in _TEXTS or pa.types.is_fixed_size_binary(column_type):
        return 0, "text"
    if pa.types.is_integer(column_type):
        return 0, "numbers"
    return 0, "null" if pa.types.is_null(column_type) else "other"


def holds_boards(column_type: pa.DataType) -> bool:
    depth, leaf = nesting(column_type)
    return depth <= 2 and leaf != "other" and (depth, leaf) != (0, "numbers")


def canonical(
    boards: pa.Array, options: ReadOptions, widths: pa.Array | None
) -> Iterator[pa.Array]:
    """The boards in order, as one array or, where text and numbers alternate, as several."""
    depth, leaf = nesting(boards.type)
    if leaf == "null":
        yield pa.nulls(len(boards), JOINED)
        return
    boards = _plain(boards)
    if (depth, leaf) == (1, "numbers"):
        sides = [options.size[1]] * len(boards) if options.size else widths
        boards = _fold(boards, pa.array(sides, pa.int32()).fill_null(2**31 - 1).to_numpy())
    elif options.size and boards.type == JOINED and _is_flat_ascii(boards):
        boards = _fold(boards, np.full(len(boards), options.size[1]))
    elif leaf == "text" and (depth == 2 or options.size or _has_pasted_lists(boards)):
        loose = [read_rows(decoded(value), options) for value in boards.to_pylist()]
        yield from (relabel(run, options) for run in runs_of_one_form(loose))
        return
    yield relabel(boards, options)


def is_numbered(rows: Rows) -> bool:
    return bool(rows and not isinstance(rows[0], str))


def runs_of_one_form(boards: Sequence[Rows]) -> Iterator[pa.Array]:
    for numbered, run in itertools.groupby(boards, is_numbered):
        yield pa.array(list(run), NUMBERS if numbered else ROWS)


def relabel(boards: pa.Array, options: ReadOptions) -> pa.Array:
    """Rewrite a pack's own codes as the standard ones."""
    meanings = {
        **dict.fromkeys(options.empty_code, (board.EMPTY, board.EMPTY_SYMBOLS[0])),
        **dict.fromkeys(options.wall_code, (board.WALL, board.WALL_SYMBOLS[0])),
        **dict.fromkeys(options.slot_code, (board.SLOT, board.SLOT_SYMBOL)),
    }
    if not meanings:
        return boards
    if pa.types.is_list(boards.type):
        return _list_like(boards, relabel(boards.flatten(), options))
    if pa.types.is_integer(boards.type):
        cells = boards
        own_empty = set(map(as_number, options.empty_code)) - {None}
        if own_empty and 0 not in map(as_number, meanings) and pc.any(pc.equal(boards, 0)).as_py():
            _warn_of_zeros()
        for code, (number, _) in meanings.items():
            if (value := as_number(code)) is not None:
                cells = pc.if_else(pc.equal(boards, value), pa.scalar(number, boards.type), cells)
        return cells
    table = np.arange(256, dtype=np.uint8)
    for code, (_, symbol) in meanings.items():
        if len(code) == 1 and code.isascii():
            table[list((code if options.case_sensitive else code + code.swapcase()).encode())] = (
                ord(symbol)
            )
    valid, ends, data = boards.buffers()
    data = pa.py_buffer(table.take(np.frombuffer(data or b"", np.uint8)))
    boards = pa.Array.from_buffers(JOINED, len(boards), [valid, ends, data], offset=boards.offset)
    for code, (_, symbol) in meanings.items():
        if not code.isascii():
            boards = pc.replace_substring(boards, code, symbol)
    return boards


def first_in_both_cases(boards: pa.Array) -> tuple[int, str] | None:
    """The first board that holds a letter in both cases, and that letter."""
    if boards.type == NUMBERS:
        return None
    texts = pc.binary_join(boards, b"") if boards.type == ROWS else boards
    mixed = pc.and_(*(pc.match_substring_regex(texts, case) for case in ("[a-z]", "[A-Z]")))
    for index in pc.indices_nonzero(mixed).to_pylist():
        if letter := board.letter_in_both_cases(decoded(texts[index].as_py())):
            return index, letter
    return None


@functools.cache
def _warn_of_zeros() -> None:
    log.warning("0 is read as empty too; number the tiles from 1, or confirm with --empty-code 0")


def to_int32(numbers: pa.Array) -> pa.Array:
    """Integers as int32, null where they do not fit."""
    try:
        return numbers.cast(pa.int32())
    except pa.ArrowInvalid:
        narrow = numbers.cast(pa.int32(), safe=False)
        fits = pc.equal(narrow.cast(pa.float64()), numbers.cast(pa.float64(), safe=False))
        return pc.if_else(fits, narrow, None)


def _plain(array: pa.Array) -> pa.Array:
    """The same values in ordinary lists, binary and int32."""
    if array.type in (ROWS, JOINED, NUMBERS):
        return array
    if array.type in (pa.string(), pa.list_(pa.string())):
        return array.view(JOINED if array.type == pa.string() else ROWS)
    if pa.types.is_dictionary(array.type):
        return _plain(array.dictionary).take(array.indices)
    if isinstance(array.type, _LISTS):
        return _list_like(array, _plain(array.flatten()))
    return to_int32(array) if pa.types.is_integer(array.type) else array.cast(JOINED)


def _ends(lengths: NDArray[np.integer]) -> pa.Array:
    return pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int32())


def _list_like(lists: pa.Array, values: pa.Array) -> pa.Array:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(_ends(lengths), values, mask=lists.is_null())


def _fold(flat: pa.Array, widths: NDArray[np.integer]) -> pa.Array:
    """Cut each flat board into rows of its width."""
    flat = flat.fill_null(b"" if flat.type == JOINED else [])
    ends = np.frombuffer(flat.buffers()[1], np.int32, len(flat) + 1, 4 * flat.offset)
    widths = np.maximum(widths, 1).astype(np.int64)
    heights = -(-np.diff(ends) // widths)
    board_ends = _ends(heights)
    row = np.arange(heights.sum()) - np.repeat(board_ends.to_numpy()[:-1], heights)
    starts = np.repeat(ends[:-1], heights) + row * np.repeat(widths, heights)
    row_ends = pa.array(np.append(starts, ends[-1]), pa.int32())
    if flat.type == JOINED:
        buffers = [None, row_ends.buffers()[1], flat.buffers()[2]]
        rows = pa.Array.from_buffers(JOINED, len(starts), buffers)
    else:
        rows = pa.ListArray.from_arrays(row_ends, flat.values)
    return pa.ListArray.from_arrays(board_ends, rows)


def _is_flat_ascii(boards: pa.Array) -> bool:
    return not pc.any(pc.match_substring_regex(boards, r"[^!-.0-Z^-z]")).as_py()


def _has_pasted_lists(boards: pa.Array) -> bool:
    return boards.type == JOINED and bool(pc.any(pc.starts_with(boards, "[")).as_py())
