"""How large a record says that its board is, and whether a field of it could be that board."""

import math
import re
from collections.abc import Mapping
from typing import Any

from sichuan.inputs.boards.expressions import names_read
from sichuan.inputs.boards.roles import Roles, find_roles
from sichuan.inputs.boards.values import as_number, as_side, as_size
from sichuan.inputs.formats.records import HeightAndWidth
from sichuan.inputs.formats.signs import FEWEST_CELLS, are_coordinates
from sichuan.schemas.options import ReadOptions

_CAPTION_OR_CODE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`")
_WORDS_SAMPLED = 9


def stated_sides(by_role: Mapping[str, Any]) -> tuple[int | None, int | None]:
    """The height and the width, each of which may be None or BAD_SIZE."""
    if size := as_size(by_role.get("size")):
        return size
    return as_side(by_role.get("height")), as_side(by_role.get("width"))


def stated_size(fields: Mapping[str, Any], roles: Roles) -> HeightAndWidth:
    """What the fields of these roles say, with 0 for a side that is not stated."""
    height, width = stated_sides(roles.values_in(fields))
    return height or 0, width or 0


def may_hold_a_board(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether a record of a layout's parameters has a field that is as large as its board."""
    roles = find_roles(record, None, options)
    cells = max(math.prod(options.size or stated_size(record, roles)), FEWEST_CELLS)
    others = record.keys() - roles.fields.values() - names_read(options)
    # Listed cells are more often obstacles, and `validate` says so if nothing reads them.
    values = (record[name] for name in others if not are_coordinates(record[name]))
    return any(count_cells(value) >= cells for value in values)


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
