"""Writing any file whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from sichuan.schemas.errors import JobError, cause_of


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobError(
            f"{path}: cannot be written ({cause_of(error)}); "
            "make room or fix the access, then run the same command again"
        ) from None


def open_file(path: Path) -> pa.NativeFile:
    """Given a name with a colon in it, pyarrow's readers would look for a URL."""
    return pa.OSFile(os.fsencode(path))


@contextmanager
def atomic_write(path: Path, temp_folder: Path | None = None) -> Iterator[BinaryIO]:
    """A file that becomes `path` only if all goes well.

    Where the system allows, it has no name until then, so that even a kill leaves nothing behind.
    """
    hidden = path.with_name(f".{path.name[:200]}.{os.getpid()}.tmp")
    temp_path = temp_folder / f"{path.name}.tmp" if temp_folder else hidden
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


def write_text(path: Path, text: str, temp_folder: Path | None = None) -> None:
    with atomic_write(path, temp_folder) as file:
        file.write(text.encode())


def _open_nameless(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # as mounted buckets say
            raise
    finally:
        os.close(descriptor)
