"""Arrays in, arrays out: everything that knows the rules of the game."""
