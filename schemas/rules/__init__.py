"""The rules of the game."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from sichuan.schemas.board import MAX_SIDE, members
from sichuan.schemas.errors import UsageError, did_you_mean
from sichuan.schemas.flag import POSITIVE, flag
from sichuan.schemas.rules.shifts import cycle_of, parse_gravity

PRESETS: dict[str, dict[str, Any]] = {
    "friends": {},
    "classic": {"bends": 2, "outside": True, "copies": "any"},
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Which moves are legal. The fields are the rule flags, and the defaults are `friends`.

    `copies` is 2, or "any": each kind occurs an even number of times, and any two match.
    """

    bends: int = flag(1, range(3), "0|1|2", "Most bends in a route.")
    outside: bool = flag(False, (True, False), None, "Let routes go round the board.")
    copies: Literal[2, "any"] = flag(2, (2, "any"), None, "any: each kind occurs in even numbers.")
    gravity: str = flag(
        "none", parse_gravity, "SHIFT", "How tiles move after each move: down, in-x, left+up..."
    )
    budget: int = flag(2_000_000, POSITIVE, "N", "Search steps per board before it is unknown.")
    closing: Literal["pack", "step"] = flag(
        "pack", ("pack", "step"), None, "step: a shift closes only the gaps of this move."
    )
    holes: Literal["fill", "stop", "skip"] = flag(
        "fill", ("fill", "stop", "skip"), None, "What shifts do at cells that start empty."
    )
    margin: int = flag(
        0, range(MAX_SIDE + 1), "N", "Nothing shifts in the outer N rows and columns."
    )
    group: tuple[str, ...] = flag((), str, "TILES", "Tiles that match each other: ABCD or 35,36.")

    def __post_init__(self) -> None:
        for name in _CHOICES:
            _require_choice(name, getattr(self, name))
        require_count("budget", self.budget, least=1)
        if not isinstance(self.gravity, str):
            raise UsageError(f"gravity cannot be {self.gravity!r}; use text, such as 'down'")
        object.__setattr__(self, "gravity", parse_gravity(self.gravity))
        if self.closing == "step" and any(len(shift) > 1 for shift in cycle_of(self.gravity)):
            raise UsageError(
                f"closing cannot be 'step' with gravity {self.gravity[:60]}, where a shift has "
                "several passes; use pack, or shifts of one pass"
            )
        if self.group != ():
            object.__setattr__(self, "group", _checked_groups(self.group))

    @classmethod
    def named(cls, name: str, **overrides: Any) -> Self:
        """The rules "friends" or "classic", as in `Rules.named("classic", gravity="down")`."""
        if name not in PRESETS:
            raise UsageError(f"there are no rules called {name!r}; use {' or '.join(PRESETS)}")
        return cls(**PRESETS[name] | overrides)

    def __str__(self) -> str:
        preset, changes = as_flags(self)
        groups = changes.pop("group", ())
        extras = [f"{rule} {str(value).lower()}" for rule, value in changes.items()]
        return ", ".join([preset, *extras, *(f"group {group}" for group in groups)])


AnyRules = Rules | Literal["friends", "classic"] | None  # as a program may give them

_TRUTHS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_MOST_DIGITS = 9  # of a tile's number
# The legal values of each rule that has few. Each goes with its type, since True equals 1.
_CHOICES = {
    rule.name: dict.fromkeys((type(value), value) for value in rule.metadata["flag"].values)
    for rule in fields(Rules)
    if rule.name not in ("gravity", "budget", "group")
}
_DEFAULTS = {rule.name: rule.default for rule in fields(Rules)}
_PRINTED = re.compile(rf",\s*({'|'.join(_CHOICES)}|gravity|group)\s+", re.IGNORECASE)


