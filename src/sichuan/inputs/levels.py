"""One record as a level: its roles are found, and its board is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sichuan.inputs.boards.assembly import assemble, stated_sides
from sichuan.inputs.boards.cells import Parsed
from sichuan.inputs.boards.expressions import computed_fields, expressions_of
from sichuan.inputs.boards.roles import SIDES, Roles, board_among, find_name, find_roles
from sichuan.inputs.boards.unused import unused_fields
from sichuan.inputs.boards.values import BadValue, unboxed
from sichuan.inputs.formats.records import Record
from sichuan.schemas.options import PLAY_ROLES, ReadOptions
from sichuan.schemas.refusals import Place

# The roles whose values the decoder reads.
CARRIED = {"id", *SIDES, *PLAY_ROLES, "empty", "solution"}


@dataclass
class Level:
    """A record, with its roles found and its board read."""

    place: Place
    fields: dict[str, Any]
    roles: Roles
    options: ReadOptions
    board: Parsed
    # By role: its id, its sides, its ice as a grid, its rules, its moves, and what its 0 means.
    values: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def unused(self) -> dict[str, Any]:
        return unused_fields(self.fields, self.roles.fields, self.options)


def level_of(record: Record, folder_fields: Mapping[str, Any], options: ReadOptions) -> Level:
    defect = record.defect
    fields = record.fields
    if folder_fields:  # such as `gravity=left`, which holds for every level that has none
        names = find_roles(folder_fields, None, options).play.values()
        fields = fields | {n: folder_fields[n] for n in names if not find_name(fields, [n])}
    if expressions := expressions_of(options):
        try:
            fields = fields | computed_fields(fields, expressions)
        except BadValue as error:
            defect = defect or error.defect
    board_field = record.board_field or board_among(fields, options, record.place)
    roles = find_roles(fields, board_field, options)
    by_role = roles.values_in(fields)
    sides = stated_sides(by_role)
    if record.size and not {"height=", "width="} <= set(options.field):
        sides = record.size
    board = Parsed(None, defect)
    if not defect:
        board, by_role["ice"] = assemble(by_role, sides, options)
    values = {role: by_role[role] for role in roles.fields if role in CARRIED}
    values["height"], values["width"] = sides
    level_id = unboxed(values.get("id"))
    values["id"] = record.name if level_id in (None, "") else level_id
    if board.has_blanks:
        values["empty"] = 0
    return Level(record.place, fields, roles, options, board, values)
