"""The options that say how boards are read, solved and judged.

A `flag` line in one of these classes, or in `Rules`, is all that a new option needs.
"""

import codecs
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from sichuan.schemas.board import EMPTY, MAX_KINDS, MAX_SIDE, ROCK, SLOT, WALL
from sichuan.schemas.errors import UsageError, did_you_mean
from sichuan.schemas.flag import COUNT, POSITIVE, flag
from sichuan.schemas.results import ERRORS
from sichuan.schemas.rules import PRESETS, Rules, is_wide, require_count, rule_values

CONFIG_FILE = "sichuan.toml"
BROKER_VARIABLE = "SICHUAN_BROKER"
READ_FROM_VARIABLE = "SICHUAN_READ_FROM"
DEFAULT_WAIT = 300  # seconds without progress, before giving up
RULE_ROLES = ("rules", "bends", "outside", "copies", "gravity", "closing", "holes")
PLAY_ROLES = ("ice", *RULE_ROLES)
OBSTACLE_ROLES = ("walls", "rocks")
MASK_ROLES = ("ice", *OBSTACLE_ROLES)  # each is a grid of marks, or a list of cells
SIZE_ROLES = ("height", "width", "size")
ROLES = (
    *("board", "id", *SIZE_ROLES, "kinds", "counts", "empty"),
    *(*OBSTACLE_ROLES, *PLAY_ROLES, "solution"),
)
FINDINGS = (
    *ERRORS,
    "walled",
    "deadlock",
    "no_solution",
    "wrong_answer",
    "duplicate_id",
    "duplicate_board",
    "mixed_case",
    "unread_field",
    "too_few_waves",
    "too_many_opening_moves",
    "win_rate_too_low",
    "too_many_reshuffles",
    "looks_like_layout",
    "odd_slots",
    "bad_counts",
    "no_solvable_deal",
    "too_few_solvable_deals",
    "mostly_unsolvable",
    "dead_ends",
    "fewer_kinds",
)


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
    if not re.fullmatch(r"all|any|shuffled|0|1(\.0*)?|0?\.\d{0,12}\d", text):
        raise UsageError(
            f"--solvable {text}: use all, any, shuffled, or a share from 0 to 1 such as 0.6"
        )
    return text


def parse_amount(text: str) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", text.strip()):
        raise UsageError(f"{text!r} is no amount; write a number from 0 up, such as 0.5")
    return float(text)


def parse_kinds(text: str) -> int | tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", text)
    if not match or not all(1 <= int(end or 1) <= MAX_KINDS for end in match.groups()):
        raise UsageError(
            f"--kinds {text}: write a number from 1 to {MAX_KINDS}, or a ramp such as 6..20"
        )
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


def parse_rates(text: str) -> tuple[float, float]:
    ends = [end.strip() for end in text.split("..")]
    if len(ends) > 2 or not all(re.fullmatch(r"0|1(\.0+)?|0?\.\d+", end) for end in ends):
        raise UsageError(f"--win-rate {text}: write a share from 0 to 1, or a ramp such as 1..0.5")
    return float(ends[0]), float(ends[-1])


def parse_field(text: str) -> tuple[str, str]:
    """A role and its field's name, which is empty to turn the role off."""
    role, equals, name = text.partition("=")
    if not equals:
        raise UsageError(f"--field {text}: write ROLE=NAME, such as gravity=mode")
    return _one_of(ROLES, role.strip().lower(), "role", f"--field {text}"), name.strip()


def parse_value(text: str) -> tuple[str, str, str]:
    """A role, a pack's own value for it, and the rule that this stands for."""
    if not (match := re.fullmatch(r"([^:=]*):(.*)=([^=]+)", text, re.DOTALL)):
        raise UsageError(f"--value {text}: write ROLE:VALUE=RULE, such as gravity:4=left")
    role = _one_of(RULE_ROLES, match[1].strip().lower(), "role", f"--value {text}")
    try:
        Rules(**rule_values(role, match[3]))
    except UsageError as error:
        raise UsageError(f"--value {text}: {error}") from None
    return role, match[2].strip(), match[3].strip()


