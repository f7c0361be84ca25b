"""All of a job's input as one run of rows."""

import bisect
import itertools
import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from sichuan.readers.arrow.kept_columns import common_type, holds, is_text, surely_holds
from sichuan.readers.columns import find_name
from sichuan.readers.decoder import Decoder
from sichuan.readers.files.discovery import find_files
from sichuan.readers.files.foreign import refuse_other_formats
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.parquet import ParquetSource, checksum_of
from sichuan.readers.sources import Source, Stored, spans_of
from sichuan.readers.spool import Spool, SpooledSource
from sichuan.schemas.chunks import Batch
from sichuan.schemas.columns import RESERVED, result_schema
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import Checksum, Job
from sichuan.schemas.options import Profile, ProfileByPath, ReadOptions
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)


def open_sources(files: Sequence[InputFile], keep: Sequence[str] = ()) -> list[Source]:
    spool = Spool()

    def source_of(file: InputFile) -> Source:
        if file.format_by_name == "parquet" or (
            not file.format_by_name and file.format_by_content == "parquet"
        ):
            return ParquetSource(file)
        with file.fetched() as local:
            if (found := local.format_by_content) == "parquet":
                return ParquetSource(file)
            refuse_other_formats(local)
            return SpooledSource(local, found or file.format_by_name or "text", keep, spool)

    return list(map(source_of, files))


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
        self.sources, self._keep = sources, keep
        self.spans = spans_of(source.rows for source in sources)
        self.rows = Ranges(self.spans)
        # For each column that passes through: its name in each source, where it has one.
        self._kept = {"id": [source.columns.id for source in sources]}
        for name in dict.fromkeys(keep):
            output_name = name
            while output_name in RESERVED or output_name in self._kept:
                output_name = f"input_{output_name}"
            self._kept[output_name] = self._find_kept(name)
        if bare or not any(self._kept["id"]):
            del self._kept["id"]
        self.kept_schema = pa.schema((name, self._type_of(name)) for name in self._kept)

    @cached_property
    def job(self) -> Job:
        options, kept = self.sources[0].file.profile.solve, self.kept_schema
        files = {source.file.name: source.digest for source in self.sources}
        stamps = {
            s.file.name: ":".join(s.stamp) for s in self.sources if isinstance(s, ParquetSource)
        }
        id_type = kept.field("id").type if "id" in kept.names else None
        schema = result_schema(options, id_type, [field for field in kept if field.name != "id"])
        return Job(files, self._flags(self._keep), options, schema, len(self.rows), stamps)

    def adopt(self, schema: pa.Schema) -> None:
        """Give the columns that pass through the types that an output already has for them."""
        self.kept_schema = pa.schema(
            schema.field(f.name) if f.name in schema.names else f for f in self.kept_schema
        )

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

    def _type_of(self, kept: str) -> pa.DataType:
        columns = [(s, n) for s, n in zip(self.sources, self._kept[kept], strict=True) if n]
        columns = [(source, name) for source, name in columns if source.rows] or columns
        types = {kind for source, name in columns for kind in source.types_of(name)}
        common = common_type(types)
        doubtful = (
            stored.table[name]
            for source, name in columns
            if not all(surely_holds(common, kind) for kind in source.types_of(name))
            for stored in source.read(Ranges(source.groups), [source.columns.board, name])
            if name in stored.table.schema.names
        )
        if pa.types.is_null(common) or not all(holds(common, values) for values in doubtful):
            common = pa.string()
        if common == pa.string() and not all(map(is_text, types)):
            found = " and ".join(sorted({str(t).partition("<")[0] for t in types} - {"null"}))
            log.warning("the column %r holds %s, so it is written as strings", kept, found)
        return common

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

    def pieces(self, span: Span) -> Iterator[tuple[int, Span]]:
        """The sources with rows in a span of the job, with those rows as each counts them."""
        first_index = bisect.bisect_right(self.spans, span[0], key=lambda own: own[1])
        for index in range(first_index, bisect.bisect_left(self.spans, (span[1], span[1]))):
            first, stop = self.spans[index]
            if first < stop:
                yield index, (max(span[0], first) - first, min(span[1], stop) - first)

    def decoder(self, index: int) -> Decoder:
        source = self.sources[index]
        return Decoder(
            source=source.file.name,
            first_row=self.spans[index][0],
            rows=source.rows,
            profile=source.file.profile,
            columns=source.columns,
            partitions=source.file.partitions,
            kept={name: names[index] for name, names in self._kept.items()},
            is_parsed=source.is_parsed,
            has_unnamed=source.has_unnamed,
        )

    def read(self, wanted: Ranges) -> Generator[tuple[Decoder, Stored], None, None]:
        """The wanted rows in order, as they are stored."""
        pieces = (piece for span in wanted for piece in self.pieces(span))
        for index, own in itertools.groupby(pieces, lambda piece: piece[0]):
            within, decoder = Ranges(span for _, span in own), self.decoder(index)
            for row, table, checksums in self.sources[index].read(within, decoder.stored_columns):
                for start, stop in within & [(row, row + len(table))]:
                    yield decoder, Stored(start, table.slice(start - row, stop - start), checksums)

    def batches(self, wanted: Ranges) -> Generator[Batch, None, None]:
        return (decoder.decode(stored, self.kept_schema) for decoder, stored in self.read(wanted))

    def first_changed(self, checksums: Iterable[Checksum]) -> str | None:
        """The name of a file that no longer holds the bytes that results were made from."""
        sources = {source.file.name: source for source in self.sources}
        for name, own in itertools.groupby(checksums, lambda checksum: checksum.source):
            source = sources[name]
            assert isinstance(source, ParquetSource)
            with source.opened() as raw:
                if any(checksum_of(raw, name, (c.start, c.stop)) != c for c in own):
                    return name
        return None
