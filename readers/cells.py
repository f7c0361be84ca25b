"""One board, however it was typed, as rows of text or rows of numbers."""

import re
from typing import Any

from sichuan.schemas import board
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import Rows
from sichuan.schemas.options import ReadOptions

MAX_NESTING = 64
QUOTES = "\"'“”‘’„"
_NUMBER = re.compile(r"[+\-−]?[0-9]{1,18}(\.0+)?")
_PLAIN = re.compile(r"[A-Za-z0-9.*#_/-]*")
_ROW_END = re.compile(r"\r\n|\\r\\n|\\n|[/\r\n;|]")
_TOKEN = re.compile(rf"[\[\]{{}}]|[{QUOTES}][^{QUOTES}]*[{QUOTES}]|[^\s,;\[\]{{}}]+")


class Unreadable(InputError):
    """A fault whose file and place the caller adds."""


class NoColumn(Unreadable):
    """A table or a record lacks the column that is looked for."""


def as_number(cell: object) -> int | None:
    if isinstance(cell, str):
        return int(cell.replace("−", "-").partition(".")[0]) if _NUMBER.fullmatch(cell) else None
    if type(cell) is int or (isinstance(cell, float) and cell.is_integer()):
        return int(cell)
    return None


def is_cell(word: str, options: ReadOptions) -> bool:
    codes = (*options.empty_code, *options.wall_code, *options.slot_code)
    return len(word) <= 1 or word in codes or as_number(word) is not None


def read_rows(
    value: Any, options: ReadOptions, height: int | None = None, width: int | None = None
) -> Rows:
    """The rows of a board. `height` and `width` are stated beside it, and fold a flat one."""
    if value is None or value in ("", [""]) or isinstance(value, dict):
        return None
    if isinstance(value, str):
        value = _split(value, options)
    elif not isinstance(value, list):
        value = [str(value)]
    if options.size:
        height, width = options.size
    if value and not any(isinstance(item, list) for item in value):
        texts = all(isinstance(item, str) for item in value)
        if not texts or (width and width > 1 and _are_cells(value, height, width)):
            if not (height or width):
                raise Unreadable(
                    "a flat list of cells could be any size; "
                    "give it `height` and `width`, or use --size HEIGHTxWIDTH"
                )
            value = [value]
    rows = _from_cells([_cells(row, options) for row in value], options)
    if len(rows) == 1 and (height or width) and height != 1:
        flat = rows[0]
        side = max(width or -(-len(flat) // (height or 1)), 1)
        return [flat[start : start + side] for start in range(0, len(flat), side)]
    return rows


def _are_cells(texts: list[str], height: int | None, width: int) -> bool:
    """Whether texts are the cells of a flat board, rather than its rows."""
    numbers = len(texts) == width * (height or 0) and None not in map(as_number, texts)
    return numbers or all(len(text) <= 1 for text in texts)


def parse_list(text: str) -> list[Any]:
    """The items of pasted text such as `["AB", "BA"]` or `{{1, 2}, {2, 1}}`, in any quotes."""
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token in "[{":
            if len(stack) > MAX_NESTING:
                raise Unreadable(f"lists nest more than {MAX_NESTING} deep; flatten them")
            stack.append([])
        elif token in "]}":
            if len(stack) == 1:
                raise Unreadable(f"a {token!r} closes no list; remove it, or add its partner")
            finished = stack.pop()
            stack[-1].append(finished)
        elif token[0] in QUOTES:
            stack[-1].append(token.strip(QUOTES))
        else:
            stack[-1].append(
                as_number(token) if re.fullmatch(r"0|-?[1-9]\d{0,17}", token) else token
            )
    if len(stack) > 1:
        raise Unreadable("a list is never closed; add the missing bracket")
    return stack[0]


def _split(text: str, options: ReadOptions) -> list[Any]:
    if _PLAIN.fullmatch(text):
        return text.rstrip("/").split("/")
    text = _trimmed(text, options)
    if text.startswith(("[", "{")) and text.endswith(("]", "}")):
        items = parse_list(text)
        return items[0] if len(items) == 1 else items
    rows = _ROW_END.split(text.strip(QUOTES).rstrip("/;|"))
    words = re.split(r"[\s,]+", text)
    if len(rows) == 1 and all(len(word) > 1 and as_number(word) is None for word in words):
        return [word.strip(QUOTES) for word in words]
    return rows


def _trimmed(text: str, options: ReadOptions) -> str:
    return text.strip("\r\n") if " " in options.empty_code else text.strip()


def _cells(row: Any, options: ReadOptions) -> str | list[Any]:
    """A row as one text, or as a list where its cells stand apart."""
    if not isinstance(row, str):
        return row if isinstance(row, list) else [] if row is None else [row]
    if " " in options.empty_code or _PLAIN.fullmatch(row):
        return row
    row = row.strip().replace("…", "...").replace("–", "-")
    words = re.split(r"\s*,\s*|\s+", row.rstrip(","))
    apart = all(is_cell(word, options) for word in words)
    return words if len(words) > 1 and apart else row


def _from_cells(rows: list[Any], options: ReadOptions) -> list[Any]:
    if all(isinstance(row, str) for row in rows):
        return [row if row.isascii() else _encodable(row) for row in rows]
    if all(type(cell) is int and -2 < cell < 2**31 for row in rows for cell in row):
        return [list(row) for row in rows]
    meanings = [
        (options.empty_code, ("", *board.EMPTY_SYMBOLS), board.EMPTY),
        (options.wall_code, tuple(board.WALL_SYMBOLS), board.WALL),
        (options.slot_code, (), board.SLOT),
    ]
    numbers: dict[str, int] = {}
    symbols = {"": board.EMPTY_SYMBOLS[0]}
    for (codes, usual, number), symbol in zip(meanings, ".*?", strict=True):
        # Numeric codes are rewritten later, so a word stands in as the pack's own number.
        own = next((n for code in codes if (n := as_number(code)) is not None), number)
        numbers |= {word: own for word in (*usual, *codes) if as_number(word) is None}
        symbols |= {code: symbol for code in codes if len(code) > 1}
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
    word = "" if cell is None else str(cell).strip()
    return word.lower() if isinstance(cell, bool) else word


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
