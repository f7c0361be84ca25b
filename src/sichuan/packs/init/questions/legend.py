"""What a pack's own symbols and numbers mean."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sichuan.inputs.boards.values import PLAIN_INTEGER
from sichuan.packs.init.draft import Draft, Lines, Option, key_part
from sichuan.packs.init.questions.boards import MOST_IN_A_MASK, listed_kinds
from sichuan.schemas.board import (
    EMPTY_SYMBOLS,
    LETTERS,
    SLOT,
    SLOT_SYMBOL,
    UNUSABLE,
    WALL_SYMBOLS,
    letter_in_both_cases,
)
from sichuan.schemas.level import PackLevel

_STANDARD = {*EMPTY_SYMBOLS, *WALL_SYMBOLS, SLOT_SYMBOL, str(SLOT), str(UNUSABLE), "0", "-1"}
_MEANINGS = {
    "wall": "a wall",
    "empty": "an empty cell",
    "rock": "a rock, which shifts with the tiles",
    "slot": "a slot, to which a tile is dealt",
    "tile": "a kind of tile",
}
_OBSTACLES = ("wall", "empty", "rock")
_FEWEST_SLOTS = 4
_FAR_MORE = 3  # times as many as a usual kind has
_MOST_ASKED = 4
_ZERO = re.compile(r"(?<![1-9])0|[A-Za-z]")  # among numbers, or any in a text
_QUOTED_WORD = re.compile(r"'(\w*[^\W\d]\w+)'[,\]}]")


class _Tally:
    """How often each symbol stands on each board."""

    def __init__(self, grids: Sequence[Any]) -> None:
        self.boards = [Counter(str(cell) for row in grid for cell in row) for grid in grids]
        self.totals = sum(self.boards, Counter[str]())
        self.tiles = [symbol for symbol, _ in self.totals.most_common() if symbol not in _STANDARD]

    def counts(self, symbol: str) -> list[int]:
        """On each board that has it."""
        return [board[symbol] for board in self.boards if symbol in board]

    @property
    def shape_symbol(self) -> str | None:
        """The one that all the boards are drawn in, if they have no other kind and no slots."""
        if len(self.tiles) > 1 or self.totals.keys() & {SLOT_SYMBOL, str(SLOT)}:
            return None
        symbols = (each for each in (*self.tiles, *WALL_SYMBOLS, "0") if each in self.totals)
        symbol = next(symbols, None)
        return symbol if symbol and max(self.counts(symbol)) >= _FEWEST_SLOTS else None

    def is_often_odd(self, symbol: str) -> bool:
        """One faulty level among many makes no symbol a suspect."""
        counts = self.counts(symbol)
        odd = sum(count % 2 for count in counts)
        return 4 * odd >= len(counts) and odd >= min(2, len(self.boards))

    def is_plentiful(self, symbol: str) -> bool:
        usual = statistics.median(statistics.fmean(self.counts(each)) for each in self.tiles)
        is_in_a_mask = (
            len(self.tiles) <= MOST_IN_A_MASK and max(self.counts(symbol)) > _FEWEST_SLOTS
        )
        return is_in_a_mask or statistics.fmean(self.counts(symbol)) >= _FAR_MORE * usual

    def stands_apart(self, symbol: str) -> bool:
        """As 9 or 99 does, among tiles that are numbered from 1 without a gap."""
        others = {str(number) for number in range(1, len(self.tiles))}
        is_high = symbol.isdecimal() and int(symbol) > len(self.tiles) > 2
        return is_high and others == set(self.tiles) - {symbol}


def guess_legend(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """`levels` are read with no walls or rocks laid over them."""
    levels = [level for level in levels if level.value("board") is not None]
    _ask_about_names(draft, levels)
    grids = [level.typed_rows for level in levels if level.typed_rows and not level.names]
    tally = _Tally(grids)
    has_zeros = "0" in tally.totals and any(map(_has_a_typed_zero, levels))
    if symbol := tally.shape_symbol:
        _ask_for_slot(draft, symbol, has_zeros)
        return
    is_text = any(isinstance(grid[0], str) for grid in grids)
    if has_zeros and not (is_text and len(tally.tiles) >= LETTERS):
        _ask(draft, "0", "", "empty", "tile", "wall")
    if "-1" in tally.totals:
        _ask(draft, "-1", "", "wall", "empty")
    for symbol, reason, meanings in itertools.islice(_suspects(tally), _MOST_ASKED):
        _ask(draft, symbol, reason, *meanings)
    if letter := next(filter(None, map(letter_in_both_cases, grids)), None):
        options = [
            Option({"case-sensitive": False}, "they are one kind"),
            Option({"case-sensitive": True}, "they are two kinds"),
        ]
        draft.choose(f"Are {letter} and {letter.lower()} the same tile?", options)


def may_have_slots(draft: Draft) -> bool:
    """Under some answer to an open choice."""
    return any(option.meaning == _MEANINGS["slot"] for option in draft.open_options)


def _has_a_typed_zero(level: PackLevel) -> bool:
    """A blank cell is read as 0 too, and some levels say what their 0 is."""
    board = level.value("board")
    typed = str(listed_kinds(board) or board).replace("None", "")
    return "empty" not in level.roles and "0" in typed and bool(_ZERO.search(typed))


def _ask_about_names(draft: Draft, levels: Sequence[PackLevel]) -> None:
    refused = [level.value("board") for level in levels if level.defect and not level.rows]
    words = list(dict.fromkeys(_QUOTED_WORD.findall(str(refused))))
    if len(words) > 1:
        options = [
            Option({"named-tiles": True}, "yes, each such text is a kind"),
            Option({"named-tiles": False}, "no, they are mistakes"),
        ]
        draft.choose(f"Is {words[0]!r} on a board the name of a tile?", options)


def _ask_for_slot(draft: Draft, symbol: str, has_zeros: bool) -> None:
    """Boards of one symbol are layouts. Games differ in whether that or 0 is the slot."""
    if symbol == "0" or not has_zeros:
        otherwise = "wall" if symbol in WALL_SYMBOLS else "tile"
        _ask(draft, symbol, "No board has another kind.", "slot", otherwise)
        return
    options = [
        Option(
            {"slot-code": [_code(slot)], f"{meaning}-code": [_code(other)]},
            f"{slot} is a slot, and {other} is {_MEANINGS[meaning]}",
        )
        for slot, other in ((symbol, "0"), ("0", symbol))
        for meaning in ("empty", "wall")
    ]
    options.append(Option({"empty-code": [0]}, f"neither: {symbol} is a tile, and 0 is empty"))
    draft.choose(f"The boards hold only 0 and {symbol}. Which is the slot?", options)


def _suspects(tally: _Tally) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """The symbols that may be no tiles, each with why, and what it could be."""
    odd = list(filter(tally.is_often_odd, tally.tiles))
    is_a_mask = len(tally.tiles) <= MOST_IN_A_MASK and any(map(tally.is_plentiful, tally.tiles))
    for tile in tally.tiles:
        if not (tile.isascii() and tile.isalnum()):
            yield tile, "It is no letter or positive number.", (*_OBSTACLES, "slot")
        elif tile in odd and len(odd) <= MOST_IN_A_MASK:
            yield tile, "It does not come in pairs.", ("tile", *_OBSTACLES, "slot")
        elif is_a_mask or tally.is_plentiful(tile):
            yield tile, "Few symbols fill the boards.", ("tile", "slot", *_OBSTACLES)
        elif tally.stands_apart(tile):
            yield tile, "It is well above the other numbers.", ("tile", *_OBSTACLES)


def _ask(draft: Draft, symbol: str, reason: str, *meanings: str) -> None:
    """Once a symbol has had the keys of the flags, each further one gets a key of its own."""
    is_first = not any(draft.is_taken(f"{meaning}-code") for meaning in _MEANINGS)

    def lines(meaning: str) -> Lines:
        has_a_flag = meaning != "tile" or symbol == "0"
        if is_first and has_a_flag:
            return {f"{meaning}-code": [_code(symbol)]}
        return {f"code.{key_part(symbol)}": meaning}

    options = [Option(lines(meaning), _MEANINGS[meaning]) for meaning in meanings]
    draft.choose(f"What is {symbol} on a board? {reason}".strip(), options)


def _code(symbol: str) -> int | str:
    return int(symbol) if PLAIN_INTEGER.fullmatch(symbol) else symbol
