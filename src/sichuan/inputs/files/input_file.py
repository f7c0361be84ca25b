"""One input file: its name, its format and its options."""

import hashlib
import io
import json
import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, Self
from urllib.parse import unquote

import pyarrow as pa

from sichuan.core.generate.recipe import Combination
from sichuan.inputs.boards.values import PLAIN_INTEGER
from sichuan.inputs.files.addresses import path_digest
from sichuan.inputs.files.patterns import flag_matches
from sichuan.inputs.files.seekable import Reopened
from sichuan.schemas.columns import as_text
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.jobs.stores import raise_if_transient
from sichuan.schemas.options import Profile, ReadOptions

FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
    **dict.fromkeys([".json", ".jsonc", ".tmj"], "json"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".txt", ".lvl"], "text"),
    **dict.fromkeys([".tmx", ".xml"], "xml"),
    **dict.fromkeys([".yaml", ".yml"], "yaml"),
    ".asset": "asset",
    **dict.fromkeys([".js", ".mjs", ".cjs"], "javascript"),
    **dict.fromkeys([".ts", ".mts"], "typescript"),
}
# Writers of Parquet also give it no ending, or that of its compression.
_PARQUET_BY_CONTENT = re.compile(r"|\.(snappy|gzip|zstd?|lz4|brotli|pqt|c\d{3})")
_LISTED_AS = " listed as "  # in a stamp, before what a bucket's listing says
_SETTLED_SECONDS = 2  # a listing gives whole seconds, within which a file may change again
DEALS_ENDING = ".deals.toml"
# S3 and Azure have `ETag`. Google has `etag`, and a `generation` that metadata does not change.
_VERSION_KEYS = ("generation", "etag", "last-modified")
REMOTE_BLOCK = 1 << 23  # in a bucket, every read is a request
_SIGNATURES = {b"PAR1": "parquet", b"ARRO": "arrow", b"\xff" * 4: "arrow", b"PK\x03\x04": "xlsx"}


