"""Which of the objects in some files are likeliest to be the levels."""

from collections import defaultdict
from collections.abc import Sequence

from sichuan.inputs.boards.roles import SIDES
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Record
from sichuan.packs.init.columns import Records, most
from sichuan.packs.init.excerpt import Excerpt, few_of, traits_of
from sichuan.packs.init.names import resembles
from sichuan.packs.init.questions.boards import board_columns, side_columns, size_columns
from sichuan.packs.init.questions.deals import count_columns
from sichuan.packs.init.questions.marks import mark_columns
from sichuan.packs.init.samples import ROOT, ends_in_a_pack_key, samples_in
from sichuan.packs.shapes import rectangle_of
from sichuan.schemas.level import PackLevel

LIKELY = 2  # as `Family.likeness` has it


class Family:
    """The objects that stand at one path in their files."""

    def __init__(self, path: str, members: list[tuple[InputFile, Record]]) -> None:
        self.path = path
        self.expression = path.removesuffix("[]").removesuffix(".*").removeprefix("@.")
        self.is_under_a_pack_key = ends_in_a_pack_key(self.expression)
        self.count = len(members)
        self.files = {file.shown for file, _ in members}
        few = few_of(traits_of(record.fields) for _, record in members)
        self.excerpt = Excerpt(members[0][0], [members[index][1] for index in few])
        self.records = Records([record.fields for record in self.excerpt.records])
        self._sides = side_columns(self.records)
        self._boards = board_columns(self.records)
        self.likeness = LIKELY if self._boards else self._likeness_to_a_layout()
        self.rank = self.likeness, self.is_under_a_pack_key, len(self._sides), self.count

    def _likeness_to_a_layout(self) -> int:
        """LIKELY if its fields make one, 1 if they may, and else 0."""
        sizes = list(size_columns(self.records))
        has_sides = all(any(resembles(each, side) for each in self._sides) for side in SIDES)
        has_a_size = has_sides or any(resembles(each, "size") for each in sizes)
        lists = count_columns(self.records) + mark_columns(self.records, [None])
        has_content = lists or any(resembles(each, "kinds") for each in self._sides)
        if has_content and (has_a_size or self.is_under_a_pack_key):
            return LIKELY
        return 1 if lists or sizes or len(self._sides) > 1 else 0

    @property
    def only_holds_others(self) -> bool:
        """As `{"data": [...]}` does, which has no size and no board of its own."""
        has_a_board = any(not each.expression for each in self._boards)
        return self.path == ROOT and self.count == 1 and not has_a_board and len(self._sides) < 2

    def is_akin_to(self, other: "Family") -> bool:
        """As the lists of easy and of hard levels are, side by side in a file."""
        is_nested = self.path.startswith(other.path) or other.path.startswith(self.path)
        shared = most(other.records.called(each.name) for each in self.records.columns)
        return shared and not is_nested and not self.files.isdisjoint(other.files)


def likeliest_family(files: Sequence[InputFile]) -> Family | None:
    members = defaultdict[str, list[tuple[InputFile, Record]]](list)
    for file in files:
        for path, record in samples_in(file):
            members[path].append((file, record))
    families = [each for each in map(Family, members, members.values()) if each.likeness]
    if any(each.path != ROOT and each.count > 1 for each in families):
        families = [each for each in families if not each.only_holds_others]
    if not (best := max(families, key=lambda each: each.rank, default=None)):
        return None
    paths = [each.path for each in families if each is best or each.is_akin_to(best)]
    if len(paths) == 1:
        return best
    all_of_them = f"[{', '.join(path.removeprefix('@.') for path in paths)}][][]"
    return Family(all_of_them, [member for path in paths for member in members[path]])


def family_to_read(files: Sequence[InputFile], levels: Sequence[PackLevel]) -> Family | None:
    """The likeliest, unless the `levels` that the files give as they are will do."""
    with_levels = {level.file for level in levels}
    have_cells = most(level.rows or level.defect or rectangle_of(level) for level in levels)
    if 2 * len(with_levels) < len(files) or not have_cells:
        return likeliest_family(files)
    are_bare = all(level.fields.keys() == {"board"} for level in levels)
    if not (are_bare and (family := likeliest_family(files))):
        return None
    # A game's code may have a table of directions, which is as good as a bare board.
    is_in_a_script = files[0].format_by_name in ("javascript", "typescript")
    is_likelier = is_in_a_script and family.likeness == LIKELY and not family.files & with_levels
    return family if is_likelier or _are_its_fields(levels, family) else None


def _are_its_fields(boards: Sequence[PackLevel], family: Family) -> bool:
    """In `{"time": 90, "shape": [...]}`, a field is read as a bare board of that name."""
    names = [each.name for each in family.records.columns]
    if len(names) == family.count == 1 or any(each.name not in names for each in boards):
        return False
    have_rows = most(len(each.rows or ()) > 1 for each in boards)
    return not (have_rows and len(boards) > family.count)
