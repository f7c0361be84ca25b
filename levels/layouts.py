"""Layouts: levels that hold only slots, to which a game deals its tiles."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sichuan.core.boards.grids import as_numbers
from sichuan.readers.cells import as_number
from sichuan.readers.dataset import Dataset
from sichuan.readers.sources import TableSource
from sichuan.report.words import percent
from sichuan.schemas.board import EMPTY_SYMBOLS, SLOT, WALL_SYMBOLS, Board, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, DealRates, Finding
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.results import STATUSES
from sichuan.schemas.summary import solvability
from sichuan.worker.threads import solve_in_memory

_FEWEST_SLOTS = 5  # a board of one kind with fewer tiles may well be a first lesson


def layout_of(level: CheckedLevel) -> Board | None:
    """The level as a layout, if slots are all that the core refused in it."""
    wanted = level.profile.gates.deals or level.profile.read.slot_code
    if wanted and level.result.error == "bad_character":
        with suppress(KeyError, TypeError):
            board = Board.parse(level.rows, level.profile.read.case_sensitive)
            return board if min(map(min, board.rows)) == SLOT else None
    return None


def mistaken_layout(level: CheckedLevel) -> Iterator[Finding]:
    others = EMPTY_SYMBOLS + WALL_SYMBOLS
    if len(set().union(*level.rows or ())) > len(others) + 1:
        return
    tiles = Counter(symbol for row in picture(level.rows) for symbol in row if symbol not in others)
    if len(tiles) == 1 and tiles.total() >= _FEWEST_SLOTS:
        (symbol,) = tiles
        message = f"all {tiles.total()} tiles are {symbol}, so this is a layout, not a dealt board"
        advice = f"check it with --deals 1000 --slot-code {symbol} --kinds N"
        yield Finding("error", "looks_like_layout", message, advice)


def check_layout(level: CheckedLevel, layout: Board) -> Iterator[Finding]:
    gates, slots = level.profile.gates, sum(row.count(SLOT) for row in layout.rows)
    sized = replace(level.result, height=layout.height, width=layout.width)
    level.result = replace(sized, status="layout", error=None, message=None)
    if slots % 2:
        message = f"its {slots} slots cannot be filled with pairs"
        yield Finding("invalid", "odd_slots", message, "add or remove a slot")
        return
    if not gates.deals:
        raise UsageError(f"{level.where}: this is a layout; check it with --deals N")
    solved, impossible, invalid, unknown = map(
        _deal(level, layout, slots // 2).__getitem__, STATUSES
    )
    if invalid:
        message = "its fixed tiles and the dealt ones do not pair up"
        advice = "make the fixed tiles slots, or use --copies any"
        yield Finding("invalid", "unpaired_tile", message, advice)
        return
    rate, (low, high) = solvability(solved, impossible, unknown).values()
    level.deals = DealRates(
        count=gates.deals,
        solved=solved,
        impossible=impossible,
        unknown=unknown,
        solvable_rate=rate,
        solvable_interval=[low, high],
        unsolvable_rate=impossible / gates.deals,
        unsolvable_interval=[1 - high, 1 - low],
    )
    if gates.min_solvable is not None and rate < gates.min_solvable:
        share = f"{percent(rate)} of {gates.deals:,} deals"
        message = f"{share} are solvable, and --min-solvable is {gates.min_solvable:g}"
        advice = "use fewer kinds, or ship boards from `sichuan generate --layout`"
        yield Finding("error", "too_few_solvable_deals", message, advice)


def _deal(level: CheckedLevel, layout: Board, pairs: int) -> Counter[str]:
    """The statuses of a layout's deals."""
    from sichuan.core.generate.generator import BoardGenerator
    from sichuan.core.generate.recipe import Recipe

    gates, rules, seed = level.profile.gates, level.profile.solve.rules, level.profile.solve.seed
    kinds = min(gates.kinds or as_number(level.kinds) or pairs * (rules.copies == 2), pairs)
    template, counts = np.array(layout.rows, np.int32), Counter[str]()
    recipe = Recipe(template=template, pairs=pairs, kinds=kinds, seed=seed, rules=rules)
    try:
        if kinds < 1:
            raise UsageError(
                "the number of kinds to deal is not known; "
                "use --kinds N, or give the level a `kinds` field"
            )
        recipe.check()
    except UsageError as error:
        raise UsageError(f"{level.where}: {error}") from None
    for grids in BoardGenerator(recipe).batches(0, gates.deals or 0):
        deals = TableSource({"board": as_numbers(grids)}, Profile(solve=SolveOptions(rules)))
        for solved in solve_in_memory(Dataset([deals])):
            counts.update(solved.table["status"].to_pylist())
    return counts
