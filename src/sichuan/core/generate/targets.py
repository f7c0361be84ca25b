"""Making a board that random play wins about as often as is asked.

Each round plays some new deals and some variations of the best board so far, first a few times and
then the best of them more often. A board's rate is at last measured by plays that had no part in
choosing it.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids
from sichuan.core.generate.generator import CHECK_STEPS, BoardGenerator
from sichuan.core.generate.recipe import Recipe
from sichuan.core.solvers.limit import in_threads
from sichuan.schemas.board import EMPTY
from sichuan.schemas.columns import numbers
from sichuan.schemas.options import SolveOptions

log = logging.getLogger(__name__)

TOLERANCE = 0.05
FINAL_PLAYS = 2000  # for a standard error of 0.011 at most
_NEAR = 0.015  # a climb ends when its estimate is this near to the target
_BOARDS_PER_ROUND = 24
_NEW_DEALS = 6  # among those, once there is a best board to vary
_MOST_SWAPS = 4  # in one variation
_ROUNDS = 200
_IDLE_ROUNDS = 25  # in a row without a better board, after which a climb ends
_CLIMBS = 5  # a board that only seemed near is the start of another
_MOST_RUNS = 20  # to find a board that is unlike those before it
_CLIMBS_AHEAD = 64  # for each core, since some take far longer than others
_MISSES_NAMED = 5


class _Stage(NamedTuple):
    """One stage of a round: each board gets so many plays, and so many of the best go on."""

    plays: int
    kept: int


_STAGES = _Stage(plays=24, kept=6), _Stage(plays=128, kept=1), _Stage(plays=1000, kept=1)


class _Candidate(NamedTuple):
    """A solvable board, and its estimated win rate."""

    distance: float  # of the rate from the target; far from it, effort counts too
    rate: float
    grid: Grids


def make_tables(recipe: Recipe, misses: list[int] | None = None) -> Iterator[pa.RecordBatch]:
    """All the boards of a recipe. Those that miss their target are reported, and listed by id."""
    generator = BoardGenerator(recipe)
    if recipe.win_rates:
        yield from _tables_at_targets(generator, [] if misses is None else misses)
    elif recipe.unique:  # each board depends on all those before it
        yield from generator.tables(0, recipe.count)
    else:
        spans = generator.spans(0, recipe.count)
        yield from in_threads(lambda span: BoardGenerator(recipe).table_of(span), spans)


def _tables_at_targets(generator: BoardGenerator, misses: list[int]) -> Iterator[pa.RecordBatch]:
    recipe = generator.recipe
    ids = range(recipe.first_id, recipe.first_id + recipe.count)
    climbs = (_Climb(recipe, board_id) for board_id in ids)
    for climb in in_threads(_Climb.run, climbs, _CLIMBS_AHEAD):
        while recipe.unique and not generator.is_new(*generator.hashes(climb.grid[None])):
            climb.run()
            if climb.runs > _MOST_RUNS:
                raise generator.too_few_different()
        if abs(climb.rate - climb.target) > TOLERANCE:
            _report(climb, misses)
        figures = pa.array([round(climb.target, 6)]), pa.array([climb.rate])
        yield generator.table(climb.id, climb.grid[None], *figures)


def _report(climb: "_Climb", misses: list[int]) -> None:
    misses.append(climb.id)
    if len(misses) <= _MISSES_NAMED:
        fix = "more kinds" if climb.rate > climb.target else "fewer kinds"
        words = "board %d: the nearest to a win rate of %.2f is %.2f; try %s, or another target"
        log.warning(words, climb.id, climb.target, climb.rate, fix)


class _Climb:
    """The hill climb to one board. It depends on the recipe and the board's id alone."""

    grid: Grids
    rate: float

    def __init__(self, recipe: Recipe, board_id: int) -> None:
        assert recipe.win_rates
        self.id = board_id
        self.runs = 0
        ids = np.array([board_id])
        self.target = float(recipe.along(recipe.win_rates, ids)[0])
        kinds = int(recipe.kinds_of(ids)[0])
        self._recipe = replace(recipe, kinds_ramp=(kinds, kinds))
        self._generator = BoardGenerator(self._recipe)
        self._random = np.random.PCG64([recipe.seed, board_id])

    def run(self) -> "_Climb":
        """Find a `grid`, and measure its `rate`. Another run finds another."""
        self.runs += 1
        best = None
        for _ in range(_CLIMBS):
            best = self._climb(best)
            self.grid = best.grid if best else self._deals(1)[0]
            (distance,), (self.rate,) = self._play(self.grid[None], FINAL_PLAYS)
            seemed_near = best is not None and abs(best.rate - self.target) < TOLERANCE
            is_near = abs(self.rate - self.target) <= 2 * _NEAR
            if is_near or not seemed_near:
                break
            best = _Candidate(distance, self.rate, self.grid)
        return self

    def _climb(self, best: _Candidate | None) -> _Candidate | None:
        idle = 0
        for _ in range(_ROUNDS):
            better = self._winner(self._entrants(best), best)
            best = better or best
            idle = 0 if better else idle + 1
            is_near = best is not None and abs(best.rate - self.target) <= _NEAR
            if is_near or idle == _IDLE_ROUNDS:
                break
        return best

    def _entrants(self, best: _Candidate | None) -> Grids:
        """The boards of one round."""
        if best is None:
            return self._deals(_BOARDS_PER_ROUND)
        deals = self._deals(_NEW_DEALS)
        variations = [self._varied(best.grid) for _ in range(_BOARDS_PER_ROUND - _NEW_DEALS)]
        return np.stack([*deals, *variations])

    def _deals(self, count: int) -> Grids:
        """Boards that are built to be solvable."""
        indices = np.array([self._draw() >> 24 for _ in range(count)])
        grids, _ = self._generator.first_fit(indices, np.zeros_like(indices))
        return grids

    def _varied(self, grid: Grids) -> Grids:
        cells = grid.flatten()
        tiles = np.flatnonzero((grid > EMPTY) & (self._recipe.template <= EMPTY))  # not pinned
        for _ in range(1 + self._draw() % _MOST_SWAPS):
            a, b = (tiles[self._draw() % len(tiles)] for _ in range(2))
            cells[a], cells[b] = cells[b], cells[a]
        return cells.reshape(grid.shape)

    def _winner(self, grids: Grids, best: _Candidate | None) -> _Candidate | None:
        """The nearest of some boards, if it is nearer than the best so far."""
        to_beat = best.distance if best else np.inf
        for plays, kept in _STAGES:
            distances, rates = self._play(grids, plays)
            order = np.argsort(distances, kind="stable")[:kept]
            grids = grids[order]
            leader = _Candidate(distances[order[0]], rates[order[0]], grids[0])
            room_for_luck = 0.25 / plays**0.5  # half of the largest standard error
            if leader.distance >= to_beat + room_for_luck:
                return None
        return None if leader.distance >= to_beat else leader

    def _play(self, grids: Grids, plays: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each board's distance from the target, which is infinite if it is unfit, and its rate."""
        rules = replace(self._recipe.rules, budget=CHECK_STEPS)
        results = self._generator.solve(grids, SolveOptions(rules, plays, self._draw()))
        rates = numbers(results["win_rate"])
        effort = numbers(results["effort"])
        miss = rates - self.target
        # Where nearly all plays win, or nearly none, only effort tells the harder board.
        hardness = effort / (effort + 4 * self._recipe.pairs)
        penalty = np.where(miss > 0, 1 - hardness, hardness)
        is_far = abs(miss) > 2 * TOLERANCE
        distances = abs(miss) + np.where(is_far, penalty, 0)
        solvable = results["solvable"].fill_null(False).to_numpy(zero_copy_only=False)
        return np.where(self._generator.pass_gates(results) & solvable, distances, np.inf), rates

    def _draw(self) -> int:
        return int(self._random.random_raw()) >> 1
