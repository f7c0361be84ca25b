"""The columns that pass from input to output, and the one type that each has over all files."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from sichuan.inputs.boards.arrow.forms import LISTS, nesting
from sichuan.schemas.columns import as_text, decoded, python_values


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """The type that all widen to, or else string. A column of nulls agrees with anything."""
    distinct = {_storable(t) for t in types if not pa.types.is_null(t)}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else pa.null()
    schemas = [pa.schema([("kept", _regular(t))]) for t in sorted(distinct, key=str)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()


def surely_holds(wider: pa.DataType, narrower: pa.DataType) -> bool:
    """Whether the types alone show that no value is lost. A double holds most int64s, not all."""
    narrower = _regular(_storable(narrower))
    if pa.types.is_list(wider) and pa.types.is_list(narrower):
        return surely_holds(wider.value_type, narrower.value_type)
    is_small = nesting(narrower) in ((0, "numbers"), (0, "floats")) and narrower.bit_width <= 32
    return is_small or narrower in (_regular(wider), pa.null()) or wider == pa.string()


def holds(wider: pa.DataType, values: pa.Array) -> bool:
    """Whether these values come back from a type as they were."""
    try:
        back = values.cast(wider).cast(values.type)
        if back.equals(values):
            return True
        # NaN equals nothing, but prints alike.
        return repr(python_values(back)) == repr(python_values(values))
    except pa.ArrowException:
        return False


def is_text(column_type: pa.DataType) -> bool:
    return _regular(_storable(column_type)) in (pa.string(), pa.null())


def _regular(column_type: pa.DataType) -> pa.DataType:
    """The type with ordinary offsets, whose width is no part of a column's values."""
    if isinstance(column_type, LISTS):
        return pa.list_(_regular(_storable(column_type.value_type)))
    large = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}
    return large.get(column_type, column_type)


def _storable(column_type: pa.DataType) -> pa.DataType:
    """The type without dictionaries and views, which hold values in memory in a chunk's own way."""
    if pa.types.is_dictionary(column_type):
        return _storable(column_type.value_type)
    if pa.types.is_union(column_type):
        return pa.string()
    if pa.types.is_list(column_type):
        return pa.list_(_storable(column_type.value_type))
    views = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return views.get(column_type, column_type)


def conform(array: pa.Array, column_type: pa.DataType) -> pa.Array:
    """A column in the type that the output has for it. ArrowException if it does not fit."""
    if array.null_count == len(array):
        return pa.nulls(len(array), column_type)
    if pa.types.is_dictionary(array.type):
        return conform(array.dictionary, column_type).take(array.indices)
    array = as_unicode(array)
    if array.type == column_type:
        return array
    try:
        return pa.concat_arrays([array]).cast(column_type)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        values = python_values(array)
        return pa.array(map(as_text, values) if is_text(column_type) else values, column_type)


def as_unicode(array: pa.Array) -> pa.Array:
    """Parquet does not check that its strings are UTF-8. Stray bytes become escapes, as `\\xff`."""
    try:
        if "string" in str(array.type):
            array.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array([_escaped(value) for value in array], array.type)
    return array


def _escaped(value: pa.Scalar) -> Any:
    if not value.is_valid:
        return None
    if pa.types.is_dictionary(value.type):
        return _escaped(value.value)
    if is_text(value.type):
        return as_text(value.as_buffer().to_pybytes())
    if pa.types.is_struct(value.type):
        return {name: _escaped(inner) for name, inner in value.items()}
    if isinstance(value, pa.ListScalar):
        return [_escaped(inner) for inner in value.values]
    return value.as_py()


def column_of(values: list[Any]) -> pa.Array:
    """Python values as a column: of their own type if it is one plain type, else as text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):
            pass
    return pa.array(list(map(as_text, values)), pa.string())


def records_in(table: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """The rows as Python values, with text in the place of bytes."""
    names = table.schema.names
    columns = [python_values(as_unicode(column)) for column in table.columns]
    for index, kind in enumerate(table.schema.types):
        if "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
            columns[index] = decoded(columns[index])
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
