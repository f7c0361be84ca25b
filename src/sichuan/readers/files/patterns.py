"""Globs, for naming inputs and for excluding them, on disk and in a bucket alike."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

WILDCARD = re.compile(r"[*?\[]")


def fixed_folder(pattern: str) -> str:
    """The folder that holds everything that a glob matches."""
    return os.path.dirname(WILDCARD.split(pattern)[0])


def expand(pattern: str, names_in: Callable[[str], list[str]]) -> list[str]:
    """The paths that a glob matches, sorted. `names_in` lists a folder, and nothing for a file."""

    def below(path: str, globs: list[str]) -> Iterator[str]:
        if not globs or globs[0] == "**":
            yield from below(path, globs[1:]) if globs else [path]
        for name in names_in(path) if globs else ():
            if fnmatchcase(name, globs[0]):
                yield from below(os.path.join(path, name), globs[globs[0] != "**" :])

    root = fixed_folder(pattern)
    return sorted(set(below(root, list(PurePosixPath(pattern[len(root) :].lstrip("/")).parts))))


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob matches a file or a folder above it, by its name or by the end of its path."""
    if not patterns:
        return False
    parts = PurePosixPath(path).parts
    runs = {PurePosixPath(*parts[a:b]).as_posix() for b in range(len(parts) + 1) for a in range(b)}
    globs = {pattern.removeprefix("./").rstrip("/") for pattern in patterns}
    globs |= {glob.replace("**/", "") for glob in globs}
    return any(fnmatchcase(run, glob) for run in runs for glob in globs)
