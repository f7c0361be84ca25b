"""Delta tables, whose log alone says which of their files hold the current rows."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from sichuan.schemas.errors import InputError, cause_of

LOG = "_delta_log"
_HARMLESS_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping"}

_LAST_CHECKPOINT = "_last_checkpoint"
_OF_THE_LOG = re.compile(rf"{_LAST_CHECKPOINT}|(\d{{20}}|_sidecars/)[^/]+")
_REQUESTS_AT_ONCE = 16
EXPORT = "export its current rows as plain Parquet, with Spark or DuckDB"


def live_files(filesystem: Any, folder: str, shown: str) -> set[str]:
    """The files of the table's latest version, relative to its folder.

    In a bucket, the log is fetched as any input is, so that it has the same server and login.
    """
    if not filesystem:
        return _live_files_on_disk(folder, shown)
    with TemporaryDirectory(prefix="sichuan-") as copy:
        _fetch_log(filesystem, f"{folder}/{LOG}", Path(copy, LOG))
        return _live_files_on_disk(copy, shown)


def _fetch_log(filesystem: Any, log: str, copy: Path) -> None:
    """The entries before the last checkpoint are not needed."""
    from pyarrow import fs

    def fetch(name: str) -> Path:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with filesystem.open_input_stream(f"{log}/{name}", compression=None) as stream:
            (copy / name).write_bytes(stream.read())
        return copy / name

    infos = filesystem.get_file_info(fs.FileSelector(log, recursive=True))
    paths = (info.path.removeprefix(f"{log}/") for info in infos if info.is_file)
    names = [name for name in paths if _OF_THE_LOG.fullmatch(name)]
    first = ""
    if _LAST_CHECKPOINT in names:
        names.remove(_LAST_CHECKPOINT)
        version = re.search(rb'"version"\s*:\s*(\d+)', fetch(_LAST_CHECKPOINT).read_bytes())
        first = version[1].decode().zfill(20) if version else ""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(fetch, [name for name in names if name >= first]))


def _live_files_on_disk(folder: str, shown: str) -> set[str]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(
            f"{shown}: this is a Delta table; install sichuan[delta] to read it"
        ) from None
    try:
        table = DeltaTable(folder)
        features = set(table.protocol().reader_features or ()) - _HARMLESS_FEATURES
        metadata = table.metadata()
        paths = pa.table(table.get_add_actions())["path"].to_pylist()
    except (DeltaError, OSError) as error:
        raise InputError(
            f"{shown}: this Delta table cannot be read ({cause_of(error)}); {EXPORT}"
        ) from None
    paths = list(map(unquote, paths))
    unread = _unread_feature(features, metadata.configuration, metadata.partition_columns, paths)
    if unread:
        raise InputError(f"{shown}: this Delta table uses {unread}, which cannot be read; {EXPORT}")
    return set(paths)


def _unread_feature(
    features: set[str], settings: dict[str, str], partitions: list[str], paths: list[str]
) -> str | None:
    """A feature under which reading the table's files one by one would give the wrong rows."""
    if "deletionVectors" in features:
        return "deletion vectors"
    if settings.get("delta.columnMapping.mode", "none") != "none":
        return "column mapping"
    if any("://" in path or os.path.isabs(path) for path in paths):
        return "the files of another table, as a shallow clone does"
    if any(f"{column}=" not in path for column in partitions for path in paths):
        return "partitions that its folders do not name"
    return f"the feature {min(features)}" if features else None
