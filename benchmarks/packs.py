"""The commands that check: `verify` against `solve`, and `validate` on layouts."""

import json
import subprocess
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import SICHUAN, WORK, level_file, quietly, seconds, show, solve_command, times
from searches import shuffles

from sichuan.core.boards.grids import as_numbers


def verify() -> None:
    """`verify` against `solve`, and the verdicts that it proves"""
    pq.write_table(pa.table({"board": as_numbers(shuffles(2000))}), deals := WORK / "deals.parquet")
    jobs = {
        "1,000,000 level": (level_file(1), []),
        "2,000 classic": (deals, ["--rules", "classic"]),
        "2,000 classic, down": (deals, ["--rules", "classic", "--gravity", "down"]),
    }
    rows = []
    for name, (source, flags) in jobs.items():
        solving = seconds(partial(quietly, solve_command(source, "threads", *flags)), 2)
        command, printed = [*SICHUAN, "verify", source, "--results", WORK / "out", "--json"], []
        quietly([*command, "-q", "--sample", "300"])
        took = seconds(lambda c=command, p=printed: p.append(subprocess.check_output([*c, "-q"])))
        impossible = json.loads((WORK / "out" / "summary.json").read_text())["impossible"]
        counts = f"{impossible:,}", json.loads(printed[0])["unproved"]
        rows.append([name, *counts, f"{solving:.1f}", f"{took:.1f}", times(took / solving)])
    show(["boards", "impossible", "unproved", "solve s", "verify s", "ratio"], *rows)


def layouts() -> None:
    """`validate` on 100 layouts of 8 x 12 with 6 to 24 kinds, at 200 deals of 20 plays"""
    kinds = np.linspace(6, 24, 100).round().tolist()
    levels = [{"id": n, "rows": 8, "cols": 12, "kinds": int(own)} for n, own in enumerate(kinds)]
    (path := WORK / "layouts.json").write_text(json.dumps(levels))
    command = [
        *SICHUAN,
        "validate",
        path,
        "--rules",
        "classic",
        "-q",
        "--playouts",
        "20",
        "--deals",
    ]
    quietly([*command, "1"])
    show(["seconds"], [f"{seconds(partial(quietly, [*command, '200'])):.1f}"])
