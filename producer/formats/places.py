"""Giving a fault its file and place."""

from sichuan.producer.files import InputFile
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import located


def fault_at(file: InputFile, place: int | str, problem: object) -> InputError:
    return InputError(f"{located(file.shown, place)}: {problem}")
