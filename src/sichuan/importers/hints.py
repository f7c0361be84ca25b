"""The --field flags that would probably make sense of a record. They are only ever suggested."""

import itertools
import math
import re
import shlex
from collections.abc import Mapping
from typing import Any

from sichuan.importers.records import HeightAndWidth
from sichuan.importers.signs import FEWEST_CELLS, are_coordinates, is_grid
from sichuan.readers.roles import USUAL_NAMES, Roles, board_names, find_name, find_roles
from sichuan.readers.values import as_number, as_side
from sichuan.schemas.options import ReadOptions

_LIKE = {
    "height": re.compile(r"row|height|line|(^|[^a-z])[hy]$|[a-z](?-i:[HY])$", re.IGNORECASE),
    "width": re.compile(r"col(?!o)|width|(^|[^a-z])[wx]$|[a-z](?-i:[WX])$", re.IGNORECASE),
    "kinds": re.compile(r"kind|type|colou?r|icon|variet", re.IGNORECASE),
}
_CAPTION_OR_CODE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`")
_MOST_NUMBERS = 50  # fields that are tried as a height and a width
_WORDS_SAMPLED = 9


def _cells_in(value: Any) -> int:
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
    return FEWEST_CELLS if isinstance(item, dict) else max(_cells_in(item), 1)


def stated_size(fields: Mapping[str, Any], roles: Roles) -> HeightAndWidth:
    """What the fields of these roles say, with 0 for a side that is not stated."""
    height, width = (as_side(fields.get(roles.get(side) or "")) for side in ("height", "width"))
    return height or 0, width or 0


def may_hold_a_board(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether a record of a layout's parameters has a field that is as large as its board."""
    roles = find_roles(record, None, options)
    cells = max(math.prod(options.size or stated_size(record, roles)), FEWEST_CELLS)
    others = record.keys() - {roles.get("counts"), roles.get("id"), *roles.play.values()}
    # Listed cells are more often obstacles, and `validate` says so if nothing reads them.
    values = (record[name] for name in others if not are_coordinates(record[name]))
    return any(_cells_in(value) >= cells for value in values)


def probable_flags(record: Mapping[str, Any], options: ReadOptions) -> str:
    """A clause to end a message with, or nothing."""
    flags = [
        f"--field {shlex.quote(f'{role}={name}')}"
        for role, name in _probable_roles(record, options).items()
        if name not in (find_name(record, USUAL_NAMES.get(role, ())), options.names().get(role))
    ]
    return f"; {' '.join(flags)} would probably do" if flags else ""


def _probable_roles(record: Mapping[str, Any], options: ReadOptions) -> dict[str, str]:
    """The field with the most cells is the board, and two numbers that give as many its size."""
    numbers = _positive_numbers(record)
    cells = {
        name: _cells_in(value)
        for name, value in record.items()
        if not (name in numbers or holds_objects(value) or _is_id(name, value))
    }
    board = max(cells, key=lambda name: cells[name], default="")
    if cells.get(board, 0) < FEWEST_CELLS:
        return _probable_parameters(numbers)
    roles = {} if board_names([board], options) else {"board": board}
    return roles | _probable_sides(numbers, cells[board])


def _positive_numbers(record: Mapping[str, Any]) -> dict[str, int]:
    numbers = {name: as_number(value) or 0 for name, value in record.items()}
    return {name: number for name, number in numbers.items() if number > 0}


def _probable_parameters(numbers: dict[str, int]) -> dict[str, str]:
    """The fields for a layout's height, width and kinds, if there is one for each."""
    found = {role: [name for name in numbers if _is_like(role, name)] for role in _LIKE}
    return {role: names[0] for role, names in found.items()} if all(found.values()) else {}


def _probable_sides(numbers: dict[str, int], cells: int) -> dict[str, str]:
    pairs = itertools.permutations(itertools.islice(numbers, _MOST_NUMBERS), 2)
    fitting = [
        {"height": height, "width": width}
        for height, width in pairs
        if numbers[height] * numbers[width] == cells
    ]
    return max(fitting, key=_count_telling_names, default={})


def _count_telling_names(roles: dict[str, str]) -> int:
    return sum(1 for role, name in roles.items() if _is_like(role, name))


def _is_id(name: str, value: Any) -> bool:
    return bool(find_name([name], USUAL_NAMES["id"])) and not is_grid(value)


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_like(role: str, name: str) -> bool:
    return bool(_LIKE[role].search(name))
