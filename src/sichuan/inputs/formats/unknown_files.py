"""Searching a file for signs of a level, when its name does not say that it is to be read."""

import os
import re
import shlex

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.foreign import PICTURE, foreign_format
from sichuan.inputs.formats.lines import limited, read_lines
from sichuan.inputs.formats.records import doubt
from sichuan.inputs.formats.text.signs import first_sign_in
from sichuan.schemas.diagnostics import Refusal

_MOST_SEARCHED = 1 << 24  # characters
_WORDS = re.compile(r"[a-z]{3}\W+[A-Za-z]{2}")


def refuse_if_it_may_hold_levels(file: InputFile, is_script: bool) -> None:
    if found := file.format_by_content:
        raise doubt(None, f"this is {found.capitalize()} under another ending", _advice(file, None))
    foreign = foreign_format(file)
    if foreign == PICTURE:
        return
    try:
        text = "".join(limited(read_lines(file), _MOST_SEARCHED))
    except Refusal:
        what = foreign or "of no known format"
        raise doubt(None, f"this is {what}, and may hold levels", _advice(file, what)) from None
    if line := first_sign_in(text):
        raise doubt(line, "this may be a level", _advice(file, foreign))
    if foreign or is_script:
        return
    has_symbols_but_no_words = re.search(r"\w\w", text) and not _WORDS.search(text)
    if has_symbols_but_no_words:
        raise doubt(None, "this is of no known format, and may hold levels", _advice(file, None))


def _advice(file: InputFile, foreign: str | None) -> str:
    name = os.path.basename(file.path)
    pattern = shlex.quote(f"*{os.path.splitext(name)[1]}" if "." in name else name)
    read = "an --adapter" if foreign else f"--include {pattern}"
    return f"read it with {read}, or leave it out with --exclude {pattern}"
