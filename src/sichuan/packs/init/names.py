"""What games call their fields."""

from sichuan.inputs.boards.roles import USUAL_NAMES, find_name, plain_name
from sichuan.packs.init.columns import Column, Records
from sichuan.packs.init.draft import Draft

# Whole names that leave no doubt, in the form that `plain_name` gives.
_SURE = {
    "id": "sn levelno levelnum levelnumber stageid stageno",
    "height": "gridheight boardheight numrows nrows rowcount rownum gridrows boardrows",
    "width": "gridwidth boardwidth numcols ncols colcount colnum gridcols boardcols numcolumns "
    "columncount gridcolumns",
    "kinds": "numkinds kindcount tilekinds numtypes typecount typenum tiletypes",
}
_SORT = r"(kind|type|colou?r|icon|image|picture|sprite|pattern|symbol|shape|variet(y|ie))"
# Words that only put a field first among the options.
_RESEMBLING = {
    "board": r"board|grid|map|layout|shape|tile|cell|piece|puzzle|data",
    "height": r"row|line|height|\b[hrmy]\b|size",
    "width": r"col|width|\b[wcnx]\b|size",
    "size": r"size|dim|grid|board",
    "kind": rf"{_SORT}|value|^tile$",
    "kinds": rf"kind|\b{_SORT}s\b|{_SORT} (count|num)|\b(num|n) {_SORT}",
    "counts": r"count|amount|quantit|tiles|cards",
    "walls": r"wall|block|obstacle|stone|\bhole|stay|fixed|crate",
    "rocks": r"\brock|stone|obstacle|crate",
    "ice": r"\biced?\b|frozen|frost|freez|\block",
    "gravity": r"gravity|shift|\bfall|slide|collapse|\bmode\b|\bmove(ment)?\b|\bdir(ection)?\b",
}


def usual_column(role: str, records: Records) -> Column | None:
    """The field that plays a role without any setting."""
    own = (each.name for each in records.columns if len(each.keys) == 1)
    return records.called(find_name(own, USUAL_NAMES[role]))


def free_columns(draft: Draft, records: Records) -> list[Column]:
    """Those that surely play no other role."""
    roles = ("id", "height", "width", "kinds", "counts", "empty")
    usual = [usual_column(role, records) for role in roles]
    named = [name for key, name in draft.sure.items() if key.startswith("field.")]
    return [each for each in records.columns if each not in usual and each.name not in named]


def sure_column(role: str, fitting: list[Column]) -> Column | None:
    """The only one of these whose name leaves no doubt."""
    named = [each for each in fitting if plain_name(each.name) in _SURE[role].split()]
    return named[0] if len(named) == 1 else None


def resembles(column: Column, *roles: str) -> bool:
    return any(column.is_called(_RESEMBLING[role]) for role in roles)


def likeliest_first(role: str, columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda each: not resembles(each, role))
