"""Folders that hold Parquet, but are no plain input: tables that have a log, and our outputs."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import PurePosixPath

_PART = re.compile(r"part-\d{12}\.parquet")
_ENDINGS = (".parquet", ".summary.json", ".report.html")  # of an output that is one Parquet file
EXPORT = "export its current rows as plain Parquet, with Spark or DuckDB"
_LOGS = {
    ".hoodie": "a Hudi table, whose files also hold deleted rows",
    "_spark_metadata": "a Spark stream, whose _spark_metadata alone says which files are whole",
}


def refusal_of_table(folder: str, names_in: Callable[[str], Collection[str]]) -> str | None:
    """Why a folder cannot be read file by file, if it is a table that has a log."""
    names = names_in(folder)
    metadata = names_in(os.path.join(folder, "metadata")) if "metadata" in names else ()
    if any(".metadata.json" in name for name in metadata):
        return f"this is an Iceberg table, whose files also hold deleted rows; {EXPORT}"
    for log, table in _LOGS.items():
        if log in names:
            return f"this is {table}; {EXPORT}"
    return None


def is_output(path: PurePosixPath, beside: Collection[str]) -> bool:
    """Whether a file belongs to the output of a job. `beside` has the names in its folder."""
    if path.parent.name == "results.parquet":
        return bool(_PART.fullmatch(path.name))
    if path.name in ("summary.json", "report.html"):
        return "results.parquet" in beside
    stems = (path.name.removesuffix(ending) for ending in _ENDINGS if path.name.endswith(ending))
    return any(all(stem + ending in beside for ending in _ENDINGS) for stem in stems)
