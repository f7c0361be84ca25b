"""Going through a file, a folder or a glob, on disk and in a bucket alike."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sichuan.readers.files import delta
from sichuan.readers.files.foreign import is_output, refusal_of_table
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.files.patterns import WILDCARD, matches
from sichuan.readers.files.stores import delta_options, quoted_url, store_at
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.reading import BESIDE_PARQUET, NOT_IN_TABLE, OF_AN_OUTPUT
from sichuan.schemas.stores import raise_if_transient

# Hidden files, the lock files of Office, and what Hadoop and Delta keep beside their data.
_UNSEEN = re.compile(
    r"\.|~\$|_(temporary|delta_log|SUCCESS|(common_)?metadata)$|_committed|_started"
)


class Entry(NamedTuple):
    """A file, and what its name and its folders say about it."""

    file: InputFile
    left_out: str | None = None  # why it is no input
    refusal: str | None = None  # why it cannot be read as it stands


def fixed_folder(pattern: str) -> str:
    """The folder that holds everything that a glob matches."""
    return os.path.dirname(WILDCARD.split(pattern)[0])


class Walk(ABC):
    """The walk through one input. The paths in `skipped` are the job's own output."""

    def __init__(self, path: str, shown: str, is_glob: bool, skipped: set[str]) -> None:
        self.path = path
        self.shown = shown
        self.is_glob = is_glob
        self._skipped = skipped
        self._names: dict[str, set[str]] = {}  # in each folder that has been listed
        self._holds_parquet: dict[str, bool] = {}
        self._live: dict[str, set[str] | None] = {}  # by folder, if it is in a Delta table

    @abstractmethod
    def is_file(self, path: str) -> bool: ...

    @abstractmethod
    def file(self, path: str, is_named: bool = False) -> InputFile: ...

    @abstractmethod
    def list_folder(self, folder: str) -> set[str]: ...

    @abstractmethod
    def is_skipped(self, path: str) -> bool: ...

    @abstractmethod
    def in_order(self, paths: Iterator[str]) -> list[str]:
        """The matches of a glob, in the order in which they are read."""

    @abstractmethod
    def table_files(self, folder: str) -> set[str]:
        """The live files of the Delta table in a folder, relative to it."""

    @cached_property
    def root(self) -> str:
        if self.is_glob:
            return fixed_folder(self.path)
        return os.path.dirname(self.path) if self.is_file(self.path) else self.path

    @cached_property
    def scope(self) -> str:
        """The pattern for what the input matches under its root. A single file has none."""
        if self.is_glob:
            return "/" + self.path[len(self.root) :].strip("/")
        return "" if self.is_file(self.path) else "*"

    def entries(self) -> Iterator[Entry]:
        if not self.is_glob and self.is_file(self.path):
            yield Entry(self.file(self.path, is_named=True))
            return
        starts = self.in_order(self._matches(self.root, 1)) if self.is_glob else [self.path]
        if not starts:
            problem = "matches no file" if WILDCARD.search(self.path) else "no such file or folder"
            raise InputError(f"{self.shown}: {problem}; check the name")
        for start in starts:
            is_named = self.is_file(start) and not self.path.endswith("*")
            for path in self._files(start):
                file = self.file(path, is_named)
                yield Entry(file, self._why_left_out(path), self.refusal_of(path))

    def refusal_of(self, path: str) -> str | None:
        """Why a file cannot be read, if a folder above it is a table whose log we cannot read."""
        folder = os.path.dirname(path.rstrip("/"))
        if problem := refusal_of_table(folder, self._any_names_in):
            return f"{self.file(folder).shown}: {problem}"
        return self.refusal_of(folder) if self._may_be_in_a_table(folder) else None

    def _may_be_in_a_table(self, folder: str) -> bool:
        """Whether it is below the root, or has a name that tables give their inner folders."""
        name = os.path.basename(folder)
        if not name:
            return False
        return len(folder) > len(self.root) or "=" in name or name == "data"

    def _live_files(self, folder: str) -> set[str] | None:
        """The paths of the Delta table that a folder belongs to, if it does."""
        if folder not in self._live:
            self._live[folder] = self._find_live_files(folder)
        return self._live[folder]

    def _find_live_files(self, folder: str) -> set[str] | None:
        if delta.LOG in self._any_names_in(folder):
            live = {os.path.join(folder, name) for name in self.table_files(folder)}
            self._require_files(live)
            return live
        if self._may_be_in_a_table(folder):
            return self._live_files(os.path.dirname(folder))
        return None

    def _require_files(self, live: set[str]) -> None:
        for path in sorted(path for path in live if path.startswith(os.path.join(self.root, ""))):
            folder, name = os.path.split(path)
            if name not in self._any_names_in(folder):
                raise InputError(
                    f"{self.file(path).shown}: the Delta table has this file, but it is not there; "
                    "if the table is being written or copied, run this again afterwards"
                )

    def _why_left_out(self, path: str) -> str | None:
        if (live := self._live_files(os.path.dirname(path))) is not None:
            return None if path in live else NOT_IN_TABLE
        if "results.parquet" not in self.path and self._is_output(path):
            return OF_AN_OUTPUT
        while len(path.rstrip("/")) > len(self.root.rstrip("/")):
            path, name = os.path.split(path)
            if name.startswith("_") and self._has_parquet(path):
                return BESIDE_PARQUET
        return None

    def _is_output(self, path: str) -> bool:
        return is_output(PurePosixPath(path), self._names_in(os.path.dirname(path)))

    def _has_parquet(self, folder: str) -> bool:
        """Spark, Hive and pyarrow pass over the names that start with `_` in such a folder."""
        if folder not in self._holds_parquet:
            data = (path for path in self._files(folder) if not self._is_output(path))
            self._holds_parquet[folder] = any(self.file(path).is_parquet for path in data)
        return self._holds_parquet[folder]

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            self._names[folder] = self.list_folder(folder)
        return self._names[folder]

    def _any_names_in(self, folder: str) -> set[str]:
        """As `_names_in`, but empty for a folder that cannot be listed."""
        with suppress(OSError):
            return self._names_in(folder)
        return set()

    def _paths_in(self, folder: str) -> list[str]:
        names = sorted(name for name in self._names_in(folder) if not _UNSEEN.match(name))
        paths = (os.path.join(folder, name) for name in names)
        return [path for path in paths if not self.is_skipped(path)]

    def _files(self, path: str) -> Iterator[str]:
        if self.is_file(path):
            yield path
        else:
            for inner in self._paths_in(path):
                yield from self._files(inner)

    def _matches(self, folder: str, depth: int) -> Iterator[str]:
        """The files and folders that the glob matches, from so many levels below its root on."""
        if not self._any_names_in(folder):
            return
        goes_deeper = "**" in self.scope or depth < self.scope.count("/")
        for path in self._paths_in(folder):
            if matches(path[len(self.root) :], [self.scope]):
                yield path
            elif goes_deeper:
                yield from self._matches(path, depth + 1)


