from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.schemas.board import Board

from support import results, run


def generate(*flags, count=200, **rules):
    run("generate", "b.parquet", "--count", count, *flags)
    return sichuan.solve_table(
        pq.read_table("b.parquet"), rules=sichuan.Rules(**rules), keep="board"
    ).to_pydict()


def test_a_seed_gives_the_same_boards_everywhere_and_whatever_the_count():
    flags = ["--size", "3x4", "--pairs", 3, "--walls", 1]
    boards = generate(*flags)["board"]
    assert boards[0] == ["BA.*", "CCB.", ".A.."]
    assert (
        generate(*flags, count=3)["board"]
        == boards[:3]
        != generate(*flags, "--seed", 1, count=3)["board"]
    )


def test_the_default_boards_are_solvable_and_their_answers_vary():
    found = generate()
    assert found["id"] == list(range(200))
    assert {
        (*row,) for row in zip(*map(found.get, ("status", "height", "pairs", "walls")), strict=True)
    } == {("solved", 10, 26, 6)}
    assert len(set(found["answer"])) == 200


@pytest.mark.parametrize(
    "shape",
    [["--size", "100x100"], ["--size", "4x4", "--pairs", 8], ["--size", "1x9", "--pairs", 2]],
)
def test_a_share_is_met_exactly_on_sparse_full_and_thin_boards(shape):
    assert Counter(generate(*shape, "--walls", 0, "--solvable", 0.6, count=50)["status"]) == {
        "solved": 30,
        "impossible": 20,
    }


@pytest.mark.parametrize("gravity", ["none", "down", "left"])
@pytest.mark.parametrize(
    "shape", [["--size", "6x8", "--pairs", 24, "--walls", 0], ["--pairs", 40, "--kinds", 40]]
)
def test_boards_are_solvable_under_wider_rules(gravity, shape):
    found = generate(
        "--rules",
        "classic",
        "--gravity",
        gravity,
        *shape,
        count=40,
        bends=2,
        outside=True,
        copies="any",
        gravity=gravity,
    )
    assert set(found["status"]) == {"solved"}


def test_difficulty_is_aimed_at():
    found = generate("--min-waves", 12, "--max-opening-moves", 5, count=30)
    assert min(found["waves"]) >= 12
    assert max(found["opening_moves"]) <= 5


def test_a_layout_is_filled_without_duplicates():
    Path("shape.txt").write_text("??*?\n.???\n????\n")
    boards = generate("--layout", "shape.txt", "--unique", count=4)["board"]
    grids = [np.array(Board.parse(board).rows, np.int32) for board in boards]
    assert {np.sign(grid).tobytes() for grid in grids} == {
        np.array([[1, 1, -1, 1], [0, 1, 1, 1], [1, 1, 1, 1]], np.int32).tobytes()
    }
    assert len(set(sichuan.solve_table(boards, hash=True)["board_hash"].to_pylist())) == 4


@pytest.mark.parametrize("flags", [[], ["--rules", "classic", "--pairs", 40, "--kinds", 40]])
def test_every_format_holds_the_same_boards(flags):
    read = []
    for name in ("b.parquet", "b.txt", "b.csv", "b.tsv", "b.json", "b.jsonl"):
        run("generate", name, "--count", 5, *flags)
        sichuan.solve_files(name, "out", engine="threads", overwrite=True, keep="board")
        read.append(results("out")["board"].to_pylist())
    assert read == read[:1] * 6


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--size", "5x5"], "need 58 cells"),
        (["--pairs", 27], "26 kinds"),
        (["--size", "129x3"], "sides from 1 to 128"),
        (["--solvable", "60"], "share from 0 to 1"),
        (["--pairs", 1, "--walls", 0, "--solvable", 0], "came out impossible"),
        (["--min-waves", 26, "--max-opening-moves", 1, "--size", "8x8"], "hard enough"),
        (["--size", "2x2", "--pairs", 2, "--walls", 0, "--unique"], "different boards"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(flags, words):
    assert words in run("generate", "b.parquet", "--count", 1000, *flags, code=2).stderr
    assert not list(Path().iterdir())
