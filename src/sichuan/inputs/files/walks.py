"""Going through a file, a folder or a glob, on disk and in a bucket alike."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.patterns import WILDCARD, matches
from sichuan.inputs.files.scopes import Scope
from sichuan.inputs.files.table_formats import TableFormats
from sichuan.inputs.files.trees import Tree
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.reading import BESIDE_PARQUET, NOT_IN_TABLE, OF_AN_OUTPUT

# Hidden files, the lock files of Office, and what Hadoop and Delta keep beside their data.
_UNSEEN = re.compile(
    r"\.|~\$|.*_\$folder\$$|_(temporary|delta_log|SUCCESS|(common_)?metadata|(committed|started)[^=]*)$"
)
_PART = re.compile(r"part-\d{12}\.parquet")
_OF_ONE_FILE = (".parquet", ".summary.json", ".report.html")  # the endings of such an output


class Entry(NamedTuple):
    """A file, and what its name and its folders say about it."""

    file: InputFile
    left_out: str | None = None  # why it is no input
    refusal: str | None = None  # why it cannot be read as it stands


class Walk:
    """The walk through one input."""

    def __init__(self, tree: Tree, skipped: set[str]) -> None:
        """The addresses in `skipped` are the job's own output."""
        self._tree = tree
        self._skipped = skipped
        self._root = tree.root
        self._tables = TableFormats(tree)
        self._faults: dict[str, str] = {}  # why paths cannot be listed or followed
        self._holds_parquet: dict[str, bool] = {}
        self._pattern = "*"
        if tree.is_glob:
            self._pattern = "/" + tree.path[len(tree.root) :].strip("/")
        self.scopes: list[Scope] = []  # complete once the walk is

    def entries(self) -> Iterator[Entry]:
        tree = self._tree
        if not tree.is_glob and not tree.is_folder(tree.path):
            yield Entry(replace(tree.file(tree.path), is_named=True))
            return
        self.scopes.append(Scope(tree.address(self._root), "", self._pattern))
        starts = [tree.path]
        if tree.is_glob:
            found = self._matches(self._root) if tree.exists(self._root) else ()
            starts = sorted(found, key=PurePosixPath if tree.filesystem else str)
        if not starts:
            problem = "matches no file" if WILDCARD.search(tree.path) else "no such file or folder"
            raise InputError(f"{tree.shown}: {problem}; check the name")
        for start in starts:
            for path in self._files(start):
                yield self._entry(path, is_named=path == start and not tree.path.endswith("*"))

    def _entry(self, path: str, is_named: bool) -> Entry:
        in_table = self._tables.about(path)
        left_out = self._why_left_out(path, in_table.is_live)
        if refusal := self._faults.get(path):
            all_in_it = self._tree.file(os.path.join(path, "*"))
            return Entry(all_in_it, left_out, refusal)
        file = replace(
            self._tree.file(path),
            is_named=is_named,
            is_beside_parquet=not is_named and self._has_parquet(os.path.dirname(path)),
            path_in_table=in_table.path,
        )
        return Entry(file, left_out, in_table.refusal)

    def _why_left_out(self, path: str, is_live: bool | None) -> str | None:
        if is_live is not None:
            return None if is_live else NOT_IN_TABLE
        if "results.parquet" not in self._tree.path and self._is_output(path):
            return OF_AN_OUTPUT
        while self._tree.is_below_root(path):
            path, name = os.path.split(path)
            if name.startswith("_") and "=" not in name and self._has_parquet(path):
                return BESIDE_PARQUET
        return None

    def _is_output(self, path: str) -> bool:
        """Whether a file belongs to the output of a job."""
        folder, name = os.path.split(path)
        if os.path.basename(folder) == "results.parquet":
            return bool(_PART.fullmatch(name))
        beside = self._tree.names_in(folder) if self._tree.is_below_root(path) else ()
        if name in ("summary.json", "report.html"):
            return "results.parquet" in beside
        stems = (name.removesuffix(ending) for ending in _OF_ONE_FILE if name.endswith(ending))
        return any(all(stem + ending in beside for ending in _OF_ONE_FILE) for stem in stems)

    def _has_parquet(self, folder: str) -> bool:
        """Spark, Hive and pyarrow pass over the names that start with `_` in such a folder."""
        if folder not in self._holds_parquet:
            sound = (path for path in self._files(folder) if path not in self._faults)
            data = (self._tree.file(path) for path in sound if not self._is_output(path))
            self._holds_parquet[folder] = any(file.is_parquet for file in data)
        return self._holds_parquet[folder]

    def _paths_in(self, folder: str) -> list[str] | None:
        """None for a file, and for whatever cannot be looked into, whose fault is noted."""
        tree = self._tree
        try:
            if not tree.is_folder(folder):
                return None
            names = sorted(name for name in tree.names_in(folder) if not _UNSEEN.match(name))
            if self._pattern.endswith(("*", "parquet")):  # or it takes no file of a table
                self._tables.require_whole(folder)
        except InputError as error:
            self._faults[folder] = str(error)
            return None
        except OSError as error:
            self._faults[folder] = (
                f"{tree.file(folder).shown}: cannot be opened ({cause_of(error)}), and may hold "
                "levels; mend its access or its link, or leave it out with --exclude"
            )
            return None
        if folder == self._root or tree.is_link(folder):
            path = self._from_root(folder)
            self.scopes.append(Scope(tree.address(tree.real(folder)), path, self._pattern))
        paths = (os.path.join(folder, name) for name in names)
        return [path for path in paths if not self._is_skipped(path)]

    def _is_skipped(self, path: str) -> bool:
        """Whether it is the job's own output, or a link that leads back to a folder above it."""
        tree = self._tree
        real = tree.real(path)
        if tree.address(real) in self._skipped:
            return True
        if not tree.is_link(path):
            return False
        above = (step for step in Path(path).parents if step.is_relative_to(self._root))
        return real in map(os.path.realpath, above)

    def _from_root(self, path: str) -> str:
        """It starts with `/`, and is empty for the root itself."""
        rest = path[len(self._root) :].strip("/")
        return f"/{rest}" if rest else ""

    def _files(self, path: str) -> Iterator[str]:
        inside = self._paths_in(path)
        if inside is None:
            yield path
        for inner in inside or ():
            yield from self._files(inner)

    def _matches(self, folder: str) -> Iterator[str]:
        """What the glob matches under a folder, and what might hold a match but has a fault."""
        for path in self._paths_in(folder) or ():
            if matches(self._from_root(path), [self._pattern]):
                yield path
            elif self._may_hold_matches(self._from_root(path)):
                yield from self._matches(path)
        if folder in self._faults:
            yield folder

    def _may_hold_matches(self, path: str) -> bool:
        *folders, _ = self._pattern.split("/")
        steps = folders[: path.count("/") + 1]
        if "**" in steps:
            return matches(path, ["/".join(steps[: steps.index("**")]) or "*"])
        return len(steps) > path.count("/") and matches(path, ["/".join(steps)])