def _one_of(choices: Sequence[str], typed: str, noun: str, flag: str) -> str:
    if typed in choices:
        return typed
    fix = did_you_mean(typed, choices) or f"use one of {', '.join(choices)}"
    raise UsageError(f"{flag}: there is no {noun} {typed!r}; {fix}")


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
    solvable: str = flag(
        "all",
        parse_share,
        "all|any|shuffled|SHARE",
        "any: plain shuffles. shuffled: solvable ones.",
    )
    layout: str | None = flag(None, str, "FILE", "Fill this layout: ? or any tile marks a slot.")
    unique: bool = flag(False, bool, None, "No board is another rotated, mirrored or relettered.")
    id: str | None = flag(None, str, "ID", "Which level of --layout, if it has several.")
    kinds: int | tuple[int, int] | None = flag(
        None, parse_kinds, "N|A..B", "Kinds of tile. A..B runs from the first board to the last."
    )
    win_rate: tuple[float, float] | None = flag(
        None, parse_rates, "R|A..B", "The share of random plays that should win."
    )
    first_id: int = flag(0, range(10**15), "N", "The id of the first board.  [default: 0]")

    @property
    def share(self) -> Fraction | None:
        """Of solvable boards, or None for plain shuffles."""
        if self.solvable == "any":
            return None
        return Fraction(1 if self.solvable in ("all", "shuffled") else self.solvable)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to find the boards in a file, and what their symbols mean."""

    board_column: str | None = flag(None, str, "NAME", "The column or key that holds the board.")
    id_column: str | None = flag(None, str, "NAME", "The column or key that names the board.")
    exclude: tuple[str, ...] = flag((), str, "GLOB", "Leave out matching files and folders.")
    include: tuple[str, ...] = flag((), str, "GLOB", "Also read these in folders, such as '*.xml'.")
    adapter: str | None = flag(None, str, "FILE.py", "Your own reader and writer of a format.")
    levels: str | None = flag(None, str, "EXPR", "Where a document's levels are, in JMESPath.")
    named_tiles: bool = flag(False, bool, None, "Any text in a cell of its own is a kind of tile.")
    case_sensitive: bool | None = flag(None, bool, None, "Count a and A as two kinds, or as one.")
    size: tuple[int, int] | None = flag(
        None, parse_size, "HxW", "The size of flat or listed boards."
    )
    first_index: int = flag(0, range(2), "0|1", "What listed cells count their rows from.")
    empty_code: tuple[str, ...] = flag((), str, "CODE", "A symbol or number that means empty.")
    wall_code: tuple[str, ...] = flag((), str, "CODE", "A symbol or number that means wall.")
    slot_code: tuple[str, ...] = flag((), str, "CODE", "One that marks a layout's slot, as ? does.")
    rock_code: tuple[str, ...] = flag((), str, "CODE", "One that means a rock, which shifts.")
    tile_code: tuple[str, ...] = flag((), str, "0", "Read 0 as a kind of tile.")
    field: tuple[str, ...] = flag(
        (), str, "ROLE=NAME", "The field that gives ice, gravity, width..."
    )
    value: tuple[str, ...] = flag((), str, "ROLE:VALUE=RULE", "What a field's own value means.")
    encoding: str | None = flag(None, parse_encoding, "NAME", "Of text files, if not as detected.")
    first_line: str = flag(
        "auto", ("auto", "title", "size", "row"), None, "What a text block's first line is."
    )

    def __post_init__(self) -> None:
        self._check_codes()
        self._normalize_fields()
        self._normalize_values()

    def _check_codes(self) -> None:
        if others := set(self.tile_code) - {"0"}:
            raise UsageError(
                f"--tile-code {min(others)}: only 0 needs this flag, since any other letter or "
                "positive number is a tile already; leave it out"
            )
        meanings = (*self.codes().values(), self.tile_code)
        codes = [code for alike in meanings for code in set(alike)]
        if twice := [code for code in codes if codes.count(code) > 1]:
            raise UsageError(f"the code {twice[0]!r} is given two meanings; keep one")

    def _normalize_fields(self) -> None:
        """The last for each role counts. They are sorted, so that their order changes no job."""
        names = dict(map(parse_field, self.field))
        for role in names.keys() & {"board", "id"}:
            object.__setattr__(self, f"{role}_column", names.pop(role))
        texts = sorted(f"{role}={name}" for role, name in names.items())
        object.__setattr__(self, "field", tuple(texts))

    def _normalize_values(self) -> None:
        """Likewise, the last for each value of a role counts."""
        rules = {(role, value): rule for role, value, rule in map(parse_value, self.value)}
        texts = sorted(f"{role}:{value}={rule}" for (role, value), rule in rules.items())
        object.__setattr__(self, "value", tuple(texts))

    @property
    def tells_cases_apart(self) -> bool:
        return bool(self.case_sensitive)

    @property
    def has_rocks(self) -> bool:
        return bool(self.rock_code) or self.names_any(["rocks"])

    def codes(self) -> dict[int, tuple[str, ...]]:
        """A pack's own spellings of each thing that is no tile."""
        return {
            EMPTY: self.empty_code,
            WALL: self.wall_code,
            SLOT: self.slot_code,
            ROCK: self.rock_code,
        }

    def names(self) -> dict[str, str]:
        """The field that is named for each role. An empty name turns its role off."""
        return _names_by_role(self.board_column, self.id_column, self.field)

    @property
    def patterns(self) -> dict[str, list[str]]:
        """The patterns of --include and of --exclude, for each that has any."""
        given = {"include": self.include, "exclude": self.exclude}
        return {flag: list(patterns) for flag, patterns in given.items() if patterns}

    def names_any(self, roles: Sequence[str]) -> bool:
        """Whether --field names a field for one of these roles."""
        return bool(self.field) and any(map(self.names().get, roles))


