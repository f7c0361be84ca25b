"""Making a board that random play wins about as often as is asked.

Each round plays some new deals and some variations of the best board so far, first a few times and
then the best of them more often. A board's rate is at last measured by plays that had no part in
choosing it.
"""

import itertools
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids
from sichuan.core.generate.generator import CHECK_STEPS, BoardGenerator
from sichuan.core.generate.recipe import Recipe
from sichuan.core.native.runtime import usable_cores
from sichuan.schemas.columns import numbers
from sichuan.schemas.options import SolveOptions

log = logging.getLogger(__name__)

TOLERANCE = 0.05
FINAL_PLAYS = 2000  # for a standard error of 0.011 at most
_NEAR = 0.015
_HEATS = (24, 24), (6, 128), (1, 1000)  # so many boards get so many plays
_ROUNDS, _IDLE_ROUNDS = 200, 25
_CLIMBS = 5  # a board that only seemed near is the start of another
_MISSES_NAMED = 5


class _Candidate(NamedTuple):
    """A solvable board, and its estimated win rate."""

    distance: float  # from the target, which breaks ties by effort
    rate: float
    grid: Grids


def make_tables(recipe: Recipe, misses: list[int] | None = None) -> Iterator[pa.RecordBatch]:
    """All the boards of a recipe. Those that miss their target are reported, and listed by id."""
    generator, misses = BoardGenerator(recipe), [] if misses is None else misses
    if not recipe.win_rates:
        yield from generator.tables(0, recipe.count)
        return
    ids = range(recipe.first_id, recipe.first_id + recipe.count)
    pool = ThreadPoolExecutor(usable_cores())
    try:
        for first in ids[::1024]:
            climbs = (_Climb(recipe, own) for own in range(first, min(first + 1024, ids.stop)))
            for climb in pool.map(_Climb.run, climbs):
                while recipe.unique and not generator.is_new(climb.grid):
                    if climb.run().runs > 20:
                        raise generator.too_few_different()
                if abs(climb.rate - climb.target) > TOLERANCE:
                    _report(climb, misses)
                figures = pa.array([round(climb.target, 6)]), pa.array([climb.rate])
                yield generator.table(climb.id, climb.grid[None], *figures)
    finally:
        pool.shutdown(cancel_futures=True)


def _report(climb: "_Climb", misses: list[int]) -> None:
    misses.append(climb.id)
    if len(misses) <= _MISSES_NAMED:
        fix = "more kinds" if climb.rate > climb.target else "fewer kinds"
        words = "board %d: the nearest to a win rate of %.2f is %.2f; try %s, or another target"
        log.warning(words, climb.id, climb.target, climb.rate, fix)


class _Climb:
    """The search for one board. It depends on the recipe and the board's id alone."""

    grid: Grids
    rate: float

    def __init__(self, recipe: Recipe, board_id: int) -> None:
        assert recipe.win_rates
        self.id, self.runs, ids = board_id, 0, np.array([board_id])
        self.target = float(recipe.along(recipe.win_rates, ids)[0])
        self._recipe = replace(recipe, kinds_ramp=(int(recipe.kinds_of(ids)[0]),) * 2)
        self._random = np.random.PCG64([recipe.seed, board_id])

    def run(self) -> "_Climb":
        self.runs += 1
        generator, best = BoardGenerator(self._recipe), None
        for _ in range(_CLIMBS):
            best = self._climb(generator, best)
            self.grid = best.grid if best else self._deals(generator, 1)[0]
            (distance,), (self.rate,) = self._play(generator, self.grid[None], FINAL_PLAYS)
            was_lucky = best and abs(best.rate - self.target) < TOLERANCE
            if abs(self.rate - self.target) <= 2 * _NEAR or not was_lucky:
                break
            best = _Candidate(distance, self.rate, self.grid)
        return self

    def _climb(self, generator: BoardGenerator, best: _Candidate | None) -> _Candidate | None:
        idle = 0
        for _ in range(_ROUNDS):
            grids = self._deals(generator, _HEATS[0][0] // (4 if best else 1))
            if best:
                varied = (self._varied(best.grid) for _ in range(_HEATS[0][0] - len(grids)))
                grids = np.stack([*grids, *varied])
            found = self._winner(generator, grids, best)
            best, idle = (found, 0) if found else (best, idle + 1)
            if idle == _IDLE_ROUNDS or (best and abs(best.rate - self.target) <= _NEAR):
                break
        return best

    def _deals(self, generator: BoardGenerator, count: int) -> Grids:
        """Boards that are built to be solvable."""
        indices = np.array([self._draw() >> 24 for _ in range(count)])
        return generator.first_fit(indices, np.zeros_like(indices))[0]

    def _varied(self, grid: Grids) -> Grids:
        cells, tiles = grid.flatten(), np.flatnonzero(grid > 0)
        for _ in range(1 + self._draw() % 4):
            a, b = (tiles[self._draw() % len(tiles)] for _ in range(2))
            cells[a], cells[b] = cells[b], cells[a]
        return cells.reshape(grid.shape)

    def _winner(
        self, generator: BoardGenerator, grids: Grids, best: _Candidate | None
    ) -> _Candidate | None:
        """The nearest of some boards, if it is nearer than the best so far."""
        for (_, plays), (kept, _) in itertools.pairwise([*_HEATS, (1, 0)]):
            distances, rates = self._play(generator, grids, plays)
            order = np.argsort(distances, kind="stable")[:kept]
            grids = grids[order]
            leader = _Candidate(distances[order[0]], rates[order[0]], grids[0])
            if leader.distance >= (best.distance + 1 / plays**0.5 / 4 if best else np.inf):
                return None
        return None if best and leader.distance >= best.distance else leader

    def _play(
        self, generator: BoardGenerator, grids: Grids, plays: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rules = replace(self._recipe.rules, budget=CHECK_STEPS)
        results = generator.solve(grids, SolveOptions(rules, plays, self._draw()))
        rates, effort = numbers(results["win_rate"]), numbers(results["effort"])
        miss = rates - self.target
        # Where nearly all plays win, or nearly none, only effort tells the harder board.
        hardness = effort / (effort + 4 * self._recipe.pairs)
        slope = np.where(miss > 0, 1 - hardness, hardness) * (abs(miss) > 2 * TOLERANCE)
        fits = generator.pass_gates(results) & results["solvable"].fill_null(False).to_numpy(False)
        return np.where(fits, abs(miss) + slope, np.inf), rates

    def _draw(self) -> int:
        return int(self._random.random_raw()) >> 1
