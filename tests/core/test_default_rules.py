import ctypes
import mmap
import os
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from sichuan.core.proofs import reference
from sichuan.schemas.board import Board
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS

from support import ROOT, cases
from support.boards import FRIENDS, any_board, assert_as_reference, shuffled, solved
from support.reference import solve_in_order


def test_the_core_and_the_reference_match_every_labelled_board():
    labelled = cases("friends.jsonl")
    for case, row in zip(labelled, solved([case["board"] for case in labelled]), strict=True):
        board = Board.parse(case.pop("board"))
        assert {name: row[name] for name in case} == case == solve_in_order(board, FRIENDS)


@pytest.mark.parametrize("case", cases("invalid.jsonl"))
def test_a_bad_board_gets_its_error_and_costs_only_its_own_row(case):
    widths = pa.array([None, case.get("n"), None], pa.int32())
    before, bad, after = solved([["AA"], case["board"], ["BB"]], widths=widths)
    assert (bad["status"], bad["error"]) == ("invalid", case["error"])
    assert {bad[name] for name in ("solvable", "answer", "height", "stuck", "waves")} == {None}
    assert (before["answer"], after["answer"]) == ("A", "B")
    assert reference.error_of(case["board"], FRIENDS, size=(None, case.get("n"))) == case["error"]


@pytest.mark.parametrize(
    ("board", "message"),
    [
        (["AA.", "B★B"], "row 2, column 2 holds '★'"),
        ([b"A\xffA"], "row 1, column 2 holds the byte 0xFF"),
        (["AA", "B"], "row 2 has 1 cell but row 1 has 2"),
        (["AA.", "..K"], "tile K at row 2, column 3 has no partner"),
        (["KK", "KK"], "use --rules classic"),
        (["A1", "1A"], "use --rules classic"),
    ],
)
def test_a_message_names_the_place(board, message):
    assert message in solved([board])[0]["message"]


def test_every_height_and_width_matches_the_reference():
    chance = random.Random(1)
    boards = [any_board(chance, 12) for _ in range(1500)] + [
        any_board(chance, 128) for _ in range(60)
    ]
    for side in range(1, 129):
        for shape in ((side, chance.randint(2, 9)), (chance.randint(2, 9), side)):
            cells = shape[0] * shape[1]
            boards.append(shuffled(chance, *shape, min(26, cells // 2), cells // 200))
    boards += [shuffled(chance, 128, 128, 26, walls) for walls in (0, 100, 128 * 128 - 52)]
    for board, row in zip(boards, solved(boards), strict=True):
        assert_as_reference(board, row)


def test_a_route_may_have_every_other_letter_on_it():
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    (row,) = solved([[letters + letters[::-1]]])
    assert (row["answer"], row["waves"], row["forced_moves"]) == (letters[::-1], 26, 26)


def test_every_form_and_slice_gives_the_same_rows():
    chance = random.Random(2)
    boards = [any_board(chance, 30) for _ in range(120)]
    forms = [
        pa.array(boards, ROWS),
        pa.array(
            [[row.lower().replace("*", "#").replace(".", "-") for row in b] for b in boards], ROWS
        ),
        pa.array([chance.choice(["/", "\n", "\r\n", "\r"]).join(b) + "\n" for b in boards], JOINED),
        pa.array([Board.parse(board).rows for board in boards], NUMBERS),
    ]
    for array in forms:
        for start, stop in ((0, 120), (7, 8), (33, 97), (119, 120), (50, 50)):
            for board, row in zip(boards[start:stop], solved(array[start:stop]), strict=True):
                assert_as_reference(board, row)


def test_damaged_boards_get_the_error_of_the_reference():
    chance, boards = random.Random(3), []
    for _ in range(3000):
        text = list("/".join(any_board(chance, chance.choice([4, 4, 30]), 5)))
        for _ in range(chance.randint(1, 2)):
            spot = chance.randrange(len(text))
            text[spot : spot + chance.randint(0, 1)] = chance.choice(["", *"Aa.*/1@[`{\0é★😀"])
        boards.append("".join(text))
    for board, row in zip(boards, solved(boards, form=JOINED), strict=True):
        assert_as_reference(board, row)


def test_bad_numbers_get_the_error_of_the_reference():
    boards = [[[1, 1, n]] for n in (-2, 27, 256, 257, 2**31 - 1, None)] + [[[1, 1], None], [[]]]
    for board, row in zip(boards, solved(boards, form=NUMBERS), strict=True):
        assert_as_reference(board, row)


def test_arbitrary_bytes_between_unreadable_pages_are_only_invalid():
    chance, page = random.Random(4), mmap.PAGESIZE
    memory = mmap.mmap(-1, 8 * page)
    address = np.frombuffer(memory, np.uint8).ctypes.data
    for guard in (0, 7 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(address + guard), page, 0) == 0
    data = pa.foreign_buffer(address + page, 6 * page, base=memory)
    for alphabet in (bytes(range(256)), b"AB..*/\n\xe2\x98", b"." * 200 + b"AB"):
        memory[page : 7 * page] = bytes(chance.choices(alphabet, k=6 * page))
        for width in (1, 7, 64, 128, 129, 4000):
            ends = np.arange(6 * page % width, 6 * page + 1, width, dtype=np.int32)
            rows = pa.Array.from_buffers(JOINED, len(ends) - 1, [None, pa.py_buffer(ends), data])
            cuts = sorted({0, len(rows), *chance.choices(range(len(rows)), k=20)})
            for array in (rows, pa.ListArray.from_arrays(cuts, rows)):
                for stored, row in zip(array.to_pylist(), solved(array), strict=True):
                    text = (
                        [r.decode("latin-1") for r in stored]
                        if array.type == ROWS
                        else stored.decode("latin-1")
                    )
                    assert (row["status"] == "invalid") == bool(reference.error_of(text, FRIENDS))


def test_each_board_has_its_own_time():
    chance = random.Random(5)
    times = [row["solve_ns"] for row in solved([any_board(chance, 60) for _ in range(200)])]
    assert min(times) >= 0
    assert len(set(times)) > 5


@pytest.mark.skipif("NUMBA_CPU_NAME" in os.environ, reason="this is that run")
@pytest.mark.slow
@pytest.mark.parametrize("file", ["test_default_rules.py", "test_wider_rules.py", "test_sets.py"])
def test_it_all_holds_on_a_plain_cpu_with_bounds_checks(file):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"}
    command = [sys.executable, "-P", "-m", "pytest", "-qx", ROOT / "tests" / "core" / file]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
