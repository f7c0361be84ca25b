"""From what a user names to the files that it stands for."""

import atexit
import logging
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote

import pyarrow as pa

from sichuan.readers import globs
from sichuan.readers.files import FORMATS, InputFile
from sichuan.schemas.errors import InputError, cause_of, redacted
from sichuan.schemas.options import CONFIG_FILE, ProfileByPath

log = logging.getLogger(__name__)

Found = Iterator[tuple[InputFile, bool]]  # each file, and whether it was named outright


def find_files(
    inputs: Sequence[str], profile_for: ProfileByPath, without: Sequence[Path] = ()
) -> list[InputFile]:
    """The input files in order. Those in `without` are the job's own output."""
    skipped = {os.path.realpath(path) for path in without}
    files: dict[str, InputFile] = {}
    passed_over, excluded = [], 0
    for text in inputs:
        for file, named in _expand(text, skipped):
            file = replace(file, profile=profile_for(Path(file.shown)))
            if globs.matches(file.shown, file.options.exclude):
                excluded += 1
                continue
            plain = "." not in PurePosixPath(file.path).name
            if named or file.format_by_name or (plain and file.format_by_content == "parquet"):
                files.setdefault(file.path, file)
            elif not file.path.endswith(CONFIG_FILE):
                passed_over.append(file.shown)
    if passed_over:
        count = "1 file" if len(passed_over) == 1 else f"{len(passed_over):,} files"
        log.info("passed over %s of no known format, such as %s", count, passed_over[0])
    if excluded and not files:
        raise InputError(
            f"{', '.join(map(redacted, inputs))}: every level file is excluded; "
            f"change --exclude, or `exclude` in {CONFIG_FILE}"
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


def _expand(text: str, skipped: set[str]) -> Found:
    try:
        if text == "-":
            yield _copy_of(sys.stdin.buffer, "stdin"), True
        elif text.startswith("file:///"):
            yield from _expand(unquote(text.removeprefix("file://")), skipped)
        elif re.match(r"\w[\w+]+://", text):
            yield from _Bucket(text).find()
        elif os.path.exists(text) and not (os.path.isfile(text) or os.path.isdir(text)):
            with open(text, "rb") as pipe:
                yield _copy_of(pipe, os.path.basename(text)), True
        else:
            yield from _Folder(text, skipped).find()
    except (OSError, pa.ArrowException) as error:
        shown = redacted(text)
        cause = cause_of(error).replace(text, shown)
        raise InputError(f"{shown}: cannot be read ({cause}); check the name and access") from None


class _Folder:
    """The search for one file, folder or glob on disk."""

    def __init__(self, path: str, skipped: set[str]) -> None:
        self.path, self.shown, self._skipped = path, path, skipped
        self.is_glob = not os.path.exists(path)

    @cached_property
    def root(self) -> str:
        if self.is_glob:
            return globs.fixed_folder(self.path)
        return os.path.dirname(self.path) if self.is_file(self.path) else self.path

    def is_file(self, path: str) -> bool:
        return not os.path.isdir(path or ".")

    def file(self, path: str) -> InputFile:
        return InputFile(os.path.abspath(path), os.path.normpath(path), os.path.abspath(self.root))

    def list_folder(self, folder: str) -> Iterator[str]:
        steps = (Path(folder), *Path(folder).parents)
        above = {os.path.realpath(step) for step in steps if step.is_relative_to(self.root)}
        for name in os.listdir(folder or "."):  # links may lead back to a folder above
            if (real := os.path.realpath(os.path.join(folder, name))) not in above:
                yield from [name] * (real not in self._skipped)

    def visible(self, folder: str) -> list[str]:
        return sorted(n for n in self.list_folder(folder) if not n.startswith((".", "_", "~$")))

    def walk(self, path: str) -> Iterator[str]:
        if self.is_file(path):
            yield path
        else:
            for name in self.visible(path):
                yield from self.walk(os.path.join(path, name))

    def matches(self) -> list[str]:
        def names_in(folder: str) -> list[str]:
            with suppress(OSError):
                return self.visible(folder)
            return []

        return globs.expand(self.path, names_in)

    def find(self) -> Found:
        if not (matches := self.matches() if self.is_glob else [self.path]):
            wild = globs.WILDCARD.search(self.path)
            problem = "matches no file" if wild else "no such file or folder"
            raise InputError(f"{self.shown}: {problem}; check the name")
        for match in matches:
            named = self.is_file(match) and not (self.is_glob and self.path.endswith("*"))
            yield from ((self.file(path), named) for path in self.walk(match))


class _Bucket(_Folder):
    """The same search under a URL, from one listing."""

    def __init__(self, url: str) -> None:
        from pyarrow import fs

        self._filesystem, path = fs.FileSystem.from_uri(url)
        self.path, self.shown, self.is_glob = path.rstrip("/"), redacted(url), "*" in path
        self._scheme, self._names = url.partition("://")[0], defaultdict[str, set[str]](set)
        if self.is_glob or not self._filesystem.get_file_info(self.path).is_file:
            root = globs.fixed_folder(self.path) if self.is_glob else self.path
            self._names[root] = set()
            for info in self._filesystem.get_file_info(fs.FileSelector(root, recursive=True)):
                steps = PurePosixPath(info.path)
                for step in (steps, *steps.parents[:-1]) if info.is_file else ():
                    self._names[str(step.parent)].add(step.name)

    def is_file(self, path: str) -> bool:
        return path not in self._names

    def file(self, path: str) -> InputFile:
        return InputFile(path, f"{self._scheme}://{path}", self.root, self._filesystem)

    def list_folder(self, folder: str) -> Iterator[str]:
        return iter(self._names.get(folder, ()))

    def matches(self) -> list[str]:
        return sorted(super().matches(), key=PurePosixPath)


def _copy_of(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read once only, and a file is read more than once."""
    with tempfile.NamedTemporaryFile(prefix="sichuan-", suffix="-pipe", delete=False) as copy:
        atexit.register(os.unlink, copy.name)
        shutil.copyfileobj(stream, copy)
    return InputFile(copy.name, name, os.path.dirname(copy.name), name=name)
