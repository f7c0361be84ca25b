"""A file that is met in a folder is read, plainly holds no level, or is a doubt."""

import os
import re
import shlex

from sichuan.importers.foreign import PICTURE, foreign_format
from sichuan.importers.lines import limited, read_lines
from sichuan.importers.records import doubt
from sichuan.importers.text_signs import first_sign_in
from sichuan.readers.files.input_file import InputFile
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import CONFIG_FILE

_SCRIPTS = ("javascript", "typescript")
_NEVER_LEVELS = {
    f".{ending}"
    for endings in (
        "png jpg jpeg gif bmp webp avif ico icns svg tga tif tiff psd xcf ase aseprite dds ktx exr",
        "wav mp3 ogg oga opus flac m4a aac mid mp4 webm mov avi",
        "ttf otf woff woff2 eot fnt",
        "md markdown rst adoc pdf doc docx rtf log",
        "meta import uid atlas css scss crc lock",
        "pyc class jar dll so dylib exe o wasm",
    )
    for ending in endings.split()
}
_NEVER_LEVELS_NAMES = ("thumbs.db", "desktop.ini")
_MOST_SEARCHED = 1 << 24  # characters
_WORDS = re.compile(r"[a-z]{3}\W+[A-Za-z]{2}")


def is_to_be_read(file: InputFile) -> bool:
    """Raises a doubt if it may hold levels, but is not sure to be meant."""
    options = file.options
    if file.is_named:
        return True
    is_the_adapter = options.adapter and file.path == os.path.abspath(options.adapter)
    if is_the_adapter or file.path.endswith(f"/{CONFIG_FILE}"):
        return False
    if options.adapter:
        return not options.include or file.matches(options.include)
    if file.matches(options.include) or file.format_by_name not in (None, *_SCRIPTS):
        return True
    if file.ending in _NEVER_LEVELS or os.path.basename(file.path).lower() in _NEVER_LEVELS_NAMES:
        return False
    if file.is_parquet:
        return True
    with file.fetched() as local:
        _refuse_if_it_may_hold_levels(local)
    return False


def _refuse_if_it_may_hold_levels(file: InputFile) -> None:
    if found := file.format_by_content:
        raise doubt(None, f"this is {found.capitalize()} under another ending", _advice(file, None))
    if (foreign := foreign_format(file)) == PICTURE:
        return
    try:
        text = "".join(limited(read_lines(file), _MOST_SEARCHED))
    except Refusal:
        what = foreign or "of no known format"
        raise doubt(None, f"this is {what}, and may hold levels", _advice(file, what)) from None
    if line := first_sign_in(text):
        raise doubt(line, "this may be a level", _advice(file, foreign))
    is_code = foreign or file.format_by_name in _SCRIPTS
    if not is_code and re.search(r"\w\w", text) and not _WORDS.search(text):
        raise doubt(None, "this is of no known format, and may hold levels", _advice(file, None))


def _advice(file: InputFile, foreign: str | None) -> str:
    name = os.path.basename(file.path)
    pattern = shlex.quote(f"*{os.path.splitext(name)[1]}" if "." in name else name)
    read = "an --adapter" if foreign else f"--include {pattern}"
    return f"read it with {read}, or leave it out with --exclude {pattern}"
