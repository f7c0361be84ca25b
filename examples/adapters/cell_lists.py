"""A sheet in which one cell lists a level's tiles as ROW_COLUMN:KIND, such as `1_1:3,1_2:3`.

sichuan validate cell_lists.csv --adapter cell_lists.py --first-index 1 --field size=size
"""

import csv
import re


def tile(text):
    row, column, kind = map(int, re.fullmatch(r"\s*(\d+)_(\d+):(\d+)\s*", text).groups())
    return {"row": row, "col": column, "kind": kind}


def read(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        for line, level in enumerate(csv.DictReader(file), 2):
            tiles = [tile(text) for text in level["tiles"].split(",")]
            yield {"id": level["level"], "size": level["size"], "board": tiles, "line": line}
