"""From what a user names to the files that it stands for."""

import atexit
import glob
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.reading import SETTINGS_FILE, ReadingByPath, ReadOptions, matches
from sichuan.schemas.secrets import redacted

log = logging.getLogger(__name__)

FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
    **dict.fromkeys([".json", ".jsonc"], "json"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".txt", ".lvl"], "text"),
}
_SIGNATURES = {b"PAR1": "parquet", b"ARRO": "arrow", b"\xff" * 4: "arrow", b"PK\x03\x04": "xlsx"}
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class InputFile:
    path: str
    shown: str  # as messages name it
    root: str  # the folder that was named, or the one that holds the file
    filesystem: Any = None  # pyarrow's, or None for a local file
    name: str = ""  # relative to all the roots, as results name it
    reading: ReadOptions = field(default_factory=ReadOptions)

    def open(self) -> pa.NativeFile:
        if self.filesystem:
            return self.filesystem.open_input_file(self.path)
        return pa.OSFile(os.fsencode(self.path))

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    @property
    def format_by_name(self) -> str | None:
        return FORMATS.get(PurePosixPath(self.path.lower().removesuffix(".gz")).suffix)

    @property
    def format_by_content(self) -> str | None:
        with self.reading_errors(), self.open() as file:
            return _SIGNATURES.get(file.read(4))

    @property
    def format(self) -> str:
        named = self.format_by_name
        return named if named == "parquet" else self.format_by_content or named or "text"

    @property
    def partitions(self) -> dict[str, Any]:
        """The columns that `key=value` folders stand for."""
        folders = PurePosixPath(self.path).parent.relative_to(self.root).parts
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {key: _partition_value(value) for key, value in pairs}

    @contextmanager
    def reading_errors(
        self, fix: str = "check that the file is whole and readable"
    ) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pa.ArrowException) as error:
            raise InputError(f"{self.shown}: cannot be read ({cause_of(error)}); {fix}") from None


def find_files(
    inputs: Sequence[str], reading_for: ReadingByPath, without: Sequence[Path] = ()
) -> list[InputFile]:
    """The input files in order. Those in `without` are the job's own output."""
    skipped = {os.path.realpath(path) for path in without}
    files: dict[str, InputFile] = {}
    passed_over, excluded = [], 0
    for text in inputs:
        for file, named in _expand(text, skipped):
            file = replace(file, reading=reading_for(Path(file.shown)))
            if matches(file.shown, file.reading.exclude):
                excluded += 1
                continue
            plain = "." not in PurePosixPath(file.path).name
            if named or file.format_by_name or (plain and file.format_by_content == "parquet"):
                files.setdefault(file.path, file)
            elif not file.path.endswith(SETTINGS_FILE):
                passed_over.append(file.shown)
    if passed_over:
        count = "1 file" if len(passed_over) == 1 else f"{len(passed_over):,} files"
        log.info("passed over %s of no known format, such as %s", count, passed_over[0])
    if excluded and not files:
        raise InputError(
            f"{', '.join(map(redacted, inputs))}: every level file is excluded; "
            f"change --exclude, or `exclude` in {SETTINGS_FILE}"
        )
    if not files:
        raise InputError(
            f"{', '.join(map(redacted, inputs))}: no level files found; name a file outright, "
            f"or use one of the endings {' '.join(FORMATS)}"
        )
    return _with_names(list(files.values()))


def _with_names(files: list[InputFile]) -> list[InputFile]:
    def absolute(path: str) -> str:
        return "/" + path.lstrip("/")

    roots = [absolute(file.root) for file in files if not file.name]
    common = os.path.commonpath(roots) if roots else "/"
    names = (file.name or os.path.relpath(absolute(file.path), common) for file in files)
    printable = (os.fsencode(name).decode(errors="backslashreplace") for name in names)
    return [replace(file, name=name) for file, name in zip(files, printable, strict=True)]


