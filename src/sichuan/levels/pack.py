"""Reading a level pack whole, and solving each level under its own rules."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import as_unicode
from sichuan.readers.columns import ANSWER_NAMES, DEALING_ROLES, find_name, name_for
from sichuan.readers.dataset import Dataset
from sichuan.readers.decoder import Decoder
from sichuan.readers.files.discovery import find_files
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.adapter import through_adapters
from sichuan.readers.inputs import open_source
from sichuan.readers.sources import Source, TableSource
from sichuan.readers.spool import PLACE, RECORD, Spool
from sichuan.schemas.board import split_rows
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, ICE, WIDTH, Batch
from sichuan.schemas.columns import decoded, plain_values, python_values
from sichuan.schemas.errors import InputError, UsageError, redacted
from sichuan.schemas.level import CheckedLevel, PackLevel, Rows
from sichuan.schemas.options import Profile, ProfileByPath
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Defect, Result
from sichuan.worker.threads import solve_in_memory

log = logging.getLogger(__name__)


class Pack:
    """The levels of some files. They are read and solved as a job's boards are."""

    def __init__(
        self, sources: list[Source], passed_over: Sequence[str] = (), with_records: bool = False
    ) -> None:
        self._dataset = dataset = Dataset(sources, bare=True)
        self.passed_over, self.files = passed_over, [source.file for source in sources]
        boards = (board for batch in dataset.batches(dataset.rows) for board in _boards(batch))
        self.levels = [
            PackLevel(**next(boards), **facts)
            for index, source in enumerate(sources)
            for facts in (
                _facts(source, dataset.decoder(index), with_records) if source.rows else ()
            )
        ]

    def solve(self, start: int = 0, stop: int | None = None) -> list[CheckedLevel]:
        levels = self.levels[start:stop]
        batches = solve_in_memory(self._dataset, Ranges([(start, start + len(levels))]))
        rows = (row for solved in batches for row in solved.table.to_pylist())
        return [checked(level, row) for level, row in zip(levels, rows, strict=True)]

    def pick(self, wanted: str | None, source: str) -> int:
        """The index of the level that has an id, or of the only one."""
        levels = self.levels
        found = [index for index, level in enumerate(levels) if wanted in (None, level.name)]
        if len(found) == 1:
            return found[0]
        names = ", ".join(repr(level.name) for level in levels[:8]) + ", ..." * (len(levels) > 8)
        if wanted is None:
            raise UsageError(
                f"{source}: it holds {len(levels):,} levels; pick one of {names} with --id"
            )
        if found:
            places = " and ".join(levels[index].where for index in found[:2])
            raise InputError(f"{places} are both called {wanted!r}; rename one")
        raise InputError(f"{source}: no level is called {wanted!r}; the ids are {names}")


def checked(level: PackLevel, row: dict[str, Any]) -> CheckedLevel:
    facts: dict[str, Any] = vars(level) | {"defect": row[DEFECT] and Defect.from_json(row[DEFECT])}
    result, is_refused = Result._from_row(row), bool(level.defect)
    return CheckedLevel(**facts, result=result, is_refused=is_refused, rules_text=row.get("rules"))


def read_pack(
    inputs: Sequence[str], profile_for: ProfileByPath, with_records: bool = False
) -> Pack:
    passed_over, spool = list[str](), Spool()
    files = through_adapters(find_files(inputs, profile_for, unread=passed_over))

    def opened(file: InputFile) -> Source:
        named = (file.options.names().get(role, role) for role in DEALING_ROLES)
        return open_source(
            file, (*ANSWER_NAMES, *filter(None, named), *[RECORD] * with_records), spool
        )

    sources = list(map(opened, files))
    for source in (source for source in sources if not source.rows):
        log.warning("%s holds no levels", source.file.shown)
        passed_over.append(source.file.shown)
    if not (pack := Pack(sources, passed_over, with_records)).levels:
        raise InputError(f"{', '.join(map(redacted, inputs))}: no levels found; check the input")
    return pack


def read_shape(name: str, profile_for: ProfileByPath) -> Pack:
    """An adapter may be there only to write, and find nothing in a shape of our own formats."""
    files = through_adapters(find_files([name], profile_for))
    if not any(file.records == [] and file.format_by_name for file in files):
        return read_pack([name], profile_for, with_records=True)

    def unadapted(path: Path) -> Profile:
        return replace(own := profile_for(path), read=replace(own.read, adapter=None))

    return read_pack([name], unadapted, with_records=True)


def typed_pack(text: str, profile: Profile) -> Pack:
    """One board that was typed on the command line."""
    options = replace(profile.read, board_column=None, id_column=None, field=(), value=())
    return Pack([TableSource({"board": [os.fsencode(text)]}, replace(profile, read=options))])


def rows_of(boards: pa.Array) -> Iterator[Rows]:
    for board in map(decoded, boards.to_pylist()):
        if isinstance(board, str):
            board = split_rows(board)
        blank = list if any(isinstance(row, list) for row in board or ()) else str  # for a null row
        yield board and [row or blank() for row in board]


def _boards(batch: Batch) -> Iterator[dict[str, Any]]:
    """What the core is told of each level."""
    table = batch.table
    ice, heights, widths, defects = (
        table[name].to_pylist() if name in table.schema.names else [None] * len(table)
        for name in (ICE, HEIGHT, WIDTH, DEFECT)
    )
    for index, rows in enumerate(rows_of(table[BOARD])):
        yield {
            "rows": rows,
            "ice": decoded(ice[index]) or None,
            "size": (heights[index], widths[index]),
            "rules": batch.rules_of(index),
            "defect": defects[index] and Defect.from_json(str(defects[index])),
        }


def _facts(source: Source, decoder: Decoder, with_records: bool) -> Iterator[dict[str, Any]]:
    """What else its file says of each level."""
    file, board = source.file, source.columns.board
    dealing = [name_for(role, source.types, file.options) for role in DEALING_ROLES]
    names = [source.columns.id, PLACE, find_name(source.types, ANSWER_NAMES)]
    stored = [board, *filter(None, names + dealing), *(source.types if with_records else ())]
    for first, table, *_ in source.read(Ranges(source.groups), list(dict.fromkeys(stored))):
        plain = (plain_values(as_unicode(decoder.column(table, name))) for name in names + dealing)
        records = _records(table, board) if with_records else [(board, None)] * len(table)
        for row, (*values, stored_as) in enumerate(zip(*plain, records, strict=True), first):
            name, place, expected, kinds, counts = values
            yield {
                "file": file.shown,
                "source": file.name,
                "source_row": row,
                "place": place or f"row {row + 1}",
                "id": decoder.default_id(row) if name is None else name,
                "is_named": name is not None,
                "profile": file.profile,
                "expected": expected,
                "kinds": kinds,
                "counts": counts,
                "board_field": stored_as[0],
                "record": stored_as[1],
            }


def _records(table: pa.RecordBatch, board: str) -> list[Any]:
    if RECORD in table.schema.names:
        return list(map(json.loads, table[RECORD].to_pylist()))
    rows = zip(*map(python_values, table.columns), strict=True)
    return [(board, dict(zip(table.schema.names, map(decoded, row), strict=True))) for row in rows]
