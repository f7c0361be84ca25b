"""Cells that stand apart, as letters, numbers, blanks, truths or names, to the rows of a board."""

import functools
import itertools
import string
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sichuan.inputs.boards.legend import Legend
from sichuan.inputs.boards.values import INT32_LIMIT, INVISIBLE, BadValue, as_number
from sichuan.schemas import board
from sichuan.schemas.board import EMPTY, SLOT, WALL, Rows, cell_name
from sichuan.schemas.results import Defect

TRUTHS = {"true": SLOT, "false": EMPTY}
_LETTERS = frozenset(string.ascii_letters + board.EMPTY_SYMBOLS + board.WALL_SYMBOLS)
_SYMBOLS = _LETTERS | {*string.digits, board.SLOT_SYMBOL}
_MOST_QUOTED = 40  # characters

Grid = list[list[str]]


class Parsed(NamedTuple):
    """A board's rows, or why it has none."""

    rows: Rows
    defect: Defect | None = None
    names: Sequence[str] | None = None  # of its kinds from 1 on, under --named-tiles
    has_blanks: bool = False  # each 0 of its rows stands for a cell that was left blank


def from_cells(rows: list[Any], legend: Legend) -> Parsed:
    """Each row is one text, or a list of cells."""
    if all(isinstance(row, str) for row in rows):
        return Parsed(list(map(_encodable, rows)))
    cells = list(itertools.chain.from_iterable(rows))
    types = set(map(type, cells))
    if types <= {int} and max(map(abs, cells), default=0) < INT32_LIMIT:
        return Parsed([list(row) for row in rows])
    if types == {str} and set(cells) <= _LETTERS:
        return Parsed(["".join(row) for row in rows])
    return _from_words([list(map(_word, row)) for row in rows], legend)


def _from_words(grid: Grid, legend: Legend) -> Parsed:
    words = set(itertools.chain.from_iterable(grid))
    values = {word: number for word in words if (number := as_number(word)) is not None}
    numbers = _numbers_of_words(legend)
    if words & TRUTHS.keys() and words <= {*TRUTHS, ""}:
        numbers = {word: legend.any_number_for(held) for word, held in TRUTHS.items()} | numbers
        return Parsed([[numbers[word] for word in row] for row in grid])
    others = words - values.keys() - numbers.keys()
    names = None
    if legend.takes_names and others - _SYMBOLS:
        tiles = {word for word, value in values.items() if (legend.meaning_of(value) or 0) > 0}
        names = sorted(others - {board.SLOT_SYMBOL} | tiles)
        values |= _numbers_for(names, legend)
    else:
        _refuse_names(grid, others)
        if _is_text(others, values):
            return Parsed([_as_text(row, legend) for row in grid])
    numbers = numbers | {word: value for word, value in values.items() if abs(value) < INT32_LIMIT}
    rows = [[numbers.get(word, board.UNUSABLE) for word in row] for row in grid]
    has_blanks = 0 not in values.values() and any(0 in row for row in rows)
    return Parsed(rows, None, names, has_blanks)


def _numbers_for(names: list[str], legend: Legend) -> dict[str, int]:
    if coded := [number for number in legend.numbers if 0 < number <= len(names)]:
        problem = f"its tiles have names, so the code {coded[0]} cannot be told from a kind"
        raise BadValue("ambiguous_cell", problem, "write a word or a symbol for that code")
    slot = {board.SLOT_SYMBOL: legend.any_number_for(SLOT)}
    return slot | {name: kind for kind, name in enumerate(names, 1)}


def _refuse_names(grid: Grid, others: set[str]) -> None:
    """A single symbol is left to the core, as it would be in a row of text."""
    if not (names := {word for word in others if len(word) > 1}):
        return
    cells = ((r, c) for r, row in enumerate(grid) for c, word in enumerate(row) if word in names)
    row, column = next(cells)
    problem = f"{cell_name((row, column))} holds {grid[row][column][:_MOST_QUOTED]!r}"
    advice = "write one letter or number, or add --named-tiles if that is the name of a kind"
    raise BadValue("bad_character", problem, advice)


def _is_text(letters: set[str], values: dict[str, int]) -> bool:
    """Digits among letters are tiles, as in text. Any other number makes a grid of numbers."""
    return not values or (bool(letters) and all(0 <= value <= 9 for value in values.values()))


@functools.cache
def _numbers_of_words(legend: Legend) -> dict[str, int]:
    """The number that stands in for each blank, symbol or word in a grid of numbers."""
    standard = dict.fromkeys(["", *board.EMPTY_SYMBOLS], EMPTY)
    standard |= dict.fromkeys(board.WALL_SYMBOLS, WALL)
    meanings = (standard | legend.codes).items()
    return {w: legend.any_number_for(held) for w, held in meanings if as_number(w) is None}


def _as_text(words: Iterable[str], legend: Legend) -> str:
    def symbol(word: str) -> str:
        if len(word) == 1 and word.isascii():
            return word
        if not word or word in legend.codes:
            return legend.symbol_for(legend.codes.get(word, EMPTY))
        return word

    return _encodable("".join(map(symbol, words)))


def _word(cell: object) -> str:
    word = "" if cell is None else str(cell).strip().strip(INVISIBLE)
    return word.lower() if word.lower() in TRUTHS else word


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
