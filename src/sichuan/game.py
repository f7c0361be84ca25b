"""A game in progress, under any rules."""

from typing import Any, NamedTuple, Self

from sichuan.core.explain.outlook import result_at, solvable_shuffle
from sichuan.core.explain.playing import Position
from sichuan.inputs.boards.moves import as_move
from sichuan.inputs.boards.values import as_plain_values
from sichuan.options import board_profile
from sichuan.packs.given import GivenBoard, GivenForm
from sichuan.packs.single import valid_level
from sichuan.report.pictures import draw
from sichuan.report.svg import position_svg
from sichuan.schemas.board import AnyBoard
from sichuan.schemas.errors import UsageError
from sichuan.schemas.explanation import Explanation, Step
from sichuan.schemas.results import Move, Result
from sichuan.schemas.rules import AnyRules, require_count


class _Turn(NamedTuple):
    """A position, and how the game came to it."""

    position: Position
    move: Move | None = None  # unless it is the opening, or a reshuffle
    solution: tuple[Move, ...] = ()  # if one is known, so that hints follow it to the end


class Game:
    """A board that is being played. It takes what `sichuan.solve` takes.

    >>> game = Game("AB/AB")
    >>> game.play(game.legal_moves[0]).route
    ((0, 0), (1, 0))
    >>> game.board
    '.B/.B'

    Raises:
        SichuanError: If the board is invalid. No method that raises changes the game.
    """

    def __init__(
        self,
        board: AnyBoard,
        *,
        rules: AnyRules = None,
        ice: AnyBoard | None = None,
        **flags: Any,
    ) -> None:
        self._profile = board_profile(rules, flags)
        level = valid_level(board, self._profile, ice)
        self._given = GivenBoard(board, level)
        self._ice_form = GivenForm(ice) if level.ice else None
        self._turns = [_Turn(Position.at_start(level.parse(), level.rules))]

    @property
    def board(self) -> Any:
        """The position, in the form and the symbols that the board was given in."""
        return self._given.spell(self._position.origins)

    @property
    def ice(self) -> Any:
        """A grid with 1 for each tile that is still frozen, or None if the game has no ice."""
        ice = self._position.ice
        height, width = self._position.grid.shape
        rows = [[int((row, column) in ice) for column in range(width)] for row in range(height)]
        return self._ice_form.spell(rows) if self._ice_form else None

    @property
    def played(self) -> tuple[Move, ...]:
        """The moves so far, each with its earlier cell first."""
        return tuple(turn.move for turn in self._turns if turn.move)

    @property
    def is_cleared(self) -> bool:
        """Whether no tile is left."""
        return self._position.is_cleared

    @property
    def legal_moves(self) -> tuple[Move, ...]:
        """Every move that can be made now, sorted, each with its earlier cell first."""
        return self._position.legal_moves

    def play(self, move: Any, *others: int) -> Step:
        """Make a `Move`, or the move of four numbers. Its two cells may come in either order.

        Raises:
            SichuanError: If the move is illegal.
        """
        given = (move, *others) if others else move
        if not (numbers := as_move(as_plain_values(given))):
            raise UsageError(f"{given!r:.60} is no move; give the row and the column of two cells")
        a, b = sorted(numbers.cells)
        position, step = self._position.after((a, b))
        made = Move(*a, *b)
        solution = self._turns[-1].solution
        self._turns.append(_Turn(position, made, solution[1:] if solution[:1] == (made,) else ()))
        return step

    def undo(self) -> None:
        """Take back the last move or reshuffle."""
        if len(self._turns) == 1:
            raise UsageError("there is nothing to undo, since the game is at its start")
        self._turns.pop()

    def solve(self) -> Result:
        """The result of the position as it stands. If it can be cleared, `moves` says how."""
        return result_at(self._position.board, self._profile)

    def hint(self) -> Move | None:
        """A move after which the board can still be cleared. None if it is impossible or cleared.

        Raises:
            SichuanError: If the search runs out of its budget.
        """
        if not self._turns[-1].solution:
            result = self.solve()
            if result.solvable is None:
                raise UsageError(f"no hint is known, since {result.message}")
            self._turns[-1] = self._turns[-1]._replace(solution=result.moves or ())
        return next(iter(self._turns[-1].solution), None)

    def reshuffle(self, seed: int = 0) -> None:
        """Deal the same tiles to the same cells again, in a way that is proved solvable.

        The ice stays on its cells.

        Raises:
            SichuanError: If none of the shuffles that are tried can be cleared.
        """
        require_count("seed", as_plain_values(seed), least=0)
        position = self._position
        sources, solution = solvable_shuffle(position.board, self._profile, seed)
        self._turns.append(_Turn(position.shuffled(sources), solution=solution))

    def copy(self) -> Self:
        """A game of the same position and history, which goes on by itself."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _turns=self._turns.copy())
        return other

    __copy__ = copy

    @property
    def _position(self) -> Position:
        return self._turns[-1].position

    def __str__(self) -> str:
        board = self._position.board
        return "\n".join(draw(board.symbols(), ice=board.ice))

    def __repr__(self) -> str:
        return f"<Game of {self.board!r}, {self._position.rules}>"

    def _repr_svg_(self) -> str:
        position = self._position
        opening = Explanation._of(position.opening, Result(status="unknown"), position.rules)
        return position_svg(opening, position.board)
