"""Replacing a pack's own files with their repaired text, in their own encoding and mode."""

import codecs
import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.lines import encoding_of
from sichuan.packs.repair.editing import ADVICE_ON_COPY, Editor
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import CheckedLevel

_FORMATS = (None, "text", "table", "json", "jsonl")  # None for any other ending of a text
_GZIP = b"\x1f\x8b"
# These codecs drop a byte order mark, and write their own. Their big-endian mark tells the order.
_BIG_ENDIAN_MARKS = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}


def fix_in_place(files: Sequence[InputFile], levels: Sequence[CheckedLevel]) -> None:
    """No file is replaced unless all of them can be."""
    by_name = {file.shown: file for file in files}
    contents = {}
    for name, group in itertools.groupby(levels, lambda level: level.file):
        of_file = list(group)
        if any(level.repair for level in of_file):
            contents[by_name[name].path] = _repaired_bytes(by_name[name], of_file)
    for path, content in contents.items():
        _replace(Path(path).resolve(), content)


def _repaired_bytes(file: InputFile, levels: Sequence[CheckedLevel]) -> bytes:
    content = _editable_bytes(file)
    codec = _exact_codec(file, content)
    return Editor(file, content.decode(codec), codec, levels).repaired_bytes()


def _replace(path: Path, content: bytes) -> None:
    status = path.stat()
    with tempfile.TemporaryDirectory(prefix=".sichuan-", dir=path.parent) as folder:
        new = Path(folder, path.name)
        with new.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(PermissionError):  # only root may give a file to another user
            os.chown(new, status.st_uid, status.st_gid)
        shutil.copymode(path, new)
        new.replace(path)


def _editable_bytes(file: InputFile) -> bytes:
    if not (file.filesystem or file.copy or file.records is not None or file.format_by_content):
        content = Path(file.path).read_bytes()
        if file.format_by_name in _FORMATS and not content.startswith(_GZIP):
            return content
    problem = "--fix edits only plain text, CSV and JSON on disk"
    raise InputError(f"{file.shown}: {problem}; {ADVICE_ON_COPY}")


def _exact_codec(file: InputFile, content: bytes) -> str:
    """One that gives the same bytes back, with any byte order mark as a character."""
    encoding = codecs.lookup(encoding_of(file)).name
    codec = encoding.removesuffix("-sig")
    if mark := _BIG_ENDIAN_MARKS.get(encoding):
        codec += "-be" if content.startswith(mark) else "-le"
    if content.decode(codec).encode(codec) != content:
        raise InputError(
            f"{file.shown}: {encoding} cannot write it back as it is; {ADVICE_ON_COPY}"
        )
    return codec
