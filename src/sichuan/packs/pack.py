"""Reading a level pack whole, and solving each level under its own rules."""

import functools
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.inputs.boards.arrow.kept_columns import as_unicode
from sichuan.inputs.boards.cells import Parsed
from sichuan.inputs.dataset import Dataset
from sichuan.inputs.decoder import Decoder
from sichuan.inputs.field_checks import require_fields_to_agree, require_named_fields
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.adapter import through_adapters
from sichuan.inputs.levels import Level
from sichuan.inputs.opening import InputFiles, open_source
from sichuan.inputs.parsed import ParsedSource, numbered_records
from sichuan.inputs.sources import Source, Stored, TableSource
from sichuan.inputs.spool import Spool
from sichuan.report.words import first_few
from sichuan.schemas.board import Rows, split_rows
from sichuan.schemas.columns import ORIGIN, ROWS, decoded, plain_values
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.jobs.chunks import BOARD, DEFECT, HEIGHT, ICE, NAMES, WIDTH
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import Profile, ProfileByPath
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import Reading
from sichuan.schemas.refusals import Refusal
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
        self.levels = _levels_in(self._dataset)

    def solve(self, start: int = 0, stop: int | None = None) -> list[CheckedLevel]:
        levels = self.levels[start:stop]
        batches = solve_in_memory(self._dataset, Ranges([(start, start + len(levels))]))
        rows = (row for solved in batches for row in _result_rows(solved.table))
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


def _result_rows(table: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    names = [name for name in table.schema.names if name not in (*ORIGIN, "worker")]
    columns = (table[name] for name in names)
    # Arrow is slow to list the values of a dictionary.
    plain = (
        each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in columns
    )
    values = zip(*(column.to_pylist() for column in plain), strict=True)
    return (dict(zip(names, row, strict=True)) for row in values)


def with_result(level: PackLevel, row: dict[str, Any]) -> CheckedLevel:
    """A level and its result row as one."""
    facts: dict[str, Any] = vars(level) | {"defect": _defect(row[DEFECT])}
    return CheckedLevel(
        **facts,
        is_refused=level.defect is not None,
        rules_text=row.get("rules"),
        result=Result._from_row(row),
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
        return _levels_in(Dataset([open_source(adapted, None, Spool())], bare=True))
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


def rows_of(boards: pa.Array) -> list[Rows]:
    """Each board of a column as a list of rows. A null row becomes an empty one."""
    if boards.type == ROWS and not boards.values.null_count:
        with suppress(UnicodeDecodeError):
            return boards.view(pa.list_(pa.string())).to_pylist()
    return list(map(_rows_in, map(decoded, boards.to_pylist())))


def _rows_in(board: Any) -> Rows:
    if board is None:
        return None
    if isinstance(board, str):
        return split_rows(board)
    blank: Any = [] if any(isinstance(row, list) for row in board) else ""
    return [row or blank for row in board]


def values_or_nulls(table: pa.RecordBatch, name: str) -> list[Any]:
    """The values of a column that may be absent."""
    return table[name].to_pylist() if name in table.schema.names else [None] * len(table)


def _levels_in(dataset: Dataset) -> list[PackLevel]:
    return [
        level
        for index, source in enumerate(dataset.sources)
        if source.rows
        for level in _levels_of(source, dataset.decoder(index), dataset.schema)
    ]


def _levels_of(source: Source, decoder: Decoder, schema: pa.Schema) -> Iterator[PackLevel]:
    columns = dict.fromkeys([*decoder.stored_columns, *source.types])
    for stored in source.read(Ranges(source.groups), list(columns)):
        batch = decoder.decode(stored, schema)
        boards = rows_of(batch.table[BOARD])
        ids = plain_values(as_unicode(decoder.column(stored.table, source.roles.get("id"))))
        beside = (
            values_or_nulls(batch.table, name) for name in (ICE, HEIGHT, WIDTH, DEFECT, NAMES)
        )
        each_level = zip(_as_typed(source, decoder, stored), ids, boards, *beside, strict=True)
        for index, (typed, name, rows, ice, height, width, defect, names) in enumerate(each_level):
            row = stored.first + index
            yield PackLevel(
                file=source.file.shown,
                source=source.file.name,
                source_row=row,
                place=typed.place,
                id=decoder.default_id(row) if name is None else name,
                is_named=name is not None,
                rows=rows,
                profile=source.profile,
                rules=batch.rules_of(index),
                ice=decoded(ice) if ice else None,
                size=(height, width),
                defect=_defect(defect),
                typed_rows=typed.board.rows,
                names=names or (),
                fields=typed.fields,
                roles=typed.roles.fields,
                unused=typed.unused,
            )


def _as_typed(source: Source, decoder: Decoder, stored: Stored) -> list[Level]:
    """Each level as its file has it, with the roles that folders such as `bends=2` fill."""
    table = stored.table
    if isinstance(source, ParsedSource):
        return source.levels[stored.first : stored.first + len(table)]
    roles, partitions = source.roles, source.file.partitions
    shared = {name: partitions[name] for name in roles.fields.values() if name in partitions}
    boards = rows_of(decoder.boards(table)[BOARD])
    return [
        Level(record.place, shared | record.fields, roles, source.profile.read, Parsed(rows))
        for record, rows in zip(numbered_records(stored), boards, strict=True)
    ]
