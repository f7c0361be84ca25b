"""What a cell can hold, and one board as a Python value."""

import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

MAX_SIDE = 128
MAX_KINDS = 255
MAX_STORED = 1 << 20  # characters or cells of one stored board, with all its punctuation
BAD_SIZE = -1  # a height or width that is stated, but is no whole number

# A cell as a number. A positive number is a tile of that kind, and 1 is `A`.
EMPTY = 0
WALL = -1
SLOT = -2  # a cell of a layout that a tile is dealt to
UNUSABLE = -(2**31)  # a null, a word or too large a number in a grid of numbers

EMPTY_SYMBOLS = ".-_"
WALL_SYMBOLS = "*#"
SLOT_SYMBOL = "?"
SYMBOLS = {EMPTY: EMPTY_SYMBOLS[0], WALL: WALL_SYMBOLS[0], SLOT: SLOT_SYMBOL}
TILE_SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits
LETTERS = 26
# The printable ASCII that people put between cells and round rows.
PUNCTUATION = " \"',;|\\[]{}"

Cell = tuple[int, int]
# A board as it is stored: rows of text, rows joined in one text, or rows of numbers.
StoredBoard = list[str] | str | list[list[int]] | None


def legend(case_sensitive: bool) -> dict[str, int]:
    """The number that each symbol of a text board stands for."""
    tiles = {symbol: kind for kind, symbol in enumerate(TILE_SYMBOLS, 1)}
    if not case_sensitive:
        tiles |= {symbol: tiles[symbol.upper()] for symbol in string.ascii_lowercase}
    return tiles | dict.fromkeys(EMPTY_SYMBOLS, EMPTY) | dict.fromkeys(WALL_SYMBOLS, WALL)


_LEGENDS = {flag: legend(flag) | {SLOT_SYMBOL: SLOT} for flag in (False, True)}
_ROW_END = re.compile(r"\r\n|[/\r\n]")


def split_rows(text: str) -> list[str]:
    """The rows of a board that is stored as one text."""
    return _ROW_END.split(text.rstrip("/\r\n"))


def cell_name(cell: Cell) -> str:
    """A cell as messages name it, counting from 1."""
    return f"row {cell[0] + 1}, column {cell[1] + 1}"


def label(kind: int, numbered: bool) -> str:
    """A kind of tile as its board spells it."""
    return str(kind) if numbered else TILE_SYMBOLS[kind - 1]


@dataclass(frozen=True)
class Board:
    """A well-formed grid of cells, for the code that looks at one board at a time."""

    rows: tuple[tuple[int, ...], ...]
    numbered: bool = False  # its tiles are spelled as numbers, not as letters and digits

    @classmethod
    def parse(cls, stored: StoredBoard, case_sensitive: bool = False) -> Self:
        """A stored board that is known to hold only legal cells."""
        rows = split_rows(stored) if isinstance(stored, str) else stored or []
        number = _LEGENDS[case_sensitive].__getitem__
        cells = (tuple(map(number, row) if isinstance(row, str) else row) for row in rows)
        return cls(tuple(cells), numbered=not isinstance(rows[0], str))

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def __getitem__(self, cell: Cell) -> int:
        return self.rows[cell[0]][cell[1]]

    def cells(self) -> Iterator[tuple[Cell, int]]:
        """Every cell with what it holds, in reading order."""
        return (((r, c), held) for r, row in enumerate(self.rows) for c, held in enumerate(row))

    def tiles(self) -> dict[int, list[Cell]]:
        """The cells of each kind, in the order of the kinds."""
        found: dict[int, list[Cell]] = {}
        for r, row in enumerate(self.rows):
            for c, kind in enumerate(row):
                if kind > 0:
                    found.setdefault(kind, []).append((r, c))
        return dict(sorted(found.items()))

    def edited(self, changes: Mapping[Cell, int]) -> Self:
        rows = list(self.rows)
        for (r, c), held in changes.items():
            rows[r] = (*rows[r][:c], held, *rows[r][c + 1 :])
        return type(self)(tuple(rows), self.numbered)

    def symbol(self, held: int) -> str:
        if held > 0:
            return label(held, self.numbered)
        return SYMBOLS[held]

    def symbols(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(self.symbol, row)) for row in self.rows)

    def is_lettered(self) -> bool:
        """Whether every tile has a letter, so that an order can be spelled."""
        return max(map(max, self.rows)) <= (LETTERS if self.numbered else 2 * LETTERS)


def letter_in_both_cases(stored: StoredBoard) -> str | None:
    """A letter that a text board holds in upper and in lower case."""
    symbols = {symbol for row in stored or () if isinstance(row, str) for symbol in row}
    return next((s for s in string.ascii_uppercase if s in symbols and s.lower() in symbols), None)


def picture(stored: StoredBoard, case_sensitive: bool = True) -> tuple[tuple[str, ...], ...]:
    """The symbols of any stored board, however broken."""
    rows = split_rows(stored) if isinstance(stored, str) else stored or []

    def symbol(held: str | int | None) -> str:
        if isinstance(held, str):
            meaning = _LEGENDS[case_sensitive].get(held)
            return held if meaning is None else SYMBOLS.get(meaning) or label(meaning, False)
        return "!" if held is None or held == UNUSABLE else SYMBOLS.get(held, str(held))

    return tuple(tuple(map(symbol, row or ())) for row in rows)
