"""Boards and explanations as text."""

from collections.abc import Collection, Iterator, Sequence

from sichuan.report.words import counted, printable
from sichuan.schemas.board import Cell, cell_name, listed, picture
from sichuan.schemas.explanation import Explanation, Step
from sichuan.schemas.level import CheckedLevel

_MOST_ROWS, _MOST_COLUMNS = 24, 36
_ROUTES_SHOWN = 24
_PASSES_SHOWN = 4
_FRAMES = (" {} ", "({})"), ("[{}]", "[{})")
_GLYPHS = str.maketrans("^v<>", "↑↓←→", ".")
_WAYS = {"^": "up", "v": "down", "<": "left", ">": "right"}
_BLOCKERS = {"*": "a wall", "%": "a rock"}


def symbols_of(level: CheckedLevel) -> Sequence[Sequence[str]]:
    return level.layout.symbols() if level.layout else picture(level.rows)


def ice_of(level: CheckedLevel) -> Collection[Cell]:
    return board.ice if (board := level.board or level.layout) else ()


def hues(symbols: Sequence[Sequence[str]], groups: Sequence[Sequence[str]] = ()) -> dict[str, int]:
    """A hue for each tile, which those of a group share. The golden angle keeps them apart."""
    first = {face: group[0] for group in groups for face in group}
    tiles = {symbol for row in symbols for symbol in row if symbol.isalnum()}
    kinds = sorted({first.get(tile, tile) for tile in tiles}, key=lambda tile: (len(tile), tile))
    ranks = {kind: rank for rank, kind in enumerate(kinds)}
    return {
        tile: round(ranks[first.get(tile, tile)] * 137.508 + 200) % 360 for tile in sorted(tiles)
    }


def glyphs(shift: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each cell's arrows in the passes of one shift."""
    return [
        ["".join(cell).translate(_GLYPHS) for cell in zip(*rows, strict=True)]
        for rows in zip(*shift, strict=True)
    ]


def draw(
    symbols: Sequence[Sequence[str]], marks: Collection[Cell] = (), ice: Collection[Cell] = ()
) -> list[str]:
    """A board with its marked cells in square brackets, and its frozen ones in round brackets.

    Of a large one, it is the part round the first mark.
    """
    row, column = min(marks, default=(0, 0))
    height, width = len(symbols), max(map(len, symbols), default=0)
    top = max(0, min(row - _MOST_ROWS // 2, height - _MOST_ROWS))
    left = max(0, min(column - _MOST_COLUMNS // 2, width - _MOST_COLUMNS))
    window = [
        list(map(printable, cells[left : left + _MOST_COLUMNS]))
        for cells in symbols[top : top + _MOST_ROWS]
    ]
    size = max((len(cell) for cells in window for cell in cells), default=1)
    lines = []
    for r, cells in enumerate(window, top):
        framed = (
            _FRAMES[(r, c) in marks][(r, c) in ice].format(cell.rjust(size))
            for c, cell in enumerate(cells, left)
        )
        lines.append(("   " + "".join(framed)).rstrip())
    if height > _MOST_ROWS or width > _MOST_COLUMNS:
        lines.append(f"    (part of the board, from {cell_name((top, left))})")
    return lines


def _route(route: Sequence[Cell]) -> str:
    return " > ".join(f"({row + 1},{column + 1})" for row, column in route)


def _key(explanation: Explanation) -> Iterator[str]:
    """What a board's cells do not show."""
    if explanation.ice:
        yield "tiles in round brackets are frozen"
    for group in explanation.groups:
        yield f"{listed(group)} match each other"
    cycle = explanation.arrows
    passes = [
        (turn, index, rows)
        for turn, shift in enumerate(cycle, 1)
        for index, rows in enumerate(shift)
    ]
    for turn, index, rows in passes[:_PASSES_SHOWN]:
        when = f"moves {turn}, {turn + len(cycle)} and so on" if len(cycle) > 1 else "each move"
        words = "and then" if index else f"after {when}, pieces slide"
        way = _WAYS.get("".join(set("".join(rows))))
        yield from [f"{words} {way}"] if way else [f"{words} along these arrows:", *draw(rows)]
    if len(passes) > _PASSES_SHOWN:
        yield f"and {len(passes) - _PASSES_SHOWN} more passes, which --json lists"


def _effects(step: Step) -> str:
    landed = set[Cell]()  # a piece may slide in several passes
    for start, end in step.falls:
        landed.discard(start)
        landed.add(end)
    effects = [f"thaws {counted(len(step.thaws), 'tile')}"] * bool(step.thaws)
    effects += [f"shifts {counted(len(landed), 'tile')}"] * bool(landed)
    return f", which {' and '.join(effects)}" if effects else ""


def explanation_text(explanation: Explanation) -> str:
    result, reason = explanation.result, explanation.reason
    marks = set(reason.cells if reason else ())
    drawn = [*draw(explanation.board, marks, set(explanation.ice)), *_key(explanation)]
    if result.status == "solved":
        headline = f"solved in {counted(len(explanation.steps), 'move')}"
        lines = [headline + (f": {result.answer}" if result.answer else ""), *drawn]
        lines.append("routes, as (row,column) from 1:")
        for number, step in enumerate(explanation.steps, 1):
            lines.append(f"{number:>4}. {step.tile}  {_route(step.route)}{_effects(step)}")
        return "\n".join(lines)
    if not reason:
        code = f"[{result.error}]" if result.error else ""
        return "\n".join([f"{result.status}{code}: {printable(result.message)}", *drawn])
    lines = [f"impossible[{reason.code}]: {reason.message}", *drawn]
    for blocked in reason.routes[:_ROUTES_SHOWN]:
        blocker = _BLOCKERS.get(blocked.blocker, blocked.blocker)
        lines.append(
            f"  {blocked.tile}: {_route(blocked.route)} is blocked "
            f"by {blocker} at {cell_name(blocked.cell)}"
        )
    if len(reason.routes) > _ROUTES_SHOWN:
        lines.append(f"  and {len(reason.routes) - _ROUTES_SHOWN} more routes, which --json lists")
    repair = explanation.repair
    return "\n".join([*lines, f"help: {repair.message if repair else reason.without_repair}"])
