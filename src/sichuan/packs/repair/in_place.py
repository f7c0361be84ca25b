"""Replacing a pack's own files with their repaired text, in their own encoding and mode."""

import codecs
import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.lines import encoding_of
from sichuan.packs.repair.editing import ADVICE_ON_COPY, Editor
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.level import CheckedLevel

_FORMATS = (None, "text", "table", "json", "jsonl")  # None for any other ending of a text
_WRITABLE = 0o222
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
            contents[name] = _repaired_bytes(by_name[name], of_file)
    with ExitStack() as folders:
        new = [_written_beside(by_name[name], contents[name], folders) for name in contents]
        for name, path in zip(contents, new, strict=True):
            path.replace(Path(by_name[name].path).resolve())


def _repaired_bytes(file: InputFile, levels: Sequence[CheckedLevel]) -> bytes:
    content = _editable_bytes(file)
    codec = _exact_codec(file, content)
    return Editor(file, content.decode(codec), codec, levels).repaired_bytes()


def _written_beside(file: InputFile, content: bytes, folders: ExitStack) -> Path:
    """A new file with the owner and the mode of this one, in a folder that goes with `folders`."""
    path = Path(file.path).resolve()
    status = path.stat()
    if not (status.st_mode & _WRITABLE and os.access(path, os.W_OK)):
        raise InputError(f"{file.shown}: it is read-only; {ADVICE_ON_COPY}")
    if status.st_nlink > 1:
        raise InputError(
            f"{file.shown}: it has a hard link, which would be split; {ADVICE_ON_COPY}"
        )
    try:
        folder = tempfile.TemporaryDirectory(prefix=".sichuan-", dir=path.parent)
        new = Path(folders.enter_context(folder), path.name)
        with new.open("wb") as sink:
            sink.write(content)
            sink.flush()
            os.fsync(sink.fileno())
    except OSError as error:
        problem = f"its folder cannot be written to ({cause_of(error)})"
        raise InputError(f"{file.shown}: {problem}; {ADVICE_ON_COPY}") from None
    with suppress(PermissionError):  # only root may give a file to another user
        os.chown(new, status.st_uid, status.st_gid)
    shutil.copymode(path, new)
    return new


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
