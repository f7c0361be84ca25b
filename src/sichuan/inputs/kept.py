"""Which columns pass from a job's input to its output, under which names and in which types."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sichuan.inputs.boards.arrow.kept_columns import (
    common_type,
    conform,
    holds,
    is_text,
    surely_holds,
)
from sichuan.inputs.boards.roles import find_name, quoted
from sichuan.inputs.sources import Source, field_names_of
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
            found = _in_words(types)
            log.warning("the column %r holds %s, so it is written as strings", self.name, found)
        return common

    def misfit(self, source: Source, wanted: pa.DataType) -> pa.DataType | None:
        """A type of this source's that an output's column cannot hold, if there is one."""
        name = self.columns.get(source)
        if name is None or not source.rows:
            return None
        if _comes_from_folder(source, name) and _can_be_cast(source.file.partitions[name], wanted):
            return None
        unfit = (kind for kind in source.types_of(name) if not _fits(source, name, kind, wanted))
        return next(unfit, None)


def _in_words(types: set[pa.DataType]) -> str:
    """Such as `int64 and list`."""
    names = {str(kind).partition("<")[0] for kind in types}
    return " and ".join(sorted(names - {"null"}))


def _fits(source: Source, name: str, kind: pa.DataType, wanted: pa.DataType) -> bool:
    """Whether a column, which has the type `kind` in some batches, can be written as `wanted`."""
    common = common_type([wanted, kind])
    if common == wanted and surely_holds(wanted, kind):
        return True
    if name == source.roles.get("id") and source.has_unnamed:  # the ids to come are text
        return False
    if is_text(common) and not is_text(kind):  # as 7 is unlike "a"
        return False
    return all(holds(wanted, values) for values in source.values(name))


def _comes_from_folder(source: Source, name: str) -> bool:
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
    """The id, then what --keep names, then the keys that are swept, and what a kept board needs."""
    swept = [key for source in sources for key in source.swept]
    kept = [_by_role("id", sources)]
    for name in dict.fromkeys([*keep, *swept]):
        if name == "board":
            kept.append(_by_role(name, sources))
        else:
            kept.append(_by_name(name, sources, is_swept=name in swept))
    if "board" not in keep:
        return kept
    kept = _with_ice(kept, sources, keep)
    empty = _by_role("empty", sources)
    return [*kept, empty] if empty.columns and "empty" not in keep else kept


def _with_ice(kept: list[Kept], sources: Sequence[Source], keep: Sequence[str]) -> list[Kept]:
    """A board that is kept takes its ice along."""
    ice = _by_role("ice", sources)
    if not ice.columns:
        return kept
    if "ice" in keep and all(s.profile.read.names()["ice"] == "ice" for s in ice.columns):
        return kept
    # It goes before any other column of its name, since that name will be read as the ice.
    place = next((index for index, each in enumerate(kept) if each.name == "ice"), len(kept))
    return [*kept[:place], ice, *kept[place:]]


def _by_role(role: str, sources: Sequence[Source]) -> Kept:
    return Kept(role, {s: s.roles.fields[role] for s in sources if role in s.roles.fields})


def _by_name(name: str, sources: Sequence[Source], is_swept: bool) -> Kept:
    found = {source: find_name(source.types, [name]) for source in sources}
    return Kept(name, {source: column for source, column in found.items() if column}, is_swept)


def new_names(
    kept: Sequence[Kept], sources: Sequence[Source], optional: set[str]
) -> dict[str, Kept]:
    """The columns by their names in a new output. One whose name is taken becomes `input_NAME`."""
    ids, *others = kept
    named = {"id": ids} if ids.columns else {}
    for each in others:
        if not each.columns:
            problem = f"--keep {each.name}: no input has that column"
            raise UsageError(f"{problem}; the columns are {quoted(field_names_of(sources))}")
        # A sweep over `rules` says all that our own column of that name would.
        taken = (RESERVED - {"rules"} if each.is_swept else RESERVED) | optional
        # DuckDB, Spark and spreadsheets take `Status` and `status` for one name.
        ours = (name for name in _spellings(each.name) if name.lower() not in taken)
        free = (name for name in ours if name not in named)
        named[next(free)] = each
    return named


def stored_names(kept: Sequence[Kept], schema: pa.Schema) -> tuple[dict[str, Kept], list[Kept]]:
    """The columns by their names in an existing output, and those that it has no place for."""
    ids, *others = kept
    named: dict[str, Kept] = {}
    left_out: list[Kept] = []
    if "id" in schema.names:
        named["id"] = ids
    elif ids.columns:
        left_out.append(ids)
    for each in others:
        free = set(schema.names) - named.keys()
        if name := next((name for name in _spellings(each.name) if name in free), None):
            named[name] = each
        elif each.columns:
            left_out.append(each)
    return {name: named.get(name) or Kept(name, {}) for name in schema.names}, left_out


def _spellings(name: str) -> Iterator[str]:
    return ("input_" * prefixes + name for prefixes in range(100))
