"""A place in an object store, with as much of `pathlib.Path` as an output needs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, Self

from obstore import exceptions as faults

from sichuan.inputs.files.seekable import Seekable
from sichuan.inputs.files.urls import Url
from sichuan.outputs.store.clients import Clients
from sichuan.schemas.errors import JobError, OutputError, SichuanError, cause_of
from sichuan.schemas.jobs.stores import is_transient, out_of_reach

_TIMED_OUT_SECONDS = 28  # a request that fails only after so long got no answer
_FAIL_FAST_SECONDS = 14  # for so long after that, other requests fail without being sent
_UPLOAD_BLOCK_BYTES = 1 << 24
_NOT_IMPLEMENTED = "status code: 501"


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
    clients: Clients = field(compare=False)
    outage: _Outage = field(default_factory=_Outage, compare=False)

    @classmethod
    def at(cls, url: Url) -> Self:
        clients = Clients(url)
        return cls(url.scheme, PurePosixPath(clients.path), clients)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.path}"

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=self.path / name)

    name = property(lambda self: self.path.name)
    stem = property(lambda self: self.path.stem)
    suffix = property(lambda self: self.path.suffix)
    parent = property(lambda self: replace(self, path=self.path.parent))
    client = property(lambda self: self.clients.usual)
    key = property(lambda self: "/".join(self.path.parts[1:]))

    def with_name(self, name: str) -> Self:
        return self.parent / name

    def resolve(self) -> Self:
        return self

    @contextmanager
    def _request(self, needs_bucket: bool = False) -> Iterator[None]:
        """Explain the store's errors. After a timeout it fails fast, so cleaning up is quick."""
        if self.outage.fault and time.monotonic() < self.outage.until:
            raise self.outage.fault
        started = time.monotonic()
        try:
            yield
        except FileNotFoundError as error:
            if needs_bucket:
                raise self._fault(error) from None
            raise
        except faults.BaseError as error:
            fault = self._fault(error)
            if time.monotonic() > started + _TIMED_OUT_SECONDS:
                self.outage.fault = fault
                self.outage.until = time.monotonic() + _FAIL_FAST_SECONDS
            raise fault from None

    def _fault(self, error: Exception) -> SichuanError:
        is_denied = isinstance(error, faults.PermissionDeniedError | faults.UnauthenticatedError)
        if is_transient(str(error), is_denied):
            return out_of_reach(self, error)
        if _NOT_IMPLEMENTED in str(error):
            return OutputError(
                f"{self}: the store lacks conditional writes ({cause_of(error)}); "
                "upgrade it, or write to a folder and copy that"
            )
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

    def upload(
        self, file: IO[bytes], after_each_block: Callable[[], object] = lambda: None
    ) -> None:
        def blocks() -> Iterator[bytes]:
            file.seek(0)
            while block := file.read(_UPLOAD_BLOCK_BYTES):
                yield block
                after_each_block()

        with self._request(needs_bucket=True):
            self.client.put(self.key, blocks())

    def put(self, data: bytes, old: Listed | None) -> Listed | None:
        """Write it if it is still as `old`, or is absent for None. Return None if it is not.

        A request may get through and its answer be lost. The next try then meets this very data.
        """
        try:
            written = self._put(data, old)
        except JobError:
            written = self._holding(data) or self._put(data, old)
        return written or self._holding(data)

    def _holding(self, data: bytes) -> Listed | None:
        with suppress(FileNotFoundError):
            found = self.listed()
            if found and found.size == len(data) and self.read_bytes() == data:
                return found
        return None

    def _put(self, data: bytes, old: Listed | None) -> Listed | None:
        mode: Any = self._condition(old) if old else "create"
        if not mode:
            return None
        has_changed = faults.AlreadyExistsError, faults.PreconditionError
        with (
            suppress(FileNotFoundError),
            self._request(needs_bucket=not old),
            suppress(*has_changed),
        ):
            tag = self.client.put(self.key, data, mode=mode, use_multipart=False)["e_tag"]
            return Listed(len(data), tag.strip('"'))
        return None

    def _condition(self, old: Listed) -> dict[str, str] | None:
        """What the store knows that version by. None if it is plain that there is another now."""
        tag = {"e_tag": f'"{old.version}"'}
        if self.scheme not in ("gs", "gcs"):
            return tag
        # Google's store goes by a generation alone, which listings lack.
        with self._request(), suppress(FileNotFoundError):
            now = self.client.head(self.key)
            if _listed(now) == old:
                return tag | {"version": now["version"]}
        return None

    def unlink(self, missing_ok: bool = True) -> None:
        with self._request(), suppress(FileNotFoundError):
            self.client.delete(self.key)

    def unlink_if_still(self, old: Listed) -> bool:
        """False if it has changed, or if the store refuses to delete on a condition."""
        if not (condition := self._condition(old)):
            return False
        header = {"If-Match": condition["e_tag"]}
        if "version" in condition:
            header = {"x-goog-if-generation-match": condition["version"]}
        has_changed = FileNotFoundError, faults.PreconditionError
        with suppress(OutputError), self._request(), suppress(*has_changed):
            self.clients.with_headers(header).delete(self.key)
            return True
        return False


def _listed(metadata: dict[str, Any]) -> Listed:
    return Listed(metadata["size"], str(metadata["e_tag"] or metadata["last_modified"]).strip('"'))


class _Ranges(Seekable):
    """An object as a file, of which each read is a request."""

    def __init__(self, path: BucketPath, size: int) -> None:
        super().__init__(size)
        self._path = path

    def read_at(self, count: int, offset: int) -> bytes:
        return self._path.read_bytes(offset, offset + count)
