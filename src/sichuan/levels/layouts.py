"""Layouts: levels that hold only slots, to which a game deals its tiles."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.core.boards.grids import as_numbers
from sichuan.core.generate.recipe import Recipe
from sichuan.levels.shapes import counts_of, kinds_of, misshapen, slots_of
from sichuan.readers.dataset import Dataset
from sichuan.readers.sources import TableSource
from sichuan.report.words import counted, percent
from sichuan.schemas.board import EMPTY_SYMBOLS, ROCK, WALL_SYMBOLS, Board, listed, picture
from sichuan.schemas.columns import PLAY_FIGURES
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, DealRates, Finding
from sichuan.schemas.options import Gates, Profile, ReadOptions, SolveOptions
from sichuan.schemas.summary import solvability
from sichuan.worker.threads import solve_in_memory

_FEWEST_SLOTS = 5  # a board of one kind with fewer tiles may well be a first lesson
_PROBED = 100  # deals that are played even without --playouts, to find dead ends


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


def check_layout(
    level: CheckedLevel, layout: Board, advance: Callable[[int], None]
) -> Iterator[Finding]:
    """`advance` is told of so many more deals."""
    gates, slots, level.is_layout = level.profile.gates, slots_of(layout), True
    if defect := misshapen(level, layout):
        level.result = replace(level.result, error=defect.error, message=defect.message)
        yield Finding("invalid", *defect[:3])
        return
    sized = replace(level.result, height=layout.height, width=layout.width)
    level.layout, level.result = layout, replace(sized, status="layout", error=None, message=None)
    counts = () if gates.kinds else counts_of(level, slots)
    if fault := _unpaired(layout, slots):
        yield fault
    elif isinstance(counts, Finding):
        yield counts
    else:
        yield from _check_deals(level, layout, counts, advance)


def _check_deals(
    level: CheckedLevel, layout: Board, counts: tuple[int, ...], advance: Callable[[int], None]
) -> Iterator[Finding]:
    gates, slots = level.profile.gates, slots_of(layout)
    if not gates.deals:
        raise UsageError(f"{level.where}: this is a layout; check it with --deals N")
    asked = gates.kinds or len(counts) or kinds_of(level)
    recipe = _recipe(level, layout, asked, counts)
    if recipe.kinds < asked:
        message = f"it was dealt only {counted(recipe.kinds, 'kind')}, not {asked}"
        advice = f"its {slots} slots hold no more; add slots, or ask for fewer kinds"
        yield Finding("warning", "fewer_kinds", message, advice)
    results = _solve_deals(recipe, level.profile.solve.playouts, advance)
    if results["invalid"]:
        message = "its fixed tiles and the dealt ones do not pair up"
        yield Finding(
            "invalid", "unpaired_tile", message, "make the fixed tiles slots, or use --copies any"
        )
        return
    level.deals = deals = _rates(recipe, results, bool(level.profile.solve.playouts))
    if not level.profile.solve.playouts:
        few = replace(
            recipe, count=min(recipe.count, _PROBED), rules=replace(recipe.rules, budget=1)
        )
        results = _solve_deals(few, 2, lambda _: None)
    yield from _judge(deals, gates, results["dead_rate"] / results["count"])


def _unpaired(layout: Board, slots: int) -> Finding | None:
    if slots % 2:
        message = f"its {slots} slots cannot be filled with pairs"
        return Finding("invalid", "odd_slots", message, "add or remove a slot")
    if not (odd := layout.unpaired_tiles("any")):
        return None
    message = f"it has an odd number of the fixed tile{'s' * (len(odd) > 1)} {listed(list(odd))}"
    advice = "add or remove one, or name its symbol with --slot-code, --wall-code or --empty-code"
    return Finding("invalid", "unpaired_tile", message, advice, tuple(chain(*odd.values())))


def _judge(deals: DealRates, gates: Gates, dead_rate: float) -> Iterator[Finding]:
    rate, count = deals["solvable_rate"], f"{deals['count']:,}"
    advice = "use fewer kinds, or ship boards from `sichuan generate --layout`"
    if not deals["solved"]:
        message = f"none of its {count} deals was solved"
        advice = "raise --budget" if deals["unknown"] else "open the cells that shut its slots in"
        yield Finding("error", "no_solvable_deal", message, f"{advice}, or use fewer kinds")
    if gates.min_solvable is not None and rate < gates.min_solvable:
        share = f"{percent(rate)} of {count} deals"
        message = f"{share} are solvable, and --min-solvable is {gates.min_solvable:g}"
        yield Finding("error", "too_few_solvable_deals", message, advice)
    elif deals["solved"] and deals["unsolvable_rate"] > 0.5:
        message = f"most of its {count} deals cannot be cleared without a reshuffle"
        yield Finding("warning", "mostly_unsolvable", message, advice)
    if dead_rate:
        message = f"{percent(dead_rate)} of plays end where no reshuffle gives a move"
        advice = "open the cells that walls, rocks or ice shut in, or allow more bends"
        yield Finding("warning", "dead_ends", message, advice)


def _recipe(level: CheckedLevel, layout: Board, kinds: int, counts: tuple[int, ...]) -> Recipe:
    pairs, rules = slots_of(layout) // 2, level.rules
    members = defaultdict[int, list[str]](list)  # deals are numbers, whatever the layout was
    for face, kind in layout.groups:
        members[kind].append(str(face))
    recipe = Recipe(
        template=np.array(layout.rows, np.int32),
        ice=tuple(layout.ice_rows() or ()),
        pairs=pairs,
        kinds=min(kinds or pairs * (rules.copies == 2), pairs),
        counts=counts,
        seed=level.profile.solve.seed,
        rules=replace(
            rules, group=tuple(",".join(own) for own in members.values() if len(own) > 1)
        ),
        count=level.profile.gates.deals or 0,
    )
    try:
        if recipe.kinds < 1:
            raise UsageError(
                "the number of kinds to deal is not known; "
                "use --kinds N, or give the level a `kinds` field"
            )
        recipe.check()
    except UsageError as error:
        raise UsageError(f"{level.where}: {error}") from None
    return recipe


def _solve_deals(recipe: Recipe, playouts: int, advance: Callable[[int], None]) -> dict[str, Any]:
    """How many deals have each status, and the sum of each figure of their plays."""
    from sichuan.core.generate.generator import BoardGenerator

    sums, rules = defaultdict[str, Any](int), recipe.rules
    read = ReadOptions(
        rock_code=(str(ROCK),) * recipe.has_rocks, field=("ice=ice",) * bool(recipe.ice)
    )
    profile = Profile(read, SolveOptions(rules, playouts, recipe.seed))
    for grids in BoardGenerator(recipe).batches(0, recipe.count, first_size=recipe.count):
        ice = {"ice": pa.repeat("".join(recipe.ice), len(grids))} if recipe.ice else {}
        deals = Dataset([TableSource({"board": as_numbers(grids)} | ice, profile)])
        for solved in solve_in_memory(deals, advance=advance):
            for status, count in Counter(solved.table["status"].to_pylist()).items():
                sums[status] += count
            for name in PLAY_FIGURES if playouts else ():
                sums[name] += math.fsum(filter(None, solved.table[name].to_pylist()))
    return sums | {"count": recipe.count}


def _rates(recipe: Recipe, sums: dict[str, Any], is_played: bool) -> DealRates:
    solved, impossible, unknown = sums["solved"], sums["impossible"], sums["unknown"]
    rate, (low, high) = solvability(solved, impossible, unknown).values()
    means: Any = {name: round(sums[name] / recipe.count, 9) for name in PLAY_FIGURES if is_played}
    return means | DealRates(
        count=recipe.count,
        kinds=recipe.kinds,
        solved=solved,
        impossible=impossible,
        unknown=unknown,
        solvable_rate=rate,
        solvable_interval=[low, high],
        unsolvable_rate=impossible / recipe.count,
        unsolvable_interval=[1 - high, 1 - low],
    )
