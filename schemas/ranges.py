"""Sets of row numbers."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

Span = tuple[int, int]  # from the first row up to, but not including, the second


def overlapping(spans: Sequence[Span], start: int, stop: int) -> range:
    """The indexes of those sorted spans that end after `start` and begin before `stop`."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    return range(first, bisect_left(spans, (stop, stop)))


class Ranges:
    """An immutable set of rows, held as sorted spans that do not touch."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self.spans: list[Span] = []
        for start, stop in sorted(spans):
            if self.spans and start <= self.spans[-1][1]:
                self.spans[-1] = (self.spans[-1][0], max(stop, self.spans[-1][1]))
            elif start < stop:
                self.spans.append((start, stop))

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)

    @property
    def size(self) -> int:
        """The number of rows. As `__len__`, it would make `list` reserve that many places."""
        return sum(stop - start for start, stop in self)

    def __contains__(self, row: int) -> bool:
        return bool(self & [(row, row + 1)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranges) and self.spans == other.spans

    def __or__(self, other: Iterable[Span]) -> "Ranges":
        return Ranges([*self, *other])

    def __and__(self, other: Iterable[Span]) -> "Ranges":
        def within(start: int, stop: int) -> Iterator[Span]:
            for index in overlapping(self.spans, start, stop):
                first, end = self.spans[index]
                yield max(first, start), min(end, stop)

        return Ranges(span for start, stop in other for span in within(start, stop))

    def __sub__(self, other: Iterable[Span]) -> "Ranges":
        edges = [-(2**63), *(edge for span in Ranges(other) for edge in span), 2**63]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        return self & gaps

    def __str__(self) -> str:
        """The first few spans, counting from 0 as the `row` column does."""
        shown = [f"{a:,}" if b == a + 1 else f"{a:,} to {b - 1:,}" for a, b in self.spans[:4]]
        more = len(self.spans) - len(shown)
        return "; ".join(shown) + (f"; and {more:,} more ranges" if more else "")