@functools.lru_cache(256)
def _names_by_role(
    board: str | None, level_id: str | None, fields: tuple[str, ...]
) -> dict[str, str]:
    columns = {"board": board, "id": level_id}
    named = {role: name for role, _, name in (text.partition("=") for text in fields)}
    return {role: name for role, name in columns.items() if name is not None} | named


@dataclass(frozen=True)
class SolveOptions:
    """Everything that the core needs besides the boards."""

    rules: Rules = flag(
        Rules(), tuple(PRESETS), None, "classic is --bends 2 --outside --copies any."
    )
    playouts: int = flag(0, COUNT, "N", "Play N times at random, for win_rate, effort and more.")
    seed: int = flag(0, COUNT, "S", "Seed of whatever is random.")
    hash: bool = flag(False, bool, None, "Add board_hash, which duplicate boards share.")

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
    min_win_rate: float | None = flag(None, float, "SHARE", "The least share of plays that win.")
    max_reshuffles: float | None = flag(
        None, parse_amount, "X", "The most reshuffles in a mean play."
    )
    strict: bool = flag(False, bool, None, "Count warnings as faults.")
    strict_fields: bool = flag(False, bool, None, "Count every unused field as a fault.")
    ignore: tuple[str, ...] = flag((), str, "CODE", "Leave out the findings of this code.")
    ignore_field: tuple[str, ...] = flag((), str, "NAME", "An unused field that is no matter.")
    expect: int | None = flag(None, COUNT, "N", "Fail unless there are N levels.")

    def __post_init__(self) -> None:
        for code in self.ignore:
            _one_of(FINDINGS, code, "finding", f"--ignore {code}")


@dataclass(frozen=True)
class Profile:
    """All the options, as they stand for one file."""

    read: ReadOptions = field(default_factory=ReadOptions)
    solve: SolveOptions = field(default_factory=SolveOptions)
    gates: Gates = field(default_factory=Gates)
    flagged_rules: tuple[str, ...] = ()  # those that a flag of their own has set

    @property
    def is_searched(self) -> bool:
        """Whether boards are beyond the default rules' kernel, and have the search's columns."""
        read = self.read
        return is_wide(self.solve.rules) or read.has_rocks or read.names_any(PLAY_ROLES)


ProfileByPath = Callable[[Path], Profile]
