"""Lines of text with no empty one between them: titles, sizes and rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sichuan.importers.lines import MAX_LINE, too_long
from sichuan.importers.records import doubt
from sichuan.importers.text_lines import COMPACT_TITLE, is_cells, is_title
from sichuan.readers.cells import split_row
from sichuan.readers.legend import legend_of
from sichuan.readers.values import as_number
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE, WALL_SYMBOLS
from sichuan.schemas.options import ReadOptions

_SIZE = re.compile(r"(\d{1,3})(?:\s*[,x×]\s*|\s+)(\d{1,3})")
_MOST_ROWS = 100_000
FLAT_CELLS, _FLAT_KINDS = 16, 3  # a line of so many, all in pairs, may well be a whole board
_FLAT_ADVICE = "if each is a flat board, give --size HEIGHTxWIDTH"
_NO_TILES = {*EMPTY_SYMBOLS, *WALL_SYMBOLS, 0, -1}


@dataclass(slots=True)
class Line:
    """A line of text, and its number in the file."""

    number: int
    text: str


class Rows(NamedTuple):
    """The lines of one board, the line at which it starts, and the size that is stated there."""

    lines: list[Line]
    number: int
    size: tuple[int, int] | None = None


class Block:
    """Holds its lines until it ends, since what a line is depends on those beside it."""

    def __init__(self, options: ReadOptions) -> None:
        self.lines: list[Line] = []
        self._options, self._characters = options, 0

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self._characters += len(line.text)
        if self._characters > MAX_LINE:
            raise too_long(self.lines[0].number)
        if len(self.lines) > _MOST_ROWS and not _SIZE.fullmatch(self.lines[0].text):
            problem = f"over {_MOST_ROWS:,} lines follow without a break"
            raise doubt(self.lines[0].number, problem, _FLAT_ADVICE)

    def ends_before(self, line: Line) -> bool:
        """Boards that each start with a size or a title need no empty lines, nor all be held."""
        if COMPACT_TITLE.fullmatch(line.text):
            return self._is_next_title(line, self.lines[-3:])
        is_size = _SIZE.fullmatch(line.text) and not _SIZE.fullmatch(self.lines[-1].text)
        return bool(is_size and (self._size_at(0) or self._size_at(1)))

    def pieces(self, title: Line | None, is_one_a_line: bool) -> Iterator[Line | Rows]:
        """Its titles and its boards. `title` is one that stands above it, and has no board yet."""
        lines, start = self.lines, 0
        if len(lines) > 2 and as_number(lines[0].text) is not None and self._size_at(1):
            start = 0 if is_one_a_line else 1  # the first line counts the boards
        while start < len(lines):
            size, first = self._size_at(start), lines[start]
            if size or not self._is_title(start, title):
                stop = self._end_of_board(start, size)
                rows = Rows(lines[start + 1 if size else start : stop], first.number, size)
                if not (title or size or is_one_a_line):
                    self._doubt_flat_boards(rows.lines)
                yield rows
                start, title = stop, None
                continue
            # A line such as `Difficulty: easy` may stand between a title and its board.
            is_subtitle = title and title.number == lines[0].number - 1 and start + 1 < len(lines)
            if not is_subtitle or COMPACT_TITLE.fullmatch(first.text):
                title = first
                yield title
            start += 1

    def _is_title(self, start: int, title: Line | None) -> bool:
        line, options = self.lines[start], self._options
        if options.first_line == "title" and start == 0 and not title:
            return True
        if options.first_line != "row" and self._heads_a_size(start):
            return True
        rows = [row.text for row in self.lines[start + 1 : start + 4]]
        return is_title(line.number, line.text, rows, bool(title), options)

    def _heads_a_size(self, start: int) -> bool:
        text = self.lines[start].text
        if start + 1 == len(self.lines) or not _SIZE.fullmatch(self.lines[start + 1].text):
            return False
        return not is_cells(text, self._options) and bool(self._size_at(start + 1))

    def _is_next_title(self, line: Line, above: list[Line]) -> bool:
        rows = [row.text for row in reversed(above)]
        return is_title(line.number, line.text, rows, False, self._options)

    def _end_of_board(self, start: int, size: tuple[int, int] | None) -> int:
        for stop in range(start + 1, len(self.lines)):
            line = self.lines[stop]
            may_be_a_row = size and size[1] == 2 and stop <= start + size[0]
            if size and not may_be_a_row and _SIZE.fullmatch(line.text):
                return stop
            is_like_a_title = COMPACT_TITLE.fullmatch(line.text)
            if is_like_a_title and self._is_next_title(line, self.lines[start:stop]):
                return stop
        return len(self.lines)

    def _size_at(self, start: int) -> tuple[int, int] | None:
        """The size that a line states, if it is not itself a row of two numbers."""
        line, following = self.lines[start], self.lines[start + 1 : start + 2]
        match = _SIZE.fullmatch(line.text)
        if not match or self._options.first_line in ("row", "title"):
            return None
        size = int(match[1]), int(match[2])
        if self._options.first_line == "size" or "x" in match[0]:
            return size
        if not following or not all(size) or max(size) > 4 * MAX_SIDE:
            return None
        words = re.split(r"[\s,]+", following[0].text)
        if len(words) != 2 or None in map(as_number, words):
            return size
        if size == (len(self.lines) - start - 1, 2):
            raise doubt(
                line.number,
                f"{match[0]!r} could be the board's size or its first row",
                "say which with --first-line size or --first-line row",
            )
        return None

    def _doubt_flat_boards(self, lines: list[Line]) -> None:
        options = self._options
        if len(lines) < 2 or options.size or options.first_line == "row":
            return
        if all(len(line.text) >= FLAT_CELLS and self._could_be_a_board(line) for line in lines):
            problem = f"these {len(lines):,} lines could be one board, or a board each"
            raise doubt(lines[0].number, problem, f"{_FLAT_ADVICE}, and if not, --first-line row")

    def _could_be_a_board(self, line: Line) -> bool:
        legend = legend_of(self._options)
        cells = split_row(line.text, legend)
        tiles = Counter(c for c in cells if c not in _NO_TILES and str(c) not in legend.codes)
        is_paired = not any(count % 2 for count in tiles.values())
        return is_paired and len(cells) >= FLAT_CELLS and len(tiles) >= _FLAT_KINDS
