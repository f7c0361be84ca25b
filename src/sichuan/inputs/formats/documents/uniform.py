"""Many JSON records of the same fields at once, through Arrow. Any others go one by one.

Each test here admits only records that the reading of single ones would take as they are.
"""

import itertools
import re

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.forms import LISTS
from sichuan.inputs.boards.roles import board_names, plain_name
from sichuan.inputs.formats.documents.context import SETTINGS
from sichuan.inputs.formats.documents.structure import PACK_KEYS
from sichuan.schemas.options import ReadOptions

_DEPTH = 4  # of the values in a record
_SAMPLED = 64  # records, which give the types of all
_SEARCHED = {*PACK_KEYS, *SETTINGS, "data", "layers"}  # the names under which more is looked for
_BOARD_TYPES = (pa.string(), pa.list_(pa.string()), pa.list_(pa.list_(pa.int64())))
_ESCAPE = r'\\(?:["\\/bfnrt]|u[0-9a-cefA-CEF][0-9a-fA-F]{3})'  # but no half of a character
_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'


def _object(spaces: str) -> str:
    """A pattern for an object's strings and brackets. Arrow checks the rest."""
    inside = flat = rf"{_STRING}|[A-Za-z0-9.:,+{spaces}-]"
    for _ in range(_DEPTH):
        inside = rf"{flat}|[\[{{](?:{inside})*[\]}}]"
    return rf"\{{(?:{inside})*\}}"


_RECORD = _object(r" \t\n")
_LIST = rf"^[ \t\n]*\[[ \t\n]*{_RECORD}(?:[ \t\n]*,[ \t\n]*{_RECORD})*[ \t\n]*\][ \t\n]*$"
_LINES = "^(?:" + _object(r" \t") + r"(?:\n|$))+$"


def list_as_columns(text: str, options: ReadOptions) -> pa.RecordBatch | None:
    """Arrow takes no commas between records. If one is lost anywhere else, it refuses the text."""
    if not _is_all(text, _LIST):
        return None
    return _columns(re.sub(r"}\s*,\s*{", "}\n{", text.strip()[1:-1]), options)


def lines_as_columns(text: str, options: ReadOptions) -> pa.RecordBatch | None:
    return _columns(text, options) if _is_all(text, _LINES) else None


def _is_all(text: str, pattern: str) -> bool:
    return pc.match_substring_regex(pa.scalar(text), pattern).as_py()


def _columns(records: str, options: ReadOptions) -> pa.RecordBatch | None:
    """A field that the first records lack is refused, or each record might add a column."""
    sample = itertools.islice(re.finditer(_RECORD, records), _SAMPLED)
    try:
        schema = _parsed("\n".join(found[0] for found in sample), None).schema
        boards = board_names(schema.names, options)
        if len(boards) != 1 or options.levels or not _are_levels(schema, boards[0]):
            return None
        table = _parsed(records, schema)
    except pa.ArrowException:
        return None
    return table if _all_have_rows(table[boards[0]]) else None


def _parsed(records: str, schema: pa.Schema | None) -> pa.RecordBatch:
    from pyarrow import json

    data = records.encode()
    table = json.read_json(
        pa.py_buffer(data),
        json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        json.ParseOptions(
            explicit_schema=schema,
            newlines_in_values=True,
            unexpected_field_behavior="error" if schema else "infer",
        ),
    )
    return pa.concat_batches(table.to_batches())


def _are_levels(schema: pa.Schema, board: str) -> bool:
    """Whether records of these fields have a board of rows, and no levels inside."""
    nested = (plain_name(field.name) for field in schema if pa.types.is_nested(field.type))
    return schema.field(board).type in _BOARD_TYPES and _SEARCHED.isdisjoint(nested)


def _all_have_rows(boards: pa.Array) -> bool:
    if not isinstance(boards.type, LISTS):
        have_rows = pc.match_substring_regex(boards, "^[^{]*/[^{]*$")
        return pc.all(have_rows, skip_nulls=False).as_py() is True
    return boards.null_count == 0 and pc.min(boards.value_lengths()).as_py() > 0
