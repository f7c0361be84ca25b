"""Spelling generated boards so that they read back as they are, under the same legend flags.

A cell keeps its standard spelling, unless the legend gives that another meaning.
"""

import itertools
import string
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from sichuan.core.generate.recipe import Recipe
from sichuan.inputs.boards.arrow.forms import in_plain_types
from sichuan.inputs.boards.arrow.legends import renumbered, translated
from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.schemas.board import (
    EMPTY,
    FEWEST_FOR_A_ZERO_KIND,
    LETTERS,
    ROCK,
    SYMBOLS,
    WALL,
    ZERO_TILE,
    members,
)
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.rules import is_wide

_NOUNS = {EMPTY: ("empty cells", "empty"), WALL: ("walls", "wall"), ROCK: ("rocks", "rock")}


class Spelling:
    """How the boards of a recipe are written. They are numbers if the letters do not suffice."""

    def __init__(self, recipe: Recipe, read: ReadOptions) -> None:
        legend = legend_of(read)
        symbols = None if recipe.is_numbered else _symbols(recipe, legend)
        self.recipe = replace(recipe, as_numbers=True) if symbols is None else recipe
        self._symbols = symbols or {}
        self._numbers = _numbers(recipe, legend) if symbols is None else {}
        writes_zeros = symbols is None and legend.zero_is_empty and EMPTY not in self._numbers
        is_large = recipe.template.size >= FEWEST_FOR_A_ZERO_KIND
        self.has_empty_zeros = writes_zeros and is_large and EMPTY in _non_tiles(recipe)

    def tables(self, misses: list[int] | None = None) -> Iterator[pa.RecordBatch]:
        """All the boards. The ids of those that miss their win rate are added to `misses`."""
        from sichuan.core.generate.targets import make_tables  # a producer of deals needs no Numba

        return map(self._spelled, make_tables(self.recipe, misses))

    def _spelled(self, table: pa.RecordBatch) -> pa.RecordBatch:
        if not (self._symbols or self._numbers):
            return table
        index = table.schema.get_field_index("board")
        boards = renumbered(
            translated(in_plain_types(table["board"]), self._symbols), self._numbers
        )
        return table.set_column(index, "board", boards.cast(table["board"].type))


def _non_tiles(recipe: Recipe) -> list[int]:
    """Which of empty cells, walls and rocks the recipe's boards may hold."""
    has_empty = EMPTY in recipe.template or recipe.dealt + recipe.walls < len(recipe.open_cells)
    holds = {
        EMPTY: has_empty,
        WALL: recipe.walls > 0 or WALL in recipe.template,
        ROCK: recipe.has_rocks,
    }
    return [held for held, is_there in holds.items() if is_there]


def _grouped(recipe: Recipe) -> set[str]:
    return {tile.upper() for group in recipe.rules.group for tile in members(group)}


def _symbols(recipe: Recipe, legend: Legend) -> dict[int, str] | None:
    """The changes to text, for `str.translate`, or None if there are too few symbols."""
    changes = _tile_symbols(recipe, legend)
    if changes is None:
        return None
    for held in _non_tiles(recipe):
        symbol = legend.symbol_for(held)
        if legend.symbols.get(symbol, held) != held:  # it would read back as something else
            return None
        changes[SYMBOLS[held]] = symbol
    return {ord(old): new for old, new in changes.items() if old != new}


def _tile_symbols(recipe: Recipe, legend: Legend) -> dict[str, str] | None:
    """A free symbol for each tile whose usual one the legend has taken, if there are enough."""
    if recipe.pins:  # its kinds were chosen to suit the legend
        return {}
    alphabet = string.ascii_uppercase + (string.digits if is_wide(recipe.rules) else "")
    taken = [symbol for symbol in alphabet[: recipe.kinds] if symbol in legend.symbols]
    barred = {"0", *legend.symbols, *_grouped(recipe)}  # a 0 among few kinds would be a doubt
    free = [symbol for symbol in alphabet[recipe.kinds :] if symbol not in barred]
    return dict(zip(taken, free, strict=False)) if len(free) >= len(taken) else None


def _numbers(recipe: Recipe, legend: Legend) -> dict[int, int]:
    """The changes to numbers."""
    changes = _tile_numbers(recipe, legend)
    for held in _non_tiles(recipe):
        if held in legend.numbers or (held == EMPTY and legend.doubts_zero):
            if (number := legend.number_for(held)) is None:
                noun, flag = _NOUNS[held]
                raise UsageError(f"the code flags leave no number for {noun}; add --{flag}-code N")
            changes[held] = number
    return {old: new for old, new in changes.items() if old != new}


def _tile_numbers(recipe: Recipe, legend: Legend) -> dict[int, int]:
    """A free number for each tile whose usual one the legend has taken."""
    if recipe.pins:
        return {ZERO_TILE: 0} if ZERO_TILE in recipe.faces else {}
    taken = [kind for kind in range(1, recipe.kinds + 1) if kind in legend.numbers]
    barred = {*map(str, legend.numbers), *_grouped(recipe)}
    free = (kind for kind in itertools.count(recipe.kinds + 1) if str(kind) not in barred)
    changes = dict(zip(taken, free, strict=False))
    if not is_wide(recipe.rules) and max(changes.values(), default=0) > LETTERS:
        raise UsageError(
            f"the code flags leave fewer than {recipe.kinds} of the {LETTERS} tiles that these "
            "rules allow; lower --pairs, or use --rules classic"
        )
    return changes
