import functools
import random
import re

import pytest

from sichuan import Rules, SichuanError
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board
from sichuan.schemas.results import Move

from support import cases
from support.boards import shuffled
from support.reference import is_solvable
from support.rules import compare, solve_cases

CASES = cases("shifts.jsonl") + cases("holes.jsonl")


def rules_of(case):
    named = {name: case[name] for name in ("gravity", "closing", "bends", "outside")}
    return Rules(copies="any", holes=case.get("holes", "fill"), **named)


def test_the_reference_gives_each_case_its_position_verdict_and_win_rate():
    @functools.cache
    def chance(board, rules):
        after = [reference.play(board, move, rules) for move in reference.legal_moves(board, rules)]
        return sum(chance(b, rules) for b in after) / len(after) if after else not board.tiles()

    for index, case in enumerate(CASES):
        board, rules = Board.parse(case["board"], ice=case["ice"]), rules_of(case)
        if move := case["move"]:
            pair = tuple(move[:2]), tuple(move[2:])
            assert reference.open_route(board, *pair, rules), case
            assert reference.play(board, pair, rules).rows == Board.parse(case["after"]).rows, case
        assert is_solvable(board, rules) == case["solvable"], case
        if index % 10 == 0:
            assert chance(board, rules) == pytest.approx(case["win_rate"], abs=1e-4), case


@pytest.mark.parametrize(
    ("gravity", "words"),
    [
        ("dwon", "did you mean down?"),
        ("down,lft+up", "'lft' at character 6 is no shift; did you mean left?"),
        ("down,,up", "'' at character 6"),
        ("inx@3", "did you mean in-x@3?"),
        ("in@3", "did you mean in-x@3+in-y@3?"),
        ("in-x@", "as in in-x@5"),
        ("left up", "did you mean left,up (in turn) or left+up"),
        ("vv/v", "rows of one length"),
        ("vv/vx", "only ^ v < > and ."),
        ("vv/vv,vv", "maps of different sizes"),
        (",".join(["down"] * 65), "65 passes in its cycle; use at most 64"),
        (",".join(["in"] * 33), "66 passes"),
    ],
)
def test_a_misspelled_shift_is_refused_with_its_place_and_the_nearest_spelling(gravity, words):
    with pytest.raises(SichuanError, match=re.escape(words)):
        Rules(gravity=gravity)


def test_rules_are_read_as_people_type_them():
    assert Rules(gravity=" Down, LEFT + in_x @ 3 ").gravity == "down,left+in-x@3"
    assert Rules(group="AB") == Rules(group=["AB"])
    assert str(Rules(margin=1, group=["ab", "3,4"])) == "friends, margin 1, group ab, group 3,4"
    for wrong in ({"closing": "step", "gravity": "in"}, {"group": "A"}, {"group": ["AB", "BC"]}):
        with pytest.raises(SichuanError):
            Rules(**wrong)


def test_the_solver_gives_each_case_its_verdict_and_win_rate():
    rows = solve_cases([(case["board"], case["ice"] or [], rules_of(case)) for case in CASES], 4000)
    for case, row in zip(CASES, rows, strict=True):
        assert row["solvable"] == case["solvable"], case
        error = (case["win_rate"] * (1 - case["win_rate"]) / 4000) ** 0.5
        assert row["win_rate"] == pytest.approx(case["win_rate"], abs=4.5 * error + 1e-4), case
        if row["solvable"]:
            board, moves = (
                Board.parse(case["board"], ice=case["ice"]),
                (Move(**m) for m in row["moves"]),
            )
            assert reference.clears(board, reference.moves_of(board, None, moves), rules_of(case))


def test_random_rules_on_small_boards_match_an_exhaustive_search():
    statuses = compare(14, 1500)
    assert min(statuses["solved"], statuses["impossible"]) > 300


@pytest.mark.parametrize("gravity", ["in-x", "left+up", "down,left,up,right"])
@pytest.mark.parametrize("shape", [(3, 70), (66, 4)])
@pytest.mark.parametrize("holes", ["fill", "stop", "skip"])
def test_a_board_too_large_for_bitboards_shifts_as_the_reference_does(gravity, shape, holes):
    chance, rules = random.Random(gravity), Rules.named("classic", gravity=gravity, holes=holes)
    rows = [row.replace("*", "%", 1) for row in shuffled(chance, *shape, 60, 6, 8)]
    (row,), board = solve_cases([(rows, [], rules)]), Board.parse(rows)
    moves = reference.moves_of(board, None, (Move(**move) for move in row["moves"]))
    assert reference.clears(board, moves, rules)
