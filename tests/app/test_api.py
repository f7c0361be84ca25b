import dataclasses
import doctest
import inspect
import subprocess
import sys
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.cli.jobs import solve_command
from sichuan.options import JOB

from support import ANSWERS, EXAMPLES, results, run, write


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
    again = sichuan.solve_files("b.parquet", "out")
    assert (summary.last_run["solved"], again.last_run["solved"]) == (5, 0)
    assert replace(again, last_run=summary.last_run) == summary


@pytest.mark.parametrize(
    "call",
    [
        lambda: sichuan.Rules(bends=3),
        lambda: sichuan.Rules(bends=True),
        lambda: sichuan.Rules(budget=0),
        lambda: sichuan.Rules.named("onet"),
        lambda: sichuan.solve("AA", rules={"bends": 2}),
        lambda: sichuan.solve_table(["AA"], rules="onet"),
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


GRIDS = np.array([[[1, 2, 2], [1, 0, -1]], [[1, 2, 0], [2, 1, -1]], [[2, 2, 0], [1, 3, 1]]])
TENSORS = pa.FixedShapeTensorArray.from_numpy_ndarray(np.concatenate([GRIDS[:1], GRIDS]))[1:]


@pytest.mark.parametrize(
    "boards",
    [
        GRIDS,
        GRIDS.astype(np.float32),
        np.asfortranarray(GRIDS.astype(np.int8)),
        list(GRIDS),
        GRIDS.tolist(),
        ["ABB/A.*", ["AB.", "BA*"], GRIDS[2]],
        np.array(["ABB/A.*", "AB./BA*", "BB./ACA"]),
        TENSORS,
        pa.table({"board": TENSORS}),
        {"board": GRIDS},
        pa.FixedShapeTensorArray.from_numpy_ndarray(
            GRIDS.transpose(0, 2, 1).copy().transpose(0, 2, 1)
        ),
        pd.Series(GRIDS.tolist()),
    ],
    ids=lambda boards: type(boards).__name__,
)
def test_solve_table_takes_what_a_notebook_holds(boards):
    found = sichuan.solve_table(boards).select(["answer", "width", "error"]).to_pydict()
    assert found == {
        "answer": ["AB", "IMPOSSIBLE", None],
        "width": [3, 3, None],
        "error": [None, None, "unpaired_tile"],
    }


def test_one_grid_is_not_taken_for_several_boards():
    with pytest.raises(sichuan.SichuanError, match=r"\(2, 3\), not \(boards, height, width\)"):
        sichuan.solve_table(GRIDS[0])


def test_generate_gives_the_boards_of_the_command():
    flags = ["--size", "4x6", "--pairs", 8, "--rules", "classic", "--gravity", "down", "--seed", 3]
    run("generate", "b.parquet", "--count", 50, "--solvable", 0.6, *flags)
    own = {"size": (4, 6), "pairs": 8, "solvable": 0.6, "seed": 3}
    table = sichuan.generate(50, rules="classic", gravity="down", **own)
    assert table.equals(pq.read_table("b.parquet"))
    assert table.equals(
        sichuan.generate(50, rules=sichuan.Rules.named("classic", gravity="down"), **own)
    )
    with pytest.raises(sichuan.SichuanError, match="did you mean min_waves"):
        sichuan.generate(1, min_wave=2)


def test_solve_files_takes_every_flag_of_the_command_and_reports_progress():
    named = set(inspect.signature(sichuan.solve_files).parameters) | set(JOB)
    assert {p.name for p in solve_command.params} - named == {
        "as_json",
        "dry_run",
        "quiet",
        "log_format",
    }
    Path("b.txt").write_bytes("AzzA\n\nBBzz".encode("utf-16-le"))
    calls, flags = [], {"encoding": "utf-16-le", "empty_code": "z", "size": "2x2", "bends": 0}
    sichuan.solve_files(
        "b.txt", "out", engine="threads", progress=lambda *now: calls.append(now), **flags
    )
    assert results("out")["answer"].to_pylist() == ["IMPOSSIBLE", "B"]
    assert (calls[0], calls[-1]) == ((0, 2), (2, 2))


def test_a_result_is_no_condition():
    with pytest.raises(TypeError, match=r"\.solvable"):
        bool(sichuan.solve("AB/BA"))


def test_one_board_has_the_hash_that_a_table_gives_it():
    (expected,) = sichuan.solve_table(["AB/AB"], hash=True)["board_hash"].to_pylist()
    assert sichuan.solve("BB/AA", hash=True).board_hash == expected
    assert sichuan.solve("BB/AA").board_hash is None


@pytest.mark.parametrize("wrap", [iter, deque, tuple, lambda boards: dict.fromkeys(boards).keys()])
def test_solve_table_takes_any_iterable(wrap):
    assert sichuan.solve_table(wrap(EXAMPLES))["answer"].to_pylist() == ANSWERS
    assert len(sichuan.solve_table(wrap([]))) == 0


def test_a_field_that_the_first_record_lacks_is_read():
    records = iter([{"board": "AA"}, {"board": "AA", "ice": "11"}])
    assert sichuan.solve_table(records)["solvable"].to_pylist() == [True, False]


@pytest.mark.parametrize(
    "grid", [["??.", "*??"], np.array([[1, 1, 0], [0, 1, 1]], bool), [[7, 7, 0], [-1, 7, 7]]]
)
def test_generate_fills_a_grid(grid):
    for rows in sichuan.generate(5, layout=grid)["board"].to_pylist():
        assert [[cell.isalpha() for cell in row] for row in rows] == [[1, 1, 0], [0, 1, 1]]
    with pytest.raises(sichuan.SichuanError, match="layout"):
        sichuan.generate(1, layout=["???", "?"])
