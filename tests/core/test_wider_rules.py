import itertools
import random
from dataclasses import replace

import pyarrow as pa
import pytest

from sichuan import Rules
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board
from sichuan.schemas.columns import JOINED, NUMBERS
from sichuan.schemas.results import Move
from sichuan.schemas.rules import is_wide

from support import cases
from support.boards import any_board, assert_as_reference, shuffled, solved
from support.reference import is_solvable, measurements

CLASSIC = Rules.named("classic")
LABELS = {
    "classic": CLASSIC,
    "classic_gravity_down": replace(CLASSIC, gravity="down"),
    "classic_no_outside": replace(CLASSIC, outside=False),
    "one_bend_any_copies": Rules(copies="any"),
}
EVERY_RULES = [
    Rules(bends=bends, outside=outside, copies=copies, gravity=gravity)
    for bends, outside, copies, gravity in itertools.product(
        (0, 1, 2), (False, True), (2, "any"), ("none", "down", "up", "left", "right")
    )
]


def moves_of(board, row):
    return reference.moves_of(board, None, [Move(**move) for move in row["moves"]])


def assert_exact(stored, row, rules):
    board = Board.parse(stored)
    assert row["solvable"] == is_solvable(board, rules), stored
    assert measurements(board, rules).items() <= row.items(), stored
    if row["solvable"]:
        assert reference.clears(board, moves_of(board, row), rules), stored
    if reference.has_order(board, rules):
        assert_as_reference(stored, row, rules)
    else:
        assert {row[name] for name in ("cleared", "stuck", "forced_moves", "waves")} == {None}
        assert row["answer"] == (None if row["solvable"] else "IMPOSSIBLE")


@pytest.mark.parametrize("label", LABELS)
def test_small_labelled_boards_match(label):
    labelled = cases("classic-small.jsonl")
    rows = solved([case["board"] for case in labelled], LABELS[label])
    assert [row["solvable"] for row in rows] == [case[label] for case in labelled]


@pytest.mark.parametrize(("label", "most_unknown"), [("classic", 0), ("classic_gravity_down", 2)])
@pytest.mark.slow
def test_full_size_labelled_boards_match(label, most_unknown):
    labelled = cases("classic-8x18.jsonl")
    rows = solved([case["board"] for case in labelled], LABELS[label], JOINED)
    assert sum(row["status"] == "unknown" for row in rows) <= most_unknown
    for index, (case, row) in enumerate(zip(labelled, rows, strict=True)):
        assert None in (case[label], row["solvable"]) or case[label] == row["solvable"]
        if row["solvable"] and (index % 10 == 0 or case[label] is None):
            board = Board.parse(case["board"])
            assert reference.clears(board, moves_of(board, row), LABELS[label])


@pytest.mark.parametrize("rules", list(filter(is_wide, EVERY_RULES)), ids=str)
def test_every_combination_of_rules_matches_an_exhaustive_search(rules):
    chance = random.Random(str(rules))
    boards = [
        any_board(chance, 5, 6, kinds=5 if rules.copies == "any" else None) for _ in range(60)
    ]
    for board, row in zip(boards, solved(boards, rules), strict=True):
        assert_exact(board, row, rules)


@pytest.mark.slow
@pytest.mark.parametrize("bends", [0, 1, 2])
def test_crowded_boards_with_four_and_six_copies_match_an_exhaustive_search(bends):
    chance, rules = random.Random(bends), Rules(bends=bends, copies="any")
    boards = [
        shuffled(chance, 4, 6, 12 - bends % 2, 0, chance.choice([2 + max(bends, 1), 4, 6]))
        for _ in range(150)
    ]
    rows = solved(boards, rules)
    assert {row["status"] for row in rows} == {"solved", "impossible"}
    for board, row in zip(boards, rows, strict=True):
        assert_exact(board, row, rules)


@pytest.mark.parametrize(
    "rules",
    [r for r in EVERY_RULES if r.copies == "any" and r.gravity in ("none", "left")],
    ids=str,
)
def test_boards_round_the_limit_of_a_bitboard_match_an_exhaustive_search(rules):
    chance, boards = random.Random(str(rules)), []
    for side in (31, 32, 33, 61, 62, 64, 128):
        for shape in ((2, side), (side, 2)):
            boards.append(shuffled(chance, *shape, 4, chance.choice([0, 2, 6]), 3))
    for board, row in zip(boards, solved(boards, rules), strict=True):
        assert_exact(board, row, rules)


