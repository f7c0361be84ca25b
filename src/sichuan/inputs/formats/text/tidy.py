"""Many boards of a text at once, where all are written as a program writes them.

Each pattern here admits only text that the reading of single lines would take as it is.
"""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.formats.records import Columns, Items
from sichuan.inputs.formats.text.blocks import FLAT_CELLS
from sichuan.inputs.formats.text.titles import COMPACT_TITLE

_CELL = "[A-Z0-9.*]"
_ROW = f"{_CELL}{{2,}}"
_ONE_A_LINE = rf"^(?:{_ROW}(?:/{_ROW})+\n)+$"
_BLOCKS = rf"^(?:(?:{_CELL}{{2,{FLAT_CELLS - 1}}}\n){{2,}}\n)+$"
_TITLED_BLOCKS = rf"^(?:Level [0-9]+\n(?:{_ROW}\n){{2,}}\n)+$"
_MAY_BE_A_TITLE = rf"(?im)^{COMPACT_TITLE.pattern}$"


def form_of(text: str) -> str | None:
    """The pattern that a text has, if it is tidy and ends where a board does."""
    whole = pa.scalar(text)

    def holds(pattern: str) -> bool:
        return pc.match_substring_regex(whole, pattern).as_py()

    form = next(filter(holds, (_ONE_A_LINE, _BLOCKS, _TITLED_BLOCKS)), None)
    return None if form and holds(_MAY_BE_A_TITLE) else form


def as_columns(text: str, form: str, records: Callable[[], Items]) -> Columns:
    end = "\n" if form == _ONE_A_LINE else "\n\n"
    boards = pc.split_pattern(pa.array([text]), end).flatten()[:-1]
    titles = None
    if form != _ONE_A_LINE:
        boards = pc.split_pattern(boards, "\n")
    if form == _TITLED_BLOCKS:
        titles, boards = pc.list_element(boards, 0), pc.list_slice(boards, 1)
    return Columns(pa.record_batch({"board": boards}), records, titles)
