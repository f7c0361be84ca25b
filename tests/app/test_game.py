"""Playing from Python."""

import doctest
import itertools
import pickle
import random
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sichuan
from sichuan import Game, Move, SichuanError
from sichuan.core.explain.reasons import steps_of
from sichuan.core.proofs import reference
from sichuan.core.solvers import wider_rules
from sichuan.schemas.board import Board

from support.reference import is_solvable
from support.rules import any_case


def games(seed, count):
    """Seeded games under all rules, each with the reference's board."""
    chance = random.Random(seed)
    for _ in range(count):
        rows, ice, rules = any_case(chance)
        if chance.random() < 0.2:
            rules = replace(rules, group=("AB",))
        game = Game(rows, rules=rules, ice=ice or None, rock_code="%")
        yield game, Board.parse(rows, groups=rules.group, ice=ice), rules, chance


def seen(game):
    return game.board, game.ice, game.played, game.is_cleared, game.legal_moves, str(game)


@pytest.mark.parametrize("head_start", [wider_rules.HEAD_START, 0], ids=["moves", "sets"])
def test_a_game_agrees_with_the_reference_at_every_move_and_undoes_them_all(
    head_start, rounds, monkeypatch
):
    monkeypatch.setattr(wider_rules, "HEAD_START", head_start)
    for game, board, rules, chance in games(head_start, rounds(1200)):
        history = []
        while True:
            case = game, board, rules
            legal = sorted(Move(*a, *b) for a, b in reference.legal_moves(board, rules))
            assert list(game.legal_moves) == legal, case
            assert game.board == list(map("".join, board.symbols())), case
            assert Board.parse(game.board, ice=game.ice).ice == board.ice, case
            assert game.is_cleared == (not board.tiles()), case
            result = game.solve()
            assert result.solvable == is_solvable(board, rules), case
            if result.solvable:
                assert reference.clears(board, [move.cells for move in result.moves], rules), case
            if not legal:
                break
            history.append(seen(game))
            move = chance.choice(legal)
            (step,) = steps_of(board, replace(result, moves=(move,)), rules)
            assert game.play(chance.choice([move, (*move[2:], *move[:2])])) == step, case
            assert game.played[-1] == move
            board = reference.play(board, move.cells, rules)
        for before in reversed(history):
            game.undo()
            assert seen(game) == before


def test_following_the_hints_clears_every_solvable_board(rounds):
    for game, board, rules, _ in games("hints", rounds(600)):
        while move := game.hint():
            game.play(move)
        assert game.is_cleared == is_solvable(board, rules), (game, rules)
        assert game.is_cleared or not game.played


def test_a_reshuffle_is_solvable_and_keeps_the_tiles_the_cells_and_the_ice(rounds):
    outcomes = set()
    for game, board, rules, chance in games("shuffles", rounds(200)):
        if game.legal_moves:
            move = chance.choice(game.legal_moves)
            game.play(move)
            board = reference.play(board, move.cells, rules)
        before = seen(game)
        try:
            game.reshuffle(seed=3)
        except SichuanError:
            outcomes.add("refused")
            assert game.is_cleared or not is_solvable(board, rules)
        else:
            outcomes.add("shuffled")
            after = replace(board, rows=Board.parse(game.board).rows)
            assert sorted(sum(after.rows, ())) == sorted(sum(board.rows, ()))
            assert all(held == after[cell] for cell, held in board.cells() if held <= 0)
            assert (game.ice, game.played) == before[1:3]
            assert is_solvable(after, rules)
            assert game.solve().solvable
            game.undo()
        assert seen(game) == before
    assert outcomes == {"refused", "shuffled"}


def test_a_seed_decides_a_reshuffle():
    def shuffled(seed):
        game = Game("ABCD/DCBA/EFGH/HGFE", rules="classic")
        game.reshuffle(seed)
        return game.board

    assert shuffled(1) == shuffled(1) != shuffled(2)


