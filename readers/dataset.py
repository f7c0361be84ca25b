"""All of a job's input as one run of rows, and as chunks."""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow_boards import canonical, first_in_both_cases, to_int32
from sichuan.readers.cells import Unreadable
from sichuan.readers.columns import find_name
from sichuan.readers.discovery import find_files
from sichuan.readers.files import InputFile
from sichuan.readers.kept_columns import common_type, conform
from sichuan.readers.sources import ParquetSource, Source, spans_of
from sichuan.readers.spool import Spool, SpooledSource
from sichuan.schemas.chunks import BOARD, HEIGHT, WIDTH, Chunk
from sichuan.schemas.columns import RESERVED, result_schema
from sichuan.schemas.errors import InputError, UsageError
from sichuan.schemas.job import Job
from sichuan.schemas.options import Profile, ProfileByPath, ReadOptions
from sichuan.schemas.ranges import Ranges, Span
from sichuan.schemas.rules import is_wide

log = logging.getLogger(__name__)


def open_sources(files: Sequence[InputFile], keep: Sequence[str] = ()) -> list[Source]:
    spool = Spool()
    return [
        ParquetSource(file)
        if (form := file.format) == "parquet"
        else SpooledSource(file, form, keep, spool)
        for file in files
    ]


@dataclass(frozen=True)
class Inputs:
    """What a user names as the input of a job, and the options of each file in it."""

    names: Sequence[str]
    profile_for: ProfileByPath = lambda _: Profile()
    keep: Sequence[str] = ()

    def open(self, without: Sequence[Path] = ()) -> "Dataset":
        files = find_files(self.names, self.profile_for, without)
        if len(by_options := {file.profile.solve: file for file in files}) > 1:
            first, second, *_ = (f"{file.shown} ({o.rules})" for o, file in by_options.items())
            raise UsageError(
                f"a job has one set of rules, but {first} and {second} differ; solve them apart"
            )
        return Dataset(open_sources(files, self.keep), self.keep)


class Dataset:
    """Opened files as one run of rows. Unless it is `bare`, their ids go along with the boards."""

    def __init__(self, sources: list[Source], keep: Sequence[str] = (), bare: bool = False) -> None:
        self.sources, self._keep, self._warned = sources, keep, bare
        self.spans = spans_of([source.rows for source in sources])
        self.rows = Ranges(self.spans)
        # For each column that passes through: its name in each source, where it has one.
        self._passing = {"id": [source.columns.id for source in sources]}
        for name in dict.fromkeys(keep):
            output_name = name
            while output_name in RESERVED or output_name in self._passing:
                output_name = f"input_{output_name}"
            self._passing[output_name] = self._find_kept(name)
        if bare or not any(self._passing["id"]):
            del self._passing["id"]
        self._types = {name: self._type_of(names) for name, names in self._passing.items()}

    @cached_property
    def job(self) -> Job:
        options = self.sources[0].file.profile.solve
        kept = pa.schema([item for item in self._types.items() if item[0] != "id"])
        files = {source.file.name: source.digest for source in self.sources}
        schema = result_schema(options, self._types.get("id"), kept)
        return Job(files, self._flags(self._keep), options, schema, len(self.rows))

    def _find_kept(self, name: str) -> list[str | None]:
        found = [
            source.columns.board if name == "board" else find_name(source.types, [name])
            for source in self.sources
        ]
        if not any(found):
            names = dict.fromkeys(n for s in self.sources for n in (*s.types, *s.field_names))
            listed = ", ".join(repr(n) for n in names if n.isprintable())
            raise UsageError(f"--keep {name}: no input has that column; the columns are {listed}")
        return found

    def _type_of(self, names: list[str | None]) -> pa.DataType:
        pairs = zip(self.sources, names, strict=True)
        found = common_type(source.types.get(name, pa.null()) for source, name in pairs if name)
        return pa.string() if pa.types.is_null(found) else found

    def _flags(self, keep: Sequence[str]) -> dict[str, Any]:
        """The reading flags that are set: one value where all files share it, else one a file."""
        flags: dict[str, Any] = {"keep": list(dict.fromkeys(keep))} if keep else {}
        for flag, default in asdict(ReadOptions()).items():
            by_file = {s.file.name: getattr(s.file.options, flag) for s in self.sources}
            values = set(by_file.values())
            if flag not in ("exclude", "slot_code") and values != {default}:
                flags[flag] = values.pop() if len(values) == 1 else by_file
        return flags

    def groups(self) -> list[Span]:
        """The job's rows in the pieces that can be read by themselves."""
        pairs = zip(self.sources, self.spans, strict=True)
        return [(at + a, at + b) for source, (at, _) in pairs for a, b in source.groups if a < b]

    def shard(self, index: int, count: int) -> Ranges:
        """The row groups whose middle falls in the `index`th of `count` equal shares, from 1."""
        for source in self.sources:
            if not isinstance(source, ParquetSource):
                raise UsageError(f"{source.file.shown}: --shard takes Parquet only; leave it out")
        total = 2 * self.job.rows
        return Ranges((a, b) for a, b in self.groups() if (a + b) * count // total == index - 1)

    def chunks(self, wanted: Ranges) -> Generator[Chunk, None, None]:
        """The wanted rows, in order."""
        for index, (first, stop) in enumerate(self.spans):
            if wanted.spans and first < wanted.spans[-1][1] and stop > wanted.spans[0][0]:
                yield from self._chunks_of(index, wanted & [(first, stop)])

    def _chunks_of(self, index: int, wanted: Ranges) -> Iterator[Chunk]:
        source, first = self.sources[index], self.spans[index][0]
        passing = {name: names[index] for name, names in self._passing.items()}
        columns = dict.fromkeys(filter(None, [*vars(source.columns).values(), *passing.values()]))
        started, profile = time.thread_time(), source.file.profile
        within = Ranges((a - first, b - first) for a, b in wanted)
        for row, batch in source.read(within, list(columns)):
            for table in self._tables(source, source.with_default_ids(batch, row), passing):
                facts = profile.solve, profile.read.case_sensitive, time.thread_time() - started
                chunk = Chunk(first + row, table, source.file.name, row, *facts)
                self._warn_of_mixed_case(chunk)
                yield from (chunk.cut(*span) for span in wanted & [chunk.span])
                row, started = row + len(table), time.thread_time()

    def _warn_of_mixed_case(self, chunk: Chunk) -> None:
        if self._warned or chunk.case_sensitive or not is_wide(chunk.options.rules):
            return
        if found := first_in_both_cases(chunk.table[BOARD]):
            self._warned, (index, letter) = True, found
            log.warning(
                "%s, board %d: %s and %s count as one kind; use --case-sensitive if they are two",
                *(chunk.source, chunk.source_row + index + 1, letter, letter.lower()),
            )

    def _tables(
        self, source: Source, batch: pa.RecordBatch, passing: dict[str, str | None]
    ) -> Iterator[pa.RecordBatch]:
        column = partial(source.column, batch)
        columns = {out: conform(column(name), self._types[out]) for out, name in passing.items()}
        for key, name in ((HEIGHT, source.columns.height), (WIDTH, source.columns.width)):
            if name and column(name).null_count < len(batch):
                columns[key] = to_int32(column(name))
        start = 0
        try:
            for boards in canonical(
                column(source.columns.board), source.file.options, columns.get(WIDTH)
            ):
                others = {name: array.slice(start, len(boards)) for name, array in columns.items()}
                yield pa.record_batch({BOARD: boards} | others)
                start += len(boards)
        except Unreadable as error:
            raise InputError(f"{source.file.shown}: {error}") from None
