"""The lines of a text, without padding and comments. Plain rows come many at once."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat

from sichuan.inputs.boards.values import INVISIBLE, WITHOUT_INVISIBLE
from sichuan.inputs.formats.text.titles import COMPACT_TITLE, SIZE, as_name
from sichuan.schemas.options import ReadOptions

_COMMENT = re.compile(r"(^|\s)//.*")
_LETTERS = r"[A-Za-z.*#?%_-]++"
_CELLS = r"[A-Za-z0-9.*#?%_-]++|[-0-9][-0-9 ,]*+|(?:[A-Za-z0-9.*_-] )+[A-Za-z0-9.*#_-]"
_MAY_END_A_BOARD = rf"(?:{SIZE.pattern}|(?i:{COMPACT_TITLE.pattern}))\n"  # either has a digit
_ROW = rf"{_LETTERS}\n|(?!{_MAY_END_A_BOARD})(?:{_CELLS})\n"
_RUN_OR_LINE = re.compile(rf"(?:{_ROW})+|\n+|.+\n?")


@dataclass(slots=True)
class Line:
    """A line, a run of empty ones, or a run of lines of cells, none of which could end a board."""

    number: int
    text: str
    typed: str = ""  # if that had invisible characters

    @property
    def name(self) -> str:
        """That of a title, with any invisible characters."""
        name = as_name(self.text)
        if not self.typed:
            return name
        gap = f"[{INVISIBLE}]*"
        typed = re.search(gap.join(["", *map(re.escape, name), ""]), self.typed)
        return typed[0] if typed else name


def lines_in(blocks: Iterable[str], options: ReadOptions, number: int) -> Iterator[Line]:
    padding = "\n" if " " in options.empty_code else None
    for block in blocks:
        lines = block.rstrip(INVISIBLE).split("\n")
        for match in _RUN_OR_LINE.finditer("\n".join(map(str.strip, lines, repeat(padding)))):
            piece = match[0]
            line = Line(number, piece.strip("\n"))
            number += piece.count("\n")
            if not piece.isascii() and (visible := piece.translate(WITHOUT_INVISIBLE)) != piece:
                line = Line(line.number, visible.strip(padding), piece.lstrip("\ufeff"))
            if "//" in line.text:
                line.text = _COMMENT.sub("", line.text).rstrip()
                if not line.text:  # a line that is only a comment does not end a block
                    continue
            yield line
