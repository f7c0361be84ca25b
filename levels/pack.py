"""Reading a level pack whole, and solving each level under its own rules."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import as_unicode
from sichuan.readers.columns import ANSWER_NAMES, KINDS_NAMES, find_name
from sichuan.readers.dataset import Dataset
from sichuan.readers.decoder import Decoder
from sichuan.readers.files.discovery import find_files
from sichuan.readers.inputs import open_source
from sichuan.readers.sources import Source, TableSource
from sichuan.readers.spool import PLACE, Spool
from sichuan.schemas.board import split_rows
from sichuan.schemas.chunks import BOARD, DEFECT
from sichuan.schemas.columns import decoded, plain_values
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.level import CheckedLevel, PackLevel, Rows
from sichuan.schemas.options import Profile, ProfileByPath
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import Defect, Result
from sichuan.worker.threads import solve_in_memory

log = logging.getLogger(__name__)


class Pack:
    """The levels of some files. They are read and solved as a job's boards are."""

    def __init__(self, sources: list[Source]) -> None:
        self._dataset = dataset = Dataset(sources, bare=True)
        boards = (
            rows for batch in dataset.batches(dataset.rows) for rows in _rows_of(batch.table[BOARD])
        )
        files = (
            (source, dataset.decoder(index)) for index, source in enumerate(sources) if source.rows
        )
        self.levels = [
            level for source, decoder in files for level in _levels(source, decoder, boards)
        ]

    def solve(self, start: int = 0, stop: int | None = None) -> list[CheckedLevel]:
        levels = self.levels[start:stop]
        batches = solve_in_memory(self._dataset, Ranges([(start, start + len(levels))]))
        rows = (row for solved in batches for row in solved.table.to_pylist())
        return [
            CheckedLevel(
                **vars(level),
                result=Result._from_row(row),
                defect=row[DEFECT] and Defect.from_json(row[DEFECT]),
            )
            for level, row in zip(levels, rows, strict=True)
        ]


def read_pack(inputs: Sequence[str], profile_for: ProfileByPath) -> Pack:
    files, spool = find_files(inputs, profile_for), Spool()
    sources = [open_source(file, (*ANSWER_NAMES, *KINDS_NAMES), spool) for file in files]
    for source in (source for source in sources if not source.rows):
        log.warning("%s holds no levels", source.file.shown)
    if not (pack := Pack(sources)).levels:
        raise InputError(f"{', '.join(map(redacted, inputs))}: no levels found; check the input")
    return pack


def typed_pack(text: str, profile: Profile) -> Pack:
    """One board that was typed on the command line."""
    options = replace(profile.read, board_column=None, id_column=None)
    return Pack([TableSource({"board": [os.fsencode(text)]}, replace(profile, read=options))])


def _rows_of(boards: pa.Array) -> Iterator[Rows]:
    for board in map(decoded, boards.to_pylist()):
        if isinstance(board, str):
            board = split_rows(board)
        blank = list if any(isinstance(row, list) for row in board or ()) else str  # for a null row
        yield board and [row or blank() for row in board]


def _levels(source: Source, decoder: Decoder, boards: Iterator[Rows]) -> Iterator[PackLevel]:
    file, found = source.file, (find_name(source.types, n) for n in (ANSWER_NAMES, KINDS_NAMES))
    names = [source.columns.id, PLACE, *found]
    stored = [source.columns.board, *filter(None, names)]
    for first, table, *_ in source.read(Ranges(source.groups), list(dict.fromkeys(stored))):
        columns = (plain_values(as_unicode(decoder.column(table, name))) for name in names)
        for row, (name, place, expected, kinds) in enumerate(zip(*columns, strict=True), first):
            yield PackLevel(
                file=file.shown,
                source=file.name,
                source_row=row,
                place=place or f"row {row + 1}",
                id=decoder.default_id(row) if name is None else name,
                is_named=name is not None,
                rows=next(boards),
                profile=file.profile,
                expected=expected,
                kinds=kinds,
            )
