"""An explanation as an SVG picture: one panel for each move, or for the reason and the repair."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap
from xml.etree.ElementTree import Element, SubElement, tostring

from sichuan.report.pictures import glyphs, hues
from sichuan.report.words import counted, printable
from sichuan.schemas.board import Cell
from sichuan.schemas.explanation import Explanation

_CELL = 24
_MARGIN = 36  # for a route outside the board, and then the numbers
_PAGE = 1100
_MOST_CELLS = 100_000  # over all panels
_STYLE = """
text { font: 600 12px system-ui, sans-serif; fill: #1c2430; text-anchor: middle }
.caption { font-weight: 400; text-anchor: start } .title { font-size: 15px; text-anchor: start }
.number { font-size: 9px; font-weight: 400; fill: #5b6676 }
.arrow { font-size: 8px; font-weight: 400; fill: #39424f; text-anchor: end }
.page { fill: #fff } .floor { fill: #eef1f5 } .wall { fill: #4a5565 } .rock { fill: #8c7b6b }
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
    mark_style: str = "edited"
    routes: Sequence[Sequence[Cell]] = ()
    route_style: str = "route"


def explanation_svg(explanation: Explanation, name: str | None) -> str:
    board, result = explanation.board, explanation.result
    rows, columns = len(board), max(map(len, board), default=0)
    most = max(2, _MOST_CELLS // max(rows * columns, 1))
    panels = [panel for panel, _ in zip(_panels(explanation), range(most), strict=False)]
    moves = counted(len(explanation.steps), "move")
    title = f"{name}: " * bool(name) + (
        f"solved in {moves}" if explanation.steps else result.status
    )
    title += f" (the first {most} are shown)" if len(explanation.steps) > most else ""
    width = max((columns + 3) * _CELL, 120 if explanation.steps else 260)
    captions = [wrap(printable(panel.caption), (width - _MARGIN) // 7) for panel in panels]
    height = (rows + 3) * _CELL - 8 + 16 * max(map(len, captions))
    across = max(1, min(len(panels), _PAGE // width))
    size = max(across * width, 9 * len(title) + 2 * _CELL), 40 + height * -(-len(panels) // across)
    svg = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", role="img", viewBox="0 0 {} {}".format(*size)
    )
    svg.attrib |= {"width": str(size[0]), "height": str(size[1]), "data-generator": "sichuan"}
    SubElement(svg, "title").text = printable(title)
    SubElement(svg, "style").text = _STYLE
    _add(svg, "rect", "page", width=size[0], height=size[1])
    _add(svg, "text", "title", x=_MARGIN, y=26).text = printable(title)
    colours = hues(board, explanation.groups)
    cycle = list(map(glyphs, explanation.arrows)) or [[]]
    for index, (panel, caption) in enumerate(zip(panels, captions, strict=True)):
        x, y = index % across * width + _MARGIN, index // across * height + 32 + _MARGIN
        group = SubElement(svg, "g", transform=f"translate({x} {y})")
        _draw_floor(group, rows, columns)
        _draw(group, panel, colours, cycle[panel.turn % len(cycle)])
        for line, text in enumerate(caption):
            _add(group, "text", "caption", x=0, y=(rows + 1) * _CELL + 4 + 16 * line).text = text
    return tostring(svg, "unicode") + "\n"


def _panels(explanation: Explanation) -> Iterator[_Panel]:
    reason, repair, ice = explanation.reason, explanation.repair, set(explanation.ice)
    board = [list(row) for row in explanation.board]
    for turn, step in enumerate(explanation.steps):
        before = [row[:] for row in board]
        yield _Panel(f"{turn + 1}. {step.tile}", before, ice, turn, step.cells, routes=[step.route])
        ice = ice - set(step.thaws)
        for row, column in step.cells:
            board[row][column] = "."
        for (r1, c1), (r2, c2) in step.falls:
            board[r2][c2], board[r1][c1] = board[r1][c1], "."
    if reason:
        routes = [blocked.route for blocked in reason.routes if len(blocked.route) < 4]
        yield _Panel(reason.message, board, ice, 0, set(reason.cells), "marked", routes, "blocked")
    if repair:
        ice = {(r, c) for r, c in ice if repair.board[r][c] != "."}
        yield _Panel(repair.message, repair.board, ice, 0, repair.cells)
    if explanation.result.message:
        yield _Panel(explanation.result.message, board, ice)


def _draw_floor(group: Element, rows: int, columns: int) -> None:
    _add(group, "rect", "floor", width=columns * _CELL, height=rows * _CELL, rx=4)
    for row in range(rows):
        _add(group, "text", "number", x=-22, y=row * _CELL + 15).text = str(row + 1)
    for column in range(columns):
        _add(group, "text", "number", x=column * _CELL + 12, y=-17).text = str(column + 1)


def _draw(group: Element, panel: _Panel, colours: dict[str, int], arrows: list[list[str]]) -> None:
    for route in panel.routes:
        points = " ".join(f"{(c + 0.5) * _CELL:g},{(r + 0.5) * _CELL:g}" for r, c in route)
        _add(group, "polyline", panel.route_style, points=points)
    for r, row in enumerate(panel.board):
        for c, symbol in enumerate(row):
            x, y, sort = c * _CELL, r * _CELL, _SORTS.get(symbol, "tile")
            box = {"x": x + 2, "y": y + 2, "width": _CELL - 4, "height": _CELL - 4, "rx": 3}
            is_aside = panel.mark_style == "marked" and panel.marks and (r, c) not in panel.marks
            dim = " dim" if is_aside and sort == "tile" else ""
            if symbol != ".":
                fill = f"hsl({colours[symbol]}, 70%, 82%)" if symbol in colours else "#fff"
                _add(
                    group, "rect", sort + dim, **box | {"rx": 9 if sort == "rock" else 3}, fill=fill
                )
            if (r, c) in panel.ice:
                _add(group, "rect", "ice", **box)
            if (r, c) in panel.marks:
                _add(group, "rect", panel.mark_style, **box)
            if symbol != "." and sort == "tile":
                _add(group, "text", dim.strip(), x=x + 12, y=y + 16).text = printable(symbol)
            if arrows and arrows[r][c] and sort != "wall":
                _add(group, "text", "arrow", x=x + 23, y=y + 22).text = arrows[r][c]


def _add(parent: Element, tag: str, style: str | None, **attributes: object) -> Element:
    named = {name: str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named | ({"class": style} if style else {}))
