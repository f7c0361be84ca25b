"""Recorded games, through the role `solution`."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sichuan
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board
from sichuan.schemas.columns import as_text

from support import THREADS, results, run, write
from support.rules import any_case

FIELD = ["--field", "solution=game"]
AS_WE_WRITE = {"row1": 0, "column1": 0, "row2": 1, "column2": 0}
GAMES = [  # on the board AB/AB
    ([[0, 0, 1, 0], [1, 1, 0, 1]], "cleared", 2),
    ([[0, 0, 1, 0]], "unfinished", 1),
    ([], "unfinished", 0),
    (None, None, None),
    ([[0, 0, 1, 1]], "illegal", 0),
    ([[0, 0, 1, 0], [0, 0, 1, 0]], "illegal", 1),
    ([[0, 0, 1, 0], [0, 1, 1, 1], [0, 1, 1, 1]], "illegal", 2),
    ([[0, 0, 1, 0], [0, 1, -1, 1]], "illegal", 1),
    ([[0, 0, 1, 0], [0, 1, 2**32 + 1, 1]], "illegal", 1),
    ([[0, 0, 1, 0], [0, 1, None, 1]], "illegal", 1),
]
MISSHAPEN = [([[0, 0, 1, 0], [0, 1, 1]], "illegal", 1), ([[0, 0, 1, 0], None], "illegal", 1)]
ODD = [
    ([AS_WE_WRITE, [[0, 1], [1, 1]]], "cleared", 2),
    ([[0, 0, 1.5, 0]], "illegal", 0),
    ([[0, 0, True, 0]], "illegal", 0),
    ("[(0, 0, 1, 0), {'row1': 0, 'column1': 1, 'row2': 1, 'column2': 1}]", "cleared", 2),
    ("gave up", "illegal", 0),
    ("[" * 5000, "illegal", 0),
    ({"moves": []}, "illegal", 0),
    ([[0, 0, 1, 0]] * 20_000, "illegal", 1),
]


def outcomes(table):
    return list(zip(table["replay"].to_pylist(), table["replayed"].to_pylist(), strict=True))


def expected(games):
    return [(outcome, count) for _, outcome, count in games]


@pytest.mark.parametrize("games", [GAMES, GAMES + MISSHAPEN])
@pytest.mark.parametrize("engine", ["threads", "celery"])
def test_games_in_parquet_are_replayed_and_verified(games, engine):
    write("g.parquet", ["AB/AB"] * len(games), game=[game for game, _, _ in games])
    run("solve", "g.parquet", "-o", "out", *FIELD, "--engine", engine, "--workers", 1)
    assert outcomes(results("out")) == expected(games)
    run("verify", "g.parquet", "--results", "out")


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv"])
def test_a_game_of_any_content_costs_only_its_own_row(ending):
    games = GAMES + MISSHAPEN + ODD
    records = [{"board": "AB/AB", "game": game} for game, _, _ in games]
    if ending == "csv":
        cells = (as_text(game) or "" for game, _, _ in games)
        text = "board,game\n" + "".join('AB/AB,"{}"\n'.format(c.replace('"', '""')) for c in cells)
    else:
        text = json.dumps(records) if ending == "json" else "\n".join(map(json.dumps, records))
    Path(f"g.{ending}").write_text(text)
    run("solve", f"g.{ending}", "-o", "out", *FIELD, *THREADS)
    assert outcomes(results("out")) == expected(games)
    assert outcomes(sichuan.solve_table(records, field={"solution": "game"})) == expected(games)


def test_lists_count_from_the_first_index_and_our_moves_from_zero():
    for game in ([[1, 1, 2, 1]], [AS_WE_WRITE], "[[1, 1, 2, 1]]"):
        table = {"board": ["AB/AB"], "game": [game]}
        found = sichuan.solve_table(table, field="solution=game", first_index=1)
        assert outcomes(found) == [("unfinished", 1)]


def test_a_game_of_no_moves_counts_behind_an_expression():
    records = [{"board": "AA", "a": {"m": moves}} for moves in ([], None, [[0, 0, 0, 1]])]
    found = sichuan.solve_table(records, field="solution=a.m")
    assert outcomes(found) == [("unfinished", 0), (None, None), ("cleared", 1)]


def test_the_role_counts_only_through_the_flag_and_not_on_an_invalid_board():
    table = {"board": ["AA", "AB"], "solution": [[[0, 0, 0, 1]]] * 2, "replay": ["x", "y"]}
    assert sichuan.solve_table(table, keep="replay")["replay"].to_pylist() == ["x", "y"]
    found = sichuan.solve_table(table, field="solution=solution", keep="replay")
    assert outcomes(found) == [("cleared", 1), (None, None)]
    assert found["input_replay"].to_pylist() == ["x", "y"]


def test_random_play_under_all_rules_ends_as_on_the_reference(rounds):
    chance = random.Random("replays")
    records, right = [], []
    for _ in range(rounds(1500)):
        rows, ice, rules = any_case(chance)
        board, moves = Board.parse(rows, ice=ice), []
        while (legal := reference.legal_moves(board, rules)) and chance.random() < 0.95:
            moves.append(chance.choice(legal))
            board = reference.play(board, moves[-1], rules)
        right.append(("unfinished" if board.tiles() else "cleared", len(moves)))
        cells = [cell for cell, _ in board.cells()]
        if (wrong := tuple(sorted(chance.sample(cells, 2)))) not in legal and chance.random() < 0.3:
            right[-1] = "illegal", len(moves)
            moves.append(wrong)
        game = [[*a, *b] for a, b in moves]
        records.append({"board": rows, "ice": ice, "rules": str(rules), "game": game})
    assert outcomes(sichuan.solve_table(records, field="solution=game", rock_code="%")) == right


def test_kinds_may_be_any_numbers():
    records = [{"board": [[n, n + 256]] * 2, "game": GAMES[0][0]} for n in (1, 2**16, 2**30)]
    records.append({"board": [[1, 2**16 + 1]] * 2, "game": [[0, 0, 0, 1]]})
    found = sichuan.solve_table(records, rules="classic", field="solution=game")
    assert outcomes(found) == [("cleared", 2)] * 3 + [("illegal", 0)]


@pytest.mark.parametrize(("column", "value"), [("replay", "cleared"), ("replayed", 2)])
def test_verify_finds_a_wrong_replay(column, value):
    write("g.parquet", ["AB/AB"], game=[[[0, 0, 1, 0]]])
    run("solve", "g.parquet", "-o", "out.parquet", *FIELD, *THREADS)
    table = results("out.parquet")
    field = table.schema.field(column)
    forged = table.set_column(
        table.column_names.index(column), field, pa.array([value], field.type)
    )
    metadata = pq.read_metadata("out.parquet").metadata
    with pq.ParquetWriter("out.parquet", forged.schema) as writer:
        writer.write_table(forged)
        writer.add_key_value_metadata({k: v for k, v in metadata.items() if k != b"ARROW:schema"})
    done = run("verify", "g.parquet", "--results", "out.parquet", code=1)
    assert f"{column} is {value!r}, but should be" in done.stdout


def test_an_output_without_the_columns_does_not_take_the_role_in_silence():
    write("in/g.parquet", ["AB/AB"], game=[[[0, 0, 1, 0]]])
    run("solve", "in", "-o", "out", *THREADS)
    done = run("solve", "in", "-o", "out", "--sync", *FIELD, *THREADS, code=2)
    assert "no columns for" in done.stderr


def test_validate_fails_any_game_that_does_not_clear_its_level():
    levels = [{"board": "AB/AB", "game": game} for game, _, _ in GAMES[:5]]
    Path("pack.json").write_text(json.dumps(levels, indent=1))
    printed = run("validate", "pack.json", *FIELD, "--ignore", "duplicate_board", code=1).stdout
    assert printed.count("wrong_answer") == 3
    assert "its solution ends after 1 move, with tiles left" in printed
    assert "move 1 of its solution is illegal" in printed
