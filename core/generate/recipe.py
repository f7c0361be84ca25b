"""What boards to make. This needs no compiled code."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, SLOT
from sichuan.schemas.columns import NUMBERS
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import Gates, SolveOptions
from sichuan.schemas.rules import Rules, is_wide

_DIGITS = 10


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What is asked of generated boards."""

    template: NDArray[
        np.int32
    ]  # one board. Tiles go to its SLOT cells, or else to any that are empty.
    pairs: int
    walls: int = 0
    kinds: int
    solvable: Fraction | None = None  # the share of solvable boards, or None for plain shuffles
    seed: int = 0
    rules: Rules = field(default_factory=Rules)
    gates: Gates = field(default_factory=Gates)
    unique: bool = False

    @cached_property
    def open_cells(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.template == (SLOT if SLOT in self.template else EMPTY))

    @property
    def is_gated(self) -> bool:
        return self.gates.min_waves is not None or self.gates.max_opening_moves is not None

    @property
    def is_numbered(self) -> bool:
        return self.kinds > LETTERS + _DIGITS

    @property
    def schema(self) -> pa.Schema:
        board = NUMBERS if self.is_numbered else pa.list_(pa.string())
        return pa.schema([("id", pa.int64()), ("board", board)])

    def check(self) -> None:
        """Refuse what arithmetic alone rules out."""
        pairs, gates, room = self.pairs, self.gates, len(self.open_cells)
        most_kinds = MAX_KINDS if is_wide(self.rules) else LETTERS
        has_waves = self.rules.gravity == "none" and self.kinds == pairs <= LETTERS
        needed = 2 * pairs + self.walls
        if needed > room:
            raise UsageError(
                f"{pairs} pairs and {self.walls} walls need {needed} cells, but the board has "
                f"{room}; lower --pairs or --walls, or raise --size"
            )
        if self.kinds > most_kinds:
            raise UsageError(
                f"these rules allow {most_kinds} kinds of tile, not {self.kinds}; "
                "lower --pairs or --kinds, or use --rules classic"
            )
        if self.kinds > pairs:
            raise UsageError(f"{pairs} pairs cannot have {self.kinds} kinds; lower --kinds")
        if self.rules.copies == 2 and self.kinds != pairs:
            raise UsageError(
                f"with two copies of each tile, {pairs} pairs are {pairs} kinds; "
                "leave out --kinds, or use --copies any"
            )
        if gates.min_waves is not None and not has_waves:
            raise UsageError(
                "only letters in pairs, without gravity, have waves; leave out --min-waves"
            )
        if (gates.min_waves or 0) > pairs:
            raise UsageError(f"{pairs} pairs take at most {pairs} waves; lower --min-waves")
        if gates.max_opening_moves == 0 and self.solvable:
            raise UsageError("a solvable board has an opening move; raise --max-opening-moves")


@dataclass(frozen=True)
class Combination:
    """One setting of a sweep: `count` boards of a recipe, and how they are to be solved."""

    recipe: Recipe
    count: int
    options: SolveOptions
    values: dict[str, bool | int | float | str]  # of the keys that the sweep varies
