"""Lines of text with no empty one between them: titles, sizes and rows."""

import re
from collections import Counter

from sichuan.inputs.boards.cells import split_row
from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.lines import MAX_LINE, too_long
from sichuan.inputs.formats.text.lines import Line
from sichuan.inputs.formats.text.titles import COMPACT_TITLE, SIZE, is_cells, is_title, width_of
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE, WALL_SYMBOLS, Size
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

_MOST_HELD = 1000  # lines, after which a block ends at the next title or size
_MOST_ROWS = 100_000
_MAX_STATED_SIDE = 4 * MAX_SIDE  # a line of two larger numbers is a row
_ROWS_COMPARED = 3  # with a line that may be a title
# A line of so many cells and kinds, all in pairs, may well be a whole board.
FLAT_CELLS = 16
_FLAT_KINDS = 3
_FLAT_ADVICE = "if each is a flat board, give --size HEIGHTxWIDTH"
_NO_TILES = {*EMPTY_SYMBOLS, *WALL_SYMBOLS, 0, -1}


class TextBlock:
    """Lines that are held until an empty one, since what each is depends on those beside it."""

    def __init__(self, options: ReadOptions) -> None:
        self.texts: list[str] = []
        self.numbers: list[int] = []
        self._singles: dict[int, Line] = {}  # by index, the lines that were in no run
        self._options = options
        self._characters = 0

    def add(self, line: Line) -> None:
        texts = line.text.split("\n")
        if len(texts) == 1:
            self._singles[len(self.texts)] = line
        self.texts += texts
        self.numbers += range(line.number, line.number + len(texts))
        self._characters += len(line.text)
        if self._characters > MAX_LINE:
            raise too_long(self.numbers[0])
        if len(self.texts) > _MOST_ROWS and not SIZE.fullmatch(self.texts[0]):
            problem = f"over {_MOST_ROWS:,} lines follow without a break"
            raise Refusal(self.numbers[0], problem, _FLAT_ADVICE)

    def line_at(self, index: int) -> Line:
        return self._singles.get(index) or Line(self.numbers[index], self.texts[index])

    def ends_before(self, line: Line) -> bool:
        """A long block ends before the next board's title or size, so that a file is streamed."""
        if len(self.texts) <= _MOST_HELD or "\n" in line.text:
            return False
        is_size = SIZE.fullmatch(line.text) and not SIZE.fullmatch(self.texts[-1])
        if is_size and (self.size_at(0) or self.size_at(1)):
            return True
        return self._is_next_title(line, self.texts[-_ROWS_COMPARED:])

    def starts_with_a_count(self) -> bool:
        """Whether its first line counts the boards, which then each start with a size."""
        return len(self.texts) > 2 and self.texts[0].isdecimal() and bool(self.size_at(1))

    def is_title(self, start: int, is_under_title: bool) -> bool:
        options = self._options
        text, *rows = self.texts[start : start + 1 + _ROWS_COMPARED]
        if options.first_line == "title" and start == 0 and not is_under_title:
            return True
        may_head_a_size = start + 1 in self._singles and not is_cells(text, options)
        if may_head_a_size and self.size_at(start + 1):
            return True
        return is_title(self.numbers[start], text, rows, is_under_title, options)

    def is_subtitle(self, start: int, title: Line | None) -> bool:
        """A line such as `Difficulty: easy` may stand between a title and its board."""
        if not title or COMPACT_TITLE.fullmatch(self.texts[start]):
            return False
        return title.number == self.numbers[0] - 1 and start + 1 < len(self.texts)

    def _is_next_title(self, line: Line, above: list[str]) -> bool:
        if not COMPACT_TITLE.fullmatch(line.text):
            return False
        return is_title(line.number, line.text, above[::-1], False, self._options)

    def end_of_board(self, start: int, size: Size | None) -> int:
        for stop in filter(self._singles.__contains__, range(start + 1, len(self.texts))):
            line = self._singles[stop]
            if size and _is_next_size(line, size, rows_above=stop - start - 1):
                return stop
            if self._is_next_title(line, self.texts[start:stop]):
                return stop
        return len(self.texts)

    def size_at(self, start: int) -> Size | None:
        """The size that a line states, if it is not itself a row of two numbers."""
        match = start in self._singles and SIZE.fullmatch(self.texts[start])
        if not match or self._options.first_line in ("row", "title"):
            return None
        size = int(match[1]), int(match[2])
        if self._options.first_line == "size" or "x" in match[0]:
            return size
        below = len(self.texts) - start - 1
        if below == 0 or not all(size) or max(size) > _MAX_STATED_SIDE:
            return None
        words = re.split(r"[\s,]+", self.texts[start + 1])
        if len(words) != 2 or None in map(as_number, words):
            return size
        if size == (below, 2):
            raise Refusal(
                self.numbers[start],
                f"{match[0]!r} could be the board's size or its first row",
                "say which with --first-line size or --first-line row",
                {"first-line": "size"},
                {"first-line": "row"},
            )
        return None


def doubt_flat_boards(number: int, rows: list[str], options: ReadOptions) -> None:
    """For rows that have no title and no size."""
    if len(rows) < 2 or options.size or options.first_line == "row":
        return
    longest = max(rows, key=len)
    if len(longest) < FLAT_CELLS or width_of(longest, options) < FLAT_CELLS:
        return
    legend = legend_of(options)
    if 2 * sum(_could_be_a_board(row, legend) for row in rows) >= len(rows):
        problem = f"these {len(rows):,} lines could be one board, or a board each"
        advice = f"{_FLAT_ADVICE}, and if not, --first-line row"
        raise Refusal(number, problem, advice, {"size": None}, {"first-line": "row"})


def _could_be_a_board(row: str, legend: Legend) -> bool:
    cells = split_row(row, legend)
    tiles = [cell for cell in cells if cell not in _NO_TILES and str(cell) not in legend.codes]
    counts = Counter(tiles).values()
    are_paired = len(counts) >= _FLAT_KINDS and not any(count % 2 for count in counts)
    return len(cells) >= FLAT_CELLS and are_paired


def _is_next_size(line: Line, size: Size, rows_above: int) -> bool:
    """In a board that is two cells wide, two numbers are a row until it has all its rows."""
    height, width = size
    may_be_a_row = width == 2 and rows_above < height
    return not may_be_a_row and bool(SIZE.fullmatch(line.text))
