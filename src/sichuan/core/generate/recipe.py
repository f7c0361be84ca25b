"""What boards to make. This needs no compiled code."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, ROCK, SLOT
from sichuan.schemas.columns import NUMBERS
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import Gates, SolveOptions
from sichuan.schemas.rules import Rules, is_monotone, is_wide
from sichuan.schemas.rules.shifts import cycle_of, map_size

_DIGITS = 10


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What is asked of generated boards."""

    # One board. Tiles go to its SLOT cells, or else to any that are empty.
    template: NDArray[np.int32]
    ice: tuple[str, ...] = ()  # its rows of "0" and "1", if any cell is frozen
    pairs: int  # with any pinned tiles
    walls: int = 0
    kinds: int  # the most that any board has
    counts: tuple[int, ...] = ()  # the tiles of each kind, unless they are spread evenly
    # If tiles are pinned: each cell's kind among the `faces`, counting from 1, or else 0.
    pins: tuple[int, ...] = ()
    faces: tuple[int, ...] = ()  # the number of each kind, the pinned ones first
    solvable: Fraction | None = None  # the share of solvable boards, or None for plain shuffles
    is_shuffled: bool = False  # solvable boards are the shuffles that are so, and are not built
    seed: int = 0
    rules: Rules = field(default_factory=Rules)
    gates: Gates = field(default_factory=Gates)
    unique: bool = False
    as_numbers: bool = False  # even where letters would do
    first_id: int = 0
    # These run evenly from the first board to the last of `count`.
    kinds_ramp: tuple[int, int] | None = None
    win_rates: tuple[float, float] | None = None
    count: int = 1

    def along(self, ramp: tuple[float, float], ids: NDArray[np.int64]) -> NDArray[np.float64]:
        """The value of a ramp at each of these boards."""
        first, last = ramp
        return first + (last - first) * (ids - self.first_id) / max(self.count - 1, 1)

    def kinds_of(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """How many kinds each of these boards has."""
        ramp = self.kinds_ramp or (self.kinds, self.kinds)
        return np.rint(self.along(ramp, ids)).astype(np.int64)

    @cached_property
    def open_cells(self) -> NDArray[np.intp]:
        """The numbers of the cells that tiles and walls are dealt to."""
        target = SLOT if SLOT in self.template else EMPTY
        return np.flatnonzero(self.template == target)

    @cached_property
    def dealt(self) -> int:
        """How many tiles a board is dealt."""
        return 2 * self.pairs - int(np.count_nonzero(self.pins))

    def quotas(self, kinds: int) -> NDArray[np.intp]:
        """How many tiles of each kind are dealt beside the pinned ones."""
        pinned = np.bincount(self.pins, minlength=kinds + 1)[1:]
        if self.counts:
            return self.counts - pinned
        totals = pinned + pinned % 2
        for _ in range(self.pairs - totals.sum() // 2):
            totals[totals.argmin()] += 2
        return totals - pinned

    @property
    def has_rocks(self) -> bool:
        return ROCK in self.template

    @property
    def is_gated(self) -> bool:
        return self.gates.min_waves is not None or self.gates.max_opening_moves is not None

    @property
    def is_numbered(self) -> bool:
        return self.as_numbers or self.kinds > LETTERS + _DIGITS

    @property
    def schema(self) -> pa.Schema:
        board = NUMBERS if self.is_numbered else pa.list_(pa.string())
        columns = [("id", pa.int64()), ("board", board)]
        if self.ice:
            columns.append(("ice", pa.list_(pa.string())))
        if self.win_rates:
            columns += [("target", pa.float64()), ("win_rate", pa.float64())]
        return pa.schema(columns)

    def check(self) -> None:
        """Refuse what arithmetic alone rules out."""
        self._check_size()
        self._check_kinds()
        self._check_pins()
        self._check_gates()
        self._check_win_rates()

    def _check_size(self) -> None:
        pairs = self.pairs
        room = len(self.open_cells)
        needed = self.dealt + self.walls
        if needed > room:
            raise UsageError(
                f"{pairs} pairs and {self.walls} walls need {needed} cells, but the board has "
                f"{room}; lower --pairs or --walls, or raise --size"
            )
        arrows = map_size(cycle_of(self.rules.gravity))
        if arrows is not None and arrows != self.template.shape:
            sizes = "{} x {}, but the board {} x {}".format(*arrows, *self.template.shape)
            raise UsageError(f"the map of arrows is {sizes}; correct one")

    def _most_kinds(self) -> int:
        if not is_wide(self.rules):
            return LETTERS
        return MAX_KINDS - 1 if self.has_rocks else MAX_KINDS

    def _check_kinds(self) -> None:
        pairs = self.pairs
        most_kinds = self._most_kinds()
        fewest_kinds = min(self.kinds_ramp) if self.kinds_ramp else self.kinds
        if self.rules.group and self.rules.copies == 2:
            raise UsageError("a group of dealt pairs has more than two tiles; use --copies any")
        if self.kinds > most_kinds:
            raise UsageError(
                f"these rules allow {most_kinds} kinds of tile, not {self.kinds}; "
                "lower --pairs or --kinds, or use --rules classic"
            )
        if self.kinds > pairs:
            raise UsageError(f"{pairs} pairs cannot have {self.kinds} kinds; lower --kinds")
        if self.rules.copies == 2 and fewest_kinds != pairs:
            raise UsageError(
                f"with two copies of each tile, {pairs} pairs are {pairs} kinds; "
                "leave out --kinds, or use --copies any"
            )

    def _check_pins(self) -> None:
        if not self.pins:
            return
        pinned = np.bincount(self.pins)[1:]
        spare_pairs = self.pairs - int(((pinned + 1) // 2).sum())
        if spare_pairs < 0:
            raise UsageError(
                f"the pinned tiles need {self.pairs - spare_pairs} pairs; raise --pairs"
            )
        fewest, most = len(pinned), min(len(pinned) + spare_pairs, len(self.faces))
        if not all(fewest <= kinds <= most for kinds in self.kinds_ramp or [self.kinds]):
            raise UsageError(f"the pinned tiles allow {fewest} to {most} kinds; change --kinds")

    def _check_gates(self) -> None:
        pairs = self.pairs
        gates = self.gates
        has_waves = is_monotone(self.rules) and self.kinds == pairs and pairs <= LETTERS
        if gates.min_waves is not None and not has_waves:
            raise UsageError(
                "only letters in pairs, where nothing shifts, have waves; leave out --min-waves"
            )
        if (gates.min_waves or 0) > pairs:
            raise UsageError(f"{pairs} pairs take at most {pairs} waves; lower --min-waves")
        if gates.max_opening_moves == 0 and self.solvable:
            raise UsageError("a solvable board has an opening move; raise --max-opening-moves")

    def _check_win_rates(self) -> None:
        if not self.win_rates:
            return
        if self.solvable != 1 or self.is_shuffled:
            raise UsageError("--win-rate makes only solvable boards; leave out --solvable")
        if min(self.win_rates) < 1 and is_monotone(self.rules) and self.rules.copies == 2:
            raise UsageError(
                "with two tiles of each kind and no shift, every play of a solvable board wins, "
                "so no win rate is nearer than 100%; use --rules classic, or --gravity"
            )


@dataclass(frozen=True)
class Combination:
    """One setting of a sweep: the boards of a recipe, and how they are to be solved."""

    recipe: Recipe
    options: SolveOptions
    values: dict[str, bool | int | float | str]  # of the keys that the sweep varies
