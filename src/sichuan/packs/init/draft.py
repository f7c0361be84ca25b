"""The settings that have been worked out so far, and the choices that are left."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sichuan.config import settings_in
from sichuan.options import profile_of
from sichuan.packs.init.columns import Column, samples_of
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import Profile

Lines = dict[str, Any]  # of `sichuan.toml`, by keys such as "size" and "field.ice"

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
    settings: list[Option] = field(default_factory=list)  # each with its reason as its meaning
    choices: list[Choice] = field(default_factory=list)  # that are open

    def set(self, key: str, value: Any, why: str) -> None:
        self.settings.append(Option({key: value}, why))

    def assign(self, role: str, column: Column) -> None:
        self.set(f"field.{role}", column.name, "as its name says")

    @property
    def sure(self) -> Lines:
        """What is set, by a sure name or by an answer."""
        return _lines_of(self.settings)

    @property
    def assumed(self) -> Lines:
        """While a choice is open, the work goes on under its first option."""
        return _lines_of([*self.settings, *(choice.options[0] for choice in self.choices)])

    @property
    def open_options(self) -> list[Option]:
        return [option for choice in self.choices for option in choice.options]

    def is_taken(self, key: str) -> bool:
        """TOML allows a key once, so no two choices share one."""
        return any(key in option.values for option in (*self.settings, *self.open_options))

    def choose(
        self,
        question: str,
        options: Iterable[Option],
        notes: Sequence[str] = (),
        condition: str = "",
    ) -> Option | None:
        """Return the answer, or the option that is assumed. None if no option is possible."""
        choice = Choice(question, list(filter(self._is_possible, options)), notes, condition)
        if not choice.options:
            return None
        if answer := self.ask(choice):
            self.settings.append(answer._replace(meaning=f"your answer: {answer.meaning}"))
            return answer
        self.choices.append(choice)
        return choice.options[0]

    def _is_possible(self, option: Option) -> bool:
        try:
            as_profile(self.sure | option.values)
        except UsageError:
            return False
        return not any(map(self.is_taken, option.values))


def _lines_of(options: Iterable[Option]) -> Lines:
    return {key: value for option in options for key, value in option.values.items()}


def as_profile(lines: Lines) -> Profile:
    """They are read from the very text that will be written."""
    text = "\n".join(assignment(key, lines[key]) for key in lines if key != "inputs")
    return profile_of(settings_in(tomllib.loads(text)))


def assignment(key: str, value: Any) -> str:
    return f"{key} = {_spelled(value)}"


def key_part(word: str) -> str:
    return word if re.fullmatch(r"[A-Za-z0-9_-]+", word) else _spelled(word)


def _spelled(value: Any) -> str:
    """JSON's numbers, strings and lists are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def field_options(role: str, columns: Iterable[Column], meaning: str = "") -> list[Option]:
    options = [
        Option({f"field.{role}": each.name}, f"{meaning}it holds {samples_of(each.given)}")
        for each in columns
    ]
    return options[:_MOST_FIELDS_OFFERED]


def no_field(role: str, meaning: str = "none") -> Option:
    return Option({f"field.{role}": ""}, meaning)
