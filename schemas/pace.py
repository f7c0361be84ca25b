"""How many boards of a search make a chunk."""

from sichuan.schemas.chunks import ChunkResult

_CHUNK_SECONDS = 0.2
_MEMORY = 0.95


class Pace:
    """A running estimate of how long one board takes."""

    def __init__(self) -> None:
        self._boards = self._seconds = 0.0

    def add(self, solved: ChunkResult) -> None:
        self._boards = _MEMORY * self._boards + len(solved)
        self._seconds = _MEMORY * self._seconds + solved.seconds["solve"]

    @property
    def boards_per_chunk(self) -> int:
        """One at first, then growing no faster than the evidence."""
        if not self._seconds:
            return 1
        return max(1, int(min(_CHUNK_SECONDS / self._seconds, 1) * self._boards))
