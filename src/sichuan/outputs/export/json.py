"""Columns as JSON, a whole column at a time."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.forms import list_like
from sichuan.schemas.columns import as_text, plain_values, python_values

_NEEDS_AN_ESCAPE = r'["\\\x00-\x1f]'
_encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode


def as_json(column: pa.Array) -> pa.Array:
    """The JSON of each value. A null stays null."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.string())
    if (
        kind == pa.string()
        and not pc.any(pc.match_substring_regex(column, _NEEDS_AN_ESCAPE)).as_py()
    ):
        return _joined('"', column, '"')
    if pa.types.is_list(kind):
        items = list_like(column, as_json(column.flatten()).fill_null("null"))
        return _joined("[", pc.binary_join(items, ", "), "]")
    if pa.types.is_struct(kind) and kind.num_fields:
        return pc.if_else(column.is_valid(), objects_of(kind.names, column.flatten()), None)
    values = python_values(column) if pa.types.is_nested(kind) else plain_values(column)
    return pa.array([None if value is None else _encode(value) for value in values], pa.string())


def objects_of(names: list[str], columns: list[pa.Array]) -> pa.Array:
    """A JSON object for each row."""
    parts: list[str | pa.Array] = []
    for name, column in zip(names, columns, strict=True):
        before = ", " if parts else "{"
        parts += [f"{before}{_encode(name)}: ", as_json(column).fill_null("null")]
    return _joined(*parts, "}")


def _joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
