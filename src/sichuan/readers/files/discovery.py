"""From what a user names to the files that it stands for."""

import atexit
import logging
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from sichuan.readers.files import globs
from sichuan.readers.files.foreign import is_output, table_format
from sichuan.readers.files.input_file import FORMATS, ON_REQUEST, InputFile, nameless_copy
from sichuan.readers.files.stores import store_at
from sichuan.schemas.errors import InputError, cause_of, raise_if_passing, redacted
from sichuan.schemas.options import CONFIG_FILE, ProfileByPath

log = logging.getLogger(__name__)


class _Found(NamedTuple):
    """A file, and what its name and its folders say about it."""

    file: InputFile
    is_named: bool = True  # outright, or by a glob that gives its ending
    is_output: bool = False
    table: str | None = None  # a message, if it is part of a Delta, Iceberg or Hudi table


def find_files(
    inputs: Sequence[str],
    profile_for: ProfileByPath,
    without: Sequence[str] = (),
    deals: bool = False,
    unread: list[str] | None = None,
) -> list[InputFile]:
    """The input files in order. Those in `without` are the job's own output.

    The files that are passed over go to `unread`, if it is given, as well as into a notice.
    """
    skipped = {path if "://" in path else os.path.realpath(path) for path in without}
    files: dict[str, InputFile] = {}
    passed_over, excluded = defaultdict[str, list[str]](list), 0
    for found in (found for text in inputs for found in _expand(text, skipped)):
        file = replace(found.file, profile=profile_for(Path(found.file.shown)))
        if globs.matches(file.shown, file.options.exclude):
            excluded += 1
        elif found.table:
            raise InputError(found.table)
        elif file.format_by_name == "deals" and not deals:
            if found.is_named:
                raise InputError(f"{file.shown}: only a job can make these boards; use `solve`")
        elif found.is_output:
            passed_over["an earlier output"].append(file.shown)
        elif found.is_named or _is_wanted(file):
            files.setdefault(file.path, file)
        elif not (file.path.endswith(CONFIG_FILE) or _is_adapter(file)):
            what = "a format that needs --include" if file.format_by_name else "no known format"
            passed_over[what].append(file.shown)
    read = {file.shown for file in files.values()}
    for what, names in passed_over.items():
        if unread is not None:
            unread += (name for name in dict.fromkeys(names) if name not in read)
        count = "1 file" if len(names) == 1 else f"{len(names):,} files"
        log.info("passed over %s of %s, such as %s", count, what, names[0])
    if excluded and not files:
        raise InputError(
            f"{', '.join(map(redacted, inputs))}: every level file is excluded; "
            f"change --exclude, or `exclude` in {CONFIG_FILE}"
        )
    if not files:
        endings = " ".join(ending for ending in FORMATS if ending not in ON_REQUEST)
        raise InputError(
            f"{', '.join(map(redacted, inputs))}: no level files found; name a file outright, "
            f"use --include, or use one of the endings {endings}"
        )
    root = root_of(list(files.values()))
    return [named_under(root, file) for file in files.values()]


def _is_adapter(file: InputFile) -> bool:
    return file.path == os.path.abspath(file.options.adapter or "/")


def _is_wanted(file: InputFile) -> bool:
    """Whether a file in a folder is read. An adapter gets all of them, unless some are named."""
    options = file.options
    if options.adapter and (_is_adapter(file) or not options.include):
        return not (_is_adapter(file) or file.path.endswith(CONFIG_FILE))
    if globs.matches(file.shown, options.include) or options.adapter:
        return globs.matches(file.shown, options.include)
    if "." not in PurePosixPath(file.path).name:
        return file.format_by_content == "parquet"
    return bool(file.format_by_name) and file.ending not in ON_REQUEST


def root_of(files: Sequence[InputFile]) -> str:
    """The folder or URL that all the files are under. Across stores it is a path of no meaning."""
    files = [file for file in files if not file.copy]
    common = os.path.commonpath([_absolute(file.root) for file in files] or ["/"])
    schemes = {file.address.removesuffix(file.path) for file in files}
    return schemes.pop() + common[1:] if len(schemes) == 1 and files[0].filesystem else common


def named_under(root: str, file: InputFile) -> InputFile:
    if file.copy:
        return file
    name = os.path.relpath(_absolute(file.path), _absolute(root.split("://")[-1]))
    return replace(file, name=os.fsencode(name).decode(errors="backslashreplace"))


def _absolute(path: str) -> str:
    return "/" + path.lstrip("/")


def _expand(text: str, skipped: set[str]) -> Iterator[_Found]:
    try:
        if text == "-":
            yield _Found(_copy_of(sys.stdin.buffer, "stdin"))
        elif text.startswith("file:///"):
            yield from _expand(unquote(text.removeprefix("file://")), skipped)
        elif re.match(r"\w[\w+]+://", text):
            yield from _Bucket(text, skipped).find()
        elif os.path.exists(text) and not (os.path.isfile(text) or os.path.isdir(text)):
            with open(text, "rb") as pipe:
                yield _Found(_copy_of(pipe, os.path.basename(text)))
        else:
            yield from _Folder(text, skipped).find()
    except (OSError, pa.ArrowException) as error:
        raise_if_passing(error, shown := redacted(text))
        cause = cause_of(error).replace(text, shown)
        raise InputError(f"{shown}: cannot be read ({cause}); check the name and access") from None


