"""Small files that would be huge if they were padded or expanded before being measured."""

import base64
import gzip
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan

from support import SICHUAN, THREADS, summary

LARGEST = "/".join(["AA" + "." * 126] + ["." * 128] * 127)
# A process starts with the peak of the one that made it, so a small one stands between.
MEASURE = """import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def repeated(value, small, large, **options):
    picks = pa.array([0] * small + [1] * large, pa.int32())
    table = pa.table({"board": pa.DictionaryArray.from_arrays(picks, ["AA", value])})
    packed = {"store_schema": False, "compression": "zstd", "dictionary_pagesize_limit": 1 << 30}
    pq.write_table(table, "in.parquet", write_statistics=False, **packed | options)
    return "in.parquet"


def stray_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["B1"] = book.active["XFD1048576"] = "A"
    book.save("in.xlsx")
    return "in.xlsx"


def packed(name, text):
    Path(name).write_bytes(gzip.compress(text.encode(), 1))
    return name


def packed_layer():
    data = base64.b64encode(zlib.compress(bytes(600_000_000), 1)).decode()
    layer = f'<layer><data encoding="base64" compression="zlib">{data}</data></layer>'
    return packed("in.tmx", f'<map width="2" height="2" tilewidth="8">{layer}</map>')


CASES = {
    "a stray cell": (stray_cell, {"too_large": 1}),
    "a long row": (
        lambda: packed("in.csv", "A,B\n" + "," * 20_000 + "A\n" + "A,B\n" * 20_000),
        {"too_large": 1},
    ),
    "a line of commas": (lambda: packed("in.csv", "A,A" + "," * 60_000_000), "cells"),
    "a long board": (
        lambda: packed("in.jsonl", '{"board": "%s"}' % ("A/" * 20_000_000)),
        {"too_large": 1},
    ),
    "many empty lists": (lambda: packed("in.json", "[" + "[]," * 20_000_000 + "[]]"), "values"),
    "many elements": (lambda: packed("in.xml", "<a>" + "<b/>" * 4_000_000), "elements"),
    "many attributes": (
        lambda: packed("in.xml", "<a " + " ".join(f"b{n}=''" for n in range(1_400_000)) + "/>"),
        "attributes",
    ),
    "much XML": (lambda: packed("in.xml", "<a>" + "A" * 40_000_000), "characters"),
    "a script of lists": (lambda: packed("in.js", "a = [" + "[]," * 330_000 + ",]"), "hole"),
    "a deep script": (lambda: packed("in.ts", "a = " + "[" * 499_000 + "]" * 499_000), "nest"),
    "a long script": (lambda: packed("in.js", "a = [" + "1," * 10_000_000), "characters"),
    "a packed layer": (packed_layer, {"too_large": 1}),
    "a huge value": (lambda: repeated("." * (4 << 20), 0, 300), {"too_large": 300}),
    "a huge value for ever": (lambda: repeated("." * (4 << 20), 0, 500_000), "values of over 1 MB"),
    "small, then large": (lambda: repeated(LARGEST, 4368, 40_000), {}),
    "the same as a dictionary": (lambda: repeated(LARGEST, 4368, 40_000, store_schema=True), {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_small_file_never_takes_600_mb(case, compiled):
    make, expected = CASES[case]
    command = [
        sys.executable,
        "-c",
        MEASURE,
        *SICHUAN,
        "solve",
        make(),
        "-o",
        "out",
        *THREADS,
        "--workers",
        "2",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    code, peak = map(int, done.stdout.split())
    assert peak * (1 if sys.platform == "darwin" else 1024) < 600e6
    if isinstance(expected, str):
        assert (code, expected in done.stderr) == (2, True), done.stderr
    else:
        assert (code, summary("out")["errors"]) == (0, expected), done.stderr


def test_a_slice_past_two_gigabytes_of_one_array_is_solved():
    data = np.zeros(2**31 + 4, np.uint8)  # the system supplies only the pages that are touched
    data[-4:] = list(b"AABB")
    buffers = [None, pa.py_buffer(np.array([0, 2**31, 2**31 + 2, 2**31 + 4])), pa.py_buffer(data)]
    boards = pa.Array.from_buffers(pa.large_string(), 3, buffers)[1:]
    assert sichuan.solve_table({"board": boards})["answer"].to_pylist() == ["A", "B"]
