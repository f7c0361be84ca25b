"""Many rows of a clean table at once, through Arrow. Whatever is not plain goes row by row.

Each test here admits only text that the reading of single rows would leave as it is.
"""

import functools

import pyarrow as pa
import pyarrow.compute as pc

_MOST_COLUMNS = 64
_DELIMITERS = "\t;,|\x1f"
# A cell starts and ends with no space, quote or mark, which the reading of a row would strip.
_EDGE = r"[!#-&(-+\--:<-_a-{}~\x{a1}-\x{167f}\x{3001}-\x{d7ff}]"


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
