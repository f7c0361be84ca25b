"""How to read boards from files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.errors import UsageError

SETTINGS_FILE = "sichuan.toml"
FIRST_LINES = ("auto", "title", "size", "row")

# The usual names of each column, the most telling first, in the form that `plain_name` gives.
BOARD_NAMES = ("board", "grid", "map", "layout", "rows", "data", "tiles", "cells")
ID_NAMES = ("id", "name", "level", "title", "levelid", "levelname")
HEIGHT_NAMES = ("m", "height")
WIDTH_NAMES = ("n", "width")
ANSWER_NAMES = ("answer", "expected")
KINDS_NAMES = ("kinds",)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading flags."""

    board_column: str | None = None
    id_column: str | None = None
    exclude: tuple[str, ...] = ()
    case_sensitive: bool = False
    size: tuple[int, int] | None = None
    empty_code: tuple[str, ...] = ()
    wall_code: tuple[str, ...] = ()
    slot_code: tuple[str, ...] = ()
    encoding: str | None = None
    first_line: str = "auto"

    def __post_init__(self) -> None:
        codes = [*set(self.empty_code), *set(self.wall_code), *set(self.slot_code)]
        if twice := [code for code in codes if codes.count(code) > 1]:
            raise UsageError(f"the code {twice[0]!r} is given two meanings; keep one")


ReadingByPath = Callable[[Path], ReadOptions]


def plain_name(name: str) -> str:
    """A column's name without its case, padding, quotes and word breaks."""
    return re.sub(r"[\s_\-\"'\ufeff\u200b]", "", name).casefold()


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match or not all(1 <= int(side) <= MAX_SIDE for side in match.groups()):
        raise UsageError(
            f"the size {text!r} is not HEIGHTxWIDTH with sides from 1 to {MAX_SIDE}, such as 8x18"
        )
    return int(match[1]), int(match[2])


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob matches a file or a folder above it, by its name or by the end of its path."""
    if not patterns:
        return False
    parts = PurePosixPath(path).parts
    runs = {PurePosixPath(*parts[a:b]).as_posix() for b in range(len(parts) + 1) for a in range(b)}
    globs = {pattern.removeprefix("./").rstrip("/") for pattern in patterns}
    globs |= {glob.replace("**/", "") for glob in globs}
    return any(fnmatchcase(run, glob) for run in runs for glob in globs)
