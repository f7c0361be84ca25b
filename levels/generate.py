"""Writing generated boards to a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa

from sichuan.core.boards.grids import Grids, as_numbers, as_text
from sichuan.core.generate.generator import BoardGenerator, Recipe
from sichuan.levels.pack import read_pack
from sichuan.results.export import ENDINGS, write_rows
from sichuan.results.storage import atomic_write
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, MAX_SIDE, SLOT, Board
from sichuan.schemas.columns import NUMBERS
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.options import Gates, Profile, ProfileByPath

_TEXT_ENDINGS = (".txt", ".lvl")
_DIGITS = 10


@dataclass(frozen=True)
class Shape:
    """What was asked of the boards' shape. Whatever is None has a default."""

    size: tuple[int, int] | None
    pairs: int | None
    walls: int | None
    layout: str | None


def recipe_for(
    shape: Shape,
    solvable: Fraction | None,
    unique: bool,
    profile: Profile,
    profile_for: ProfileByPath,
) -> Recipe:
    if shape.layout:
        template, walls = _read_layout(shape.layout, profile_for), shape.walls or 0
    else:
        template = np.zeros(shape.size or (10, 10), np.int32)
        walls = 6 if shape.walls is None else shape.walls
    slots, rules = int((template == SLOT).sum()), profile.solve.rules
    if slots % 2 and not (shape.pairs or walls):
        raise UsageError(
            f"{shape.layout}: its {slots} slots cannot be filled with pairs; add or remove one"
        )
    pairs = shape.pairs or max((slots - walls) // 2, 0) or LETTERS
    usual_kinds = pairs if rules.copies == 2 else min(-(-pairs // 2), MAX_KINDS)
    return Recipe(
        template=template,
        pairs=pairs,
        walls=walls,
        kinds=profile.gates.kinds or usual_kinds,
        solvable=solvable,
        seed=profile.solve.seed,
        rules=rules,
        gates=Gates() if solvable is None else profile.gates,
        unique=unique,
    )


def _read_layout(name: str, profile_for: ProfileByPath) -> Grids:
    """A designer's layout: its walls and empty cells stay, and every other cell is a slot."""
    level, *others = read_pack([name], profile_for).levels
    if others:
        raise InputError(f"{name}: it holds {len(others) + 1} levels; --layout takes a file of one")
    try:
        grid = np.array(Board.parse(level.rows).rows, np.int32)
    except (KeyError, IndexError, TypeError, ValueError):
        grid = np.empty((0, 0), np.int32)
    if not grid.size or max(grid.shape) > MAX_SIDE or grid.min() < SLOT:
        raise InputError(
            f"{name}:{level.place}: a layout is a rectangle of up to {MAX_SIDE} x {MAX_SIDE} "
            "with '?' for slots, '.' for empty and '*' for walls; "
            "name other symbols with --slot-code, --empty-code or --wall-code"
        )
    return np.where(grid > EMPTY, SLOT, grid).astype(np.int32)


def write_boards(path: Path, recipe: Recipe, count: int, advance: Callable[[int], None]) -> None:
    if path.suffix.lower() not in (*ENDINGS, *_TEXT_ENDINGS):
        raise UsageError(
            f"{path}: the ending names no format; use one of {' '.join(ENDINGS + _TEXT_ENDINGS)}"
        )
    recipe.check()
    numbered = recipe.kinds > LETTERS + _DIGITS
    schema = pa.schema(
        [("id", pa.int64()), ("board", NUMBERS if numbered else pa.list_(pa.string()))]
    )

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        for grids in BoardGenerator(recipe).batches(count):
            if not numbered and recipe.kinds > LETTERS:
                grids[grids > LETTERS] += (
                    LETTERS  # digits follow the capitals, so case is no matter
                )
            ids = pa.array(np.arange(done, done + len(grids)), pa.int64())
            yield pa.record_batch(
                [ids, (as_numbers if numbered else as_text)(grids)], schema=schema
            )
            done += len(grids)
            advance(done)

    if path.suffix.lower() in _TEXT_ENDINGS:
        with atomic_write(path) as file:
            file.writelines(map(str.encode, _blocks(batches())))
    else:
        write_rows(path, schema, batches())


def _blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    for batch in batches:
        for level in batch.to_pylist():
            rows = level["board"]
            if not isinstance(rows[0], str):
                # A pasted list leaves no doubt where a line of one or two numbers might be a size.
                spaced = [" ".join(f"{cell:3}" for cell in row) for row in rows]
                rows = spaced if len(rows[0]) > 2 else [str(rows)]
            yield "\n".join([f"Level {level['id']}", *rows, "\n"])
