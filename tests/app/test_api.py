import dataclasses
import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sichuan

from support import ANSWERS, EXAMPLES, write


def test_the_problems_own_signature():
    assert sichuan.solution(3, 3, ["DBA", "C*A", "CDB"]) == "ABCD"
    assert sichuan.solution(2, 2, ["AB", "BA"]) == "IMPOSSIBLE"
    with pytest.raises(sichuan.SichuanError, match="size_mismatch"):
        sichuan.solution(3, 2, ["AB", "BA"])
    assert doctest.testmod(sichuan) == (0, 2)


@pytest.mark.parametrize(
    "board", ["AA/bb", "AA\nBB", ("AA", "BB"), [[1, 1], [2, 2]], np.array([[1, 1], [2, 2]])]
)
def test_one_board_in_any_form_gives_a_frozen_result(board):
    result = sichuan.solve(board)
    assert (result.answer, result.waves, result.moves) == ("AB", 1, None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.answer = ""


def test_wider_rules_give_moves():
    result = sichuan.solve("A*A", rules=sichuan.Rules.named("classic"), playouts=5)
    assert (result.moves, result.moves[0].column2, result.win_rate) == (((0, 0, 0, 2),), 2, 1)


@pytest.mark.parametrize("frame", [pa.table, pd.DataFrame, pl.DataFrame])
def test_tables_of_each_library_are_solved(frame):
    for boards in (EXAMPLES, [board.split("/") for board in EXAMPLES]):
        table = sichuan.solve_table(
            frame({"id": [5, 4, 3, 2, 1], "board": boards, "x": [0.5] * 5}), keep="x"
        )
        assert table.select(["id", "answer", "x"]).to_pydict() == {
            "id": [5, 4, 3, 2, 1],
            "answer": ANSWERS,
            "x": [0.5] * 5,
        }


def test_a_whole_job_returns_its_summary():
    summary = sichuan.solve_files(write("b.parquet", EXAMPLES), "out", engine="celery", workers=1)
    assert (summary.solved, summary.solvable_rate, summary.engine) == (4, 0.8, "celery")
    assert sichuan.solve_files("b.parquet", "out") == summary


@pytest.mark.parametrize(
    "call",
    [
        lambda: sichuan.Rules(bends=3),
        lambda: sichuan.Rules(bends=True),
        lambda: sichuan.Rules(budget=0),
        lambda: sichuan.Rules.named("onet"),
        lambda: sichuan.solve("AA", rules="classic"),
        lambda: sichuan.solve_table(pa.table({"x": [1]})),
        lambda: sichuan.solve_table(7),
        lambda: sichuan.solve_files("nowhere", "out"),
        lambda: sichuan.solve_files("nowhere", "out", engine="fast"),
    ],
)
def test_every_error_descends_from_one(call):
    with pytest.raises(sichuan.SichuanError):
        call()


@pytest.mark.parametrize("arguments", [["-c", "import sichuan"], ["-m", "sichuan", "--help"]])
def test_importing_and_help_load_nothing_heavy(arguments):
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True
    ).stderr
    assert "sichuan.api" in imports
    assert not [name for name in ("numba", "celery", "pyarrow", "numpy") if f" {name}" in imports]
