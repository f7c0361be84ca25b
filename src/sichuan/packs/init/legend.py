"""What a pack's own symbols and numbers mean."""

import itertools
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sichuan.inputs.boards.values import PLAIN_INTEGER
from sichuan.packs.init.draft import Choice, Draft, Key, Option
from sichuan.schemas.board import (
    EMPTY_SYMBOLS,
    LETTERS,
    SLOT,
    SLOT_SYMBOL,
    UNUSABLE,
    WALL_SYMBOLS,
    letter_in_both_cases,
)

Grid = Sequence[Sequence[Any]]

_STANDARD = {*EMPTY_SYMBOLS, *WALL_SYMBOLS, SLOT_SYMBOL, str(SLOT), str(UNUSABLE)}
_MEANINGS = {
    "wall": "a wall",
    "empty": "an empty cell",
    "rock": "a rock, which shifts with the tiles",
    "slot": "a slot, to which a tile is dealt",
    "tile": "a kind of tile",
}
_FEWEST_SLOTS = 5  # a board of one kind with fewer tiles may well be a first lesson
_MOST_MASK_SYMBOLS = 3
_DOMINANT = 0.6  # the share of a mask's cells that its slots have
_FAR_MORE = 3  # times as many as a usual kind has
_MOST_ASKED = 4


