"""An importer's records as Arrow. Their roles and cells are settled here, for every format."""

import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.batching import BATCH_BYTES, BATCH_ROWS
from sichuan.inputs.boards.arrow.boards import board_column_of, defects_of
from sichuan.inputs.boards.arrow.kept_columns import column_of
from sichuan.inputs.boards.assembly import assemble
from sichuan.inputs.boards.cells import TOO_LARGE, Parsed
from sichuan.inputs.boards.expressions import computed_fields, expressions_of
from sichuan.inputs.boards.roles import ASK_INIT, Roles, find_name, find_roles, no_column
from sichuan.inputs.boards.values import BadValue, as_number
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Importer, Items, Record, RecordBlock, unreadable
from sichuan.inputs.formats.sheets.blocks import checked_sides, first_widths, joined_boards
from sichuan.inputs.formats.sizes import may_hold_a_board, stated_sides
from sichuan.inputs.sources import Source, partition_types
from sichuan.inputs.spool import UNNAMED, Spool, SpooledSource
from sichuan.schemas.chunks import DEFECT, HEIGHT, WIDTH
from sichuan.schemas.columns import as_text
from sichuan.schemas.diagnostics import Diagnostic
from sichuan.schemas.options import OBSTACLE_ROLES, PLAY_ROLES

PLACE = "\0place"
RECORD = "\0record"  # kept on request: a level's roles and all its fields, as JSON
_MOST_ALIKE = 5  # diagnostics of one code that are kept for a file
_BATCH_LEVELS = BATCH_ROWS // 4
_BATCH_CHARACTERS = BATCH_BYTES // 4


class _Level(NamedTuple):
    """A record, with its roles found and its board read."""

    record: Record
    roles: Roles
    id: Any
    height: int | None
    width: int | None
    board: Parsed
    ice: Any = None  # as a grid

    def value(self, role: str) -> Any:
        if role == "ice":
            return self.ice
        name = self.roles.get(role)
        return None if name is None else self.record.fields.get(name)

    @property
    def is_of_another_size(self) -> bool:
        rows = self.board.rows
        if not rows:
            return False
        return self.height not in (None, len(rows)) or self.width not in (None, len(rows[0]))


_Levels: TypeAlias = _Level | pa.RecordBatch


