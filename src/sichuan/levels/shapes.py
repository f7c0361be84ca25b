"""The shape of a layout: its slots, whether they are sound, and what is to be dealt to them."""

import re
from contextlib import suppress
from typing import Any

from sichuan.readers.cells import TOO_LARGE
from sichuan.readers.values import BadValue, as_number, parse_list
from sichuan.schemas.board import MAX_SIDE, ROCK, SLOT, Board, Ice
from sichuan.schemas.columns import as_text
from sichuan.schemas.level import CheckedLevel, Finding, PackLevel
from sichuan.schemas.results import Defect
from sichuan.schemas.rules.shifts import cycle_of, map_size


def grid_of(level: PackLevel) -> Board | None:
    """A level's cells, if they are a rectangle of tiles, slots and the like."""
    rows, read = level.rows, level.profile.read
    if not rows and any(level.value(role) is not None for role in ("kinds", "counts")):
        height, width = (min(side or 0, MAX_SIDE + 1) for side in read.size or level.size)
        rows = [[SLOT] * width for _ in range(height)]
    with suppress(IndexError, KeyError, TypeError, ValueError):
        board = (
            level.parse(rows)
            if _fits(level.ice, rows)
            else Board.parse(rows, read.tells_cases_apart)
        )
        lowest = min(map(min, board.rows)) if len(set(map(len, board.rows))) == 1 else None
        is_sound = lowest is not None and lowest >= (ROCK if read.rock_code else SLOT)
        return board if is_sound else None
    return None


def _fits(ice: Ice, rows: Any) -> bool:
    cells = sum(map(len, rows))
    return not ice or (len("".join(ice)) == cells and len(ice) in (1, len(rows), cells))


def layout_of(level: CheckedLevel) -> Board | None:
    """The level as a layout, if it has slots."""
    if level.result.error not in ("bad_character", "missing_board") or level.is_refused:
        return None
    board = grid_of(level)
    return board if board and slots_of(board) else None


def slots_of(layout: Board) -> int:
    return sum(row.count(SLOT) for row in layout.rows)


def misshapen(level: PackLevel, layout: Board) -> Defect | None:
    size = layout.height, layout.width
    if max(size) > MAX_SIDE:
        return TOO_LARGE
    stated = [own if side is None else side for side, own in zip(level.size, size, strict=True)]
    others = {
        "is given as {} x {}": tuple(stated),
        "its map of arrows is {} x {}": map_size(cycle_of(level.rules.gravity)) or size,
    }
    if level.ice and not _fits(level.ice, layout.rows):
        others["its ice is {} x {}"] = len(level.ice), len(level.ice[0])
    for words, other in others.items():
        if other != size:
            said = words.format(*("?" if side < 0 else side for side in other))
            problem = f"the layout is {layout.height} x {layout.width}, but {said}"
            return Defect("size_mismatch", problem, "correct one")
    return None


def kinds_of(level: PackLevel) -> int:
    """The number of kinds that the level asks for, or 0."""
    return max(as_number(str(level.value("kinds")).strip()) or 0, 0)


def counts_of(level: PackLevel, slots: int) -> tuple[int, ...] | Finding:
    """The tiles of each kind, if the level gives them. One number holds for every kind."""
    if level.value("kinds") is not None and not kinds_of(level):
        message = f"its number of kinds is {str(level.value('kinds'))[:60]}"
        return Finding("invalid", "bad_counts", message, "write a whole number from 1 up")
    text = (as_text(level.value("counts")) or "").strip()
    if text in ("", "[]", "{}"):
        return ()
    otherwise = "or ignore the field with --field counts="
    if not (tiles := _positive_numbers(text)):
        advice = f"list the tiles of each kind, as [4, 4, 2], {otherwise}"
        return Finding("invalid", "bad_counts", f"its counts are {text[:60]}", advice)
    if as_number(text) is not None:
        tiles *= min(kinds_of(level) or slots // tiles[0], slots) or 1
    if odd := [(kind, count) for kind, count in enumerate(tiles, 1) if count % 2]:
        message = "its counts give kind {} an odd number of tiles, {}".format(*odd[0])
        return Finding("invalid", "unpaired_tile", message, f"make each count even, {otherwise}")
    if sum(tiles) != slots:
        message = f"its counts add up to {sum(tiles):,} tiles, but it has {slots:,} slots"
        return Finding("invalid", "bad_counts", message, f"correct one, {otherwise}")
    return tuple(tiles)


def _positive_numbers(text: str) -> list[int]:
    """Those of a list, or the values of an object. There are none if it holds anything else."""
    words: list[Any] = []
    with suppress(BadValue):
        words = parse_list(re.sub(r'"[^"]*"\s*:', "", text))
    if len(words) == 1 and isinstance(words[0], list):
        words = words[0]
    numbers = [number for word in words if (number := as_number(word)) is not None and number >= 0]
    return list(filter(None, numbers)) if len(numbers) == len(words) else []
