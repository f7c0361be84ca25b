"""An explanation as an SVG picture: one panel for each move, or for the reason and the repair."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from textwrap import wrap
from xml.etree.ElementTree import Element, SubElement, tostring

from sichuan.report.pictures import drawn_routes, glyphs, hues, kept_holes
from sichuan.report.words import counted
from sichuan.schemas.board import Board, Cell
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.text import printable

# Sizes are in pixels.
_CELL = 24
_MARGIN = 36  # for a route outside the board, and then the numbers
_PAGE = 1100  # the widest row of panels
_TITLE_HEIGHT = 32
_TITLE_CHARACTER = 9  # its width
_CAPTION_CHARACTER = 7
_CAPTION_LINE = 16
_GAP = 8  # under the last row of panels
_NARROWEST_MOVE = 120  # a panel must be wide enough for its caption
_NARROWEST_REASON = 260
_MOST_CELLS = 100_000  # over all panels
_STYLE = """
text { font: 600 12px system-ui, sans-serif; fill: #1c2430; text-anchor: middle }
.caption { font-weight: 400; text-anchor: start } .title { font-size: 15px; text-anchor: start }
.number { font-size: 9px; font-weight: 400; fill: #5b6676 }
.arrow { font-size: 8px; font-weight: 400; fill: #39424f; text-anchor: end }
.page, .hole { fill: #fff } .floor { fill: #eef1f5 } .wall { fill: #4a5565 } .rock { fill: #8c7b6b }
.tile { stroke: #8793a3 } .slot { fill: #fff; stroke: #8793a3; stroke-dasharray: 2 2 }
.dim { opacity: 0.3 } .marked { fill: none; stroke: #b34d00; stroke-width: 2.5 }
.edited { fill: none; stroke: #0b66c3; stroke-width: 3 }
.ice { fill: #e6f7ff; fill-opacity: 0.55; stroke: #1b8fc4; stroke-width: 2; stroke-dasharray: 4 2 }
.route { fill: none; stroke: #0b66c3; stroke-width: 3; stroke-linejoin: round }
.blocked { fill: none; stroke: #b34d00; stroke-width: 2; stroke-dasharray: 3 3 }
"""
_SORTS = {"*": "wall", "%": "rock", "?": "slot"}


@dataclass(frozen=True)
class _Panel:
    """One picture of the board."""

    caption: str
    board: Sequence[Sequence[str]]
    ice: Collection[Cell]
    turn: int = 0  # moves that have been made
    marks: Collection[Cell] = ()
    routes: Sequence[Sequence[Cell]] = ()
    is_a_reason: bool = False  # then its routes are blocked, and tiles without a mark are faint


def explanation_svg(explanation: Explanation, name: str | None) -> str:
    most_panels = max(2, _MOST_CELLS // max(sum(map(len, explanation.board)), 1))
    panels = list(islice(_panels(explanation), most_panels))
    return _svg(explanation, panels, _title(explanation, name, most_panels))


def position_svg(opening: Explanation, board: Board) -> str:
    """A game as it stands, with the colours and the holes that it began with."""
    panel = _Panel("", board.symbols(), board.ice, board.moves)
    return _svg(opening, [panel], f"after {counted(board.moves, 'move')}")


def _svg(explanation: Explanation, panels: list[_Panel], title: str) -> str:
    rows = len(explanation.board)
    columns = max(map(len, explanation.board), default=0)
    # A panel has a cell and a half of room on each side of its board, and then its caption.
    narrowest = _NARROWEST_MOVE if explanation.steps else _NARROWEST_REASON
    width = max((columns + 3) * _CELL, narrowest)
    caption_length = (width - _MARGIN) // _CAPTION_CHARACTER
    captions = [wrap(printable(panel.caption), caption_length) for panel in panels]
    height = (rows + 3) * _CELL - _GAP + _CAPTION_LINE * max(map(len, captions))
    across = max(1, min(len(panels), _PAGE // width))
    down = math.ceil(len(panels) / across)

    svg = _page(title, across * width, down * height)
    colours = hues(explanation.board, explanation.groups)
    cycle = list(map(glyphs, explanation.arrows)) or [[]]
    holes = set(kept_holes(explanation))
    for index, (panel, caption) in enumerate(zip(panels, captions, strict=True)):
        x = index % across * width + _MARGIN
        y = index // across * height + _TITLE_HEIGHT + _MARGIN
        group = SubElement(svg, "g", transform=f"translate({x} {y})")
        _draw_floor(group, rows, columns, holes)
        _draw_panel(group, panel, colours, cycle[panel.turn % len(cycle)], holes)
        for number, line in enumerate(caption):
            top = (rows + 1) * _CELL + 4 + _CAPTION_LINE * number
            _add(group, "text", "caption", x=0, y=top).text = line
    return tostring(svg, "unicode") + "\n"


def _title(explanation: Explanation, name: str | None, most_panels: int) -> str:
    moves = len(explanation.steps)
    title = f"solved in {counted(moves, 'move')}" if moves else explanation.result.status
    if moves > most_panels:
        title += f" (the first {most_panels} are shown)"
    return f"{name}: {title}" if name else title


def _page(title: str, panels_width: int, panels_height: int) -> Element:
    """An empty picture with a title, and room for the panels."""
    width = max(panels_width, _TITLE_CHARACTER * len(title) + 2 * _CELL)
    height = _TITLE_HEIGHT + panels_height + _GAP
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "role": "img",
        "viewBox": f"0 0 {width} {height}",
        "width": str(width),
        "height": str(height),
        "data-generator": "sichuan",
    }
    svg = Element("svg", attributes)
    SubElement(svg, "title").text = printable(title)
    SubElement(svg, "style").text = _STYLE
    _add(svg, "rect", "page", width=width, height=height)
    _add(svg, "text", "title", x=_MARGIN, y=26).text = printable(title)
    return svg


def _panels(explanation: Explanation) -> Iterator[_Panel]:
    yield from _move_panels(explanation)
    board = explanation.board
    ice = set(explanation.ice)
    if reason := explanation.reason:
        routes = [blocked.route for blocked in drawn_routes(reason)]
        yield _Panel(reason.message, board, ice, 0, set(reason.cells), routes, is_a_reason=True)
    if repair := explanation.repair:
        ice = {(r, c) for r, c in ice if repair.board[r][c] != "."}
        yield _Panel(repair.message, repair.board, ice, marks=repair.cells)
    if explanation.result.message:
        yield _Panel(explanation.result.message, board, ice)


def _move_panels(explanation: Explanation) -> Iterator[_Panel]:
    """The board before each move."""
    board = [list(row) for row in explanation.board]
    ice = set(explanation.ice)
    for turn, step in enumerate(explanation.steps):
        before = [row[:] for row in board]
        yield _Panel(f"{turn + 1}. {step.tile}", before, ice, turn, step.cells, routes=[step.route])
        ice = ice - set(step.thaws)
        for row, column in step.cells:
            board[row][column] = "."
        for (r1, c1), (r2, c2) in step.falls:
            board[r2][c2], board[r1][c1] = board[r1][c1], "."


def _draw_floor(group: Element, rows: int, columns: int, holes: set[Cell]) -> None:
    _add(group, "rect", "floor", width=columns * _CELL, height=rows * _CELL, rx=4)
    for row, column in sorted(holes):
        _add(group, "rect", "hole", x=column * _CELL, y=row * _CELL, width=_CELL, height=_CELL)
    for row in range(rows):
        _add(group, "text", "number", x=-22, y=row * _CELL + 15).text = str(row + 1)
    for column in range(columns):
        _add(group, "text", "number", x=column * _CELL + 12, y=-17).text = str(column + 1)


def _draw_panel(
    group: Element,
    panel: _Panel,
    colours: dict[str, int],
    arrows: list[list[str]],
    holes: set[Cell],
) -> None:
    for route in panel.routes:
        points = " ".join(f"{(c + 0.5) * _CELL:g},{(r + 0.5) * _CELL:g}" for r, c in route)
        _add(group, "polyline", "blocked" if panel.is_a_reason else "route", points=points)
    for r, row in enumerate(panel.board):
        for c, symbol in enumerate(row):
            _draw_cell(group, panel, (r, c), colours)
            is_off_track = _SORTS.get(symbol) == "wall" or (r, c) in holes
            if arrows and arrows[r][c] and not is_off_track:
                _add(group, "text", "arrow", x=c * _CELL + 23, y=r * _CELL + 22).text = arrows[r][c]


def _draw_cell(group: Element, panel: _Panel, cell: Cell, colours: dict[str, int]) -> None:
    """From the back to the front: what stands there, its ice, its mark and its symbol."""
    row, column = cell
    symbol = panel.board[row][column]
    x, y = column * _CELL, row * _CELL
    box = {"x": x + 2, "y": y + 2, "width": _CELL - 4, "height": _CELL - 4, "rx": 3}
    is_tile = symbol != "." and symbol not in _SORTS
    dim = "dim" if panel.is_a_reason and panel.marks and cell not in panel.marks else ""
    if is_tile:
        fill = f"hsl({colours[symbol]}, 70%, 82%)" if symbol in colours else "#fff"
        _add(group, "rect", f"tile {dim}".strip(), **box, fill=fill)
    elif sort := _SORTS.get(symbol):
        rounded = box | {"rx": 9} if sort == "rock" else box
        _add(group, "rect", sort, **rounded, fill="#fff")
    if cell in panel.ice:
        _add(group, "rect", "ice", **box)
    if cell in panel.marks:
        _add(group, "rect", "marked" if panel.is_a_reason else "edited", **box)
    if is_tile:
        _add(group, "text", dim, x=x + 12, y=y + 16).text = printable(symbol)


def _add(parent: Element, tag: str, style: str, **attributes: object) -> Element:
    named = {name: str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named | ({"class": style} if style else {}))
