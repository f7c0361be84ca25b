"""Lists that were pasted into text from a program, such as `[[1, 2], [2, 1]]`."""

import itertools
from collections.abc import Iterator
from typing import Any

from sichuan.inputs.boards.values import BadValue, parse_list
from sichuan.inputs.formats.lines import MAX_LINE, too_long
from sichuan.inputs.formats.records import unreadable
from sichuan.inputs.formats.text.blocks import Line


def pasted_boards(first: Line, rest: Iterator[Line]) -> Iterator[Any]:
    """The boards of the list that starts on this line. It takes its other lines from `rest`.

    Raises BadValue for a faulty list that spoils no other level.
    """
    lines, is_closed = _up_to_the_last_bracket(first, rest)
    try:
        items = parse_list("\n".join(lines))
    except BadValue as error:
        if len(lines) > 1 and not is_closed:  # it has swallowed the levels after it
            raise unreadable(first.number, error.defect.problem, error.defect.advice) from None
        raise
    lists = items if all(isinstance(item, list) for item in items) else [items]
    return itertools.chain.from_iterable(map(_boards_in, lists))


def _up_to_the_last_bracket(first: Line, rest: Iterator[Line]) -> tuple[list[str], bool]:
    """The lines of a pasted list, and whether it is closed."""
    lines = []
    depth = size = 0
    for line in itertools.chain([first], rest):
        lines.append(line.text)
        depth += sum(map(line.text.count, "[{")) - sum(map(line.text.count, "]}"))
        size += len(line.text)
        if size > MAX_LINE:
            raise too_long(first.number)
        if depth <= 0:
            return lines, True
    return lines, False


def _boards_in(items: list[Any]) -> Iterator[Any]:
    """A pasted list is one board, or a list of boards."""
    if _holds_lists_of_rows(items):
        for item in items:
            yield from _boards_in(item) if isinstance(item, list) else [item]
    elif any(isinstance(item, str) and "/" in item for item in items):
        yield from items
    else:
        yield items


def _holds_lists_of_rows(items: list[Any]) -> bool:
    """Whether the lists in it hold lists, or mostly texts that are longer than a cell."""
    inner = [value for item in items if isinstance(item, list) for value in item]
    if any(isinstance(value, list) for value in inner):
        return True
    rows = [value for value in inner if isinstance(value, str) and len(value) > 1]
    return 2 * len(rows) > len(inner)
