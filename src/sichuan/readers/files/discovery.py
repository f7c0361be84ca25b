"""From what a user names to the files that it stands for."""

import atexit
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import pyarrow as pa

from sichuan.readers.files.input_file import InputFile, nameless_copy
from sichuan.readers.files.stores import as_spelled, is_url, without_file_scheme
from sichuan.readers.files.walks import BucketWalk, DiskWalk, Entry
from sichuan.schemas.errors import InputError, cause_of, redacted
from sichuan.schemas.options import ProfileByPath
from sichuan.schemas.reading import EXCLUDED
from sichuan.schemas.stores import raise_if_transient


def find_files(
    text: str, profile_for: ProfileByPath, without: Sequence[str] = ()
) -> Iterator[tuple[InputFile, str | None]]:
    """The files under one input in order, each with why it is left out, if it is.

    The paths in `without` are the job's own output.
    """
    skipped = {path if "://" in path else os.path.realpath(path) for path in without}
    for entry in _entries(without_file_scheme(text), skipped):
        file = replace(entry.file, profile=profile_for(Path(entry.file.shown)))
        if file.matches(file.options.exclude):
            yield file, EXCLUDED
        elif entry.refusal and not entry.left_out:
            raise InputError(entry.refusal)
        else:
            yield file, entry.left_out


def root_of(files: Sequence[InputFile]) -> str:
    """The folder or URL that all the files are under. Across stores it is a path of no meaning."""
    files = [file for file in files if not file.copy]
    common = os.path.commonpath([_absolute(file.root) for file in files] or ["/"])
    schemes = {file.address.removesuffix(file.path) for file in files}
    if len(schemes) == 1 and files[0].filesystem:
        return schemes.pop() + common.removeprefix("/")
    return common


def named_under(root: str, file: InputFile) -> InputFile:
    if file.copy:
        return file
    name = os.path.relpath(_absolute(file.path), _absolute(root.split("://")[-1]))
    return replace(file, name=os.fsencode(name).decode(errors="backslashreplace"))


def _absolute(path: str) -> str:
    return "/" + path.lstrip("/")


def _entries(text: str, skipped: set[str]) -> Iterator[Entry]:
    try:
        if text == "-":
            yield Entry(_copy_of(sys.stdin.buffer, "stdin"))
        elif is_url(text):
            yield from _bucket_walk(text, skipped).entries()
        elif _is_pipe_or_device(text):
            with open(text, "rb") as pipe:
                yield Entry(_copy_of(pipe, os.path.basename(text)))
        else:
            yield from DiskWalk(text, skipped).entries()
    except (OSError, pa.ArrowException) as error:
        shown = redacted(text)
        raise_if_transient(error, shown)
        cause = cause_of(error).replace(text, shown)
        raise InputError(f"{shown}: cannot be read ({cause}); check the name and access") from None


def _is_pipe_or_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _bucket_walk(url: str, skipped: set[str]) -> BucketWalk:
    """Spark writes keys such as `time=10%3A00`, so a key as it is spelled comes first."""
    if as_spelled(url) != url:
        with suppress(FileNotFoundError):
            return BucketWalk(as_spelled(url), skipped)
    return BucketWalk(url, skipped)


def _copy_of(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read once only, and a file is read more than once."""
    copy = nameless_copy(stream)
    atexit.register(copy.close)
    return InputFile(f"/dev/fd/{copy.fileno()}", name, "", name=name, copy=copy, is_named=True)
