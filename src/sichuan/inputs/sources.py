"""One input file as Arrow batches, with its rows counted before any is read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from sichuan.inputs.boards.arrow.batching import BATCH_BYTES, split
from sichuan.inputs.boards.arrow.forms import holds_numbers
from sichuan.inputs.boards.arrow.range_index import RangeIndex
from sichuan.inputs.boards.arrow.tables import as_table
from sichuan.inputs.boards.roles import Roles, find_name
from sichuan.inputs.boards.typed_roles import needs_records, roles_in_schema
from sichuan.inputs.boards.unused import unused_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.jobs.job import Checksum
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.ranges import Ranges, Span, overlapping
from sichuan.schemas.refusals import Refusal, Remark


class Stored(NamedTuple):
    """Consecutive rows of a file, in the columns and types that the file has."""

    first: int
    table: pa.RecordBatch
    checksums: Sequence[Checksum] = ()
    options: SolveOptions | None = None  # if they have their own, as the boards of a sweep do

    def within(self, wanted: Ranges) -> Iterator["Stored"]:
        """Each run of these rows that is wanted."""
        for start, stop in wanted & [(self.first, self.first + len(self.table))]:
            table = self.table.slice(start - self.first, stop - start)
            yield self._replace(first=start, table=table)


class Source(ABC):
    """One input file, opened: its columns, its digest and its rows."""

    file: InputFile
    digest: str
    stamp = ""
    types: dict[str, set[pa.DataType]]  # that each column has in its batches
    roles: Roles
    groups: list[Span]  # its rows, in the pieces that can be read by themselves
    swept: Sequence[str] = ()  # the columns that a sweep varies, which are always kept
    waived: Sequence[str] = ()  # the doubts that cannot arise in it
    remarks: Sequence[Remark] = ()
    sheets_of_notes: Sequence[str] = ()
    needs_records = False  # it is only a stage on the way to a `ParsedSource`
    has_named = True  # some of its levels have ids of their own, if it has that role
    has_unnamed = False  # some of its levels are to be named after it

    @property
    def rows(self) -> int:
        return self.groups[-1][1] if self.groups else 0

    @cached_property
    def field_names(self) -> list[str]:
        """The names of all the file's fields, as its author spelled them."""
        return list(self.types)

    @cached_property
    def unused(self) -> set[str]:
        """The names of the fields that nothing reads."""
        fields = dict.fromkeys(name for name in self.field_names if name not in self.swept)
        return set(unused_fields(fields, self.roles.fields, self.file.options))

    @property
    def has_numbers(self) -> bool:
        """Whether any of its boards are stored as grids of numbers."""
        return any(map(holds_numbers, self.types_of(self.roles.board)))

    @cached_property
    def profile(self) -> Profile:
        """The file's options, with a --field for each field that gives ice or a rule unasked."""
        options = self.file.options
        named = {
            role for role, name in options.names().items() if find_name(self.field_names, [name])
        }
        unasked = (f"{role}={role}" for role in self.roles.play if role not in named)
        return replace(self.file.profile, read=replace(options, field=(*options.field, *unasked)))

    def values(self, name: str) -> Iterator[pa.Array]:
        """All of one column, or the value that a folder gives it."""
        if name in self.file.partitions:
            yield pa.array([self.file.partitions[name]])
        for stored in self.read(Ranges(self.groups), [self.roles.board, name]):
            if name in stored.table.schema.names:
                yield stored.table[name]

    def has_column(self, name: str) -> bool:
        """Whether the file itself stores a column, rather than a folder standing for it."""
        first = self.read(Ranges([(0, 1)]), [self.roles.board, name])
        return any(name in stored.table.schema.names for stored in first)

    def groups_of(self, start: int, stop: int) -> range:
        """The indexes of the groups that hold these rows."""
        return overlapping(self.groups, start, stop)

    def types_of(self, name: str) -> set[pa.DataType]:
        """The types that a column has, with that of the ids that are made up."""
        types = self.types.get(name, {pa.null()})
        return types | {pa.string()} if self.has_unnamed and name == self.roles.get("id") else types

    def find_roles(self, schema: pa.Schema, is_empty: bool) -> None:
        self.types = partition_types(self.file) | {field.name: {field.type} for field in schema}
        try:
            if len(set(schema.names)) < len(schema.names):
                raise Refusal(None, "two columns have one name", "rename one")
            self.needs_records = not is_empty and needs_records(schema, self.file.options)
            if self.needs_records:
                self.roles = Roles({})
            else:
                self.roles = roles_in_schema(schema, self.file.partitions, self.file.options)
        except Refusal:
            if not is_empty:  # writers give a table without rows any columns, or none
                raise
            self.types = {}
            self.roles = Roles({"board": "board"})

    @abstractmethod
    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        """Batches that cover the wanted rows, and maybe more."""


def consecutive_spans(sizes: Iterable[int]) -> list[Span]:
    return list(pairwise(accumulate(sizes, initial=0)))


def field_names_of(sources: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(name for source in sources for name in source.field_names))


def partition_types(file: InputFile) -> dict[str, set[pa.DataType]]:
    return {key: {pa.scalar(value).type} for key, value in file.partitions.items()}


class TableSource(Source):
    """A table that is already in memory, or just its boards."""

    def __init__(self, table: Any, profile: Profile) -> None:
        self.file = InputFile("table", shown="the table", root="", name="table", profile=profile)
        self.digest = ""
        try:
            table = as_table(table, profile.read)
        except (TypeError, ValueError, pa.ArrowException) as error:
            raise InputError(
                f"the table cannot be read as Arrow data ({cause_of(error)}); "
                "pass a list or an array of boards, or a table whose columns each hold one type"
            ) from None
        if index := RangeIndex.of(table.schema, len(table)):
            table = index.added_to(table, 0)
        self.find_roles(table.schema, is_empty=False)
        self._table = table
        self.groups = [(0, len(table))]

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        table = self._table.select([name for name in columns if name in self.types])
        for row, stop in wanted:
            # Slices cost no memory, so large ones spread the fixed cost of a batch.
            for whole in table.slice(row, stop - row).to_batches():
                for batch, _ in split(whole, 4 * BATCH_BYTES):
                    yield Stored(row, batch)
                    row += len(batch)
