"""Which fields give a level's size."""

from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.roles import SIDES
from sichuan.inputs.boards.values import as_size
from sichuan.packs.init.columns import Column, Records, most
from sichuan.packs.init.draft import ONE_SIZE, Draft, Lines, Option, field_options, no_field
from sichuan.packs.init.names import likeliest_first, resembles, sure_column, usual_column
from sichuan.packs.init.questions.boards import is_flat, side_columns, side_pairs, size_columns
from sichuan.schemas.level import PackLevel

_LONGEST_ROW = 15  # cells, of a text that is taken for one row if no size fits it


def guess_size(draft: Draft, records: Records, boards: list[Column | None]) -> None:
    """`boards` is what the board may be. One that has rows needs no size."""
    if draft.is_taken("size") or not any(map(_needs_a_size, boards)):
        return
    flat = boards[0] if boards[0] and is_flat(boards[0]) else None
    fitting = _fitting_sides(records, flat)
    if flat and _is_read_as_it_is(records, flat, fitting):
        return
    open_sides = []
    for side in SIDES:
        if sure := sure_column(side, fitting[side]):
            draft.assign(side, sure)
        elif usual_column(side, records) not in fitting[side]:
            open_sides.append(side)
    if len(open_sides) == 1:
        _ask_for_side(draft, open_sides[0], fitting[open_sides[0]], [])
    elif open_sides:
        height = _ask_for_side(draft, "height", fitting["height"], _options_for_both(records, flat))
        _ask_for_width(draft, fitting["width"], height)


def _needs_a_size(board: Column | None) -> bool:
    return not board or is_flat(board) or board.mostly(as_listed)


def _fitting_sides(records: Records, flat: Column | None) -> dict[str, list[Column]]:
    columns = side_columns(records)
    if flat and (pairs := list(side_pairs(records, flat))):
        columns = list(dict.fromkeys(height for height, _ in pairs))
    return {side: likeliest_first(side, columns) for side in SIDES}


def _is_read_as_it_is(records: Records, flat: Column, fitting: dict[str, list[Column]]) -> bool:
    """A lone width folds a flat board, and a text that no size fits is one row."""
    height, width = (usual_column(side, records) for side in SIDES)
    if width and not height:
        return width in fitting["width"]
    is_sized = any(side_pairs(records, flat)) or any(size_columns(records, flat))
    are_rows = flat.mostly(lambda value: isinstance(value, str) and len(value) <= _LONGEST_ROW)
    return are_rows and not is_sized


def _options_for_both(records: Records, flat: Column | None) -> list[Option]:
    """Games differ in which side they write first."""
    meanings = {}
    for column in likeliest_first("size", list(size_columns(records, flat))):
        sizes = list(filter(None, map(as_size, column.given)))
        first, second = next((size for size in sizes if len(set(size)) > 1), sizes[0])
        meanings[column.name] = f"both sides, as {first} rows of {second}"
        for turned in records.computed(f"reverse(numbers({column.path}))", column):
            meanings[turned.name] = f"both sides, as {second} rows of {first}"
    return [Option({"field.size": name}, meaning) for name, meaning in meanings.items()]


def _ask_for_side(draft: Draft, side: str, columns: list[Column], both: list[Option]) -> Lines:
    """Returns the lines of the answer."""
    likely = both + field_options(side, [each for each in columns if resembles(each, side)])
    others = field_options(side, [each for each in columns if not resembles(each, side)])
    options = [*likely, *others, ONE_SIZE] if likely else [ONE_SIZE, *others]
    answer = draft.choose(f"What gives the {side}?", options)
    return answer.values if answer else {}


def _ask_for_width(draft: Draft, columns: list[Column], height: Lines) -> None:
    if not columns or draft.sure.keys() & {"field.size", "size"}:
        return
    name = height.get("field.height")
    others_first = sorted(columns, key=lambda each: each.name == name)
    options = field_options("width", likeliest_first("width", others_first))
    none = no_field("width", "the answer above gives both sides")
    draft.choose("What gives the width?", [*options, none] if name else [none, *options])


def ask_if_width_comes_first(draft: Draft, levels: list[PackLevel]) -> None:
    def is_turned(level: PackLevel) -> bool:
        rows = level.rows or [""]
        return len(rows) != len(rows[0]) and level.size == (len(rows[0]), len(rows))

    if most(map(is_turned, levels)):
        option = Option({f"field.{side}": "" for side in SIDES}, "yes, so go by the rows alone")
        draft.choose("Do the levels state their width before their height?", [option])
