"""A clean stretch of CSV goes through Arrow, and gives what its rows give one by one."""

import random

import pytest

import sichuan
from sichuan.inputs import parsed as source
from sichuan.inputs.formats import lines
from sichuan.inputs.formats.sheets import csv

from support import EXAMPLES, lasting, save

ODD_BOARDS = [
    "",
    "AA",
    "A?/A!",
    "1 1/2 2",
    " AB/AB",
    "AB/AB/",
    "AB/A",
    "[[1;1]]",
    "'-A/A.",
    "00/11",
]
ODD_TEXTS = [
    "",
    " x",
    "x ",
    "'=1",
    "a b",
    "é",
    "한",
    "\u3000x",
    "\ufeffx",
    'a"b',
    "a\nb",
    "`",
    "NA",
]


def table(chance, delimiter, oddness):
    names = ["board", *chance.sample(["id", "note", "m", "n", "bends"], chance.randint(0, 5))]
    chance.shuffle(names)
    is_quoted = chance.random() < 0.5

    def line(cells):
        def spelled(cell):
            needs_quotes = is_quoted or set(cell) & {'"', "\n", delimiter}
            return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell

        return delimiter.join(map(spelled, cells))

    def row(number):
        rows = chance.choice(EXAMPLES).split("/")
        values = {"board": "/".join(rows), "id": f"L{number}", "note": f"a{delimiter}b"}
        values |= {"m": str(len(rows)), "n": str(len(rows[0])), "bends": chance.choice("12")}
        if chance.random() < oddness:
            odd = {"board": ODD_BOARDS, "id": ODD_TEXTS, "note": ODD_TEXTS}
            name = chance.choice(names)
            values[name] = chance.choice(odd.get(name, ["", "7", "x", "3.0", "02"]))
        whole = line([values[name] for name in names])
        odd_lines = ["", delimiter * (len(names) - 1), line(names), whole + delimiter + "more"]
        return chance.choice(odd_lines) if chance.random() < oddness / 3 else whole

    ending = chance.choice(["\n", "\r\n"])
    return names, ending.join([line(names), *map(row, range(300))]) + chance.choice(["", ending])


@pytest.fixture
def batches(monkeypatch):
    """Those that went through Arrow, in blocks of a few rows."""
    made, real = [], source.ParsedSource._renamed
    monkeypatch.setattr(lines, "_BLOCK", 40)
    monkeypatch.setattr(csv, "BLOCKS_AT_ONCE", 3)
    monkeypatch.setattr(
        source.ParsedSource, "_renamed", lambda *given: made.append(real(*given)) or made[-1]
    )
    return made


@pytest.mark.parametrize("delimiter", ",;\t")
def test_blocks_give_the_rows_of_single_lines(delimiter, batches, monkeypatch, rounds):
    chance = random.Random(delimiter)
    for number in range(rounds(12)):
        names, text = table(chance, delimiter, oddness=chance.choice([0.02, 0.1]))
        flags = {"engine": "threads", "keep": [name for name in names if name != "id"]}
        sichuan.solve_files(save("a.csv", text), f"blocks-{number}", **flags)
        with monkeypatch.context() as patch:
            patch.setattr(csv, "clean_columns", lambda *_: None)
            sichuan.solve_files("a.csv", f"lines-{number}", **flags)
        assert lasting(f"blocks-{number}").equals(lasting(f"lines-{number}")), text
    assert sum(len(batch) for batch in batches if batch) > 30 * rounds(12)


def test_a_line_after_some_blocks_keeps_its_number(batches):
    save("a.csv", "id,board\n" + "1,AB/AB\n" * 500 + '2,"AB\n')
    with pytest.raises(sichuan.SichuanError, match=r"a\.csv:502: a quote is never closed"):
        sichuan.solve_files("a.csv", "out", engine="threads")
    assert any(batches)


def test_a_size_that_fits_no_board_is_refused_however_long_the_file_is(batches):
    save("a.csv", "id,board\n" + "1,ABBA\n" * 500)
    with pytest.raises(sichuan.SichuanError, match=r"a\.csv:2: the board has 4 cells, but --size"):
        sichuan.solve_files("a.csv", "out", engine="threads", size="3x2")
