"""The default rules in plain Python, which is the baseline for one board at a time."""


def solution(m: int, n: int, board: list[str]) -> str:
    grid = [list(row) for row in board]
    places: dict[str, list[tuple[int, int]]] = {}
    for r in range(m):
        for c in range(n):
            if grid[r][c].isalpha():
                places.setdefault(grid[r][c], []).append((r, c))

    def is_free(letter: str) -> bool:
        (r1, c1), (r2, c2) = places[letter]
        rows, columns = range(r1, r2 + 1), range(min(c1, c2), max(c1, c2) + 1)
        passable = (".", letter)
        return any(
            all(grid[row][c] in passable for c in columns)
            and all(grid[r][column] in passable for r in rows)
            for row, column in ((r1, c2), (r2, c1))
        )

    order = ""
    while places:
        letter = next(filter(is_free, sorted(places)), None)
        if letter is None:
            return "IMPOSSIBLE"
        for r, c in places.pop(letter):
            grid[r][c] = "."
        order += letter
    return order
