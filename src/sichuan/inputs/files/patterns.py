"""Patterns for paths. They are gitignore's, and a leading `./` anchors one too."""

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sichuan.schemas.errors import UsageError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

WILDCARD = re.compile(r"[*?\[]")


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether the patterns match a relative path, or a folder above it."""
    return bool(patterns) and _spec(tuple(patterns)).match_file(path)


def flag_matches(spellings: Sequence[str], patterns: Sequence[str]) -> bool:
    """For several spellings of one path. As in git, the last pattern that matches decides.

    A flag's patterns belong to no folder, so `a/b` means `**/a/b` unless it is anchored.
    """
    anywhere = (re.sub(r"^(!?+)(?!\./|/|\*\*/)", r"\1**/", pattern) for pattern in patterns)
    results = map(_spec(tuple(anywhere)).check_file, spellings)
    matched = {each.index: bool(each.include) for each in results if each.index is not None}
    return bool(matched) and matched[max(matched)]


@functools.cache
def _spec(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # most commands have no pattern, and need not wait for it

    try:
        return GitIgnoreSpec.from_lines(re.sub(r"^(!?)\./", r"\1/", p) for p in patterns)
    except (ValueError, re.error):
        raise UsageError(f"one of {', '.join(patterns)} is no pattern; correct it") from None


def escaped(name: str) -> str:
    """The pattern that matches just this name."""
    return re.sub(r"[][*?\\!# ]", r"\\\g<0>", name)