@dataclass(frozen=True)
class InputFile:
    """A file of boards, on disk or in a bucket."""

    path: str
    shown: str  # as messages name it
    root: str  # the folder that was named, or the one that holds the file
    filesystem: Any = None  # pyarrow's, or None for a local file
    real: str = ""  # its address with every link followed, by which it is known
    server: str = ""  # that its bucket is on
    name: str = ""  # relative to all the roots, as results name it
    profile: Profile = field(default_factory=Profile)
    origin: str = ""  # the file or folder that was named, as `--read-from` takes it
    listed: Any = None  # pyarrow's FileInfo, for a file in a bucket
    sweep: Sequence[Combination] = ()  # what a deals file asks for
    records: list[dict[str, Any]] | None = None  # what an adapter has read from it
    copy: IO[bytes] | None = None  # a nameless file that holds its bytes, and is read instead
    is_named: bool = False  # outright, or by a glob that gives its ending
    is_beside_parquet: bool = False  # the folder that it was met in holds some, at any depth
    path_in_table: str = ""  # from the folder of its Delta table, if it has one

    @property
    def options(self) -> ReadOptions:
        return self.profile.read

    def matches(self, patterns: Sequence[str]) -> bool:
        """Whether a flag's patterns match it, from here or from the folder that was named."""
        return bool(patterns) and flag_matches([self.shown, self.path[len(self.root) :]], patterns)

    def open(self) -> pa.NativeFile:
        if self.copy:
            return pa.PythonFile(Reopened(self.copy.fileno()), "r")
        if self.filesystem:
            return self.filesystem.open_input_file(self.path)
        return pa.OSFile(os.fsencode(self.path))

    @property
    def location(self) -> str | None:
        """Where a worker may find it. A URL has no credentials here, and a path must be UTF-8."""
        return None if self.copy or as_text(self.address) != self.address else self.address

    @property
    def address(self) -> str:
        return self.shown if self.filesystem else self.path

    def version(self, raw: pa.NativeFile) -> str:
        """Its size and time, or its ETag, which a faithful copy shares."""
        if self.filesystem and not self.copy:
            metadata = {key.lower(): value for key, value in raw.metadata().items()}
            known = (metadata.get(key) for key in _VERSION_KEYS)
            return f"{raw.size()}:{next(filter(None, known), None)!r}"
        status = self._status()
        return f"{status.st_size}:{status.st_mtime_ns}"

    def _status(self) -> os.stat_result:
        return os.stat(self.copy.fileno() if self.copy else self.path)

    def stamp(self, raw: pa.NativeFile) -> str:
        """What changes when this file does or another takes its place, and costs no reading."""
        if not self.filesystem:
            status = self._status()
            return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}:{status.st_ctime_ns}"
        if self.copy:
            return _LISTED_AS + self._listed_stamp
        identity = path_digest(self.path) if raw.metadata() else secrets.token_hex()
        return f"{self.version(raw)}:{identity}{_LISTED_AS}{self._listed_stamp}"

    def stamp_and_digest(self) -> tuple[str, str]:
        """The digest is of all its bytes, and of what an adapter has made of them."""
        with self.reading_errors(), self.open() as raw:
            stamp = self.stamp(raw)
            size = raw.size()
            digest = hashlib.file_digest(io.BufferedReader(raw), "sha256")
        for record in self.records or ():
            digest.update(json.dumps(record, default=str).encode())
        return stamp, f"{size}:{digest.hexdigest()[:24]}"

    @property
    def _listed_stamp(self) -> str:
        """A stamp from the bucket's listing, which has no ETag. Empty if the file is too fresh."""
        info = self.listed
        if not info or not info.mtime_ns:
            return ""
        if abs(time.time() - info.mtime_ns / 1e9) <= _SETTLED_SECONDS:
            return ""
        return f"{info.size}:{info.mtime_ns}:{path_digest(self.path)}"

    def has_stamp(self, stamp: str) -> bool:
        """Whether it is surely as it was, without opening it."""
        if self.filesystem:
            _, _, listed_stamp = stamp.partition(_LISTED_AS)
            return bool(listed_stamp) and listed_stamp == self._listed_stamp
        with self.reading_errors():
            return not self.copy and self.stamp(None) == stamp

    @contextmanager
    def fetched(self) -> Iterator[Self]:
        """The file on this machine, for formats that are read in small pieces or several times."""
        if not self.filesystem:
            yield self
            return
        with self.reading_errors(), self.open() as raw:
            copy = nameless_copy(raw)
        with copy:
            yield replace(self, copy=copy)

    @property
    def format_by_name(self) -> str | None:
        if self.path.lower().endswith(DEALS_ENDING):
            return "deals"
        return FORMATS.get(self.ending)

    @property
    def ending(self) -> str:
        return PurePosixPath(self.path.lower().removesuffix(".gz")).suffix

    @property
    def format_by_content(self) -> str | None:
        with self.reading_errors(), self.open() as file:
            return _SIGNATURES.get(file.read(4))

    @property
    def is_parquet(self) -> bool:
        """Whether it is Parquet under a name that Parquet is written with."""
        if _PARQUET_BY_CONTENT.fullmatch(self.ending):
            return self.format_by_content == "parquet"
        return self.format_by_name == "parquet"

    @property
    def partitions(self) -> dict[str, Any]:
        """The columns that `key=value` folders stand for: in its name, or as it was typed."""
        paths = [self.path_in_table, self.name, self.shown, self.path[len(self.root) :]]
        return {key: value for path in paths for key, value in folder_fields(path).items()}

    @contextmanager
    def reading_errors(
        self, fix: str = "check that the file is whole and readable"
    ) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pa.ArrowException) as error:
            raise_if_transient(error, self.shown)
            raise InputError(f"{self.shown}: cannot be read ({cause_of(error)}); {fix}") from None


def same_stamp(now: str, stored: str) -> bool:
    """Whether two stamps agree, but for what listings said, which an open file has no need of."""
    return now.partition(_LISTED_AS)[0] == stored.partition(_LISTED_AS)[0]


def nameless_copy(stream: IO[bytes]) -> IO[bytes]:
    """A temporary file that goes when it is closed or its process ends, however that happens."""
    copy = tempfile.TemporaryFile(prefix="sichuan-", buffering=0)  # noqa: SIM115
    with open(copy.fileno(), "wb", closefd=False) as writer:
        shutil.copyfileobj(stream, writer, REMOTE_BLOCK)
    return copy


def folder_fields(path: str) -> dict[str, Any]:
    """What the `key=value` folders above a file say."""
    *folders, _ = path.split("/")
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {str(as_text(key)): _partition_value(value) for key, value in pairs}


def _partition_value(text: str) -> Any:
    if text == "__HIVE_DEFAULT_PARTITION__":
        return None
    return int(text) if PLAIN_INTEGER.fullmatch(text) else as_text(text)
