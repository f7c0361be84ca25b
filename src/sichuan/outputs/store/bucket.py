"""A place in an object store, with as much of `pathlib.Path` as an output needs."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, Self

import pyarrow as pa

from sichuan.schemas.errors import JobError, OutputError, SichuanError, cause_of, redacted
from sichuan.schemas.stores import is_transient, out_of_reach, raise_if_transient

_TIMED_OUT_SECONDS = 28  # a request that fails only after so long got no answer
_FAIL_FAST_SECONDS = 14  # for so long after that, other requests fail without being sent
_UPLOAD_BLOCK_BYTES = 1 << 24


class Listed(NamedTuple):
    """What a listing says of a file. Its version changes whenever it is written."""

    size: int
    version: str


@dataclass
class _Outage:
    """The fault of the last request that timed out. Paths of one client share it."""

    fault: SichuanError | None = None
    until: float = 0


@dataclass(frozen=True, order=True)
class BucketPath:
    """An object or a folder in a bucket. It prints without its login.

    A fault of the store is never an OSError, which would be taken for a damaged or missing file.
    """

    scheme: str
    path: PurePosixPath  # the bucket, and then the key
    client: Any = field(compare=False)
    outage: _Outage = field(default_factory=_Outage, compare=False)

    @classmethod
    def at(cls, url: str) -> Self:
        from obstore.exceptions import BaseError

        from sichuan.outputs.store.clients import client_at

        try:
            client, path = client_at(url)
        except (OSError, ValueError, BaseError, pa.ArrowException) as error:
            shown = redacted(url)
            raise_if_transient(error, shown)
            cause = cause_of(error).replace(url, shown)
            raise OutputError(f"{shown}: cannot be used ({cause}); correct the URL") from None
        return cls(url.partition("://")[0], PurePosixPath(path), client)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.path}"

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=self.path / name)

    name = property(lambda self: self.path.name)
    stem = property(lambda self: self.path.stem)
    suffix = property(lambda self: self.path.suffix)
    parent = property(lambda self: replace(self, path=self.path.parent))
    key = property(lambda self: "/".join(self.path.parts[1:]))

    def with_name(self, name: str) -> Self:
        return self.parent / name

    def resolve(self) -> Self:
        return self

    @contextmanager
    def _request(self, needs_bucket: bool = False) -> Iterator[None]:
        """Explain the store's errors. After a timeout it fails fast, so cleaning up is quick."""
        from obstore.exceptions import BaseError

        if self.outage.fault and time.monotonic() < self.outage.until:
            raise self.outage.fault
        started = time.monotonic()
        try:
            yield
        except FileNotFoundError as error:
            if needs_bucket:
                raise self._fault(error) from None
            raise
        except BaseError as error:
            fault = self._fault(error)
            if time.monotonic() > started + _TIMED_OUT_SECONDS:
                self.outage.fault = fault
                self.outage.until = time.monotonic() + _FAIL_FAST_SECONDS
            raise fault from None

    def _fault(self, error: Exception) -> SichuanError:
        from obstore.exceptions import PermissionDeniedError, UnauthenticatedError

        is_denied = isinstance(error, PermissionDeniedError | UnauthenticatedError)
        if is_transient(str(error), is_denied):
            return out_of_reach(self, error)
        return OutputError(
            f"{self}: the store refuses ({cause_of(error)}); check its address and certificate, "
            "that the bucket exists, and that this login may list, read, write and delete there"
        )

    def listed(self) -> Listed | None:
        with self._request(), suppress(FileNotFoundError):
            return _listed(self.client.head(self.key))
        return None

    def listing(self) -> dict[str, Listed]:
        with self._request(needs_bucket=True):
            objects = self.client.list_with_delimiter(self.key or None)["objects"]
        # Consoles and other clients make an empty object for each folder.
        return {
            each["path"].rpartition("/")[2]: _listed(each)
            for each in objects
            if each["path"] != self.key
        }

    def is_file(self) -> bool:
        return self.listed() is not None

    exists = is_file

    def is_dir(self) -> bool:
        return bool(self.listing())

    def read_bytes(self, start: int | None = None, stop: int | None = None) -> bytes:
        with self._request():
            if start is None:
                return bytes(self.client.get(self.key).bytes())
            return bytes(self.client.get_range(self.key, start=start, end=stop))

    def open_ranges(self) -> "_Ranges":
        if not (found := self.listed()):
            raise FileNotFoundError(str(self))
        return _Ranges(self, found.size)

    def upload(self, file: IO[bytes]) -> None:
        with self._request(needs_bucket=True):
            self.client.put(self.key, iter(lambda: file.read(_UPLOAD_BLOCK_BYTES), b""))

    def put(self, data: bytes, old: Listed | None) -> Listed | None:
        """Write it if it is still as `old`, or is absent for None. Return None if it is not."""
        try:
            return self._put(data, old)
        except FileNotFoundError:  # the one that was to be replaced
            return None
        except JobError:
            # obstore does not repeat a conditional request, which may have got through.
            found = self.listed()
            if found and found.size == len(data) and self.read_bytes() == data:
                return found
            return self._put(data, old)

    def _put(self, data: bytes, old: Listed | None) -> Listed | None:
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        with self._request(needs_bucket=not old):
            mode: Any = "create"
            if old:
                mode = {"e_tag": f'"{old.version}"'}
                if self.scheme in ("gs", "gcs"):  # which goes by a generation that listings lack
                    mode["version"] = self.client.head(self.key)["version"]
            with suppress(AlreadyExistsError, PreconditionError):
                tag = self.client.put(self.key, data, mode=mode, use_multipart=False)["e_tag"]
                return Listed(len(data), tag.strip('"'))
        return None

    def unlink(self, missing_ok: bool = True) -> None:
        with self._request(), suppress(FileNotFoundError):
            self.client.delete(self.key)


def _listed(metadata: dict[str, Any]) -> Listed:
    return Listed(metadata["size"], str(metadata["e_tag"] or metadata["last_modified"]).strip('"'))


class _Ranges(io.RawIOBase):
    """An object as a file, of which each read is a request."""

    def __init__(self, path: BucketPath, size: int) -> None:
        self._path = path
        self.size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, count: int = -1) -> bytes:
        start = self._position
        stop = self.size if count < 0 else min(start + count, self.size)
        self._position = stop
        return self._path.read_bytes(start, stop) if start < stop else b""
