"""Reading a level pack whole, and solving each level under its own rules."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.inputs.boards.arrow.kept_columns import as_unicode
from sichuan.inputs.boards.roles import Roles
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.decoder import Decoder
from sichuan.inputs.field_checks import require_fields_to_agree, require_named_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.adapter import through_adapters
from sichuan.inputs.opening import InputFiles, open_source
from sichuan.inputs.parsed import ParsedSource
from sichuan.inputs.sources import Source, Stored, TableSource
from sichuan.inputs.spool import Spool
from sichuan.report.words import first_few
from sichuan.schemas.board import Rows, split_rows
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, ICE, NAMES, WIDTH, Batch
from sichuan.schemas.columns import decoded, plain_values, python_values
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import Profile, ProfileByPath
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import Reading
from sichuan.schemas.refusals import Place, Refusal
from sichuan.schemas.results import Defect, Result
from sichuan.worker.threads import solve_in_memory

_MOST_IDS_NAMED = 8


class Pack:
    """The levels of some files. They are read and solved as a job's boards are."""

    def __init__(self, sources: list[Source], reading: Reading | None = None) -> None:
        require_named_fields(sources)
        for source in sources:
            require_fields_to_agree(source)
        self._dataset = Dataset(sources, bare=True)
        self.reading = reading or Reading()
        self.files = [source.file for source in sources]
        self.levels = _levels_in(sources, self._dataset)

    def solve(self, start: int = 0, stop: int | None = None) -> list[CheckedLevel]:
        levels = self.levels[start:stop]
        batches = solve_in_memory(self._dataset, Ranges([(start, start + len(levels))]))
        rows = (row for solved in batches for row in solved.table.to_pylist())
        return [with_result(level, row) for level, row in zip(levels, rows, strict=True)]

    def pick(self, wanted: str | None, source: str) -> int:
        """The index of the level that has an id, or of the only one."""
        levels = self.levels
        found = [index for index, level in enumerate(levels) if wanted in (None, level.name)]
        if len(found) == 1:
            return found[0]
        names = first_few([repr(level.name) for level in levels], _MOST_IDS_NAMED)
        if wanted is None:
            raise UsageError(
                f"{source}: it holds {len(levels):,} levels; pick one of {names} with --id"
            )
        if found:
            places = " and ".join(levels[index].where for index in found[:2])
            raise InputError(f"{places} are both called {wanted!r}; rename one")
        raise InputError(f"{source}: no level is called {wanted!r}; the ids are {names}")


def with_result(level: PackLevel, row: dict[str, Any]) -> CheckedLevel:
    """A level and its result row as one."""
    facts: dict[str, Any] = vars(level) | {"defect": _defect(row[DEFECT])}
    return CheckedLevel(
        **facts,
        result=Result._from_row(row),
        is_refused=level.defect is not None,
        rules_text=row.get("rules"),
    )


def _defect(stored: str | None) -> Defect | None:
    return Defect.from_json(stored) if stored else None


def read_pack(inputs: Sequence[str], profile_for: ProfileByPath) -> Pack:
    return _pack_of(InputFiles(inputs, profile_for, keep=None))


def read_pack_to_check(inputs: Sequence[str], profile_for: ProfileByPath) -> Pack:
    """Its results will have `board_hash`, by which duplicates are found."""

    @functools.cache
    def with_hash(profile: Profile) -> Profile:
        return replace(profile, solve=replace(profile.solve, hash=True))

    return read_pack(inputs, lambda path: with_hash(profile_for(path)))


def _pack_of(found: InputFiles) -> Pack:
    sources = found.open_all()
    for source in sources:
        if source.file.is_named and not source.rows:
            raise InputError(f"{source.file.shown}: it holds no levels; check the input")
    if not any(source.rows for source in sources):
        raise found.nothing_found()
    return Pack(sources, found.reading())


def read_again(file: InputFile) -> list[PackLevel]:
    """The levels of a file that has just been written. None at all if it cannot be read."""
    try:
        (adapted,) = through_adapters([file])
        sources = [open_source(adapted, None, Spool())]
        return _levels_in(sources, Dataset(sources, bare=True))
    except (Refusal, InputError):
        return []


