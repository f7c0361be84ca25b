"""Pinned tiles: those that stand in a layout beside its slots, and stay there in every deal."""

import itertools
import string
from collections.abc import Iterator
from dataclasses import replace

from sichuan.core.generate.recipe import Recipe
from sichuan.inputs.boards.legend import legend_of
from sichuan.packs.shapes import BadLayout, slots_of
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
from sichuan.schemas.level import PackLevel
from sichuan.schemas.rules import Rules, is_wide

ADVICE_ON_SYMBOLS = "or name a symbol that is no tile with --slot-code, --wall-code or --empty-code"


def tiles_of(layout: Board) -> int:
    """How many tiles a deal has, if it fills every slot."""
    return slots_of(layout) + sum(map(len, layout.tiles().values()))


def most_kinds(layout: Board, pairs: int) -> int:
    """Every kind but those that are pinned needs a pair of slots."""
    pinned = layout.tiles().values()
    return len(pinned) + pairs - sum((len(cells) + 1) // 2 for cells in pinned)


def require_pairable(level: PackLevel, layout: Board, rules: Rules) -> None:
    """Raises if no deal can fill the slots so that every tile has a partner."""
    slots = slots_of(layout)
    lone = list(layout.unpaired_tiles("any"))  # pinned an odd number of times, so each needs a slot
    for kind, cells in layout.tiles().items():
        if rules.copies == 2 and len(cells) > 2:
            message = f"{layout.symbol(kind)} is pinned {len(cells)} times, but has two tiles"
            advice = f"use --copies any, {ADVICE_ON_SYMBOLS}"
            raise BadLayout.of(level, "unpaired_tile", message, advice, *cells)
    if len(lone) > slots:
        message = f"{in_a_sentence(lone)} need a partner each, but it has {counted(slots, 'slot')}"
        raise BadLayout.of(level, "unpaired_tile", message, f"add slots, {ADVICE_ON_SYMBOLS}")
    if (slots - len(lone)) % 2 == 0:
        return
    if not lone:
        message = f"its {slots} slots cannot be filled with pairs"
        raise BadLayout.of(level, "odd_slots", message, "add or remove a slot")
    partners = f"a partner for the pinned {in_a_sentence(lone)}"
    message = f"its {counted(slots, 'slot')} cannot be filled with pairs and {partners}"
    raise BadLayout.of(level, "odd_slots", message, f"add or remove a slot, {ADVICE_ON_SYMBOLS}")


def on_layout(recipe: Recipe, level: PackLevel, layout: Board, counts: dict[int, int]) -> Recipe:
    """The recipe with a layout's ice, the tiles of each kind, and those that it pins."""
    recipe = replace(recipe, ice=tuple(layout.ice_rows() or ()), counts=tuple(counts.values()))
    pinned = layout.tiles()
    if not pinned:
        return recipe
    if 0 < recipe.kinds < len(pinned):
        message = f"it pins {len(pinned)} kinds of tile, but is to have only {recipe.kinds}"
        raise BadLayout.of(level, "bad_counts", message, f"correct one, {ADVICE_ON_SYMBOLS}")
    ranks = {kind: rank for rank, kind in enumerate(pinned, 1)}
    others = itertools.islice(_free_kinds(level, layout, recipe.rules), MAX_KINDS)
    faces = (*pinned, *others)[: max(recipe.kinds, len(pinned))]
    return replace(
        recipe,
        pins=tuple(ranks.get(kind, 0) for row in layout.kinds() for kind in row),
        faces=faces,
        counts=_pinned_first(level, layout, counts) if counts else (),
        as_numbers=recipe.as_numbers or layout.numbered or max(faces) > len(TILE_SYMBOLS),
    )


def _pinned_first(level: PackLevel, layout: Board, counts: dict[int, int]) -> tuple[int, ...]:
    """The counts of the pinned kinds, and then the others. If all are alike, order is no matter."""
    first_kind = 0 if level.profile.read.tile_code else 1
    of_pinned, others = [], list(counts.values())
    are_alike = len(set(others)) == 1
    for kind, cells in layout.tiles().items():
        place = 0 if kind == ZERO_TILE else kind - first_kind
        tiles = others[0] if are_alike else counts.get(place, 0)
        if tiles < len(cells):
            pins = counted(len(cells), "tile")
            message = f"it pins {pins} of {layout.symbol(kind)}, but its counts give that {tiles}"
            advice = "correct one; the counts include pinned tiles, and go by the kinds' order"
            raise BadLayout.of(level, "bad_counts", message, advice, *cells)
        of_pinned.append(tiles)
        others.remove(tiles)
    return (*of_pinned, *others)


def _free_kinds(level: PackLevel, layout: Board, rules: Rules) -> Iterator[int]:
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
    if not is_wide(rules):
        candidates = itertools.takewhile(lambda kind: kind <= LETTERS, candidates)
    return (kind for kind in candidates if kind not in taken)
