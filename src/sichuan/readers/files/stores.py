"""Reaching an object store."""

from typing import Any


def store_at(url: str) -> tuple[Any, str]:
    """pyarrow's file system for a URL, and the path in it."""
    from pyarrow import fs

    filesystem, path = fs.FileSystem.from_uri(url)
    if isinstance(filesystem, fs.S3FileSystem):
        # Made from a URL, it would try a silent server for minutes. This tries three times.
        _, (settings,) = filesystem.__reduce__()
        filesystem = fs.S3FileSystem(**settings | {"connect_timeout": 5, "request_timeout": 10})
    return filesystem, path