def as_flags(rules: Rules) -> tuple[str, dict[str, Any]]:
    """The nearest preset, and the rules that differ from it."""
    preset = "classic" if rules.copies == "any" and rules.bends == 2 else "friends"
    usual = _DEFAULTS | PRESETS[preset]
    return preset, {rule: value for rule, value in vars(rules).items() if value != usual[rule]}


def without_budget(rules: Rules) -> Rules:
    """The game alone. A retry changes the budget, which decides no move."""
    return replace(rules, budget=Rules.budget)


def _require_choice(name: str, value: object) -> None:
    if type(value) in (bool, int, str) and (type(value), value) in _CHOICES[name]:
        return
    choices = [choice for _, choice in _CHOICES[name]]
    raise UsageError(f"{name} cannot be {value!r}; {_advice(value, choices)}")


def _advice(value: object, choices: list[Any]) -> str:
    if len(choices) > 3:
        return f"use a whole number from {choices[0]} to {choices[-1]}"
    words = [choice for choice in choices if isinstance(choice, str)]
    return did_you_mean(str(value)[:60], words) or f"use one of {', '.join(map(repr, choices))}"


def _is_tile(word: str) -> bool:
    """Whether it is one letter, or a number."""
    if not word.isascii():
        return False
    if word.isdigit():
        return len(word) <= _MOST_DIGITS
    return len(word) == 1 and word.isalpha()


def _checked_groups(given: Any) -> tuple[str, ...]:
    if not isinstance(given, list | tuple):
        given = [given]
    groups = tuple(dict.fromkeys(str(group).strip() for group in given))
    for group in groups:
        tiles = members(group)
        if len(set(tiles)) < 2 or not all(map(_is_tile, tiles)):
            raise UsageError(
                f"a group cannot be {group[:60]!r}; name two or more tiles, as ABCD or 35,36"
            )
    tiles = [tile for group in groups for tile in set(members(group))]
    if twice := [tile for tile in tiles if tiles.count(tile) > 1]:
        raise UsageError(f"the tile {twice[0]} is in two groups; join them, or keep it in one")
    return groups


def rule_values(role: str, text: str) -> dict[str, Any]:
    """The fields of `Rules` that some text sets. What is no rule is left for `Rules` to refuse."""
    word = text.strip().lower()
    if role == "rules":
        return _printed_values(text)
    if role == "gravity":
        return {role: word}
    if role == "outside":
        return {role: _TRUTHS.get(word, text)}
    return {role: int(word) if re.fullmatch("[0-9]{1,9}", word) else word}


def _printed_values(text: str) -> dict[str, Any]:
    """From rules as they print, such as `classic, gravity down`."""
    name, *extras = _PRINTED.split(text)
    preset = Rules.named(name.strip().lower())
    values = {rule: getattr(preset, rule) for rule in PRESETS["classic"]}
    for rule, value in zip(map(str.lower, extras[::2]), extras[1::2], strict=True):
        if rule == "group":
            values[rule] = (*values.get(rule, ()), value)
        else:
            values |= rule_values(rule, value)
    return values


def is_wide(rules: Rules) -> bool:
    """Whether any rule is off its default, so that boards take the search and its columns."""
    return vars(rules) | {"budget": Rules.budget} != _DEFAULTS


def is_monotone(rules: Rules) -> bool:
    """Whether nothing shifts, so that no move closes a route and their order is no matter."""
    return not cycle_of(rules.gravity)


def play_alike(one: Rules, other: Rules) -> bool:
    return without_budget(one) == without_budget(other)


def stored_values(rules: Rules) -> dict[str, Any]:
    """The rules as outputs hold them."""
    values = vars(rules) | {"group": list(rules.group)}
    # Outputs of format 1 may lack these, so a default must not change their fingerprint.
    for name in ("closing", "holes", "margin", "group"):
        if getattr(rules, name) == _DEFAULTS[name]:
            del values[name]
    return values


def require_count(name: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value < 2**63:
        raise UsageError(f"{name} cannot be {value!r}; use a whole number from {least} up")
