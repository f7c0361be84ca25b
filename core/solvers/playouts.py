"""Playing a board at random."""

from sichuan.core.boards.moves import draw_move, play, tiles_in
from sichuan.core.boards.position import is_stopped, restart
from sichuan.core.native.jit import Record, routine
from sichuan.core.native.random import mix


@routine
def count_wins(position: Record, playouts: int, seed: int) -> int:
    """How many of so many random play-throughs clear the board."""
    wins = 0
    for playout in range(playouts):
        if is_stopped(position):
            break
        restart(position)
        stream = mix(mix(seed, 0), playout)
        while draw_move(position, mix(stream, position.moves)) and not is_stopped(position):
            play(position, *tiles_in(position.drawn[0]))
        wins += not position.left
    return wins
