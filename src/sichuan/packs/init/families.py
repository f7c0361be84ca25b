"""Which of the objects in some files are likeliest to be the levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sichuan.inputs.boards.roles import SIDES
from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.init.columns import Fields, Records, most
from sichuan.packs.init.names import resembles
from sichuan.packs.init.questions.boards import board_columns, side_columns, size_columns
from sichuan.packs.init.questions.deals import count_columns
from sichuan.packs.init.questions.marks import mark_columns
from sichuan.packs.init.samples import MOST_SAMPLES, Route, is_pack_key, samples_in
from sichuan.packs.shapes import rectangle_of
from sichuan.schemas.level import PackLevel

LIKELY = 2  # as `Family.likeness` has it


@dataclass
class Family:
    """The objects that stand at one place in their files."""

    route: Route
    expression: str | None
    members: list[Fields] = field(default_factory=list)
    files: set[str] = field(default_factory=set)

    @cached_property
    def records(self) -> Records:
        return Records(self.members)

    @property
    def is_under_a_pack_key(self) -> bool:
        return len(self.route) > 1 and is_pack_key(self.route[-2])

    @property
    def is_a_pack(self) -> bool:
        """Whether each of them is a level for its place alone."""
        return self.route == (None,) or self.is_under_a_pack_key

    @cached_property
    def likeness(self) -> int:
        """LIKELY if its fields make a level, 1 if they may, and else 0."""
        records = self.records
        sides = side_columns(records)
        sizes = list(size_columns(records))
        has_sides = all(any(resembles(each, side) for each in sides) for side in SIDES)
        has_a_size = has_sides or any(resembles(each, "size") for each in sizes)
        lists = count_columns(records) + mark_columns(records, [None])
        has_content = lists or any(resembles(each, "kinds") for each in sides)
        if board_columns(records) or (has_content and (has_a_size or self.is_under_a_pack_key)):
            return LIKELY
        return 1 if lists or sizes or len(sides) > 1 else 0

    @property
    def rank(self) -> tuple[int, ...]:
        sides = side_columns(self.records)
        return self.likeness, self.is_under_a_pack_key, len(sides), len(self.members)

    @property
    def only_holds_others(self) -> bool:
        """As `{"data": [...]}` does, which has no size and no board of its own."""
        if self.route or len(self.members) > 1:
            return False
        has_a_board = any(not each.expression for each in board_columns(self.records))
        return not has_a_board and len(side_columns(self.records)) < 2


def likeliest_family(files: Sequence[InputFile]) -> Family | None:
    families = [each for each in _families_in(files) if each.likeness]
    if any(each.route and len(each.members) > 1 for each in families):
        families = [each for each in families if not each.only_holds_others]
    return max(families, key=lambda each: each.rank, default=None)


def _families_in(files: Sequence[InputFile]) -> list[Family]:
    families: dict[Route, Family] = {}
    for file in files:
        for route, expression, fields in samples_in(file):
            family = families.setdefault(route, Family(route, expression))
            family.files.add(file.path)
            if len(family.members) < MOST_SAMPLES:
                family.members.append(fields)
    return list(families.values())


def family_to_read(files: Sequence[InputFile], levels: Sequence[PackLevel]) -> Family | None:
    """The likeliest, unless the `levels` that the files give as they are will do."""
    with_levels = {level.file for level in levels}
    is_of_most_files = 2 * len(with_levels) >= len(files)
    have_cells = most(level.rows or level.defect or rectangle_of(level) for level in levels)
    if not (is_of_most_files and have_cells):
        return likeliest_family(files)
    if any(level.fields.keys() != {"board"} for level in levels):
        return None
    family = likeliest_family(files)
    if not family:
        return None
    # A game's code may have a table of directions, which is as good as a bare board.
    is_elsewhere = family.files.isdisjoint(each.path for each in files if each.shown in with_levels)
    is_in_a_script = files[0].format_by_name in ("javascript", "typescript")
    is_likelier = is_in_a_script and is_elsewhere and family.likeness == LIKELY
    return family if is_likelier or _are_its_fields(levels, family) else None


def _are_its_fields(boards: Sequence[PackLevel], family: Family) -> bool:
    """In `{"time": 90, "shape": [...]}`, a field is read as a bare board of that name."""
    names = [each.name for each in family.records.columns]
    if len(names) == len(family.members) == 1 or any(each.name not in names for each in boards):
        return False
    have_rows = most(len(each.rows or ()) > 1 for each in boards)
    return not (have_rows and len(boards) > len(family.members))
