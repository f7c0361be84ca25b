"""Which columns pass from a job's input to its output, under which names and in which types."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import common_type, conform, holds, is_text, surely_holds
from sichuan.readers.roles import find_name
from sichuan.readers.sources import Source
from sichuan.schemas.columns import RESERVED, SWEPT_KEY
from sichuan.schemas.errors import UsageError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kept:
    """One column that passes through."""

    name: str  # as it was asked for
    columns: dict[Source, str]  # its name in each source that has it
    is_swept: bool = False

    def field(self, output_name: str) -> pa.Field:
        metadata = {SWEPT_KEY: self.name} if self.is_swept else None
        return pa.field(output_name, self._type(), metadata=metadata)

    def _type(self) -> pa.DataType:
        filled = {source: name for source, name in self.columns.items() if source.rows}
        columns = (filled or self.columns).items()
        types = {kind for source, name in columns for kind in source.types_of(name)}
        common = common_type(types)
        if pa.types.is_null(common) or not all(_holds(common, *column) for column in columns):
            common = pa.string()
        if common == pa.string() and not all(map(is_text, types)):
            found = " and ".join(sorted({str(t).partition("<")[0] for t in types} - {"null"}))
            log.warning("the column %r holds %s, so it is written as strings", self.name, found)
        return common

    def misfit(self, source: Source, wanted: pa.DataType) -> pa.DataType | None:
        """A type of this source's that an output's column cannot hold, if there is one."""
        name = self.columns.get(source)
        if name is None or not source.rows:
            return None
        if _is_a_folders(source, name) and _can_be_cast(source.file.partitions[name], wanted):
            return None
        has_made_up_ids = name == source.roles.get("id") and source.has_unnamed
        for kind in source.types_of(name):
            if common_type([wanted, kind]) == wanted and surely_holds(wanted, kind):
                continue
            is_alike = is_text(kind) or not is_text(common_type([wanted, kind]))  # unlike 7 and "a"
            if (
                has_made_up_ids
                or not is_alike
                or not all(holds(wanted, v) for v in source.values(name))
            ):
                return kind
        return None


def _is_a_folders(source: Source, name: str) -> bool:
    return name in source.file.partitions and not source.has_column(name)


def _can_be_cast(value: object, wanted: pa.DataType) -> bool:
    """A folder's name has no type of its own, so `01` may be 1."""
    try:
        conform(pa.array([value]), wanted)
    except pa.ArrowException:
        return False
    return True


def _holds(wanted: pa.DataType, source: Source, name: str) -> bool:
    if all(surely_holds(wanted, kind) for kind in source.types_of(name)):
        return True
    return all(holds(wanted, values) for values in source.values(name))


def find_kept(sources: Sequence[Source], keep: Sequence[str]) -> list[Kept]:
    """The id, then what --keep names, then the keys that are swept, and then the boards' ice."""
    swept = [key for source in sources for key in source.swept]
    kept = [_playing("id", sources)]
    for name in dict.fromkeys([*keep, *swept]):
        found = {source: find_name(source.types, [name]) for source in sources}
        columns = {source: column for source, column in found.items() if column}
        kept.append(
            _playing(name, sources) if name == "board" else Kept(name, columns, name in swept)
        )
    ice = _playing("ice", sources)
    if "board" not in keep or not ice.columns:
        return kept
    if "ice" in keep and all(s.profile.read.names()["ice"] == "ice" for s in ice.columns):
        return kept
    # It goes before any other column of its name, since that name will be read as the ice.
    place = next((index for index, each in enumerate(kept) if each.name == "ice"), len(kept))
    return [*kept[:place], ice, *kept[place:]]


def _playing(role: str, sources: Sequence[Source]) -> Kept:
    return Kept(role, {s: s.roles.fields[role] for s in sources if role in s.roles.fields})


def new_names(
    kept: Sequence[Kept], sources: Sequence[Source], names_rules: bool
) -> dict[str, Kept]:
    """For a new output. A column whose name is taken becomes `input_NAME`."""
    ids, *others = kept
    named = {"id": ids} if ids.columns else {}
    for each in others:
        if not each.columns:
            fields = dict.fromkeys(name for source in sources for name in source.field_names)
            problem = f"--keep {each.name}: no input has that column"
            raise UsageError(f"{problem}; the columns are {', '.join(map(repr, fields))}")
        # A sweep over `rules` says all that our own column of that name would.
        taken = RESERVED - {"rules"} if each.is_swept and not names_rules else RESERVED
        named[next(n for n in _spellings(each.name) if n not in taken and n not in named)] = each
    return named


def stored_names(kept: Sequence[Kept], schema: pa.Schema) -> tuple[dict[str, Kept], list[Kept]]:
    """For the kept columns that an output has, and those of the input that it has no place for."""
    named, left_out = dict[str, Kept](), list[Kept]()
    for index, each in enumerate(kept):
        names = ["id"] if index == 0 else (n for n in _spellings(each.name) if n != "id")
        if name := next((n for n in names if n in schema.names and n not in named), None):
            named[name] = each
        elif each.columns:
            left_out.append(each)
    return {name: named.get(name) or Kept(name, {}) for name in schema.names}, left_out


def _spellings(name: str) -> Iterator[str]:
    return ("input_" * prefixes + name for prefixes in range(100))
