"""Levels in plain text: blocks of rows, one a line, or pasted lists."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sichuan.importers.lines import MAX_LINE, too_long
from sichuan.importers.records import Items, Record, doubt, unreadable
from sichuan.importers.text_blocks import Block, Line
from sichuan.importers.text_lines import (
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
from sichuan.readers.values import INVISIBLE, QUOTES, WITHOUT_INVISIBLE, BadValue, parse_list
from sichuan.schemas.diagnostics import Diagnostic
from sichuan.schemas.options import ReadOptions

_PLAIN_JOINED = re.compile(r"(\w[\w -]*[:=\t] *)?[\w.*#-]++(/[\w.*#-]++)+", re.ASCII)
_LIST_START = re.compile(r"(?P<name>[^\[{]*[:=]|)\s*+(?P<list>[\[{].*)")
_COMMENT = re.compile(r"(^|\s)//.*")
_SEPARATOR = re.compile(r"={3,}|~{3,}|")
# Lines that can only belong to a block, which most lines are.
_ROW = re.compile(r"[A-Za-z0-9.*#?_-]+|[-0-9][-0-9 ,]*|(?:[A-Za-z0-9.*_-] )+[A-Za-z0-9.*#_-]")
_MOST_HELD = 1000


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
        self._options, self._block = options, Block(options)
        self._title: Line | None = None  # of the next level
        self._rules: list[_Rule] = []  # its own, and those of later levels in its block
        self._opening_rules: list[_Rule] | None = None  # those above an untitled first level
        self._typed: dict[int, str] = {}  # lines that had invisible characters
        self._is_one_a_line = False  # since the last empty line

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
        yield from self._end_title()

    def _lines(self, raw_lines: Iterable[str]) -> Iterator[Line]:
        padding = "\n" if " " in self._options.empty_code else None
        for number, raw in enumerate(raw_lines, 1):
            visible = raw if raw.isascii() else raw.translate(WITHOUT_INVISIBLE)
            if visible != raw:
                self._typed[number] = raw
            text = visible.strip(padding)
            if "//" not in text or (text := _COMMENT.sub("", text).rstrip()):
                yield Line(number, text)

    def _take(self, line: Line, rest: Iterator[Line]) -> Items:
        text, has_rows = line.text, bool(self._block.lines)
        if _SEPARATOR.fullmatch(text):
            self._is_one_a_line = False
            yield from self._end_block()
            if not self._title:
                self._refuse_stray_rules()
        elif rule := rule_in(text):
            if not is_turned_off(rule[0], self._options):
                self._rules.append(_Rule(line.number, *rule))
        elif self._is_one_a_line and not has_rows and _PLAIN_JOINED.fullmatch(text):
            yield self._one_line(line)
        elif is_remark(text, self._options) and not (has_rows and text.endswith("#")):
            if NUMBERED_TITLE.fullmatch(text):
                yield from self._start_title(line)
        else:
            yield from self._take_content(line, rest)

    def _take_content(self, line: Line, rest: Iterator[Line]) -> Items:
        text, options = line.text, self._options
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
        return text.endswith(":") or not (rows and fits_beside(text, rows[-1].text, self._options))

    def _flat_or_row(self, line: Line) -> Items:
        size = None if self._is_one_a_line else self._options.size
        width = width_of(line.text, self._options)
        if size and size[0] > 1 and width == size[1]:
            self._block.add(line)
        elif COMPACT_TITLE.fullmatch(line.text):
            yield from self._start_title(line)
        else:
            yield from self._end_block()
            yield self._one_line(line)

    def _record(self, board: Any, number: int, size: tuple[int, int] | None = None) -> Record:
        """The next level, with the title and the rules that stand above it."""
        title, rules, self._title, self._rules = self._title, self._rules, None, []
        if self._opening_rules is None:
            self._opening_rules = [] if title else rules
        elif self._opening_rules and not rules:
            raise stray_rule(self._opening_rules[0].number, self._opening_rules[0].role)
        fields = {"board": board}
        for rule in rules:
            if fields.setdefault(rule.role, rule.value) != rule.value:
                raise stray_rule(rule.number, rule.role)
        if not title:
            return Record(number, fields, size=size)
        self._doubt_ice(title, board)
        return Record(title.number, fields, name=self._name(title), size=size)

    def _doubt_ice(self, title: Line, board: Any) -> None:
        if as_name(title.text).lower() != "ice" or is_turned_off("ice", self._options):
            return
        if board and not re.search("[A-Za-z2-9]", str(board)):
            raise doubt(
                title.number,
                "this could be a level, or the ice of one",
                "write ice on one line, as `ice: 10/00`, or add --field ice= if it is a level",
            )

    def _name(self, title: Line) -> str:
        """A level's name as it was typed, with any invisible characters."""
        name, gap = as_name(title.text), f"[{INVISIBLE}]*"
        if title.number not in self._typed:
            return name
        typed = re.search(gap.join(["", *map(re.escape, name), ""]), self._typed.pop(title.number))
        return typed[0] if typed else name

    def _one_line(self, line: Line) -> Record:
        name, text = name_and_board(line.text.rstrip(","))
        if name:
            self._title = Line(line.number, name)
        return self._record(text, line.number, None if "/" in text else self._options.size)

    def _start_title(self, line: Line) -> Items:
        yield from self._end_block()
        yield from self._end_title()
        self._title = line

    def _end_title(self) -> Items:
        """A numbered title with nothing under it is a level that has lost its board."""
        if (title := self._title) and not is_remark(title.text, self._options):
            if NUMBERED_TITLE.fullmatch(as_name(title.text)):
                yield self._record(None, title.number)
            else:
                problem = f"{title.text[:60]!r} was read as a title, but no board follows it"
                advice = "add its board, or start the line with // if it is a remark"
                yield Diagnostic(title.number, "unused_title", problem, advice)
        self._title = None
        self._refuse_stray_rules()

    def _refuse_stray_rules(self) -> None:
        if self._rules:
            raise stray_rule(self._rules[0].number, self._rules[0].role)

    def _list(self, line: Line, name: str, rest: Iterator[Line]) -> Items:
        if name and not name.endswith("="):
            self._title = Line(line.number, name.strip(QUOTES + ":"))
        parts, is_closed = _up_to_the_last_bracket(line, rest)
        try:
            items = parse_list("\n".join(parts))
        except BadValue as error:
            if len(parts) > 1 and not is_closed:  # it has swallowed the levels after it
                raise unreadable(line.number, error.defect.problem, error.defect.advice) from None
            record = self._record(None, line.number)
            record.defect = error.defect
            yield record
            return
        for item in items if all(isinstance(item, list) for item in items) else [items]:
            yield from (self._record(board, line.number) for board in _boards_in(item))

    def _end_block(self, is_one_a_line: bool = False) -> Items:
        if not self._block.lines:
            return
        block, self._block = self._block, Block(self._options)
        rules, self._rules = deque(self._rules), []
        pieces = itertools.chain(block.pieces(self._title, is_one_a_line), [None])
        for piece, following in itertools.pairwise(pieces):
            if isinstance(piece, Line):
                yield from self._end_title()
                self._title = piece
                continue
            assert piece
            # A level's rules may stand anywhere from its title to the start of the next level.
            while rules and not (following and rules[0].number > following.number):
                self._rules.append(rules.popleft())
            if is_one_a_line and not piece.size:
                yield from map(self._one_line, piece.lines)
            else:
                yield self._record([row.text for row in piece.lines], piece.number, piece.size)
        self._rules += rules


def _up_to_the_last_bracket(first: Line, rest: Iterator[Line]) -> tuple[list[str], bool]:
    """The lines of a pasted list, and whether it is closed."""
    parts, depth, size = [], 0, 0
    for line in itertools.chain([first], rest):
        parts.append(line.text)
        depth += sum(map(line.text.count, "[{")) - sum(map(line.text.count, "]}"))
        size += len(line.text)
        if size > MAX_LINE:
            raise too_long(first.number)
        if depth <= 0:
            return parts, True
    return parts, False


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
