"""What a reader has to say about a file. It decides neither how that is shown, nor its cost."""

from dataclasses import dataclass
from typing import Literal

Place = int | str  # a line number, or words such as "Sheet1!B2" and "row 3"
DiagnosticCode = Literal[
    "doubt",  # two readings are plausible, and the help names the flag that chooses
    "unreadable",  # it is damaged, past a limit, or of a sort that is not read
    "no_column",  # it may hold levels, but no field has the name that is looked for
    "no_levels",  # the file, or the sheet at this place, plainly holds no level
    "unused_title",
    "odd_size",
    "noted_board",
]


@dataclass(frozen=True)
class Diagnostic:
    """One thing about a place in a file, or about all of it, and what helps."""

    place: Place | None
    code: DiagnosticCode
    message: str
    help: str

    def about(self, file: str) -> str:
        return f"{located(file, self.place)}: {self.message}; {self.help}"


class Refusal(Exception):
    """Carries a diagnostic after which the file cannot be read on."""

    def __init__(self, place: Place | None, code: DiagnosticCode, message: str, help: str) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(place, code, message, help)


def located(file: str, place: Place | None) -> str:
    return file if place is None else f"{file}:{place}"
