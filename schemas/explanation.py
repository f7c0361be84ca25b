"""How a board is cleared, or why it cannot be. Cells are (row, column), counting from 0."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from sichuan.schemas.board import TILE_SYMBOLS, Board, Cell
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules
from sichuan.schemas.rules.shifts import Arrows, arrows_of


@dataclass(frozen=True)
class Step:
    """One move of a solution, with its route."""

    tile: str
    cells: tuple[Cell, Cell]
    route: tuple[Cell, ...]  # its ends and corners; -1 and the board's size are the outside ring
    falls: tuple[tuple[Cell, Cell], ...] = ()  # from where to where pieces then slide, in turn
    thaws: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class BlockedRoute:
    """A route of one pair, and the first thing in its way."""

    tile: str
    route: tuple[Cell, ...]
    blocker: str  # a tile, "*" for a wall, or "%" for a rock
    cell: Cell


@dataclass(frozen=True)
class Reason:
    """Why a board cannot be cleared."""

    code: str  # walled, deadlock or no_solution
    message: str
    tiles: tuple[str, ...] = ()
    cells: tuple[Cell, ...] = ()
    routes: tuple[BlockedRoute, ...] = ()

    @property
    def without_repair(self) -> str:
        """What to say when no repair was found. Only for `no_solution` are edits left untried."""
        if self.code == "no_solution":
            return "none of the single edits tried makes it solvable; deal it again"
        return "no single edit makes it solvable; part the marked tiles, then check again"


@dataclass(frozen=True)
class Repair:
    """One edit that makes a board solvable."""

    edit: str  # remove_wall, remove_rock, move_tile or swap_tiles
    cells: tuple[Cell, ...]
    message: str
    answer: str | None
    board: tuple[tuple[str, ...], ...]
    win_rate: float | None = None  # of random play on the repaired board


@dataclass(frozen=True)
class Explanation:
    """A board's result, with its `steps` if it is solved, or its `reason` and `repair` if not.

    `repair` is None where no single edit was found that makes the board solvable.
    """

    board: tuple[tuple[str, ...], ...]
    result: Result
    steps: tuple[Step, ...] = ()
    reason: Reason | None = None
    repair: Repair | None = None
    ice: tuple[Cell, ...] = ()
    arrows: Arrows = ()  # for each shift of the cycle, the rows of each of its passes
    groups: tuple[tuple[str, ...], ...] = ()  # the tiles that match each other
    holes: str = "fill"  # the rule for the cells that are empty in `board`

    @classmethod
    def _of(cls, board: Board, result: Result, rules: Rules) -> Self:
        """An explanation that has all that a picture of the opening board shows, and no more."""
        arrows = arrows_of(rules.gravity, rules.margin, board.height, board.width)
        groups: dict[int, tuple[str, ...]] = {}
        for face, kind in sorted(board.groups):
            if board.numbered or face <= len(TILE_SYMBOLS):
                groups[kind] = (*groups.get(kind, ()), board.symbol(face))
        return cls(
            board.symbols(),
            result,
            ice=tuple(sorted(board.ice)),
            arrows=arrows,
            groups=tuple(groups.values()),
            holes=rules.holes,
        )

    def __str__(self) -> str:
        from sichuan.report.pictures import explanation_text

        return explanation_text(self)

    def _repr_svg_(self) -> str:
        from sichuan.report.svg import explanation_svg

        return explanation_svg(self, None)

    def to_dict(self) -> dict[str, Any]:
        """The explanation as `sichuan explain --json` prints it."""
        values = asdict(self)
        del values["result"]
        return self.result._to_row() | values
