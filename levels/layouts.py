"""Layouts: levels that hold only slots, to which a game deals its tiles."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

from sichuan.core.boards.grids import Grids, as_numbers
from sichuan.core.native.runtime import usable_cores
from sichuan.core.solvers.batch import solve_boards
from sichuan.levels.pack import Entry
from sichuan.readers.formats.cells import as_number
from sichuan.report.words import percent
from sichuan.schemas.board import EMPTY_SYMBOLS, SLOT, WALL_SYMBOLS, Board, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.findings import CheckedLevel, Finding
from sichuan.schemas.reading import KINDS_NAMES
from sichuan.schemas.rules import SolveOptions
from sichuan.schemas.summary import solvability

_FEWEST_SLOTS = 5  # a board of one kind with fewer tiles may well be a first lesson


def layout_of(entry: Entry, result: dict[str, Any]) -> Board | None:
    """The level as a layout, if slots are all that the core refused in it."""
    wanted = entry.profile.gates.deals or entry.profile.reading.slot_code
    if wanted and result["error"] == "bad_character":
        with suppress(KeyError, TypeError):
            board = Board.parse(entry.level.rows, entry.profile.reading.case_sensitive)
            return board if min(map(min, board.rows)) == SLOT else None
    return None


def mistaken_layout(level: CheckedLevel) -> Iterator[Finding]:
    if len(set().union(*level.rows or ())) > len(EMPTY_SYMBOLS + WALL_SYMBOLS) + 1:
        return
    tiles = Counter(
        s for row in picture(level.rows) for s in row if s not in EMPTY_SYMBOLS + WALL_SYMBOLS
    )
    if len(tiles) == 1 and tiles.total() >= _FEWEST_SLOTS:
        (symbol,) = tiles
        message = f"all {tiles.total()} tiles are {symbol}, so this is a layout, not a dealt board"
        yield Finding(
            "error",
            "looks_like_layout",
            message,
            f"check it with --deals 1000 --slot-code {symbol} --kinds N",
        )


def check_layout(entry: Entry, layout: Board, level: CheckedLevel) -> Iterator[Finding]:
    gates, slots = entry.profile.gates, sum(row.count(SLOT) for row in layout.rows)
    level.result |= {
        "status": "layout",
        "error": None,
        "message": None,
        "height": layout.height,
        "width": layout.width,
    }
    if slots % 2:
        yield Finding(
            "invalid",
            "odd_slots",
            f"its {slots} slots cannot be filled with pairs",
            "add or remove a slot",
        )
        return
    if not gates.deals:
        raise UsageError(f"{level.where}: this is a layout; check it with --deals N")
    counts = _deal(entry, layout, slots // 2, level.where)
    if counts["invalid"]:
        message = "its fixed tiles and the dealt ones do not pair up"
        yield Finding(
            "invalid", "unpaired_tile", message, "make the fixed tiles slots, or use --copies any"
        )
        return
    figures = solvability(counts["solved"], counts["impossible"], counts["unknown"])
    low, high = figures["solvable_interval"]
    level.result["deals"] = {
        "count": gates.deals,
        **{status: counts[status] for status in ("solved", "impossible", "unknown")},
        **figures,
        "unsolvable_rate": counts["impossible"] / gates.deals,
        "unsolvable_interval": [1 - high, 1 - low],
    }
    if gates.min_solvable is not None and figures["solvable_rate"] < gates.min_solvable:
        share = f"{percent(figures['solvable_rate'])} of {gates.deals:,} deals"
        message = f"{share} are solvable, and --min-solvable is {gates.min_solvable:g}"
        advice = "use fewer kinds, or ship boards from `sichuan generate --layout`"
        yield Finding("error", "too_few_solvable_deals", message, advice)


def _deal(entry: Entry, layout: Board, pairs: int, where: str) -> Counter[str]:
    from sichuan.core.generate.generator import BoardGenerator, Recipe

    gates, (rules, seed) = (
        entry.profile.gates,
        (entry.profile.settings.rules, entry.profile.settings.seed),
    )
    kinds = (
        gates.kinds or as_number(entry.field(KINDS_NAMES)) or (pairs if rules.copies == 2 else 0)
    )
    if kinds < 1:
        raise UsageError(
            f"{where}: the number of kinds to deal is not known; "
            "use --kinds N, or give the level a `kinds` field"
        )
    recipe = Recipe(
        template=np.array(layout.rows, np.int32),
        pairs=pairs,
        kinds=min(kinds, pairs),
        seed=seed,
        rules=rules,
    )
    try:
        recipe.check()
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None

    def statuses(grids: Grids) -> list[str]:
        return solve_boards(as_numbers(grids), SolveOptions(rules))["status"].to_pylist()

    counts = Counter[str]()
    with ThreadPoolExecutor(usable_cores()) as pool:
        for grids in BoardGenerator(recipe).batches(gates.deals or 0):
            for found in pool.map(
                statuses, np.array_split(grids, min(len(grids), 8 * usable_cores()))
            ):
                counts.update(found)
    return counts
