"""The rules of the game, and the other settings that change a board's result."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self, get_args

from sichuan.schemas.errors import UsageError

Gravity = Literal["none", "down", "up", "left", "right"]
GRAVITIES: tuple[Gravity, ...] = get_args(Gravity)
PRESETS: dict[str, dict[str, Any]] = {
    "friends": {},
    "classic": {"bends": 2, "outside": True, "copies": "any"},
}
DEFAULT_BUDGET = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Which moves are legal. The defaults are the `friends` rules.

    Attributes:
        bends: The most bends in a route.
        outside: Whether routes may use a ring of empty cells round the board.
        copies: 2, or "any": each kind occurs an even number of times, and any two match.
        gravity: Which way the tiles slide after each move.
        budget: Search steps per board before the verdict is `unknown`.
    """

    bends: int = 1
    outside: bool = False
    copies: Literal[2, "any"] = 2
    gravity: Gravity = "none"
    budget: int = DEFAULT_BUDGET

    def __post_init__(self) -> None:
        for name, allowed in (
            ("bends", (0, 1, 2)),
            ("outside", (True, False)),
            ("copies", (2, "any")),
            ("gravity", GRAVITIES),
        ):
            value = getattr(self, name)
            if not any(type(value) is type(option) and value == option for option in allowed):
                options = ", ".join(map(repr, allowed))
                raise UsageError(f"{name} cannot be {value!r}; use one of {options}")
        _require_count("budget", self.budget, least=1)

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
            f"{flag} {str(value).lower()}"
            for flag, value in asdict(self).items()
            if value != getattr(preset, flag)
        ]
        return ", ".join([name, *extras])


def is_wide(rules: Rules) -> bool:
    """Whether any rule is off its default, so that boards take the search and its columns."""
    return not play_alike(rules, Rules())


def play_alike(one: Rules, other: Rules) -> bool:
    return replace(one, budget=other.budget) == other


@dataclass(frozen=True)
class SolveOptions:
    """Everything that the core needs besides the boards."""

    rules: Rules = field(default_factory=Rules)
    playouts: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Rules):
            raise UsageError(f"rules must be a sichuan.Rules, not {self.rules!r}")
        _require_count("playouts", self.playouts, least=0)
        _require_count("seed", self.seed, least=0)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        return cls(Rules(**values["rules"]), values["playouts"], values["seed"])


def _require_count(name: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value < 2**63:
        raise UsageError(f"{name} cannot be {value!r}; use a whole number from {least} up")
