"""A place in an object store, with as much of `pathlib.Path` as an output needs."""

import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, Self

import pyarrow as pa

from sichuan.readers.files.stores import store_at
from sichuan.schemas.errors import OutputError, cause_of, raise_if_passing, redacted

_SILENT_SECONDS = 20
_FROM_STORE = re.compile(r"AWS Error|curlCode|google::cloud|Azure Error")


@dataclass(frozen=True, order=True)
class BucketPath:
    """It prints without its login. A fault of the store is never an OSError, lest it be taken
    for a file that is damaged or not there."""

    scheme: str
    key: PurePosixPath
    filesystem: Any = field(compare=False)
    silence: list[OSError] = field(default_factory=list, compare=False)  # shared by its relatives

    @classmethod
    def at(cls, url: str) -> Self:

        try:
            filesystem, key = store_at(url)
        except (OSError, pa.ArrowException) as error:
            raise_if_passing(error, shown := redacted(url))
            cause = cause_of(error).replace(url, shown)
            raise OutputError(f"{shown}: cannot be used ({cause}); correct the URL") from None
        return cls(url.partition("://")[0], PurePosixPath(key), filesystem)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.key}"

    def __truediv__(self, name: str) -> Self:
        return replace(self, key=self.key / name)

    name = property(lambda self: self.key.name)
    stem = property(lambda self: self.key.stem)
    suffix = property(lambda self: self.key.suffix)
    parent = property(lambda self: replace(self, key=self.key.parent))

    def with_name(self, name: str) -> Self:
        return self.parent / name

    def resolve(self) -> Self:
        return self

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Once the store has kept one request waiting in vain, cleaning up does not wait again."""
        started = time.monotonic()
        try:
            if self.silence:
                raise self.silence[0]
            yield
        except OSError as error:
            if time.monotonic() > started + _SILENT_SECONDS:
                self.silence.append(error)
            raise_if_passing(error, self)
            if _FROM_STORE.search(str(error)):
                raise OutputError(
                    f"{self}: the store refuses ({cause_of(error)}); check that the bucket "
                    "exists, and that this login may list, read, write and delete there"
                ) from None
            raise

    def info(self) -> Any:
        with self.errors():
            return self.filesystem.get_file_info(str(self.key))

    def is_file(self) -> bool:
        return self.info().is_file

    def is_dir(self) -> bool:
        return self.info().type.name == "Directory"

    def exists(self) -> bool:
        return self.info().type.name != "NotFound"

    def list_files(self) -> list[Any]:
        from pyarrow import fs

        with self.errors():
            found = self.filesystem.get_file_info(fs.FileSelector(str(self.key), True))
        return [info for info in found if info.is_file]

    def read_bytes(self) -> bytes:
        with self.errors(), self.filesystem.open_input_file(str(self.key)) as file:
            return file.read()

    def upload(self, file: IO[bytes]) -> None:
        def copy() -> None:
            with self.filesystem.open_output_stream(str(self.key), compression=None) as stream:
                shutil.copyfileobj(file, stream, 1 << 24)

        # Closing a stream commits it, so Ctrl-C must not come between its opening and its end.
        with self.errors(), ThreadPoolExecutor(1) as aside:
            aside.submit(copy).result()

    def unlink(self, missing_ok: bool = True) -> None:
        with self.errors(), suppress(FileNotFoundError):
            self.filesystem.delete_file(str(self.key))
