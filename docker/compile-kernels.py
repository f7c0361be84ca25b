"""Use every kernel on every form of board, so that the image holds them all compiled."""

import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

RULES = ["--bends=1", "--bends=2", "--gravity=down"]
BOARDS = {
    "rows": [["AB", "BA"], ["AA"], ["A?"]],
    "joined": ["AB/BA", "AA", "A?"],
    "numbers": [[[1, 2], [2, 1]], [[1, 1]], [[1]]],
}
DEALS = 'count = 20\nsize = "4x4"\npairs = 6\nwalls = 0\nsolvable = 0.5\n'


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