def read_shape(name: str, profile_for: ProfileByPath) -> Pack:
    """The file of `generate --layout`.

    An --adapter may be meant only for writing. So if it finds nothing in a file of a built-in
    format, the file is read again without it.
    """
    found = InputFiles([name], profile_for, keep=None)
    if not any(file.records == [] and file.format_by_name for file in found.files):
        return _pack_of(found)

    def unadapted(path: Path) -> Profile:
        profile = profile_for(path)
        return replace(profile, read=replace(profile.read, adapter=None))

    return read_pack([name], unadapted)


def typed_pack(board: Any, profile: Profile) -> Pack:
    """One board that was typed on the command line, or in a program."""
    board = os.fsencode(board) if isinstance(board, str) else board
    options = replace(profile.read, board_column=None, id_column=None, field=(), value=())
    return Pack([TableSource({"board": [board]}, replace(profile, read=options))])


def rows_of(boards: pa.Array) -> Iterator[Rows]:
    """Each board of a column as a list of rows. A null row becomes an empty one."""
    for board in map(decoded, boards.to_pylist()):
        if board is None:
            yield None
        elif isinstance(board, str):
            yield split_rows(board)
        elif any(isinstance(row, list) for row in board):
            yield [row or [] for row in board]
        else:
            yield [row or "" for row in board]


def values_or_nulls(table: pa.RecordBatch, name: str) -> list[Any]:
    """The values of a column that may be absent."""
    return table[name].to_pylist() if name in table.schema.names else [None] * len(table)


def _levels_in(sources: Sequence[Source], dataset: Dataset) -> list[PackLevel]:
    return [
        level
        for index, source in enumerate(sources)
        if source.rows
        for level in _levels_of(source, dataset.decoder(index), dataset.schema)
    ]


def _levels_of(source: Source, decoder: Decoder, schema: pa.Schema) -> Iterator[PackLevel]:
    columns = dict.fromkeys([*decoder.stored_columns, *source.types])
    for stored in source.read(Ranges(source.groups), list(columns)):
        boards = _boards(decoder.decode(stored, schema))
        records = _records(source, decoder, stored)
        for row, (board, record) in enumerate(zip(boards, records, strict=True), stored.first):
            name = record.pop("id")
            yield PackLevel(
                file=source.file.shown,
                source=source.file.name,
                source_row=row,
                id=decoder.default_id(row) if name is None else name,
                is_named=name is not None,
                profile=source.profile,
                **board,
                **record,
            )


def _boards(batch: Batch) -> Iterator[dict[str, Any]]:
    """What the core is told of each level."""
    table = batch.table
    ice = values_or_nulls(table, ICE)
    heights = values_or_nulls(table, HEIGHT)
    widths = values_or_nulls(table, WIDTH)
    defects = values_or_nulls(table, DEFECT)
    names = values_or_nulls(table, NAMES)
    for index, rows in enumerate(rows_of(table[BOARD])):
        yield {
            "rows": rows,
            "ice": decoded(ice[index]) or None,
            "size": (heights[index], widths[index]),
            "rules": batch.rules_of(index),
            "defect": _defect(defects[index]),
            "names": names[index] or (),
        }


def _records(source: Source, decoder: Decoder, stored: Stored) -> Iterator[dict[str, Any]]:
    """Each level as its file has it."""
    table = stored.table
    ids = plain_values(as_unicode(decoder.column(table, source.roles.get("id"))))
    typed_rows = rows_of(decoder.boards(table)[0][BOARD])
    records: Iterator[tuple[Place, Roles, dict[str, Any]]]
    if isinstance(source, ParsedSource):
        levels = source.levels[stored.first : stored.first + len(table)]
        records = ((level.place, level.roles, level.fields) for level in levels)
    else:
        numbered = enumerate(_fields_of(source, table), stored.first + 1)
        records = ((f"row {number}", source.roles, fields) for number, fields in numbered)
    for name, rows, (place, roles, fields) in zip(ids, typed_rows, records, strict=True):
        yield {
            "id": name,
            "place": place,
            "typed_rows": rows,
            "roles": roles.fields,
            "fields": fields,
        }


def _fields_of(source: Source, table: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """The rows of a typed file, with the roles that folders such as `bends=2` fill."""
    partitions = source.file.partitions
    shared = {name: partitions[name] for name in source.roles.fields.values() if name in partitions}
    columns = (python_values(as_unicode(column)) for column in table.columns)
    for row in zip(*columns, strict=True):
        yield shared | dict(zip(table.schema.names, map(decoded, row), strict=True))
