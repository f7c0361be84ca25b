"""Files in formats that sichuan does not read, though they may hold levels."""

import re
import zipfile
from typing import IO

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import unreadable
from sichuan.schemas.diagnostics import Refusal

PICTURE = "a picture"
_SOURCE_CODE = "source code"
_BY_SIGNATURE = {
    b"ORC\x00": "an ORC file",
    b"\x93NUMPY": "a NumPy array",
    b"Obj\x01": "an Avro file",
    b"SQLite format": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file",
    b"%PDF-": "a PDF",
    b"\x89PNG": PICTURE,
    b"\xff\xd8\xff": PICTURE,
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"bplist0": "a property list",
}
_BY_ENDING = {
    f".{ending}": name
    for name, endings in {
        _SOURCE_CODE: (
            "bat c cc cpp cs dart gd go gradle h java jsx kt lua php py rb rs sh swift tsx vue"
        ),
        "a property list": "plist",
        PICTURE: "svg",
        "HTML": "html htm",
        "a Unity scene or prefab": "unity prefab",
        "TOML": "toml",
        "an ORC file": "orc",
        "a NumPy archive": "npz",
        "a Python pickle": "pkl pickle",
        "an archive": "zip tar 7z",
        "an OpenDocument spreadsheet": "ods",
    }.items()
    for ending in endings.split()
}
_MARKUP = re.compile(
    r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z][\w:.-]*(\s+[\w:.-]+=|/?>\s*(<|$)))", re.MULTILINE
)
_CODE = re.compile(
    r"""^( \#!/ | \#include\s*[<"] | (import|package|using)\ [\w.]+; | from\ [\w.]+\ import\b
    | import\ .*\ from\ ["'] | import\ [a-z_.]+$ | (def|function|func|fn)\ \w+\(
    | export\ (default|const)\b | (public\ )?class\ \w+(\(.*\))?\ ?[{:]$ )""",
    re.MULTILINE | re.VERBOSE,
)


def foreign_format(file: InputFile) -> str | None:
    """What a file is, if its ending or its first bytes show that it needs an adapter."""
    with file.reading_errors(), file.open() as raw:
        head = raw.read(16)
        members = _zip_members(raw) if head.startswith(b"PK\x03\x04") else []
    if any(name.startswith("xl/") for name in members):  # a workbook
        return None
    if file.ending in _BY_ENDING:
        return _BY_ENDING[file.ending]
    if members:
        return "a NumPy archive" if members[0].endswith(".npy") else "a zip archive"
    return next((name for mark, name in _BY_SIGNATURE.items() if head.startswith(mark)), None)


def _zip_members(raw: IO[bytes]) -> list[str]:
    try:
        return zipfile.ZipFile(raw).namelist()
    except (OSError, ValueError, zipfile.BadZipFile):
        return []  # the reader of workbooks reports the damage


def refuse_other_text(head: str) -> None:
    if _MARKUP.match(head):
        raise not_read("XML or HTML", " unless its name ends in .xml")
    if _CODE.search(head):
        raise not_read(_SOURCE_CODE, " unless its name ends in .js or .ts")


def not_read(what: str, unless: str = "") -> Refusal:
    advice = "save its boards as Parquet, CSV, JSON, xlsx or plain text, or write an --adapter"
    return unreadable(None, f"this is {what}, which sichuan does not read{unless}", advice)
