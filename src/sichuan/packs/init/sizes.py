"""Which fields give a level's size."""

import itertools
from collections.abc import Sequence

from sichuan.inputs.boards.cells import parse_board
from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.values import as_size
from sichuan.packs.init.cell_counts import count_cells
from sichuan.packs.init.columns import Column, most
from sichuan.packs.init.draft import Blank, Choice, Draft, Option
from sichuan.packs.init.fields import assign, is_flat, settle, usual_column
from sichuan.packs.signs import is_size
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.options import ReadOptions

Size = tuple[int, int]
Pair = tuple[Column, Column]  # a height and a width

_NAMES = {
    "height": r"\b(n|num)?(rows?|lines?)\b|height|^[hrm]$|(size|dim\w*|grid|board|map|count) [hy]$"
    r"|^y (size|count|num|len)",
    "width": r"\b(n|num)?col(umn)?s?\b|width|^[wcn]$|(size|dim\w*|grid|board|map|count) [wx]$"
    r"|^x (size|count|num|len)",
}
_OF_PIXELS = r"\b(tile|cell|icon|screen|image|sprite|px|pixels?)\b"
_SIZE = r"size|dim|grid|board"
_MOST_NUMBERS = 50  # fields that are tried as a height and a width
_PIXELS_PER_CELL = 4  # at least


def guess_size(draft: Draft, columns: Sequence[Column], board: Column | None) -> list[Size] | None:
    """Each level's size, if the fields tell it."""
    if board and board.mostly(is_flat):
        return _size_of_flat_boards(draft, columns, board)
    if board and not board.mostly(as_listed):
        return _size_of_grids(draft, columns, board)
    return _size_by_names(draft, columns)


def has_size_fields(columns: Sequence[Column]) -> bool:
    return bool(_size_columns(columns)) or all(_sides(role, columns) for role in _NAMES)


def ask_for_size(draft: Draft, reason: str, assuming: Size | None) -> None:
    question = f"How large are the boards? {reason}, and no field gives a size."
    option = Option({"size": Blank("HxW")}, "the height and the width, such as 8x12")
    draft.choose(Choice(question, [option]), {"size": list(assuming)} if assuming else {})


def _size_columns(columns: Sequence[Column]) -> list[Column]:
    sized = (each for each in columns if each.is_called(_SIZE) and each.mostly(is_size))
    return [each for each in sized if not each.is_called(_OF_PIXELS)]


def _sides(role: str, columns: Sequence[Column]) -> list[Column]:
    named = (each for each in columns if each.is_called(_NAMES[role]))
    return [
        each for each in named if each.is_within(1, MAX_SIDE) and not each.is_called(_OF_PIXELS)
    ]


def _sizes_in(pair: Pair) -> list[Size]:
    height, width = pair
    return list(zip(height.numbers, width.numbers, strict=True))


def _sizes_in_one(column: Column) -> list[Size]:
    return [as_size(value) or (0, 0) for value in column.values]


def _size_by_names(draft: Draft, columns: Sequence[Column]) -> list[Size] | None:
    """With no grid to check them against."""
    if all(_sides(role, columns) for role in _NAMES):
        height, width = (_side_by_name(draft, role, columns) for role in _NAMES)
        return _sizes_in((height, width))
    sizes = _size_columns(columns)
    return _settle_size(draft, sizes) if sizes else None


def _settle_size(draft: Draft, candidates: Sequence[Column]) -> list[Size]:
    """Games differ in which side they write first."""
    first, *others = candidates
    sizes = _sizes_in_one(first)
    if not others and all(height == width for height, width in sizes):
        assign(draft, "size", first, "holds both sides")
        return sizes
    options = []
    for column in candidates:
        one, other = next((size for size in _sizes_in_one(column) if size[0] != size[1]), sizes[0])
        options += [
            Option({("field", "size"): column.name}, f"{one} rows of {other}"),
            Option(
                {("field", "size"): f"reverse(numbers({column.path}))"}, f"{other} rows of {one}"
            ),
        ]
    draft.choose(Choice(f"Does {first.name} give the height first, or the width?", options))
    is_reversed = draft.profile().read.names()["size"].startswith("reverse(")
    return [(width, height) for height, width in sizes] if is_reversed else sizes


