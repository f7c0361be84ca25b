"""The rules of the game."""

import functools
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, Self, get_args

from sichuan.schemas.errors import UsageError
from sichuan.schemas.flag import POSITIVE, flag

Gravity = Literal["none", "down", "up", "left", "right"]
GRAVITIES: tuple[Gravity, ...] = get_args(Gravity)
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
    gravity: Gravity = flag("none", GRAVITIES, None, "Which way tiles slide after each move.")
    budget: int = flag(2_000_000, POSITIVE, "N", "Search steps per board before it is unknown.")

    def __post_init__(self) -> None:
        for rule in fields(self):
            value, legal = getattr(self, rule.name), rule.metadata["flag"].values
            if legal != POSITIVE and (type(value), value) not in [(type(v), v) for v in legal]:
                listed = ", ".join(map(repr, legal))
                raise UsageError(f"{rule.name} cannot be {value!r}; use one of {listed}")
        require_count("budget", self.budget, least=1)

    @classmethod
    def named(cls, name: str, **overrides: Any) -> Self:
        """The rules "friends" or "classic", as in `Rules.named("classic", gravity="down")`."""
        if name not in PRESETS:
            raise UsageError(f"there are no rules called {name!r}; use {' or '.join(PRESETS)}")
        return cls(**PRESETS[name] | overrides)

    def __str__(self) -> str:
        name = "classic" if self.copies == "any" and self.bends == 2 else "friends"
        preset = Rules.named(name)
        extras = [
            f"{rule} {str(value).lower()}"
            for rule, value in asdict(self).items()
            if value != getattr(preset, rule)
        ]
        return ", ".join([name, *extras])


@functools.lru_cache
def is_wide(rules: Rules) -> bool:
    """Whether any rule is off its default, so that boards take the search and its columns."""
    return not play_alike(rules, Rules())


def play_alike(one: Rules, other: Rules) -> bool:
    return replace(one, budget=other.budget) == other


def require_count(name: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value < 2**63:
        raise UsageError(f"{name} cannot be {value!r}; use a whole number from {least} up")
