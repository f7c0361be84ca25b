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
SIZE = re.compile(r"(\d{1,3})(?:\s*[,x×]\s*|\s+)(\d{1,3})")
_SECTION = re.compile(r"\[[A-Z][a-z]{2,}[\w ]*\]")
_NAMED_LIST = re.compile(r"[:=]\s*[\[{]")
_ROW_SYMBOLS = re.compile(r"[A-Za-z0-9.*#?%_-]+")
_WORD_AND_NUMBER = re.compile(r"[A-Z]?[a-z]{2,}[#_.-]?\d*")
_NAMED = re.compile(r"(?P<name>[^:=\t]++)[:=\t]\s*+(?P<board>.*/.*|(?=.*[A-Z])[A-Z.*#_-]+)")
_PROSE = re.compile(r"[A-Z][a-z]|[^\W\d_\x00-\x7f]{2}")
_RULE = re.compile(
    rf"(?!rules\W+(?!{'|'.join(PRESETS)})\w+ \w+ \w)"  # a sentence about the rules
    rf"(?P<role>{'|'.join(RULE_ROLES)}|ice|empty)\s*[:=]\s*(?P<value>\S.*)",
    re.IGNORECASE,
)
# With any other value, these two words start a title or a named board.
_VALUES = {"ice": r"[\d.\[{][\d./,\s\[\]{}\"]*", "empty": "0"}
_GAP = re.compile(r"[\s,]+")
_NUMBERS = re.compile(r"-?[0-9]{1,9}(?:[ ,]+-?[0-9]{1,9})*")
_WORD = re.compile(r"[^\W\d_]{2}")
_FOREIGN_LETTER = re.compile(r"[^\W\d_\x00-\x7f]")


class StatedRule(NamedTuple):
    """What a line such as `gravity: down` or `ice: 10/00` says."""

    number: int
    role: str
    value: str

    def stray(self, place: Place | None = None) -> Refusal:
        role = self.role
        flag = f" and give --{role} instead" if role in RULE_ROLES else ""
        problem = f"this {role} could hold for one level or for all"
        advice = f"put it once under the title of each level, or ignore it with --field {role}="
        return Refusal(place or self.number, problem, advice + flag)


def is_remark(text: str, options: ReadOptions) -> bool:
    """`#` is also a wall, so only words after it make a comment."""
    if not text.startswith("#"):
        return text.startswith(";")
    if " " in options.empty_code and text.isupper():  # a row of walls, spaces and tiles
        return False
    return bool(re.match(r"#+\s", text) and _WORD.search(text))


def rule_in(number: int, text: str) -> StatedRule | None:
    if not (found := _RULE.fullmatch(text)):
        return None
    rule = StatedRule(number, found["role"].lower(), found["value"])
    return rule if re.fullmatch(_VALUES.get(rule.role, ".*"), rule.value) else None


def is_turned_off(role: str, options: ReadOptions) -> bool:
    return options.names().get(role) == ""


def is_cells(text: str, options: ReadOptions) -> bool:
    if _NUMBERS.fullmatch(text):
        return True
    legend = legend_of(options)
    return all(is_cell(word, legend) for word in _GAP.split(text))


def is_prose(text: str, options: ReadOptions) -> bool:
    """Whether a line is a label such as `Notes:`, or several words."""
    if text.endswith(":"):
        return True
    is_spaced = " " not in options.empty_code and len(text.split()) > 1
    return is_spaced and bool(_PROSE.search(text)) and not is_cells(text, options)


def is_heading(text: str, options: ReadOptions) -> bool:
    """`Level 3` and `[Forest]` are titles wherever they stand, unless a board follows on."""
    if _SECTION.fullmatch(text):
        return True
    if _ROW_SYMBOLS.fullmatch(text) or not NUMBERED_TITLE.fullmatch(as_name(text)):
        return False
    return not _NAMED_LIST.search(text) and not is_whole_board(text, options)


def name_and_board(text: str) -> tuple[str | None, str]:
    """The two halves of `name: BOARD`. Without a `/`, only capitals are a board."""
    named = _NAMED.fullmatch(text)
    return (named["name"], named["board"]) if named else (None, text)


def is_whole_board(text: str, options: ReadOptions) -> bool:
    name, board = name_and_board(text)
    if not name and "/" not in board:
        return False
    return not any(is_prose(row.strip(), options) for row in board.split("/"))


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
    if not rows or len(text) != len(rows[0]) or _GAP.search(rows[0]):
        return False
    return bool(_ROW_SYMBOLS.fullmatch(text))


def _is_word_unlike(rows: Sequence[str], text: str, options: ReadOptions) -> bool:
    """Whether a line is a word, or a word and a number, and is written unlike the rows."""
    is_numbered = COMPACT_TITLE.fullmatch(text)
    may_be_small_tiles = options.case_sensitive and text.islower()
    if not is_numbered and (may_be_small_tiles or not _WORD_AND_NUMBER.fullmatch(text)):
        return False
    cells = "".join(row for row in rows if not COMPACT_TITLE.fullmatch(row))
    mixes_letters_and_digits = re.search(r"\d", cells) and re.search(r"[A-Za-z]", cells)
    return _differs_in_case(text, cells) or bool(is_numbered and not mixes_letters_and_digits)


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
