"""`validate --fix`, which edits a pack's own files, and what `--fixed` refuses."""

import codecs
import gzip
import json
import os
import random
import stat
from pathlib import Path

import pytest

import sichuan
from sichuan.config import Config
from sichuan.options import parsed_values
from sichuan.packs.check.checks import check_pack
from sichuan.packs.pack import read_pack_to_check
from sichuan.packs.repair.in_place import fix_in_place
from sichuan.packs.repair.repairs import edited_rows

from support import run, save


def fix(name, **flags):
    """The levels as they were before."""
    pack = read_pack_to_check([name], Config(parsed_values(flags)).profile)
    levels = check_pack(pack, repair_all=True).levels
    fix_in_place(pack.files, levels)
    return levels


def shuffled(chance):
    height, width = chance.choice([(3, 3), (3, 4), (4, 3)])
    cells = list("AABBCC*" + chance.choice(["..", "DD", "*."]) + "EE."[: height * width - 9])
    chance.shuffle(cells)
    return [cells[at : at + width] for at in range(0, len(cells), width)]


def number(cell):
    return {".": 0, "*": -1}.get(cell) if cell in ".*" else 8 + ord(cell) - ord("A")


def lines(board, between=""):
    return [between.join(row) for row in board]


def numbers(board):
    return [list(map(number, row)) for row in board]


# Each writes a whole pack, so that the repaired pack can be written in the same way.
FORMATS = {
    "blocks.txt": lambda levels: (
        "// Notes: déjà vu\n"
        + "".join(f"Level {n}\n" + "\n".join(lines(b)) + "\n\n" for n, b, _ in levels)
    ),
    "spaced.lvl": lambda levels: "".join(
        f"{len(b)} {len(b[0])}\n" + "\n".join(lines(b, " ")).lower() + "\n\n" for _, b, _ in levels
    ),
    "lines.txt": lambda levels: "".join(f"n{n}: {'/'.join(lines(b))}\n" for n, b, _ in levels),
    "rows.csv": lambda levels: (
        "answer;id;board;note\n"
        + "".join(f'{a};{n};"{"/".join(lines(b))}";ABC\n' for n, b, a in levels)
    ),
    "cells.csv": lambda levels: "".join(
        f"Level {n}\n" + "".join(f",{row}\n" for row in lines(b, ",")) + "\n" for n, b, _ in levels
    ),
    "pretty.json": lambda levels: (
        "// by hand\n"
        + json.dumps(
            [{"z": 1, "board": lines(b), "id": n, "answer": a} for n, b, a in levels], indent=1
        )
    ),
    "tight.json": lambda levels: json.dumps(
        [{"answer": a, "board": numbers(b), "id": n} for n, b, a in levels], separators=",:"
    ),
    "line.json": lambda levels: json.dumps(
        [{"board": lines(b), "answer": a} for _, b, a in levels]
    ),
    "flat.jsonl": lambda levels: "".join(
        json.dumps({"width": len(b[0]), "data": sum(numbers(b), [])}) + "\n"  # noqa: RUF017
        for _, b, _ in levels
    ),
    "wrapped.json": lambda levels: json.dumps(
        [{"id": n, "grid": [{"row": row} for row in b]} for n, b, _ in levels]
    ),
}
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
]


@pytest.mark.parametrize("name", FORMATS)
def test_only_repaired_cells_and_answers_change_and_only_once(name, rounds):
    repairs = 0
    for seed in range(rounds(20)):
        chance = random.Random(f"{name} {seed}")
        boards = [shuffled(chance) for _ in range(8)]
        levels = [(n, board, "ABC") for n, board in enumerate(boards + boards[:2], 1)]
        (mark, codec), end = chance.choice(ENCODINGS), chance.choice(["\n", "\r\n"])

        def content(levels, mark=mark, codec=codec, end=end):
            return mark + FORMATS[name](levels).replace("\n", end).encode(codec)

        path = Path(save(name, content(levels)))
        path.chmod(0o640)
        for index, found in enumerate(fix(name)):
            if repair := found.repair:
                board = edited_rows(levels[index][1], repair.cells, ".")
                levels[index] = index + 1, board, repair.answer
                repairs += 1
        assert path.read_bytes() == content(levels), seed
        assert stat.S_IMODE(path.stat().st_mode) == 0o640
        assert not any(level.repair for level in fix(name))
        assert path.read_bytes() == content(levels)
    assert repairs > rounds(20)


