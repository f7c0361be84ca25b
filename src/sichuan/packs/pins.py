"""Pinned tiles: those that stand in a layout beside its slots, and stay there in every deal."""

import itertools
import string
from collections.abc import Iterator
from dataclasses import replace

from sichuan.core.generate.recipe import Recipe
from sichuan.inputs.boards.legend import legend_of
from sichuan.packs.shapes import slots_of
from sichuan.report.words import counted
from sichuan.schemas.board import (
    LETTERS,
    MAX_KINDS,
    TILE_SYMBOLS,
    ZERO_TILE,
    Board,
    in_a_sentence,
    legend,
)
from sichuan.schemas.level import Finding, PackLevel
from sichuan.schemas.rules import Rules, is_wide

ADVICE_ON_SYMBOLS = "or name a symbol that is no tile with --slot-code, --wall-code or --empty-code"


def tiles_of(layout: Board) -> int:
    """How many tiles a deal has, if it fills every slot."""
    return slots_of(layout) + sum(map(len, layout.tiles().values()))


def most_kinds(layout: Board, pairs: int) -> int:
    """Every kind but those that are pinned needs a pair of slots."""
    pinned = layout.tiles().values()
    return len(pinned) + pairs - sum((len(cells) + 1) // 2 for cells in pinned)


def unpairable(layout: Board, rules: Rules) -> Finding | None:
    """Why no deal can fill the slots, so that every tile has a partner."""
    slots = slots_of(layout)
    lone = list(layout.unpaired_tiles("any"))  # pinned an odd number of times, so each needs a slot
    for kind, cells in layout.tiles().items():
        if rules.copies == 2 and len(cells) > 2:
            message = f"{layout.symbol(kind)} is pinned {len(cells)} times, but has two tiles"
            advice = f"use --copies any, {ADVICE_ON_SYMBOLS}"
            return Finding("invalid", "unpaired_tile", message, advice, tuple(cells))
    if len(lone) > slots:
        message = f"{in_a_sentence(lone)} need a partner each, but it has {counted(slots, 'slot')}"
        return Finding("invalid", "unpaired_tile", message, f"add slots, {ADVICE_ON_SYMBOLS}")
    if (slots - len(lone)) % 2 == 0:
        return None
    if not lone:
        message = f"its {slots} slots cannot be filled with pairs"
        return Finding("invalid", "odd_slots", message, "add or remove a slot")
    partners = f"a partner for the pinned {in_a_sentence(lone)}"
    message = f"its {counted(slots, 'slot')} cannot be filled with pairs and {partners}"
    return Finding("invalid", "odd_slots", message, f"add or remove a slot, {ADVICE_ON_SYMBOLS}")


def misfit(level: PackLevel, layout: Board, kinds: int, counts: dict[int, int]) -> Finding | None:
    """How the pinned tiles contradict the number of kinds, or the tiles of each."""
    pinned = layout.tiles()
    if 0 < kinds < len(pinned):
        message = f"it pins {len(pinned)} kinds of tile, but is to have only {kinds}"
        return Finding("invalid", "bad_counts", message, f"correct one, {ADVICE_ON_SYMBOLS}")
    if not counts:
        return None
    for kind, tiles in _counts_of_pinned(level, layout, counts).items():
        if tiles < len(pinned[kind]):
            pins = counted(len(pinned[kind]), "tile")
            message = f"it pins {pins} of {layout.symbol(kind)}, but its counts give that {tiles}"
            advice = "correct one; the counts include pinned tiles, and go by the kinds' order"
            return Finding("invalid", "bad_counts", message, advice, tuple(pinned[kind]))
    return None


def _counts_of_pinned(level: PackLevel, layout: Board, counts: dict[int, int]) -> dict[int, int]:
    """The tiles of each pinned kind. If all kinds have as many, their order is no matter."""
    if len(set(counts.values())) == 1:
        return dict.fromkeys(layout.tiles(), max(counts.values()))
    first_kind = 0 if level.profile.read.tile_code else 1
    places = {kind: 0 if kind == ZERO_TILE else kind - first_kind for kind in layout.tiles()}
    return {kind: counts.get(place, 0) for kind, place in places.items()}


def with_pins(recipe: Recipe, level: PackLevel, layout: Board, counts: dict[int, int]) -> Recipe:
    """The recipe for a layout, with the tiles that it pins, if any. They must have no `misfit`."""
    pinned = layout.tiles()
    if not pinned:
        return recipe
    ranks = {kind: rank for rank, kind in enumerate(pinned, 1)}
    others = list(itertools.islice(_free_kinds(level, layout), MAX_KINDS))
    faces = (*pinned, *others)[: max(recipe.kinds, len(pinned))]
    return replace(
        recipe,
        pins=tuple(ranks.get(kind, 0) for row in layout.kinds() for kind in row),
        faces=faces,
        counts=_pinned_first(level, layout, counts) if counts else (),
        as_numbers=recipe.as_numbers or layout.numbered or max(faces) > len(TILE_SYMBOLS),
    )


def _pinned_first(level: PackLevel, layout: Board, counts: dict[int, int]) -> tuple[int, ...]:
    of_pinned = _counts_of_pinned(level, layout, counts).values()
    others = list(counts.values())
    for tiles in of_pinned:
        others.remove(tiles)
    return (*of_pinned, *others)


def _free_kinds(level: PackLevel, layout: Board) -> Iterator[int]:
    """The kinds that a deal may add, which neither the layout nor its legend has taken."""
    codes = legend_of(level.profile.read)
    taken = {*layout.tiles(), *dict(layout.groups), *codes.numbers}
    candidates: Iterator[int] = itertools.count(1)
    if not layout.numbered:
        kind_of = legend(case_sensitive=True)
        # A 0 among few kinds would be a doubt, and a small letter may be a capital.
        symbols = [s for s in string.ascii_uppercase + "123456789" if s not in codes.symbols]
        beyond_symbols = itertools.count(len(TILE_SYMBOLS) + 1)
        candidates = itertools.chain(map(kind_of.__getitem__, symbols), beyond_symbols)
    if not is_wide(level.rules):
        candidates = itertools.takewhile(lambda kind: kind <= LETTERS, candidates)
    return (kind for kind in candidates if kind not in taken)