def _expand(text: str, skipped: set[str]) -> Iterator[tuple[InputFile, bool]]:
    """Each file that one input stands for, and whether it was named outright."""
    try:
        if text == "-":
            yield _copy_of(sys.stdin.buffer, "stdin"), True
        elif text.startswith("file:///"):
            yield from _expand(unquote(text.removeprefix("file://")), skipped)
        elif re.match(r"\w[\w+]+://", text):
            yield from _remote(text)
        elif os.path.isdir(text):
            yield from ((_local(path, text), False) for path in _walk(text, set(skipped)))
        elif os.path.isfile(text):
            yield _local(text, os.path.dirname(text)), True
        elif os.path.exists(text):
            with open(text, "rb") as pipe:
                yield _copy_of(pipe, os.path.basename(text)), True
        else:
            yield from _globbed(text, skipped)
    except (OSError, pa.ArrowException) as error:
        shown = redacted(text)
        cause = cause_of(error).replace(text, shown)
        raise InputError(f"{shown}: cannot be read ({cause}); check the name and access") from None


def _local(path: str, root: str) -> InputFile:
    return InputFile(os.path.abspath(path), os.path.normpath(path), os.path.abspath(root))


def _is_hidden(relative: str) -> bool:
    return any(part[0] in "._" or part.startswith("~$") for part in PurePosixPath(relative).parts)


def _walk(folder: str, skipped: set[str]) -> Iterator[str]:
    skipped.add(os.path.realpath(folder))  # links may lead back here
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if not _is_hidden(name) and os.path.realpath(path) not in skipped:
            yield from _walk(path, skipped) if os.path.isdir(path) else [path]


def _fixed_folder(pattern: str) -> str:
    return os.path.dirname(_WILDCARD.split(pattern)[0])


def _globbed(pattern: str, skipped: set[str]) -> Iterator[tuple[InputFile, bool]]:
    found = sorted(glob.glob(pattern, recursive=True))
    if not found:
        problem = "matches no file" if _WILDCARD.search(pattern) else "no such file or folder"
        raise InputError(f"{pattern}: {problem}; check the name")
    root = _fixed_folder(pattern)
    for match in found:
        relative = Path(os.path.relpath(match, root or "."))
        steps = (os.path.realpath(root / step) for step in [relative, *relative.parents[:-1]])
        if _is_hidden(str(relative)) or skipped.intersection(steps):
            continue
        if os.path.isdir(match):
            yield from ((_local(path, root), False) for path in _walk(match, set(skipped)))
        else:
            yield _local(match, root), not pattern.endswith("*")


def _remote(url: str) -> Iterator[tuple[InputFile, bool]]:
    from pyarrow import fs

    filesystem, path = fs.FileSystem.from_uri(url)
    path, scheme = path.rstrip("/"), url.partition("://")[0]

    def file(found: str, root: str) -> InputFile:
        return InputFile(found, f"{scheme}://{found}", root, filesystem)

    pattern = "*" in path
    if not pattern and filesystem.get_file_info(path).is_file:
        yield file(path, os.path.dirname(path)), True
        return
    root = _fixed_folder(path) if pattern else path
    listing = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
    for found in sorted((info.path for info in listing if info.is_file), key=PurePosixPath):
        wanted = not pattern or re.fullmatch(_as_regex(path), found)
        if wanted and not _is_hidden(found[len(root) + 1 :]):
            yield file(found, root), False


def _as_regex(pattern: str) -> str:
    escaped = re.escape(pattern).replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*")
    return escaped + "(/.+)?"


def _copy_of(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read once only, and a file is read more than once."""
    with tempfile.NamedTemporaryFile(prefix="sichuan-", suffix="-pipe", delete=False) as copy:
        atexit.register(os.unlink, copy.name)
        shutil.copyfileobj(stream, copy)
    return InputFile(copy.name, name, os.path.dirname(copy.name), name=name)


def _partition_value(text: str) -> Any:
    if text == "__HIVE_DEFAULT_PARTITION__":
        return None
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text
