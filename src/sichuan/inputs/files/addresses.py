"""Addresses as text: each is an absolute path or a URL. `os.path` alone would spoil the `://`."""

import hashlib
import os
from collections.abc import Iterator

from sichuan.inputs.files.urls import is_url


def without_scheme(address: str) -> str:
    """`s3://bucket/key` gives `bucket/key`, and a path stays as it is."""
    return address.split("://", 1)[-1]


def as_path(address: str) -> str:
    """`s3://bucket/key` gives `/bucket/key`. The names of a job's files are made from these."""
    return "/" + without_scheme(address).lstrip("/")


def address_under(root: str, name: str) -> str:
    """Join a folder and a relative name, which may start with `../`. Links are not followed."""
    scheme, separator, path = root.rpartition("://")
    return scheme + separator + os.path.normpath(os.path.join(path, name))


def real_address(address: str) -> str:
    """With every link followed. A bucket has none."""
    return address if is_url(address) else os.path.realpath(address)


def is_within(address: object, folder: object) -> bool:
    """Whether an address is the folder, or is under it. Links are not followed."""
    return f"{address}/".startswith(f"{str(folder).rstrip('/')}/")


def folders_above(address: str) -> Iterator[str]:
    """From the nearest, up to the bucket or to `/`."""
    while "/" in without_scheme(address) and address != "/":
        address = os.path.dirname(address)
        yield address


def relative_address(address: str, folder: str) -> str | None:
    """The way from a folder to an address. None unless both are under one top folder or bucket."""
    if is_url(address) != is_url(folder):
        return None
    path = address.replace("://", "/")
    start = folder.replace("://", "/")
    shared = os.path.commonpath([path, start]).strip("/")
    scheme = folder.partition("://")[0] if is_url(folder) else ""
    return None if shared in ("", scheme) else os.path.relpath(path, start)


def path_digest(path: str) -> str:
    """What stands for a path in an output, which people pass on to others."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
