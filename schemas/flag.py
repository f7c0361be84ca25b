"""Declaring a field that is also a flag of the commands and a key of `sichuan.toml`."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, NamedTuple

COUNT = range(2**63)
POSITIVE = range(1, 2**63)


class Flag(NamedTuple):
    """How an option is typed and described. One whose default is a tuple is repeatable."""

    values: range | tuple[object, ...] | Callable[[str], object]  # the legal ones, or their parser
    metavar: str | None
    help: str


def flag(default: Any, values: Any, metavar: str | None, help: str) -> Any:
    return field(default=default, metadata={"flag": Flag(values, metavar, help)})
