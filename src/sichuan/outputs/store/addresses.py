"""Addresses as text: each is an absolute path or a URL. `os.path` alone would spoil the `://`."""

import os

from sichuan.readers.files.stores import is_url


def without_scheme(address: str) -> str:
    """`s3://bucket/key` gives `bucket/key`, and a path stays as it is."""
    return address.split("://", 1)[-1]


def address_under(root: str, name: str) -> str:
    """Join a folder and a relative name, which may start with `../`. Links are not followed."""
    scheme, separator, path = root.rpartition("://")
    return scheme + separator + os.path.normpath(os.path.join(path, name))


def relative_address(address: str, folder: str) -> str | None:
    """The way from a folder to an address. None unless both are under one top folder or bucket."""
    if is_url(address) != is_url(folder):
        return None
    path = address.replace("://", "/")
    start = folder.replace("://", "/")
    shared = os.path.commonpath([path, start]).strip("/")
    scheme = folder.partition("://")[0] if is_url(folder) else ""
    return None if shared in ("", scheme) else os.path.relpath(path, start)