@pytest.mark.parametrize("board", ["A*A/***", "***/A*A", "A*/**/A*", "*A/**/*A"])
def test_a_route_may_go_round_each_edge(board):
    assert solved([board], CLASSIC, JOINED)[0]["answer"] == "A"
    assert solved([board], Rules(bends=2), JOINED)[0]["answer"] == "IMPOSSIBLE"


@pytest.mark.parametrize("label", ["classic", "classic_gravity_down"])
def test_a_result_does_not_depend_on_the_boards_beside_it(label):
    boards = [case["board"] for case in cases("classic-8x18.jsonl")[:60]]
    forwards, backwards = (solved(order, LABELS[label], JOINED) for order in (boards, boards[::-1]))
    assert [(r["moves"], r["nodes"]) for r in forwards] == [
        (r["moves"], r["nodes"]) for r in backwards[::-1]
    ]


@pytest.mark.parametrize("label", ["classic", "classic_gravity_down"])
def test_a_small_budget_gives_unknown_and_never_a_wrong_verdict(label):
    labelled = cases("classic-8x18.jsonl")[:200]
    rows = solved([case["board"] for case in labelled], replace(LABELS[label], budget=80), JOINED)
    assert {row["error"] for row in rows} == {None, "budget_exhausted"}
    for case, row in zip(labelled, rows, strict=True):
        assert row["solvable"] == case[label] or (row["status"] == "unknown" and row["nodes"] >= 80)


def test_up_to_255_kinds_of_any_number_are_taken():
    def board(kinds):
        cells = [1000 + kind for kind in range(kinds) for _ in "ab"] + [0] * (512 - 2 * kinds)
        return [cells[start : start + 32] for start in range(0, 512, 32)]

    for rules in (CLASSIC, LABELS["classic_gravity_down"]):
        fits, too_many = solved([board(255), board(256)], rules, NUMBERS)
        assert (fits["status"], len(fits["moves"]), too_many["error"]) == (
            "solved",
            255,
            "too_large",
        )


def test_bad_boards_get_the_error_of_the_reference():
    boards = ["A!A", "A★A", "AAA", "AAAA", "..", "", "AA/B", "11A", None]
    for rules in (CLASSIC, Rules(bends=2)):
        errors = [row["error"] for row in solved(boards, rules, JOINED)]
        assert errors == [reference.error_of(board, rules) for board in boards]
    wrong, right = solved(["AAAA", "BB"], CLASSIC, JOINED, widths=pa.array([3, 2], pa.int32()))
    assert (wrong["error"], wrong["moves"], len(right["moves"])) == ("size_mismatch", None, 1)


def test_case_counts_only_when_asked_to():
    assert solved([["aAAa"]], CLASSIC, case_sensitive=True)[0]["answer"] == "Aa"
    assert solved([["aA"]], CLASSIC)[0]["answer"] == "A"
    assert solved([["aA"]], CLASSIC, case_sensitive=True)[0]["error"] == "unpaired_tile"


@pytest.mark.parametrize("label", ["one_bend_any_copies", "classic_gravity_down"])
def test_the_win_rate_is_the_chance_that_random_play_wins(label):
    rules = LABELS[label]

    def chance_of(board):
        moves = reference.legal_moves(board, rules)
        after = [chance_of(reference.play(board, move, rules)) for move in moves]
        return sum(after) / len(after) if after else float(not board.tiles())

    chance = random.Random(1)
    boards = [shuffled(chance, 3, 4, 5, 2, 3) for _ in range(40)]
    exact = [chance_of(Board.parse(board)) for board in boards]
    rates = [row["win_rate"] for row in solved(boards, rules, playouts=4000)]
    assert any(0.1 < value < 0.9 for value in exact)
    assert rates == pytest.approx(exact, abs=0.04)
    assert rates != [row["win_rate"] for row in solved(boards, rules, playouts=4000, seed=1)]
