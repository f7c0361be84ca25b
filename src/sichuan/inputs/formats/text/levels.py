"""Levels in plain text: blocks of rows, one a line, or pasted lists."""

import itertools
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sichuan.inputs.boards.values import INVISIBLE, QUOTES, WITHOUT_INVISIBLE, BadValue
from sichuan.inputs.formats.records import Items, Record, empty_file
from sichuan.inputs.formats.text.blocks import Line, TextBlock
from sichuan.inputs.formats.text.lists import pasted_boards
from sichuan.inputs.formats.text.titles import (
    COMPACT_TITLE,
    NUMBERED_TITLE,
    as_name,
    fits_beside,
    is_heading,
    is_prose,
    is_remark,
    is_turned_off,
    is_whole_board,
    name_and_board,
    rule_in,
    stray_rule,
    width_of,
)
from sichuan.schemas.board import Size
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal, Remark

_PLAIN_JOINED = re.compile(r"(\w[\w -]*[:=\t] *)?[\w.*#-]++(/[\w.*#-]++)+", re.ASCII)
_LIST_START = re.compile(r"(?P<name>[^\[{]*[:=]|)\s*+(?P<list>[\[{].*)")
_COMMENT = re.compile(r"(^|\s)//.*")
_SEPARATOR = re.compile(r"={3,}|~{3,}|")  # or an empty line
# Lines that can only belong to a block, which most lines are.
_ROW = re.compile(r"[A-Za-z0-9.*#?_-]+|[-0-9][-0-9 ,]*|(?:[A-Za-z0-9.*_-] )+[A-Za-z0-9.*#_-]")
_MOST_HELD = 1000  # lines of a block, after which it ends at the next title or size


class _Rule(NamedTuple):
    """A line that gives a level its own rule or ice."""

    number: int
    role: str
    value: str


def read_text(lines: Iterable[str], options: ReadOptions) -> Items:
    return _Parser(options).records(lines)


