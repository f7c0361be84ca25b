"""What a pack's own symbols and numbers mean."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from sichuan.inputs.boards.values import PLAIN_INTEGER
from sichuan.packs.init.draft import Choice, Draft, Lines, Option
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


def guess_legend(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """`levels` are read with no walls or rocks laid over them."""
    levels = [level for level in levels if level.value("board") is not None]
    _ask_about_names(draft, levels)
    grids = [level.typed_rows for level in levels if level.typed_rows and not level.names]
    boards = [Counter(str(cell) for row in grid for cell in row) for grid in grids]
    totals = sum(boards, Counter[str]())
    tiles = [symbol for symbol, _ in totals.most_common() if symbol not in _STANDARD]
    is_text = any(isinstance(grid[0], str) for grid in grids)
    has_zeros = "0" in totals and any(map(_has_a_typed_zero, levels))
    marked = tiles or [symbol for symbol in (*WALL_SYMBOLS, "0") if symbol in totals]
    is_shape = len(tiles) <= 1 and not totals.keys() & {SLOT_SYMBOL, str(SLOT)}
    if is_shape and marked and max(board[marked[0]] for board in boards) >= _FEWEST_SLOTS:
        _ask_for_slot(draft, marked[0], has_zeros)
        return
    if has_zeros and not (is_text and len(tiles) >= LETTERS):
        _ask(draft, "0", "", "empty", "tile", "wall")
    if "-1" in totals:
        _ask(draft, "-1", "", "wall", "empty")
    for symbol, reason, meanings in list(_suspects(tiles, boards))[:_MOST_ASKED]:
        _ask(draft, symbol, reason, *meanings)
    if letter := next(filter(None, map(letter_in_both_cases, grids)), None):
        options = [
            Option({"case-sensitive": False}, "they are one kind"),
            Option({"case-sensitive": True}, "they are two kinds"),
        ]
        draft.choose(Choice(f"Are {letter} and {letter.lower()} the same tile?", options))


def _has_a_typed_zero(level: PackLevel) -> bool:
    """A blank cell is read as 0 too, and some levels say what their 0 is."""
    board = level.value("board")
    cells = (
        [each.get("kind") for each in board if isinstance(each, dict)]
        if isinstance(board, list)
        else []
    )
    return "empty" not in level.roles and bool(
        re.search(r"(?<![1-9])0|^\W*\w+/", str(cells or board))
    )


def _ask_about_names(draft: Draft, levels: Sequence[PackLevel]) -> None:
    boards = (level.value("board") for level in levels if level.defect and not level.rows)
    words = (
        word for board in boards for word in re.findall(r"'(\w*[^\W\d]\w+)'[,\]}]", str(board))
    )
    if len(found := Counter(words)) > 1:
        options = [
            Option({"named-tiles": True}, "yes, each such text is a kind"),
            Option({"named-tiles": False}, "no, they are mistakes"),
        ]
        draft.choose(Choice(f"Is {next(iter(found))!r} on a board the name of a tile?", options))


def _ask_for_slot(draft: Draft, symbol: str, has_zeros: bool) -> None:
    """Boards of one symbol are layouts. Games differ in whether that or 0 is the slot."""
    if symbol == "0" or not has_zeros:
        _ask(
            draft,
            symbol,
            "No board has another kind.",
            "slot",
            "wall" if symbol in WALL_SYMBOLS else "tile",
        )
        return
    readings = (
        (symbol, "0", "empty"),
        (symbol, "0", "wall"),
        ("0", symbol, "wall"),
        ("0", symbol, "empty"),
    )
    options = [
        Option(
            {"slot-code": [_code(slot)], f"{meaning}-code": [_code(other)]},
            f"{slot} is a slot, and {other} is {_MEANINGS[meaning]}",
        )
        for slot, other, meaning in readings
    ]
    options.append(Option({"empty-code": [0]}, f"neither: {symbol} is a tile, and 0 is empty"))
    draft.choose(Choice(f"The boards hold only 0 and {symbol}. Which is the slot?", options))


def _suspects(
    tiles: list[str], boards: list[Counter[str]]
) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """The symbols that may be no tiles, each with why, and what it could be."""
    counts = {tile: [board[tile] for board in boards if tile in board] for tile in tiles}
    means = {tile: statistics.fmean(each) for tile, each in counts.items()}
    # One faulty level among many makes no symbol a suspect.
    odd = [
        tile
        for tile in tiles
        if sum(n % 2 for n in counts[tile]) >= max(len(counts[tile]) / 4, min(2, len(boards)))
    ]
    numbers = {int(tile) for tile in tiles if tile.isdecimal()}
    apart = {
        number for number in numbers if number > len(numbers) > 2 and number - 1 not in numbers
    }
    for tile in tiles:
        if not (tile.isascii() and tile.isalnum()):
            yield tile, "It is no letter or positive number.", (*_OBSTACLES, "slot")
        elif tile in odd and len(odd) <= 3:
            yield tile, "It does not come in pairs.", ("tile", *_OBSTACLES, "slot")
        elif means[tile] >= _FAR_MORE * statistics.median(means.values()) or (
            len(tiles) == 2 and means[tile] >= 2 * min(means.values()) >= 4
        ):
            yield tile, "It is far more common than other tiles.", ("tile", "slot", *_OBSTACLES)
        elif len(apart) == 1 and tile == str(max(numbers)) == str(min(apart)):
            yield tile, "It is well above the other numbers.", ("tile", *_OBSTACLES)


def _ask(draft: Draft, symbol: str, reason: str, *meanings: str) -> None:
    """Once a symbol has had the keys of the flags, each further one gets a key of its own."""
    is_first = not any(draft.is_taken(f"{meaning}-code") for meaning in _MEANINGS)

    def lines(meaning: str) -> Lines:
        has_a_flag = meaning != "tile" or symbol == "0"
        if is_first and has_a_flag:
            return {f"{meaning}-code": [_code(symbol)]}
        return {("code", symbol): meaning}

    options = [Option(lines(meaning), _MEANINGS[meaning]) for meaning in meanings]
    draft.choose(Choice(f"What is {symbol} on a board? {reason}".strip(), options))


def _code(symbol: str) -> int | str:
    return int(symbol) if PLAIN_INTEGER.fullmatch(symbol) else symbol
