"""Where in the text of a file a level's cells and its answer may stand.

No reader keeps the place of each cell, so they are searched for. A find is only a candidate,
until the edited file has been read again.
"""

import functools
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.values import INVISIBLE, QUOTES, ROW_WRAPPERS
from sichuan.schemas.board import EMPTY, EMPTY_SYMBOLS, WALL, WALL_SYMBOLS
from sichuan.schemas.level import PackLevel

_WRAPPER = rf'"+(?i:{"|".join(ROW_WRAPPERS)})"+\s*:'
_COMMENT = r"//[^\r\n]*|(?<=[\s,\[])/\*.*?\*/|(?<=\s)# [^\r\n]*"
_PUNCTUATION = rf"\\[nrt/\"]|[\s,;|/\[\]{{}}{QUOTES}{INVISIBLE}]"
_GAP = re.compile(f"{_WRAPPER}|{_COMMENT}|{_PUNCTUATION}", re.DOTALL)  # one step between cells
_STANDARD = {EMPTY: [*EMPTY_SYMBOLS, "–", "null"], WALL: [*WALL_SYMBOLS]}
_BLANK = '(?<=")(?=")'  # the cell "" of JSON
_NEXT_OBJECT = re.compile(rf"\}}\s*,\s*(\"[^\"]*\"\s*:\s*)?\{{(?!\s*{_WRAPPER})")
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class Span(NamedTuple):
    """Some characters of a text."""

    start: int
    stop: int
    padding: str = ""  # the delimiters that a short row lacks before this cell


def line_starts(text: str) -> list[int]:
    """The last is the end of the text."""
    return [line.start() for line in _LINE.finditer(text)]


def boards_in(text: str, start: int, stop: int, level: PackLevel) -> Iterator[list[Span]]:
    """Each run of the level's cells that begins in this part, with only punctuation between."""
    legend = legend_of(level.profile.read)
    patterns = [_pattern(cell, legend) for row in level.typed_rows or () for cell in row]
    for first in patterns[0].finditer(text, start, stop) if patterns else ():
        if spans := _cells_from(text, first.start(), patterns):
            yield spans


def _cells_from(text: str, at: int, patterns: Sequence[re.Pattern[str]]) -> list[Span] | None:
    spans = []
    for pattern in patterns:
        while not (cell := pattern.match(text, at)):
            if not (gap := _GAP.match(text, at)):
                return None
            at = gap.end()
        spans.append(Span(*cell.span()))
        at = max(cell.end(), at + 1)
    return spans


@functools.lru_cache(1024)
def _pattern(cell: Any, legend: Legend) -> re.Pattern[str]:
    """Every way in which a cell that reads as this one may have been typed."""
    held = legend.meaning_of(cell)
    codes = [code for code, meaning in legend.codes.items() if meaning == held]
    words = [*codes, *_STANDARD.get(held, ())] if held is not None else []
    if isinstance(cell, int):
        number = rf"(?<![\d.])(?:{'[-−]' if cell < 0 else '(?<![-−])'})0*{abs(cell)}(?:\.0+)?(?!\d)"
        apart = [rf"(?<![\w.]){re.escape(word)}(?![\w.])" for word in words]
        spellings = [number, *apart]
    else:
        spellings = list(map(re.escape, sorted({cell, *words}, key=len, reverse=True)))
    return re.compile("|".join([*spellings, _BLANK] if held == EMPTY else spellings))


def grids_in(text: str, start: int, level: PackLevel) -> Iterator[list[Span]]:
    """A board that has a field of CSV for each cell, under each delimiter that it may have."""
    rows = level.typed_rows or [""]
    found = itertools.islice(_LINE.finditer(text, start), len(rows))
    bounds = [Span(*line.span(1)) for line in found]
    for delimiter in ",;\t|":
        lines = [_fields(text, line, delimiter) for line in bounds]
        filled = [
            column for line in lines for column, each in enumerate(line) if each.stop > each.start
        ]
        if len(lines) == len(rows) and filled and max(filled) - min(filled) + 1 == len(rows[0]):
            columns = range(min(filled), max(filled) + 1)
            yield [_field_at(line, column, delimiter) for line in lines for column in columns]


def _fields(text: str, line: Span, delimiter: str) -> list[Span]:
    """Without their padding and quotes."""
    spans = []
    start = line.start
    for field in text[start : line.stop].split(delimiter):
        content = field.strip(f' "{INVISIBLE}')
        lead = field.find(content) if content else field.find('"') + 1
        spans.append(Span(start + lead, start + lead + len(content)))
        start += len(field) + 1
    return spans


def _field_at(line: list[Span], column: int, delimiter: str) -> Span:
    if column < len(line):
        return line[column]
    return Span(line[-1].stop, line[-1].stop, delimiter * (column + 1 - len(line)))


def answers_in(text: str, start: int, level: PackLevel) -> Iterator[Span]:
    """Each later place where the level's answer is a whole field, or the value of its key."""
    answer = re.escape(str(level.value("answer")).strip().strip(QUOTES))
    key = re.escape(json.dumps(level.roles["answer"], ensure_ascii=False))
    in_json = rf'{key}\s*:\s*"[\\{QUOTES} ]*'
    in_csv = rf"(?:^|(?<=[,;|\t\r\n]))[{QUOTES} ]*"
    pattern = re.compile(rf"(?:{in_json}|{in_csv})({answer})(?![^\s,;|\\{QUOTES}])")
    return (Span(*found.span(1)) for found in pattern.finditer(text, start))


def are_in_two_objects(text: str, one: Span, other: Span) -> bool:
    """Whether an object of JSON ends between them, and the next begins. Rows do not count."""
    first, second = sorted([one, other])
    return bool(_NEXT_OBJECT.search(text, first.stop, second.start))
