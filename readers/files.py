"""One input file: its name, its format and its options."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.options import Profile, ReadOptions

FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
    **dict.fromkeys([".json", ".jsonc"], "json"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".txt", ".lvl"], "text"),
}
_SIGNATURES = {b"PAR1": "parquet", b"ARRO": "arrow", b"\xff" * 4: "arrow", b"PK\x03\x04": "xlsx"}


@dataclass(frozen=True)
class InputFile:
    """A file of boards, on disk or in a bucket."""

    path: str
    shown: str  # as messages name it
    root: str  # the folder that was named, or the one that holds the file
    filesystem: Any = None  # pyarrow's, or None for a local file
    name: str = ""  # relative to all the roots, as results name it
    profile: Profile = field(default_factory=Profile)

    @property
    def options(self) -> ReadOptions:
        return self.profile.read

    def open(self) -> pa.NativeFile:
        if self.filesystem:
            return self.filesystem.open_input_file(self.path)
        return pa.OSFile(os.fsencode(self.path))

    def default_id(self, index: int, count: int) -> str:
        """The name of a level that has none."""
        stem = PurePosixPath(self.name.removesuffix(".gz")).stem
        return stem if count == 1 else f"{stem}#{index + 1}"

    @property
    def format_by_name(self) -> str | None:
        return FORMATS.get(PurePosixPath(self.path.lower().removesuffix(".gz")).suffix)

    @property
    def format_by_content(self) -> str | None:
        with self.reading_errors(), self.open() as file:
            return _SIGNATURES.get(file.read(4))

    @property
    def format(self) -> str:
        named = self.format_by_name
        return named if named == "parquet" else self.format_by_content or named or "text"

    @property
    def partitions(self) -> dict[str, Any]:
        """The columns that `key=value` folders stand for."""
        folders = PurePosixPath(self.path).parent.relative_to(self.root).parts
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        return {key: _partition_value(value) for key, value in pairs}

    @contextmanager
    def reading_errors(
        self, fix: str = "check that the file is whole and readable"
    ) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pa.ArrowException) as error:
            raise InputError(f"{self.shown}: cannot be read ({cause_of(error)}); {fix}") from None


def _partition_value(text: str) -> Any:
    if text == "__HIVE_DEFAULT_PARTITION__":
        return None
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text
