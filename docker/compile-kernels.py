"""Use every kernel on every form of board, so that the image holds them all compiled."""

import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan import Game

RULES = ["--bends=1", "--bends=2", "--gravity=down"]
BOARDS = {
    "rows": [["AB", "BA"], ["AA"], ["A?"]],
    "joined": ["AB/BA", "AA", "A?"],
    "numbers": [[[1, 2], [2, 1]], [[1, 1]], [[1]]],
}
DEALS = 'count = 20\nsize = "4x4"\npairs = 6\nwalls = 0\nsolvable = 0.5\n'
# Some of these need the search of sets, and its checker.
ONET = """count = 12
size = "9x16"
pairs = 72
kinds = 36
walls = 0
solvable = "any"
rules = "classic"
gravity = "left"
budget = 100_000
"""


def sichuan(*arguments: str) -> None:
    subprocess.run(["sichuan", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


with tempfile.TemporaryDirectory() as folder:
    inputs = [f"{name}.parquet" for name in BOARDS]
    for name, boards in zip(inputs, BOARDS.values(), strict=True):
        pq.write_table(pa.table({"board": boards}), Path(folder, name))
    solve = ["solve", "-o", "out", "--engine=threads", "--overwrite", "--playouts=1", "--hash"]
    for rules in RULES:
        sichuan(*solve, *inputs, rules)
        sichuan("verify", *inputs, "--results", "out")
    Path(folder, "all.deals.toml").write_text(DEALS + 'gravity = ["none", "down"]\nbends = [1, 2]')
    sichuan(*solve, "all.deals.toml")
    Path(folder, "onet.deals.toml").write_text(ONET)
    sichuan(*solve, "onet.deals.toml")
    sichuan("verify", "onet.deals.toml", "--results", "out")

Game("AA").play(0, 0, 0, 1)
