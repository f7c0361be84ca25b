"""The places under which a worker may open input itself: `--read-from`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.stores import store_at
from sichuan.inputs.files.urls import Url, is_url, without_file_scheme
from sichuan.schemas.errors import InputError
from sichuan.schemas.options import READ_FROM_VARIABLE


class OutOfReach(InputError):
    """A file is under none of a worker's places."""


def is_under(location: str, prefixes: Iterable[str]) -> bool:
    path = PurePosixPath(location)
    return ".." not in path.parts and any(map(path.is_relative_to, prefixes))


class ReadAccess:
    """Opens files under its places, with its own credentials, and nothing else."""

    def __init__(self, places: Sequence[str]) -> None:
        self._folders: list[str] = []
        self._buckets: dict[str, Any] = {}  # the file system of each URL prefix
        self.prefixes: list[str] = []  # as `InputFile.location` spells them, so free of secrets
        for place in map(without_file_scheme, places):
            if is_url(place):
                url = Url.parse(place)
                filesystem, path = store_at(url)
                self._buckets[f"{url.scheme}://{path.rstrip('/')}"] = filesystem
            else:
                self._folders.append(os.path.realpath(place))
                self.prefixes.append(os.path.abspath(place))
        self.prefixes = list(dict.fromkeys([*self.prefixes, *self._folders, *self._buckets]))

    def file(self, location: str) -> InputFile:
        for prefix, filesystem in self._buckets.items():
            if "://" in location and is_under(location, [prefix]):
                return InputFile(location.partition("://")[2], location, "", filesystem)
        # Links are followed first, so that none leads out. A pipe or a device would never end.
        path = os.path.realpath(location) if os.path.isabs(location) else ""
        if is_under(path, self._folders) and os.path.isfile(path):
            return InputFile(path, location, "")
        raise OutOfReach(f"{location}: no such file under --read-from")


def places_in_environment() -> list[str]:
    return list(filter(None, os.environ.get(READ_FROM_VARIABLE, "").splitlines()))
