"""The shape of a layout: its slots, whether they are sound, and what is to be dealt to them."""

import re
from contextlib import suppress
from typing import Any

from sichuan.readers.cells import TOO_LARGE, BadBoard, as_number, parse_list
from sichuan.schemas.board import EMPTY, MAX_SIDE, ROCK, SLOT, Board, Cell, Ice
from sichuan.schemas.level import CheckedLevel, Finding, PackLevel
from sichuan.schemas.results import Defect
from sichuan.schemas.rules.shifts import cycle_of, map_size


def grid_of(level: PackLevel) -> Board | None:
    """A level's cells, if they are a rectangle of tiles, slots and the like."""
    rows, read = level.rows, level.profile.read
    if not rows and any(own not in (None, "") for own in (level.kinds, level.counts)):
        height, width = (min(side or 0, MAX_SIDE + 1) for side in read.size or level.size)
        rows = [[SLOT] * width for _ in range(height)]
    with suppress(IndexError, KeyError, TypeError, ValueError):
        board = (
            level.parse(rows) if _fits(level.ice, rows) else Board.parse(rows, read.case_sensitive)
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


def counts_of(level: PackLevel, slots: int) -> tuple[int, ...] | Finding:
    """The tiles of each kind, if the level gives them. One number holds for every kind."""
    text = "" if level.counts is None else str(level.counts).strip()
    if level.kinds not in (None, "") and (as_number(str(level.kinds).strip()) or 0) < 1:
        message = f"its number of kinds is {str(level.kinds)[:60]}"
        return Finding("invalid", "bad_counts", message, "write a whole number from 1 up")
    words: list[Any] = []
    with suppress(BadBoard):
        words = parse_list(re.sub(r'"[^"]*"\s*:', "", text))  # of an object, its values
    listed = words[0] if len(words) == 1 and isinstance(words[0], list) else words
    counts = [as_number(word) for word in listed]
    if not text or text in ("[]", "{}"):
        return ()
    if not all(count is not None and count >= 0 for count in counts) or not any(counts):
        message = f"its counts are {text[:60]}"
        return Finding(
            "invalid", "bad_counts", message, "list the tiles of each kind, as [4, 4, 2]"
        )
    tiles = [count for count in counts if count]
    if listed is words and len(words) == 1:
        tiles *= min(as_number(level.kinds) or slots // tiles[0], slots) or 1
    if odd := [(kind, count) for kind, count in enumerate(tiles, 1) if count % 2]:
        message = "its counts give kind {} an odd number of tiles, {}".format(*odd[0])
        return Finding("invalid", "unpaired_tile", message, "make each count even")
    if sum(tiles) != slots:
        message = f"its counts add up to {sum(tiles):,} tiles, but it has {slots:,} slots"
        return Finding("invalid", "bad_counts", message, "correct one")
    return tuple(tiles)


def unpaired_tiles(board: Board, copies: int | str) -> dict[str, list[Cell]]:
    """The cells of each kind that cannot be paired up, by its name."""
    tiles = board.tiles()
    odd = {kind: cells for kind, cells in tiles.items() if len(cells) % 2}
    many = {kind: cells for kind, cells in tiles.items() if copies == 2 and len(cells) > 2}
    return {board.symbol(kind): cells for kind, cells in (odd | many).items()}


def zeros_are_tiles(board: Board) -> Finding | None:
    tiles = "".join(board.symbol(kind) for kind in set().union(*board.rows) if kind > EMPTY)
    if board.numbered or not (tiles.isdigit() and "0" in tiles):
        return None
    advice = "use --empty-code 0 if they are empty"
    is_layout = bool(slots_of(board))
    return Finding(
        "warning", "zero_is_a_tile", "its zeros count as tiles", advice, is_advice=is_layout
    )
