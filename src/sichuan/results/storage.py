"""Files on disk or in a bucket: listing, reading, and writing each whole or not at all."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import IO, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from sichuan.results.bucket import BucketPath
from sichuan.schemas.errors import JobError, cause_of

Location = Path | BucketPath


class Listed(NamedTuple):
    """What a listing says of a file."""

    size: int
    mtime_ns: int


def locate(name: str | os.PathLike[str]) -> Location:
    text = os.fspath(name)
    if text.startswith("file:///"):
        return Path(unquote(text.removeprefix("file://")))
    # A `Path` makes one slash of two.
    text = re.sub(r"^(s3|gs|gcs|abfss?):/(?!/)", r"\1://", text)
    return BucketPath.at(text) if re.match(r"\w[\w+]+://", text) else Path(text)


def is_within(address: object, folder: Location) -> bool:
    """Both must be resolved."""
    return f"{address}/".startswith(f"{folder}/")


def listing(folder: Location) -> dict[str, Listed]:
    """The files of a folder by name, in order. A folder that is not there has none."""
    if isinstance(folder, BucketPath):
        found = {info.base_name: Listed(info.size, info.mtime_ns) for info in folder.list_files()}
    else:
        names = os.listdir(folder) if folder.is_dir() else ()
        found = {name: entry for name in names if (entry := listed(folder / name))}
    return dict(sorted(found.items()))


def listed(path: Location) -> Listed | None:
    """None if it is no file."""
    if isinstance(path, BucketPath):
        return Listed(info.size, info.mtime_ns) if (info := path.info()).is_file else None
    with suppress(FileNotFoundError, NotADirectoryError):
        status = path.stat()
        return Listed(status.st_size, status.st_mtime_ns) if S_ISREG(status.st_mode) else None
    return None


@contextmanager
def disk_errors(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobError(
            f"{path}: cannot be written ({cause_of(error)}); "
            "make room or fix the access, then run the same command again"
        ) from None


@contextmanager
def open_file(path: Location, whole: bool = True) -> Iterator[pa.NativeFile]:
    """In a bucket every read is a request, so a file that is wanted `whole` is fetched at once."""
    if isinstance(path, Path):
        # Given a name with a colon in it, pyarrow's readers would look for a URL.
        with pa.OSFile(os.fsencode(path)) as file:
            yield file
    else:
        with path.errors(), path.filesystem.open_input_file(str(path.key)) as file:
            yield pa.BufferReader(file.read_buffer()) if whole and file.size() < 1 << 28 else file


@contextmanager
def atomic_write(path: Location, temp_folder: Location | None = None) -> Iterator[IO[bytes]]:
    """A file that becomes `path` only if all goes well.

    Where the system allows, it has no name until then, so that even a kill leaves nothing behind.
    """
    if isinstance(path, BucketPath):
        with disk_errors(path), tempfile.SpooledTemporaryFile(1 << 26) as spooled:
            yield spooled
            spooled.seek(0)
            path.upload(spooled)
        return
    hidden = path.with_name(f".{path.name[:200]}.{os.getpid()}.tmp")
    temp_path = temp_folder / f"{path.name}.tmp" if isinstance(temp_folder, Path) else hidden
    with disk_errors(path):
        for folder in (path.parent, temp_path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        nameless = None if temp_folder else _open_nameless(path.parent)
        try:
            with open(temp_path if nameless is None else nameless, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if nameless is not None:
                    # Only with a `dir_fd` does Python ask the system to follow the link.
                    os.link(f"/proc/self/fd/{nameless}", temp_path, src_dir_fd=nameless)
            os.replace(temp_path, path)
            _sync_folder(path.parent)
        finally:
            temp_path.unlink(missing_ok=True)


def write_text(path: Location, text: str, temp_folder: Location | None = None) -> None:
    with atomic_write(path, temp_folder) as file:
        file.write(text.encode())


def _open_nameless(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _sync_folder(folder: Path) -> None:
    """Mounted stores refuse this, each with an error of its own, and do not need it."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno in (errno.EIO, errno.ENOSPC, errno.EDQUOT):
            raise