class _Parser:
    """Gathers lines into a block until an empty line, a title or a list ends it."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._block = TextBlock(options)
        self._title: Line | None = None  # of the next level
        self._rules: list[_Rule] = []  # of the next level, and of later ones in its block
        self._opening_rules: list[_Rule] | None = None  # those above an untitled first level
        self._typed: dict[int, str] = {}  # by number, the lines that had invisible characters
        self._is_numbered = False  # the last title that a level had
        self._is_one_a_line = False  # a line since the last empty one was a whole board

    def records(self, raw_lines: Iterable[str]) -> Items:
        lines = self._lines(raw_lines)
        for line in lines:
            if not (self._is_one_a_line or self._options.size) and _ROW.fullmatch(line.text):
                if len(self._block.lines) > _MOST_HELD and self._block.ends_before(line):
                    yield from self._end_block()
                self._block.add(line)
            else:
                yield from self._take(line, lines)
        yield from self._end_block()
        yield from self._end_title(None)
        if self._opening_rules is None:
            raise empty_file()

    def _lines(self, raw_lines: Iterable[str]) -> Iterator[Line]:
        padding = "\n" if " " in self._options.empty_code else None
        for number, raw in enumerate(raw_lines, 1):
            visible = raw if raw.isascii() else raw.translate(WITHOUT_INVISIBLE)
            if visible != raw:
                self._typed[number] = raw
            text = visible.strip(padding)
            if "//" in text:
                text = _COMMENT.sub("", text).rstrip()
                if not text:  # a line that is only a comment does not end a block
                    continue
            yield Line(number, text)

    def _take(self, line: Line, rest: Iterator[Line]) -> Items:
        text = line.text
        if _SEPARATOR.fullmatch(text):
            yield from self._take_separator()
        elif rule := rule_in(text):
            if not is_turned_off(rule.role, self._options):
                self._rules.append(_Rule(line.number, rule.role, rule.value))
        elif self._is_one_a_line and not self._block.lines and _PLAIN_JOINED.fullmatch(text):
            yield self._one_line(line)
        elif self._is_remark(text):
            if NUMBERED_TITLE.fullmatch(text):
                yield from self._start_title(line)
        else:
            yield from self._take_content(line, rest)

    def _take_separator(self) -> Items:
        self._is_one_a_line = False
        yield from self._end_block()
        if not self._title:
            _refuse_as_stray(self._rules)

    def _is_remark(self, text: str) -> bool:
        """Under other rows, a line such as `# AB #` is a row between two walls."""
        if self._block.lines and text.endswith("#"):
            return False
        return is_remark(text, self._options)

    def _take_content(self, line: Line, rest: Iterator[Line]) -> Items:
        text = line.text
        options = self._options
        if is_heading(text, options):
            yield from self._start_title(line)
        elif pasted := _LIST_START.fullmatch(text):
            yield from self._end_block()
            yield from self._list(Line(line.number, pasted["list"]), pasted["name"], rest)
        elif is_whole_board(text, options) or (self._is_one_a_line and "/" in text):
            yield from self._end_block(is_one_a_line=True)
            self._is_one_a_line = True
            yield self._one_line(line)
        elif (self._is_one_a_line or options.size) and not is_prose(text, options):
            yield from self._flat_or_row(line)
        elif self._interrupts(text):
            yield from self._start_title(line)
        else:
            self._block.add(line)

    def _interrupts(self, text: str) -> bool:
        """Whether a line straight after a board is the next one's title, not a mistyped row."""
        rows = self._block.lines
        if not (rows or self._is_one_a_line) or not is_prose(text, self._options):
            return False
        if text.endswith(":") or not rows:
            return True
        return not fits_beside(text, rows[-1].text, self._options)

    def _flat_or_row(self, line: Line) -> Items:
        if self._is_row_of_given_size(line.text):
            self._block.add(line)
        elif COMPACT_TITLE.fullmatch(line.text):
            yield from self._start_title(line)
        else:
            yield from self._end_block()
            yield self._one_line(line)

    def _is_row_of_given_size(self, text: str) -> bool:
        if self._is_one_a_line or not self._options.size:
            return False
        height, width = self._options.size
        return height > 1 and width_of(text, self._options) == width

    def _record(self, board: Any, number: int, size: Size | None = None) -> Record:
        """The next level, with the title and the rules that stand above it."""
        title, self._title = self._title, None
        rules, self._rules = self._rules, []
        if self._opening_rules is None:
            self._opening_rules = [] if title else rules
        elif not rules:  # so those at the top of the file may be meant for this level too
            _refuse_as_stray(self._opening_rules)
        fields = {"board": board}
        for rule in rules:
            if fields.setdefault(rule.role, rule.value) != rule.value:
                raise stray_rule(rule.number, rule.role)
        if not title:
            return Record(number, fields, size=size, board_field="board", is_bare=True)
        self._doubt_ice(title, board)
        self._is_numbered = _is_numbered(title)
        return Record(
            title.number, fields, self._name(title), size, board_field="board", is_bare=True
        )

    def _doubt_ice(self, title: Line, board: Any) -> None:
        if as_name(title.text).lower() != "ice" or is_turned_off("ice", self._options):
            return
        if board and not re.search("[A-Za-z2-9]", str(board)):
            raise Refusal(
                title.number,
                "this could be a level, or the ice of one",
                "write ice on one line, as `ice: 10/00`, or add --field ice= if it is a level",
            )

    def _name(self, title: Line) -> str:
        """A level's name as it was typed, with any invisible characters."""
        name = as_name(title.text)
        if title.number not in self._typed:
            return name
        gap = f"[{INVISIBLE}]*"
        pattern = gap.join(["", *map(re.escape, name), ""])
        typed = re.search(pattern, self._typed.pop(title.number))
        return typed[0] if typed else name

    def _one_line(self, line: Line) -> Record:
        name, text = name_and_board(line.text.rstrip(","))
        if name:
            self._title = Line(line.number, name)
        return self._record(text, line.number, None if "/" in text else self._options.size)

    def _start_title(self, line: Line) -> Items:
        yield from self._end_block()
        yield from self._end_title(line)
        self._title = line

    def _end_title(self, following: Line | None) -> Items:
        """A title with nothing under it is a level that has lost its board, or else a heading."""
        title = self._title
        if title and not is_remark(title.text, self._options):
            if self._is_a_heading(title, following):
                problem = f"{title.text[:60]!r} was read as a title, but no board follows it"
                advice = "add its board, or start the line with // if it is a remark"
                yield Remark(title.number, problem, advice)
            else:
                yield self._record(None, title.number)
        self._title = None
        _refuse_as_stray(self._rules)

    def _is_a_heading(self, title: Line, following: Line | None) -> bool:
        """It has no number among titles that do, or stands apart above all the levels."""
        if _is_numbered(title):
            return False
        stands_apart = following is not None and following.number > title.number + 1
        is_above_all = stands_apart and self._opening_rules is None and title.text[-1] != ":"
        return is_above_all or self._is_numbered or _is_numbered(following)

    def _list(self, line: Line, name: str, rest: Iterator[Line]) -> Items:
        if name and not name.endswith("="):
            self._title = Line(line.number, name.strip(QUOTES + ":"))
        try:
            boards = pasted_boards(line, rest, self._options)
        except BadValue as error:
            record = self._record(None, line.number)
            record.defect = error.defect
            yield record
            return
        for board in boards:
            yield self._record(board, line.number)

    def _end_block(self, is_one_a_line: bool = False) -> Items:
        if not self._block.lines:
            return
        block, self._block = self._block, TextBlock(self._options)
        rules, self._rules = deque(self._rules), []
        pieces = itertools.chain(block.pieces(self._title, is_one_a_line), [None])
        for piece, following in itertools.pairwise(pieces):
            if isinstance(piece, Line):
                yield from self._end_title(piece)
                self._title = piece
                continue
            assert piece
            # A level's rules may stand anywhere from its title to the start of the next level.
            next_start = following.number if following else math.inf
            while rules and rules[0].number <= next_start:
                self._rules.append(rules.popleft())
            if is_one_a_line and not piece.size:
                yield from map(self._one_line, piece.lines)
            else:
                yield self._record([row.text for row in piece.lines], piece.number, piece.size)
        self._rules += rules


def _is_numbered(title: Line | None) -> bool:
    return bool(title and NUMBERED_TITLE.fullmatch(as_name(title.text)))


def _refuse_as_stray(rules: list[_Rule]) -> None:
    if rules:
        raise stray_rule(rules[0].number, rules[0].role)
