"""Boards and explanations as text."""

from collections.abc import Collection, Iterator, Sequence

from sichuan.report.words import counted
from sichuan.schemas.board import Cell, cell_name, in_a_sentence
from sichuan.schemas.explanation import BlockedRoute, Explanation, Reason, Step
from sichuan.schemas.rules.shifts import Arrows
from sichuan.schemas.text import printable

_MOST_ROWS = 24
_MOST_COLUMNS = 36
_ROUTES_SHOWN = 24
_PASSES_SHOWN = 4
_FIRST_HUE = 200  # blue
_GOLDEN_ANGLE = 137.508
_GLYPHS = str.maketrans("^v<>", "↑↓←→", ".")
_WAYS = {"^": "up", "v": "down", "<": "left", ">": "right"}
_AT_HOLES = {"stop": "stop at", "skip": "jump over"}
_BLOCKERS = {"*": "a wall", "%": "a rock"}


def kept_holes(explanation: Explanation) -> list[Cell]:
    """The holes that no piece shifts into. Pictures show them as outside the level's shape."""
    if explanation.holes == "fill" or not explanation.arrows:
        return []
    rows = enumerate(explanation.board)
    return [(r, c) for r, row in rows for c, symbol in enumerate(row) if symbol == "."]


def drawn_routes(reason: Reason) -> list[BlockedRoute]:
    """The blocked routes that a picture shows: those with two ends and at most one bend."""
    return [blocked for blocked in reason.routes if len(blocked.route) <= 3]


def hues(symbols: Sequence[Sequence[str]], groups: Sequence[Sequence[str]] = ()) -> dict[str, int]:
    """A hue for each tile, which those of a group share. The golden angle keeps them apart."""
    first_of_group = {face: group[0] for group in groups for face in group}
    tiles = {symbol for row in symbols for symbol in row if symbol.isalnum()}
    kind_of = {tile: first_of_group.get(tile, tile) for tile in sorted(tiles)}
    kinds = sorted(set(kind_of.values()), key=lambda kind: (len(kind), kind))
    hue_of = {
        kind: round(_FIRST_HUE + rank * _GOLDEN_ANGLE) % 360 for rank, kind in enumerate(kinds)
    }
    return {tile: hue_of[kind] for tile, kind in kind_of.items()}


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
            _framed(cell.rjust(size), (r, c) in marks, (r, c) in ice)
            for c, cell in enumerate(cells, left)
        )
        lines.append(("   " + "".join(framed)).rstrip())
    if height > _MOST_ROWS or width > _MOST_COLUMNS:
        lines.append(f"    (part of the board, from {cell_name((top, left))})")
    return lines


def _framed(symbol: str, is_marked: bool, is_frozen: bool) -> str:
    if is_marked:
        return f"[{symbol})" if is_frozen else f"[{symbol}]"
    return f"({symbol})" if is_frozen else f" {symbol} "


def _route(route: Sequence[Cell]) -> str:
    return " > ".join(f"({row + 1},{column + 1})" for row, column in route)


def _rule_notes(explanation: Explanation) -> Iterator[str]:
    """What a board's cells do not show."""
    if explanation.ice:
        yield "tiles in round brackets are frozen"
    for group in explanation.groups:
        yield f"{in_a_sentence(group)} match each other"
    yield from _shift_notes(explanation.arrows)
    if kept_holes(explanation):
        yield f"pieces {_AT_HOLES[explanation.holes]} the cells that are empty here"


def _shift_notes(cycle: Arrows) -> Iterator[str]:
    passes = []
    for turn, shift in enumerate(cycle, 1):
        when = f"moves {turn}, {turn + len(cycle)} and so on" if len(cycle) > 1 else "each move"
        for index, rows in enumerate(shift):
            passes.append((f"after {when}, pieces slide" if index == 0 else "and then", rows))
    for words, rows in passes[:_PASSES_SHOWN]:
        if way := _one_way(rows):
            yield f"{words} {way}"
        else:
            yield f"{words} along these arrows:"
            yield from draw(rows)
    if len(passes) > _PASSES_SHOWN:
        yield f"and {len(passes) - _PASSES_SHOWN} more passes, which --json lists"


def _one_way(rows: Sequence[str]) -> str | None:
    """The word for where the arrows point, if they are all alike."""
    arrows = set("".join(rows))
    return _WAYS.get(arrows.pop()) if len(arrows) == 1 else None


def _effects(step: Step) -> str:
    landed = set[Cell]()  # a piece may slide in several passes
    for start, end in step.falls:
        landed.discard(start)
        landed.add(end)
    effects = []
    if step.thaws:
        effects.append(f"thaws {counted(len(step.thaws), 'tile')}")
    if landed:
        effects.append(f"shifts {counted(len(landed), 'tile')}")
    return f", which {' and '.join(effects)}" if effects else ""


def explanation_text(explanation: Explanation) -> str:
    reason = explanation.reason
    marks = set(reason.cells if reason else ())
    lines = [
        _headline(explanation),
        *draw(explanation.board, marks, set(explanation.ice)),
        *_rule_notes(explanation),
    ]
    if explanation.result.status == "solved":
        lines += _step_lines(explanation.steps)
    elif reason:
        lines += _blocked_lines(reason.routes)
        repair = explanation.repair
        lines.append(f"help: {repair.message if repair else reason.without_repair}")
    return "\n".join(lines)


def _headline(explanation: Explanation) -> str:
    result = explanation.result
    if result.status == "solved":
        answer = f": {result.answer}" if result.answer else ""
        return f"solved in {counted(len(explanation.steps), 'move')}{answer}"
    if reason := explanation.reason:
        return f"impossible[{reason.code}]: {reason.message}"
    code = f"[{result.error}]" if result.error else ""
    return f"{result.status}{code}: {printable(result.message)}"


def _step_lines(steps: Sequence[Step]) -> Iterator[str]:
    yield "routes, as (row,column) from 1:"
    for number, step in enumerate(steps, 1):
        yield f"{number:>4}. {step.tile}  {_route(step.route)}{_effects(step)}"


def _blocked_lines(routes: Sequence[BlockedRoute]) -> Iterator[str]:
    for blocked in routes[:_ROUTES_SHOWN]:
        blocker = _BLOCKERS.get(blocked.blocker, blocked.blocker)
        yield (
            f"  {blocked.tile}: {_route(blocked.route)} is blocked "
            f"by {blocker} at {cell_name(blocked.cell)}"
        )
    if len(routes) > _ROUTES_SHOWN:
        yield f"  and {len(routes) - _ROUTES_SHOWN} more routes, which --json lists"
