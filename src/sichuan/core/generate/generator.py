"""Dealing boards, each again and again until it is as asked."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids, as_numbers, as_text, likeness
from sichuan.core.boards.position import POSITION
from sichuan.core.boards.programs import program_of
from sichuan.core.generate import dealer
from sichuan.core.generate.recipe import Recipe
from sichuan.core.native.memory import blank, workspace
from sichuan.core.solvers.batch import Columns, solve_alike
from sichuan.schemas.board import EMPTY, LETTERS, SLOT
from sichuan.schemas.columns import ROWS, numbers
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import IMPOSSIBLE
from sichuan.schemas.rules import is_monotone

Indices = NDArray[np.int64]
_BATCH_CELLS = 1 << 21
_NATURAL_ATTEMPTS = 32  # shuffles that may come out impossible by themselves, before a knot is tied
# An impossible board is kept if so many steps prove it, so these are part of what a seed means.
CHECK_STEPS, _SHIFTING_STEPS = 2000, 750


def _scan(shape: tuple[int, ...], gravity: str) -> Indices:
    """The order of the cells is part of what a seed means: it follows plain gravity."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    return {"up": cells[::-1], "left": cells.T[::-1], "right": cells.T}.get(gravity, cells).ravel()


class BoardGenerator:
    """Deals the boards of a recipe, each as often as it takes to fit."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._seen = recipe, set[bytes]()
        self._program = np.frombuffer(program_of(recipe.rules, rocks=True), np.uint8)
        self._deck = blank(dealer.DECK)
        deck, template, cells = self._deck, recipe.template, recipe.open_cells
        for name in ("seed", "pairs", "walls"):
            deck[name] = getattr(recipe, name)
        (deck["height"], deck["width"]), deck["open_count"] = template.shape, len(cells)
        deck["open_cells"][: len(cells)] = cells
        deck["template"][: template.size] = np.where(template == SLOT, EMPTY, template).ravel()
        deck["scan"][: template.size] = _scan(template.shape, recipe.rules.gravity)
        deck["ice"][: template.size] = list("".join(recipe.ice).encode()) or 0
        deck["kind_of"][: sum(recipe.counts) // 2] = [
            kind for kind, count in enumerate(recipe.counts, 1) for _ in range(count // 2)
        ]
        self._frozen = np.argwhere(deck["ice"][: template.size].reshape(template.shape) == ord("1"))
        self._batch = max(1, _BATCH_CELLS // template.size)
        # Enough attempts for a board that one deal in some thousands gives, in a few seconds.
        self._most_attempts = max(
            8,
            min(
                50_000,
                20_000_000 // (template.size + recipe.pairs**2 * (3 if recipe.is_gated else 1)),
            ),
        )

    def batches(self, start: int, stop: int, first_size: int = 1) -> Iterator[Grids]:
        """Some of the boards, counting from 0. Batches start small, to fail soon if at all."""
        size = min(max(start, first_size), self._batch)
        while start < stop:
            indices = np.arange(start, min(start + size, stop), dtype=np.int64)
            yield self._make(self.recipe.first_id + indices)
            start, size = start + len(indices), min(8 * size, self._batch)

    def tables(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        """The same in the recipe's `schema`."""
        for grids in self.batches(start, stop):
            yield self.table(self.recipe.first_id + start, grids)
            start += len(grids)

    def table(self, first_id: int, grids: Grids, *figures: pa.Array) -> pa.RecordBatch:
        recipe, ids = self.recipe, pa.array(first_id + np.arange(len(grids)), pa.int64())
        ice = [pa.repeat(list(recipe.ice), len(grids))] if recipe.ice else []
        return pa.record_batch([ids, self._spelled(grids), *ice, *figures], schema=recipe.schema)

    def _spelled(self, grids: Grids) -> pa.Array:
        if self.recipe.is_numbered:
            return as_numbers(grids)
        if self.recipe.kinds > LETTERS:  # on to the digits, so that case is no matter
            grids = np.where(grids > LETTERS, grids + LETTERS, grids)
        return as_text(grids)

    def solve(self, grids: Grids, options: SolveOptions) -> Columns:
        """The results of some of these boards."""
        recipe = self.recipe
        # Groups go by the symbols that are written.
        has_symbols = not (recipe.is_numbered or recipe.template.max() > EMPTY)
        is_spelled = recipe.rules.group and has_symbols
        boards = self._spelled(grids).view(ROWS) if is_spelled else as_numbers(grids)
        return solve_alike(boards, options, list(recipe.ice), recipe.has_rocks)

    def is_new(self, grid: Grids) -> bool:
        """Whether no board like this was asked about before."""
        before = len(self._seen)
        self._seen.add(likeness(grid, self.recipe.rules, list(map(tuple, self._frozen))))
        return len(self._seen) > before

    def too_few_different(self) -> UsageError:
        return UsageError(
            f"only about {len(self._seen):,} different boards of this sort could be found; "
            "lower --count, or leave out --unique"
        )

    def _make(self, indices: Indices) -> Grids:
        boards, attempts = self.first_fit(indices, np.zeros_like(indices))
        for at in range(len(indices) if self.recipe.unique else 0):
            while not self.is_new(boards[at]):
                one = slice(at, at + 1)
                boards[one], attempts[one] = self.first_fit(indices[one], attempts[one] + 1)
                if attempts[at] > min(self._most_attempts, 2000):
                    raise self.too_few_different()
        return boards

    def first_fit(self, indices: Indices, attempts: Indices) -> tuple[Grids, Indices]:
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
        share = (self.recipe.solvable or Fraction(0)).limit_denominator(10**6)
        return indices * share.numerator % share.denominator < share.numerator

    def _deal(self, indices: Indices, attempts: Indices) -> tuple[Grids, NDArray[np.bool_]]:
        recipe, solvable = self.recipe, self._wants_solvable(indices)
        grids = np.empty((len(indices), *recipe.template.shape), np.int32)
        fits = np.empty(len(indices), np.bool_)
        ways = np.where(solvable, self._solvable_ways(attempts), self._other_ways(attempts))
        asked = self._program, indices, attempts, ways, recipe.kinds_of(indices)
        dealer.deal(self._deck, workspace(POSITION), *asked, grids, fits)
        impossible = ~solvable & (recipe.solvable is not None)
        checked = np.flatnonzero(fits & (impossible | recipe.is_gated))
        if len(checked):
            steps = CHECK_STEPS if is_monotone(recipe.rules) else _SHIFTING_STEPS
            options = SolveOptions(replace(recipe.rules, budget=steps))
            passes = self.pass_gates(results := self.solve(grids[checked], options))
            is_impossible = results["status"].indices.to_numpy() == IMPOSSIBLE
            fits[checked] = np.where(impossible[checked], is_impossible, passes)
        return grids, fits

    def pass_gates(self, results: Columns) -> NDArray[np.bool_]:
        gates = self.recipe.gates
        passes = numbers(results["waves"]) >= (gates.min_waves or -1)
        if gates.max_opening_moves is not None:
            passes &= numbers(results["opening_moves"]) <= gates.max_opening_moves
        return passes

    def _solvable_ways(self, attempts: Indices) -> Indices:
        recipe = self.recipe
        crowded = 2 * recipe.pairs > 0.8 * (len(recipe.open_cells) - recipe.walls)
        if crowded or recipe.ice or not is_monotone(recipe.rules):
            return np.full_like(attempts, dealer.PEEL)
        first = dealer.DEEP if recipe.is_gated else dealer.BACKWARDS
        return np.where(attempts % 4 == 3, dealer.PEEL, first)

    def _other_ways(self, attempts: Indices) -> Indices:
        recipe = self.recipe
        may_knot = recipe.solvable is not None and recipe.pairs > 1 and not recipe.template.any()
        return np.where(may_knot & (attempts >= _NATURAL_ATTEMPTS), dealer.KNOT, dealer.SHUFFLE)

    def _refusal(self, index: int) -> UsageError:
        recipe = self.recipe
        if recipe.solvable is not None and not self._wants_solvable(np.array([index]))[0]:
            sort, fix = "impossible", "add pairs or walls, or use --solvable all or any"
        elif recipe.is_gated:
            sort, fix = "hard enough", "relax --min-waves or --max-opening-moves, or add pairs"
        else:
            sort, fix = "solvable", "use fewer walls or pairs, or a larger board"
        return UsageError(f"none of {self._most_attempts:,} deals came out {sort}; {fix}")
