"""Which fields give a level's size."""

from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.roles import SIDES
from sichuan.inputs.boards.values import as_size
from sichuan.packs.init.attempts import EXAMPLE_SIZE
from sichuan.packs.init.boards import is_flat, side_columns, side_pairs, size_columns
from sichuan.packs.init.columns import Column, Records, most
from sichuan.packs.init.draft import Choice, Draft, Option, field_options, no_field
from sichuan.packs.init.names import likeliest_first, resembles, sure_column, usual_column
from sichuan.schemas.level import PackLevel

_ONE_SIZE = Option({"size": EXAMPLE_SIZE}, "one size for all; correct it", is_an_example=True)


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
    both = _options_for_both(records, flat) if len(open_sides) == 2 else []
    taken = None
    for side in open_sides:
        taken = _ask_for_side(draft, side, fitting[side], both, taken)
        if ("field", "size") in draft.settings or "size" in draft.settings:
            return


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
    return not is_sized and flat.mostly(lambda value: isinstance(value, str) and len(value) < 16)


def _options_for_both(records: Records, flat: Column | None) -> list[Option]:
    """Games differ in which side they write first."""
    options = []
    for column in likeliest_first("size", list(size_columns(records, flat))):
        sizes = list(filter(None, map(as_size, column.given)))
        first, second = next((size for size in sizes if len(set(size)) > 1), sizes[0])
        options.append(
            Option({("field", "size"): column.name}, f"both, as {first} rows of {second}")
        )
        for turned in records.computed(f"reverse(numbers({column.path}))", column):
            options.append(
                Option({("field", "size"): turned.name}, f"both, as {second} rows of {first}")
            )
    return options


def _ask_for_side(
    draft: Draft, side: str, columns: list[Column], both: list[Option], height: Option | None
) -> Option | None:
    """`height` is the answer for that side, if it was asked for."""
    if height:
        others_first = sorted(columns, key=lambda each: each.name in height.values.values())
        columns = likeliest_first(side, others_first)
        options = field_options(side, columns)
        at = len(options) if ("field", "height") in height.values else 0
        options.insert(at, no_field(side, "the answer above gives both sides"))
        return draft.choose(Choice("What gives the width?", options)) if columns else None
    named = field_options(side, [each for each in columns if resembles(each, side)])
    others = field_options(side, [each for each in columns if not resembles(each, side)])
    is_one_field = both or named
    options = [*both, *named, *others, _ONE_SIZE] if is_one_field else [_ONE_SIZE, *others]
    return draft.choose(Choice(f"What gives the {side}?", options))


def ask_if_width_comes_first(draft: Draft, levels: list[PackLevel]) -> None:
    def is_turned(level: PackLevel) -> bool:
        rows = level.rows or [""]
        return len(rows) != len(rows[0]) and level.size == (len(rows[0]), len(rows))

    if most(map(is_turned, levels)):
        option = Option({("field", side): "" for side in SIDES}, "yes, so go by the rows alone")
        draft.choose(Choice("Do the levels state their width before their height?", [option]))
