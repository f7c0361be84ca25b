"""From what a user names to the files that it stands for."""

import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from sichuan.inputs.files.addresses import as_path, real_address
from sichuan.inputs.files.input_file import InputFile, nameless_copy
from sichuan.inputs.files.scopes import Scope
from sichuan.inputs.files.trees import BucketTree, DiskTree, Seen
from sichuan.inputs.files.urls import Url, is_url, without_file_scheme
from sichuan.inputs.files.walks import Entry, Walk
from sichuan.schemas.errors import InputError, cause_of, redacted
from sichuan.schemas.jobs.stores import raise_if_transient
from sichuan.schemas.options import ProfileByPath
from sichuan.schemas.reading import EXCLUDED


class Found(NamedTuple):
    """The files under one input in order, each with why it is left out, if it is."""

    files: list[tuple[InputFile, str | None]]
    scopes: list[Scope]


def find_files(
    text: str, profile_for: ProfileByPath, without: Sequence[str] = (), seen: Seen | None = None
) -> Found:
    """The paths in `without` are the job's own output. All its inputs may share what is `seen`."""
    skipped = set(map(real_address, without))
    entries, scopes = _walked(without_file_scheme(text), skipped, {} if seen is None else seen)
    files: list[tuple[InputFile, str | None]] = []
    for entry in entries:
        file = replace(entry.file, profile=profile_for(Path(entry.file.shown)))
        is_excluded = file.matches(file.options.exclude)
        if entry.refusal and not (entry.left_out or is_excluded):
            raise InputError(entry.refusal)
        files.append((file, EXCLUDED if is_excluded else entry.left_out))
    return Found(files, scopes)


def root_of(files: Sequence[InputFile]) -> str:
    """The folder or URL that all the files are under. Across stores it is a path of no meaning."""
    files = [file for file in files if not file.copy]
    common = os.path.commonpath([as_path(file.root) for file in files] or ["/"])
    schemes = {file.address.removesuffix(file.path) for file in files}
    if len(schemes) == 1 and files[0].filesystem:
        return schemes.pop() + common.removeprefix("/")
    return common


def name_under(root: str, file: InputFile) -> str:
    if file.copy:
        return file.name
    return as_name(os.path.relpath(as_path(file.path), as_path(root)))


def as_name(path: str) -> str:
    """A name is UTF-8, whatever the bytes of its path."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _walked(text: str, skipped: set[str], seen: Seen) -> tuple[list[Entry], list[Scope]]:
    try:
        if text == "-":
            return [Entry(_copy_of(sys.stdin.buffer, "stdin"))], []
        if _is_pipe_or_device(text):
            with open(text, "rb") as pipe:
                return [Entry(_copy_of(pipe, os.path.basename(text)))], []
        tree = _bucket(Url.parse(text), seen) if is_url(text) else DiskTree(text, seen)
        walk = Walk(tree, skipped)
        return list(walk.entries()), walk.scopes
    except (OSError, pa.ArrowException) as error:
        shown = redacted(text)
        raise_if_transient(error, shown)
        problem = f"cannot be read ({cause_of(error)})"
        raise InputError(f"{shown}: {problem}; check the name and access") from None


def _is_pipe_or_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _bucket(url: Url, seen: Seen) -> BucketTree:
    """Spark writes keys such as `time=10%3A00`, so a key as it is spelled comes first."""
    if url.as_spelled() != url:
        with suppress(FileNotFoundError):
            return BucketTree(url.as_spelled(), seen)
    return BucketTree(url, seen)


def _copy_of(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read once only, and a file is read more than once."""
    copy = nameless_copy(stream)
    atexit.register(copy.close)
    path = f"/dev/fd/{copy.fileno()}"
    return InputFile(path, name, "", real=path, name=name, copy=copy, is_named=True)
