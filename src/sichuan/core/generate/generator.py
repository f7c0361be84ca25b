"""Dealing boards, each again and again until it is as asked."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids, as_numbers, as_strings
from sichuan.core.boards.hashes import grid_hashes
from sichuan.core.boards.position import POSITION
from sichuan.core.boards.programs import program_of
from sichuan.core.generate import dealer
from sichuan.core.generate.recipe import Recipe
from sichuan.core.native.jit import Struct
from sichuan.core.native.memory import blank, workspace
from sichuan.core.solvers.batch import ResultColumns, solve_alike
from sichuan.core.solvers.limit import thread_limit
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, SLOT
from sichuan.schemas.columns import ROWS, numbers
from sichuan.schemas.errors import UsageError
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Span
from sichuan.schemas.results import IMPOSSIBLE, SOLVED
from sichuan.schemas.rules import is_monotone, is_wide

Indices = NDArray[np.int64]
_BATCH_CELLS = 1 << 20
_NATURAL_ATTEMPTS = 32  # shuffles that may come out impossible by themselves, before a knot is tied
# An impossible board is kept if so many steps prove it, so these are part of what a seed means.
CHECK_STEPS, _SHIFTING_STEPS = 2000, 750
_SHUFFLE_STEPS = 2_000_000  # and a solvable shuffle if so many do
_STEPS_FOR_A_SHUFFLE = 8 * _SHUFFLE_STEPS  # that finding a solvable one may take, on average
_STEPS_FOR_A_DEAL = 64  # that each counts for at least, though it may need no search
_SEARCHED_BATCH = 64  # boards, where each takes a whole search
_ATTEMPTS_AT_UNIQUE = 2000
_CROWDED = 0.8  # the share of its open cells that are tiles, above which a board is peeled


def _scan(shape: tuple[int, ...], gravity: str) -> Indices:
    """The cells in the order in which peeling numbers them. That is part of what a seed means."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    along_gravity = {"up": cells[::-1], "left": cells.T[::-1], "right": cells.T}
    return along_gravity.get(gravity, cells).ravel()


