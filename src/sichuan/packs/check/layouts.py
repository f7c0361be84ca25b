"""Layouts: levels that hold only slots, to which a game deals its tiles."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.core.boards.grids import as_numbers
from sichuan.core.generate.recipe import Recipe
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.sources import TableSource
from sichuan.packs.pins import ADVICE_ON_SYMBOLS, most_kinds, on_layout, require_pairable, tiles_of
from sichuan.packs.shapes import BadLayout, counts_of, kinds_of, layout_result, misshapen, slots_of
from sichuan.report.words import counted, percent
from sichuan.schemas.board import EMPTY_SYMBOLS, LETTERS, ROCK, WALL_SYMBOLS, Board, picture
from sichuan.schemas.columns import PLAY_FIGURES
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.summary import solvability
from sichuan.schemas.level import CheckedLevel, DealRates, Finding
from sichuan.schemas.options import Gates, Profile, ReadOptions, SolveOptions
from sichuan.schemas.results import STATUSES
from sichuan.worker.threads import solve_in_memory

_FEWEST_SLOTS = 5  # a board of one kind with fewer tiles may well be a first lesson
_PROBED = 100  # deals that are played even without --playouts, to find dead ends
_PROBE_PLAYS = 2  # of each of those


def mistaken_layout(level: CheckedLevel) -> Iterator[Finding]:
    """A board whose tiles are all alike was probably meant as a layout."""
    non_tiles = EMPTY_SYMBOLS + WALL_SYMBOLS
    distinct_cells = set[object]().union(*level.rows or ())
    if len(distinct_cells) > len(non_tiles) + 1:  # a quick way out for most boards
        return
    tiles = Counter(
        symbol for row in picture(level.rows) for symbol in row if symbol not in non_tiles
    )
    if len(tiles) == 1 and tiles.total() >= _FEWEST_SLOTS:
        (symbol,) = tiles
        message = f"all {tiles.total()} tiles are {symbol}, so this is a layout, not a dealt board"
        advice = f"check it with --deals 1000 --slot-code {symbol} --kinds N"
        yield Finding("error", "looks_like_layout", message, advice)


def check_layout(
    level: CheckedLevel, layout: Board, advance: Callable[[int], None]
) -> Iterator[Finding]:
    """Mark the level as a layout, and deal it. `advance` counts the deals that are solved."""
    level.is_layout = True
    if defect := misshapen(level, layout):
        level.result = replace(level.result, error=defect.error, message=defect.message)
        yield Finding("invalid", defect.error, defect.problem, defect.advice)
        return
    level.layout = layout
    level.result = layout_result(level, layout)
    try:
        yield from _check_deals(level, layout, advance)
    except BadLayout as fault:
        yield fault.finding


def _check_deals(
    level: CheckedLevel, layout: Board, advance: Callable[[int], None]
) -> Iterator[Finding]:
    gates = level.profile.gates
    playouts = level.profile.solve.playouts
    require_pairable(level, layout, level.rules)
    counts = {} if gates.kinds else counts_of(level, tiles_of(layout))
    if not gates.deals:
        raise UsageError(f"{level.where}: this is a layout; check it with --deals N")
    asked = gates.kinds or len(counts) or kinds_of(level)
    recipe = _recipe(level, layout, asked, counts)
    if recipe.kinds < asked:
        message = f"it was dealt only {counted(recipe.kinds, 'kind')}, not {asked}"
        advice = f"its {slots_of(layout)} slots hold no more; add slots, or ask for fewer kinds"
        yield Finding("warning", "fewer_kinds", message, advice)
    sums, deal = _solve_deals(recipe, playouts, advance)
    if sums["invalid"]:
        message = "these rules do not allow its pinned tiles"
        raise BadLayout.of(
            level, "bad_character", message, f"use --rules classic, {ADVICE_ON_SYMBOLS}"
        )
    level.deals = _rates(recipe, sums, is_played=playouts > 0)
    # It is spelled as the layout is, if there are symbols enough.
    numbered = layout.numbered or max(map(max, deal)) > LETTERS
    level.deal = replace(layout, rows=tuple(map(tuple, deal)), numbered=numbered)
    dead_rate = sums["dead_rate"] / recipe.count if playouts else _probed_dead_rate(recipe)
    yield from _judge(level.deals, gates, dead_rate)


def _probed_dead_rate(recipe: Recipe) -> float:
    """The share of plays that end dead, from a few plays of a few deals and with no search."""
    few = replace(recipe, count=min(recipe.count, _PROBED), rules=replace(recipe.rules, budget=1))
    sums, _ = _solve_deals(few, _PROBE_PLAYS, lambda _: None)
    return sums["dead_rate"] / few.count


def _judge(deals: DealRates, gates: Gates, dead_rate: float) -> Iterator[Finding]:
    rate = deals["solvable_rate"]
    count = f"{deals['count']:,}"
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


def _recipe(level: CheckedLevel, layout: Board, kinds: int, counts: dict[int, int]) -> Recipe:
    """`kinds` is 0 if nothing says how many there are."""
    pairs = tiles_of(layout) // 2
    if not kinds and level.rules.copies != 2:
        raise UsageError(
            f"{level.where}: the number of kinds to deal is not known; "
            "use --kinds N, or give the level a `kinds` field"
        )
    recipe = Recipe(
        template=np.array(layout.rows, np.int32),
        pairs=pairs,
        kinds=min(kinds or pairs, most_kinds(layout, pairs)),
        seed=level.profile.solve.seed,
        rules=replace(level.rules, group=_groups_as_numbers(layout)),
        count=level.profile.gates.deals or 0,
    )
    recipe = on_layout(recipe, level, layout, counts)
    try:
        recipe.check()
    except UsageError as error:
        raise UsageError(f"{level.where}: {error}") from None
    return recipe


def _groups_as_numbers(layout: Board) -> tuple[str, ...]:
    """Its --group values for the deals, which are numbers even if the layout has letters."""
    faces_by_kind = defaultdict[int, list[str]](list)
    for face, kind in layout.groups:
        faces_by_kind[kind].append(str(face))
    return tuple(",".join(faces) for faces in faces_by_kind.values() if len(faces) > 1)


def _solve_deals(
    recipe: Recipe, playouts: int, advance: Callable[[int], None]
) -> tuple[dict[str, Any], list[list[int]]]:
    """How many deals have each status, and the sum of each figure of their plays.

    With those comes one deal, which is solvable if any is.
    """
    from sichuan.core.generate.generator import BoardGenerator

    read = ReadOptions(rock_code=(str(ROCK),) if recipe.has_rocks else ())
    profile = Profile(read, SolveOptions(recipe.rules, playouts, recipe.seed))
    fields = {"empty": 0, "ice": "".join(recipe.ice)} if recipe.ice else {"empty": 0}
    sums: dict[str, Any] = dict.fromkeys((*STATUSES, *PLAY_FIGURES), 0)
    example: list[list[int]] = []
    for grids in BoardGenerator(recipe).batches(0, recipe.count, first_size=recipe.count):
        columns = {name: pa.repeat(value, len(grids)) for name, value in fields.items()}
        deals = Dataset([TableSource({"board": as_numbers(grids)} | columns, profile)])
        rows = pa.Table.from_batches(each.table for each in solve_in_memory(deals, advance=advance))
        statuses = rows["status"].to_pylist()
        if not sums["solved"]:
            example = grids[statuses.index("solved") if "solved" in statuses else 0].tolist()
        for status in STATUSES:
            sums[status] += statuses.count(status)
        for name in PLAY_FIGURES if playouts else ():
            sums[name] += math.fsum(filter(None, rows[name].to_pylist()))
    return sums, example


def _rates(recipe: Recipe, sums: dict[str, Any], is_played: bool) -> DealRates:
    solved, impossible, unknown = sums["solved"], sums["impossible"], sums["unknown"]
    solvable = solvability(solved, impossible, unknown)
    low, high = solvable["solvable_interval"]
    means: Any = {name: round(sums[name] / recipe.count, 9) for name in PLAY_FIGURES if is_played}
    return means | DealRates(
        count=recipe.count,
        kinds=recipe.kinds,
        solved=solved,
        impossible=impossible,
        unknown=unknown,
        solvable_rate=solvable["solvable_rate"],
        solvable_interval=[low, high],
        unsolvable_rate=impossible / recipe.count,
        unsolvable_interval=[1 - high, 1 - low],
    )
