"""The shape of a layout: its slots, whether they are sound, and what is to be dealt to them."""

import re
from dataclasses import replace
from typing import Any, Self

from sichuan.inputs.boards.assembly import is_all_slots
from sichuan.inputs.boards.cells import TOO_LARGE
from sichuan.inputs.boards.values import BadValue, as_number, parse_list
from sichuan.schemas.board import MAX_SIDE, ROCK, SLOT, Board, Cell, Ice, Rows, ice_fits
from sichuan.schemas.columns import as_text
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import CheckedLevel, Finding, PackLevel
from sichuan.schemas.results import Defect, Result
from sichuan.schemas.rules.shifts import cycle_of, map_size

_QUOTED = 60  # characters of a bad field that a message shows
_OR_IGNORE_COUNTS = "or ignore the field with --field counts="


class BadLayout(InputError):
    """A layout that cannot be dealt to. It stops `generate`, and is a `finding` of `validate`."""

    finding: Finding

    @classmethod
    def of(cls, level: PackLevel, code: str, message: str, help: str, *marks: Cell) -> Self:
        error = cls(f"{level.where}: {message}; {help}")
        error.finding = Finding("invalid", code, message, help, marks)
        return error


def rectangle_of(level: PackLevel) -> Board | None:
    """A level's cells, if they are a rectangle of tiles, slots and the like."""
    read = level.profile.read
    rows = level.rows or _implied_slots(level)
    lowest_allowed = ROCK if read.has_rocks else SLOT
    try:
        if _ice_fits(level.ice, rows):
            board = level.parse(rows)
        else:
            board = Board.parse(rows, read.tells_cases_apart)
        has_legal_cells = min(map(min, board.rows)) >= lowest_allowed
    except (IndexError, KeyError, TypeError, ValueError):
        return None
    is_rectangle = len(set(map(len, board.rows))) == 1
    return board if is_rectangle and has_legal_cells else None


def _implied_slots(level: PackLevel) -> Rows:
    """A level that has no cells may be all slots, in its stated size."""
    if not is_all_slots({role: level.value(role) for role in level.roles}):
        return None
    size = level.profile.read.size or level.size
    height, width = (min(side or 0, MAX_SIDE + 1) for side in size)
    return [[SLOT] * width for _ in range(height)]


def _ice_fits(ice: Ice, rows: Any) -> bool:
    return not ice or ice_fits(len(ice), len("".join(ice)), len(rows), sum(map(len, rows)))


def layout_of(level: CheckedLevel) -> Board | None:
    """The level as a layout, if it has slots."""
    if level.result.error not in ("bad_character", "missing_board") or level.is_refused:
        return None
    board = rectangle_of(level)
    return board if board and slots_of(board) else None


def slots_of(layout: Board) -> int:
    return sum(row.count(SLOT) for row in layout.rows)


def layout_result(level: CheckedLevel, layout: Board, message: str | None = None) -> Result:
    """What a sound layout has in the place of the core's `invalid`."""
    return replace(
        level.result,
        status="layout",
        height=layout.height,
        width=layout.width,
        error=None,
        message=message,
    )


def misshapen(level: PackLevel, layout: Board) -> Defect | None:
    """The defect of a layout that is too large, or whose stated size, arrows or ice differ."""
    size = layout.height, layout.width
    if max(size) > MAX_SIDE:
        return TOO_LARGE
    height, width = level.size
    stated = layout.height if height is None else height, layout.width if width is None else width
    others = {
        "is given as": stated,
        "its map of arrows is": map_size(cycle_of(level.rules.gravity)),
    }
    if level.ice and not _ice_fits(level.ice, layout.rows):
        others["its ice is"] = len(level.ice), len(level.ice[0])
    for words, other in others.items():
        if other and other != size:
            sides = " x ".join("?" if side < 0 else str(side) for side in other)
            problem = f"the layout is {layout.height} x {layout.width}, but {words} {sides}"
            return Defect("size_mismatch", problem, "correct one")
    return None


def kinds_of(level: PackLevel) -> int:
    """The number of kinds that the level asks for, or 0."""
    return max(as_number(str(level.value("kinds")).strip()) or 0, 0)


def counts_of(level: PackLevel, tiles: int) -> dict[int, int]:
    """The tiles of each kind that has any, by its place in the level's list, if it gives one.

    One number holds for every kind.
    """
    if level.value("kinds") is not None and not kinds_of(level):
        message = f"its number of kinds is {str(level.value('kinds'))[:_QUOTED]}"
        raise BadLayout.of(level, "bad_counts", message, "write a whole number from 1 up")
    text = (as_text(level.value("counts")) or "").strip()
    if text in ("", "[]", "{}"):
        return {}
    if not any(counts := _whole_numbers(text)):
        advice = f"list the tiles of each kind, as [4, 4, 2], {_OR_IGNORE_COUNTS}"
        raise BadLayout.of(level, "bad_counts", f"its counts are {text[:_QUOTED]}", advice)
    if as_number(text) is not None:
        kinds = kinds_of(level) or tiles // counts[0]
        counts *= max(1, min(kinds, tiles))
    for kind, count in enumerate(counts, 1):
        if count % 2:
            message = f"its counts give kind {kind} an odd number of tiles, {count}"
            advice = f"make each count even, {_OR_IGNORE_COUNTS}"
            raise BadLayout.of(level, "unpaired_tile", message, advice)
    if sum(counts) != tiles:
        message = f"its counts add up to {sum(counts):,} tiles, but it has room for {tiles:,}"
        raise BadLayout.of(level, "bad_counts", message, f"correct one, {_OR_IGNORE_COUNTS}")
    return {place: count for place, count in enumerate(counts) if count}


def _whole_numbers(text: str) -> list[int]:
    """The numbers of a list or an object. None at all if it holds anything else."""
    without_keys = re.sub(r'"[^"]*"\s*:', "", text)
    try:
        words: list[Any] = parse_list(without_keys)
    except BadValue:
        return []
    if len(words) == 1 and isinstance(words[0], list):
        words = words[0]
    numbers = [number for number in map(as_number, words) if number is not None and number >= 0]
    return numbers if len(numbers) == len(words) else []
