"""What one line of text looks like: a row, a title, a comment or a whole board."""

import re
from collections import Counter
from dataclasses import replace

from sichuan.readers.cells import is_cell, read_level
from sichuan.schemas.options import ReadOptions

_KEYWORD = r"(level|stage|lvl|board|puzzle|map|round|case|test|example)"
NUMBERED_TITLE = re.compile(rf"[#=\-\s]*{_KEYWORD}[\s#_.:-]*\d.*", re.IGNORECASE)
_NAMED = re.compile(r"(?P<name>[^:=\t]+)(?::|=|\t)\s*+(?P<board>.*/.*|[A-Z.*#_-]+)")
_PROSE = re.compile(r"[A-Z][a-z]|[^\W\d_\x00-\x7f]{2}")
_WORD = re.compile(r"[^\W\d_]{2}")


def is_remark(text: str) -> bool:
    """`#` is also a wall, so only words after it make a comment."""
    return bool(re.match(r"#+\s", text) and _WORD.search(text)) or text.startswith(";")


def is_cells(text: str, options: ReadOptions) -> bool:
    return all(is_cell(word, options) for word in re.split(r"[\s,]+", text))


def is_prose(text: str, options: ReadOptions) -> bool:
    spaced = " " not in options.empty_code and len(text.split()) > 1
    return text.endswith(":") or bool(
        spaced and _PROSE.search(text) and not is_cells(text, options)
    )


def name_and_board(text: str) -> tuple[str | None, str]:
    """The two halves of `name: BOARD`. Without a `/`, only letters that pair up are a board."""
    named = _NAMED.fullmatch(text)
    if not named:
        return None, text
    board = named["board"]
    counts = () if "/" in board else Counter(filter(str.isalpha, board)).values()
    paired = bool(counts) and not any(count % 2 for count in counts)
    return (named["name"], board) if paired or "/" in board else (None, text)


def is_whole_board(text: str, options: ReadOptions) -> bool:
    name, board = name_and_board(text)
    rows = board.split("/")
    return bool(name or len(rows) > 1) and not any(is_prose(row.strip(), options) for row in rows)


def width_of(text: str, options: ReadOptions) -> int:
    rows = read_level([text], replace(options, size=None) if options.size else options, 0).rows
    return len(rows[0]) if rows else 0


def fits_beside(text: str, row: str, options: ReadOptions) -> bool:
    """Whether a line is as long as a row, give or take stray spaces."""
    return width_of(row, options) in (len(text), len(text.replace(" ", "")))


def as_name(title: str) -> str:
    name = title.strip("#=: \t").strip("- ")
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name
