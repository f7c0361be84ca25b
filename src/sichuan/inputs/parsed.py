"""A file that a reader goes through, as Arrow batches in the spool.

Levels come as columns, which stay as they are, or as records, which become columns here. Either way
each role gets a column of a fixed name, whatever each level calls its field.
"""

import itertools
from collections.abc import Iterator, Sequence
from operator import length_hint
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.batching import BATCH_BYTES, BATCH_ROWS
from sichuan.inputs.boards.arrow.boards import columns_of
from sichuan.inputs.boards.arrow.kept_columns import column_of, records_in
from sichuan.inputs.boards.cells import PLAIN_ROWS
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.roles import ASK_INIT, SIDES, Roles, board_among, find_name, no_column
from sichuan.inputs.boards.typed_roles import needs_records
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Columns, Items, Notes, Reader, Record
from sichuan.inputs.levels import CARRIED, Level, level_of
from sichuan.inputs.sources import Source, Stored, partition_types
from sichuan.inputs.spool import UNNAMED, Spool, SpooledSource
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.refusals import Refusal, Remark

_MOST_REMARKS = 5
_BATCH_LEVELS = BATCH_ROWS // 8
_BATCH_CHARACTERS = BATCH_BYTES // 4
_PLAIN_TYPES = (pa.int64(), pa.string(), pa.bool_(), pa.null())
_OF_THE_FILE = ("bad_record", "size_mismatch")  # if every level has one of these, a flag is missing


class ParsedSource(SpooledSource):
    """It raises the reader's `Refusal`. If `keep` is None, it holds on to every level."""

    def __init__(
        self, file: InputFile, origin: Reader | Source, keep: Sequence[str] | None, spool: Spool
    ) -> None:
        """`origin` is the file's reader, or its typed columns if those must become records."""
        super().__init__(file, spool, origin if isinstance(origin, Source) else None)
        self.levels: list[Level] = []
        self.remarks: list[Remark] = []
        self.sheets_of_notes: list[str] = []
        self.roles = Roles({"board": "board", "id": UNNAMED})
        self.types = partition_types(file)
        self.unused = set()
        self._keep = keep
        self._folder_fields = file.partitions
        self._field_names = dict.fromkeys(self._folder_fields)
        self._last_roles: Roles | None = None
        self._first: Level | None = None
        self._seen: set[str] = set()  # the roles that any level has, and "sound"
        if isinstance(origin, Source):
            self.fill(map(self._assembled, _pieces_of(origin)))
        else:
            self.fill(self._from_items(origin(file)))
        self.field_names = list(self._field_names)
        if self._first and (refusal := self._what_all_levels_lack(self._first)):
            raise refusal

    def _from_items(self, items: Items) -> Iterator[pa.RecordBatch]:
        for kind, run in itertools.groupby(self._without_remarks(items), type):
            if kind is Record:
                yield from self._from_records(run)
            else:
                yield from (batch for columns in run for batch in self._from_columns(columns))

    def _without_remarks(self, items: Items) -> Iterator[Any]:
        for item in items:
            if isinstance(item, Notes):
                self.sheets_of_notes.append(item.sheet)
            elif not isinstance(item, Remark):
                yield item
            elif len(self.remarks) < _MOST_REMARKS:
                self.remarks.append(item)

    def _from_records(self, records: Iterator[Record]) -> Iterator[pa.RecordBatch]:
        levels = map(self._level, records)
        while some := list(_up_to_a_batch(levels)):
            yield pa.record_batch(self._columns_of(some))

    def _from_columns(self, columns: Columns) -> Iterator[pa.RecordBatch]:
        if whole := self._as_they_are(columns):
            return (whole[at : at + BATCH_ROWS] for at in range(0, len(whole), BATCH_ROWS))
        return self._from_records(columns.records())

    def _as_they_are(self, columns: Columns) -> pa.RecordBatch | None:
        """None unless these columns give the rows that their records would."""
        table = columns.table
        options = self.file.options
        if self._keep is None or self._folder_fields or needs_records(table.schema, options):
            return None
        (fields,) = records_in(table.slice(0, 1))
        if not (board := board_among(fields, options, None)):
            return None
        first = level_of(Record(1, fields, board_field=board), {}, options)
        if not self._are_as_typed(table, first.roles):
            return None
        self._note(first)
        if self._what_all_levels_lack(first):  # only the records can tell if any level has it
            return None
        self._first = self._first or first
        batch = self._renamed(table, first.roles)
        if columns.names:
            batch = batch.append_column(UNNAMED, columns.names)
        return _with_rows(batch, options) if "board" in self._keep else batch

    def _are_as_typed(self, table: pa.RecordBatch, roles: Roles) -> bool:
        """Whether the columns in use hold plain values, and every level has those of the roles."""
        values = [name for role, name in roles.fields.items() if role not in ("board", "solution")]
        are_plain = all(table[name].type in _PLAIN_TYPES for name in (*values, *self._kept(table)))
        return are_plain and not any(table[name].null_count for name in values)

    def _renamed(self, table: pa.RecordBatch, roles: Roles) -> pa.RecordBatch:
        columns = self._kept(table)
        for role in roles.fields.keys() & {"board", *CARRIED}:
            columns[self._column_for(role)] = table[roles.fields[role]]
        if UNNAMED in columns and columns[UNNAMED].type == pa.string():  # an empty text is no id
            columns[UNNAMED] = pc.if_else(pc.equal(columns[UNNAMED], ""), None, columns[UNNAMED])
        return pa.record_batch(columns)

    def _assembled(self, stored: Stored) -> pa.RecordBatch:
        """The columns that are kept, and the id, stay of their own types."""
        table = stored.table
        levels = list(map(self._level, numbered_records(stored)))
        columns = self._columns_of(levels) | self._kept(table)
        if (name := levels[0].roles.get("id")) in table.schema.names:
            columns[UNNAMED] = table[name]
        return pa.record_batch(columns)

    def _level(self, record: Record) -> Level:
        file = self.file
        if record.is_bare and file.is_beside_parquet and not file.matches(file.options.include):
            problem = "a bare board stands beside Parquet, where it may be something else"
            raise Refusal(record.place, problem, "read it with --include if it is a level")
        level = level_of(record, self._folder_fields, file.options)
        self._first = self._first or level
        self._note(level)
        if self._keep is None:
            self.levels.append(level)
        return level

    def _note(self, level: Level) -> None:
        """Add what a level has to what is known of the whole file."""
        defect = level.board.defect
        if not (defect and defect.error in _OF_THE_FILE):
            self._seen.add("sound")
        if self._keep is None or level.roles is not self._last_roles:
            self._last_roles = level.roles  # which levels of the same fields share
            self._seen.update(level.roles.fields)
            self._field_names |= dict.fromkeys(level.fields)
            self.roles.may_be_pixels |= level.roles.may_be_pixels
            self.unused.update(level.unused)

    def _columns_of(self, levels: list[Level]) -> dict[str, pa.Array]:
        names = dict.fromkeys(itertools.chain.from_iterable(each.fields for each in levels))
        columns = {
            name: column_of([level.fields.get(name) for level in levels])
            for name in self._kept_names(list(names))
        }
        for role in dict.fromkeys(itertools.chain.from_iterable(each.values for each in levels)):
            columns[self._column_for(role)] = column_of([each.values.get(role) for each in levels])
        return columns | columns_of([level.board for level in levels], "board")

    def _kept(self, table: pa.RecordBatch) -> dict[str, pa.Array]:
        names = self._kept_names(table.schema.names)
        return {name: table[name] for name in names if name != "board"}

    def _kept_names(self, names: list[str]) -> Iterator[str]:
        return filter(None, (find_name(names, [wanted]) for wanted in self._keep or ()))

    def _column_for(self, role: str) -> str:
        return self.roles.fields.setdefault(role, f"\0{role} field")

    def _what_all_levels_lack(self, first: Level) -> Refusal | None:
        """Such a file is not what it was taken for, or needs a flag."""
        options = self.file.options
        if "sound" not in self._seen and (defect := first.board.defect):
            return Refusal(first.place, defect.problem, f"{defect.advice}; {ASK_INIT}")
        has_size = options.size or first.values["height"] or self._seen & {"size", *SIDES}
        if "board" not in self._seen and (options.board_column or not has_size):
            return no_column("board", options.board_column, first.fields, first.place)
        if options.id_column and "id" not in self._seen and len(first.fields) > 1:
            return no_column("id", options.id_column, first.fields, first.place)
        return None


