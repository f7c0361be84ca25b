"""What one line of text looks like: a row, a title, a comment or a whole board."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sichuan.inputs.boards.cells import is_cell, split_row
from sichuan.inputs.boards.legend import legend_of
from sichuan.schemas.options import RULE_ROLES, ReadOptions
from sichuan.schemas.refusals import Place, Refusal
from sichuan.schemas.rules import PRESETS

_KEYWORD = r"(level|stage|lvl|board|puzzle|map|round|case|test|example)"
NUMBERED_TITLE = re.compile(rf"[#=\-\s]*{_KEYWORD}[\s#_.:-]*\d.*", re.IGNORECASE)
# These have only the symbols of a row, so only the lines round them can tell what they are.
COMPACT_TITLE = re.compile(rf"[#-]*{_KEYWORD}[#_.-]*\d+([_.-]\d+)*(?-i:[a-z])?[#-]*", re.IGNORECASE)
_ROW_SYMBOLS = re.compile(r"[A-Za-z0-9.*#?%_-]+")
_WORD_AND_NUMBER = re.compile(r"[A-Z]?[a-z]{2,}[#_.-]?\d*")
_NAMED = re.compile(r"(?P<name>[^:=\t]+)(?::|=|\t)\s*+(?P<board>.*/.*|(?=.*[A-Z])[A-Z.*#_-]+)")
_PROSE = re.compile(r"[A-Z][a-z]|[^\W\d_\x00-\x7f]{2}")
_RULE = re.compile(rf"({'|'.join(RULE_ROLES)})\s*[:=]\s*(\S.*)", re.IGNORECASE)
_ABOUT_THE_RULES = re.compile(rf"rules\W+(?!{'|'.join(PRESETS)})\w+ \w+ \w", re.IGNORECASE)
_ICE = re.compile(r"(ice)\s*[:=]\s*([\d.\[{][\d./,\s\[\]{}\"]*)", re.IGNORECASE)
_EMPTY = re.compile(r"(empty)\s*[:=]\s*(0)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
_FOREIGN_LETTER = re.compile(r"[^\W\d_\x00-\x7f]")


class StatedRule(NamedTuple):
    """What a line such as `gravity: down` or `ice: 10/00` says."""

    role: str
    value: str


def is_remark(text: str, options: ReadOptions) -> bool:
    """`#` is also a wall, so only words after it make a comment."""
    if text.startswith(";"):
        return True
    if " " in options.empty_code and text.isupper():  # a row of walls, spaces and tiles
        return False
    return bool(re.match(r"#+\s", text) and _WORD.search(text))


def rule_in(text: str) -> StatedRule | None:
    found = _RULE.fullmatch(text) or _ICE.fullmatch(text) or _EMPTY.fullmatch(text)
    if not found or _ABOUT_THE_RULES.match(text):
        return None
    role, value = found.groups()
    return StatedRule(role.lower(), value)


def is_turned_off(role: str, options: ReadOptions) -> bool:
    return options.names().get(role) == ""


def stray_rule(place: Place, role: str) -> Refusal:
    flag = f" and give --{role} instead" if role in RULE_ROLES else ""
    advice = f"put it once under the title of each level, or ignore it with --field {role}={flag}"
    return Refusal(place, f"this {role} could hold for one level or for all", advice)


def is_cells(text: str, options: ReadOptions) -> bool:
    legend = legend_of(options)
    return all(is_cell(word, legend) for word in re.split(r"[\s,]+", text))


def is_prose(text: str, options: ReadOptions) -> bool:
    """Whether a line is a label such as `Notes:`, or several words."""
    if text.endswith(":"):
        return True
    is_spaced = " " not in options.empty_code and len(text.split()) > 1
    return is_spaced and bool(_PROSE.search(text)) and not is_cells(text, options)


def is_heading(text: str, options: ReadOptions) -> bool:
    """`Level 3` and `[Forest]` are titles wherever they stand, unless a board follows on."""
    if re.fullmatch(r"\[[A-Z][a-z]{2,}[\w ]*\]", text):
        return True
    if _ROW_SYMBOLS.fullmatch(text) or not NUMBERED_TITLE.fullmatch(as_name(text)):
        return False
    return not re.search(r"[:=]\s*[\[{]", text) and not is_whole_board(text, options)


def name_and_board(text: str) -> tuple[str | None, str]:
    """The two halves of `name: BOARD`. Without a `/`, only capitals are a board."""
    named = _NAMED.fullmatch(text)
    return (named["name"], named["board"]) if named else (None, text)


def is_whole_board(text: str, options: ReadOptions) -> bool:
    name, board = name_and_board(text)
    rows = board.split("/")
    return bool(name or len(rows) > 1) and not any(is_prose(row.strip(), options) for row in rows)


def width_of(text: str, options: ReadOptions) -> int:
    return len(split_row(text, legend_of(options)))


def fits_beside(text: str, row: str, options: ReadOptions) -> bool:
    """Whether a line is as long as a row, give or take stray spaces."""
    return width_of(row, options) in (len(text), len(text.replace(" ", "")))


def as_name(title: str) -> str:
    name = title.strip("#=: \t").strip("- ")
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


def is_title(
    number: int, text: str, rows: Sequence[str], is_under_title: bool, options: ReadOptions
) -> bool:
    """Whether a line beside some rows is a title, rather than one more row."""
    if not _has_the_shape_of(rows, text):
        if COMPACT_TITLE.fullmatch(text) or is_prose(text, options):
            return True
        return options.first_line != "row" and _reads_as_words(text, rows, options)
    if is_under_title or not _is_word_unlike(rows, text, options):
        return False
    if options.first_line in ("title", "row"):
        return options.first_line == "title"
    raise Refusal(
        number,
        f"{text!r} could be a title or a row of the board",
        "say which with --first-line title or --first-line row",
        {"first-line": "title"},
        {"first-line": "row"},
    )


def _has_the_shape_of(rows: Sequence[str], text: str) -> bool:
    """Whether a line has the width and the symbols of the row beside it."""
    if not rows or len(text) != len(rows[0]) or re.search(r"[\s,]", rows[0]):
        return False
    return bool(_ROW_SYMBOLS.fullmatch(text))


def _is_word_unlike(rows: Sequence[str], text: str, options: ReadOptions) -> bool:
    """Whether a line is a word, or a word and a number, and is written unlike the rows."""
    cells = "".join(row for row in rows if not COMPACT_TITLE.fullmatch(row))
    has_digits = bool(re.search(r"\d", cells))
    if COMPACT_TITLE.fullmatch(text):
        mixes_letters_and_digits = has_digits and re.search(r"[A-Za-z]", cells)
        return _differs_in_case(text, cells) or not mixes_letters_and_digits
    may_be_small_tiles = options.case_sensitive and text.islower()
    is_a_word = bool(_WORD_AND_NUMBER.fullmatch(text)) and not may_be_small_tiles
    return is_a_word and _differs_in_case(text, cells)


def _differs_in_case(text: str, cells: str) -> bool:
    """Whether a text has small letters beside capitals, or both cases beside small letters."""
    if text == text.upper():
        return False
    return cells == cells.upper() or (cells.islower() and text != text.lower())


def _reads_as_words(text: str, rows: Sequence[str], options: ReadOptions) -> bool:
    if is_cells(text, options) or " " in options.empty_code or not re.search(r"\w", text):
        return False
    cells = "".join(rows)
    if " " in text:
        may_be_a_row = fits_beside(text, rows[0], options) if rows else text.isupper()
        return not may_be_a_row
    if _FOREIGN_LETTER.search(text):
        return cells.isascii()
    has_other_case = rows and re.search("[a-z]{2}", text) and cells == cells.upper()
    return bool(has_other_case or re.fullmatch(r"[A-Z][a-z]{2,}[\d_.-]*", text))
