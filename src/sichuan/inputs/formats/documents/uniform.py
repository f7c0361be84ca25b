"""Many JSON records of the same fields at once, through Arrow. Any others go one by one.

Each test here admits only records that the reading of single ones would take as they are.
"""

import itertools
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.forms import LISTS
from sichuan.inputs.boards.roles import board_names, plain_name
from sichuan.inputs.formats.documents.context import SETTINGS
from sichuan.inputs.formats.documents.structure import PACK_KEYS
from sichuan.schemas.options import ReadOptions

_DEPTH = 4  # of the values in a record
_SAMPLED = 64  # records, which give the types of all
_PIECE = 1 << 17  # characters, since pyarrow 27 parses no document of over a million bytes
_SEARCHED = {*PACK_KEYS, *SETTINGS, "data", "layers"}  # the names under which more is looked for
_BOARD_TYPES = (pa.list_(pa.string()), pa.list_(pa.list_(pa.int64())))
_ESCAPE = r'\\(?:["\\/bfnrt]|u[0-9a-cefA-CEF][0-9a-fA-F]{3})'  # but no half of a character
_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'


def _object(spaces: str) -> str:
    """A pattern for an object's strings and brackets. Arrow checks the rest."""
    inside = flat = rf"{_STRING}|[A-Za-z0-9.:,+{spaces}-]"
    for _ in range(_DEPTH):
        inside = rf"{flat}|[\[{{](?:{inside})*[\]}}]"
    return rf"\{{(?:{inside})*\}}"


_RECORD = _object(r" \t\n")
# Python's own engine would keep a way back from each character, at over 100 bytes apiece.
_ONE_RECORD = re.compile(_RECORD.replace(")*", ")*+"))
_LIST = rf"^[ \t\n]*\[[ \t\n]*{_RECORD}(?:[ \t\n]*,[ \t\n]*{_RECORD})*[ \t\n]*\][ \t\n]*$"
_LINES = "^(?:" + _object(r" \t") + r"\n)+$"
_BETWEEN_LINES = re.compile(",\n")
# A cut inside a record leaves a piece that is no JSON, so the records then go one by one.
_BETWEEN_OBJECTS = re.compile(r"(?<=\})\s*,(?=\s*\{)")


def list_as_columns(text: str, options: ReadOptions) -> pa.RecordBatch | None:
    if not _is_all(text, _LIST):
        return None
    return _columns(text.strip()[1:-1], _BETWEEN_OBJECTS, options)


def lines_as_columns(text: str, options: ReadOptions) -> pa.RecordBatch | None:
    """For lines that are one record each."""
    text = text if text.endswith("\n") else f"{text}\n"
    if not _is_all(text, _LINES):
        return None
    return _columns(text[:-1].replace("\n", ",\n"), _BETWEEN_LINES, options)


def _is_all(text: str, pattern: str) -> bool:
    return pc.match_substring_regex(pa.scalar(text), pattern).as_py()


def _columns(records: str, between: re.Pattern[str], options: ReadOptions) -> pa.RecordBatch | None:
    """A field that the first records lack is refused, or each record might add a column."""
    sample = itertools.islice(_ONE_RECORD.finditer(records), _SAMPLED)
    try:
        schema = _parsed(",".join(found[0] for found in sample), None).schema
        if not _are_levels(schema, options):
            return None
        pieces = pa.concat_tables(_parsed(piece, schema) for piece in _cut(records, between))
    except pa.ArrowException:
        return None
    table = pa.RecordBatch.from_struct_array(pieces.column(0).combine_chunks().flatten())
    (board,) = board_names(table.schema.names, options)
    return table if _all_have_rows(table[board]) else None


def _cut(records: str, between: re.Pattern[str]) -> Iterator[str]:
    start = 0
    while found := between.search(records, start + _PIECE):
        yield records[start : found.start()]
        start = found.end()
    yield records[start:]


def _parsed(records: str, schema: pa.Schema | None) -> pa.Table:
    """One row, with all the records in one column."""
    from pyarrow import json

    data = f'{{"records": [{records}]}}'.encode()
    return json.read_json(
        pa.py_buffer(data),
        json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        json.ParseOptions(
            explicit_schema=schema,
            newlines_in_values=True,
            unexpected_field_behavior="error" if schema else "infer",
        ),
    )


def _are_levels(schema: pa.Schema, options: ReadOptions) -> bool:
    """Whether records of these fields have one board each, and no levels inside."""
    types = {field.name: field.type for field in schema.field(0).type.value_type}
    boards = board_names(types, options)
    if options.levels or len(boards) != 1 or types[boards[0]] not in (pa.string(), *_BOARD_TYPES):
        return False
    nested = (name for name, kind in types.items() if pa.types.is_nested(kind))
    return _SEARCHED.isdisjoint(map(plain_name, nested))


def _all_have_rows(boards: pa.Array) -> bool:
    if not isinstance(boards.type, LISTS):
        have_rows = pc.match_substring_regex(boards, "^[^{]*/[^{]*$")
        return pc.all(have_rows, skip_nulls=False).as_py() is True
    return boards.null_count == 0 and pc.min(boards.value_lengths()).as_py() > 0
