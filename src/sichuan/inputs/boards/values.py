"""Numbers and lists, as people type them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from sichuan.schemas.board import BAD_SIZE
from sichuan.schemas.columns import as_text
from sichuan.schemas.results import Defect

MAX_NESTING = 64
# Unity cannot store a list of lists, so its games wrap each row, as in `[{"row": [1, 2]}, ...]`.
ROW_WRAPPERS = ("row", "line", "cols", "columns", "values", "items", "list", "array")
QUOTES = "\"'“”‘’„"
INVISIBLE = "\ufeff\u200b\x1a"
WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # which prints again as it was typed
INT32_LIMIT = 2**31  # cells and sides stay below it
_NUMBER = re.compile(r"[+\-−]?[0-9]{1,18}(\.0+)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]+[eE]\+?|[eE]\+)[0-9]{1,2}")  # as NumPy saves numbers
_SIZE = re.compile(r"[\[( ']*([0-9]{1,9})[ ']*[xX×*,; ][ ']*([0-9]{1,9})[\]) ']*")
_TOKEN = re.compile(rf"[\[\]{{}}]|[{QUOTES}][^{QUOTES}]*[{QUOTES}]|[^\s,;\[\]{{}}]+")


class BadValue(Exception):
    """A value that cannot be read. It costs only its own row."""

    def __init__(self, error: str, problem: str, advice: str, *cell: int) -> None:
        super().__init__(problem)
        self.defect = Defect(error, problem, advice, *cell)


def as_number(cell: object) -> int | None:
    if isinstance(cell, str):
        if _NUMBER.fullmatch(cell):
            return int(cell.replace("−", "-").partition(".")[0])
        return as_number(float(cell)) if _SCIENTIFIC.fullmatch(cell) else None
    if type(cell) is int or (isinstance(cell, float) and cell.is_integer()):
        return int(cell)
    return None


def as_plain_values(value: Any) -> Any:
    """A copy of lists, dicts and plain values, whatever sequences and arrays it was made of."""
    if type(value) in (int, str):
        return value
    if type(value) is list and set(map(type, value)) <= {int, str}:
        return value.copy()
    if isinstance(value, list | tuple | range):
        return list(map(as_plain_values, value))
    for method in ("tolist", "as_py", "to_numpy"):  # of arrays, Arrow's scalars and frames
        if hasattr(value, method):
            return as_plain_values(getattr(value, method)())
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): as_plain_values(item) for key, item in value.items()}
    return list(map(as_plain_values, value)) if isinstance(value, Iterator) else value


def unboxed(value: Any) -> Any:
    """R writes a single value as a list of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def as_side(value: object) -> int | None:
    """A stated height or width, which may be BAD_SIZE. None if none is stated."""
    if (value := unboxed(value)) is None:
        return None
    if type(value) is not int:
        text = unicodedata.normalize("NFKC", str(value)).translate(WITHOUT_INVISIBLE).strip()
        if text.lower() in ("", "nan"):
            return None
        value = as_number(text)
    if value is None or not 0 <= value < INT32_LIMIT:
        return BAD_SIZE
    return value


def as_size(value: object) -> tuple[int, int] | None:
    """Both sides from "8x12", "8,12" or [8, 12]. They may be BAD_SIZE. None if none is stated."""
    if value is None or not (text := str(value).strip()):
        return None
    match = _SIZE.fullmatch(unicodedata.normalize("NFKC", text))
    return (int(match[1]), int(match[2])) if match else (BAD_SIZE, BAD_SIZE)


def as_word(value: Any) -> str:
    """One spelling for 4, 4.0 and " 4". A null is empty."""
    text = (as_text(value) or "").strip()
    if (number := as_number(text)) is not None:
        return str(number)
    return "" if text.lower() in ("nan", "null") else text


def from_json_text(value: Any) -> Any:
    """A cell of a table may hold a list or an object, as JSON. Any other value stays."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            return msgspec.json.decode(value)
    return value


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
        else:
            stack[-1].append(_item(token))
    if len(stack) > 1:
        raise _bad_list("a list is never closed", "add the missing bracket")
    return stack[0]


def _item(token: str) -> int | str:
    if token[0] in QUOTES:
        return token.strip(QUOTES)
    return int(token) if PLAIN_INTEGER.fullmatch(token) else token


def _bad_list(problem: str, advice: str) -> BadValue:
    return BadValue("bad_character", problem, advice)