class _Folder:
    """The search for one file, folder or glob on disk."""

    def __init__(self, path: str, skipped: set[str]) -> None:
        self.path, self.shown, self._skipped = path, redacted(path), skipped
        self._names: dict[str, set[str]] = {}
        self.is_glob = not os.path.exists(path)

    @cached_property
    def root(self) -> str:
        if self.is_glob:
            return globs.fixed_folder(self.path)
        return os.path.dirname(self.path) if self.is_file(self.path) else self.path

    def is_file(self, path: str) -> bool:
        return not os.path.isdir(path or ".")

    def file(self, path: str) -> InputFile:
        names = os.path.abspath(path), os.path.normpath(path), os.path.abspath(self.root)
        return InputFile(*names, origin=names[2] if self.is_glob else os.path.abspath(self.path))

    def list_folder(self, folder: str) -> set[str]:
        return set(os.listdir(folder or "."))

    def is_skipped(self, path: str) -> bool:
        """The job's own output is, and so is a link that leads back to a folder above it."""
        above = (step for step in Path(path).parents if step.is_relative_to(self.root))
        real = os.path.realpath(path)
        return real in self._skipped or (
            os.path.islink(path) and real in map(os.path.realpath, above)
        )

    def names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            self._names[folder] = self.list_folder(folder)
        return self._names[folder]

    def any_names_in(self, folder: str) -> set[str]:
        with suppress(OSError):
            return self.names_in(folder)
        return set()

    def visible(self, folder: str) -> list[str]:
        names = (name for name in self.names_in(folder) if not name.startswith((".", "_", "~$")))
        return sorted(name for name in names if not self.is_skipped(os.path.join(folder, name)))

    def table_over(self, folder: str) -> str | None:
        names = self.any_names_in(folder)
        if kind := table_format(names, lambda name: self.any_names_in(os.path.join(folder, name))):
            return (
                f"{self.file(folder).shown}: this is {kind} table, whose files also hold "
                "deleted rows; export its current rows as plain Parquet, with Spark or DuckDB"
            )
        above, name = os.path.split(folder.rstrip("/"))
        is_inside = len(folder) > len(self.root) or "=" in name or name == "data"
        return self.table_over(above) if name and is_inside else None

    def walk(self, path: str) -> Iterator[str]:
        if self.is_file(path):
            yield path
        else:
            for name in self.visible(path):
                yield from self.walk(os.path.join(path, name))

    def matches(self) -> list[str]:
        return globs.expand(
            self.path, lambda folder: self.visible(folder) if self.any_names_in(folder) else []
        )

    def find(self) -> Iterator[_Found]:
        if not (matches := self.matches() if self.is_glob else [self.path]):
            wild = globs.WILDCARD.search(self.path)
            problem = "matches no file" if wild else "no such file or folder"
            raise InputError(f"{self.shown}: {problem}; check the name")
        if not self.is_glob and self.is_file(self.path):
            yield _Found(self.file(self.path))
            return
        for match in matches:
            named = self.is_file(match) and not self.path.endswith("*")
            for path in self.walk(match):
                folder, asked_for = os.path.dirname(path), "results.parquet" in self.path
                output = not asked_for and is_output(PurePosixPath(path), self.names_in(folder))
                yield _Found(self.file(path), named, output, self.table_over(folder))


class _Bucket(_Folder):
    """The same search under a URL, from one listing."""

    def __init__(self, url: str, skipped: set[str]) -> None:
        from pyarrow import fs

        self._filesystem, path = store_at(url)
        self.path, self.shown, self.is_glob = path.rstrip("/"), redacted(url), "*" in path
        address, mark, query = url.partition("?")
        self._origin = (globs.fixed_folder(address) if self.is_glob else address) + mark + query
        self._scheme, self._names, self._skipped = url.partition("://")[0], {}, skipped
        own = None if self.is_glob else self._filesystem.get_file_info(self.path)
        self._listed = {self.path: own}
        if not (own and own.is_file):
            root = globs.fixed_folder(self.path) if self.is_glob else self.path
            found = self._filesystem.get_file_info(fs.FileSelector(root, recursive=True))
            self._names[root], self._listed = set(), {i.path: i for i in found if i.is_file}
            for key in map(PurePosixPath, self._listed):
                for step in (key, *key.parents)[: len(key.relative_to(root).parts)]:
                    self._names.setdefault(str(step.parent), set()).add(step.name)
        self._folders = set(self._names)

    def is_file(self, path: str) -> bool:
        return path not in self._folders

    def file(self, path: str) -> InputFile:
        return InputFile(
            path,
            f"{self._scheme}://{path}",
            self.root,
            self._filesystem,
            origin=self._origin,
            listed=self._listed.get(path),
        )

    def list_folder(self, folder: str) -> set[str]:
        """Only for folders above the listing."""
        from pyarrow import fs

        selector = fs.FileSelector(folder, allow_not_found=True)
        is_listed = not folder or PurePosixPath(folder).is_relative_to(self.root)
        return (
            set() if is_listed else {i.base_name for i in self._filesystem.get_file_info(selector)}
        )

    def is_skipped(self, path: str) -> bool:
        return f"{self._scheme}://{path}" in self._skipped

    def matches(self) -> list[str]:
        return sorted(super().matches(), key=PurePosixPath)


def _copy_of(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read once only, and a file is read more than once."""
    copy = nameless_copy(stream)
    atexit.register(copy.close)
    return InputFile(f"/dev/fd/{copy.fileno()}", name, "", name=name, copy=copy)
