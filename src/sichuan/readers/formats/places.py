"""Giving an error or a warning its file and place."""

import logging

from sichuan.readers.cells import NoColumn
from sichuan.readers.files.input_file import InputFile
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import located

log = logging.getLogger(__name__)


def error_at(file: InputFile, place: int | str, problem: Exception | str) -> InputError:
    kind = NoColumn if isinstance(problem, NoColumn) else InputError
    return kind(f"{located(file.shown, place)}: {problem}")


def warn_of_unused_title(file: InputFile, place: int | str, title: str) -> None:
    log.warning(
        "%s: %.60r was read as a title, but no board follows it", located(file.shown, place), title
    )


def warn_of_flat_lines(file: InputFile, place: int | str, lines: int, cells: int) -> None:
    words = "%s: %d lines of %d cells were read as one board; if each is a board, give --size HxW"
    log.warning(words, located(file.shown, place), lines, cells)
