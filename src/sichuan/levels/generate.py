"""From the flags of `generate` to a recipe, and from that to a file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.generate.recipe import Recipe
from sichuan.levels.shapes import (
    counts_of,
    ice_for_recipe,
    kinds_of,
    misshapen,
    rectangle_of,
    slots_of,
)
from sichuan.levels.spelling import Spelling
from sichuan.readers.arrow.boards import board_column_of
from sichuan.readers.arrow.doubts import find_doubts
from sichuan.readers.arrow.forms import in_plain_types
from sichuan.readers.arrow.kept_columns import column_of
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, MAX_SIDE, SLOT, Board
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.level import Finding, PackLevel
from sichuan.schemas.options import RULE_ROLES, DealOptions, Gates, Profile, ProfileByPath
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules

if TYPE_CHECKING:
    from sichuan.levels.writing import Writer

_DEFAULT_SIZE = (10, 10)
_DEFAULT_WALLS = 6


@dataclass(frozen=True)
class Shape:
    """The level that boards are dealt to."""

    level: PackLevel
    board: Board
    is_adapted: bool  # an --adapter read it

    @property
    def rule_fields(self) -> dict[str, Any]:
        """The fields that give the level its rules, which its boards must have too."""
        level = self.level
        return {
            level.roles[role]: level.value(role)
            for role in RULE_ROLES
            if level.value(role) is not None
        }


def shape_for(asked: DealOptions, profile_for: ProfileByPath) -> Shape | None:
    """A designer's layout: its walls, rocks and empty cells stay, and the rest are slots."""
    if not (name := asked.layout):
        return None
    from sichuan.levels.pack import read_shape  # a producer of deals needs no Numba

    pack = read_shape(name, profile_for)
    level = pack.levels[pack.pick(asked.id, name)]
    level.defect = level.defect or _zeros_in_doubt(level)
    board = rectangle_of(level)
    if not board or max(board.height, board.width) > MAX_SIDE:
        raise InputError(
            f"{level.where}: a layout is a rectangle of up to {MAX_SIDE} x {MAX_SIDE} "
            "with '?' for slots, '.' for empty and '*' for walls; "
            "name other symbols with --slot-code, --empty-code or --wall-code"
        )
    if defect := level.defect or misshapen(level, board):
        raise InputError(f"{level.where}: {defect.message}")
    tiles = [cell for cell, held in board.cells() if held > EMPTY]
    return Shape(level, board.edited(dict.fromkeys(tiles, SLOT)), bool(level.profile.read.adapter))


def _zeros_in_doubt(level: PackLevel) -> Defect | None:
    """Whether a 0 might mean an empty cell. Any tile marks a slot, so tiles need not pair up."""
    boards = in_plain_types(board_column_of([level.rows]))
    options = replace(level.profile.read, case_sensitive=False, empty_code=())
    doubts = find_doubts(boards, boards, options, BoardRules.of(Rules(copies="any"), 1))
    return Defect.from_json(doubts[0].as_py()) if doubts else None


def recipe_for(asked: DealOptions, profile: Profile, shape: Shape | None) -> Recipe:
    walls = _walls(asked, shape)
    pairs = asked.pairs or _default_pairs(asked, shape, walls)
    rules = shape.level.rules if shape and shape.rule_fields else profile.solve.rules
    kinds = asked.kinds or profile.gates.kinds
    counts: tuple[int, ...] = ()
    if not kinds:
        kinds, counts = _default_kinds(shape, pairs, rules)
    recipe = Recipe(
        template=_template(asked, shape),
        ice=ice_for_recipe(shape.board) if shape else (),
        pairs=pairs,
        walls=walls,
        kinds=max(kinds) if isinstance(kinds, tuple) else kinds,
        counts=counts,
        solvable=asked.share,
        seed=profile.solve.seed,
        rules=rules,
        gates=Gates() if asked.share is None else profile.gates,
        unique=asked.unique,
        as_numbers=_adapter_needs_numbers(profile, shape),
        first_id=asked.first_id,
        kinds_ramp=kinds if isinstance(kinds, tuple) else None,
        win_rates=asked.win_rate,
        count=asked.count or 0,
    )
    recipe.check()
    return recipe


def _template(asked: DealOptions, shape: Shape | None) -> NDArray[np.int32]:
    if shape:
        return np.array(shape.board.rows, np.int32)
    return np.zeros(asked.size or _DEFAULT_SIZE, np.int32)


def _walls(asked: DealOptions, shape: Shape | None) -> int:
    if asked.walls is not None:
        return asked.walls
    return 0 if shape else _DEFAULT_WALLS


def _default_pairs(asked: DealOptions, shape: Shape | None, walls: int) -> int:
    """As many as fill the slots that the walls leave, or else one for each letter."""
    slots = slots_of(shape.board) if shape else 0
    if slots % 2 and not walls:
        raise UsageError(
            f"{asked.layout}: its {slots} slots cannot be filled with pairs; add or remove one"
        )
    pairs = (slots - walls) // 2
    return pairs if pairs > 0 else LETTERS


def _default_kinds(shape: Shape | None, pairs: int, rules: Rules) -> tuple[int, tuple[int, ...]]:
    """The number of kinds, and the tiles of each if the layout gives them."""
    if rules.copies == 2:
        return pairs, ()
    with_four_of_each = min(math.ceil(pairs / 2), MAX_KINDS)
    if not shape or slots_of(shape.board) != 2 * pairs:
        return with_four_of_each, ()
    counts = counts_of(shape.level, 2 * pairs)
    if isinstance(counts, Finding):
        raise InputError(f"{shape.level.where}: {counts.message}; {counts.help}")
    if counts:
        return len(counts), counts
    return min(kinds_of(shape.level), pairs) or with_four_of_each, ()


def _adapter_needs_numbers(profile: Profile, shape: Shape | None) -> bool:
    """An adapter is given numbers, unless it read the layout as letters."""
    if shape and shape.is_adapted and not shape.board.numbered:
        return False
    return bool(profile.read.adapter)


def write_boards(
    writer: "Writer", spelling: Spelling, shape: Shape | None, advance: Callable[[int], None]
) -> list[int]:
    """Make and write the boards. Return the ids of those that missed their win rate."""
    from sichuan.core.generate.targets import make_tables

    recipe = spelling.recipe
    rule_fields = shape.rule_fields if shape else {}
    ice_field = shape.level.roles.get("ice", "ice") if shape else "ice"
    writer.require_room_for([ice_field, *rule_fields] if recipe.ice else list(rule_fields))
    misses: list[int] = []

    def tables() -> Iterator[pa.RecordBatch]:
        for table in make_tables(recipe, misses):
            yield _with_fields(spelling.of(table), ice_field, rule_fields)
            advance(len(table))

    no_rows = pa.RecordBatch.from_pylist([], recipe.schema)
    writer.write_tables(_with_fields(no_rows, ice_field, rule_fields).schema, tables())
    return misses


def _with_fields(
    table: pa.RecordBatch, ice_field: str, rule_fields: dict[str, Any]
) -> pa.RecordBatch:
    """The table with the layout's name for its ice, and the layout's rules in every row."""
    names = [ice_field if name == "ice" else name for name in table.schema.names]
    table = table.rename_columns(names)
    for name, value in rule_fields.items():
        repeated = column_of([value]).take(np.zeros(len(table), np.intp))
        table = table.append_column(name, repeated)
    return table
