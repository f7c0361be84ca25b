"""A file that is met in a folder is read, plainly holds no level, or is a doubt."""

import os

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.options import CONFIG_FILE

# A game has many of these, and few hold levels.
_SCRIPTS = ("javascript", "typescript", "asset")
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


def is_to_be_read(file: InputFile) -> bool:
    """Raises a doubt if it may hold levels, but is not sure to be meant."""
    options = file.options
    if file.is_named:
        return True
    if _is_settings_or_adapter(file):
        return False
    if options.adapter:
        return not options.include or file.matches(options.include)
    if file.matches(options.include) or file.format_by_name not in (None, *_SCRIPTS):
        return True
    if _is_never_levels(file):
        return False
    if file.is_parquet:
        return True
    _search_for_levels(file)
    return False


def is_settings_file(file: InputFile) -> bool:
    return file.path.endswith(f"/{CONFIG_FILE}")


def _is_settings_or_adapter(file: InputFile) -> bool:
    adapter = file.options.adapter
    if adapter and file.path == os.path.abspath(adapter):
        return True
    return is_settings_file(file)


def _is_never_levels(file: InputFile) -> bool:
    name = os.path.basename(file.path).lower()
    return file.ending in _NEVER_LEVELS or name in _NEVER_LEVELS_NAMES


def _search_for_levels(file: InputFile) -> None:
    # Imported here, so that a folder of Parquet loads no reader of text.
    from sichuan.inputs.formats.unknown_files import refuse_if_it_may_hold_levels

    with file.fetched() as local:
        refuse_if_it_may_hold_levels(local, is_script=file.format_by_name in _SCRIPTS)
