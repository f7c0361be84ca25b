"""A file that a reader goes through, as Arrow batches in the spool.

Levels come as columns, which stay as they are, or as records, which become columns here. Either way
each role gets a column of a fixed name, whatever each level calls its field.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from operator import length_hint
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.batching import BATCH_BYTES, BATCH_ROWS
from sichuan.inputs.boards.arrow.boards import columns_of
from sichuan.inputs.boards.arrow.kept_columns import column_of, records_in
from sichuan.inputs.boards.cells import PLAIN_ROWS
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.roles import (
    ASK_INIT,
    Roles,
    board_among,
    find_name,
    find_roles,
    no_column,
)
from sichuan.inputs.boards.typed_roles import needs_records
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Columns, Items, Notes, Reader, Record
from sichuan.inputs.levels import CARRIED, Level, level_of
from sichuan.inputs.sources import Source, partition_types
from sichuan.inputs.spool import UNNAMED, Spool, SpooledSource
from sichuan.schemas.chunks import HEIGHT, WIDTH
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.refusals import Refusal, Remark

_MOST_REMARKS = 5
_BATCH_LEVELS = BATCH_ROWS // 4
_BATCH_CHARACTERS = BATCH_BYTES // 4
_PLAIN_TYPES = (pa.int64(), pa.string(), pa.bool_(), pa.null())
_OF_THE_FILE = ("bad_record", "size_mismatch")  # if every level has one of these, a flag is missing


class ParsedSource(SpooledSource):
    """It raises the reader's `Refusal`. If `keep` is None, it holds on to every level."""

    def __init__(
        self,
        file: InputFile,
        read: Reader,
        keep: Sequence[str] | None,
        spool: Spool,
        stage: Source | None = None,
    ) -> None:
        super().__init__(file, spool, stage)
        self.levels: list[Level] = []
        self.remarks: list[Remark] = []
        self.sheets_of_notes: list[str] = []
        self.roles = Roles({"board": "board", "id": UNNAMED, "height": HEIGHT, "width": WIDTH})
        self.types = partition_types(file)
        self._keep = keep
        self._folder_fields = file.partitions
        self._field_names = dict.fromkeys(self._folder_fields)
        self._unused: set[str] = set()
        self._last_roles: Roles | None = None
        self._first: Level | None = None
        self._seen: set[str] = set()  # the roles that any level has, and "sound"
        self._rows_so_far = 0
        self.fill(self._batches(read(file)))
        self._refuse_what_all_levels_lack()

    @classmethod
    def of_columns(cls, stage: Source, keep: Sequence[str] | None, spool: Spool) -> Self:
        def read(_: InputFile) -> Items:
            batches = stage.read(Ranges(stage.groups), list(stage.types))
            return (Columns(stored.table) for stored in batches)

        return cls(stage.file, read, keep, spool, stage)

    @property
    def field_names(self) -> list[str]:
        return list(self._field_names)

    @property
    def unused(self) -> set[str]:
        return self._unused

    def _batches(self, items: Items) -> Iterator[pa.RecordBatch]:
        for kind, run in itertools.groupby(self._without_remarks(items), type):
            if kind is Record:
                yield from map(self._batch, _batched(map(self._level, run)))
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

    def _from_columns(self, columns: Columns) -> Iterator[pa.RecordBatch]:
        table, first_line, records, _ = columns
        if whole := self._as_they_are(columns):
            yield from (whole[at : at + BATCH_ROWS] for at in range(0, len(whole), BATCH_ROWS))
        elif records:
            yield from map(self._batch, _batched(map(self._level, records())))
        else:
            for start in range(0, len(table), _BATCH_LEVELS):
                piece = table.slice(start, _BATCH_LEVELS)
                yield self._through_records(piece, first_line and first_line + start)

    def _as_they_are(self, columns: Columns) -> pa.RecordBatch | None:
        """None unless these columns give the rows that their records would."""
        table, first_line, records, names = columns
        options = self.file.options
        if self._keep is None or self._folder_fields or needs_records(table.schema, options):
            return None
        (first,) = records_in(table.slice(0, 1))
        if not (board := board_among(first, options, None)):
            return None
        roles = find_roles(first, board, options)
        if records:
            # Only the records can tell whether a flag fits no level at all.
            lacks_id = options.id_column and not roles.get("id")
            is_sound = not (lacks_id or level_of(Record(1, first), {}, options).board.defect)
            if not (is_sound and self._are_as_typed(table, roles)):
                return None
        batch = self._renamed(table, roles)
        if names:
            batch = batch.append_column(UNNAMED, names)
        is_text = first_line or records
        return _with_rows(batch, options) if is_text and "board" in self._keep else batch

    def _are_as_typed(self, table: pa.RecordBatch, roles: Roles) -> bool:
        """Whether the columns in use hold plain values, and every level has those of the roles."""
        values = [name for role, name in roles.fields.items() if role not in ("board", "solution")]
        kept = [name for name in self._kept_names(table.schema.names) if name != "board"]
        are_plain = all(table[name].type in _PLAIN_TYPES for name in (*values, *kept))
        return are_plain and not any(table[name].null_count for name in values)

    def _renamed(self, table: pa.RecordBatch, roles: Roles) -> pa.RecordBatch:
        self._seen |= {"sound", *roles.fields}
        self._field_names |= dict.fromkeys(table.schema.names)
        self._unused.update(set(table.schema.names) - {*roles.fields.values(), ""})
        self.roles.may_be_pixels |= roles.may_be_pixels
        columns = {name: table[name] for name in self._kept_names(table.schema.names)}
        for role in roles.fields.keys() & {*self.roles.fields, *CARRIED}:
            columns[self._column_for(role)] = table[roles.fields[role]]
        if UNNAMED in columns and columns[UNNAMED].type == pa.string():  # an empty text is no id
            columns[UNNAMED] = pc.if_else(pc.equal(columns[UNNAMED], ""), None, columns[UNNAMED])
        return pa.record_batch(columns)

    def _through_records(self, table: pa.RecordBatch, first_line: int | None) -> pa.RecordBatch:
        """The columns that are kept, and the id, stay of their own types."""
        rows = (f"row {number}" for number in itertools.count(self._rows_so_far + 1))
        places = itertools.count(first_line) if first_line else rows
        self._rows_so_far += len(table)
        levels = list(map(self._level, map(Record, places, records_in(table))))
        batch = self._batch(levels)
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        kept = {
            name: table[name] for name in self._kept_names(table.schema.names) if name != "board"
        }
        if not first_line and (name := levels[0].roles.get("id")) in table.schema.names:
            kept[UNNAMED] = table[name]
        return pa.record_batch(columns | kept)

    def _level(self, record: Record) -> Level:
        file = self.file
        if record.is_bare and file.is_beside_parquet and not file.matches(file.options.include):
            problem = "a bare board stands beside Parquet, where it may be something else"
            raise Refusal(record.place, problem, "read it with --include if it is a level")
        level = level_of(record, self._folder_fields, file.options)
        self._first = self._first or level
        defect = level.board.defect
        if not (defect and defect.error in _OF_THE_FILE):
            self._seen.add("sound")
        if self._keep is None or level.roles is not self._last_roles:
            self._last_roles = level.roles  # which levels of the same fields share
            self._seen.update(level.roles.fields)
            self._field_names |= dict.fromkeys(level.fields)
            self.roles.may_be_pixels |= level.roles.may_be_pixels
            self._unused.update(level.unused)
        if self._keep is None:
            self.levels.append(level)
        return level

    def _batch(self, levels: list[Level]) -> pa.RecordBatch:
        names = dict.fromkeys(itertools.chain.from_iterable(each.fields for each in levels))
        columns = {
            name: column_of([level.fields.get(name) for level in levels])
            for name in self._kept_names(list(names))
        }
        for role in dict.fromkeys(role for level in levels for role in level.carried):
            columns[self._column_for(role)] = column_of([each.carried.get(role) for each in levels])
        columns[UNNAMED] = column_of([level.id for level in levels])
        columns[HEIGHT] = pa.array([level.height for level in levels], pa.int32())
        columns[WIDTH] = pa.array([level.width for level in levels], pa.int32())
        return pa.record_batch(columns | columns_of([level.board for level in levels], "board"))

    def _kept_names(self, names: list[str]) -> Iterator[str]:
        return filter(None, (find_name(names, [wanted]) for wanted in self._keep or ()))

    def _column_for(self, role: str) -> str:
        return self.roles.fields.setdefault(role, f"\0{role} field")

    def _refuse_what_all_levels_lack(self) -> None:
        """Such a file is not what it was taken for, or needs a flag."""
        if not (first := self._first):
            return
        options = self.file.options
        if "sound" not in self._seen and (defect := first.board.defect):
            raise Refusal(first.place, defect.problem, f"{defect.advice}; {ASK_INIT}")
        has_size = options.size or first.height or self._seen & {"size", "height", "width"}
        if "board" not in self._seen and (options.board_column or not has_size):
            raise no_column("board", options.board_column, first.fields, first.place)
        if options.id_column and "id" not in self._seen and len(first.fields) > 1:
            raise no_column("id", options.id_column, first.fields, first.place)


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


def _batched(levels: Iterator[Level]) -> Iterator[list[Level]]:
    while batch := list(_up_to_a_batch(levels)):
        yield batch


def _up_to_a_batch(levels: Iterable[Level]) -> Iterator[Level]:
    size = 0
    for level in itertools.islice(levels, _BATCH_LEVELS):
        yield level
        rows = level.board.rows or ()
        size += sum(map(len, rows)) + sum(map(length_hint, level.fields.values()))
        if size > _BATCH_CHARACTERS:
            return
