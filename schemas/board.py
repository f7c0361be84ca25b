"""What a cell can hold, and one board as a Python value."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

MAX_SIDE = 128
MAX_KINDS = 255
MAX_STORED = 1 << 20  # characters or cells of one stored board, with all its punctuation
BAD_SIZE = -1  # a height or width that is stated, but is no whole number

# A cell as a number. A positive number is a tile of that kind, and 1 is `A`.
EMPTY = 0
WALL = -1
SLOT = -2  # a cell of a layout that a tile is dealt to
ROCK = -3  # only where --rock-code is given
ZERO_TILE = 999_999_999  # the kind that --tile-code 0 makes of the number 0
UNUSABLE = -(2**31)  # a null, a word or too large a number in a grid of numbers

EMPTY_SYMBOLS = ".-_"
WALL_SYMBOLS = "*#"
SLOT_SYMBOL = "?"
ROCK_SYMBOL = "%"
SYMBOLS = {EMPTY: EMPTY_SYMBOLS[0], WALL: WALL_SYMBOLS[0], SLOT: SLOT_SYMBOL, ROCK: ROCK_SYMBOL}
TILE_SYMBOLS = string.ascii_uppercase + string.ascii_lowercase + string.digits
LETTERS = 26
FEWEST_FOR_A_ZERO_KIND = 16  # cells. On a smaller board, 0 is always taken to be empty.
# The printable ASCII that people put between cells and round rows.
PUNCTUATION = " \"',;|\\[]{}"

Size = tuple[int, int]  # a height and a width
Cell = tuple[int, int]
# A board as it is stored: rows of text, rows joined in one text, or rows of numbers.
Rows = list[str] | list[list[int]] | None
StoredBoard = Rows | str
AnyBoard = str | Sequence[str] | Sequence[Sequence[Any]]  # as a program may give one
Ice = list[str] | None  # rows of "0" and "1". One row or one column may hold all the cells.
VACATED = "v"  # in the ice that the core is given: this cell is empty, but is no hole


def legend(case_sensitive: bool, rocks: bool = False) -> dict[str, int]:
    """The number that each symbol of a text board stands for."""
    tiles = {symbol: kind for kind, symbol in enumerate(TILE_SYMBOLS, 1)}
    if not case_sensitive:
        tiles |= {symbol: tiles[symbol.upper()] for symbol in string.ascii_lowercase}
    others = dict.fromkeys(EMPTY_SYMBOLS, EMPTY) | dict.fromkeys(WALL_SYMBOLS, WALL)
    return tiles | others | ({ROCK_SYMBOL: ROCK} if rocks else {})


_LEGENDS = {flag: legend(flag, rocks=True) | {SLOT_SYMBOL: SLOT} for flag in (False, True)}
_ROW_END = re.compile(r"\r\n|[/\r\n]")


def split_rows(text: str) -> list[str]:
    """The rows of a board that is stored as one text."""
    return _ROW_END.split(text.rstrip("/\r\n"))


def _rows_of(stored: StoredBoard) -> list[str] | list[list[int]]:
    if isinstance(stored, str):
        return split_rows(stored)
    return stored or []


def cell_name(cell: Cell) -> str:
    """A cell as messages name it, counting from 1."""
    return f"row {cell[0] + 1}, column {cell[1] + 1}"


def label(kind: int, numbered: bool) -> str:
    """A kind of tile as its board spells it."""
    if not numbered:
        return TILE_SYMBOLS[kind - 1]
    return "0" if kind == ZERO_TILE else str(kind)


def kind_of(tile: str, numbered: bool, case_sensitive: bool) -> int:
    """The reverse of `label`. It is EMPTY for what spells no tile."""
    if numbered and tile.isdigit():
        return int(tile) or ZERO_TILE
    return _LEGENDS[case_sensitive].get(tile, EMPTY)


def members(group: str) -> list[str]:
    """The tiles of a `--group`: the words between its commas, or else its characters."""
    return group.replace(",", " ").split() if "," in group or " " in group else list(group)


def group_kinds(groups: Sequence[str], numbered: bool, case_sensitive: bool) -> dict[int, int]:
    """The kind that each tile of a group counts as, which is the lowest of the group."""
    kinds: dict[int, int] = {}
    for group in groups:
        faces = {kind_of(tile, numbered, case_sensitive) for tile in members(group)} - {EMPTY}
        # If case is ignored, the groups `AB` and `aC` share a tile, and so become one.
        joined = {kinds.get(face) for face in faces}
        faces |= {face for face, kind in kinds.items() if kind in joined}
        kinds |= {face: min(faces) for face in faces}
    return kinds


@dataclass(frozen=True)
class Board:
    """A well-formed grid of cells, for the code that looks at one board at a time."""

    rows: tuple[tuple[int, ...], ...]
    numbered: bool = False  # its tiles are spelled as numbers, not as letters and digits
    ice: frozenset[Cell] = frozenset()  # the tiles that are frozen
    groups: tuple[tuple[int, int], ...] = ()  # tiles that count as another kind, and that kind
    moves: int = 0  # how many have been made
    idle_ice: frozenset[Cell] = frozenset()  # cells that were given ice, but hold no tile
    opening: tuple[tuple[int, ...], ...] = ()  # its rows before any tile left, once one has
    names: tuple[str, ...] = ()  # of its kinds from 1 on, where the pack has its own

    @classmethod
    def parse(
        cls,
        stored: StoredBoard,
        case_sensitive: bool = False,
        groups: Sequence[str] = (),
        ice: Ice = None,
    ) -> Self:
        """A stored board that is known to hold only legal cells, and to fit its ice."""
        rows = _rows_of(stored)
        number = _LEGENDS[case_sensitive].__getitem__
        cells = tuple(tuple(map(number, row) if isinstance(row, str) else row) for row in rows)
        numbered = not isinstance(rows[0], str)
        iced = {divmod(i, len(rows[0])) for i, cell in enumerate("".join(ice or ())) if cell == "1"}
        frozen = frozenset((r, c) for r, c in iced if cells[r][c] not in (EMPTY, WALL, ROCK))
        kinds = group_kinds(groups, numbered, case_sensitive)
        return cls(cells, numbered, frozen, tuple(kinds.items()), idle_ice=frozenset(iced - frozen))

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def __getitem__(self, cell: Cell) -> int:
        return self.rows[cell[0]][cell[1]]

    def is_hole(self, cell: Cell) -> bool:
        """Whether a cell was empty on the opening board."""
        row, column = cell
        return (self.opening or self.rows)[row][column] == EMPTY

    def cells(self) -> Iterator[tuple[Cell, int]]:
        """Every cell with what it holds, in reading order."""
        return (((r, c), held) for r, row in enumerate(self.rows) for c, held in enumerate(row))

    def kinds(self) -> tuple[tuple[int, ...], ...]:
        """The rows, with all the tiles of a group as one kind."""
        if not (kinds := dict(self.groups)):
            return self.rows
        return tuple(tuple(kinds.get(held, held) for held in row) for row in self.rows)

    def tiles(self) -> dict[int, list[Cell]]:
        """The cells of each kind, in the order of the kinds."""
        found: dict[int, list[Cell]] = {}
        for r, row in enumerate(self.kinds()):
            for c, kind in enumerate(row):
                if kind > 0:
                    found.setdefault(kind, []).append((r, c))
        return dict(sorted(found.items()))

    def unpaired_tiles(self, copies: int | str) -> dict[str, list[Cell]]:
        """The cells of each kind that cannot be paired up, by its name."""
        return {
            self.symbol(kind): cells
            for kind, cells in self.tiles().items()
            if len(cells) % 2 or (copies == 2 and len(cells) > 2)
        }

    def ice_rows(self) -> Ice:
        if not self.ice:
            return None
        return [
            "".join("1" if (r, c) in self.ice else "0" for c in range(self.width))
            for r in range(self.height)
        ]

    def edited(self, changes: Mapping[Cell, int]) -> Self:
        rows = list(self.rows)
        for (r, c), held in changes.items():
            rows[r] = (*rows[r][:c], held, *rows[r][c + 1 :])
        return replace(self, rows=tuple(rows))

    def without(self, cells: Iterable[Cell]) -> Self:
        """Remove some tiles, and thaw those beside them."""
        gone = dict.fromkeys(cells, EMPTY)
        near = {
            (r + i, c + j) for r, c in gone for i, j in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
        }
        return replace(self.edited(gone), ice=self.ice - near, opening=self.opening or self.rows)

    def symbol(self, held: int) -> str:
        if 0 < held <= len(self.names):
            return self.names[held - 1]
        if held > 0:
            return label(held, self.numbered)
        return SYMBOLS[held]

    def symbols(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(self.symbol, row)) for row in self.rows)

    def is_lettered(self) -> bool:
        """Whether every tile has a letter, so that an order can be spelled."""
        return max(map(max, self.kinds())) <= (LETTERS if self.numbered else 2 * LETTERS)


def letter_in_both_cases(stored: StoredBoard) -> str | None:
    """A letter that a text board holds in upper and in lower case."""
    symbols = {symbol for row in stored or () if isinstance(row, str) for symbol in row}
    return next((s for s in string.ascii_uppercase if s in symbols and s.lower() in symbols), None)


def in_a_sentence(names: Sequence[str], most: int = 12) -> str:
    """Some tiles as a sentence names them."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def picture(stored: StoredBoard, case_sensitive: bool = True) -> tuple[tuple[str, ...], ...]:
    """The symbols of any stored board, however broken."""
    meanings = _LEGENDS[case_sensitive]

    def symbol(cell: str | int | None) -> str:
        if cell is None or cell == UNUSABLE:
            return "!"
        if not isinstance(cell, str):
            return _symbol(cell, numbered=True)
        return _symbol(meanings[cell], numbered=False) if cell in meanings else cell

    return tuple(tuple(map(symbol, row or ())) for row in _rows_of(stored))


def _symbol(held: int, numbered: bool) -> str:
    return SYMBOLS.get(held) or label(held, numbered)


def ice_fits(rows: Any, cells: Any, height: Any, board_cells: Any) -> Any:
    """Ice may have the rows of its board, or hold all the cells in one row or in one column.

    The arguments are numbers, or arrays of them.
    """
    return (cells == board_cells) & ((rows == height) | (rows == 1) | (rows == cells))
