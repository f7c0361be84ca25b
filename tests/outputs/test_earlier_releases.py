"""An output that was begun under other rules of reading is never continued under these unawares.

`tests/cases/read-by-0.2` was written by release 0.2.0, and each output there lacks its last rows.
"""

import shutil
from pathlib import Path

import pytest

import sichuan

from support import CASES, THREADS, results, run, save, write


@pytest.fixture(autouse=True, params=["with its state", "without"])
def has_state(request):
    shutil.copytree(CASES / "read-by-0.2", Path(), dirs_exist_ok=True)
    for state in Path().glob("*/.state") if request.param == "without" else ():
        shutil.rmtree(state)
    return request.param != "without"


def test_a_field_that_was_not_read_is_refused_with_the_flag_that_goes_on_so(has_state):
    solve = ["solve", "fields.parquet", "-o", "fields", *THREADS]
    assert "--field bends=" in run(*solve, code=2).stderr
    run(*solve, "--field", "bends=")
    assert results("fields")["solvable"].to_pylist() == [True] * 4
    run("verify", "fields.parquet", "--results", "fields")
    if has_state:
        append = [
            "solve",
            save("b.json", {"board": "A./.A", "bends": 0}),
            "-o",
            "fields",
            "--append",
        ]
        assert "--field bends=" in run(*append, *THREADS, code=2).stderr
        run(*append, "--field", "bends=", *THREADS)
        assert results("fields")["solvable"].to_pylist() == [True] * 5


@pytest.mark.parametrize("engine", ["threads", "celery"])
def test_cells_that_would_now_be_doubts_are_read_as_they_were(engine):
    sichuan.solve_files("cells.parquet", "cells", rules="classic", engine=engine, workers=1)
    assert results("cells")["pairs"].to_pylist() == [4, 2, 4, 2]
    run("verify", "cells.parquet", "--results", "cells")


def test_kept_columns_and_figures_keep_the_names_that_they_had(has_state):
    flags = {"keep": "effort", "playouts": 3, "engine": "threads"}
    sichuan.solve_files("played.parquet", "played", **flags)
    assert results("played").select(["effort", "play_effort"]).to_pydict() == {
        "effort": list("abcd"),
        "play_effort": [2] * 4,
    }
    run("verify", "played.parquet", "--results", "played")
    if has_state:
        sichuan.solve_files(
            write("b.parquet", ["AA"], effort=["e"]), "played", append=True, **flags
        )
        assert results("played")["effort"].to_pylist() == list("abcde")
