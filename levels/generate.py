"""Writing generated boards to a file."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.generate.recipe import Recipe
from sichuan.results.export import ENDINGS, write_rows
from sichuan.results.storage import Location, atomic_write
from sichuan.schemas.board import EMPTY, LETTERS, MAX_KINDS, MAX_SIDE, SLOT, Board
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.options import DealOptions, Gates, Profile, ProfileByPath

_TEXT_ENDINGS = (".txt", ".lvl")


def recipe_for(shape: DealOptions, profile: Profile, profile_for: ProfileByPath) -> Recipe:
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
    recipe = Recipe(
        template=template,
        pairs=pairs,
        walls=walls,
        kinds=profile.gates.kinds or usual_kinds,
        solvable=shape.share,
        seed=profile.solve.seed,
        rules=rules,
        gates=Gates() if shape.share is None else profile.gates,
        unique=shape.unique,
    )
    recipe.check()
    return recipe


def _read_layout(name: str, profile_for: ProfileByPath) -> NDArray[np.int32]:
    """A designer's layout: its walls and empty cells stay, and every other cell is a slot."""
    from sichuan.levels.pack import read_pack  # a producer of deals needs no Numba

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


def write_boards(
    path: Location, recipe: Recipe, count: int, advance: Callable[[int], None]
) -> None:
    from sichuan.core.generate.generator import BoardGenerator

    if path.suffix.lower() not in (*ENDINGS, *_TEXT_ENDINGS):
        raise UsageError(
            f"{path}: the ending names no format; use one of {' '.join(ENDINGS + _TEXT_ENDINGS)}"
        )

    def batches() -> Iterator[pa.RecordBatch]:
        for table in BoardGenerator(recipe).tables(0, count):
            yield table
            advance(table["id"][-1].as_py() + 1)

    if path.suffix.lower() in _TEXT_ENDINGS:
        with atomic_write(path) as file:
            file.writelines(map(str.encode, _blocks(batches())))
    else:
        write_rows(path, recipe.schema, batches())


def _blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    for batch in batches:
        for level in batch.to_pylist():
            rows = level["board"]
            if not isinstance(rows[0], str):
                # A pasted list leaves no doubt where a line of one or two numbers might be a size.
                spaced = [" ".join(f"{cell:3}" for cell in row) for row in rows]
                rows = spaced if len(rows[0]) > 2 else [str(rows)]
            yield "\n".join([f"Level {level['id']}", *rows, "\n"])
