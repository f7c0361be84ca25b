"""The settings that have been worked out so far, and the choices that are left."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sichuan.options import Values, parsed_values, profile_of
from sichuan.schemas.options import Profile

Key = str | tuple[str, ...]  # of `sichuan.toml`, such as "size" or ("field", "ice")


class Blank(str):
    """Stands for a value that the user must supply, as "HxW" does."""


class Setting(NamedTuple):
    """One line of `sichuan.toml`."""

    key: Key
    value: Any
    why: str


class Option(NamedTuple):
    """One answer to a choice. With no values, it is what happens anyway."""

    values: Mapping[Key, Any]
    meaning: str


class Choice(NamedTuple):
    """What the files do not tell."""

    question: str
    options: Sequence[Option]


Ask = Callable[[Choice], Option | None]  # gives an option without blanks, or None to leave it open


@dataclass
class Draft:
    """What is known about some files that are read alike."""

    ask: Ask
    remarks: list[str] = field(default_factory=list)  # on what needs no setting
    settings: dict[Key, Setting] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)
    _assumed: list[Setting] = field(default_factory=list)

    def set(self, key: Key, value: Any, why: str) -> None:
        self.settings = _merged([*self.settings.values(), Setting(key, value, why)])

    def choose(self, choice: Choice, assuming: Mapping[Key, Any] | None = None) -> None:
        """While a choice is open, the guessing goes on under `assuming`, or its first option."""
        if answer := self.ask(choice):
            for key, value in answer.values.items():
                self.set(key, value, f"your answer: {answer.meaning}")
            return
        self.choices.append(choice)
        assumed = choice.options[0].values if assuming is None else assuming
        self._assumed += [Setting(k, v, "") for k, v in assumed.items() if not isinstance(v, Blank)]

    def profile(self, is_assuming: bool = True) -> Profile:
        settings = [*self.settings.values(), *(self._assumed if is_assuming else ())]
        values = {key: setting.value for key, setting in _merged(settings).items()}
        return profile_of(parsed_values(as_table(values)))


def _merged(settings: Iterable[Setting]) -> dict[Key, Setting]:
    """The last for each key, but lists add up."""
    merged: dict[Key, Setting] = {}
    for key, value, why in settings:
        if key in merged and isinstance(value, list):
            earlier = merged[key]
            value = list(dict.fromkeys([*earlier.value, *value]))
            why = f"{earlier.why}; {why}"
        merged[key] = Setting(key, value, why)
    return merged


def parts_of(key: Key) -> tuple[str, ...]:
    return (key,) if isinstance(key, str) else key


def as_table(values: Mapping[Key, Any]) -> Values:
    """As TOML would give them."""
    table: Values = {}
    for key, value in values.items():
        *outer, last = parts_of(key)
        inner = table
        for part in outer:
            inner = inner.setdefault(part, {})
        inner[last] = value
    return table
