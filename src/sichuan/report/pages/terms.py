"""What the figures of a report mean. The page says so wherever one stands."""

_WIN_RATE = "The share of plays that clear the board when each move is picked at random."

TERMS = {
    "wave": "In a wave, every pair that is free leaves at once. More waves mean a deeper puzzle.",
    "opening move": "A move that can be made on the full board. Fewer are harder to spot.",
    "search step": "The work that the solver did. It says little about how hard a player finds it.",
    "won at random": _WIN_RATE,
    "win rate": _WIN_RATE,
    "reshuffle": "When no move is left, the tiles are shuffled. This is the mean number in a play.",
    "end dead": "No reshuffle gives a move any more.",
    "effort": "How long a player searches: each move adds the tiles left over the legal moves.",
    "deal": "One random filling of the layout's slots with tiles.",
}
