"""Delta, Iceberg, Hudi and Spark's streams: folders whose log says which files hold the rows."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sichuan.inputs.files import delta
from sichuan.inputs.files.addresses import is_within
from sichuan.inputs.files.trees import Tree
from sichuan.schemas.errors import InputError

_UNREAD_LOGS = {
    ".hoodie": "a Hudi table, whose files also hold deleted rows",
    "_spark_metadata": "a Spark stream, whose _spark_metadata alone says which files are whole",
}


class _Table(NamedTuple):
    """A folder that has a log."""

    folder: str  # by its real path
    files: Sequence[str] = ()  # those of a Delta table, in order
    live: frozenset[str] = frozenset()  # their real paths
    refusal: str | None = None  # for any other format


class InTable(NamedTuple):
    """What its table says of a file, if it has one."""

    path: str = ""  # from the table's folder. It gives a Delta table's partition columns.
    is_live: bool | None = None  # None unless the table is Delta
    refusal: str | None = None


class TableFormats:
    """The table that each path of a walk is in, by the way that it was found or by its real one."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._table_over = cache(self._find_table_over)
        self._table_in = cache(self._whole_table_in)

    def about(self, path: str) -> InTable:
        if not (table := self._table_of(path)):
            return InTable()
        real = self._tree.real(path)
        inner = real[len(table.folder) :] if is_within(real, table.folder) else ""
        return InTable(inner, None if table.refusal else real in table.live, table.refusal)

    def require_whole(self, folder: str) -> None:
        """A folder may have lost all its files, so its table is opened before any is met."""
        self._table_over(folder)

    def _table_of(self, path: str) -> _Table | None:
        if not self._tree.is_below_root(path):
            return None
        table = self._table_over(os.path.dirname(path))
        if table or not self._tree.is_link(path):
            return table
        return self._table_at_or_above(os.path.dirname(self._tree.real(path)))

    def _find_table_over(self, folder: str) -> _Table | None:
        table = self._table_at_or_above(self._tree.real(folder))
        if table or not self._tree.is_below_root(folder):
            return table
        return self._table_over(os.path.dirname(folder))

    def _table_at_or_above(self, real_folder: str) -> _Table | None:
        return next(filter(None, map(self._table_in, _up_to_a_table(real_folder))), None)

    def _whole_table_in(self, folder: str) -> _Table | None:
        """Of a table above the input, only the files under the input are needed."""
        if not (table := self._tree.once("table", folder, self._read_table)):
            return None
        root = self._tree.real(self._tree.root)
        needed = (root if is_within(root, folder) else folder).rstrip("/")
        first, stop = (bisect_left(table.files, needed + each) for each in "/0")  # 0 follows /
        for path in table.files[first:stop]:
            if not self._tree.exists(path):
                raise InputError(
                    f"{self._shown(path)}: the Delta table has this file, but it is not there; "
                    "if the table is being written or copied, run this again afterwards"
                )
        return table

    def _read_table(self, folder: str) -> _Table | None:
        tree = self._tree
        if what := self._unread_format(folder):
            return _Table(folder, refusal=f"{self._shown(folder)}: this is {what}; {delta.EXPORT}")
        if not tree.exists(os.path.join(folder, delta.LOG)):
            return None
        names = delta.live_files(tree.filesystem, folder, self._shown(folder))
        paths = [os.path.join(folder, name) for name in sorted(names)]
        return _Table(folder, paths, frozenset(map(tree.real, paths)))

    def _unread_format(self, folder: str) -> str | None:
        tree = self._tree
        metadata = os.path.join(folder, "metadata")
        names: set[str] = set()
        if tree.exists(metadata) and (tree.filesystem or tree.is_folder(metadata)):
            names = tree.names_in(metadata)
        if any(".metadata.json" in name for name in names):
            return "an Iceberg table, whose files also hold deleted rows"
        logs = _UNREAD_LOGS.items()
        return next((what for log, what in logs if tree.exists(os.path.join(folder, log))), None)

    def _shown(self, real_path: str) -> str:
        return (
            self._tree.address(real_path) if self._tree.filesystem else os.path.relpath(real_path)
        )


def _up_to_a_table(folder: str) -> Iterator[str]:
    """A folder, and those above it for as long as they have the names of a table's inner ones."""
    yield folder
    while "=" in os.path.basename(folder) or os.path.basename(folder) == "data":
        folder = os.path.dirname(folder)
        yield folder
