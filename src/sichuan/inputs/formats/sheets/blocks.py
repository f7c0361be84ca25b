"""Many rows of a clean table at once, through Arrow. Whatever is not plain goes row by row.

Each test here admits only text that the reading of single rows would leave as it is.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.cells import PLAIN_SYMBOLS
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_side
from sichuan.inputs.formats.sheets.grids import Row
from sichuan.schemas.board import MAX_STORED
from sichuan.schemas.options import ReadOptions

_MOST_COLUMNS = 64
_DELIMITERS = "\t;,|\x1f"
# A cell starts and ends with no space, quote or mark, which the reading of a row would strip.
_EDGE = r"[!#-&(-+\--:<-_a-{}~\x{a1}-\x{167f}\x{3001}-\x{d7ff}]"
_JOINED_BOARD = f"^[{PLAIN_SYMBOLS}]+(/[{PLAIN_SYMBOLS}]+)+$"


class RowBlock(NamedTuple):
    """Consecutive lines of a file, each one row, as columns of text."""

    first_number: int
    columns: list[pa.Array]

    def rows(self) -> Iterator[Row]:
        cells = zip(*(column.to_pylist() for column in self.columns), strict=True)
        return (Row(number, list(row)) for number, row in enumerate(cells, self.first_number))


def clean_columns(text: str, delimiter: str, width: int) -> list[pa.Array] | None:
    """None unless every line has `width` cells, and any quotes are simply round a whole cell."""
    from pyarrow import csv

    if not text or width > _MOST_COLUMNS or delimiter not in _DELIMITERS:
        return None
    block = pa.array([text])
    if not pc.match_substring_regex(block, _clean_lines(delimiter, width))[0].as_py():
        return None
    names = list(map(str, range(width)))
    data = block[0].as_buffer()
    table = csv.read_csv(
        data,
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]


@functools.cache
def _clean_lines(delimiter: str, width: int) -> str:
    between = rf"\x{ord(delimiter):02x}"
    bare = rf'(?:{_EDGE}(?:[^"\x00-\x1f{between}]*{_EDGE})?)?'
    quoted = rf'"(?:{_EDGE}(?:[^"\x00-\x1f]*{_EDGE})?)?"'
    line = between.join([f"(?:{bare}|{quoted})"] * width)
    return rf"^(?:{line}\n)*$"


def joined_boards(texts: pa.Array, options: ReadOptions) -> pa.Array | None:
    """The rows of each board, or None unless all are plain symbols with `/` between their rows."""
    if legend_of(options).punctuation or pc.max(pc.binary_length(texts)).as_py() > MAX_STORED:
        return None
    if not pc.all(pc.match_substring_regex(texts, _JOINED_BOARD)).as_py():
        return None
    return pc.split_pattern(texts, "/")


def checked_sides(texts: pa.Array | None, true_sides: pa.Array) -> pa.Array | None:
    """The sides that a column states, or None if any is not the board's own."""
    if texts is None:
        return pa.nulls(len(true_sides), pa.int32())
    encoded = texts.dictionary_encode()
    sides = pa.array(map(as_side, encoded.dictionary.to_pylist()), pa.int32()).take(encoded.indices)
    return None if pc.any(pc.not_equal(sides, true_sides)).as_py() else sides


def first_widths(boards: pa.Array) -> pa.Array:
    first_rows = np.asarray(boards.offsets)[:-1]
    return pc.binary_length(boards.values).take(first_rows)
