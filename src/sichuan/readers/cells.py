"""One board, however it was typed, as rows of text or rows of numbers.

`read_rows` is the definition of what a stored value means, in every format.
"""

import functools
import itertools
import re
import string
import unicodedata
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from sichuan.schemas import board
from sichuan.schemas.board import BAD_SIZE, MAX_SIDE, MAX_STORED
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import Level, Rows
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

MAX_NESTING = 64
QUOTES = "\"'“”‘’„"
INVISIBLE = "\ufeff\u200b\x1a"
WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))
TOO_LARGE = Defect(
    "too_large", "the board has far too many cells", f"cut it to at most {MAX_SIDE} x {MAX_SIDE}"
)
_NUMBER = re.compile(r"[+\-−]?[0-9]{1,18}(\.0+)?")
_SCIENTIFIC = re.compile(r"[0-9](\.[0-9]+)?[eE]\+?[0-9]+")
_PLAIN = re.compile(r"[A-Za-z0-9.*#_/?%-]*")
_NUMBER_ROW = re.compile(r"(?:-?[1-9][0-9]{0,8}|0)(?:(?: *, *| +)(?:-?[1-9][0-9]{0,8}|0))+")
_CELL = Annotated[int, msgspec.Meta(gt=-(2**31), lt=2**31)]
_GRID = msgspec.json.Decoder(list[Annotated[list[_CELL], msgspec.Meta(min_length=2)]])
_LETTERS = frozenset(string.ascii_letters + board.EMPTY_SYMBOLS + board.WALL_SYMBOLS)
_SPACED_ROW = re.compile(r"(?:[A-Za-z.*#_-] )+[A-Za-z.*#_-]")
_JOINED = re.compile(r"[^\[{/\r\n]*[/\r\n]")
_ROW_END = re.compile(r"\r\n|\\r\\n|\\n|[/\r\n;|]")
_TOKEN = re.compile(rf"[\[\]{{}}]|[{QUOTES}][^{QUOTES}]*[{QUOTES}]|[^\s,;\[\]{{}}]+")


class Unreadable(InputError):
    """A problem that ends the reading of a file. The caller adds the file and the place."""


class NoColumn(Unreadable):
    """A table or a record lacks the column that is looked for."""


class BadBoard(Unreadable):
    """A value that is no board. It costs only its own row."""

    def __init__(self, defect: Defect) -> None:
        super().__init__(defect.message)
        self.defect = defect


def as_number(cell: object) -> int | None:
    if isinstance(cell, str):
        return int(cell.replace("−", "-").partition(".")[0]) if _NUMBER.fullmatch(cell) else None
    if type(cell) is int or (isinstance(cell, float) and cell.is_integer()):
        return int(cell)
    return None


def as_side(value: object) -> int | None:
    """A stated height or width, which may be BAD_SIZE. None if none is stated."""
    if type(value) is not int:
        text = unicodedata.normalize("NFKC", str("" if value is None else value))
        text = text.translate(WITHOUT_INVISIBLE).strip()
        if text.lower() in ("", "nan"):
            return None
        value = as_number(float(text) if _SCIENTIFIC.fullmatch(text) else text)
    return value if value is not None and 0 <= value < 2**31 else BAD_SIZE


def is_cell(word: str, options: ReadOptions) -> bool:
    if len(word) <= 1 or as_number(word.strip(INVISIBLE)) is not None:
        return True
    is_code = any(word in codes for codes in options.codes().values())
    return is_code or len(word.strip(INVISIBLE)) <= 1


@functools.cache
def punctuation_codes(options: ReadOptions) -> dict[int, str]:
    """A standard symbol for each of a pack's own that would otherwise be taken for punctuation."""
    codes = options.codes().values()
    standard = board.EMPTY_SYMBOLS, board.WALL_SYMBOLS, board.SLOT_SYMBOL, board.ROCK_SYMBOL
    return {
        ord(code): min(symbols, key=lambda symbol: any(symbol in own for own in codes))
        for own, symbols in zip(codes, standard, strict=True)
        for code in own
        if len(code) == 1 and (code in board.PUNCTUATION + "/" or not " " < code < "\x80")
    }