class DiskWalk(Walk):
    """The walk through a path on this machine."""

    def __init__(self, path: str, skipped: set[str]) -> None:
        super().__init__(path, redacted(path), is_glob=not os.path.exists(path), skipped=skipped)

    def is_file(self, path: str) -> bool:
        return not os.path.isdir(path or ".")

    def file(self, path: str, is_named: bool = False) -> InputFile:
        root = os.path.abspath(self.root)
        origin = root if self.is_glob else os.path.abspath(self.path)
        shown = os.path.normpath(path)
        return InputFile(
            os.path.abspath(path), shown, root, origin=origin, is_named=is_named, scope=self.scope
        )

    def list_folder(self, folder: str) -> set[str]:
        return set(os.listdir(folder or "."))

    def is_skipped(self, path: str) -> bool:
        """Whether it is the job's own output, or a link that leads back to a folder above it."""
        real = os.path.realpath(path)
        if real in self._skipped:
            return True
        above = (step for step in Path(path).parents if step.is_relative_to(self.root))
        return os.path.islink(path) and real in map(os.path.realpath, above)

    def in_order(self, paths: Iterator[str]) -> list[str]:
        return sorted(paths)

    def table_files(self, folder: str) -> set[str]:
        return delta.live_files(os.path.abspath(folder), self.file(folder).shown, {})


class BucketWalk(Walk):
    """The walk under a URL, from one listing."""

    def __init__(self, url: str, skipped: set[str]) -> None:
        self._url = url
        self._scheme = url.partition("://")[0]
        self._filesystem, path = store_at(url)
        super().__init__(path.rstrip("/"), redacted(url), is_glob="*" in path, skipped=skipped)
        self._listed: dict[str, Any] = {}  # pyarrow's FileInfo for each key
        self._list(fixed_folder(self.path) if self.is_glob else self.path)
        self._folders = set(self._names)

    def _list(self, root: str) -> None:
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
        infos = self._filesystem.get_file_info(selector)
        return {info.path: info for info in infos if info.is_file}

    def _fill_folders(self, root: str) -> None:
        """Note the names in each folder that the listed keys imply."""
        self._names[root] = set()
        for key in self._listed:
            if "//" in key:
                raise InputError(
                    f"{self._scheme}://{key}: a key with // in it cannot be opened; rename it"
                )
            while len(key) > len(root):
                key, name = os.path.split(key)
                self._names.setdefault(key, set()).add(name)

    def _look_at(self, path: str) -> Any:
        """None for a folder whose own name is denied, as it is to a login that may use `path/*`."""
        from pyarrow import fs

        try:
            return self._filesystem.get_file_info(path)
        except OSError as error:
            raise_if_transient(error, self.shown)
            with suppress(OSError):
                if self._filesystem.get_file_info(fs.FileSelector(path)):
                    return None
            raise

    def is_file(self, path: str) -> bool:
        return path not in self._folders

    def file(self, path: str, is_named: bool = False) -> InputFile:
        return InputFile(
            path,
            f"{self._scheme}://{path}",
            self.root,
            self._filesystem,
            origin=self._origin,
            listed=self._listed.get(path),
            is_named=is_named,
            scope=self.scope,
        )

    @cached_property
    def _origin(self) -> str:
        address, mark, query = quoted_url(self._url).partition("?")
        return (fixed_folder(address) if self.is_glob else address) + mark + query

    def table_files(self, folder: str) -> set[str]:
        url = f"{self._scheme}://{folder}"
        return delta.live_files(url, url, delta_options(self._url, self._filesystem))

    def list_folder(self, folder: str) -> set[str]:
        """Only for folders above the listing."""
        from pyarrow import fs

        if not folder or PurePosixPath(folder).is_relative_to(self.root):
            return set()
        selector = fs.FileSelector(folder, allow_not_found=True)
        return {info.base_name for info in self._filesystem.get_file_info(selector)}

    def is_skipped(self, path: str) -> bool:
        return f"{self._scheme}://{path}" in self._skipped

    def in_order(self, paths: Iterator[str]) -> list[str]:
        return sorted(paths, key=PurePosixPath)