class Tally:
    """How often each symbol that is not a standard one stands on each board."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self.grids = grids
        self.boards = [
            Counter(cell for row in grid for cell in map(str, row) if cell not in _STANDARD)
            for grid in grids
        ]
        self.totals = sum(self.boards, Counter[str]())
        self.tiles = [
            symbol for symbol, _ in self.totals.most_common() if symbol not in ("0", "-1")
        ]
        self.is_text = any(isinstance(grid[0], str) for grid in grids)

    def counts(self, symbol: str) -> list[int]:
        """On each board that has it."""
        return [board[symbol] for board in self.boards if symbol in board]

    def is_always_even(self, symbol: str) -> bool:
        return not any(count % 2 for count in self.counts(symbol))

    def is_a_ring(self, symbol: str) -> bool:
        """Whether it is all round every board, and is not all that they hold."""
        return len(self.totals) > 1 and all(_edge_of(grid) == {symbol} for grid in self.grids)


def _edge_of(grid: Grid) -> set[str]:
    ends = (cell for row in grid for cell in (*row[:1], *row[-1:]))
    return set(map(str, (*grid[0], *grid[-1], *ends)))


def guess_legend(draft: Draft, grids: Sequence[Grid]) -> None:
    tally = Tally(grids)
    if "-1" in tally.totals:
        _ask(draft, "-1", "Games use it for both.", "wall", "empty")
    if len(tally.tiles) <= 1 and _has_enough_for_slots(tally):
        _guess_mask(draft, tally)
        return
    suspects = _suspects(tally)
    for symbol, (reason, meanings) in list(suspects.items())[:_MOST_ASKED]:
        _ask(draft, symbol, reason, *meanings)
    if "0" in tally.totals:
        _guess_zero(draft, tally, has_rivals=bool(suspects) or "-1" in tally.totals)
    _guess_case(draft, grids)


def _has_enough_for_slots(tally: Tally) -> bool:
    (symbol,) = tally.tiles or ["0"]
    return max(tally.counts(symbol), default=0) >= _FEWEST_SLOTS


def _guess_mask(draft: Draft, tally: Tally) -> None:
    """Boards of one symbol beside 0 are layouts. Games differ in which of the two is the slot."""
    (symbol,) = tally.tiles or ["0"]
    if symbol == "0" or "0" not in tally.totals:
        draft.set("slot-code", [_code(symbol)], "no board has another kind, so they are layouts")
        return
    is_odd_one_out = tally.is_always_even(symbol) and not tally.is_always_even("0")
    if tally.is_a_ring("0") or is_odd_one_out:
        draft.set("slot-code", [_code(symbol)], "no board has another kind, so they are layouts")
        draft.set("empty-code", [0], "it surrounds the boards, or does not come in pairs")
        return
    readings = ((symbol, "0", "empty"), ("0", symbol, "wall"), ("0", symbol, "empty"))
    options = [
        Option(
            {"slot-code": [_code(slot)], f"{meaning}-code": [_code(other)]},
            f"{slot} is a slot, and {other} is {_MEANINGS[meaning]}",
        )
        for slot, other, meaning in readings
    ]
    draft.choose(Choice(f"The boards are layouts of 0 and {symbol}. Which is the slot?", options))


def _suspects(tally: Tally) -> dict[str, tuple[str, tuple[str, ...]]]:
    """The symbols that may be no tiles, each with why, and what it could be instead."""
    found: dict[str, tuple[str, tuple[str, ...]]] = {}
    obstacles = ("wall", "empty", "rock")
    odd = [symbol for symbol in tally.tiles if _is_often_odd(tally, symbol)]
    for symbol in tally.tiles:
        if not (symbol.isascii() and symbol.isalnum()):
            found[symbol] = "It is no letter or positive number.", (*obstacles, "slot")
        elif _may_be_the_slot(tally, symbol):
            found[symbol] = "Most cells hold it.", ("tile", "slot", "empty")
        elif symbol in odd and len(odd) <= _MOST_MASK_SYMBOLS:
            found[symbol] = "It does not come in pairs.", ("tile", *obstacles)
        elif _is_far_more_common(tally, symbol):
            found[symbol] = "It is far more common than the other tiles.", ("tile", *obstacles)
        elif _stands_apart(tally, symbol):
            found[symbol] = "It is well above the other numbers.", ("tile", *obstacles)
    return found


def _stands_apart(tally: Tally, symbol: str) -> bool:
    """As 9 or 99 does, among tiles that are numbered from 1 without a gap."""
    if not all(each.isdecimal() for each in tally.tiles):
        return False
    numbers = set(map(int, tally.tiles))
    first_unused = next(number for number in itertools.count(1) if number not in numbers)
    above = [number for number in numbers if number > first_unused]
    return int(symbol) in above and len(above) <= 2 and first_unused > 2


def _is_often_odd(tally: Tally, symbol: str) -> bool:
    """One faulty level among many makes no symbol a suspect."""
    counts = tally.counts(symbol)
    odd = sum(count % 2 for count in counts)
    return 4 * odd >= len(counts) and odd >= min(2, len(tally.boards))


def _may_be_the_slot(tally: Tally, symbol: str) -> bool:
    share = tally.totals[symbol] / sum(tally.totals[each] for each in tally.tiles)
    is_plentiful = max(tally.counts(symbol)) >= _FEWEST_SLOTS - 1
    return len(tally.tiles) <= _MOST_MASK_SYMBOLS and share >= _DOMINANT and is_plentiful


def _is_far_more_common(tally: Tally, symbol: str) -> bool:
    usual = statistics.median(statistics.fmean(tally.counts(each)) for each in tally.tiles)
    return statistics.fmean(tally.counts(symbol)) >= _FAR_MORE * usual


def _guess_zero(draft: Draft, tally: Tally, has_rivals: bool) -> None:
    """`has_rivals` says that another symbol may be the empty cell."""
    if tally.is_a_ring("0"):
        draft.set("empty-code", [0], "it surrounds every board")
    elif tally.is_text and len(tally.tiles) >= LETTERS:
        return
    elif tally.is_always_even("0"):
        _ask(draft, "0", "It always comes in pairs.", "empty", "tile")
    elif tally.is_text or has_rivals:
        _ask(draft, "0", "It does not come in pairs.", "empty", "wall")


def _guess_case(draft: Draft, grids: Sequence[Any]) -> None:
    if letter := next(filter(None, map(letter_in_both_cases, grids)), None):
        options = [
            Option({"case-sensitive": False}, "they are one kind"),
            Option({"case-sensitive": True}, "they are two kinds"),
        ]
        draft.choose(Choice(f"Are {letter} and {letter.lower()} the same tile?", options))


def _ask(draft: Draft, symbol: str, reason: str, *meanings: str) -> None:
    def values(meaning: str) -> dict[Key, Any]:
        needs_no_line = meaning == "tile" and symbol != "0"
        return {} if needs_no_line else {f"{meaning}-code": [_code(symbol)]}

    options = [Option(values(meaning), _MEANINGS[meaning]) for meaning in meanings]
    draft.choose(Choice(f"What is {symbol} on a board? {reason}", options))


def _code(symbol: str) -> int | str:
    return int(symbol) if PLAIN_INTEGER.fullmatch(symbol) else symbol
