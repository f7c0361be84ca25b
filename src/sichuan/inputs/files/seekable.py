"""Files with a position of their own, over anything that can be read at an offset."""

import bisect
import io
import os
from abc import abstractmethod
from collections.abc import Sequence


class Seekable(io.RawIOBase):
    """A file of a known size, for which a subclass gives `read_at`."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._position = 0

    @abstractmethod
    def read_at(self, count: int, offset: int) -> bytes: ...

    def size(self) -> int:
        return self._size

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, count: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        count = left if count < 0 else min(count, left)
        data = self.read_at(count, self._position) if count else b""
        self._position += len(data)
        return data


class Reopened(Seekable):
    """An open file again. On macOS, opening its `/dev/fd/N` would share its position."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(os.fstat(descriptor).st_size)
        self._descriptor = descriptor

    def read_at(self, count: int, offset: int) -> bytes:
        return os.pread(self._descriptor, count, offset)


class Excerpt(Seekable):
    """Reads as the whole file would, as long as each read stays within one of some blocks."""

    def __init__(self, size: int, blocks: Sequence[tuple[int, memoryview]]) -> None:
        """The blocks are in order, each with its offset in the file."""
        super().__init__(size)
        self._blocks = blocks

    def read_at(self, count: int, offset: int) -> bytes:
        data = b""
        if before := bisect.bisect_right(self._blocks, offset, key=lambda block: block[0]):
            start, block = self._blocks[before - 1]
            data = bytes(block[offset - start :][:count])
        if len(data) < min(count, self._size - offset):
            raise OSError(
                f"byte {offset + len(data)} lies outside the columns that the footer lists"
            )
        return data
