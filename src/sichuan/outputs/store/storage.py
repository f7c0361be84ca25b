"""Files on disk or in a bucket: listing, reading, and writing each whole or not at all."""

import errno
import fcntl
import mmap
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import IO

import pyarrow as pa

from sichuan.inputs.files.urls import Url, is_url, without_file_scheme
from sichuan.outputs.store.bucket import BucketPath, Listed
from sichuan.schemas.errors import JobError, cause_of

Location = Path | BucketPath
_NO_LINKS = (errno.EPERM, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_MOST_FETCHED_BYTES = 1 << 28  # in one request
_DIRECT_BYTES = 1 << 20
_MOST_UNSPOOLED_BYTES = 1 << 26  # of an upload that is held in memory
TEMPORARY_STEM = 200  # characters of a name that its temporary file keeps, to stay under 255


def locate(name: str | os.PathLike[str]) -> Location:
    text = without_file_scheme(os.fspath(name))
    # A `Path` makes one slash of two.
    text = re.sub(r"^(s3|gs|gcs|abfss?):/(?!/)", r"\1://", text)
    return BucketPath.at(Url.parse(text)) if is_url(text) else Path(text)


def listing(folder: Location) -> dict[str, Listed]:
    """The files of a folder by name, in order. A folder that is not there has none."""
    if isinstance(folder, BucketPath):
        found = folder.listing()
    else:
        names = []
        with suppress(FileNotFoundError, NotADirectoryError):
            names = os.listdir(folder)
        found = {name: entry for name in names if (entry := listed(folder / name))}
    return dict(sorted(found.items()))


def listed(path: Location) -> Listed | None:
    """The size and version of a file. None for a folder, or if nothing is there."""
    if isinstance(path, BucketPath):
        return path.listed()
    with suppress(FileNotFoundError, NotADirectoryError):
        status = path.stat()
        if S_ISREG(status.st_mode):
            return Listed(status.st_size, f"{status.st_mtime_ns}:{status.st_ino}")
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
        ranges = path.open_ranges()
        is_fetched = whole and ranges.size() < _MOST_FETCHED_BYTES
        yield pa.BufferReader(path.read_bytes()) if is_fetched else ranges


def spool() -> IO[bytes]:
    """Room for a file that is to be uploaded."""
    return tempfile.SpooledTemporaryFile(_MOST_UNSPOOLED_BYTES)


@contextmanager
def atomic_write(path: Location, temp_path: Path | None = None) -> Iterator[IO[bytes]]:
    """A file that becomes `path` only if all goes well.

    Without a `temp_path` it has no name until then, where the system allows, so that even a kill
    leaves nothing behind.
    """
    if isinstance(path, BucketPath):
        with disk_errors(path), spool() as spooled:
            yield spooled
            path.upload(spooled)
        return
    with disk_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        nameless = None if temp_path else _open_nameless(path.parent)
        temp_path = temp_path or _hidden_beside(path)
        try:
            with open(temp_path if nameless is None else nameless, "w+b") as file:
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


def write_past_the_cache(file: IO[bytes], data: bytes | memoryview) -> None:
    """Fill a new file. Finding memory to cache a part would be half of a collector's work.

    Only whole pages of memory can go past the cache, and not on every file system. What does not
    is written as usual, which shows any other fault again.
    """
    view = memoryview(data)
    written = 0
    if len(view) >= _DIRECT_BYTES and hasattr(os, "O_DIRECT"):
        flags = fcntl.fcntl(file, fcntl.F_GETFL)
        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_SETFL, flags | os.O_DIRECT)
            written = os.write(file.fileno(), view[: len(view) - len(view) % mmap.PAGESIZE])
        fcntl.fcntl(file, fcntl.F_SETFL, flags)
    file.write(view[written:])


def create(path: Location, data: bytes) -> bool:
    """Write a file only if none is there, and return whether it was written."""
    if isinstance(path, BucketPath):
        return path.put(data, None) is not None
    with disk_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temp_path = _hidden_beside(path)
        try:
            with open(temp_path, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _move_if_absent(temp_path, path)
        except (FileExistsError, FileNotFoundError):
            return False
        finally:
            temp_path.unlink(missing_ok=True)
        _sync_folder(path.parent)
    return True


def _move_if_absent(source: Path, path: Path) -> None:
    try:
        os.link(source, path)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        path.touch(exist_ok=False)  # which keeps the place, on a mount that has no hard links
        os.replace(source, path)


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:TEMPORARY_STEM]}.{secrets.token_hex(4)}.tmp")


def _open_nameless(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _sync_folder(folder: Path) -> None:
    """Only faults of the disk count. A mounted bucket needs no sync, and may refuse it."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno in (errno.EIO, errno.ENOSPC, errno.EDQUOT):
            raise
