"""Picture the report of a million mixed boards, for the README: `screenshot.py FILE.png`."""

import itertools
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

import sichuan
from sichuan.cli.levels import generate_command

WORK = Path("build", "screenshot")
SORTS = list(
    itertools.product(["6x6", "8x8", "10x10", "12x12", "16x16"], [4, 7, 10, 13], [0, 1, 2, 4, 6])
)

tables = []
for seed, (size, pairs, walls) in enumerate(SORTS):
    path = WORK / f"{size}-{pairs}-{walls}.parquet"
    flags = f"--count 10000 --size {size} --pairs {pairs} --walls {walls} --seed {seed}".split()
    generate_command.main([str(path), "--solvable", "any", *flags], standalone_mode=False)
    tables.append(pq.read_table(path, columns=["board"]))
pq.write_table(pa.concat_tables(tables), WORK / "mixed.parquet")
sichuan.solve_files(WORK / "mixed.parquet", WORK / "out", engine="threads", overwrite=True)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1120, "height": 1000})
    page.goto((WORK / "out" / "report.html").resolve().as_uri())
    page.wait_for_selector("body[data-ready]")
    page.screenshot(path=sys.argv[1])