@pytest.mark.parametrize(
    ("name", "before", "after", "flags"),
    [
        (
            "a.json",
            '{"hint": "AB/BA", "board": "AB/BA"}',
            '{"hint": "AB/BA", "board": "BA/BA"}',
            {},
        ),
        ("a.json", '[["A", "*", "A"], ["", "*", ""]]', '[["A", "", "A"], ["", "*", ""]]', {}),
        (
            "a.json",
            "[[1, 9, 1], // top\n [7, 9, 7]]",
            "[[1, 7, 1], // top\n [7, 9, 7]]",
            {"wall_code": 9, "empty_code": 7},
        ),
        *(
            (
                "a.json",
                f'{{"board": ["..", "AB", "BA"], "answer": "{answer}"}}',
                '{"board": ["A.", ".B", "BA"], "answer": "BA"}',
                {},
            )
            for answer in ("AB", "BA")  # as its rows are
        ),
        ("a.txt", "A■A\n", "A.A\n", {"wall_code": "■"}),
        ("a.csv", "A,*,A\nB,B\n", "A,,A\nB,B\n", {}),
        ("a.csv", 'id,board\n1,"[[1,2],\n[2,1]]"\n', 'id,board\n1,"[[2,1],\n[2,1]]"\n', {}),
    ],
)
def test_a_board_is_found_however_it_is_typed(name, before, after, flags):
    fix(save(name, before), **flags)
    assert Path(name).read_text() == after


def test_the_command_says_what_it_fixed_and_follows_links():
    save("real/a.txt", "AB\nBA\n")
    os.mkdir("pack")
    os.symlink("../real/a.txt", "pack/a.txt")
    done = run("validate", "pack", "--fix")
    assert 'fixed pack/a.txt:1 "a": swapping' in done.stdout
    assert (Path("pack/a.txt").is_symlink(), os.listdir("real")) == (True, ["a.txt"])
    save("pack/b.txt", "ABC\n")
    assert "fixed" not in run("validate", "pack", "--fix", code=1).stdout


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("b.yaml", "board: AB/BA", {}),
        ("b.xml", "<a board='AB/BA'/>", {}),
        ("b.txt.gz", gzip.compress(b"AB\nBA\n", mtime=0), {}),
        ("b.json", '{"board": "A.A", "w": "010"}', {"field": "walls=w"}),
    ],
)
def test_no_file_changes_unless_all_can(name, content, flags):
    save("pack/a.txt", "AB\nBA\n")
    before = Path(save(f"pack/{name}", content)).read_bytes()
    with pytest.raises(sichuan.SichuanError, match=f"{name}.*--fixed"):
        fix("pack", **flags)
    assert Path("pack/a.txt").read_text() == "AB\nBA\n"
    assert Path("pack", name).read_bytes() == before


def test_another_format_that_needs_no_repair_is_no_obstacle():
    save("pack/b.yaml", "board: AA")
    save("pack/a.txt", "AB\nBA\n")
    fix("pack")
    assert Path("pack/a.txt").read_text() == "BA\nBA\n"


FORGETFUL = """
import json
def read(path):
    return json.loads(path.read_text())
def write(path, levels):
    path.write_text(json.dumps([{"board": level["board"]} for level in levels]))
"""


@pytest.mark.parametrize(
    ("level", "flags"),
    [
        ({"board": "AB/BA", "gravity": "down"}, ["--adapter", "forgetful.py"]),
        ({"board": "AB/AB", "ice": "10/00"}, ["--adapter", "forgetful.py"]),
        ({"board": "A.A", "w": "010"}, ["--field", "walls=w"]),
        ({"in": {"b": "AB/BA"}}, ["--field", "board=in.b"]),
    ],
)
def test_a_copy_that_would_lose_something_is_refused(level, flags):
    save("forgetful.py", FORGETFUL)
    done = run("validate", save("a.json", [level]), *flags, "--fixed", "b.json", code=2)
    assert "would not read back" in done.stderr
    assert not Path("b.json").exists()
