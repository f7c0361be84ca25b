"""An explanation as an SVG picture: one panel for each move, or for the reason and the repair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import wrap
from xml.etree.ElementTree import Element, SubElement, tostring

from sichuan.report.words import counted, printable
from sichuan.schemas.board import Cell
from sichuan.schemas.explanation import Explanation

_CELL = 24
_PAGE = 1100
_MOST_CELLS = 100_000  # over all panels
_STYLE = """
text { font: 600 12px system-ui, sans-serif; fill: #1c2430; text-anchor: middle }
.caption { font-weight: 400; text-anchor: start } .title { font-size: 15px; text-anchor: start }
.page { fill: #fff } .floor { fill: #eef1f5 } .wall { fill: #4a5565 }
.tile { fill: #fff; stroke: #9aa5b4 } .marked { fill: #ffd9a0; stroke: #b34d00; stroke-width: 2 }
.route { fill: none; stroke: #0b66c3; stroke-width: 3; stroke-linejoin: round }
.blocked { fill: none; stroke: #b34d00; stroke-width: 2; stroke-dasharray: 3 3 }
"""


@dataclass(frozen=True)
class _Panel:
    """One picture of the board."""

    caption: str
    board: Sequence[Sequence[str]]
    marks: Sequence[Cell] = ()
    routes: Sequence[Sequence[Cell]] = ()
    style: str = "route"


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
    width = max((columns + 2) * _CELL, 120 if explanation.steps else 260)
    captions = [wrap(printable(panel.caption), (width - _CELL) // 7) for panel in panels]
    height = (rows + 2) * _CELL + 16 * max(map(len, captions))
    across = max(1, min(len(panels), _PAGE // width))
    size = max(across * width, 9 * len(title) + 2 * _CELL), 40 + height * -(-len(panels) // across)
    svg = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", role="img", viewBox="0 0 {} {}".format(*size)
    )
    svg.attrib |= {"width": str(size[0]), "height": str(size[1])}
    SubElement(svg, "title").text = printable(title)
    SubElement(svg, "style").text = _STYLE
    _add(svg, "rect", "page", width=size[0], height=size[1])
    _add(svg, "text", "title", x=_CELL, y=26).text = printable(title)
    for index, (panel, caption) in enumerate(zip(panels, captions, strict=True)):
        x, y = index % across * width + _CELL, index // across * height + 32 + _CELL
        group = SubElement(svg, "g", transform=f"translate({x} {y})")
        _draw(group, panel, rows, columns)
        for line, text in enumerate(caption):
            _add(group, "text", "caption", x=0, y=(rows + 1) * _CELL + 4 + 16 * line).text = text
    return tostring(svg, "unicode") + "\n"


def _panels(explanation: Explanation) -> Iterator[_Panel]:
    reason, repair = explanation.reason, explanation.repair
    board = [list(row) for row in explanation.board]
    for number, step in enumerate(explanation.steps, 1):
        yield _Panel(f"{number}. {step.tile}", [row[:] for row in board], step.cells, [step.route])
        for row, column in step.cells:
            board[row][column] = "."
        for (r1, c1), (r2, c2) in step.falls:
            board[r2][c2], board[r1][c1] = board[r1][c1], "."
    if reason:
        routes = [blocked.route for blocked in reason.routes if len(blocked.route) < 4]
        yield _Panel(reason.message, board, reason.cells, routes, "blocked")
    if repair:
        yield _Panel(repair.message, repair.board, repair.cells)
    if explanation.result.message:
        yield _Panel(explanation.result.message, board)


def _draw(group: Element, panel: _Panel, rows: int, columns: int) -> None:
    _add(group, "rect", "floor", width=columns * _CELL, height=rows * _CELL, rx=4)
    for route in panel.routes:
        points = " ".join(f"{(c + 0.5) * _CELL:g},{(r + 0.5) * _CELL:g}" for r, c in route)
        _add(group, "polyline", panel.style, points=points)
    for r, row in enumerate(panel.board):
        for c, symbol in enumerate(row):
            x, y = c * _CELL, r * _CELL
            style = "marked" if (r, c) in panel.marks else "wall" if symbol == "*" else "tile"
            if symbol != "." or style == "marked":
                side = _CELL - 4
                _add(group, "rect", style, x=x + 2, y=y + 2, width=side, height=side, rx=3)
            if symbol not in (".", "*"):
                _add(group, "text", None, x=x + _CELL / 2, y=y + 16).text = printable(symbol)


def _add(parent: Element, tag: str, style: str | None, **attributes: object) -> Element:
    named = {name: str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named | ({"class": style} if style else {}))
