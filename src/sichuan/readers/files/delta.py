"""Delta tables, whose log alone says which of their files hold the current rows."""

import os
from urllib.parse import unquote

import pyarrow as pa

from sichuan.readers.files.foreign import EXPORT
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.stores import is_transient, out_of_reach

LOG = "_delta_log"
_HARMLESS_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping"}


def live_files(uri: str, shown: str, storage_options: dict[str, str]) -> set[str]:
    """The files of the table's latest version, relative to its folder."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(
            f"{shown}: this is a Delta table; install sichuan[delta] to read it"
        ) from None
    try:
        table = DeltaTable(uri, storage_options=storage_options)
        features = set(table.protocol().reader_features or ()) - _HARMLESS_FEATURES
        metadata = table.metadata()
        paths = pa.table(table.get_add_actions())["path"].to_pylist()
    except (DeltaError, OSError) as error:
        if is_transient(str(error)):
            raise out_of_reach(shown, error) from None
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
