"""--solvable shuffled: the plain shuffles that are proved solvable."""

from pathlib import Path

import pytest

import sichuan

from support import THREADS, results, run

SHAPE = {"rules": "classic", "gravity": "down", "size": "4x6", "pairs": 12, "kinds": 10, "walls": 0}


@pytest.mark.parametrize("flags", [SHAPE, {"size": "5x5", "pairs": 6, "walls": 1}])
def test_the_solvable_shuffles_are_kept_and_the_others_dealt_again(flags):
    rules = {name: flags[name] for name in ("rules", "gravity") if name in flags}
    plain = sichuan.generate(300, solvable="any", **flags)
    kept = sichuan.generate(300, solvable="shuffled", **flags)
    assert all(sichuan.solve_table(kept, **rules)["solvable"].to_pylist())
    was_solvable = sichuan.solve_table(plain, **rules)["solvable"].to_pylist()
    assert set(was_solvable) == {True, False}
    assert [a == b for a, b in zip(plain["board"], kept["board"], strict=True)] == was_solvable


def test_a_deals_file_gives_the_same_boards_and_is_another_job_than_built_ones():
    keys = "".join(f'{key} = "{value}"\n' for key, value in SHAPE.items()) + "count = 200\n"
    Path("s.deals.toml").write_text(f'{keys}solvable = "shuffled"')
    run("solve", "s.deals.toml", "-o", "out", "--keep", "board", *THREADS)
    assert results("out")["board"] == sichuan.generate(200, solvable="shuffled", **SHAPE)["board"]
    Path("s.deals.toml").write_text(f'{keys}solvable = "all"')
    run("solve", "s.deals.toml", "-o", "out", "--keep", "board", *THREADS, code=2)


def test_a_shape_whose_shuffles_are_almost_never_solvable_stops_it():
    flags = "--size 6x8 --pairs 24 --bends 0 --walls 0 --solvable shuffled --count 1000"
    done = run("generate", "b.parquet", *flags.split(), code=2)
    assert "shuffles of this shape almost never do; use --solvable all" in done.stderr
    assert not Path("b.parquet").exists()


def test_rare_shuffles_are_found_whatever_the_luck_of_one_board():
    assert all(
        sichuan.solve_table(sichuan.generate(40, solvable="shuffled"))["solvable"].to_pylist()
    )


def test_boards_keep_the_rules_of_their_layout():
    Path("lay.json").write_text('[{"board": "????/????/????", "gravity": "left"}]')
    flags = {"layout": "lay.json", "solvable": "shuffled"}
    table = sichuan.generate(50, **flags)
    assert set(table["gravity"].to_pylist()) == {"left"}
    assert all(sichuan.solve_table(table)["solvable"].to_pylist())
    assert not all(sichuan.solve_table(table["board"])["solvable"].to_pylist())
    Path("s.deals.toml").write_text('count = 50\nlayout = "lay.json"\nsolvable = "shuffled"')
    assert "50 solved" in run("solve", "s.deals.toml", "-o", "out", *THREADS).stdout


def test_a_table_says_that_its_zeros_are_empty():
    table = sichuan.generate(5, rules="classic", size="8x10", pairs=39, kinds=39, walls=0)
    assert all(sichuan.solve_table(table, rules="classic")["solvable"].to_pylist())
