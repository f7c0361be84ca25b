"""Levels in plain text: blocks of rows, one a line, or pasted lists."""

import itertools
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import QUOTES, BadValue
from sichuan.inputs.formats.lines import BLOCKS_AT_ONCE, WORTH_COLUMNS
from sichuan.inputs.formats.records import Items, Record, bare, empty_file
from sichuan.inputs.formats.text.blocks import TextBlock, doubt_flat_boards
from sichuan.inputs.formats.text.lines import Line, lines_in
from sichuan.inputs.formats.text.lists import pasted_boards
from sichuan.inputs.formats.text.tidy import as_columns, form_of
from sichuan.inputs.formats.text.titles import (
    COMPACT_TITLE,
    NUMBERED_TITLE,
    StatedRule,
    as_name,
    fits_beside,
    is_heading,
    is_prose,
    is_remark,
    is_turned_off,
    is_whole_board,
    name_and_board,
    rule_in,
    width_of,
)
from sichuan.schemas.board import Size
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal, Remark

_LIST_START = re.compile(r"(?=[^\[{]*+.)(?P<name>[^\[{]*[:=]|)\s*+(?P<list>[\[{].*)")
_SEPARATOR = re.compile(r"={3,}|~{3,}")


def read_text(blocks: Iterator[str], options: ReadOptions, may_be_columns: bool) -> Items:
    """For as long as a large file is tidy, its boards go many at once."""
    is_as_usual = legend_of(options).is_standard and options.first_line == "auto"
    may_be_columns &= is_as_usual and not (options.size or options.names())
    number = 1
    text = tidy = first_form = ""
    while may_be_columns and (more := "".join(itertools.islice(blocks, BLOCKS_AT_ONCE))):
        text += more
        end = text.rfind("\n\n") + 2 if "\n\n" in text else len(text)
        form = form_of(text[:end]) if end > WORTH_COLUMNS else None
        if not form or form != (first_form := first_form or form):
            break
        yield as_columns(text[:end], form, _Parser([text[:end]], options, number).records)
        tidy, text = text[:end], text[end:]
        number += tidy.count("\n")
    yield from _Parser(itertools.chain([text], blocks), options, number, tidy).records()


