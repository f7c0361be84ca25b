"""What a notebook holds, as an Arrow table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.inputs.boards.values import as_plain_values
from sichuan.schemas.columns import as_text
from sichuan.schemas.options import ReadOptions


def as_table(value: Any, options: ReadOptions) -> pa.Table:
    """Anything that is not a table is the board column. Raises as pyarrow does."""
    name = options.board_column or "board"
    if isinstance(value, Iterable) and not _is_known(value):
        value = list(value)
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        keys = dict.fromkeys(key for record in value for key in record)
        value = {key: [record.get(key) for record in value] for key in keys}
    elif isinstance(value, list | np.ndarray) or _is_column(value):
        value = {name: value}
    if isinstance(value, dict):
        value = {key: _column(values) for key, values in value.items()}
    return pa.table(value)


def _is_known(value: Any) -> bool:
    """Whether it is a table, a column, an array or a text, each of which may be iterable too."""
    is_arrow = hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")
    is_a_frame = hasattr(value, "columns")
    return is_arrow or is_a_frame or isinstance(value, str | bytes | dict | np.ndarray)


def _is_column(value: Any) -> bool:
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return not pa.types.is_struct(value.type)
    return type(value).__name__ == "Series"


def _column(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.ndim > 1:
        if values.ndim != 3:
            raise ValueError(f"the array's shape is {values.shape}, not (boards, height, width)")
        return _nested(pa.array(values.ravel()), *values.shape)
    if isinstance(values, list | tuple):
        values = [v.tolist() if isinstance(v, np.ndarray) else v for v in values]
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(list(map(_spelled, values)), pa.large_binary())
    return values


def _spelled(board: Any) -> bytes | str | None:
    """A board of any form as the text that a CSV cell would hold for it."""
    return board if isinstance(board, bytes) else as_text(as_plain_values(board))


def _nested(cells: pa.Array, count: int, height: int, width: int) -> pa.Array:
    rows = pa.LargeListArray.from_arrays(np.arange(count * height + 1) * width, cells)
    return pa.LargeListArray.from_arrays(np.arange(count + 1) * height, rows)


def without_tensors(column: pa.Array) -> pa.Array:
    """A column of fixed-shape tensors as lists of rows."""
    kind = column.type
    if not isinstance(kind, pa.FixedShapeTensorType) or len(kind.shape) != 2:
        return column
    height, width = kind.shape
    size = height * width
    cells = column.storage.values.slice(column.offset * size, len(column) * size)
    if list(kind.permutation or ()) == [1, 0]:  # stored column by column
        order = np.arange(len(cells)).reshape(-1, height, width).transpose(0, 2, 1)
        cells = cells.take(order.ravel())
        height, width = width, height
    grids = _nested(cells, len(column), height, width)
    return pa.LargeListArray.from_arrays(grids.offsets, grids.values, mask=column.is_null())
