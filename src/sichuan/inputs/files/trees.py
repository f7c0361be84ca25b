"""The folders and files at and around one input: on this machine, or in a bucket."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from sichuan.inputs.files.addresses import is_within
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.patterns import WILDCARD
from sichuan.inputs.files.stores import store_at
from sichuan.inputs.files.urls import Url
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.stores import raise_if_transient


def fixed_folder(pattern: str) -> str:
    """The folder that holds everything that a glob matches."""
    return os.path.dirname(WILDCARD.split(pattern)[0])


class Tree(ABC):
    """Only "not found" is an answer. Any other failure is an OSError."""

    filesystem: Any = None  # pyarrow's, for a bucket

    def __init__(self, path: str, shown: str, is_glob: bool, skipped: set[str]) -> None:
        """The addresses in `skipped` are the job's own output."""
        self.path = path
        self.shown = shown
        self.is_glob = is_glob
        self._skipped = skipped
        self._names: dict[str, set[str]] = {}  # in each folder that has been listed

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def _list(self, folder: str) -> set[str]: ...

    @abstractmethod
    def address(self, path: str) -> str: ...

    @abstractmethod
    def file(self, path: str, is_named: bool = False) -> InputFile: ...

    def in_order(self, paths: Iterator[str]) -> list[str]:
        """The matches of a glob, in the order in which they are read."""
        return sorted(paths)

    def real(self, path: str) -> str:
        return path

    def is_link(self, path: str) -> bool:
        return False

    def is_skipped(self, path: str) -> bool:
        return self.address(self.real(path)) in self._skipped

    @cached_property
    def root(self) -> str:
        if self.is_glob:
            return fixed_folder(self.path)
        return self.path if self.is_folder(self.path) else os.path.dirname(self.path)

    def is_below_root(self, path: str) -> bool:
        """For a path that a walk has come to."""
        return len(path.rstrip("/")) > len(self.root.rstrip("/"))

    def names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            self._names[folder] = self._list(folder)
        return self._names[folder]


class DiskTree(Tree):
    """A path on this machine."""

    def __init__(self, path: str, skipped: set[str]) -> None:
        shown = redacted(path)
        if ".." in path and os.path.realpath(path) != os.path.realpath(os.path.normpath(path)):
            path = os.path.realpath(path)  # `link/..` is the folder above where the link leads
        super().__init__(path, shown, is_glob=not os.path.exists(path), skipped=skipped)
        self._real_folders: dict[str, str] = {}

    def is_folder(self, path: str) -> bool:
        return stat.S_ISDIR(os.stat(path or ".").st_mode)

    def exists(self, path: str) -> bool:
        return is_on_disk(path or ".")

    def _list(self, folder: str) -> set[str]:
        return set(os.listdir(folder or "."))

    def address(self, path: str) -> str:
        return os.path.abspath(path)

    def file(self, path: str, is_named: bool = False) -> InputFile:
        root = self.address(self.root)
        return InputFile(
            self.address(path),
            os.path.normpath(path),
            root,
            real=self.real(path),
            origin=root if self.is_glob else self.address(self.path),
            is_named=is_named,
        )

    def real(self, path: str) -> str:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or self.is_link(path):
            return os.path.realpath(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    def is_link(self, path: str) -> bool:
        return os.path.islink(path)

    def is_skipped(self, path: str) -> bool:
        """So is a link that leads back to a folder above it."""
        if super().is_skipped(path):
            return True
        above = (step for step in Path(path).parents if step.is_relative_to(self.root))
        return self.is_link(path) and self.real(path) in map(os.path.realpath, above)


def is_on_disk(path: str) -> bool:
    """Unlike `os.path.lexists`, it raises where it cannot tell."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return bool(os.lstat(path))
    return False


class BucketTree(Tree):
    """What is under a URL, from one listing."""

    def __init__(self, url: Url, skipped: set[str]) -> None:
        self._url = url
        self.filesystem, path = store_at(url)
        super().__init__(path.rstrip("/"), str(url), is_glob="*" in path, skipped=skipped)
        self._listed: dict[str, Any] = {}  # pyarrow's FileInfo for each key
        self._list_all(fixed_folder(self.path) if self.is_glob else self.path)
        self._folders = set(self._names)

    def _list_all(self, root: str) -> None:
        named = None if self.is_glob else self._look_at(root)
        if named is None or not named.is_file:
            self._listed = self._objects_under(root, may_be_absent=False)
        else:
            # Consoles make an empty object that has the name of a folder.
            self._listed = {} if named.size else self._objects_under(root, may_be_absent=True)
            if not self._listed:
                self._listed = {root: named}
                return
        self._fill_folders(root)

    def _objects_under(self, root: str, may_be_absent: bool) -> dict[str, Any]:
        from pyarrow import fs

        selector = fs.FileSelector(root, allow_not_found=may_be_absent, recursive=True)
        infos = self.filesystem.get_file_info(selector)
        return {info.path: info for info in infos if info.is_file}

    def _fill_folders(self, root: str) -> None:
        """Note the names in each folder that the listed keys imply."""
        self._names[root] = set()
        for key in self._listed:
            if "//" in key:
                problem = "a key with // in it cannot be opened"
                raise InputError(f"{self.address(key)}: {problem}; rename it")
            while len(key) > len(root):
                key, name = os.path.split(key)
                self._names.setdefault(key, set()).add(name)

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

    def _list(self, folder: str) -> set[str]:
        """Only for folders above the listing, which a login for the input may be denied."""
        from pyarrow import fs

        if not folder or is_within(folder, self.root):
            return set()
        try:
            infos = self.filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))
        except OSError as error:
            raise_if_transient(error, self.address(folder))
            return set()
        return {info.base_name for info in infos}

    def address(self, path: str) -> str:
        return f"{self._url.scheme}://{path}"

    def file(self, path: str, is_named: bool = False) -> InputFile:
        return InputFile(
            path,
            self.address(path),
            self.root,
            self.filesystem,
            real=self.address(path),
            server=self._server,
            origin=self._origin,
            listed=self._listed.get(path),
            is_named=is_named,
        )

    @cached_property
    def _server(self) -> str:
        return self._url.endpoint or ""

    @cached_property
    def _origin(self) -> str:
        key = self._url.key
        return replace(self._url, key=fixed_folder(key) if self.is_glob else key).with_secrets

    def in_order(self, paths: Iterator[str]) -> list[str]:
        return sorted(paths, key=PurePosixPath)
