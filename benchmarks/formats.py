"""The same levels in each format of text."""

import json
from collections.abc import Callable, Iterable
from functools import partial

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
