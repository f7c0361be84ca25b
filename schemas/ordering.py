"""The order in which people expect names."""

import re
from typing import Any


def natural_order(value: Any) -> tuple[int, Any]:
    """Numbers, then text with the numbers in it by value (6x6 before 10x10), then null."""
    if not isinstance(value, str):
        return (2, 0) if value is None else (0, value)
    parts = re.split(r"([0-9]{1,18})", value)
    return 1, [int(part) if index % 2 else part for index, part in enumerate(parts)]
