"""Shapes in one file, and the levels that use them in `stages.csv` beside it."""

import csv

SHIFTS = {"0": "none", "1": "down", "2": "in-x"}


def read(path):
    shapes, line = {}, 1
    for block in path.read_text().split("\n\n"):
        name, *rows = block.split()
        shapes[name] = {"board": [row.replace("o", "?") for row in rows], "line": line}
        line += block.count("\n") + 2
    for stage in csv.DictReader(path.with_name("stages.csv").read_text().splitlines()):
        rules = {"kinds": stage["icons"], "gravity": SHIFTS[stage["mode"]]}
        yield {"id": stage["stage"]} | shapes[stage["shape"]] | rules
