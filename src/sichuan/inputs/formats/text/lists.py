"""Lists that were pasted into text from a program, such as `[[1, 2], [2, 1]]`."""

import itertools
from collections.abc import Iterator
from typing import Any

from sichuan.inputs.boards.cells import is_one_board
from sichuan.inputs.boards.values import BadValue, parse_list
from sichuan.inputs.formats.lines import MAX_LINE, too_long
from sichuan.inputs.formats.text.lines import Line
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal


def pasted_boards(first: Line, rest: Iterator[Line], options: ReadOptions) -> Iterator[Any]:
    """The boards of the list that starts on this line. It takes its other lines from `rest`.

    Raises BadValue for a faulty list that spoils no other level.
    """
    lines = []
    depth = size = 0
    for line in itertools.chain([first], rest):
        lines.append(line.text)
        depth += sum(map(line.text.count, "[{")) - sum(map(line.text.count, "]}"))
        size += len(line.text)
        if size > MAX_LINE:
            raise too_long(first.number)
        if depth <= 0:
            break
    try:
        items = parse_list("\n".join(lines))
    except BadValue as error:
        if depth > 0 and len(lines) > 1:  # it has swallowed the levels after it
            raise Refusal(first.number, error.defect.problem, error.defect.advice) from None
        raise
    lists = items if all(isinstance(item, list) for item in items) else [items]
    return (board for each in lists for board in _boards_in(each, options))


def _boards_in(items: list[Any], options: ReadOptions) -> Iterator[Any]:
    """A pasted list is one board, or a list of boards."""
    if is_one_board(items, options):
        yield items
        return
    for item in items:
        yield from _boards_in(item, options) if isinstance(item, list) else [item]
