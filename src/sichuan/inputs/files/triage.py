"""What becomes of a file that is met in a folder. That goes by its name alone."""

import os
import re
from enum import Enum, auto

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.options import CONFIG_FILE

# docs/folders.md has these lists. Not even a named file of the first is read without an adapter.
_UNREADABLE = {
    "a picture": "png jpg jpeg gif bmp webp avif ico icns svg tga tif tiff psd xcf ase aseprite "
    "dds ktx exr",
    "a sound or a film": "wav mp3 ogg oga opus flac m4a aac mid mp4 webm mov avi",
    "a font": "ttf otf woff woff2 eot fnt",
    "a program": "pyc class jar dll so dylib exe o wasm",
    "a document": "html htm pdf doc docx rtf",
    "source code": "bat c cc cpp cs css scss dart gd go gradle h java jsx kt lua php py rb rs sh "
    "swift tsx vue",
}
_SORTS = {f".{ending}": sort for sort, endings in _UNREADABLE.items() for ending in endings.split()}
_OTHER_ENDINGS = re.compile(
    r"\.(md|markdown|rst|adoc|log|crc|md5|sha\d*|meta|import|uid|atlas|lock)"
)
_NAMES = re.compile(
    r"(readme|licen[cs]e)([^a-z].*)?|(copying|changelog|credits|authors|notice|notes)(\.txt)?"
    r"|requirements\.txt|(package(-lock)?|tsconfig|jsconfig)\.json"
    r"|pyproject\.toml|makefile|dockerfile|(md5|sha\d+)sums(\.txt)?|thumbs\.db|desktop\.ini"
)
_BESIDE_PARQUET = ("manifest", "metadata", "schema", "params")
_ONLY_IF_ASKED = ("javascript", "typescript", "asset")  # a game has many, and few hold levels


class Fate(Enum):
    """What becomes of a file."""

    READ = auto()
    COUNTED = auto()  # and never opened
    EXCLUDED = auto()
    STOPS = auto()


def fate_of(file: InputFile) -> Fate:
    options = file.options
    if file.is_named:
        return Fate.READ
    if is_settings_file(file) or (
        options.adapter and file.real == os.path.realpath(options.adapter)
    ):
        return Fate.COUNTED
    if file.matches(options.include):
        return Fate.READ
    if options.adapter:  # which takes every file, unless --include picks some
        return Fate.EXCLUDED if options.include else Fate.READ
    if _is_on_the_list(file):
        return Fate.COUNTED
    if file.format_by_name not in (None, *_ONLY_IF_ASKED) or file.is_parquet:
        return Fate.READ
    return Fate.STOPS


def is_settings_file(file: InputFile) -> bool:
    return file.path.endswith(f"/{CONFIG_FILE}")


def unreadable_sort(file: InputFile) -> str | None:
    return _SORTS.get(file.ending)


def _is_on_the_list(file: InputFile) -> bool:
    if file.format_by_name == "parquet":
        return False
    name = os.path.basename(file.path).lower()
    if file.is_beside_parquet and name.partition(".")[0] in _BESIDE_PARQUET:
        return True
    return bool(
        file.ending in _SORTS or _OTHER_ENDINGS.fullmatch(file.ending) or _NAMES.fullmatch(name)
    )
