"""From the flags of `generate` to a recipe, and from that to a file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sichuan.core.generate.recipe import Recipe
from sichuan.deals.spelling import Spelling
from sichuan.inputs.boards.arrow.boards import board_column_of
from sichuan.inputs.boards.arrow.doubts import find_doubts
from sichuan.inputs.boards.arrow.forms import in_plain_types
from sichuan.inputs.boards.arrow.kept_columns import column_of
from sichuan.inputs.boards.values import as_plain_values
from sichuan.packs.pins import most_kinds, on_layout, require_pairable, tiles_of
from sichuan.packs.shapes import counts_of, kinds_of, misshapen, rectangle_of, slots_of
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, MAX_SIDE, SLOT, Board
from sichuan.schemas.errors import InputError
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.level import PackLevel
from sichuan.schemas.options import RULE_ROLES, DealOptions, Gates, Profile, ProfileByPath
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules

if TYPE_CHECKING:
    from sichuan.packs.writing import Writer

_DEFAULT_SIZE = (10, 10)
_DEFAULT_WALLS = 6


@dataclass(frozen=True)
class Shape:
    """The level that boards are dealt to."""

    level: PackLevel
    board: Board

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
    if not (name := asked.layout):
        return None
    from sichuan.packs.pack import read_shape  # a producer of deals needs no Numba

    pack = read_shape(name, profile_for)
    return _shape_of(pack.levels[pack.pick(asked.id, name)])


def typed_shape(grid: Any, profile: Profile) -> Shape:
    from sichuan.packs.pack import typed_pack

    (level,) = typed_pack(as_plain_values(grid), profile).levels
    return _shape_of(replace(level, file="layout", place=1))


def _shape_of(level: PackLevel) -> Shape:
    """A designer's layout: if it has no slots, its tiles are taken for slots."""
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
    if not slots_of(board):
        tiles = [cell for cell, held in board.cells() if held > EMPTY]
        board = board.edited(dict.fromkeys(tiles, SLOT))
    return Shape(level, board)


def _zeros_in_doubt(level: PackLevel) -> Defect | None:
    """Whether a 0 might mean an empty cell. Any tile marks a slot, so tiles need not pair up."""
    boards = in_plain_types(board_column_of([level.rows]))
    options = replace(level.profile.read, case_sensitive=False, empty_code=())
    rules = BoardRules.of(Rules(copies="any"), 1)
    doubts = find_doubts(boards, boards, options, rules, is_settled=np.ones(1, np.bool_))
    return Defect.from_json(doubts[0].as_py()) if doubts else None


def recipe_for(asked: DealOptions, profile: Profile, shape: Shape | None) -> Recipe:
    usual_walls = 0 if shape else _DEFAULT_WALLS
    walls = usual_walls if asked.walls is None else asked.walls
    rules = shape.level.rules if shape and shape.rule_fields else profile.solve.rules
    pairs = asked.pairs or _default_pairs(shape, walls, rules)
    kinds = asked.kinds or profile.gates.kinds
    kinds, counts = (kinds, {}) if kinds else _default_kinds(shape, pairs, rules)
    cells = shape.board.rows if shape else np.zeros(asked.size or _DEFAULT_SIZE)
    recipe = Recipe(
        template=np.array(cells, np.int32),
        pairs=pairs,
        walls=walls,
        kinds=max(kinds) if isinstance(kinds, tuple) else kinds,
        solvable=asked.share,
        is_shuffled=asked.solvable == "shuffled",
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
    if shape:
        recipe = on_layout(recipe, shape.level, shape.board, counts)
    recipe.check()
    return recipe


def _default_pairs(shape: Shape | None, walls: int, rules: Rules) -> int:
    """As many as fill the slots that the walls leave, or else one for each letter."""
    if not shape:
        return LETTERS
    if not walls:
        require_pairable(shape.level, shape.board, rules)
    pairs = (tiles_of(shape.board) - walls) // 2
    return pairs if pairs > 0 else LETTERS


def _default_kinds(shape: Shape | None, pairs: int, rules: Rules) -> tuple[int, dict[int, int]]:
    """The number of kinds, and the tiles of each if the layout gives them."""
    if rules.copies == 2:
        return pairs, {}
    with_four_of_each = min(math.ceil(pairs / 2), MAX_KINDS)
    if not shape:
        return with_four_of_each, {}
    usual = max(with_four_of_each, len(shape.board.tiles()))
    most = most_kinds(shape.board, pairs)
    if tiles_of(shape.board) != 2 * pairs:
        return min(usual, most), {}
    if counts := counts_of(shape.level, 2 * pairs):
        return len(counts), counts
    return min(kinds_of(shape.level) or usual, most), {}


def _adapter_needs_numbers(profile: Profile, shape: Shape | None) -> bool:
    """An adapter is given numbers, unless it read the layout as letters."""
    if shape and shape.level.profile.read.adapter and not shape.board.numbered:
        return False
    return bool(profile.read.adapter)


def write_boards(
    writer: "Writer", spelling: Spelling, shape: Shape | None, advance: Callable[[int], None]
) -> list[int]:
    """Make and write the boards. Return the ids of those that missed their win rate."""
    recipe = spelling.recipe
    rule_fields = shape.rule_fields if shape else {}
    ice_field = shape.level.roles.get("ice", "ice") if shape else "ice"
    writer.require_room_for([ice_field, *rule_fields] if recipe.ice else list(rule_fields))
    fields = rule_fields | (writer.zero_is_empty if spelling.has_empty_zeros else {})
    misses: list[int] = []

    def tables() -> Iterator[pa.RecordBatch]:
        for table in spelling.tables(misses):
            yield with_fields(table, ice_field, fields)
            advance(len(table))

    no_rows = pa.RecordBatch.from_pylist([], recipe.schema)
    writer.write_tables(with_fields(no_rows, ice_field, fields).schema, tables())
    return misses


def with_fields(table: Any, ice_field: str, fields: dict[str, Any]) -> Any:
    """The table with the layout's name for its ice, and these fields in every row."""
    names = [ice_field if name == "ice" else name for name in table.schema.names]
    table = table.rename_columns(names)
    for name, value in fields.items():
        repeated = column_of([value]).take(np.zeros(len(table), np.intp))
        table = table.append_column(name, repeated)
    return table
