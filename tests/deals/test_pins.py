import json
import random
from collections import Counter
from pathlib import Path

import pytest

import sichuan
from sichuan.schemas.board import Board

from support import THREADS, results, run, save
from support.packs import findings, levels_of, validated


def dealt(level, count=20, **flags):
    save("layout.json", [level])
    table = sichuan.generate(count, layout="layout.json", **{"rules": "classic"} | flags)
    return table["board"].to_pylist()


def tiles_of(board):
    return Counter(cell for row in board for cell in row if cell not in (".", "*", "%", 0, -1))


@pytest.mark.parametrize("solvable", ["all", "any"])
@pytest.mark.parametrize(
    ("fields", "tiles"),
    [
        ({"kinds": 3}, {"Q": 4, "B": 4, "A": 4}),
        ({"kinds": 2}, {"Q": 6, "B": 6}),
        ({"kinds": 5}, {"Q": 4, "B": 2, "A": 2, "C": 2, "D": 2}),
        ({"counts": 4}, {"Q": 4, "B": 4, "A": 4}),
        ({}, {"Q": 4, "B": 4, "A": 4}),
    ],
)
def test_pinned_tiles_stay_and_count_among_the_kinds(fields, tiles, solvable):
    boards = dealt({"board": ["Q??B", "?Q??", "??Q?"], **fields}, solvable=solvable)
    for board in boards:
        assert [board[0][0], board[0][3], board[1][1], board[2][2]] == ["Q", "B", "Q", "Q"]
        assert tiles_of(board) == tiles
    assert len(set(map(tuple, boards))) > 5


def test_counts_go_by_the_order_of_the_kinds():
    level = {"board": [[3, 9, 9, 9], [9, 9, 9, 9]], "counts": [2, 0, 6]}
    assert {frozenset(tiles_of(b).items()) for b in dealt(level, slot_code=9)} == {
        frozenset({3: 6, 1: 2}.items())
    }


def test_every_deal_of_a_random_layout_keeps_its_pins_ice_and_rocks_and_can_be_cleared(rounds):
    chance, made = random.Random(24), 0
    for _ in range(rounds(60)):
        cells = chance.choices("???????ABC.%", k=20)
        pins = Counter(filter(str.isalpha, cells))
        if (cells.count("?") + pins.total()) % 2:
            cells[cells.index("?")] = "."
        rows = ["".join(cells[start : start + 5]) for start in range(0, 20, 5)]
        ice = "".join(chance.choices("0000000001", k=20))
        rules = {"gravity": chance.choice(["none", "down"]), "rock_code": "%"}
        rules |= {"holes": chance.choice(["fill", "stop", "skip"]), "rules": "classic"}
        save("layout.json", [{"board": rows, "ice": ice}])
        try:
            table = sichuan.generate(10, layout="layout.json", **rules)
        except sichuan.SichuanError as error:
            assert "came out solvable" in str(error)  # noqa: PT017
            continue
        made += 1
        assert set(sichuan.solve_table(table, **rules)["status"].to_pylist()) == {"solved"}
        for board in table["board"].to_pylist():
            assert all(was in ("?", now) for was, now in zip(cells, "".join(board), strict=True))
            frost = table["ice"][0].as_py() if "ice" in table.column_names else None
            assert Board.parse(board, ice=frost).ice == Board.parse(rows, ice=[ice]).ice
    assert made > rounds(50)


def test_the_deals_of_validate_are_round_the_pins():
    save("pack.json", [{"board": ["A?", "?A"], "kinds": 2}, {"board": ["A?", "??"], "kinds": 2}])
    stuck, open_ = validated("pack.json", deals=300, copies="any").levels
    assert stuck.deals["solved"] == 0
    assert open_.deals["solvable_rate"] == pytest.approx(2 / 3, abs=0.1)


@pytest.mark.parametrize(
    ("level", "code"),
    [
        ({"board": ["A??"], "kinds": 2}, "odd_slots"),
        ({"board": ["ABC?"], "kinds": 3}, "unpaired_tile"),
        ({"board": ["AB??"], "kinds": 1}, "bad_counts"),
        ({"board": ["AAA???"], "counts": [2, 4]}, "bad_counts"),
        ({"board": ["Z?????"], "counts": [2, 4]}, "bad_counts"),
        ({"board": ["A???"], "counts": [2]}, "bad_counts"),
        ({"board": ["AAAA??"], "kinds": 3}, "fewer_kinds"),
    ],
)
def test_pins_that_do_not_fit_are_findings(level, code):
    save("pack.json", [level])
    assert findings("pack.json", deals=5, rules="classic") == [[code]]
    if code != "fewer_kinds":
        with pytest.raises(sichuan.SichuanError, match=r"pack\.json:1: "):
            sichuan.generate(1, layout="pack.json", rules="classic")


def test_without_a_slot_the_tiles_are_slots():
    assert len({tuple(board) for board in dealt({"board": ["AABB", "CCDD"]}, kinds=4)}) > 10


def test_a_pack_reads_its_deals_back_under_its_own_codes():
    save("layout.json", [{"board": [[0, 7, 7, 1], [7, 7, 2, 7], [7, 7, 7, 7]]}])
    flags = {"rules": "classic", "tile_code": 0, "wall_code": 1, "empty_code": 2}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    run("generate", "out.json", "--count", 5, "--layout", "layout.json", "--slot-code", 7, *words)
    assert {level["board"][0][0] for level in json.loads(Path("out.json").read_text())} == {0}
    assert [level.parse().rows[0][3] for level in levels_of("out.json", **flags)] == [-1] * 5
    assert validated("out.json", **flags).passes


def test_levels_to_order_and_deals_files_keep_the_pins(compiled):
    level = {"board": ["Z???", "????", "???Y"]}
    boards = dealt(level, 2, rules="friends", copies="any", kinds=3, win_rate=0.7)
    assert {board[0][0] + board[2][3] for board in boards} == {"ZY"}
    save("a.deals.toml", 'count = 9\nlayout = "layout.json"\nsolvable = "any"')
    run("solve", "a.deals.toml", "-o", "out", "--keep", "board", *THREADS)
    assert {board[0][0] + board[2][3] for board in results("out")["board"].to_pylist()} == {"ZY"}
