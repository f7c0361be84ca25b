"""The folders and files at and around one input: on this machine, or in a bucket."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from sichuan.inputs.files.addresses import is_within
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.patterns import WILDCARD
from sichuan.inputs.files.stores import store_at
from sichuan.inputs.files.urls import Url
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.jobs.stores import raise_if_transient

T = TypeVar("T")
Seen = dict[object, Any]  # what the trees of one command have read, for each other


def fixed_folder(pattern: str) -> str:
    """The folder that holds everything that a glob matches."""
    return os.path.dirname(WILDCARD.split(pattern)[0])


class Tree(ABC):
    """Only "not found" is an answer. Any other failure is an OSError."""

    filesystem: Any = None  # pyarrow's, for a bucket
    _store: Url | None = None  # the bucket, with its server and its login

    def __init__(self, path: str, shown: str, is_glob: bool, seen: Seen) -> None:
        self.path = path
        self.shown = shown
        self.is_glob = is_glob
        self._seen = seen

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def names_in(self, folder: str) -> set[str]: ...

    @abstractmethod
    def address(self, path: str) -> str: ...

    @abstractmethod
    def file(self, path: str) -> InputFile: ...

    def real(self, path: str) -> str:
        return path

    def is_link(self, path: str) -> bool:
        return False

    @cached_property
    def root(self) -> str:
        if self.is_glob:
            return fixed_folder(self.path)
        return self.path if self.is_folder(self.path) else os.path.dirname(self.path)

    def is_below_root(self, path: str) -> bool:
        """For a path that a walk has come to."""
        return len(path.rstrip("/")) > len(self.root.rstrip("/"))

    def once(self, what: str, folder: str, read: Callable[[str], T]) -> T:
        """Thousands of inputs may have one folder above them, which is read only for the first."""
        key = self._store, what, folder
        if key not in self._seen:
            self._seen[key] = read(folder)
        return self._seen[key]


class DiskTree(Tree):
    """A path on this machine."""

    def __init__(self, path: str, seen: Seen) -> None:
        shown = redacted(path)
        if ".." in path and os.path.realpath(path) != os.path.realpath(os.path.normpath(path)):
            path = os.path.realpath(path)  # `link/..` is the folder above where the link leads
        super().__init__(path, shown, is_glob=not os.path.exists(path), seen=seen)

    def is_folder(self, path: str) -> bool:
        return stat.S_ISDIR(os.stat(path or ".").st_mode)

    def exists(self, path: str) -> bool:
        return is_on_disk(path or ".")

    def names_in(self, folder: str) -> set[str]:
        return self.once("names", folder or ".", lambda listed: set(os.listdir(listed)))

    def address(self, path: str) -> str:
        return os.path.abspath(path)

    def file(self, path: str) -> InputFile:
        root = self.address(self.root)
        return InputFile(
            self.address(path),
            os.path.normpath(path),
            root,
            real=self.real(path),
            origin=root if self.is_glob else self.address(self.path),
        )

    def real(self, path: str) -> str:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or self.is_link(path):
            return os.path.realpath(path)
        return os.path.join(self.once("real path", folder, os.path.realpath), name)

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)


def is_on_disk(path: str) -> bool:
    """Unlike `os.path.lexists`, it raises where it cannot tell."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return bool(os.lstat(path))
    return False


class BucketTree(Tree):
    """What is under a URL, from one listing."""

    def __init__(self, url: Url, seen: Seen) -> None:
        self.filesystem, path = store_at(url)
        super().__init__(path.rstrip("/"), str(url), is_glob="*" in path, seen=seen)
        self._store = replace(url, key="")
        self._scheme = url.scheme
        self._server = url.endpoint or ""
        origin = replace(url, key=fixed_folder(url.key)) if self.is_glob else url
        self._origin = origin.with_secrets
        top = fixed_folder(self.path) if self.is_glob else self.path
        self._listed = self._objects_at(top)  # pyarrow's FileInfo for each key
        self._folders: dict[str, set[str]] = {}  # the names in each
        if top not in self._listed:
            self._fill_folders(top)

    def _objects_at(self, top: str) -> dict[str, Any]:
        named = None if self.is_glob else self._look_at(top)
        if named is None or not named.is_file:
            return self._objects_under(top, may_be_absent=False)
        # Consoles make an empty object that has the name of a folder.
        under = {} if named.size else self._objects_under(top, may_be_absent=True)
        return under or {top: named}

    def _objects_under(self, root: str, may_be_absent: bool) -> dict[str, Any]:
        from pyarrow import fs

        selector = fs.FileSelector(root, allow_not_found=may_be_absent, recursive=True)
        infos = self.filesystem.get_file_info(selector)
        return {info.path: info for info in infos if info.is_file and info.path != root}

    def _fill_folders(self, root: str) -> None:
        """Note the names in each folder that the listed keys imply."""
        self._folders[root] = set()
        for key in self._listed:
            if "//" in key:
                problem = "a key with // in it cannot be opened"
                raise InputError(f"{self.address(key)}: {problem}; rename it")
            while len(key) > len(root):
                key, name = os.path.split(key)
                self._folders.setdefault(key, set()).add(name)

    def _look_at(self, path: str) -> Any:
        """None for a folder whose own name is denied, as it is to a login that may use `path/*`."""
        from pyarrow import fs

        try:
            return self.filesystem.get_file_info(path)
        except OSError as error:
            raise_if_transient(error, self.shown)
            with suppress(OSError):
                if self.filesystem.get_file_info(fs.FileSelector(path)):
                    return None
            raise

    def is_folder(self, path: str) -> bool:
        return path in self._folders

    def exists(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return self.is_folder(path) or name in self.names_in(folder)

    def names_in(self, folder: str) -> set[str]:
        if not folder or is_within(folder, self.root):
            return self._folders.get(folder, set())
        return self.once("names", folder, self._list)

    def _list(self, folder: str) -> set[str]:
        """Only for folders above the listing, which a login for the input may be denied."""
        from pyarrow import fs

        try:
            infos = self.filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))
        except OSError as error:
            raise_if_transient(error, self.address(folder))
            return set()
        return {info.base_name for info in infos}

    def address(self, path: str) -> str:
        return f"{self._scheme}://{path}"

    def file(self, path: str) -> InputFile:
        return InputFile(
            path,
            self.address(path),
            self.root,
            self.filesystem,
            real=self.address(path),
            server=self._server,
            origin=self._origin,
            listed=self._listed.get(path),
        )