def _with_rows(batch: pa.RecordBatch, options: ReadOptions) -> pa.RecordBatch | None:
    """A board of a text file is kept as a list of rows. None unless each is simply that."""
    boards = batch["board"]
    if boards.type not in (pa.string(), pa.list_(pa.string())) or legend_of(options).punctuation:
        return None
    joined = boards if boards.type == pa.string() else pc.binary_join(boards, "/")
    are_plain = pc.match_substring_regex(joined, f"^{PLAIN_ROWS.pattern}$")
    rows = pc.split_pattern(joined, "/")
    if not pc.all(are_plain, skip_nulls=False).as_py() or (joined is not boards and rows != boards):
        return None
    return batch.set_column(batch.schema.get_field_index("board"), "board", rows)


def numbered_records(stored: Stored) -> Iterator[Record]:
    places = (f"row {number}" for number in itertools.count(stored.first + 1))
    return map(Record, places, records_in(stored.table))


def _pieces_of(source: Source) -> Iterator[Stored]:
    for stored in source.read(Ranges(source.groups), list(source.types)):
        for start in range(0, len(stored.table), _BATCH_LEVELS):
            yield Stored(stored.first + start, stored.table.slice(start, _BATCH_LEVELS))


def _up_to_a_batch(levels: Iterator[Level]) -> Iterator[Level]:
    size = 0
    for level in itertools.islice(levels, _BATCH_LEVELS):
        yield level
        rows = level.board.rows or ()
        size += sum(map(len, rows)) + sum(map(length_hint, level.fields.values()))
        if size > _BATCH_CHARACTERS:
            return
