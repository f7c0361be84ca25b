"""Reaching an object store."""

import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

_KEY = re.compile(r"^([^/]*//[^/]*)([^?]*)")
# The options of a URL that pyarrow keeps when it takes a file system apart.
_REBUILT = {
    "region",
    "scheme",
    "endpoint_override",
    "allow_bucket_creation",
    "allow_bucket_deletion",
}


def is_url(text: str) -> bool:
    return bool(re.match(r"\w[\w+]+://", text))


def without_file_scheme(text: str) -> str:
    """The path of a `file:///` URL. Any other text stays as it is."""
    return unquote(text.removeprefix("file://")) if text.startswith("file:///") else text


def quoted_url(url: str) -> str:
    """A URL whose key may hold a space or `#`, as one that pyarrow parses."""
    return _KEY.sub(lambda parts: parts[1] + quote(parts[2], safe="/%*=", errors="replace"), url)


def as_spelled(url: str) -> str:
    """The URL of the key in which each `%` is itself, and no escape."""
    return _KEY.sub(lambda parts: parts[1] + parts[2].replace("%", "%25"), url)


def options_in(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(quoted_url(url)).query))


def endpoint_in(url: str) -> str | None:
    options = options_in(url)
    host = options.get("endpoint_override")
    if host and "://" not in host:
        return f"{options.get('scheme', 'https')}://{host}"
    return host


def store_at(url: str) -> tuple[Any, str]:
    """pyarrow's file system for a URL, and the path in it."""
    from pyarrow import fs

    filesystem, path = fs.FileSystem.from_uri(quoted_url(url))
    if isinstance(filesystem, fs.S3FileSystem) and options_in(url).keys() <= _REBUILT:
        # Made from a URL, it would try a silent server for minutes. This tries three times.
        _, (settings,) = filesystem.__reduce__()
        filesystem = fs.S3FileSystem(**settings | {"connect_timeout": 5, "request_timeout": 10})
    return filesystem, path


def delta_options(url: str, filesystem: Any) -> dict[str, str]:
    """What an S3 URL says beside its key, in the words of the library that reads Delta logs."""
    if filesystem.type_name != "s3":
        return {}
    parts = urlsplit(quoted_url(url))
    options = {
        "aws_region": filesystem.region,
        "aws_endpoint_url": endpoint_in(url),
        "aws_access_key_id": unquote(parts.username or ""),
        "aws_secret_access_key": unquote(parts.password or ""),
        "allow_http": "true",
    }
    return {name: value for name, value in options.items() if value}
