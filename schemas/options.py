"""The options that say how boards are read, solved and judged.

A `flag` line in one of these classes, or in `Rules`, is all that a new option needs.
"""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from sichuan.schemas.board import MAX_KINDS, MAX_SIDE
from sichuan.schemas.errors import UsageError
from sichuan.schemas.flag import COUNT, POSITIVE, flag
from sichuan.schemas.rules import PRESETS, Rules, require_count

CONFIG_FILE = "sichuan.toml"
BROKER_VARIABLE = "SICHUAN_BROKER"
READ_FROM_VARIABLE = "SICHUAN_READ_FROM"
DEFAULT_WAIT = 300  # seconds without progress, before giving up


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match or not all(1 <= int(side) <= MAX_SIDE for side in match.groups()):
        raise UsageError(
            f"the size {text!r} is not HEIGHTxWIDTH with sides from 1 to {MAX_SIDE}, such as 8x18"
        )
    return int(match[1]), int(match[2])


def parse_encoding(name: str) -> str:
    try:
        b" ".decode(name, errors="ignore")
        return codecs.lookup(name).name
    except LookupError:
        raise UsageError(f"there is no encoding {name!r}; try utf-8, cp949 or cp1252") from None


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard {text}: write K/N with K from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def parse_share(text: str) -> str:
    if not re.fullmatch(r"all|any|0|1(\.0*)?|0?\.\d{0,12}\d", text):
        raise UsageError(f"--solvable {text}: use all, any, or a share from 0 to 1 such as 0.6")
    return text


@dataclass(frozen=True, kw_only=True)
class DealOptions:
    """The flags that `generate` alone has. They are also keys of a deals file."""

    count: int | None = flag(None, range(10**12 + 1), "N", "How many boards.  [required]")
    size: tuple[int, int] | None = flag(
        None, parse_size, "HxW", "Height and width.  [default: 10x10]"
    )
    pairs: int | None = flag(
        None, POSITIVE, "N", "On each board.  [default: 26, or a layout's slots]"
    )
    walls: int | None = flag(
        None, COUNT, "N", "At random places.  [default: 6, or 0 with a layout]"
    )
    solvable: str = flag("all", parse_share, "all|any|SHARE", "any is a plain shuffle.")
    layout: str | None = flag(None, str, "FILE", "Fill this layout: ? or any tile marks a slot.")
    unique: bool = flag(False, bool, None, "No board is another rotated, mirrored or relettered.")

    @property
    def share(self) -> Fraction | None:
        """Of solvable boards, or None for plain shuffles."""
        return None if self.solvable == "any" else Fraction(self.solvable.replace("all", "1"))


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to find the boards in a file, and what their symbols mean."""

    board_column: str | None = flag(None, str, "NAME", "The column or key that holds the board.")
    id_column: str | None = flag(None, str, "NAME", "The column or key that names the board.")
    exclude: tuple[str, ...] = flag((), str, "GLOB", "Leave out matching files and folders.")
    case_sensitive: bool = flag(False, bool, None, "Count a and A as two kinds.")
    size: tuple[int, int] | None = flag(None, parse_size, "HxW", "The size of flat boards.")
    empty_code: tuple[str, ...] = flag((), str, "CODE", "A symbol or number that means empty.")
    wall_code: tuple[str, ...] = flag((), str, "CODE", "A symbol or number that means wall.")
    slot_code: tuple[str, ...] = flag((), str, "CODE", "One that marks a layout's slot, as ? does.")
    encoding: str | None = flag(None, parse_encoding, "NAME", "Of text files, if not as detected.")
    first_line: str = flag(
        "auto", ("auto", "title", "size", "row"), None, "What a text block's first line is."
    )

    def __post_init__(self) -> None:
        codes = [*set(self.empty_code), *set(self.wall_code), *set(self.slot_code)]
        if twice := [code for code in codes if codes.count(code) > 1]:
            raise UsageError(f"the code {twice[0]!r} is given two meanings; keep one")


@dataclass(frozen=True)
class SolveOptions:
    """Everything that the core needs besides the boards."""

    rules: Rules = flag(
        Rules(), tuple(PRESETS), None, "classic is --bends 2 --outside --copies any."
    )
    playouts: int = flag(0, COUNT, "N", "Add win_rate: the share of N random plays that win.")
    seed: int = flag(0, COUNT, "S", "Seed of whatever is random.")

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Rules):
            raise UsageError(f"rules must be a sichuan.Rules, not {self.rules!r}")
        require_count("playouts", self.playouts, least=0)
        require_count("seed", self.seed, least=0)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        values = values | {"rules": Rules(**values["rules"])}
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class Gates:
    """The limits that `validate` holds levels to, and that `generate` aims at."""

    min_waves: int | None = flag(None, COUNT, "N", "A solvable board must take at least N waves.")
    max_opening_moves: int | None = flag(None, COUNT, "N", "It must open with at most N moves.")
    deals: int | None = flag(None, POSITIVE, "N", "Deal each layout N times.")
    kinds: int | None = flag(None, range(1, MAX_KINDS + 1), "N", "How many kinds of tile to deal.")
    min_solvable: float | None = flag(None, float, "SHARE", "The least share of solvable deals.")
    strict: bool = flag(False, bool, None, "Count warnings as faults.")


@dataclass(frozen=True)
class Profile:
    """All the options, as they stand for one file."""

    read: ReadOptions = field(default_factory=ReadOptions)
    solve: SolveOptions = field(default_factory=SolveOptions)
    gates: Gates = field(default_factory=Gates)


ProfileByPath = Callable[[Path], Profile]
