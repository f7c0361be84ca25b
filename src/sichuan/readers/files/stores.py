"""Reaching an object store."""

import re
from typing import Any
from urllib.parse import quote

_KEY = re.compile(r"^([^/]*//[^/]*)([^?]*)")


def quoted_url(url: str) -> str:
    """A URL whose key may hold a space or `#`, as one that pyarrow parses."""
    return _KEY.sub(lambda parts: parts[1] + quote(parts[2], safe="/%*=", errors="replace"), url)


def as_spelled(url: str) -> str:
    """The URL of the key in which each `%` is itself, and no escape."""
    return _KEY.sub(lambda parts: parts[1] + parts[2].replace("%", "%25"), url)


def store_at(url: str) -> tuple[Any, str]:
    """pyarrow's file system for a URL, and the path in it."""
    from pyarrow import fs

    filesystem, path = fs.FileSystem.from_uri(quoted_url(url))
    if isinstance(filesystem, fs.S3FileSystem):
        # Made from a URL, it would try a silent server for minutes. This tries three times.
        _, (settings,) = filesystem.__reduce__()
        filesystem = fs.S3FileSystem(**settings | {"connect_timeout": 5, "request_timeout": 10})
    return filesystem, path
