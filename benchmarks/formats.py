"""The formats that are parsed in Python, against CSV."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import (
    MILLION,
    WORK,
    as_lists,
    grids,
    level_file,
    require,
    show,
    solve_command,
    times,
    watched,
)
from pyarrow import csv

Levels = Iterable[tuple[int, list[str]]]
_NUMBERS = {".": "0", "*": "-1"} | {chr(64 + kind): str(kind) for kind in range(1, 27)}


def _numbers(row: str) -> list[str]:
    return [_NUMBERS[cell] for cell in row]


def _each(spell: Callable[[int, list[str]], str], between: str, levels: Levels) -> str:
    return between.join(spell(*level) for level in levels)


def _record(number: int, rows: list[str]) -> str:
    return json.dumps({"id": number, "board": rows})


FILES: dict[str, Callable[[Levels], str]] = {
    "boards.csv": lambda ls: "id,board\n" + _each(lambda n, b: f"{n},{'/'.join(b)}", "\n", ls),
    "records.jsonl": partial(_each, _record, "\n"),
    "records.json": lambda levels: f"[{_each(_record, ',', levels)}]",
    "keyed.json": lambda levels: json.dumps({f"L{n}": b for n, b in levels}, indent=1),
    "blocks.txt": partial(_each, lambda _, b: "\n".join(b), "\n\n"),
    "titled.txt": partial(_each, lambda n, b: "\n".join([f"Level {n}", *b]), "\n\n"),
    "named.txt": partial(_each, lambda n, b: f"level-{n}: {'/'.join(b)}", "\n"),
    "numbers.txt": partial(_each, lambda _, b: "\n".join(" ".join(_numbers(r)) for r in b), "\n\n"),
}


def formats() -> None:
    """`solve` in threads on 20,000 and on 200,000 `level` boards"""
    boards, rows, first = as_lists(grids("level", MILLION)[:200_000]).to_pylist(), [], None
    for name, spell in FILES.items():
        costs = []
        for count in (20_000, 200_000):
            (WORK / name).write_text(spell(enumerate(boards[:count])))
            costs.append(watched(solve_command(WORK / name)))
        (few, _), (many, peaks) = costs
        answers = pq.read_table(WORK / "out" / "results.parquet", columns=["answer"])
        first = first or (answers, many)
        require(answers.equals(first[0]), name)
        rows.append([name, f"{many:.1f}", times(many / first[1]), times(many / few), peaks["main"]])
    show(["200,000 levels as", "seconds", "against CSV", "against 20,000", "MB"], *rows)


def clean_csv() -> None:
    """Two million `level` boards from CSV, one in each row, against the same from Parquet"""
    boards = pc.binary_join(pq.read_table(level_file(2))["board"], "/")
    csv.write_csv(pa.table({"id": range(len(boards)), "board": boards}), WORK / "many.csv")
    rows, first = [], None
    for source in (level_file(2), WORK / "many.csv"):
        took, peaks = min((watched(solve_command(source)) for _ in range(3)), key=itemgetter(0))
        answers = pq.read_table(WORK / "out" / "results.parquet", columns=["answer"])
        first = first or (answers, took)
        require(answers.equals(first[0]), source.name)
        rows.append([source.suffix, f"{took:.1f}", times(took / first[1]), peaks["main"]])
    show(["", "seconds", "against Parquet", "MB"], *rows)
