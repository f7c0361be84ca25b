"""Signs of a level in text that is not parsed, such as prose or another language's code."""

import itertools
import re
from collections.abc import Iterator, Sequence

from sichuan.inputs.formats.signs import (
    HEIGHT,
    SYMBOL,
    WIDTH,
    is_flat_board,
    is_grid,
    pairs_up,
    unpaired,
)
from sichuan.schemas.board import MAX_SIDE

MOST_PROSE = 20_000  # lines

_CELL = r"""(?:-?\d++|[A-Z][\w.]*+|'.'|".")"""
_CELLS = rf"\s*+{_CELL}\s*+(?:,\s*+{_CELL}\s*+)++,?\s*+"
_GAP = r"(?:\s|(?://|#|--).{0,200}+\n)*+"  # spaces and comments
# As in `[[1, 2]` and `{{A, B}`, but not in Python's `Callable[[A, B]`.
_NESTED_CELLS = re.compile(rf"(?<!Callable)[\[{{]{_GAP}[\[{{]{_CELLS}[\]}}]")
_NESTED_WORDS = re.compile(r"""\[\s*+(?:\[(?:\s*+["']\w*+["']\s*+,?)++\s*+\]\s*+,?\s*+)++\]""")
# As in `(1, 2), (2, 1)`, with `new int[]` or `listOf` before each, or as YAML's items.
_LIST = rf"[\[{{(]{_CELLS}[\]}})]"
_LISTS_IN_A_ROW = re.compile(rf"{_LIST}(?:(?:,{_GAP}(?:new )?\w*+(?:\[\])?|{_GAP}-) ?{_LIST})+")
# Four or more small numbers on one line, and two lines of two or more.
_NUMBER_RUN = re.compile(r"""(?:^|[\[{"'>=:-])[ \t]*(\d{1,3}(?:[, \t]+-?\d{1,3}){3,})""", re.M)
_SHORT_NUMBER_ROWS = re.compile(r"^(?:[-\[ \t]*\d{1,3}(?:[, \t]+-?\d{1,3})+[\], \t]*\n){2}", re.M)
_PACKED_NUMBERS = re.compile(r": (?:[0-9a-f]{2}000000|ffffffff){4,}$", re.M)  # as Unity writes them

_CELLS_APART = rf"(?:-?\d{{1,3}}|{SYMBOL})(?:[ ,\t]++(?:-?\d{{1,3}}|{SYMBOL}))++"
_ROW = rf"""{_CELLS_APART}|[^\s"'`<>:=,(){{}}\[\]]++"""
# A row between quotes or tags, or alone on its line, perhaps after a key or YAML's dash.
_TEXT_ROW = re.compile(
    rf"""["'`>](?P<quoted>{_ROW})["'`<]"""
    rf"|(?:^|[:=])[ \t]*+(?:- )?(?P<alone>{_ROW})[ \t]*+(?://.*)?$",
    re.MULTILINE,
)
_APART = re.compile(_CELLS_APART)
# As in `camelCase`, `Word`, `MAX_SIZE` and `%d`.
_NAME = re.compile(r"[a-z]{2}[A-Z_]|[A-Z][a-z]{2}|[A-Z]{3}_[A-Z]{3}|[%\\][a-mo-z]")
# One symbol, a heading's underline, or a number.
_NO_ROW = re.compile(r".|[^A-Za-z0-9?\x80-\U0010ffff]+|-\d+|0x[0-9A-F]+")

# As in `rows: 4, cols: 6`, and in two of `x="1" y="2"`.
_IS = r"""["']?\s*[:=>]\s*["']?"""
_SIDE = rf"\b(?:{HEIGHT}|{WIDTH}){_IS}([1-9]\d{{0,8}})\b"
_TWO_SIDES = re.compile(rf"{_SIDE}.{{0,80}}?{_SIDE}", re.IGNORECASE | re.DOTALL)
_PICTURE_TAG = re.compile(r"<(img|image|svg|rect)\b[^<>]*>")
_POSITION = rf"\b(?:x|row){_IS}\d{{1,2}}\W{{1,20}}(?:y|col|column){_IS}\d{{1,2}}\b"
_TWO_POSITIONS = re.compile(rf"{_POSITION}[^;]{{0,80}}?{_POSITION}", re.IGNORECASE)

_SENTENCE = re.compile(r"[^\W\d_]{2},? [^\W\d_]{2,},? [^\W\d_]|[^\W\d_\x00-\x7f]{6}")
_WORD = re.compile(r"[aeiou][a-z]{2}|[a-z][aeiou][a-z]")
_PHRASE = re.compile(r"\w \w|\w: |\w[=(<>]|^[A-Z][a-z]+$")
_TITLE = re.compile(r"\W*[A-Za-z]+[\s#_.:-]*\d+\W*")


