"""Dealing boards, each again and again until it is as asked."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids, as_numbers, as_text, likeness
from sichuan.core.boards.position import new_position
from sichuan.core.generate import dealer
from sichuan.core.generate.recipe import Recipe
from sichuan.core.native.memory import blank
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.board import EMPTY, LETTERS, SLOT
from sichuan.schemas.columns import numbers
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import IMPOSSIBLE

Indices = NDArray[np.int64]
_BATCH_CELLS = 1 << 21
_NATURAL_ATTEMPTS = 32  # shuffles that may come out impossible by themselves, before a knot is tied
_CHECK_STEPS = 2000


class BoardGenerator:
    """Deals the boards of a recipe, each as often as it takes to fit."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._seen = recipe, set[bytes]()
        self._position = new_position(replace(recipe.rules, copies="any"))
        self._deck = blank(dealer.DECK)
        deck, template, cells = self._deck, recipe.template, recipe.open_cells
        for name in ("seed", "pairs", "walls", "kinds"):
            deck[name] = getattr(recipe, name)
        (deck["height"], deck["width"]), deck["open_count"] = template.shape, len(cells)
        deck["open_cells"][: len(cells)] = cells
        deck["template"][: template.size] = np.where(template == SLOT, EMPTY, template).ravel()
        self._batch = max(1, _BATCH_CELLS // template.size)
        # Enough attempts for a board that one deal in some thousands gives, in a few seconds.
        self._most_attempts = max(
            8,
            min(
                50_000,
                20_000_000 // (template.size + recipe.pairs**2 * (3 if recipe.is_gated else 1)),
            ),
        )

    def batches(self, start: int, stop: int) -> Iterator[Grids]:
        """The boards of these ids. Batches start small, so a hopeless request fails soon."""
        size = min(max(start, 1), self._batch)
        while start < stop:
            indices = np.arange(start, min(start + size, stop), dtype=np.int64)
            yield self._make(indices)
            start, size = start + len(indices), min(8 * size, self._batch)

    def tables(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        """The same in the recipe's `schema`."""
        recipe = self._recipe
        for grids in self.batches(start, stop):
            if recipe.kinds > LETTERS and not recipe.is_numbered:
                grids[grids > LETTERS] += LETTERS  # to the digits, so that case is no matter
            ids = pa.array(np.arange(start, start := start + len(grids)), pa.int64())
            boards = (as_numbers if recipe.is_numbered else as_text)(grids)
            yield pa.record_batch([ids, boards], schema=recipe.schema)

    def _make(self, indices: Indices) -> Grids:
        boards, attempts = self._first_fit(indices, np.zeros_like(indices))
        for at in range(len(indices) if self._recipe.unique else 0):
            while (key := likeness(boards[at], self._recipe.rules)) in self._seen:
                one = slice(at, at + 1)
                boards[one], attempts[one] = self._first_fit(indices[one], attempts[one] + 1)
                if attempts[at] > min(self._most_attempts, 2000):
                    raise UsageError(
                        f"only about {len(self._seen):,} different boards of this sort could be "
                        "found; lower --count, or leave out --unique"
                    )
            self._seen.add(key)
        return boards

    def _first_fit(self, indices: Indices, attempts: Indices) -> tuple[Grids, Indices]:
        """For each index, its first board from the given attempt on that fits, and that attempt."""
        boards, fits = self._deal(indices, attempts)
        pending, attempts, width = np.flatnonzero(~fits), attempts.copy(), 1
        while len(pending):
            if attempts[pending].max() >= self._most_attempts:
                raise self._refusal(indices[pending[0]])
            tried = (attempts[pending, None] + np.arange(1, width + 1)).ravel()
            grids, fits = self._deal(np.repeat(indices[pending], width), tried)
            found = fits.reshape(-1, width).any(axis=1)
            chosen = np.arange(len(pending)) * width + np.where(
                found, fits.reshape(-1, width).argmax(axis=1), width - 1
            )
            boards[pending], attempts[pending] = grids[chosen], tried[chosen]
            pending = pending[~found]
            width = max(1, min(2 * width, self._batch // max(len(pending), 1)))
        return boards, attempts

    def _wants_solvable(self, indices: Indices) -> NDArray[np.bool_]:
        """Spread evenly, so that any first part of the boards has the share too."""
        share = (self._recipe.solvable or Fraction(0)).limit_denominator(10**6)
        return indices * share.numerator % share.denominator < share.numerator

    def _deal(self, indices: Indices, attempts: Indices) -> tuple[Grids, NDArray[np.bool_]]:
        recipe, solvable = self._recipe, self._wants_solvable(indices)
        grids = np.empty((len(indices), *recipe.template.shape), np.int32)
        fits = np.empty(len(indices), np.bool_)
        ways = np.where(solvable, self._solvable_ways(attempts), self._other_ways(attempts))
        dealer.deal(self._deck, self._position, indices, attempts, ways, grids, fits)
        impossible = ~solvable & (recipe.solvable is not None)
        checked = np.flatnonzero(fits & (impossible | recipe.is_gated))
        if len(checked):
            options = SolveOptions(replace(recipe.rules, budget=_CHECK_STEPS))
            results = solve_boards(as_numbers(grids[checked]), options)
            passes = numbers(results["waves"]) >= (recipe.gates.min_waves or -1)
            if recipe.gates.max_opening_moves is not None:
                passes &= numbers(results["opening_moves"]) <= recipe.gates.max_opening_moves
            is_impossible = results["status"].indices.to_numpy() == IMPOSSIBLE
            fits[checked] = np.where(impossible[checked], is_impossible, passes)
        return grids, fits

    def _solvable_ways(self, attempts: Indices) -> Indices:
        recipe = self._recipe
        crowded = 2 * recipe.pairs > 0.8 * (len(recipe.open_cells) - recipe.walls)
        if crowded or recipe.rules.gravity != "none":
            return np.full_like(attempts, dealer.PEEL)
        first = dealer.DEEP if recipe.is_gated else dealer.BACKWARDS
        return np.where(attempts % 4 == 3, dealer.PEEL, first)

    def _other_ways(self, attempts: Indices) -> Indices:
        recipe = self._recipe
        may_knot = recipe.solvable is not None and recipe.pairs > 1 and not recipe.template.any()
        return np.where(may_knot & (attempts >= _NATURAL_ATTEMPTS), dealer.KNOT, dealer.SHUFFLE)

    def _refusal(self, index: int) -> UsageError:
        recipe = self._recipe
        if recipe.solvable is not None and not self._wants_solvable(np.array([index]))[0]:
            sort, fix = "impossible", "add pairs or walls, or use --solvable all or any"
        elif recipe.is_gated:
            sort, fix = "hard enough", "relax --min-waves or --max-opening-moves, or add pairs"
        else:
            sort, fix = "solvable", "use fewer walls or pairs, or a larger board"
        return UsageError(f"none of {self._most_attempts:,} deals came out {sort}; {fix}")
