"""A level on each line: its name, its width and height, and then `x,y=kind` for each tile."""


def read(path):
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip():
            continue
        name, width, height, *tiles = line.split()
        board = [[0] * int(width) for _ in range(int(height))]
        for tile in tiles:
            place, kind = tile.split("=")
            x, y = map(int, place.split(","))
            board[y][x] = int(kind)
        yield {"id": name, "board": board, "line": number}
