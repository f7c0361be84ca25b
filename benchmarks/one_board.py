"""One board at a time from Python: solving it, playing it, and replaying recorded games."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import plain
import pyarrow as pa
import pyarrow.parquet as pq
from common import (
    MILLION,
    WORK,
    as_lists,
    grids,
    quietly,
    require,
    seconds,
    show,
    solve_command,
    times,
)
from searches import shuffles

import sichuan
from sichuan.core.boards.grids import as_numbers, as_strings
from sichuan.core.proofs import reference
from sichuan.schemas.board import Board

DOWN = sichuan.Rules.named("classic", gravity="down")


def _microseconds(call: Callable[[Any], object], items: Sequence[Any]) -> float:
    return seconds(lambda: list(map(call, items)), 5) * 1e6 / len(items)


def one_board() -> None:
    """a loop over `level` boards against plain.py, and what `solve` adds to a search"""
    boards = as_lists(grids("level", MILLION)[:2000]).to_pylist()
    theirs, ours = partial(plain.solution, 10, 10), partial(sichuan.solution, 10, 10)
    require(list(map(theirs, boards)) == list(map(ours, boards)), "solution")
    calls = {"plain.py": theirs, "solution": ours, "solve": sichuan.solve}
    took = {name: _microseconds(call, boards) for name, call in calls.items()}
    took["explain"] = _microseconds(sichuan.explain, boards[:200])
    took["Game"] = _microseconds(sichuan.Game, boards[:200])
    rows = ([name, f"{us:,.1f}", times(took["plain.py"] / us)] for name, us in took.items())
    show(["", "us", "ratio"], *rows)

    deals = as_strings(shuffles(1000)).to_pylist()
    solve = partial(sichuan.solve, rules="classic", case_sensitive=True)
    solve(deals[0])
    added = []
    for board in deals:
        started = time.perf_counter_ns()
        result = solve(board)
        added.append((time.perf_counter_ns() - started - result.solve_ns) / 1e3)
    print(f"`solve` adds a mean of {statistics.mean(added):.0f} us to the search of an 8 x 18 deal")


def playing() -> None:
    """`legal_moves` and `play` through whole games of 8 x 18 under `down`, against the reference"""
    results = ((grid, sichuan.solve(grid, rules=DOWN)) for grid in shuffles(50).tolist())
    games = [(grid, result.moves) for grid, result in results if result.moves]

    def ours(recorded: Any) -> list[int]:
        grid, moves = recorded
        game = sichuan.Game(grid, rules=DOWN)
        counts = []
        for move in moves:
            counts.append(len(game.legal_moves))
            game.play(move)
        return counts

    def theirs(recorded: Any) -> list[int]:
        grid, moves = recorded
        board, counts = Board.parse(grid), []
        for move in moves:
            counts.append(len(reference.legal_moves(board, DOWN)))
            board = reference.play(board, move.cells, DOWN)
        return counts

    require(list(map(ours, games)) == list(map(theirs, games)), "legal moves")
    slow, fast = (_microseconds(play, games) / 72 for play in (theirs, ours))
    show(["reference us", "Game us", "ratio"], [f"{slow:.0f}", f"{fast:.0f}", times(slow / fast)])


def replays() -> None:
    """a job of 100,000 deals of 8 x 18 under `down`, without and with a whole game for each"""
    boards, path = as_numbers(shuffles(100_000)), WORK / "games.parquet"
    command = solve_command(path, "threads", "--rules", "classic", "--gravity", "down")
    results = WORK / "out" / "results.parquet"
    pq.write_table(pa.table({"board": boards}), path)
    alone = seconds(partial(quietly, command))
    solved = pq.read_table(results)
    pq.write_table(pa.table({"board": boards, "game": solved["moves"]}), path)
    both = seconds(partial(quietly, [*command, "--field", "solution=game"]))
    replayed = pq.read_table(results)["replay"].to_pylist()
    require(replayed.count("cleared") == solved["solvable"].to_pylist().count(True), "replays")
    row = f"{alone:.1f}", f"{both:.1f}", times(both / alone)
    show(["solving s", "with replays s", "ratio"], row)