def _side_by_name(draft: Draft, role: str, columns: Sequence[Column]) -> Column:
    candidates = _sides(role, columns)
    if candidates != [usual_column(role, columns)]:
        settle(draft, role, candidates, f"is called like a {role}, and is 1 to {MAX_SIDE}")
    return candidates[0]


def _pairs(columns: Sequence[Column]) -> list[Pair]:
    """Every two numbers, with the pairs whose names tell most first."""
    numbers = [each for each in columns if each.is_within(1, MAX_SIDE)][:_MOST_NUMBERS]
    return sorted(itertools.permutations(numbers, 2), key=_telling_names, reverse=True)


def _telling_names(pair: Pair) -> int:
    return sum(1 for side, role in zip(pair, _NAMES, strict=True) if side.is_called(_NAMES[role]))


def _usual_pair(columns: Sequence[Column]) -> tuple[Column | None, Column | None]:
    height, width = (usual_column(role, columns) for role in _NAMES)
    return height if height and any(height.numbers) else None, width


def _size_of_flat_boards(
    draft: Draft, columns: Sequence[Column], board: Column
) -> list[Size] | None:
    def fit(sizes: list[Size]) -> bool:
        cells = map(count_cells, board.values)
        return most(h * w == count for (h, w), count in zip(sizes, cells, strict=True) if count)

    why = "times the other side gives the board's number of cells"
    if pairs := [pair for pair in _pairs(columns) if fit(_sizes_in(pair))]:
        _settle_pair(draft, pairs, columns, why)
        return _sizes_in(pairs[0])
    if sizes := [each for each in _size_columns(columns) if fit(_sizes_in_one(each))]:
        return _settle_size(draft, sizes)
    if not any(_usual_pair(columns)) and not _settle_lone_width(draft, columns, board):
        ask_for_size(draft, "Each is one run of cells", None)
    return None


def _settle_lone_width(draft: Draft, columns: Sequence[Column], board: Column) -> Column | None:
    def divides(width: Column) -> bool:
        pairs = zip(map(count_cells, board.values), width.numbers, strict=True)
        return most(side and cells % side == 0 for cells, side in pairs)

    widths = list(filter(divides, _sides("width", columns)))
    return settle(draft, "width", widths, "is called like a width, and divides the cells evenly")


def _settle_pair(draft: Draft, pairs: list[Pair], columns: Sequence[Column], why: str) -> None:
    """The first pair is sure if its names say so, and those of no other pair say as much."""
    if _usual_pair(columns) in pairs:
        return
    best = [pair for pair in pairs if _telling_names(pair) == _telling_names(pairs[0])]
    if len(best) == 1:
        for role, column in zip(_NAMES, best[0], strict=True):
            assign(draft, role, column, why)
        return
    options = [
        Option(
            {("field", "height"): height.name, ("field", "width"): width.name},
            f"the first level has {height.numbers[0]} rows and {width.numbers[0]} columns",
        )
        for height, width in best[:4]
    ]
    draft.choose(Choice("Which fields are the height and the width?", options))


def _size_of_grids(draft: Draft, columns: Sequence[Column], board: Column) -> list[Size]:
    """A grid has its own size. Only fields that contradict it need a setting."""
    grids = (parse_board(value, ReadOptions()).rows or [""] for value in board.values)
    sizes = [(len(rows), len(rows[0])) for rows in grids]
    for index, (role, side) in enumerate(zip(_NAMES, _usual_pair(columns), strict=True)):
        stated = zip(side.numbers, sizes, strict=True) if side else ()
        if most(number >= _PIXELS_PER_CELL * size[index] for number, size in stated):
            draft.set(("field", role), "", f"the {role} is far above the grid's, so it is pixels")
    return sizes
