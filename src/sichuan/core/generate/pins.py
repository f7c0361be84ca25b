"""The steps of the dealer for a layout that has pinned tiles.

Kinds go by their ranks, from 1. A tile that is being dealt is *blank*, and has rank 0. Each kind
has a quota of tiles that are still to be dealt.
"""

from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Pointer, Struct, inline
from sichuan.core.native.random import below


@inline
def set_quotas(deck: Struct, quotas: Pointer) -> None:
    deck.spare = 0
    for rank in range(len(deck.quota)):
        deck.quota[rank] = quotas[rank]
        deck.spare += signed(quotas[rank]) // 2


@inline
def deal_quotas(deck: Struct, cells: Pointer) -> None:
    """Give out every quota, to the cells in their order."""
    index = 0
    for rank in range(len(deck.quota)):
        for _ in range(deck.quota[rank]):
            cells[deck.order[index]] = deck.face[rank]
            index += 1


@inline
def _ranks_of(deck: Struct, a: int, b: int) -> tuple[int, int]:
    """The lower and the higher rank of two tiles."""
    first, second = signed(deck.pin[deck.origin[a]]), signed(deck.pin[deck.origin[b]])
    return min(first, second), max(first, second)


@inline
def may_pair(deck: Struct, a: int, b: int) -> bool:
    """Whether two tiles can be of one kind, and still leave a partner for every pinned tile.

    A kind's quota is odd while one of its pinned tiles needs a blank. The other blanks make the
    `spare` pairs.
    """
    lower, higher = _ranks_of(deck, a, b)
    if lower:
        return lower == higher
    if not higher:
        return deck.spare > 0
    return deck.quota[higher] % 2 == 1 or (deck.quota[higher] > 0 and deck.spare > 0)


@inline
def count_pair(deck: Struct, a: int, b: int) -> None:
    """Note that two tiles which `may_pair` have left together."""
    lower, higher = _ranks_of(deck, a, b)
    if not higher:
        deck.spare -= 1
    elif not lower:
        deck.spare -= deck.quota[higher] % 2 == 0
        deck.quota[higher] -= 1


@inline
def label_round_pins(deck: Struct, position: Struct, cells: Pointer) -> None:
    """After peeling, a pinned tile's partner takes its kind, and the others share what is left."""
    count = 0
    for rank in range(len(deck.quota)):
        for _ in range(deck.quota[rank] // 2):
            other = below(position, count + 1)
            deck.labels[count] = deck.labels[other]
            deck.labels[other] = rank
            count += 1
    for pair in range(deck.pairs):
        first, second = deck.order[2 * pair], deck.order[2 * pair + 1]
        rank = signed(max(deck.pin[first], deck.pin[second]))
        if not rank:
            count -= 1
            rank = signed(deck.labels[count])
        for cell in (first, second):
            cells[cell] = deck.template[cell] if deck.pin[cell] else deck.face[rank]
