"""The --field flags that would probably make sense of a record. They are only ever suggested."""

import itertools
import math
import re
import shlex
from collections.abc import Mapping
from typing import Any

from sichuan.importers.signs import are_coordinates, is_grid
from sichuan.readers.roles import USUAL_NAMES, board_names, find_name, find_roles
from sichuan.readers.values import as_number, as_side
from sichuan.schemas.options import ReadOptions

_LIKE = {
    "height": re.compile(r"row|height|line|(^|[^a-z])[hy]$|[a-z](?-i:[HY])$", re.IGNORECASE),
    "width": re.compile(r"col(?!o)|width|(^|[^a-z])[wx]$|[a-z](?-i:[WX])$", re.IGNORECASE),
    "kinds": re.compile(r"kind|type|colou?r|icon|variet", re.IGNORECASE),
}


def _cells_in(value: Any) -> int:
    """How many cells a value would have as a board. Objects may be the tiles of a sparse one."""
    if isinstance(value, list):
        return sum(4 if isinstance(item, dict) else max(_cells_in(item), 1) for item in value)
    if not isinstance(value, str) or re.search(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`", value):
        return 0
    words = re.findall(r"[^\s,;/|\[\]]+", value)
    is_apart = len(words) > 1 and all(as_number(word) is not None for word in words[:9])
    return len(words) if is_apart else sum(map(len, words))


def may_hold_a_board(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether a record of a layout's parameters has a field that is as large as its board."""
    roles = find_roles(record, None, options)
    sides = (as_side(record.get(roles.get(side) or "")) or 0 for side in ("height", "width"))
    cells = max(math.prod(options.size or sides), 4)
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
    counts = {name: count for name, value in record.items() if (count := as_number(value) or 0) > 0}
    sizes = {
        name: _cells_in(value)
        for name, value in record.items()
        if not (name in counts or holds_objects(value) or _is_id(name, value))
    }
    board = max(sizes, key=sizes.__getitem__, default="")
    if sizes.get(board, 0) < 4:
        like = {role: [name for name in counts if _is_like(role, name)] for role in _LIKE}
        return {role: names[0] for role, names in like.items()} if all(like.values()) else {}
    roles = {} if board_names([board], options) else {"board": board}
    pairs = itertools.permutations(itertools.islice(counts, 50), 2)
    if fitting := [(a, b) for a, b in pairs if counts[a] * counts[b] == sizes[board]]:
        best = max(fitting, key=lambda pair: sum(map(_is_like, ("height", "width"), pair)))
        roles["height"], roles["width"] = best
    return roles


def _is_id(name: str, value: Any) -> bool:
    return bool(find_name([name], USUAL_NAMES["id"])) and not is_grid(value)


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_like(role: str, name: str) -> bool:
    return bool(_LIKE[role].search(name))
