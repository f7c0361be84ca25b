"""The many ways in which Arrow holds lists and text, and the plain one that each becomes."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.inputs.boards.values import ROW_WRAPPERS
from sichuan.schemas.board import UNUSABLE
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS

_TEXTS = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view")
_AS_THEY_ARE = ((0, "floats"), (0, "truths"), (0, "null"))
LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


class Nesting(NamedTuple):
    """How many lists deep a type goes, and what it then holds."""

    depth: int
    leaf: str  # text, numbers, floats, truths, null or other


def nesting(column_type: pa.DataType) -> Nesting:
    if isinstance(column_type, LISTS):
        item = column_type.value_type
        depth, leaf = nesting(item[0].type if _wraps_rows(column_type) else item)
        return Nesting(depth + 1, leaf)
    if pa.types.is_dictionary(column_type):
        return nesting(column_type.value_type)
    if isinstance(column_type, pa.FixedShapeTensorType):
        if len(column_type.shape) != 2:
            return Nesting(0, "other")
        return Nesting(2, nesting(column_type.value_type).leaf)
    if isinstance(column_type, pa.BaseExtensionType):
        return nesting(column_type.storage_type)
    return Nesting(0, _leaf(column_type))


def _leaf(column_type: pa.DataType) -> str:
    if str(column_type) in _TEXTS or pa.types.is_fixed_size_binary(column_type):
        return "text"
    if pa.types.is_integer(column_type):
        return "numbers"
    if pa.types.is_floating(column_type) or pa.types.is_decimal(column_type):
        return "floats"
    if pa.types.is_boolean(column_type):
        return "truths"
    return "null" if pa.types.is_null(column_type) else "other"


def _wraps_rows(column_type: pa.DataType) -> bool:
    """Whether it is a list of rows that each stand in a struct, as `cells.without_wrappers` has."""
    item = column_type.value_type
    if not pa.types.is_struct(item) or item.num_fields != 1:
        return False
    depth, leaf = nesting(item[0].type)
    return item[0].name.lower() in ROW_WRAPPERS and (depth > 0 or leaf == "text")


def as_binary(column_type: pa.DataType) -> pa.DataType:
    """The type of the same layout that holds bytes in place of text, alone or in lists."""
    if pa.types.is_list(column_type):
        return pa.list_(as_binary(column_type.value_type))
    if pa.types.is_large_list(column_type):
        return pa.large_list(as_binary(column_type.value_type))
    texts = {
        pa.string(): pa.binary(),
        pa.large_string(): pa.large_binary(),
        pa.string_view(): pa.binary_view(),
    }
    return texts.get(column_type, column_type)


def holds_boards(column_type: pa.DataType) -> bool:
    depth, leaf = nesting(column_type)
    if depth == 0:
        return leaf in ("text", "null")
    return depth <= 2 and leaf != "other"


def to_int32(numbers: pa.Array) -> pa.Array:
    """Integers as int32, UNUSABLE where they do not fit."""
    with suppress(pa.ArrowInvalid):
        return numbers.cast(pa.int32())
    narrow = numbers.cast(pa.int32(), safe=False)
    fits = pc.equal(narrow.cast(pa.float64()), numbers.cast(pa.float64(), safe=False))
    return pc.if_else(fits, narrow, pa.scalar(UNUSABLE, pa.int32()))


def in_plain_types(array: pa.Array) -> pa.Array:
    """The same values in ordinary lists, binary and int32."""
    if array.type in (ROWS, JOINED, NUMBERS) or nesting(array.type) in _AS_THEY_ARE:
        return array
    if array.type in (pa.string(), pa.list_(pa.string())):
        return array.view(JOINED if array.type == pa.string() else ROWS)
    if pa.types.is_dictionary(array.type):
        return in_plain_types(array.dictionary).take(array.indices)
    if isinstance(array.type, pa.BaseExtensionType):
        return in_plain_types(array.storage)
    if isinstance(array.type, LISTS):
        items = array.flatten()
        return list_like(
            array, in_plain_types(items.flatten()[0] if _wraps_rows(array.type) else items)
        )
    if pa.types.is_integer(array.type):
        return to_int32(array)
    # A slice of a large array keeps its offsets, which 32 bits may not hold.
    return (pa.concat_arrays([array]) if array.offset else array).cast(JOINED)


def ends_of(lengths: NDArray[np.integer]) -> pa.Array:
    """The offsets of lists of these lengths, from 0 on."""
    return pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int32())


def list_like(lists: pa.Array, values: pa.Array) -> pa.Array:
    """Lists with the lengths and nulls of these, but other values."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(ends_of(lengths), values, mask=lists.is_null())


def cell_ends(boards: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    """Where each board's bytes or numbers start and end in the innermost array, and that array."""
    ends = offsets(boards)
    while pa.types.is_list(boards.type):
        boards = boards.values
        ends = ends if pa.types.is_integer(boards.type) else offsets(boards).take(ends)
    return ends, boards


def offsets(array: pa.Array) -> NDArray[np.int32]:
    if not len(array):
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def holds_numbers(kind: pa.DataType) -> bool:
    if pa.types.is_union(kind):
        return any(holds_numbers(form.type) for form in kind)
    return nesting(kind).leaf in ("numbers", "floats")
