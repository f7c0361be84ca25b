"""The rules of the game."""

import difflib
import re
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from sichuan.schemas.board import MAX_SIDE, members
from sichuan.schemas.errors import UsageError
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
    margin: int = flag(
        0, range(MAX_SIDE + 1), "N", "Nothing shifts in the outer N rows and columns."
    )
    group: tuple[str, ...] = flag((), str, "TILES", "Tiles that match each other: ABCD or 35,36.")

    def __post_init__(self) -> None:
        for name, legal in _CHOICES.items():
            if (
                type(value := getattr(self, name)) not in _TYPES
                or (type(value), value) not in legal
            ):
                raise UsageError(f"{name} cannot be {value!r}; {_advice(value, legal)}")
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


_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_TYPES = (bool, int, str)
_CHOICES = {
    rule.name: dict.fromkeys((type(value), value) for value in rule.metadata["flag"].values)
    for rule in fields(Rules)
    if rule.name not in ("gravity", "budget", "group")
}
_DEFAULTS = {rule.name: rule.default for rule in fields(Rules)}
_PRINTED = re.compile(r",\s*(bends|outside|copies|gravity|closing|margin|group)\s+", re.IGNORECASE)


def as_flags(rules: Rules) -> tuple[str, dict[str, Any]]:
    """The nearest preset, and the rules that differ from it."""
    preset = "classic" if rules.copies == "any" and rules.bends == 2 else "friends"
    usual = _DEFAULTS | PRESETS[preset]
    return preset, {rule: value for rule, value in vars(rules).items() if value != usual[rule]}


def without_budget(rules: Rules) -> Rules:
    """The game alone. A retry changes the budget, which decides no move."""
    return replace(rules, budget=Rules.budget)


def _advice(value: object, legal: dict[tuple[type, Any], None]) -> str:
    choices = [choice for _, choice in legal]
    if len(choices) > 3:
        return f"use a whole number from {choices[0]} to {choices[-1]}"
    close = difflib.get_close_matches(
        str(value)[:60], [c for c in choices if isinstance(c, str)], 1
    )
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(map(repr, choices))}"


def _checked_groups(given: Any) -> tuple[str, ...]:
    groups = [str(g).strip() for g in (given if isinstance(given, list | tuple) else [given])]
    for group in groups:
        tiles = members(group)
        are_tiles = (t.isascii() and t.isalnum() and (len(t) == 1 or t.isdigit()) for t in tiles)
        if len(set(tiles)) < 2 or max(map(len, tiles)) > 9 or not all(are_tiles):
            raise UsageError(
                f"a group cannot be {group[:60]!r}; name two or more tiles, as ABCD or 35,36"
            )
    tiles = [tile for group in dict.fromkeys(groups) for tile in set(members(group))]
    if twice := [tile for tile in tiles if tiles.count(tile) > 1]:
        raise UsageError(f"the tile {twice[0]} is in two groups; join them, or keep it in one")
    return tuple(dict.fromkeys(groups))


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
    """As outputs hold them. Outputs of format 1 may lack the last three, so none has a default."""
    values = vars(rules) | {"group": list(rules.group)}
    optional = [n for n in ("closing", "margin", "group") if getattr(rules, n) == _DEFAULTS[n]]
    return {name: value for name, value in values.items() if name not in optional}


def require_count(name: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value < 2**63:
        raise UsageError(f"{name} cannot be {value!r}; use a whole number from {least} up")
