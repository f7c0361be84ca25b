"""The columns that pass from input to output, and the one type that each has over all files."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from sichuan.schemas.columns import as_text


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """The type that all agree on, or else string. A column of nulls agrees with anything."""
    distinct = {_storable(t) for t in types if not pa.types.is_null(t)}
    return distinct.pop() if len(distinct) == 1 else pa.string() if distinct else pa.null()


def _storable(column_type: pa.DataType) -> pa.DataType:
    """Dictionaries and views are ways of holding values in memory, which chunks do not share."""
    if pa.types.is_dictionary(column_type):
        return _storable(column_type.value_type)
    if pa.types.is_list(column_type):
        return pa.list_(_storable(column_type.value_type))
    views = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return views.get(column_type, column_type)


def conform(array: pa.Array, column_type: pa.DataType) -> pa.Array:
    if array.type == column_type:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), column_type)
    try:
        return array.cast(column_type)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array(map(as_text, array.to_pylist()), column_type)


def column_of(values: list[Any]) -> pa.Array:
    """Python values as a column: of their own type if it is one plain type, else as text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):
            pass
    return pa.array(list(map(as_text, values)), pa.string())