@pytest.mark.parametrize(
    ("given", "flags", "after"),
    [
        ("aB/Ab", {}, ".B/.b"),
        ("A-B\nA#B", {}, "--B\n-#B"),
        (("AB", "AB"), {}, (".B", ".B")),
        (["1 2", "1 2"], {}, ["0 2", "0 2"]),
        ([["A", None, "B"], ["A", "", "B"]], {}, [[None, None, "B"], [None, None, "B"]]),
        ([[1, 2], [1, 2]], {"empty_code": 9}, [[9, 2], [9, 2]]),
        ([[0, 2], [0, 2]], {"tile_code": 0, "empty_code": -1}, [[-1, 2], [-1, 2]]),
        ([["cat", "ox"], ["cat", "ox"]], {"named_tiles": True}, [[".", "ox"], [".", "ox"]]),
        ([[0, 2], [0, 2]], {"tile_code": 0}, [[None, 2], [None, 2]]),
        ("0 2/0 2", {"tile_code": 0}, ". 2/. 2"),
        ("A,B\nA,B", {}, ".,B\n.,B"),
        (pa.scalar(["AB", "AB"]), {}, [".B", ".B"]),
        (pd.DataFrame([[1, 2], [1, 2]]), {}, [[0, 2], [0, 2]]),
        ("AzB/AzB", {"wall_code": "z"}, ".zB/.zB"),
    ],
)
def test_the_board_keeps_its_form_and_its_symbols(given, flags, after):
    game = Game(given, **flags)
    game.play(0, 0, 1, 0)
    assert game.board == after
    assert sichuan.solve(game.board, **flags).pairs == game.solve().pairs == 1


@pytest.mark.parametrize(
    ("ice", "after"), [("01/01", "00/00"), ([[0, 1], [0, 1]], [[0, 0], [0, 0]]), (None, None)]
)
def test_the_ice_keeps_its_form(ice, after):
    game = Game("AB/AB", ice=ice)
    assert game.ice == ice
    game.play(0, 0, 1, 0)
    assert game.ice == after


def test_an_array_stays_one_and_its_zeros_stay_empty():
    game = Game(np.repeat(np.arange(1, 9, dtype=np.uint8), 2).reshape(4, 4))
    game.play(np.array([0, 0, 0, 1]))
    assert (game.board.dtype, game.board[0].tolist()) == (np.uint8, [0, 0, 2, 2])
    assert sichuan.solve(game.board).error == "ambiguous_cell"
    assert game.solve().answer == "BCDEFGH"


@pytest.mark.parametrize(
    ("move", "why"),
    [
        ((0, 0, 0, 9), r"\(0, 9\) is outside a board of 3 x 3"),
        ((-1, 0, 0, 0), "outside"),
        ((0, 0, 0, 0), "one cell twice"),
        ((0, 0, 0, 1), "A does not match B"),
        ((0, 0, 0, 2), r"\(0, 2\) holds no tile"),
        ((0, 0, 1, 1), "no open route"),
        ((2, 0, 2, 1), r"\(2, 0\) is frozen"),
        ((0, 0, 1), "no move"),
        ((0, 0, 1, 0.5), "no move"),
        (None, "no move"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(move, why):
    game = Game("AB./BA*/CC.", ice="000/000/100")
    before = seen(game)
    with pytest.raises(SichuanError, match=why):
        game.play(move)
    assert seen(game) == before


def test_what_cannot_be_done_is_refused():
    with pytest.raises(SichuanError, match="unpaired_tile: tile B at row 1, column 3"):
        Game("AAB")
    with pytest.raises(SichuanError, match="size_mismatch"):
        Game("AA", ice="101")
    with pytest.raises(SichuanError, match="nothing to undo"):
        Game("AA").undo()
    with pytest.raises(SichuanError, match="shuffles of these 2 tiles"):
        Game("A*A").reshuffle()
    hard = sichuan.generate(1, rules="classic", size="8x18", pairs=72, walls=0)["board"][0].as_py()
    with pytest.raises(SichuanError, match="raise --budget"):
        Game(hard, rules="classic", budget=1).hint()


def test_a_copy_goes_on_by_itself_and_a_cleared_game_is_solved():
    game = Game("AA")
    other = game.copy()
    other.play(other.hint())
    assert (game.board, other.board, other.hint()) == ("AA", "..", None)
    assert (other.solve().status, other.solve().moves) == ("solved", ())
    assert game.solve().moves == (Move(0, 0, 0, 1),)


def test_games_and_explanations_print_and_draw_themselves():
    game = Game([["<b>", "x"], ["<b>", "x"]], named_tiles=True, ice="01/00")
    assert str(game).split() == ["<b>", "(", "x)", "<b>", "x"]
    explanation = sichuan.explain("AB/BA")
    assert str(explanation).startswith("impossible[deadlock]")
    for shown, symbol in ((game, "<b>"), (explanation, "B")):
        assert symbol in ElementTree.fromstring(shown._repr_svg_()).itertext()
    assert doctest.testmod(sichuan.game) == (0, 3)


def test_a_long_game_can_be_pickled():
    game = Game([[1] * 40] * 30, rules="classic")
    for row, column in itertools.product(range(30), range(0, 38, 2)):
        game.play(row, column, row, column + 1)
    other = pickle.loads(pickle.dumps(game))
    assert (len(other.played), other.board) == (570, game.board)
