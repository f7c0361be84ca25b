"""Moves as programs record them, and the column of a job's recorded games."""

import ast
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.forms import LISTS, ends_of, to_int32
from sichuan.inputs.boards.arrow.kept_columns import as_unicode
from sichuan.inputs.boards.values import as_number, as_plain_values, as_word, from_json_text
from sichuan.schemas.board import MAX_SIDE, MAX_STORED
from sichuan.schemas.columns import decoded, python_values
from sichuan.schemas.results import Move

_NO_MOVE = Move(-1, -1, -1, -1)  # in the place of an item that is none, since it is illegal too
_MOST_MOVES = MAX_SIDE * MAX_SIDE // 2 + 1  # so many are one too many for any board


def as_move(item: Any, first_index: int = 0) -> Move | None:
    """From a record as our `moves` column has them, or from four numbers, or from two cells."""
    if isinstance(item, dict):
        item, first_index = [item.get(name) for name in Move._fields], 0
    if not isinstance(item, list):
        return None
    if len(item) == 2 and all(isinstance(cell, list) and len(cell) == 2 for cell in item):
        item = item[0] + item[1]
    numbers = [number - first_index for number in map(as_number, item) if number is not None]
    return Move._make(numbers) if len(numbers) == len(item) == len(Move._fields) else None


def read_games(column: pa.Array, first_index: int) -> pa.Array:
    """Each game as one list, with four numbers for each move, which count from 0."""
    numbers = _numbers_of(column.flatten(), first_index) if isinstance(column.type, LISTS) else None
    if numbers is not None:
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        return pa.ListArray.from_arrays(ends_of(4 * lengths), numbers, mask=column.is_null())
    games = (_read_game(decoded(value), first_index) for value in python_values(as_unicode(column)))
    return pa.array(games, pa.list_(pa.int32()))


def _numbers_of(moves: pa.Array, first_index: int) -> NDArray[np.int32] | None:
    """Those of many moves at once, if all are four whole numbers of one form."""
    if pa.types.is_struct(moves.type) and set(Move._fields) <= set(moves.type.names):
        parts, first_index = [pc.struct_field(moves, name) for name in Move._fields], 0
    elif isinstance(moves.type, LISTS) and pc.unique(moves.value_lengths()).to_pylist() == [4]:
        parts = [moves.flatten()]
    else:
        return None
    if not all(pa.types.is_integer(part.type) for part in parts):
        return None
    numbers = np.column_stack([to_int32(part).fill_null(-1).to_numpy() for part in parts])
    return numbers.ravel().clip(-1) - np.int32(first_index)


def _read_game(value: Any, first_index: int) -> list[int] | None:
    """What is no list of moves is a game whose first move is illegal."""
    value = from_json_text(value.strip() if isinstance(value, str) else value)
    if isinstance(value, str) and value.startswith(("[", "(")) and len(value) <= MAX_STORED:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            value = as_plain_values(ast.literal_eval(value))  # as pandas writes a list to CSV
    if not isinstance(value, list):
        return list(_NO_MOVE) if as_word(value) else None
    numbers: list[int] = []
    for item in value[:_MOST_MOVES]:
        move = as_move(item, first_index)
        numbers += move if move and 0 <= min(move) <= max(move) < MAX_SIDE else _NO_MOVE
    return numbers
