"""The order in which people expect names."""

import re
from typing import Any

_NUMBER, _TEXT, _NULL = range(3)


def natural_order(value: Any) -> tuple[int, Any]:
    """Numbers, then text with the numbers in it by value (6x6 before 10x10), then null."""
    if value is None:
        return _NULL, 0
    if not isinstance(value, str):
        return _NUMBER, value
    parts: list[Any] = re.split(r"([0-9]{1,18})", value)  # text and digits in turn
    parts[1::2] = map(int, parts[1::2])
    return _TEXT, parts
