"""A file of which only some bytes are at hand."""

import bisect
from collections.abc import Iterator, Sequence

from sichuan.inputs.files.seekable import Seekable
from sichuan.schemas.ranges import Span

Block = tuple[int, bytes | memoryview]  # with its offset in the file


class Excerpt(Seekable):
    """Reads as the whole file would, as long as nothing else is asked for."""

    def __init__(self, size: int, blocks: Sequence[Block]) -> None:
        super().__init__(size)
        self._blocks = blocks

    def read_at(self, count: int, offset: int) -> bytes:
        data = b"".join(view for _, view in self.views((offset, offset + count)))
        if len(data) < min(count, self._size - offset):
            raise OSError(
                f"byte {offset + len(data)} lies outside the columns that the footer lists"
            )
        return data

    def views(self, span: Span) -> Iterator[Block]:
        """The bytes of a span in pieces, without copying, up to the first that is not at hand."""
        offset, stop = span
        first = bisect.bisect_right(self._blocks, offset, key=lambda block: block[0]) - 1
        for index in range(max(first, 0), len(self._blocks)):
            start, block = self._blocks[index]
            if not start <= offset < stop:
                return
            view = memoryview(block)[offset - start : stop - start]
            yield offset, view
            offset += len(view)
