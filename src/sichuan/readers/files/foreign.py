"""Things that stand where level files do, but would be misread as such."""

import re
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import PurePosixPath

from sichuan.readers.files.input_file import InputFile
from sichuan.schemas.errors import InputError

_BY_SIGNATURE = {
    b"ORC\x00": "an ORC file",
    b"\x93NUMPY": "a NumPy array",
    b"Obj\x01": "an Avro file",
    b"SQLite format": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file",
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"bplist0": "a property list",
}
_BY_ENDING = {
    ending: name
    for name, endings in {
        "source code": "c cc cpp cs dart gd go h java jsx kt lua php py rb rs swift tsx",
        "a property list": "plist",
        "a picture": "svg",
        "HTML": "html htm",
        "YAML": "yaml yml asset prefab",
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
_PART = re.compile(r"part-\d{12}\.parquet")
_BESIDE = (".parquet", ".summary.json", ".report.html")


def refuse_other_formats(file: InputFile) -> None:
    with file.reading_errors(), file.open() as raw:
        head = raw.read(16)
        what = next((name for mark, name in _BY_SIGNATURE.items() if head.startswith(mark)), None)
        with suppress(OSError, ValueError, zipfile.BadZipFile):  # the reader of workbooks says so
            names = zipfile.ZipFile(raw).namelist() if head.startswith(b"PK\x03\x04") else []
            if any(name.startswith("xl/") for name in names):
                return
            if names:
                what = "a NumPy archive" if names[0].endswith(".npy") else "a zip archive"
    if what := _BY_ENDING.get(file.ending[1:], what):
        raise _not_levels(file, what)


def refuse_other_text(file: InputFile, head: str) -> None:
    if _MARKUP.match(head):
        raise _not_levels(file, "XML or HTML", " unless its name ends in .xml")
    if _CODE.search(head):
        raise _not_levels(file, "source code", " unless its name ends in .js or .ts")


def _not_levels(file: InputFile, what: str, unless: str = "") -> InputError:
    return InputError(
        f"{file.shown}: this is {what}, which sichuan does not read{unless}; "
        "save its boards as Parquet, CSV, JSON, xlsx or plain text, or write an --adapter"
    )


def table_format(names: Collection[str], names_in: Callable[[str], Collection[str]]) -> str | None:
    """The kind of table that a folder is, whose log alone says which of its files are live."""
    if "metadata" in names and any(".metadata.json" in name for name in names_in("metadata")):
        return "an Iceberg"
    return "a Delta" if "_delta_log" in names else "a Hudi" if ".hoodie" in names else None


def is_output(path: PurePosixPath, beside: Collection[str]) -> bool:
    """Whether a file belongs to the output of a job."""
    if path.parent.name == "results.parquet":
        return bool(_PART.fullmatch(path.name))
    if path.name in ("summary.json", "report.html"):
        return "results.parquet" in beside
    stems = (path.name.removesuffix(ending) for ending in _BESIDE if path.name.endswith(ending))
    return any(all(stem + ending in beside for ending in _BESIDE) for stem in stems)
