"""Lines of text with no empty one between them: titles, sizes and rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sichuan.inputs.boards.cells import split_row
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.lines import MAX_LINE, too_long
from sichuan.inputs.formats.text.titles import COMPACT_TITLE, is_cells, is_title
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE, WALL_SYMBOLS, Size
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

_SIZE = re.compile(r"(\d{1,3})(?:\s*[,x×]\s*|\s+)(\d{1,3})")
_MOST_ROWS = 100_000
_MAX_STATED_SIDE = 4 * MAX_SIDE  # a line of two larger numbers is a row
_ROWS_COMPARED = 3  # with a line that may be a title
# A line of so many cells and kinds, all in pairs, may well be a whole board.
FLAT_CELLS = 16
_FLAT_KINDS = 3
_FLAT_ADVICE = "if each is a flat board, give --size HEIGHTxWIDTH"
_NO_TILES = {*EMPTY_SYMBOLS, *WALL_SYMBOLS, 0, -1}


@dataclass(slots=True)
class Line:
    """A line of text, and its number in the file."""

    number: int
    text: str


class BoardLines(NamedTuple):
    """The lines of one board, the line at which it starts, and the size that is stated there."""

    lines: list[Line]
    number: int
    size: Size | None = None


class TextBlock:
    """Lines that are held until an empty one, since what each is depends on those beside it."""

    def __init__(self, options: ReadOptions) -> None:
        self.lines: list[Line] = []
        self._options = options
        self._characters = 0

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self._characters += len(line.text)
        if self._characters > MAX_LINE:
            raise too_long(self.lines[0].number)
        if len(self.lines) > _MOST_ROWS and not _SIZE.fullmatch(self.lines[0].text):
            problem = f"over {_MOST_ROWS:,} lines follow without a break"
            raise Refusal(self.lines[0].number, problem, _FLAT_ADVICE)

    def ends_before(self, line: Line) -> bool:
        """Whether a line is the next board's title or size, so that a long block can end here."""
        if COMPACT_TITLE.fullmatch(line.text):
            return self._is_next_title(line, self.lines[-_ROWS_COMPARED:])
        is_size = _SIZE.fullmatch(line.text) and not _SIZE.fullmatch(self.lines[-1].text)
        return bool(is_size and (self._size_at(0) or self._size_at(1)))

    def pieces(self, title: Line | None, is_one_a_line: bool) -> Iterator[Line | BoardLines]:
        """Its titles and its boards. `title` is one that stands above it, and has no board yet."""
        start = 1 if self._starts_with_a_count() and not is_one_a_line else 0
        while start < len(self.lines):
            size = self._size_at(start)
            if not size and self._is_title(start, title):
                if not self._is_subtitle(start, title):
                    title = self.lines[start]
                    yield title
                start += 1
                continue
            stop = self._end_of_board(start, size)
            rows = self.lines[start + 1 : stop] if size else self.lines[start:stop]
            if not (title or size or is_one_a_line):
                self._doubt_flat_boards(rows)
            yield BoardLines(rows, self.lines[start].number, size)
            start = stop
            title = None

    def _starts_with_a_count(self) -> bool:
        """Whether its first line counts the boards, which then each start with a size."""
        if len(self.lines) <= 2 or as_number(self.lines[0].text) is None:
            return False
        return bool(self._size_at(1))

    def _is_subtitle(self, start: int, title: Line | None) -> bool:
        """A line such as `Difficulty: easy` may stand between a title and its board."""
        if not title or COMPACT_TITLE.fullmatch(self.lines[start].text):
            return False
        return title.number == self.lines[0].number - 1 and start + 1 < len(self.lines)

    def _is_title(self, start: int, title: Line | None) -> bool:
        line = self.lines[start]
        options = self._options
        if options.first_line == "title" and start == 0 and not title:
            return True
        if options.first_line != "row" and self._heads_a_size(start):
            return True
        rows = [row.text for row in self.lines[start + 1 : start + 1 + _ROWS_COMPARED]]
        return is_title(line.number, line.text, rows, bool(title), options)

    def _heads_a_size(self, start: int) -> bool:
        text = self.lines[start].text
        if start + 1 == len(self.lines) or not _SIZE.fullmatch(self.lines[start + 1].text):
            return False
        return not is_cells(text, self._options) and bool(self._size_at(start + 1))

    def _is_next_title(self, line: Line, above: list[Line]) -> bool:
        rows = [row.text for row in reversed(above)]
        return is_title(line.number, line.text, rows, False, self._options)

    def _end_of_board(self, start: int, size: Size | None) -> int:
        for stop in range(start + 1, len(self.lines)):
            line = self.lines[stop]
            if size and _is_next_size(line, size, rows_above=stop - start - 1):
                return stop
            is_like_a_title = COMPACT_TITLE.fullmatch(line.text)
            if is_like_a_title and self._is_next_title(line, self.lines[start:stop]):
                return stop
        return len(self.lines)

    def _size_at(self, start: int) -> Size | None:
        """The size that a line states, if it is not itself a row of two numbers."""
        line = self.lines[start]
        below = len(self.lines) - start - 1
        match = _SIZE.fullmatch(line.text)
        if not match or self._options.first_line in ("row", "title"):
            return None
        size = int(match[1]), int(match[2])
        if self._options.first_line == "size" or "x" in match[0]:
            return size
        if below == 0 or not all(size) or max(size) > _MAX_STATED_SIDE:
            return None
        words = re.split(r"[\s,]+", self.lines[start + 1].text)
        if len(words) != 2 or None in map(as_number, words):
            return size
        if size == (below, 2):
            raise Refusal(
                line.number,
                f"{match[0]!r} could be the board's size or its first row",
                "say which with --first-line size or --first-line row",
                {"first-line": "size"},
                {"first-line": "row"},
            )
        return None

    def _doubt_flat_boards(self, lines: list[Line]) -> None:
        options = self._options
        if len(lines) < 2 or options.size or options.first_line == "row":
            return
        are_boards = (
            len(line.text) >= FLAT_CELLS and self._could_be_a_board(line) for line in lines
        )
        if 2 * sum(are_boards) >= len(lines):
            problem = f"these {len(lines):,} lines could be one board, or a board each"
            advice = f"{_FLAT_ADVICE}, and if not, --first-line row"
            raise Refusal(lines[0].number, problem, advice, {"size": None}, {"first-line": "row"})

    def _could_be_a_board(self, line: Line) -> bool:
        legend = legend_of(self._options)
        cells = split_row(line.text, legend)
        tiles = [cell for cell in cells if cell not in _NO_TILES and str(cell) not in legend.codes]
        counts = Counter(tiles).values()
        are_paired = len(counts) >= _FLAT_KINDS and not any(count % 2 for count in counts)
        return len(cells) >= FLAT_CELLS and are_paired


def _is_next_size(line: Line, size: Size, rows_above: int) -> bool:
    """In a board that is two cells wide, two numbers are a row until it has all its rows."""
    height, width = size
    may_be_a_row = width == 2 and rows_above < height
    return not may_be_a_row and bool(_SIZE.fullmatch(line.text))
