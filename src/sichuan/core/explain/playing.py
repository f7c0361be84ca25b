"""One moment of a game. The checker lists and makes its moves, and the reference finds routes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from sichuan.core.proofs import checker, plain, reference
from sichuan.core.proofs.reference import Pair
from sichuan.schemas.board import EMPTY, Board, Cell
from sichuan.schemas.errors import UsageError
from sichuan.schemas.explanation import Step
from sichuan.schemas.proofs import FROZEN
from sichuan.schemas.results import Move
from sichuan.schemas.rules import Rules


@dataclass(frozen=True, eq=False)
class Position:
    """A board after some moves."""

    opening: Board
    rules: Rules
    game: plain.Game
    grid: plain.Grid
    origins: dict[Cell, Cell]  # for each cell that is not empty, where its piece began
    ice: frozenset[Cell]
    moves: int = 0

    @classmethod
    def at_start(cls, opening: Board, rules: Rules) -> Self:
        grid = checker.ranked_grid(opening)
        origins = {cell: cell for cell, held in opening.cells() if held != EMPTY}
        return cls(opening, rules, checker.game_of(rules, grid), grid, origins, opening.ice)

    @cached_property
    def board(self) -> Board:
        opening = self.opening
        cells = {cell: EMPTY for cell, _ in opening.cells()}
        cells |= {cell: opening[origin] for cell, origin in self.origins.items()}
        return replace(opening.edited(cells), ice=self.ice, moves=self.moves, opening=opening.rows)

    @property
    def is_cleared(self) -> bool:
        return bool(self.grid.max() <= EMPTY)

    @cached_property
    def legal_moves(self) -> tuple[Move, ...]:
        width = self.opening.width
        pairs = sorted(checker.joined(self.grid, self.grid, self.game).tolist())
        return tuple([Move(a // width, a % width, b // width, b % width) for a, b in pairs])

    def after(self, pair: Pair) -> tuple["Position", Step]:
        """The position after a move, and what the move did. Raises if it is illegal."""
        route = None
        if not (problem := self._why_no_pair(pair)):
            route = reference.open_route(Board(self.grid.tolist()), *pair, self.rules)
        if not route:
            problem = problem or "no open route joins the two tiles"
            raise UsageError(f"the move from {pair[0]} to {pair[1]} is illegal: {problem}")

        grid = self.grid.copy()
        falls = checker.play_and_watch(grid, pair, self.game, self.moves)
        origins = self.origins.copy()
        for cell in pair:
            del origins[cell]
        for start, end in falls:
            origins[end] = origins.pop(start)
        ice = frozenset(cell for cell in self.ice if grid[cell] > FROZEN)
        step = Step(self._symbol(pair[0]), pair, route, falls, tuple(sorted(self.ice - ice)))
        return Position(
            self.opening, self.rules, self.game, grid, origins, ice, self.moves + 1
        ), step

    def shuffled(self, sources: dict[Cell, Cell]) -> Self:
        """With the tile of another cell in each of these. The ice stays where it is."""
        origins = self.origins | {cell: self.origins[other] for cell, other in sources.items()}
        moved = replace(self, origins=origins)
        return replace(moved, grid=checker.ranked_grid(moved.board))

    def _symbol(self, cell: Cell) -> str:
        return self.opening.symbol(self.opening[self.origins[cell]])

    def _why_no_pair(self, pair: Pair) -> str | None:
        height, width = self.grid.shape
        for cell in pair:
            row, column = cell
            if not (0 <= row < height and 0 <= column < width):
                return f"{cell} is outside a board of {height} x {width}, which counts from 0"
            if self.grid[cell] <= EMPTY:
                return f"{cell} holds no tile"
            if cell in self.ice:
                return f"the tile at {cell} is frozen"
        a, b = pair
        if a == b:
            return "it names one cell twice"
        if self.grid[a] != self.grid[b]:
            return f"{self._symbol(a)} does not match {self._symbol(b)}"
        return None
