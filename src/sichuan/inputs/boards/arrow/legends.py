"""A pack's own symbols and numbers, rewritten as the standard ones."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.forms import cell_ends, in_plain_types, list_like
from sichuan.inputs.boards.legend import Legend
from sichuan.schemas.board import LETTERS, SYMBOLS, ZERO_TILE
from sichuan.schemas.columns import JOINED, NUMBERS, by_form, union_of_forms
from sichuan.schemas.jobs.chunks import BoardRules


def relabel(boards: pa.Array, legend: Legend, rules: BoardRules) -> pa.Array:
    """Boards in the core's forms, with a pack's own codes rewritten as the standard ones."""
    if pa.types.is_union(boards.type):
        forms = by_form(boards)
        return union_of_forms([(at, relabel(form, legend, rules.take(at))) for at, form in forms])
    boards = in_plain_types(boards)
    if boards.type != NUMBERS:
        return translated(boards, {ord(c): SYMBOLS[held] for c, held in legend.symbols.items()})
    boards = renumbered(boards, legend.numbers | legend.spares)
    if ZERO_TILE in legend.numbers.values():
        return _zero_as_last_letter(boards, rules)
    return boards


def renumbered(boards: pa.Array, numbers: dict[int, int]) -> pa.Array:
    """`str.translate` for grids of numbers."""
    if not numbers:
        return boards
    cells = given = boards.flatten().flatten()
    for old, new in numbers.items():
        cells = pc.if_else(pc.equal(given, old), pa.scalar(new, given.type), cells)
    return _with_cells(boards, cells)


def translated(texts: pa.Array, symbols: dict[int, str]) -> pa.Array:
    """`str.translate` for text boards."""
    if not symbols:
        return texts
    if pa.types.is_list(texts.type):
        return list_like(texts, translated(texts.flatten(), symbols))
    table = np.arange(256, dtype=np.uint8)
    for code, symbol in symbols.items():
        if chr(code).isascii():
            table[code] = ord(symbol)
    valid, ends, data = pa.concat_arrays([texts]).buffers()
    data = pa.py_buffer(table.take(np.frombuffer(data or b"", np.uint8)))
    texts = pa.Array.from_buffers(JOINED, len(texts), [valid, ends, data])
    for code, symbol in symbols.items():
        if not chr(code).isascii():
            texts = pc.replace_substring(texts, chr(code), symbol)
    return texts


def holding(boards: pa.Array, number: int) -> NDArray[np.bool_]:
    """Which of these grids of numbers hold this number."""
    ends, cells = cell_ends(boards)
    places = pc.indices_nonzero(pc.equal(cells[ends[0] : ends[-1]], number)).to_numpy()
    return np.diff(np.searchsorted(places.astype(np.int64), ends - ends[0])) > 0


def _zero_as_last_letter(boards: pa.Array, rules: BoardRules) -> pa.Array:
    """The default rules have only letters. With tiles from 0 to 25, Z is the one that is free."""
    is_lettered = ~rules.are_wide() & ~holding(boards, LETTERS)
    ends, cells = cell_ends(boards)
    is_renamed = pc.and_(pc.equal(cells, ZERO_TILE), np.repeat(is_lettered, np.diff(ends)))
    return _with_cells(boards, pc.if_else(is_renamed, pa.scalar(LETTERS, cells.type), cells))


def _with_cells(boards: pa.Array, cells: pa.Array) -> pa.Array:
    return list_like(boards, list_like(boards.flatten(), cells))
