"""A file of which only some bytes are at hand."""

import bisect
import io
from collections.abc import Iterator, Sequence

from sichuan.schemas.ranges import Span

Block = tuple[int, bytes | memoryview]  # with its offset in the file


class Excerpt(io.RawIOBase):
    """Reads as the whole file would, as long as nothing else is asked for."""

    def __init__(self, size: int, blocks: Sequence[Block]) -> None:
        self._size, self._blocks, self._at = size, blocks, 0

    def size(self) -> int:
        return self._size

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, count: int = -1) -> bytes:
        data, self._at = self.read_at(count, self._at), self._at + count
        return data

    def read_at(self, count: int, offset: int) -> bytes:
        data = b"".join(view for _, view in self.views((offset, offset + count)))
        if len(data) < min(count, self._size - offset):
            raise OSError(
                f"byte {offset + len(data)} lies outside the columns that the footer lists"
            )
        return data

    def views(self, span: Span) -> Iterator[Block]:
        offset, stop = span
        index = bisect.bisect_right(self._blocks, offset, key=lambda block: block[0]) - 1
        while offset < stop and 0 <= index < len(self._blocks) and self._blocks[index][0] <= offset:
            start, block = self._blocks[index]
            yield offset, (view := memoryview(block)[offset - start : stop - start])
            offset, index = offset + len(view), index + 1
