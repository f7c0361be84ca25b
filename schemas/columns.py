"""The Arrow types of boards and results."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.schemas.board import Ice
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import Defect, Move
from sichuan.schemas.rules import is_wide

ABSENT = -1
FORMAT = 1
METADATA_KEY = b"sichuan"
SWEPT_KEY = b"sichuan.swept"  # marks a column that holds the values of this key of a sweep
RESULT_KEY = b"sichuan.own"  # marks a result column that not every job has, with what it holds
PLAY_MEASURES = ("reshuffles", "dead_rate", "effort")
PLAY_FIGURES = ("win_rate", *PLAY_MEASURES)

# The three forms in which boards reach the core. Readers turn every other form into these, or
# into a union of them where a column holds several.
ROWS = pa.list_(pa.binary())
JOINED = pa.binary()
NUMBERS = pa.list_(pa.list_(pa.int32()))

MOVES = pa.list_(pa.struct([(name, pa.int32()) for name in Move._fields]))

_VERDICT = [
    ("status", pa.string()),
    ("solvable", pa.bool_()),
    ("answer", pa.string()),
    ("height", pa.int32()),
    ("width", pa.int32()),
    ("pairs", pa.int32()),
    ("walls", pa.int32()),
    ("cleared", pa.int32()),
    ("stuck", pa.string()),
    ("opening_moves", pa.int32()),
    ("forced_moves", pa.int32()),
    ("waves", pa.int32()),
    ("solve_ns", pa.int64()),
    ("worker", pa.string()),
    ("error", pa.string()),
    ("message", pa.string()),
]
SEARCH_COLUMNS = [("moves", MOVES), ("nodes", pa.int64())]
REPLAY_COLUMNS = {"replay": pa.string(), "replayed": pa.int32()}
_PLAYOUTS = [("win_rate", pa.float64())]

ORIGIN = ("row", "id", "source", "source_row")
# Where an output has a column of one of these names, it is a result.
RESULTS = frozenset(dict(_VERDICT + SEARCH_COLUMNS + _PLAYOUTS))
# A kept column gives way to any of these, so that its name does not depend on the rules.
RESERVED = frozenset([*ORIGIN, *RESULTS, *PLAY_MEASURES, "rules", "board_hash"])


def result_schema(
    options: SolveOptions,
    id_type: pa.DataType | None,
    kept: Sequence[pa.Field],
    is_searched: bool = False,
    optional: Collection[str] = (),
) -> pa.Schema:
    """The columns of a job's output. `optional` may name `rules` and the REPLAY_COLUMNS."""
    columns: list[Any] = [("row", pa.int64())]
    if id_type is not None:
        columns.append(("id", id_type))
    columns += [("source", pa.string()), ("source_row", pa.int64())]
    columns += _VERDICT
    if is_searched or "rules" in optional or is_wide(options.rules):
        columns += SEARCH_COLUMNS
    if "rules" in optional:
        columns.append(_marked_as_result("rules", pa.string()))
    if options.playouts:
        columns += _PLAYOUTS
        columns += [_marked_as_result(name, pa.float64()) for name in PLAY_MEASURES]
    if options.hash:
        columns.append(_marked_as_result("board_hash", pa.string()))
    if "replay" in optional:
        columns += [_marked_as_result(name, kind) for name, kind in REPLAY_COLUMNS.items()]
    return pa.schema([*columns, *kept])


def _marked_as_result(name: str, kind: pa.DataType) -> pa.Field:
    return pa.field(name, kind, metadata={RESULT_KEY: name})


def kept_schema_of(schema: pa.Schema) -> pa.Schema:
    """The columns of an output that pass through from its input."""
    results = {*ORIGIN, *RESULTS, *marked_results(schema).values()} - {"id"}
    return pa.schema(field for field in schema if field.name not in results)


def marked_results(schema: pa.Schema) -> dict[str, str]:
    """The name in this schema of each result column that only some jobs have."""
    return {meaning: name for name, meaning in _marks(schema, RESULT_KEY)}


def swept_columns(schema: pa.Schema) -> dict[str, str]:
    """The key of a sweep that each column holds, for the columns that hold one."""
    return dict(_marks(schema, SWEPT_KEY))


def _marks(schema: pa.Schema, key: bytes) -> Iterator[tuple[str, str]]:
    """The name of each column that has this key in its metadata, and the key's value."""
    for field in schema:
        if value := (field.metadata or {}).get(key):
            yield field.name, value.decode()


def repeated(text: str, count: int) -> pa.DictionaryArray:
    """A column of one value, at a byte a row."""
    zeros = pa.Array.from_buffers(pa.int8(), count, [None, pa.py_buffer(bytes(count))])
    return pa.DictionaryArray.from_arrays(zeros, pa.array([text], pa.string()), safe=False)


def ice_column(ice: Ice, count: int) -> pa.Array | None:
    """The same ice for so many boards."""
    return pa.array([ice] * count, ROWS) if ice else None


def defect_column(defects: Iterable[Defect | None]) -> pa.Array:
    """Each board's defect as JSON, or null if it has none."""
    return pa.array([defect.to_json() if defect else None for defect in defects], pa.string())


def union_of_forms(forms: Sequence[tuple[NDArray[np.intp], pa.Array]]) -> pa.Array:
    """One column from the boards of each form and their places in it."""
    used = [(places, boards) for places, boards in forms if len(places)] or forms
    if len(used) == 1:
        return used[0][1]
    codes, offsets = np.empty((2, sum(len(places) for places, _ in used)), np.int32)
    for code, (places, _) in enumerate(used):
        codes[places], offsets[places] = code, np.arange(len(places))
    children = [boards for _, boards in used]
    return pa.UnionArray.from_dense(pa.array(codes, pa.int8()), pa.array(offsets), children)


def by_form(boards: pa.Array) -> Iterator[tuple[NDArray[np.intp], pa.Array]]:
    """The reverse of `union_of_forms`."""
    if not pa.types.is_union(boards.type):
        yield np.arange(len(boards)), boards
        return
    boards = boards.take(np.arange(len(boards)))  # pyarrow's accessors ignore a slice's offset
    for code in range(boards.type.num_fields):
        if len(places := np.flatnonzero(boards.type_codes.to_numpy() == code)):
            yield places, boards.field(code)


def decoded(board: Any) -> Any:
    """A board from one of the three forms as Python values, with text in place of bytes."""
    if isinstance(board, list):
        return list(map(decoded, board))
    return board.decode(errors="replace") if isinstance(board, bytes) else board


def python_values(column: pa.Array) -> list[Any]:
    """A column's values. One that Python cannot hold, such as the year 10000, is Arrow's text."""
    try:
        return column.to_pylist()
    except (OverflowError, ValueError, pa.ArrowException):
        if len(column) == 1:
            return [" ".join(column.to_string(window=1 << 20)[1:-1].split())]
        return [python_values(column.slice(index, 1))[0] for index in range(len(column))]


def plain_values(column: pa.Array) -> list[Any]:
    """Values that JSON can hold: numbers, truth values and text as they are, the rest as text."""
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.string())
    return [value if _fits_json(value) else as_text(value) for value in python_values(column)]


def _fits_json(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, int | str)


def as_text(value: Any) -> str | None:
    """Text as it is, lists and records as JSON, and anything else as it prints."""
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict | bool):
        text = json.dumps(value, ensure_ascii=False, default=as_text)
    else:
        text = str(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A column of counts, with ABSENT for null."""
    return (column.fill_null(ABSENT) if column.null_count else column).to_numpy()
