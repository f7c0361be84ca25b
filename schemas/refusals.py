"""What the reader of a format has to say about a file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Place = int | str  # a line number, or words such as "Sheet1!B2" and "row 3"
# Settings by their keys in `sichuan.toml`, such as "field.board". The user is to fill in a None.
Answer = Mapping[str, Any]


class Remark(NamedTuple):
    """Something that was passed over, and may have been meant as a level."""

    place: Place
    message: str
    help: str

    def about(self, file: str) -> str:
        return f"{located(file, self.place)}: {self.message}; {self.help}"


class Refusal(Exception):
    """A file cannot be read on. If that is for a doubt, any of the `answers` would settle it."""

    def __init__(self, place: Place | None, message: str, help: str, *answers: Answer) -> None:
        super().__init__(message)
        self.place = place
        self.message = message
        self.help = help
        self.answers = answers

    def about(self, file: str) -> str:
        return f"{located(file, self.place)}: {self.message}; {self.help}"


class NoLevels(Refusal):
    """A file, or a sheet, in which no level is found."""


def located(file: str, place: Place | None) -> str:
    return file if place is None else f"{file}:{place}"
