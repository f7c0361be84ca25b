"""The --field flags that would probably make sense of a record. They are only ever suggested."""

import itertools
import math
import re
import shlex
from collections.abc import Mapping
from typing import Any

from sichuan.readers.cells import as_number, as_side
from sichuan.readers.columns import (
    HEIGHT_NAMES,
    ID_NAMES,
    NO_BOARD,
    WIDTH_NAMES,
    ColumnMap,
    board_names,
    find_name,
    name_for,
)
from sichuan.schemas.options import ReadOptions

_LIKE = {
    "height": re.compile(r"row|height|line|(^|[^a-z])[hy]$|[a-z](?-i:[HY])$", re.IGNORECASE),
    "width": re.compile(r"col(?!o)|width|(^|[^a-z])[wx]$|[a-z](?-i:[WX])$", re.IGNORECASE),
    "kinds": re.compile(r"kind|type|colou?r|icon|variet", re.IGNORECASE),
}
_USUAL = {"height": HEIGHT_NAMES, "width": WIDTH_NAMES, "kinds": ("kinds",)}


def _cells_in(value: Any) -> int:
    """How many cells a value would have as a board. Objects may be the tiles of a sparse one."""
    if isinstance(value, list):
        return sum(4 if isinstance(item, dict) else _cells_in(item) or item != [] for item in value)
    if not isinstance(value, str) or re.search(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`", value):
        return 0
    words = re.findall(r"[^\s,;/|\[\]]+", value)
    is_apart = len(words) > 1 and all(as_number(word) is not None for word in words[:9])
    return len(words) if is_apart else sum(map(len, words))


def may_hold_a_board(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether a record of a layout's parameters has a field that is as large as its board."""
    columns = ColumnMap.among(record, NO_BOARD, options)
    sides = (as_side(record.get(str(name))) or 0 for name in (columns.height, columns.width))
    cells, known = (
        math.prod(options.size or sides),
        (name_for("counts", record, options), columns.id),
    )
    return any(_cells_in(record[name]) >= max(cells, 4) for name in record if name not in known)


def probable_flags(record: Mapping[str, Any], options: ReadOptions) -> str:
    """A clause to end a message with, or nothing."""
    plain = (
        name for name in record if not (holds_objects(record[name]) or find_name([name], ID_NAMES))
    )
    sizes = {name: _cells_in(record[name]) for name in plain}
    counts = {n: count for n, value in record.items() if (count := as_number(value) or 0) > 0}
    board = max((name for name in sizes if name not in counts), key=sizes.__getitem__, default="")
    roles = {}
    if sizes.get(board, 0) >= 4:
        roles = {} if board_names([board], options) else {"board": board}
        pairs = itertools.permutations(itertools.islice(counts, 50), 2)
        fitting = [(a, b) for a, b in pairs if counts[a] * counts[b] == sizes[board]]
        if fitting:
            best = max(fitting, key=lambda pair: sum(map(_is_like, ("height", "width"), pair)))
            roles |= dict(zip(("height", "width"), best, strict=True))
    else:
        like = {role: [name for name in counts if _is_like(role, name)] for role in _LIKE}
        roles = {role: names[0] for role, names in like.items()} if all(like.values()) else {}
    flags = [
        f"--field {shlex.quote(f'{role}={name}')}"
        for role, name in roles.items()
        if name not in (find_name(record, _USUAL.get(role, ())), options.names().get(role))
    ]
    return f"; {' '.join(flags)} would probably do" if flags else ""


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_like(role: str, name: str) -> bool:
    return bool(_LIKE[role].search(name))
