"""From the flags of `generate` to a recipe, and from that to a file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.core.generate.recipe import Recipe
from sichuan.levels.shapes import counts_of, grid_of, kinds_of, misshapen, slots_of
from sichuan.levels.spelling import Spelling
from sichuan.levels.writing import Writer
from sichuan.readers.arrow.boards import boards_of
from sichuan.readers.arrow.doubts import find_doubts
from sichuan.readers.arrow.forms import plain
from sichuan.readers.arrow.kept_columns import column_of
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, MAX_SIDE, SLOT, Board
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.level import Finding, PackLevel
from sichuan.schemas.options import RULE_ROLES, DealOptions, Gates, Profile, ProfileByPath
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules


@dataclass(frozen=True)
class Shape:
    """The level that boards are dealt to."""

    level: PackLevel
    board: Board
    is_adapted: bool

    @property
    def rule_fields(self) -> dict[str, Any]:
        """Those that give it its rules, which its boards must have too."""
        level = self.level
        return {level.roles[r]: level.value(r) for r in RULE_ROLES if level.value(r) is not None}


def shape_for(asked: DealOptions, profile_for: ProfileByPath) -> Shape | None:
    """A designer's layout: its walls, rocks and empty cells stay, and the rest are slots."""
    if not (name := asked.layout):
        return None
    from sichuan.levels.pack import read_shape  # a producer of deals needs no Numba

    pack = read_shape(name, profile_for)
    level = pack.levels[pack.pick(asked.id, name)]
    level.defect = level.defect or _zeros_in_doubt(level)
    if not (board := grid_of(level)) or max(board.height, board.width) > MAX_SIDE:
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
    """Any tile marks a slot here, under whatever rules."""
    boards = plain(boards_of([level.rows]))
    options, any_tile = replace(level.profile.read, case_sensitive=False), Rules(copies="any")
    doubts = find_doubts(
        boards, boards, replace(options, empty_code=()), BoardRules.of(any_tile, 1)
    )
    return doubts and Defect.from_json(doubts[0].as_py())


def recipe_for(asked: DealOptions, profile: Profile, shape: Shape | None) -> Recipe:
    template = np.array(shape.board.rows if shape else np.zeros(asked.size or (10, 10)), np.int32)
    walls = (0 if shape else 6) if asked.walls is None else asked.walls
    slots = slots_of(shape.board) if shape else 0
    if slots % 2 and not (asked.pairs or walls):
        raise UsageError(
            f"{asked.layout}: its {slots} slots cannot be filled with pairs; add or remove one"
        )
    rules = shape.level.rules if shape and shape.rule_fields else profile.solve.rules
    pairs = asked.pairs or max((slots - walls) // 2, 0) or LETTERS
    kinds, counts = asked.kinds or profile.gates.kinds, tuple[int, ...]()
    if shape and not kinds and rules.copies != 2 and 2 * pairs == slots:
        if isinstance(found := counts_of(shape.level, slots), Finding):
            raise InputError(f"{shape.level.where}: {found.message}; {found.help}")
        counts, kinds = found, len(found) or min(kinds_of(shape.level), pairs)
    kinds = kinds or (pairs if rules.copies == 2 else min(-(-pairs // 2), MAX_KINDS))
    is_lettered = shape and shape.is_adapted and not shape.board.numbered
    recipe = Recipe(
        template=template,
        ice=tuple(shape.board.ice_rows() or ()) if shape else (),
        pairs=pairs,
        walls=walls,
        kinds=max(kinds) if isinstance(kinds, tuple) else kinds,
        counts=counts,
        solvable=asked.share,
        seed=profile.solve.seed,
        rules=rules,
        gates=Gates() if asked.share is None else profile.gates,
        unique=asked.unique,
        as_numbers=bool(profile.read.adapter and not is_lettered),
        first_id=asked.first_id,
        kinds_ramp=kinds if isinstance(kinds, tuple) else None,
        win_rates=asked.win_rate,
        count=asked.count or 0,
    )
    recipe.check()
    return recipe


def write_boards(
    writer: Writer, spelling: Spelling, shape: Shape | None, advance: Callable[[int], None]
) -> list[int]:
    """Return the ids of the boards that missed their win rate."""
    from sichuan.core.generate.targets import make_tables

    recipe, misses = spelling.recipe, list[int]()
    own = shape.rule_fields if shape else {}
    ice = shape.level.roles.get("ice", "ice") if shape else "ice"
    writer.require_room_for([ice, *own] if recipe.ice else list(own))

    def with_fields(table: pa.RecordBatch) -> pa.RecordBatch:
        table = table.rename_columns(
            [ice if name == "ice" else name for name in table.schema.names]
        )
        for name, value in own.items():
            table = table.append_column(
                name, column_of([value]).take(np.zeros(len(table), np.intp))
            )
        return table

    def tables() -> Iterator[pa.RecordBatch]:
        for table in make_tables(recipe, misses):
            yield with_fields(spelling.of(table))
            advance(len(table))

    writer.write_tables(with_fields(pa.RecordBatch.from_pylist([], recipe.schema)).schema, tables())
    return misses