class ImportedSource(SpooledSource):
    """A file that an importer has read. It raises the importer's `Refusal`."""

    is_parsed = True

    def __init__(
        self,
        file: InputFile,
        read: Importer,
        keep: Sequence[str],
        spool: Spool,
        stage: Source | None = None,
    ) -> None:
        super().__init__(file, spool, stage)
        self._expressions = expressions_of(file.options)
        self._ignores_sizes = {"height=", "width="} <= set(file.options.field)
        self.diagnostics: list[Diagnostic] = []
        self.roles = Roles({"board": "board", "id": UNNAMED, "height": HEIGHT, "width": WIDTH})
        self.types = partition_types(file)
        self._keep = keep
        self._field_names = dict.fromkeys(file.partitions)
        self._roles_of = functools.lru_cache(256)(
            functools.partial(find_roles, options=file.options)
        )
        levels = self._checked(self._levels(read(file)))
        self.fill(self._batches(levels))

    @property
    def field_names(self) -> list[str]:
        return list(self._field_names)

    def _note(self, diagnostic: Diagnostic) -> None:
        alike = sum(1 for earlier in self.diagnostics if earlier.code == diagnostic.code)
        if alike < _MOST_ALIKE or diagnostic.code == "no_levels":
            self.diagnostics.append(diagnostic)

    def _levels(self, items: Items) -> Iterator[_Levels]:
        """A block of plain levels comes as a finished batch."""
        # A folder's `gravity=left` is a field of all its levels.
        of_folders = find_roles(self.file.partitions, None, self.file.options).play.values()
        shared = {name: self.file.partitions[name] for name in of_folders}
        for item in items:
            if isinstance(item, Diagnostic):
                self._note(item)
            elif isinstance(item, Record):
                yield self._level(item, shared)
            elif not shared and (batch := self._plain_batch(item)):
                yield batch
            else:
                yield from (self._level(record, shared) for record in item.records)

    def _level(self, record: Record, shared: dict[str, Any]) -> _Level:
        fields = record.fields
        if shared:
            fields |= {name: v for name, v in shared.items() if not find_name(fields, [name])}
        self._compute_fields(record)
        roles = self._roles_of(tuple(fields), record.board_field)
        by_role = roles.values_in(fields)
        sides = (None if self._ignores_sizes else record.size) or stated_sides(by_role)
        level_id = by_role.get("id")
        if level_id in (None, ""):
            level_id = record.name
        if not record.defect:
            options = self.file.options
            is_layout = record.board_field is None and not may_hold_a_board(fields, options)
            try:
                rows, ice = assemble(by_role, sides, options, is_layout)
                return _Level(record, roles, level_id, *sides, Parsed(rows), ice)
            except BadValue as error:
                record.defect = error.defect
        return _Level(record, roles, level_id, *sides, Parsed(None, record.defect))

    def _compute_fields(self, record: Record) -> None:
        if not self._expressions:
            return
        try:
            record.fields |= computed_fields(record.fields, self._expressions)
        except BadValue as error:
            record.defect = record.defect or error.defect

    def _checked(self, levels: Iterator[_Levels]) -> Iterator[_Levels]:
        """Pass the levels on, and refuse at the end what is wrong with every one of them."""
        first = None
        any_is_read = any_has_id = any_is_odd = False
        for level in levels:
            yield level
            if not isinstance(level, _Level):
                any_is_read = True
                continue
            first = first or level
            any_is_read |= level.board.defect in (None, TOO_LARGE)
            any_has_id |= "id" in level.roles.fields
            if not any_is_odd and level.is_of_another_size:
                any_is_odd = True
                self._suspect_the_size(level)
        if first and not any_is_read:
            self._refuse_defect(first)
        if first and not any_has_id:
            self._refuse_missing_id(first.record)

    def _refuse_defect(self, level: _Level) -> None:
        """A file of which no record can be read is not what it was taken for, or needs a flag."""
        if defect := level.board.defect:
            raise unreadable(level.record.place, defect.problem, f"{defect.advice}; {ASK_INIT}")

    def _refuse_missing_id(self, record: Record) -> None:
        """A bare board has no other field, so --id-column is not meant for it."""
        wanted = self.file.options.id_column
        if wanted and len(record.fields) > 1:
            raise no_column("id", wanted, record.fields, record.place)

    def _suspect_the_size(self, level: _Level) -> None:
        """A record that has other numbers may give its size in those, and pixels in these."""
        others = level.record.fields.keys() - level.roles.fields.values()
        if sum(1 for name in others if as_number(level.record.fields[name])) >= 2:
            problem = "the board is not of its stated size"
            advice = f"if other fields give that, {ASK_INIT}"
            self._note(Diagnostic(level.record.place, "odd_size", problem, advice))

    def _batches(self, levels: Iterator[_Levels]) -> Iterator[pa.RecordBatch]:
        for kind, run in itertools.groupby(levels, type):
            if kind is _Level:
                yield from map(self._batch, _batched(run))
                continue
            for batch in cast(Iterator[pa.RecordBatch], run):
                yield from (batch.slice(at, BATCH_ROWS) for at in range(0, len(batch), BATCH_ROWS))

    def _plain_batch(self, block: RecordBlock) -> pa.RecordBatch | None:
        """What `_batch` would make of these levels, if all are plain and of their stated size."""
        roles = self._roles_of(tuple(block.fields), block.board_field)
        named = roles.fields.items()
        by_role = {role: block.fields[name] for role, name in named if name in block.fields}
        if RECORD in self._keep or "board" not in by_role or self._expressions:
            return None
        if not by_role.keys().isdisjoint(("size", *OBSTACLE_ROLES)):
            return None
        if not (boards := joined_boards(by_role["board"], self.file.options)):
            return None
        heights = checked_sides(by_role.get("height"), boards.value_lengths())
        widths = checked_sides(by_role.get("width"), first_widths(boards))
        if heights is None or widths is None:
            return None
        columns = {name: block.fields[name] for name in self._kept_names(list(block.fields))}
        for role in by_role.keys() & PLAY_ROLES:
            columns[self._column_for(role)] = by_role[role]
        return pa.record_batch(
            columns
            | {"board": boards, UNNAMED: _ids(by_role.get("id"), len(boards))}
            | {HEIGHT: heights, WIDTH: widths, DEFECT: pa.nulls(len(boards), pa.string())}
        )

    def _batch(self, levels: list[_Level]) -> pa.RecordBatch:
        records = [level.record for level in levels]
        names = dict.fromkeys(name for record in records for name in record.fields)
        self._field_names |= names
        columns = self._kept_columns(records, list(names)) | self._play_columns(levels)
        if RECORD in self._keep:
            columns[PLACE] = column_of([record.place for record in records])
            columns[RECORD] = pa.array(map(_as_json, levels), pa.string())
        return pa.record_batch(columns | _board_columns(levels))

    def _kept_columns(self, records: list[Record], names: list[str]) -> dict[str, pa.Array]:
        kept = self._kept_names(names)
        return {name: column_of([record.fields.get(name) for record in records]) for name in kept}

    def _kept_names(self, names: list[str]) -> Iterator[str]:
        return filter(None, (find_name(names, [wanted]) for wanted in self._keep))

    def _play_columns(self, levels: list[_Level]) -> dict[str, pa.Array]:
        """A column for ice and for each rule that occurs, whatever each level calls its field."""
        columns = {}
        occurring = {role for level in levels for role in level.roles.fields}
        for role in occurring.intersection(PLAY_ROLES):
            columns[self._column_for(role)] = column_of([level.value(role) for level in levels])
        return columns

    def _column_for(self, role: str) -> str:
        return self.roles.fields.setdefault(role, f"\0{role} field")


def _ids(texts: pa.Array | None, count: int) -> pa.Array:
    """An empty text is no id."""
    if texts is None:
        return pa.nulls(count)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _board_columns(levels: list[_Level]) -> dict[str, pa.Array]:
    return {
        "board": board_column_of([level.board.rows for level in levels], pa.list_(pa.string())),
        UNNAMED: column_of([level.id for level in levels]),
        HEIGHT: pa.array([level.height for level in levels], pa.int32()),
        WIDTH: pa.array([level.width for level in levels], pa.int32()),
        DEFECT: defects_of([level.board for level in levels]),
    }


def _as_json(level: _Level) -> str:
    return json.dumps([level.roles.fields, level.record.fields], default=as_text)


def _batched(levels: Iterator[_Level]) -> Iterator[list[_Level]]:
    while batch := list(_up_to_a_batch(levels)):
        yield batch


def _up_to_a_batch(levels: Iterator[_Level]) -> Iterator[_Level]:
    size = 0
    for level in itertools.islice(levels, _BATCH_LEVELS):
        yield level
        rows = level.board.rows or ()
        size += sum(map(len, rows)) + len(rows)
        size += sum(len(value) for value in level.record.fields.values() if isinstance(value, str))
        if size > _BATCH_CHARACTERS:
            return
