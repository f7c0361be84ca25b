"""How large a record says that its board is, and whether a field of it could be that board."""

import re
from typing import Any

from sichuan.inputs.boards.values import as_number
from sichuan.packs.signs import FEWEST_CELLS

_CAPTION_OR_CODE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`")
_WORDS_SAMPLED = 9


def count_cells(value: Any) -> int:
    """How many cells a value would have as a board."""
    if isinstance(value, list):
        return sum(map(_cells_in_item, value))
    if not isinstance(value, str) or _CAPTION_OR_CODE.search(value):
        return 0
    words = re.findall(r"[^\s,;/|\[\]]+", value)
    if len(words) > 1 and None not in map(as_number, words[:_WORDS_SAMPLED]):
        return len(words)
    return sum(map(len, words))


def _cells_in_item(item: Any) -> int:
    """An object may be a tile of a sparse board, so even one counts as a small board."""
    return FEWEST_CELLS if isinstance(item, dict) else max(count_cells(item), 1)
