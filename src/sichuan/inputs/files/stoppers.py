"""The files that stop a command. One message names them all, and the line that settles them."""

import json
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.patterns import escaped
from sichuan.schemas.errors import InputError
from sichuan.schemas.options import CONFIG_FILE
from sichuan.schemas.refusals import Refusal

_MOST_LISTED = 50
_UNKNOWN = "its name does not say whether it holds levels"


class Stopper(NamedTuple):
    """A file, and why it could not be read. Without a refusal, it was not opened."""

    file: InputFile
    refusal: Refusal | None = None

    @property
    def line(self) -> str:
        shown = self.file.shown
        return self.refusal.about(shown) if self.refusal else f"{shown}: {_UNKNOWN}"

    @property
    def pattern(self) -> str:
        """That of its ending if nothing more is known, and else that of its path."""
        _, ending = os.path.splitext(self.file.shown)
        if ending and not self.refusal:
            return f"*{escaped(ending)}"
        path = re.sub(r"^(\w+://|(\.\./|/)+)", "", self.file.shown)
        return f"**/{escaped(path)}"


class UnreadFiles(InputError):
    """Input of which some files cannot be read."""

    def __init__(self, stoppers: list[Stopper]) -> None:
        lines = [each.line for each in stoppers[:_MOST_LISTED]]
        if more := len(stoppers) - len(lines):
            lines.append(f"and {more:,} more files")
        if met := [each for each in stoppers if not each.file.is_named]:
            lines.append(_advice("leave out what holds no levels", "exclude", met))
        if unopened := [each for each in stoppers if not each.refusal]:
            lines.append(_advice("read those of unknown names", "include", unopened))
        super().__init__("\n".join(lines))
        self.lines = str(self).split("\n") if len(lines) > 1 else self.lines


def _advice(aim: str, key: str, stoppers: Iterable[Stopper]) -> str:
    patterns = list(dict.fromkeys(each.pattern for each in stoppers))
    line = f"{key} = {json.dumps(patterns, ensure_ascii=False)}"
    return f"to {aim}, use --{key}, or put this in {CONFIG_FILE}: {line}"