class _Parser:
    """Gathers lines into a block until an empty line, a title or a list ends it."""

    def __init__(
        self, blocks: Iterable[str], options: ReadOptions, number: int, above: str = ""
    ) -> None:
        """`number` is that of the first line, and `above` the tidy text before it."""
        self._options = options
        self._lines = lines_in(blocks, options, number)
        self._found: list[Record | Remark] = []  # through the last line
        self._block = TextBlock(options)
        self._title: Line | None = None  # of the next level
        self._last_title: Line | None = None  # that a level had
        self._rules = deque[StatedRule]()  # that no level has yet
        self._opening_rules: list[StatedRule] | None = None  # above an untitled first level
        self._is_one_a_line = False  # a line since the last empty one was a whole board
        if above:
            self._opening_rules = []
            self._last_title = Line(0, above.partition("\n")[0])
            self._is_one_a_line = not above.endswith("\n\n")

    def records(self) -> Items:
        for line in self._lines:
            self._take(line)
            if self._found:
                yield from self._found
                self._found.clear()
        self._end_block()
        self._set_title(None)
        yield from self._found
        if self._opening_rules is None:
            raise empty_file()

    def _take(self, line: Line) -> None:
        text = line.text
        if "\n" in text:
            self._take_rows(line)
        elif not text or _SEPARATOR.fullmatch(text):
            self._is_one_a_line = False
            self._end_block()
            if self._rules and not self._title:
                raise self._rules[0].stray()
        elif rule := rule_in(line.number, text):
            if not is_turned_off(rule.role, self._options):
                self._rules.append(rule)
        elif not self._is_remark(text):
            self._take_content(line)
        elif NUMBERED_TITLE.fullmatch(text):
            self._start_title(line)

    def _is_remark(self, text: str) -> bool:
        """Under other rows, a line such as `# AB #` is a row between two walls."""
        if self._block.texts and text.endswith("#"):
            return False
        return is_remark(text, self._options)

    def _take_content(self, line: Line) -> None:
        text = line.text
        options = self._options
        if is_heading(text, options):
            self._start_title(line)
        elif pasted := _LIST_START.fullmatch(text):
            self._end_block()
            self._take_list(line, pasted["name"], pasted["list"])
        elif (self._is_one_a_line and "/" in text) or is_whole_board(text, options):
            self._end_block(is_one_a_line=True)
            self._is_one_a_line = True
            self._take_board(line)
        elif not is_prose(text, options):
            self._take_rows(line)
        elif self._interrupts(text):
            self._start_title(line)
        else:
            self._block.add(line)

    def _interrupts(self, prose: str) -> bool:
        """Whether words straight after a board are the next one's title, not a mistyped row."""
        if not (rows := self._block.texts):
            return self._is_one_a_line
        return prose.endswith(":") or not fits_beside(prose, rows[-1], self._options)

    def _take_rows(self, line: Line) -> None:
        if self._is_one_a_line or self._options.size:
            for number, text in enumerate(line.text.split("\n"), line.number):
                self._take_flat_or_row(Line(number, text, line.typed))
            return
        if self._block.ends_before(line):
            self._end_block()
        self._block.add(line)

    def _take_flat_or_row(self, line: Line) -> None:
        height, width = self._options.size or (0, 0)
        if height > 1 and not self._is_one_a_line and width_of(line.text, self._options) == width:
            self._block.add(line)
        elif COMPACT_TITLE.fullmatch(line.text):
            self._start_title(line)
        else:
            self._end_block()
            self._take_board(line)

    def _take_board(self, line: Line, until: float = math.inf) -> None:
        name, text = name_and_board(line.text.rstrip(","))
        if name:
            self._title = Line(line.number, name, line.typed)
        self._add_level(text, line.number, None if "/" in text else self._options.size, until)

    def _take_list(self, line: Line, name: str, start: str) -> None:
        if name and not name.endswith("="):
            self._title = Line(line.number, name.strip(QUOTES + ":"), line.typed)
        try:
            for board in pasted_boards(Line(line.number, start), self._lines, self._options):
                self._add_level(board, line.number)
        except BadValue as error:
            self._add_level(None, line.number).defect = error.defect

    def _end_block(self, is_one_a_line: bool = False) -> None:
        """With `is_one_a_line`, a whole board follows it, so each of its lines is one too."""
        if not (block := self._block).texts:
            return
        self._block = TextBlock(self._options)
        start = 1 if not is_one_a_line and block.starts_with_a_count() else 0
        while start < len(block.texts):
            size = block.size_at(start)
            if size or not block.is_title(start, bool(self._title)):
                start = self._cut_board(block, start, size, is_one_a_line)
                continue
            if not block.is_subtitle(start, self._title):
                self._set_title(block.line_at(start))
            start += 1

    def _cut_board(
        self, block: TextBlock, start: int, size: Size | None, is_one_a_line: bool
    ) -> int:
        """Returns the index at which it ends."""
        stop = block.end_of_board(start, size)
        # A level's rules may stand anywhere from its title to the start of the next level.
        until = block.numbers[stop] if stop < len(block.texts) else math.inf
        if is_one_a_line and not size:
            for index in range(start, stop):
                self._take_board(block.line_at(index), until)
            return stop
        rows = block.texts[start + 1 : stop] if size else block.texts[start:stop]
        if not (self._title or size):
            doubt_flat_boards(block.numbers[start], rows, self._options)
        self._add_level(rows, block.numbers[start], size, until)
        return stop

    def _add_level(
        self, board: Any, number: int, size: Size | None = None, until: float = math.inf
    ) -> Record:
        """It takes the title above it, and the rules that stand before the line `until`."""
        title, self._title = self._title, None
        record = bare(title.number, board, title.name) if title else bare(number, board)
        record.size = size
        rules = []
        while self._rules and self._rules[0].number < until:
            rules.append(self._rules.popleft())
        if self._opening_rules is None:
            self._opening_rules = [] if title else rules
        elif self._opening_rules and not rules:  # those may be meant for this level too
            raise self._opening_rules[0].stray()
        for rule in rules:
            if record.fields.setdefault(rule.role, rule.value) != rule.value:
                raise rule.stray()
        if title and record.name.lower() == "ice" and not is_turned_off("ice", self._options):
            _doubt_ice(title, board)
        self._last_title = title or self._last_title
        self._found.append(record)
        return record

    def _start_title(self, line: Line) -> None:
        self._end_block()
        self._set_title(line)

    def _set_title(self, following: Line | None) -> None:
        """A title with nothing under it is a level that has lost its board, or else a heading."""
        title = self._title
        until = following.number if following else math.inf
        if title and not is_remark(title.text, self._options):
            if self._is_a_heading(title, following):
                problem = f"{title.text[:60]!r} was read as a title, but no board follows it"
                advice = "add its board, or start the line with // if it is a remark"
                self._found.append(Remark(title.number, problem, advice))
            else:
                self._add_level(None, title.number, until=until)
        if self._rules and self._rules[0].number < until:
            raise self._rules[0].stray()
        self._title = following

    def _is_a_heading(self, title: Line, following: Line | None) -> bool:
        """It has no number among titles that do, or stands apart above all the levels."""
        if _is_numbered(title):
            return False
        stands_apart = following is not None and following.number > title.number + 1
        is_above_all = stands_apart and self._opening_rules is None and title.text[-1] != ":"
        return is_above_all or _is_numbered(self._last_title) or _is_numbered(following)


def _is_numbered(title: Line | None) -> bool:
    return bool(title and NUMBERED_TITLE.fullmatch(as_name(title.text)))


def _doubt_ice(title: Line, board: Any) -> None:
    if board and not re.search("[A-Za-z2-9]", str(board)):
        advice = "write ice on one line, as `ice: 10/00`, or add --field ice= if it is a level"
        raise Refusal(title.number, "this could be a level, or the ice of one", advice)
