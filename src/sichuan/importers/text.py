"""Levels in plain text: blocks of rows, one a line, or pasted lists."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sichuan.readers.cells import (
    INVISIBLE,
    QUOTES,
    WITHOUT_INVISIBLE,
    BadBoard,
    Unreadable,
    as_number,
    parse_list,
    read_level,
)
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.encoding import MAX_LINE, too_long
from sichuan.readers.formats.places import error_at, warn_of_flat_lines, warn_of_unused_title
from sichuan.readers.formats.text_lines import (
    NUMBERED_TITLE,
    as_name,
    fits_beside,
    is_cells,
    is_prose,
    is_remark,
    is_whole_board,
    name_and_board,
    width_of,
)
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.level import Level

_SIZE = re.compile(r"(\d{1,3})(?:\s*[,x×]\s*|\s+)(\d{1,3})")
_PLAIN_JOINED = re.compile(r"(\w[\w -]*[:=\t] *)?[\w.*#-]++(/[\w.*#-]++)+", re.ASCII)
_LIST_START = re.compile(r"(?P<name>[^\[{]*[:=]|)\s*+(?P<list>[\[{].*)")
# Lines that can only be a row, which most lines are.
_ROW = re.compile(r"[A-Za-z.*#_-]+|[-0-9][-0-9 ,]*|(?:[A-Za-z0-9.*_-] )+[A-Za-z0-9.*#_-]")
_MOST_ROWS = 100_000
_MOST_HELD = 1000
_FLAT_LINES, _FLAT_CELLS = 4, 60  # so many lines of so many cells may well be a board each


@dataclass(slots=True)
class Line:
    """A line of text, and its number in the file."""

    number: int
    text: str


def read_text(file: InputFile, lines: Iterable[str]) -> Iterator[Level]:
    parser = _Parser(file)
    try:
        yield from parser.levels(lines)
    except Unreadable as error:
        raise error_at(file, parser.number, error) from None


class _Parser:
    """Gathers lines into a block until an empty line, a title or a list ends it."""

    def __init__(self, file: InputFile) -> None:
        self.file, self.options = file, file.options
        self.title: Line | None = None
        self.block: list[Line] = []
        self.size = 0  # of the block, in characters
        self.typed: dict[int, str] = {}  # lines that had invisible characters
        self.number = 1  # the line at fault, if there is one
        self.joined = False  # whether the lines since the last empty one are a board each
        self.has_doubted = False

    def levels(self, raw_lines: Iterable[str]) -> Iterator[Level]:
        lines = self._lines(raw_lines)
        for line in lines:
            if self.joined and not self.block and _PLAIN_JOINED.fullmatch(line.text):
                yield self._one_line(line)
            elif not (self.joined or self.options.size) and _ROW.fullmatch(line.text):
                if len(self.block) > _MOST_HELD:
                    yield from self._end_sized_boards(line)
                self._add(line)
            else:
                yield from self._take(line, lines)
        yield from self._end_block()
        yield from self._end_title()

    def _lines(self, raw_lines: Iterable[str]) -> Iterator[Line]:
        padding = "\n" if " " in self.options.empty_code else None
        for number, raw in enumerate(raw_lines, 1):
            if not raw.isascii() and raw != (visible := raw.translate(WITHOUT_INVISIBLE)):
                self.typed[number], raw = raw, visible
            yield Line(number, raw.strip(padding))

    def _name(self, title: Line) -> str:
        """A level's name as it was typed, with any invisible characters."""
        name, gap = as_name(title.text), f"[{INVISIBLE}]*"
        if title.number not in self.typed:
            return name
        typed = re.search(gap.join(["", *map(re.escape, name), ""]), self.typed.pop(title.number))
        return typed[0] if typed else name

    def _end_sized_boards(self, line: Line) -> Iterator[Level]:
        """A run of boards that each start with their size needs no empty lines, nor all be held."""
        is_size = _SIZE.fullmatch(line.text) and not _SIZE.fullmatch(self.block[-1].text)
        if is_size and any(self._size_at(self.block, start) for start in (0, 1)):
            yield from self._end_block()

    def _take(self, line: Line, rest: Iterator[Line]) -> Iterator[Level]:
        text = re.sub(r"(^|\s)//.*", "", line.text).rstrip() if "//" in line.text else line.text
        options, is_comment = self.options, bool(line.text and not text)
        line, between_walls = Line(line.number, text), bool(self.block) and text.endswith("#")
        if is_comment or (is_remark(text) and not between_walls):
            if NUMBERED_TITLE.fullmatch(text):
                yield from self._start_title(line)
        elif not text or re.fullmatch(r"={3,}|~{3,}", text):
            yield from self._end_block()
            self.joined = False
        elif self._is_heading(text):
            yield from self._start_title(line)
        elif pasted := _LIST_START.fullmatch(text):
            yield from self._end_block()
            yield from self._list(Line(line.number, pasted["list"]), pasted["name"], rest)
        elif is_whole_board(text, options) or (self.joined and "/" in text):
            yield from self._end_block(one_a_line=True)
            self.joined = True
            yield self._one_line(line)
        elif (self.joined or options.size) and not is_prose(text, options):
            yield from self._flat_or_row(line)
        elif (self.block or self.joined) and self._interrupts(text):
            yield from self._start_title(line)
        else:
            self._add(line)

    def _is_heading(self, text: str) -> bool:
        """`Level 3` and `[Forest]` are titles wherever they stand, unless a board follows on."""
        if re.fullmatch(r"\[[A-Z][a-z]{2,}[\w ]*\]", text):
            return True
        has_list = re.search(r"[:=]\s*[\[{]", text)
        numbered = NUMBERED_TITLE.fullmatch(as_name(text))
        return bool(numbered) and not has_list and not is_whole_board(text, self.options)

    def _interrupts(self, text: str) -> bool:
        """Whether a line straight after a board is the next one's title, not a mistyped row."""
        fits = bool(self.block) and fits_beside(text, self.block[-1].text, self.options)
        return is_prose(text, self.options) and (text.endswith(":") or not fits)

    def _add(self, line: Line) -> None:
        self.block.append(line)
        self.size += len(line.text)
        if self.size > MAX_LINE:
            raise too_long(self.file, self.block[0].number)
        if len(self.block) > _MOST_ROWS and not _SIZE.fullmatch(self.block[0].text):
            self.number = self.block[0].number
            raise Unreadable(
                f"over {_MOST_ROWS:,} lines follow without a break; "
                "if each is a flat board, give --size HEIGHTxWIDTH"
            )

    def _flat_or_row(self, line: Line) -> Iterator[Level]:
        if (
            self.joined
            or self.options.size is None
            or width_of(line.text, self.options) != self.options.size[1]
        ):
            yield from self._end_block()
            yield self._one_line(line)
        elif self.options.size[0] == 1:
            yield self._one_line(line)
        else:
            self._add(line)

    def _level(self, value: Any, number: int, size: tuple[int, int] | None = None) -> Level:
        title, self.title = self.title, None
        place, name = (title.number, self._name(title)) if title else (number, None)
        return read_level(value, self.options, place, name, size or (None, None))

    def _one_line(self, line: Line) -> Level:
        self.number, text = line.number, line.text.rstrip(",")
        name, text = name_and_board(text)
        self.title = Line(line.number, name) if name else self.title
        size = None if "/" in text else self.options.size
        return self._level(text, line.number, size)

    def _start_title(self, line: Line) -> Iterator[Level]:
        yield from self._end_block()
        yield from self._end_title()
        self.title = line

    def _end_title(self) -> Iterator[Level]:
        """A numbered title with nothing under it is a level that has lost its board."""
        if self.title and not is_remark(self.title.text):
            if NUMBERED_TITLE.fullmatch(as_name(self.title.text)):
                yield self._level(None, 0)
            else:
                warn_of_unused_title(self.file, self.title.number, self.title.text)
        self.title = None

    def _list(self, line: Line, name: str, rest: Iterator[Line]) -> Iterator[Level]:
        self.number, parts, depth, size = line.number, [], 0, 0
        for text in (each.text for each in itertools.chain([line], rest)):
            parts.append(re.sub(r"(^|\s)//.*", "", text))
            depth += sum(map(parts[-1].count, "[{")) - sum(map(parts[-1].count, "]}"))
            size += len(text)
            if size > MAX_LINE:
                raise too_long(self.file, line.number)
            if depth <= 0:
                break
        if name and not re.search(r"=$", name):
            self.title = Line(line.number, name.strip(QUOTES + ":"))
        try:
            items = parse_list("\n".join(parts))
        except BadBoard as error:
            if depth > 0 and len(parts) > 1:
                raise  # it has swallowed the levels after it
            yield replace(self._level(None, line.number), defect=error.defect)
            return
        for item in items if all(isinstance(item, list) for item in items) else [items]:
            for value in _boards_in(item):
                yield self._level(value, line.number)

    def _end_block(self, one_a_line: bool = False) -> Iterator[Level]:
        block, self.block, self.size = self.block, [], 0
        if block and not one_a_line and as_number(block[0].text) is not None and len(block) > 2:
            block = block[1:] if self._size_at(block, 1) else block  # a count of the boards
        start = 0
        while start < len(block):
            self.number = block[start].number
            if size := self._size_at(block, start):
                stop = self._end_of_sized(block, start, size)
                yield self._level(self._rows(block[start + 1 : stop]), self.number, size)
                start = stop
            elif self._is_title(block, start):
                if not self._is_subtitle(block, start):
                    yield from self._end_title()
                    self.title = block[start]
                start += 1
            elif one_a_line:
                yield self._one_line(block[start])
                start += 1
            else:
                yield (level := self._level(self._rows(block[start:]), self.number))
                self._doubt_long_lines(level)
                return

    def _doubt_long_lines(self, level: Level) -> None:
        rows = level.rows or []
        if len(rows) >= _FLAT_LINES and len(rows[0]) >= _FLAT_CELLS and not self.has_doubted:
            self.has_doubted = len(set(map(len, rows))) == 1 and not self.options.size
            if self.has_doubted:
                warn_of_flat_lines(self.file, level.place, len(rows), len(rows[0]))

    def _is_subtitle(self, block: list[Line], start: int) -> bool:
        """Whether a line such as `Difficulty: easy` stands between a title and its board."""
        follows = self.title is not None and self.title.number == block[0].number - 1
        return follows and start + 1 < len(block)

    def _rows(self, lines: list[Line]) -> list[str]:
        return [line.text for line in lines]

    def _end_of_sized(self, block: list[Line], start: int, size: tuple[int, int]) -> int:
        stop = start + 1
        while stop < len(block):
            in_rows = size[1] == 2 and stop <= start + size[0]
            if not in_rows and _SIZE.fullmatch(block[stop].text):
                break
            stop += 1
        return stop

    def _size_at(self, block: list[Line], start: int) -> tuple[int, int] | None:
        """The size that a line states, if it is not itself a row of two numbers."""
        match = _SIZE.fullmatch(block[start].text)
        if not match or self.options.first_line in ("row", "title"):
            return None
        size = int(match[1]), int(match[2])
        following = block[start + 1 : start + 2]
        if self.options.first_line == "size" or "x" in match[0]:
            return size
        if not following or not all(size) or max(size) > 4 * MAX_SIDE:
            return None
        words = re.split(r"[\s,]+", following[0].text)
        if len(words) != 2 or any(as_number(word) is None for word in words):
            return size
        if size[1] == 2 and len(block) - start - 1 == size[0]:
            raise Unreadable(
                f"{match[0]!r} could be the board's size or its first row; "
                "say which with --first-line size or --first-line row"
            )
        return None

    def _is_title(self, block: list[Line], start: int) -> bool:
        text, body = block[start].text, [line.text for line in block[start + 1 : start + 4]]
        if self.options.first_line in ("title", "row"):
            return self.options.first_line == "title" and start == 0 and not self.title
        if is_prose(text, self.options):
            return True
        if (
            is_cells(text, self.options)
            or " " in self.options.empty_code
            or not re.search(r"\w", text)
        ):
            return False
        if body and self._size_at(block, start + 1):
            return True
        if " " in text:
            return not (body and fits_beside(text, body[0], self.options))
        lower_case = re.search("[a-z]{2}", text) and not re.search("[a-z]", "".join(body))
        foreign = re.search(r"[^\W\d_\x00-\x7f]", text) and "".join(body).isascii()
        capitalised = re.fullmatch(r"[A-Z][a-z]{2,}\d*", text)
        if not (foreign or (lower_case and body) or capitalised):
            return False
        fits = bool(body) and fits_beside(text, body[0], self.options)
        if fits and not foreign and not self.options.case_sensitive:
            raise Unreadable(
                f"{text!r} could be a title or the board's first row; "
                "say which with --first-line title or --first-line row"
            )
        return not fits or bool(foreign)


def _boards_in(item: list[Any]) -> Iterator[Any]:
    """A pasted list is one board, or a list of boards."""
    inner = [cell for row in item if isinstance(row, list) for cell in row]
    rows_inside = sum(isinstance(cell, str) and len(cell) > 1 for cell in inner)
    if any(isinstance(cell, list) for cell in inner) or 2 * rows_inside > len(inner):
        for board in item:
            yield from _boards_in(board) if isinstance(board, list) else [board]
    elif any(isinstance(row, str) and "/" in row for row in item):
        yield from item
    else:
        yield item
