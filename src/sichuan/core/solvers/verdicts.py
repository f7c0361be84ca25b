"""The arrays that a kernel fills, a row per board, and the Arrow columns that they become."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.intrinsics import lowest_bit, pointer
from sichuan.core.native.jit import Pointer, inline
from sichuan.core.native.memory import column, scratch, validity
from sichuan.schemas.board import TILE_SYMBOLS, Size
from sichuan.schemas.results import (
    IMPOSSIBLE,
    INVALID,
    NO_ANSWER,
    SOLVED,
    STATUSES,
    UNKNOWN,
    Result,
)

Evidence = NDArray[np.int16]  # room for a search's proof, or empty if none is wanted
NULL = -1  # in `cleared`: this board has no alphabetical order, and none of its metrics
_NO_ANSWER = np.frombuffer(NO_ANSWER.encode(), np.uint8)
_SYMBOLS = np.frombuffer(TILE_SYMBOLS.encode(), np.uint8)


class Verdicts(NamedTuple):
    """A result array for each column. Texts are their bytes, and where each row ends."""

    status: NDArray[np.int8]
    pairs: NDArray[np.int32]
    walls: NDArray[np.int32]
    cleared: NDArray[np.int32]
    opening_moves: NDArray[np.int32]
    forced_moves: NDArray[np.int32]
    waves: NDArray[np.int32]
    solve_ns: NDArray[np.int64]
    answer: NDArray[np.uint8]
    answer_ends: NDArray[np.int32]
    stuck: NDArray[np.uint8]
    stuck_ends: NDArray[np.int32]

    @classmethod
    def allocate(cls, count: int, most_letters: int) -> Self:
        block = iter(scratch(8 * (count + 1), np.int32, zeroed=True).reshape(8, -1))

        def zeros(size: int) -> NDArray[np.int32]:
            """The next of eight arrays that share one allocation."""
            return next(block)[:size]

        return cls(
            status=np.full(count, INVALID, np.int8),
            pairs=zeros(count),
            walls=zeros(count),
            cleared=zeros(count),
            opening_moves=zeros(count),
            forced_moves=zeros(count),
            waves=zeros(count),
            solve_ns=scratch(count, np.int64),
            answer=scratch(count * most_letters, np.uint8),
            answer_ends=zeros(count + 1),
            stuck=scratch(count * most_letters, np.uint8),
            stuck_ends=zeros(count + 1),
        )


@inline
def open_row(out: Verdicts, board: int) -> Pointer:
    """Start a board's texts as empty, and return where the letters of its order go."""
    out.answer_ends[board + 1] = out.answer_ends[board]
    out.stuck_ends[board + 1] = out.stuck_ends[board]
    return pointer(out.answer, out.answer_ends[board])


@inline
def spell_impossible(out: Verdicts, board: int) -> None:
    answer = pointer(out.answer, out.answer_ends[board])
    for index in range(len(_NO_ANSWER)):
        answer[index] = _NO_ANSWER[index]
    out.answer_ends[board + 1] += len(_NO_ANSWER)


@inline
def close_order(out: Verdicts, board: int, cleared: int, remaining: int) -> None:
    """Record an order of `cleared` letters, after which the mask of letters `remaining` stays."""
    out.cleared[board] = cleared
    if not remaining:
        out.status[board] = SOLVED
        out.answer_ends[board + 1] += cleared
        return
    out.status[board] = IMPOSSIBLE
    spell_impossible(out, board)
    stuck = pointer(out.stuck, out.stuck_ends[board])
    count = 0
    while remaining:
        stuck[count] = letter_of(lowest_bit(remaining))
        count += 1
        remaining &= remaining - 1
    out.stuck_ends[board + 1] += count


@inline
def letter_of(index: int) -> int:
    return pointer(_SYMBOLS, 0)[index]


def to_columns(out: Verdicts, shapes: NDArray[np.void]) -> dict[str, pa.Array]:
    """The result columns from `status` to `solve_ns`, sharing the kernel's memory."""
    count = len(out.status)
    is_decided = out.status <= IMPOSSIBLE
    has_board = validity(out.status != INVALID)
    has_order = validity(is_decided & (out.cleared != NULL))
    solved = pa.py_buffer(np.packbits(out.status == SOLVED, bitorder="little"))

    def text(data: NDArray[np.uint8], ends: NDArray[np.int32], valid: pa.Buffer | None) -> pa.Array:
        buffers = [valid, pa.py_buffer(ends), pa.py_buffer(data[: ends[-1]])]
        return pa.Array.from_buffers(pa.string(), count, buffers)

    answered = validity(is_decided & (out.answer_ends[1:] != out.answer_ends[:-1]))
    return {
        "status": pa.DictionaryArray.from_arrays(column(out.status, None), STATUSES, safe=False),
        "solvable": pa.Array.from_buffers(pa.bool_(), count, [validity(is_decided), solved]),
        "answer": text(out.answer, out.answer_ends, answered),
        "height": column(shapes["height"].astype(np.int32), has_board),
        "width": column(shapes["width"].astype(np.int32), has_board),
        "pairs": column(out.pairs, has_board),
        "walls": column(out.walls, has_board),
        "cleared": column(out.cleared, has_order),
        "stuck": text(out.stuck, out.stuck_ends, has_order),
        "opening_moves": column(out.opening_moves, has_board),
        "forced_moves": column(out.forced_moves, has_order),
        "waves": column(out.waves, has_order),
        "solve_ns": column(out.solve_ns, None),
    }


def first_result(out: Verdicts, size: Size, **added: Any) -> Result:
    """The same for the first board alone, which is valid."""
    status = out.status.item(0)
    has_order = out.cleared.item(0) != NULL
    return Result(
        status=STATUSES[status],
        solvable=None if status == UNKNOWN else status == SOLVED,
        answer=_first_text(out.answer, out.answer_ends) or None,
        height=size[0],
        width=size[1],
        pairs=out.pairs.item(0),
        walls=out.walls.item(0),
        cleared=out.cleared.item(0) if has_order else None,
        stuck=_first_text(out.stuck, out.stuck_ends) if has_order else None,
        opening_moves=out.opening_moves.item(0),
        forced_moves=out.forced_moves.item(0) if has_order else None,
        waves=out.waves.item(0) if has_order else None,
        solve_ns=out.solve_ns.item(0),
        **added,
    )


def _first_text(data: NDArray[np.uint8], ends: NDArray[np.int32]) -> str:
    return data.tobytes()[: ends.item(1)].decode()