def _deck_of(recipe: Recipe) -> Struct:
    """A recipe as the dealer takes it."""
    template = recipe.template
    deck = blank(dealer.DECK)
    deck["seed"] = recipe.seed
    deck["pairs"] = recipe.pairs
    deck["dealt"] = recipe.dealt
    deck["walls"] = recipe.walls
    deck["height"], deck["width"] = template.shape
    deck["open_count"] = len(recipe.open_cells)
    deck["open_cells"][: len(recipe.open_cells)] = recipe.open_cells
    deck["template"][: template.size] = np.where(template == SLOT, EMPTY, template).ravel()
    deck["scan"][: template.size] = _scan(template.shape, recipe.rules.gravity)
    height, width = template.shape
    ringed = np.arange((height + 2) * (width + 2)).reshape(height + 2, width + 2)
    deck["in_ring"][: template.size] = ringed[1:-1, 1:-1].ravel()
    if recipe.ice:
        deck["ice"][: template.size] = list("".join(recipe.ice).encode())
    kinds = [kind for kind, tiles in enumerate(recipe.counts, 1) for _ in range(tiles // 2)]
    deck["kind_of"][: len(kinds)] = kinds
    deck["pin"][: len(recipe.pins)] = recipe.pins
    deck["face"][1 : len(recipe.faces) + 1] = recipe.faces
    return deck


def _quotas_of(recipe: Recipe) -> NDArray[np.int16]:
    """For each number of kinds that a board may have, the tiles of each rank that are dealt."""
    quotas = np.zeros((recipe.kinds + 1, MAX_KINDS + 1), np.int16)
    if recipe.pins:
        for kinds in range(min(recipe.kinds_ramp or [recipe.kinds]), recipe.kinds + 1):
            quotas[kinds, 1 : kinds + 1] = recipe.quotas(kinds)
    return quotas


def _most_attempts(recipe: Recipe) -> int:
    """Enough for a board that one deal in some thousands gives, but only a few seconds' worth."""
    work_on_pairs = recipe.pairs**2 * (3 if recipe.is_gated else 1)
    affordable = 20_000_000 // (recipe.template.size + work_on_pairs)
    return max(8, min(affordable, 50_000))


def _steps(recipe: Recipe) -> int:
    """The budget of the search that checks a board."""
    if recipe.is_shuffled:
        return _SHUFFLE_STEPS
    return CHECK_STEPS if is_monotone(recipe.rules) else _SHIFTING_STEPS


class BoardGenerator:
    """Deals the boards of a recipe, each as often as it takes to fit."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._seen: set[str] = set()
        self._program = np.frombuffer(program_of(recipe.rules, rocks=True), np.uint8)
        self._deck = _deck_of(recipe)
        self._quotas = _quotas_of(recipe)
        self._batch = max(1, _BATCH_CELLS // recipe.template.size)
        self._most_attempts = _most_attempts(recipe)
        self._steps_left = _STEPS_FOR_A_SHUFFLE

    def spans(self, start: int, stop: int, first_size: int = 1) -> Iterator[Span]:
        """Some of the boards, counting from 0. Batches start small, to fail soon if at all."""
        is_searched = self.recipe.is_shuffled and is_wide(self.recipe.rules)
        most = min(self._batch, _SEARCHED_BATCH) if is_searched else self._batch
        size = min(max(start, first_size), most)
        while start < stop:
            yield start, min(start + size, stop)
            start += size
            size = min(8 * size, most)

    def batches(self, start: int, stop: int, first_size: int = 1) -> Iterator[Grids]:
        return map(self._make, self.spans(start, stop, first_size))

    def tables(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        """The same in the recipe's `schema`."""
        return map(self.table_of, self.spans(start, stop))

    def table_of(self, span: Span) -> pa.RecordBatch:
        return self.table(self.recipe.first_id + span[0], self._make(span))

    def table(self, first_id: int, grids: Grids, *figures: pa.Array) -> pa.RecordBatch:
        recipe = self.recipe
        ids = pa.array(first_id + np.arange(len(grids)), pa.int64())
        ice = [pa.repeat(list(recipe.ice), len(grids))] if recipe.ice else []
        return pa.record_batch([ids, self._spelled(grids), *ice, *figures], schema=recipe.schema)

    def _spelled(self, grids: Grids) -> pa.Array:
        if self.recipe.is_numbered:
            return as_numbers(grids)
        # After Z come the digits, so that case does not matter.
        if self.recipe.kinds > LETTERS and not self.recipe.pins:
            grids = np.where(grids > LETTERS, grids + LETTERS, grids)
        return as_strings(grids)

    def solve(self, grids: Grids, options: SolveOptions) -> ResultColumns:
        """The results of some of these boards."""
        recipe = self.recipe
        # Groups go by the symbols that are written.
        is_spelled = bool(recipe.rules.group) and not (recipe.is_numbered or recipe.pins)
        boards = self._spelled(grids).view(ROWS) if is_spelled else as_numbers(grids)
        return solve_alike(boards, options, list(recipe.ice), recipe.has_rocks)

    def hashes(self, grids: Grids) -> list[str]:
        """Groups are left out, since they go by the symbols that are written."""
        return grid_hashes(grids, replace(self.recipe.rules, group=()), list(self.recipe.ice))

    def is_new(self, board_hash: str) -> bool:
        """Whether no board of this hash was asked about before."""
        before = len(self._seen)
        self._seen.add(board_hash)
        return len(self._seen) > before

    def too_few_different(self) -> UsageError:
        return UsageError(
            f"only about {len(self._seen):,} different boards of this sort could be found; "
            "lower --count, or leave out --unique"
        )

    def _make(self, span: Span) -> Grids:
        indices = self.recipe.first_id + np.arange(*span, dtype=np.int64)
        boards, attempts = self.first_fit(indices, np.zeros_like(indices))
        if not self.recipe.unique:
            return boards
        hashes = self.hashes(boards)
        for at in range(len(indices)):
            while not self.is_new(hashes[at]):
                one = slice(at, at + 1)
                boards[one], attempts[one] = self.first_fit(indices[one], attempts[one] + 1)
                hashes[one] = self.hashes(boards[one])
                if attempts[at] > min(self._most_attempts, _ATTEMPTS_AT_UNIQUE):
                    raise self.too_few_different()
        return boards

    def first_fit(self, indices: Indices, attempts: Indices) -> tuple[Grids, Indices]:
        """For each index, its first board from the given attempt on that fits, and that attempt."""
        boards, fits = self._deal(indices, attempts)
        pending = np.flatnonzero(~fits)
        attempts = attempts.copy()
        at_once = 1  # attempts for each pending board in one round
        while len(pending):
            thread_limit().check()
            most = attempts[pending].max()
            if self.recipe.is_shuffled and self._steps_left <= 0:
                raise self._refusal(indices[pending[0]], most + 1)
            if not self.recipe.is_shuffled and most >= self._most_attempts:
                raise self._refusal(indices[pending[0]], self._most_attempts)
            tried = (attempts[pending, None] + np.arange(1, at_once + 1)).ravel()
            grids, fits = self._deal(np.repeat(indices[pending], at_once), tried)
            fits_by_board = fits.reshape(-1, at_once)
            found = fits_by_board.any(axis=1)
            first_or_last = np.where(found, fits_by_board.argmax(axis=1), at_once - 1)
            chosen = np.arange(len(pending)) * at_once + first_or_last
            boards[pending], attempts[pending] = grids[chosen], tried[chosen]
            pending = pending[~found]
            room_for_each = self._batch // max(len(pending), 1)
            at_once = max(1, min(2 * at_once, room_for_each))
        return boards, attempts

    def _wants_solvable(self, indices: Indices) -> NDArray[np.bool_]:
        """Which boards are to be solvable. They are spread so that any first few have the share."""
        share = (self.recipe.solvable or Fraction(0)).limit_denominator(10**6)
        return indices * share.numerator % share.denominator < share.numerator

    def _deal(self, indices: Indices, attempts: Indices) -> tuple[Grids, NDArray[np.bool_]]:
        """One attempt at each of these boards, and whether it is as asked."""
        recipe = self.recipe
        solvable = self._wants_solvable(indices)
        grids = np.empty((len(indices), *recipe.template.shape), np.int32)
        fits = np.empty(len(indices), np.bool_)
        ways = np.where(solvable, self._solvable_ways(attempts), self._other_ways(attempts))
        asked = self._program, indices, attempts, ways, recipe.kinds_of(indices), self._quotas
        dealer.deal_boards(self._deck, workspace(POSITION), *asked, grids, fits)
        impossible = ~solvable & (recipe.solvable is not None)
        checked = np.flatnonzero(fits & (impossible | recipe.is_gated | recipe.is_shuffled))
        if len(checked):
            fits[checked] = self._are_as_asked(grids[checked], impossible[checked])
        return grids, fits

    def _are_as_asked(self, grids: Grids, impossible: NDArray[np.bool_]) -> NDArray[np.bool_]:
        recipe = self.recipe
        results = self.solve(grids, SolveOptions(replace(recipe.rules, budget=_steps(recipe))))
        status = results["status"].indices.to_numpy()
        passes = self.pass_gates(results)
        if recipe.is_shuffled:
            passes &= status == SOLVED
            steps = numbers(results["nodes"]).sum() if "nodes" in results else 0
            steps += len(grids) * max(_STEPS_FOR_A_DEAL, recipe.template.size // 4)
            self._steps_left += _STEPS_FOR_A_SHUFFLE * int(passes.sum()) - int(steps)
        return np.where(impossible, status == IMPOSSIBLE, passes)

    def pass_gates(self, results: ResultColumns) -> NDArray[np.bool_]:
        """Which boards meet --min-waves and --max-opening-moves."""
        gates = self.recipe.gates
        passes = np.ones(len(results["status"]), np.bool_)
        if gates.min_waves:
            passes &= numbers(results["waves"]) >= gates.min_waves
        if gates.max_opening_moves is not None:
            passes &= numbers(results["opening_moves"]) <= gates.max_opening_moves
        return passes

    def _solvable_ways(self, attempts: Indices) -> Indices:
        recipe = self.recipe
        if recipe.is_shuffled:
            return np.full_like(attempts, dealer.SHUFFLE)
        crowded = 2 * recipe.pairs > _CROWDED * (len(recipe.open_cells) - recipe.walls)
        if crowded or recipe.ice or recipe.pins or not is_monotone(recipe.rules):
            return np.full_like(attempts, dealer.PEEL)
        usual = dealer.DEEP if recipe.is_gated else dealer.BACKWARDS
        is_every_fourth = attempts % 4 == 3
        return np.where(is_every_fourth, dealer.PEEL, usual)

    def _other_ways(self, attempts: Indices) -> Indices:
        recipe = self.recipe
        may_knot = recipe.solvable is not None and recipe.pairs > 1 and not recipe.template.any()
        return np.where(may_knot & (attempts >= _NATURAL_ATTEMPTS), dealer.KNOT, dealer.SHUFFLE)

    def _refusal(self, index: int, attempts: int) -> UsageError:
        recipe = self.recipe
        if recipe.solvable is not None and not self._wants_solvable(np.array([index]))[0]:
            sort, fix = "impossible", "add pairs or walls, or use --solvable all or any"
        elif recipe.is_shuffled:
            sort = "as asked" if recipe.is_gated else "provably solvable"
            sort += ", so shuffles of this shape almost never do"
            fix = "use --solvable all, which builds boards to be solvable"
        elif recipe.is_gated:
            sort, fix = "hard enough", "relax --min-waves or --max-opening-moves, or add pairs"
        else:
            sort, fix = "solvable", "use fewer walls or pairs, or a larger board"
        return UsageError(f"none of {attempts:,} deals came out {sort}; {fix}")