def first_sign_in(text: str) -> int | None:
    """The line of a sign of a level, if the text has one."""
    text = _PICTURE_TAG.sub(lambda tag: "\n" * tag[0].count("\n"), text)
    found = itertools.chain(
        _NESTED_CELLS.finditer(text),
        (lists for lists in _NESTED_WORDS.finditer(text) if is_grid(lists[0])),
        (run for run in _LISTS_IN_A_ROW.finditer(text) if is_flat_board(_cells_in(run[0]))),
        _SHORT_NUMBER_ROWS.finditer(text),
        (run for run in _NUMBER_RUN.finditer(text) if is_grid(run[1])),
        (sides for sides in _TWO_SIDES.finditer(text) if max(map(int, sides.groups())) <= MAX_SIDE),
        (run for run in _PACKED_NUMBERS.finditer(text) if run[0].strip(": 0")),
        _TWO_POSITIONS.finditer(text),
        _first_rows(text),
    )
    return next((text.count("\n", 0, match.start()) + 1 for match in found), None)


def _cells_in(lists: str) -> list[str]:
    return re.findall(_CELL, "".join(re.findall(_LIST, lists)))


def has_rows_in(text: str) -> bool:
    return any(_first_rows(text))


def _first_rows(text: str) -> Iterator[re.Match[str]]:
    """The first row of each run of rows that may be a board."""
    for run in _runs_of_rows(text):
        yield from (match for match in run if _are_rows([match]))
        yield from _first_rows_of_one_length(run)
        if len(run) > 1 and all(_APART.fullmatch(_row_of(row)) for row in run) and _are_rows(run):
            yield run[0]


def _first_rows_of_one_length(run: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    for _, alike in itertools.groupby(run, lambda match: len(_row_of(match))):
        rows = list(alike)
        if len(rows) > 1 and (_are_rows(rows) or _are_rows(rows[:2])):
            yield rows[0]


def _row_of(match: re.Match[str]) -> str:
    return match["quoted"] or match["alone"]


def _are_rows(matches: list[re.Match[str]]) -> bool:
    rows = list(map(_row_of, matches))
    if not is_grid(rows if len(rows) > 1 else rows[0]):
        return False
    are_whole_lines = all(match[0].strip() == _row_of(match) for match in matches)
    return are_whole_lines or all(map(_APART.fullmatch, rows)) or _are_unlike_names(rows)


def _are_unlike_names(rows: list[str]) -> bool:
    """Code is full of names and constants, so it takes more to tell rows from those."""
    cells = "".join(rows)
    parts = re.split(r"/|\\n", "/".join(rows))
    is_repeated = len(rows) > 1 and len(set(map(str.upper, parts))) == 1
    if is_repeated and re.search(r"[a-z]|[A-Z]{4}", cells):  # as `str` is, in a list of types
        return False
    is_paired = _has_several_kinds_in_pairs("".join(parts))
    if _NAME.search(cells):
        return is_paired and len(parts) > 1
    is_large = len(parts) > 2 and len(parts[0]) > 3
    is_layout = len(parts) > 1 and "?" in cells
    return is_paired or is_large or is_layout


def _has_several_kinds_in_pairs(cells: str) -> bool:
    tiles = [cell for cell in cells.upper() if cell.isalnum() and cell != "0"]
    return len(set(tiles)) > 1 and not unpaired(tiles)


def _runs_of_rows(text: str) -> Iterator[list[re.Match[str]]]:
    """What could be rows, with no long word between one and the next."""
    run: list[re.Match[str]] = []
    for match in _TEXT_ROW.finditer(text):
        if _NO_ROW.fullmatch(_row_of(match)):
            continue
        if run and re.search(r"[A-Za-z]{5}", text[run[-1].end() : match.start()]):
            yield run
            run = []
        run.append(match)
    yield run


def is_only_prose(lines: Sequence[str]) -> bool:
    """Whether a text is mostly words, and shows no sign of a level."""
    filled = [line.strip() for line in lines if any(map(str.isalnum, line))]
    if len(lines) >= MOST_PROSE:
        return False
    of_words = list(filter(_is_words, filled))
    if 2 * len(of_words) <= len(filled):
        return False
    return not any(map(pairs_up, filled)) and first_sign_in("".join(lines)) is None


def _is_words(line: str) -> bool:
    if _SENTENCE.search(line):
        return True
    return bool(_WORD.search(line) and _PHRASE.search(line)) and not _TITLE.fullmatch(line)
