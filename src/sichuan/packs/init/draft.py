"""The settings that have been worked out so far, and the choices that are left."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sichuan.config import settings_in
from sichuan.options import Values, profile_of
from sichuan.packs.init.columns import Column, samples_of
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import Profile

Key = str | tuple[str, ...]  # of `sichuan.toml`, such as "size" or ("field", "ice")
Lines = Mapping[Key, Any]

_MOST_FIELDS_OFFERED = 12


class Option(NamedTuple):
    """One answer to a choice."""

    values: Lines
    meaning: str
    is_an_example: bool = False  # its value is for the user to correct


ONE_SIZE = Option({"size": "8x12"}, "one size for all boards; correct it", is_an_example=True)


class Choice(NamedTuple):
    """What the files do not tell."""

    question: str
    options: Sequence[Option]
    notes: Sequence[str] = ()
    condition: str = ""  # on another answer, without which this one need not be given


Ask = Callable[[Choice], Option | None]  # gives None to leave the choice open


@dataclass
class Draft:
    """What is known about some files that are read alike."""

    ask: Ask
    remarks: list[str] = field(default_factory=list)  # on what needs no setting
    settings: dict[Key, Option] = field(default_factory=dict)  # each with its reason
    choices: list[Choice] = field(default_factory=list)
    _assumed: dict[Key, Any] = field(default_factory=dict)

    def set(self, key: Key, value: Any, why: str) -> None:
        self.settings[key] = Option({key: value}, why)

    def assign(self, role: str, column: Column) -> None:
        self.set(("field", role), column.name, "as its name says")

    def field_for(self, role: str) -> str | None:
        """That which is set, by a sure name or by an answer."""
        setting = self.settings.get(("field", role))
        return setting.values["field", role] if setting else None

    def is_taken(self, key: Key) -> bool:
        """TOML allows a key once, so no two choices share one."""
        return key in self.settings or any(key in option.values for option in self.open_options)

    @property
    def open_options(self) -> list[Option]:
        return [option for choice in self.choices for option in choice.options]

    def choose(self, choice: Choice) -> Option | None:
        """Return the answer. While a choice is open, the work goes on under its first option."""
        if not (options := list(filter(self._is_possible, choice.options))):
            return None
        choice = choice._replace(options=options)
        if answer := self.ask(choice):
            for key, value in answer.values.items():
                self.set(key, value, f"your answer: {answer.meaning}")
            return answer
        self.choices.append(choice)
        self._assumed |= options[0].values
        return options[0]

    def _is_possible(self, option: Option) -> bool:
        try:
            self.profile(also=option.values, is_assuming=False)
        except UsageError:
            return False
        return not any(map(self.is_taken, option.values))

    def profile(self, also: Lines | None = None, is_assuming: bool = True) -> Profile:
        values = {key: setting.values[key] for key, setting in self.settings.items()}
        values |= self._assumed if is_assuming else {}
        values |= also or {}
        values.pop("inputs", None)
        return profile_of(settings_in(as_table(values)))


def field_options(role: str, columns: Iterable[Column], meaning: str = "") -> list[Option]:
    options = [
        Option({("field", role): each.name}, f"{meaning}it holds {samples_of(each.given)}")
        for each in columns
    ]
    return options[:_MOST_FIELDS_OFFERED]


def no_field(role: str, meaning: str = "none") -> Option:
    return Option({("field", role): ""}, meaning)


def parts_of(key: Key) -> tuple[str, ...]:
    return (key,) if isinstance(key, str) else key


def as_table(values: Lines) -> Values:
    """As TOML would give them."""
    table: Values = {}
    for key, value in values.items():
        *outer, last = parts_of(key)
        inner = table
        for part in outer:
            inner = inner.setdefault(part, {})
        inner[last] = value
    return table
