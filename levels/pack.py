"""Reading a level pack whole, and solving each level under its own rules."""

import itertools
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.config import Options, Profile
from sichuan.core.native.runtime import usable_cores
from sichuan.core.solvers.batch import solve_boards
from sichuan.readers.arrow_boards import is_numbered, relabel, runs_of_one_form
from sichuan.readers.dataset import Dataset, open_sources
from sichuan.readers.files import InputFile, find_files
from sichuan.readers.formats.cells import read_rows
from sichuan.readers.formats.dispatch import default_id, read_levels
from sichuan.readers.formats.records import find_name
from sichuan.schemas.board import split_rows
from sichuan.schemas.chunks import BOARD, HEIGHT, WIDTH
from sichuan.schemas.columns import NUMBERS, decoded, plain_values
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import Level
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import ANSWER_NAMES, KINDS_NAMES, ReadOptions
from sichuan.schemas.rules import SolveOptions, is_wide
from sichuan.schemas.secrets import redacted

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """A level of a pack. Its rows are in the standard legend."""

    file: InputFile
    index: int
    level: Level
    name: Any
    profile: Profile

    def field(self, names: tuple[str, ...]) -> Any:
        value = self.level.fields.get(find_name(self.level.fields, names) or "\0")
        return None if value == "" else value


def read_pack(inputs: list[str], options: Options) -> list[Entry]:
    entries = []
    for file in find_files(inputs, lambda path: options.profile(path).reading):
        is_typed = (file_format := file.format) in ("parquet", "arrow")
        levels = list(
            _typed_levels(file)
            if is_typed
            else _relabelled(read_levels(file, file_format), file.reading)
        )
        if not levels:
            log.warning("%s holds no levels", file.shown)
        profile = options.profile(Path(file.shown))
        for index, level in enumerate(levels):
            name = default_id(file, index, len(levels)) if level.id is None else level.id
            entries.append(Entry(file, index, level, name, profile))
    if not entries:
        raise InputError(f"{', '.join(map(redacted, inputs))}: no levels found; check the input")
    return entries


def entry_from_text(text: str, options: Options) -> Entry:
    """A board that was typed on the command line."""
    profile = options.profile()
    (level,) = _relabelled(iter([Level(read_rows(text, profile.reading), 1)]), profile.reading)
    return Entry(InputFile("", "the board", ""), 0, level, None, profile)


def _relabelled(levels: Iterator[Level], reading: ReadOptions) -> Iterator[Level]:
    if not (reading.empty_code or reading.wall_code or reading.slot_code):
        return levels
    listed = list(levels)
    runs = runs_of_one_form([level.rows for level in listed])
    boards = (decoded(rows) for run in runs for rows in relabel(run, reading).to_pylist())
    return (replace(level, rows=rows) for level, rows in zip(listed, boards, strict=True))


def _typed_levels(file: InputFile) -> Iterator[Level]:
    (source,) = open_sources([file])
    keep = list(
        filter(None, (find_name(source.types, names) for names in (ANSWER_NAMES, KINDS_NAMES)))
    )
    inputs = Dataset([source], SolveOptions(), keep)
    kept = inputs.job.schema.names[len(inputs.job.schema) - len(keep) :]
    for chunk in inputs.chunks(Ranges([(0, source.rows)])):
        table = chunk.table
        blank: Any = [] if table[BOARD].type == NUMBERS else ""  # for a null row
        columns = {name: plain_values(table[name]) for name in table.schema.names if name != BOARD}
        for index, stored in enumerate(map(decoded, table[BOARD].to_pylist())):
            row = {name: values[index] for name, values in columns.items()}
            rows = (
                split_rows(stored)
                if isinstance(stored, str)
                else stored and [r or blank for r in stored]
            )
            fields = {name: row[column] for name, column in zip(keep, kept, strict=True)}
            place = f"row {chunk.first_row + index + 1}"
            yield Level(rows, place, row.get("id"), row.get(HEIGHT), row.get(WIDTH), fields)


def solve_pack(entries: list[Entry]) -> list[dict[str, Any]]:
    """Each level's result columns."""
    batches = []
    for (profile, _), run in itertools.groupby(
        entries, lambda e: (e.profile, is_numbered(e.level.rows))
    ):
        size = 8 if is_wide(profile.settings.rules) else 4096
        while batch := list(itertools.islice(run, size)):
            batches.append(batch)
    with ThreadPoolExecutor(usable_cores()) as pool:
        results = list(itertools.chain.from_iterable(pool.map(_solve, batches)))
    return [
        {"row": row, "id": entry.name, "source": entry.file.name, "source_row": entry.index}
        | result
        | {"worker": "validate"}
        for row, (entry, result) in enumerate(zip(entries, results, strict=True))
    ]


def _solve(batch: list[Entry]) -> list[dict[str, Any]]:
    profile, levels = batch[0].profile, [entry.level for entry in batch]
    boards = next(runs_of_one_form([level.rows for level in levels]))
    sizes = (
        pa.array([getattr(level, side) for level in levels], pa.int32())
        for side in ("height", "width")
    )
    return pa.table(
        solve_boards(boards, profile.settings, profile.reading.case_sensitive, *sizes)
    ).to_pylist()
