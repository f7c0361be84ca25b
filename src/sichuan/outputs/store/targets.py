"""A file that a command is told to write. Nothing that is there is replaced unasked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.outputs.store.storage import Location, atomic_write, open_file
from sichuan.schemas.errors import OutputError

# Generated boards, a pack with its repairs, exported rows, a page, or a drawn board.
Sort = Literal["boards", "pack", "rows", "report", "picture"]
SORT_KEY = b"sichuan.sort"
_MARKED_ENDINGS = (".html", ".htm", ".svg", ".parquet")
# A page's title or a picture's first element. Each stands before any of a user's text could.
_TEXT_MARK = re.compile(
    rb"(?P<page><!doctype html>).*?<title>[^<]* \xc2\xb7 sichuan</title>"
    rb'|<svg [^>]*data-generator="sichuan"',
    re.DOTALL,
)
_MARK_WITHIN_BYTES = 4096
_BLOCK_BYTES = 1 << 23


def parquet_mark(rows: int, schema: pa.Schema) -> dict[bytes, bytes]:
    """What marks a Parquet file as sichuan's.

    It goes in the footer. The schema's metadata would pass on to a copy that a user has edited.
    """
    return {b"sichuan.written": f"{rows} rows, {len(schema)} columns".encode()}


def marked_sort(path: Location) -> Sort | None:
    """What sichuan wrote there, if it has a mark."""
    if path.suffix.lower() not in _MARKED_ENDINGS:
        return None
    with suppress(OSError, pa.ArrowException), open_file(path, whole=False) as file:
        if path.suffix.lower() == ".parquet":
            return _sort_of_parquet(pq.read_metadata(file))
        if mark := _TEXT_MARK.match(file.read(_MARK_WITHIN_BYTES)):
            return "report" if mark["page"] else "picture"
    return None


def _sort_of_parquet(footer: pq.FileMetaData) -> Sort | None:
    """Where the mark does not name it, only exported rows have a result column."""
    schema = footer.schema.to_arrow_schema()
    metadata = footer.metadata or {}
    if not parquet_mark(footer.num_rows, schema).items() <= metadata.items():
        return None
    if SORT_KEY in metadata:
        return metadata[SORT_KEY].decode()
    return "rows" if {"row", "source", "status", "solvable"} & set(schema.names) else "boards"


@dataclass(frozen=True)
class Target:
    """A path to write, the sort of file that goes there, and whether --overwrite was given."""

    path: Location
    sort: Sort
    overwrite: bool = False

    def __post_init__(self) -> None:
        """A new file with a mark cannot equal an old one without, so that is refused at once."""
        if self.path.suffix.lower() in _MARKED_ENDINGS and self.is_protected:
            raise self.refusal()

    @property
    def is_protected(self) -> bool:
        return not self.overwrite and self.path.exists() and marked_sort(self.path) != self.sort

    def refusal(self) -> OutputError:
        return OutputError(
            f"{self.path}: another file is there; name a new one, or replace it with --overwrite"
        )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A protected file may be replaced only by the same bytes."""
        with atomic_write(self.path) as file:
            yield file
            if self.is_protected:
                file.seek(0)
                self.require_same(file)

    def write_text(self, text: str) -> None:
        with self.open() as file:
            file.write(text.encode())

    def require_same(self, new: Any) -> None:
        with open_file(self.path, whole=False) as old:
            while (block := old.read(_BLOCK_BYTES)) == new.read(_BLOCK_BYTES):
                if not block:
                    return
        raise self.refusal()