def read_level(
    value: Any,
    options: ReadOptions,
    place: int | str,
    name: Any = None,
    size: tuple[int | None, int | None] = (None, None),
) -> Level:
    try:
        return Level(read_rows(value, options, *size), place, name, *size)
    except BadBoard as error:
        return Level(None, place, name, defect=error.defect)


def read_rows(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Rows:
    """The rows of a board. `height` and `width` are stated beside it, and fold a flat one."""
    if value in (None, "", [""]) or isinstance(value, dict):
        return None
    _refuse_if_huge(value := value if isinstance(value, str | list) else str(value))
    is_joined = isinstance(value, str) and bool(_JOINED.match(value.strip()))
    value = _split(value, options) if isinstance(value, str) else value
    height, width = options.size or (max(height or 0, 0), max(width or 0, 0))
    if value and not any(isinstance(item, list) for item in value):
        texts = ["" if item is None else item for item in value]
        if all(isinstance(text, str) for text in texts):
            value = (
                [texts]
                if width > 1 and not is_joined and _are_cells(texts, height, width)
                else texts
            )
        elif height or width:
            value = [value]
        else:
            advice = "give it `height` and `width`, or use --size HEIGHTxWIDTH"
            raise BadBoard(
                Defect("size_mismatch", "a flat list of cells could be any size", advice)
            )
    rows = _plain_numbers(value, options) or _from_cells(
        [_cells(r, options) for r in value], options
    )
    if len(rows) != 1 or not (height or width) or not rows[0]:
        return rows
    (flat,), side = rows, width or -(-len(rows[0]) // height)
    if options.size and len(flat) != height * width and (height == 1 or not len(flat) % width):
        problem = (
            f"the board has {len(flat)} cells, but --size {height}x{width} has {height * width}"
        )
        raise BadBoard(Defect("size_mismatch", problem, "correct one"))
    return (
        rows if height == 1 else [flat[start : start + side] for start in range(0, len(flat), side)]
    )


def _refuse_if_huge(value: str | list[Any]) -> None:
    rows = () if isinstance(value, str) else (row for row in value if isinstance(row, str | list))
    if len(value) > MAX_STORED or sum(map(len, rows)) > MAX_STORED:
        raise BadBoard(TOO_LARGE)


def _are_cells(texts: list[str], height: int, width: int) -> bool:
    """Whether texts are the cells of a flat board, rather than its rows."""
    numbers = len(texts) == width * height and None not in map(as_number, texts)
    return numbers or all(len(text) <= 1 for text in texts)


def parse_list(text: str) -> list[Any]:
    """The items of pasted text such as `["AB", "BA"]` or `{{1, 2}, {2, 1}}`, in any quotes."""
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token in "[{":
            if len(stack) > MAX_NESTING:
                raise _bad_list(f"lists nest more than {MAX_NESTING} deep", "flatten them")
            stack.append([])
        elif token in "]}":
            if len(stack) == 1:
                raise _bad_list(f"a {token!r} closes no list", "remove it, or add its partner")
            finished = stack.pop()
            stack[-1].append(finished)
        elif token[0] in QUOTES:
            stack[-1].append(token.strip(QUOTES))
        else:
            stack[-1].append(
                as_number(token) if re.fullmatch(r"0|-?[1-9]\d{0,17}", token) else token
            )
    if len(stack) > 1:
        raise _bad_list("a list is never closed", "add the missing bracket")
    return stack[0]


def _bad_list(problem: str, advice: str) -> BadBoard:
    return BadBoard(Defect("bad_character", problem, advice))


def _split(text: str, options: ReadOptions) -> list[Any]:
    codes = punctuation_codes(options)
    if not codes and _PLAIN.fullmatch(text):
        return text.rstrip("/").split("/")
    bare = (text := text.translate(WITHOUT_INVISIBLE)).strip()
    if bare.startswith(("[", "{")) and bare.endswith(("]", "}")) and ord(bare[0]) not in codes:
        items = parse_list(bare)
        return items[0] if len(items) == 1 else items
    text = text.translate(codes).strip()
    rows = _ROW_END.split(text.strip(QUOTES).rstrip("/;|\r\n"))
    words = re.split(r"[\s,]+", text)
    if len(rows) == 1 < len(words) and all(len(w) > 1 and as_number(w) is None for w in words):
        return [word.strip(QUOTES) for word in words]
    return rows


def _plain_numbers(rows: list[Any], options: ReadOptions) -> list[list[int]] | None:
    """Rows of numbers with one space or comma between them, which the JSON parser reads at once."""
    if not (rows and isinstance(rows[0], str) and _NUMBER_ROW.fullmatch(rows[0])):
        return None
    with suppress(TypeError, UnicodeError, msgspec.DecodeError):
        text = "],[".join(rows).replace(", ", ",").replace(" ", ",")
        grid = _GRID.decode(f"[[{text}]]")
        return grid if len(grid) == len(rows) and not punctuation_codes(options) else None
    return None


def _cells(row: Any, options: ReadOptions) -> str | list[Any]:
    """A row as one text, or as a list where its cells stand apart."""
    if not isinstance(row, str):
        return row if isinstance(row, list) else [] if row is None else [row]
    if options.empty_code or options.wall_code or options.slot_code or options.rock_code:
        row = row.translate(punctuation_codes(options))
    if _PLAIN.fullmatch(row):
        return row
    if _NUMBER_ROW.fullmatch(row):
        return list(map(int, row.replace(",", " ").split()))
    if _SPACED_ROW.fullmatch(row):
        return row.split()
    row = row.translate(WITHOUT_INVISIBLE).strip().replace("…", "...").replace("–", "-")
    words = re.split(r"\s*,\s*|\s+", row.rstrip(","))
    apart = all(is_cell(word, options) for word in words)
    return words if len(words) > 1 and apart else row


def _from_cells(rows: list[Any], options: ReadOptions) -> list[Any]:
    if all(isinstance(row, str) for row in rows):
        return [row if row.isascii() else _encodable(row) for row in rows]
    cells = list(itertools.chain.from_iterable(rows))
    kinds = set(map(type, cells))
    if kinds <= {int} and max(map(abs, cells), default=0) < 2**31:
        return [list(row) for row in rows]
    if kinds == {str} and set(cells) <= _LETTERS:
        return ["".join(row) for row in rows]
    meanings = [
        (options.empty_code, ("", *board.EMPTY_SYMBOLS), board.EMPTY),
        (options.wall_code, tuple(board.WALL_SYMBOLS), board.WALL),
        (options.slot_code, (), board.SLOT),
        (options.rock_code, (), board.ROCK),
    ]
    numbers: dict[str, int] = {}
    symbols = {"": board.EMPTY_SYMBOLS[0]}
    for (codes, usual, number), symbol in zip(meanings, ".*?%", strict=True):
        # Numeric codes are rewritten later, so a word stands in as the pack's own number.
        own = next((n for code in codes if (n := as_number(code)) is not None), number)
        numbers |= {word: own for word in (*usual, *codes) if as_number(word) is None}
        symbols |= {code: symbol for code in codes if len(code) > 1 or not code.isascii()}
    grid = [[_word(cell) for cell in row] for row in rows]
    words = {word for row in grid for word in row}
    values = {word: as_number(word) for word in words}
    letters = [word for word in words if values[word] is None and word not in numbers]
    found = [value for value in values.values() if value is not None]
    if not found or (letters and all(0 <= value <= 9 for value in found)):
        return [
            _encodable("".join(symbols.get(w, w if len(w) == 1 else "\ufffd") for w in row))
            for row in grid
        ]
    numbers |= {w: n for w, n in values.items() if n is not None and abs(n) < 2**31}
    return [[numbers.get(word, board.UNUSABLE) for word in row] for row in grid]


def _word(cell: object) -> str:
    word = "" if cell is None else str(cell).strip().strip(INVISIBLE)
    return word.lower() if isinstance(cell, bool) else word


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
