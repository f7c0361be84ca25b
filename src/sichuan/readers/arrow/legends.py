"""A pack's own symbols and numbers, rewritten as the standard ones."""

import functools
import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.readers.arrow.forms import cell_ends, list_like, plain
from sichuan.readers.cells import as_number
from sichuan.schemas import board
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS, by_form, decoded, union_of
from sichuan.schemas.options import ReadOptions

log = logging.getLogger(__name__)


def relabel(boards: pa.Array, options: ReadOptions) -> pa.Array:
    """Boards in the core's forms, with a pack's own codes rewritten as the standard ones."""
    if pa.types.is_union(boards.type):
        return union_of([(places, relabel(form, options)) for places, form in by_form(boards)])
    boards = plain(boards)
    meanings = {code: held for held, codes in options.codes().items() for code in codes}
    if not meanings:
        return boards
    if boards.type != NUMBERS:
        cased = str if options.case_sensitive else lambda code: code + code.swapcase()
        single = (
            (code, held) for code, held in meanings.items() if len(code) == 1 and code.isascii()
        )
        return translated(
            boards, {ord(c): board.SYMBOLS[held] for code, held in single for c in cased(code)}
        )
    rows = boards.flatten()
    cells = given = rows.flatten()
    own_empty = set(map(as_number, options.empty_code)) - {None}
    if own_empty and 0 not in map(as_number, meanings) and pc.any(pc.equal(given, 0)).as_py():
        _warn_of_zeros()
    for code, held in meanings.items():
        if (value := as_number(code)) is not None:
            cells = pc.if_else(pc.equal(given, value), pa.scalar(held, given.type), cells)
    return list_like(boards, list_like(rows, cells))


def translated(texts: pa.Array, symbols: dict[int, str]) -> pa.Array:
    """`str.translate` for text boards."""
    if not symbols:
        return texts
    if pa.types.is_list(texts.type):
        return list_like(texts, translated(texts.flatten(), symbols))
    table = np.array(
        [ord(symbols.get(byte, chr(byte))) if byte < 128 else byte for byte in range(256)], np.uint8
    )
    valid, ends, data = (texts := pa.concat_arrays([texts])).buffers()
    data = pa.py_buffer(table.take(np.frombuffer(data or b"", np.uint8)))
    texts = pa.Array.from_buffers(JOINED, len(texts), [valid, ends, data])
    for code in (code for code in symbols if code >= 128):
        texts = pc.replace_substring(texts, chr(code), symbols[code])
    return texts


def first_in_both_cases(boards: pa.Array) -> tuple[int, str] | None:
    """The first board that holds a letter in both cases, and that letter."""
    found = []
    for places, form in by_form(boards):
        if form.type == NUMBERS:
            continue
        ends, texts = cell_ends(form)
        if np.frombuffer(texts.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]].max(
            initial=0
        ) < ord("a"):
            continue
        texts = pc.binary_join(form, b"") if form.type == ROWS else form
        mixed = pc.and_(*(pc.match_substring_regex(texts, case) for case in ("[a-z]", "[A-Z]")))
        for index in pc.indices_nonzero(mixed).to_pylist():
            if letter := board.letter_in_both_cases(decoded(texts[index].as_py())):
                found.append((int(places[index]), letter))
                break
    return min(found, default=None)


@functools.cache
def _warn_of_zeros() -> None:
    log.warning("0 is read as empty too; number the tiles from 1, or confirm with --empty-code 0")
